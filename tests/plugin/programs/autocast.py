"""Under autocast, float widths may mix. That holds for a whole project."""

import contextlib

import torch
from typing_extensions import reveal_type

from typedtorch import Float32, Tensor


def autocast_under_other_names(enabled: bool = True) -> None:
    context = torch.autocast("cpu") if enabled else contextlib.nullcontext()
    with context:
        reveal_type(torch.rand(2, 2) @ torch.rand(2, 2).bfloat16())
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.autocast("cpu"))
        reveal_type(torch.rand(2, 2) @ torch.rand(2, 2))


@torch.autocast("cpu")
def autocast_as_a_decorator() -> None:
    reveal_type(torch.rand(2, 2) @ torch.rand(2, 2).bfloat16())


def _mixed_precision() -> contextlib.AbstractContextManager:
    return torch.autocast("cpu")


def _project(x: Tensor[Float32]) -> Tensor:
    return x @ torch.rand(2, 2).bfloat16()


def autocast_reaches_through_helpers() -> None:
    with _mixed_precision():
        reveal_type(torch.rand(2, 2) @ torch.rand(2, 2))
        _project(torch.rand(2, 2))
