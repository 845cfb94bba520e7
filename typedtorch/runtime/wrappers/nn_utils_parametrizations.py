"""Wrappers for `torch.nn.utils.parametrizations`."""

from torch import Generator
from torch.nn import Module
from torch.nn.utils.parametrizations import orthogonal as _orthogonal
from torch.nn.utils.parametrizations import spectral_norm as _spectral_norm

from typedtorch.runtime.generators import use_generator

__all__ = ["orthogonal", "spectral_norm"]


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
    generator: Generator | None = None,
) -> Module:
    """torch's `spectral_norm`, drawing its first singular vectors from `generator`."""
    with use_generator(generator):
        return _spectral_norm(module, name, n_power_iterations, eps, dim)


def orthogonal(
    module: Module,
    name: str = "weight",
    orthogonal_map: str | None = None,
    *,
    use_trivialization: bool = True,
    generator: Generator | None = None,
) -> Module:
    """torch's `orthogonal`, completing a non-square weight with draws from `generator`."""
    with use_generator(generator):
        return _orthogonal(module, name, orthogonal_map, use_trivialization=use_trivialization)
