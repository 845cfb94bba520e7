"""Wrappers for `torch.nn.init`, whose `sparse_` picks its zeros from the global state."""

from torch import Generator, Tensor
from torch.nn.init import sparse as _sparse
from torch.nn.init import sparse_ as _sparse_

from typedtorch.runtime.generators import use_generator
from typedtorch.runtime.wrappers.standing_in import factories_beside

__all__ = ["sparse", "sparse_"]


def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """torch's `sparse_`, drawing the places of the zeros from `generator` as well."""
    with use_generator(generator), factories_beside(tensor, generator):
        return _sparse_(tensor, sparsity, std)


def sparse(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """The deprecated name of `sparse_`."""
    with use_generator(generator), factories_beside(tensor, generator):
        _sparse(tensor, sparsity, std)
    return tensor
