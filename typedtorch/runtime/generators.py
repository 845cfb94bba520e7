"""Making generators, and making code that takes none draw from one."""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar, cast

import torch
from torch import Generator

from typedtorch.runtime.blocks import Block
from typedtorch.runtime.covering import covered
from typedtorch.runtime.torch_internals.scripting import never_compiled

_Function = TypeVar("_Function", bound=Callable[..., Any])


def as_integer(name: str, value: SupportsIndex) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    return operator.index(value)


def seeded(seed: SupportsIndex, device: torch.device | str | int = "cpu") -> Generator:
    """A new generator, in the state that `torch.manual_seed(seed)` gives the global one."""
    value = as_integer("seed", seed)
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"seed must fit in 64 bits, got {value}")
    return Generator(device).manual_seed(value)


class use_generator:
    """Make this thread's or task's random ops draw from `generator` instead of the global state.

    Code that draws on several devices may give one generator for each. An op that is given a
    generator of its own keeps it. With None, the block changes nothing. As a decorator, it covers
    the body of a function, a generator function or a coroutine.
    """

    def __init__(self, generator: Generator | None, *others: Generator) -> None:
        self._generator, self._others = generator, others
        self._block: Block | None = None

    def __enter__(self) -> None:
        if self._generator is not None or self._others:
            _open_block(self)

    def __exit__(self, *exception: object) -> None:
        if self._block is not None:
            _close_block(self)

    def __call__(self, function: _Function) -> _Function:
        return cast(
            _Function, covered(function, lambda: use_generator(self._generator, *self._others))
        )


@never_compiled
def _open_block(manager: use_generator) -> None:
    if manager._block is not None:
        raise RuntimeError("this use_generator block is open already; call use_generator again")
    block = Block((manager._generator, *manager._others))
    block.__enter__()
    manager._block = block


@never_compiled
def _close_block(manager: use_generator) -> None:
    block, manager._block = manager._block, None
    if block is not None:
        block.__exit__()
