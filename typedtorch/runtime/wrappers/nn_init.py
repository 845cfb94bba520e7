"""Wrappers for `torch.nn.init`, whose `sparse_` picks its zeros from the global state."""

from typing import Any

from torch import Generator, Tensor
from torch.nn import init

from typedtorch.runtime.wrappers.standing_in import refuse_in_script, stands_in_for, with_generator

__all__ = ["sparse", "sparse_"]


@stands_in_for(init.sparse_)
def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return init.sparse_(tensor, sparsity, std)


# The deprecated spelling.
sparse: Any = with_generator(init.sparse, position=3)
sparse.__module__ = __name__
