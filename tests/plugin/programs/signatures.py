"""Families, unions and TypeVars in users' signatures, and the annotations of other tools."""

from typing import Annotated, TypeVar

import jaxtyping
import torch
from jaxtyping import Bool as Mask
from typing_extensions import assert_type, reveal_type

from typedtorch import (
    Complex,
    DType,
    Float,
    Float16,
    Float32,
    Float64,
    Int,
    Int32,
    Int64,
    Rank0,
    Rank1,
    Rank2,
    Tensor,
)

F = TypeVar("F", bound=Float)
D = TypeVar("D", bound=DType)
WEIGHTS = torch.rand(3)
IDS = torch.arange(3)
Long = torch.LongTensor


def multinomial_gives_integers(p: Tensor[Float] = WEIGHTS) -> Tensor[Float]:
    return torch.multinomial(p, 2)  # error: return-value


def multinomial_repaired(p: Tensor[Float] = WEIGHTS) -> Tensor[Int64]:
    return p.multinomial(2)


def multinomial_needs_float_weights(counts: Tensor[Int] = IDS) -> None:
    torch.multinomial(counts, 2)  # error: torch-dtype


def unannotated():
    p = torch.rand(3)
    return torch.multinomial(p, 2).mean()  # error: torch-dtype


def no_cascade() -> Tensor[Float]:
    return IDS.mean().softmax(0).sqrt()  # error: torch-dtype


def _keeps_float(x: Tensor[F]) -> Tensor[F]:
    return x.sin() * 2


def _keeps_through_lists_and_dtypes(x: Tensor[F], y: Tensor[F], other: Tensor) -> Tensor[F]:
    joined = torch.cat([x, y]).softmax(0) + torch.zeros(1, dtype=x.dtype)
    return joined.sort().values + other.to(x.dtype)


def _keeps_any(x: Tensor[D]) -> Tensor[D]:
    return x.flatten()[1:].clone()


def _loses_it(x: Tensor[F]) -> Tensor[F]:
    return x.double()  # error: return-value


def _may_be_wider(x: Tensor[F], scale: Tensor[Float32, Rank1]) -> Tensor[F]:
    return x * scale  # error: return-value


def type_variables_flow() -> None:
    reveal_type(_keeps_float(WEIGHTS.double()))  # dtype
    reveal_type(_keeps_any(IDS))  # dtype


def _families(x: Tensor[Float, Rank1], n: Tensor[Int, Rank1], z: Tensor[Complex]) -> None:
    assert_type(x.exp().sum(), Tensor[Float, Rank0])
    assert_type(n / 2, Tensor[Float32, Rank1])
    assert_type(n.sum(), Tensor[Int64, Rank0])
    _takes_float(z.abs())


def _unions(x: Tensor[Float16 | Float32, Rank1], n: Tensor[Int32 | Float32, Rank1]) -> None:
    assert_type(x.abs(), Tensor[Float16 | Float32, Rank1])
    assert_type(n.sum(), Tensor[Int64 | Float32, Rank0])
    n.mean()


def _takes_float(x: Tensor[Float]) -> None: ...


def _our_own_doubt_is_accepted(a: Tensor[Float32], b: Tensor[Float64]) -> Tensor[Float64]:
    return a + b


def _but_not_as_another_family(a: Tensor[Float32], b: Tensor[Float64]) -> Tensor[Int64]:
    return a + b  # error: return-value


def _a_family_is_not_a_member(x: Tensor[Float]) -> Tensor[Float32]:
    return x.exp()  # error: return-value


def _legacy(ids: torch.LongTensor, x: torch.FloatTensor) -> torch.LongTensor:
    ids.mean()  # error: torch-dtype
    return (ids + x).long()


def legacy_classes() -> torch.BoolTensor:
    if not isinstance(IDS, (Long, torch.LongTensor)):
        _legacy(IDS, WEIGHTS.half())
        _legacy(WEIGHTS, WEIGHTS)  # error: arg-type
    reveal_type(torch.LongTensor([1, 2]))  # dtype
    reveal_type(Long([1, 2]))  # dtype
    return IDS > 0


def _jaxtyping(
    x: jaxtyping.Float[Tensor, "batch dim"],  # noqa: F722
    ids: jaxtyping.Int64[Tensor, "n"],  # noqa: F821
    mask: Mask[Tensor, "*batch n"],  # noqa: F722
    loss: jaxtyping.Float32[Tensor, ""],  # noqa: F722
    plain: Annotated[Tensor, "batch dim"],
) -> jaxtyping.Float[Tensor, " batch"]:  # noqa: F722
    assert_type(x, Tensor[Float, Rank2])
    assert_type(ids, Tensor[Int64, Rank1])
    assert_type(loss, Tensor[Float32, Rank0])
    assert_type(plain, Tensor)
    _ = 1 - mask  # error: torch-dtype
    x = x.mean(-1)
    return x
