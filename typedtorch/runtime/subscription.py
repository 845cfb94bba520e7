"""Makes the classes that the stubs declare generic subscriptable at run time."""

from types import GenericAlias

import torch


def install() -> None:
    """Let `Tensor[Float32]` and the like evaluate. Calling it again changes nothing."""
    setattr(torch.Tensor, "__class_getitem__", classmethod(GenericAlias))  # noqa: B010
