"""`Tensor[...]` is a real generic type: in callables, protocols, overloads and containers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar, overload

import torch
from torch import nn
from typing_extensions import assert_type, reveal_type

from typedtorch import Bool, DType, Float, Float32, Float64, Int, Int64, Rank1, Rank2, Tensor

F = TypeVar("F", bound=Float)
D = TypeVar("D", bound=DType)
Either = TypeVar("Either", Float32, Float64)


class Scorer(Protocol):
    def __call__(self, x: Tensor[Float]) -> Tensor[Float]: ...
    def rank(self, x: Tensor[Float]) -> Tensor[Int64]: ...


def _callables(score: Callable[[Tensor[Float]], Tensor[Int64]], scorer: Scorer) -> None:
    ids = torch.arange(3)
    score(ids)  # error: arg-type
    scorer(ids)  # error: arg-type
    scorer.rank(x=ids)  # error: arg-type
    ids = scorer(ids / 2)
    scorer.rank(ids)
    ids = scorer.rank(ids)
    scorer(ids)  # error: arg-type
    score(torch.rand(2)).mean()  # error: torch-dtype


@overload
def _describe(x: Tensor[Float]) -> float: ...
@overload
def _describe(x: Tensor[Int]) -> str: ...
def _describe(x: Tensor[Float] | Tensor[Int]) -> float | str:
    return 0.5 if x.is_floating_point() else "ids"


def overloads() -> None:
    assert_type(_describe(torch.rand(2)), float)
    assert_type(_describe(torch.arange(2) + 1), str)


@dataclass
class Batch(Generic[D]):
    values: Tensor[D]
    mask: Tensor[Bool]


def _classes(batch: Batch[Float32], rows: list[Tensor[Float]]) -> None:
    Batch(torch.rand(2), torch.rand(2))  # error: arg-type
    assert_type(Batch(torch.arange(2), batch.mask), Batch[Int64])
    batch.mask = torch.ones(2)  # error: assignment
    rows.append(torch.arange(2))  # error: arg-type
    rows[0] = torch.arange(2)  # error: assignment
    rows = [torch.rand(2), torch.rand(2).double()]


def _containers(
    named: dict[str, Tensor[Float, Rank2]],
    counts: Mapping[str, Tensor[Int64]],
    listed: Sequence[Tensor[Int64, Rank1]],
    stream: Iterable[Tensor[Bool]],
) -> Tensor[Float]:
    counts["a"].mean()  # error: torch-dtype
    reveal_type(listed[0] + 1)  # exact
    torch.stack(list(listed)).mean()  # error: torch-dtype
    for mask in stream:
        _ = 1 - mask  # error: torch-dtype
    return named["a"].abs()


def _restricted(x: Tensor[Either]) -> Tensor[Either]:
    dtype = torch.float32
    dtype = torch.int64
    assert_type(torch.ones(2, dtype=dtype), Tensor[Int64, Rank1])
    return x * 2


def _optional_and_listed(x: Tensor[F] | None, parts: list[Tensor[F]]) -> Tensor[F]:
    return torch.cat(parts) if x is None else x.exp()


def _keeps_its_type_variable(x: Tensor[F, Rank1]) -> None:
    assert_type(x.sin(), Tensor[F, Rank1])
    x = x.long()
    assert_type(x, Tensor[Int64, Rank1])


def an_annotated_variable_is_unknown() -> None:
    x: Tensor = torch.arange(2)
    assert_type(x, Tensor)


def dtypes_as_keys_and_items() -> None:
    sizes = {torch.float32: 4}
    sizes[torch.int64] = 8
    wanted = []
    wanted.append(torch.float32)
    wanted.append(torch.int64)
    steps: list[nn.Module] = [nn.ReLU()]
    steps += [nn.Tanh(), nn.Tanh()]
    steps += [nn.Tanh()] * 2


class Normed(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(2)


def _skips(x: Tensor, layer: nn.ReLU) -> None:
    x = layer(x)
    skips = (x,)
    skips = skips[: len(x)]
    outputs = [x]
    outputs = []
    outputs.append(x)


def an_op_that_fails_is_reported_once() -> None:
    torch.rand(2).new_ones(torch.rand(2, 2))  # error: torch-dtype


def open_values_go_anywhere(size: int | None = 2) -> None:
    results = {}
    results["sizes"] = [1]
    results["x"] = nn.ReLU()(torch.rand(2))
    results["normed"] = Normed().norm(torch.rand(2))
    nn.ReLU()(torch.rand(2)).view(-1, size)
    drawn = torch.rand(2)
    drawn = torch.distributions.Normal(drawn, 1.0).expand(torch.Size([2, 2]))
