"""Wrappers for `torch.nn.utils`."""

from typing import TypeVar

from torch import Generator
from torch.nn import Module
from torch.nn.utils import spectral_norm as _spectral_norm

from typedtorch.runtime.generators import use_generator

__all__ = ["spectral_norm"]

_Module = TypeVar("_Module", bound=Module)


def spectral_norm(
    module: _Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
    generator: Generator | None = None,
) -> _Module:
    """torch's `spectral_norm`, drawing its first singular vectors from `generator`."""
    with use_generator(generator):
        return _spectral_norm(module, name, n_power_iterations, eps, dim)
