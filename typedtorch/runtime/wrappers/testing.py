"""Wrappers for `torch.testing`."""

import torch
from torch import Generator, Tensor
from torch.testing import make_tensor as _make_tensor

from typedtorch.runtime.generators import use_generator

__all__ = ["make_tensor"]


def make_tensor(
    *shape: int | torch.Size | list[int] | tuple[int, ...],
    dtype: torch.dtype,
    device: str | torch.device,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: torch.memory_format | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """torch's `make_tensor`, drawing its values from `generator`."""
    with use_generator(generator):
        return _make_tensor(
            *shape,
            dtype=dtype,
            device=device,
            low=low,
            high=high,
            requires_grad=requires_grad,
            noncontiguous=noncontiguous,
            exclude_zero=exclude_zero,
            memory_format=memory_format,
        )
