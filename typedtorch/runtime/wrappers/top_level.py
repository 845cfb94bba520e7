"""Wrappers for functions of `torch` itself."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar, overload

import torch
from torch import Generator, Tensor
from torch import pca_lowrank as _pca_lowrank
from torch import svd_lowrank as _svd_lowrank

from typedtorch.runtime.generators import use_generator
from typedtorch.runtime.torch_internals.scripting import script_as, script_as_builtin
from typedtorch.runtime.wrappers.standing_in import refuse_in_script, stands_in_for, with_generator

__all__ = [
    "alpha_dropout",
    "alpha_dropout_",
    "dropout",
    "dropout_",
    "feature_alpha_dropout",
    "feature_alpha_dropout_",
    "feature_dropout",
    "feature_dropout_",
    "gru",
    "lobpcg",
    "lstm",
    "native_dropout",
    "pca_lowrank",
    "rnn_relu",
    "rnn_tanh",
    "svd_lowrank",
]


@stands_in_for(torch.dropout)
def dropout(input: Tensor, p: float, train: bool, generator: Generator | None = None) -> Tensor:
    refuse_in_script(generator)
    return torch.dropout(input, p, train)


@stands_in_for(torch.dropout_)
def dropout_(input: Tensor, p: float, train: bool, generator: Generator | None = None) -> Tensor:
    refuse_in_script(generator)
    return torch.dropout_(input, p, train)


@stands_in_for(torch.alpha_dropout)
def alpha_dropout(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.alpha_dropout(input, p, train)


@stands_in_for(torch.alpha_dropout_)
def alpha_dropout_(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.alpha_dropout_(input, p, train)


@stands_in_for(torch.feature_dropout)
def feature_dropout(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.feature_dropout(input, p, train)


@stands_in_for(torch.feature_dropout_)
def feature_dropout_(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.feature_dropout_(input, p, train)


@stands_in_for(torch.feature_alpha_dropout)
def feature_alpha_dropout(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.feature_alpha_dropout(input, p, train)


@stands_in_for(torch.feature_alpha_dropout_)
def feature_alpha_dropout_(
    input: Tensor, p: float, train: bool, generator: Generator | None = None
) -> Tensor:
    refuse_in_script(generator)
    return torch.feature_alpha_dropout_(input, p, train)


@stands_in_for(torch.native_dropout)
def native_dropout(
    input: Tensor, p: float, train: bool | None, generator: Generator | None = None
) -> tuple[Tensor, Tensor]:
    refuse_in_script(generator)
    return torch.native_dropout(input, p, train)


def svd_lowrank(
    A: Tensor,
    q: int | None = 6,
    niter: int | None = 2,
    M: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """torch's `svd_lowrank`, drawing its random projection from `generator`."""
    with use_generator(generator):
        return _svd_lowrank(A, q, niter, M)


def pca_lowrank(
    A: Tensor,
    q: int | None = None,
    center: bool = True,
    niter: int = 2,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """torch's `pca_lowrank`, drawing its random projection from `generator`."""
    with use_generator(generator):
        return _pca_lowrank(A, q, center, niter)


# TorchScript compiles these two, but not a function that calls them.
script_as(svd_lowrank, _svd_lowrank)
script_as(pca_lowrank, _pca_lowrank)


@stands_in_for(torch.lobpcg)
def lobpcg(
    A: Tensor,
    k: int | None = None,
    B: Tensor | None = None,
    X: Tensor | None = None,
    n: int | None = None,
    iK: Tensor | None = None,
    niter: int | None = None,
    tol: float | None = None,
    largest: bool | None = None,
    method: str | None = None,
    tracker: None = None,
    ortho_iparams: dict[str, int] | None = None,
    ortho_fparams: dict[str, float] | None = None,
    ortho_bparams: dict[str, bool] | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    refuse_in_script(generator)
    return torch.lobpcg(
        A,
        k,
        B,
        X,
        n,
        iK,
        niter,
        tol,
        largest,
        method,
        tracker,
        ortho_iparams,
        ortho_fparams,
        ortho_bparams,
    )


_State = TypeVar("_State", contravariant=True)
_Result = TypeVar("_Result", covariant=True)


class _Recurrent(Protocol[_State, _Result]):
    """The two forms of a recurrent op: on packed sequences and on padded ones."""

    @overload
    def __call__(
        self,
        data: Tensor,
        batch_sizes: Tensor,
        hx: _State,
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        *,
        generator: Generator | None = None,
    ) -> _Result: ...
    @overload
    def __call__(
        self,
        input: Tensor,
        hx: _State,
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
        *,
        generator: Generator | None = None,
    ) -> _Result: ...


def _recurrent(name: str) -> Any:
    wrapper = with_generator(getattr(torch, name), name)
    wrapper.__module__ = __name__
    script_as_builtin(wrapper, name)
    return wrapper


lstm: _Recurrent[Sequence[Tensor], tuple[Tensor, Tensor, Tensor]] = _recurrent("lstm")
gru: _Recurrent[Tensor, tuple[Tensor, Tensor]] = _recurrent("gru")
rnn_relu: _Recurrent[Tensor, tuple[Tensor, Tensor]] = _recurrent("rnn_relu")
rnn_tanh: _Recurrent[Tensor, tuple[Tensor, Tensor]] = _recurrent("rnn_tanh")
