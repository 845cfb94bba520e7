"""Wrappers for `torch.nn.utils.prune`."""

from typing import TypeVar

from torch import Generator
from torch.nn import Module
from torch.nn.utils.prune import random_structured as _random_structured
from torch.nn.utils.prune import random_unstructured as _random_unstructured

from typedtorch.runtime.generators import use_generator
from typedtorch.runtime.wrappers.standing_in import factories_beside

__all__ = ["random_structured", "random_unstructured"]

_Module = TypeVar("_Module", bound=Module)


def random_unstructured(
    module: _Module, name: str, amount: float, generator: Generator | None = None
) -> _Module:
    """torch's `random_unstructured`, choosing the entries with `generator`."""
    with use_generator(generator):
        _random_unstructured(module, name, amount)  # type: ignore[no-untyped-call]
    return module


def random_structured(
    module: _Module, name: str, amount: float, dim: int, generator: Generator | None = None
) -> _Module:
    """torch's `random_structured`, choosing the channels with `generator`."""
    with use_generator(generator), factories_beside(getattr(module, name), generator):
        _random_structured(module, name, amount, dim)  # type: ignore[no-untyped-call]
    return module
