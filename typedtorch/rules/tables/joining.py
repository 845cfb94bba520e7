"""Ops that join several tensors, or split one."""

from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules import ranks
from typedtorch.rules.accepted import LONG_INDEX
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.operands import equal, promoted
from typedtorch.rules.parts import Part, Rank, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.rule import computed, define, from_rank, section, tensor
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import UNKNOWN, Items, Many, TensorValue, Value

section("Joining and splitting")

_TENSORS: Final = ("tensors",)
_JOINED: Final = promoted("tensors", zero_dim_yields=False)


def _listed_ranks(call: Arguments) -> set[int | None]:
    if not isinstance(call["tensors"], Items | Many):
        return {None}
    return {rank_of(value) for _, value in call.operands(_TENSORS)}


def _common_rank(call: Arguments, found: set[int | None]) -> int | None:
    known = sorted(rank for rank in found if rank is not None)
    if len(known) > 1:
        raise wrong_rank(
            f"{call.op} needs tensors of one rank, but got ranks {known[0]} and {known[-1]}; "
            "add a dimension with `.unsqueeze()`"
        )
    return known[0] if known else None


@labelled("same")
def _concatenated(call: Arguments) -> int | None:
    found = _listed_ranks(call)
    if 0 in found:
        raise wrong_rank(
            f"{call.op} needs tensors of rank 1 or more, but `tensors` holds rank 0; "
            "use `torch.stack`"
        )
    # An empty vector joins a tensor of any rank, along any dimension.
    operands = (value for _, value in call.operands(_TENSORS))
    if not any(
        isinstance(each, TensorValue) and each.rank == 1 and each.shape[0] for each in operands
    ):
        if found == {1}:
            return 1
        found -= {1}
    rank = _common_rank(call, found)
    ranks.check_dim(call, rank)
    return rank


@labelled("same +1")
def _stacked(call: Arguments) -> int | None:
    rank = _common_rank(call, _listed_ranks(call))
    if rank is None:
        return None
    ranks.check_dim(call, rank + 1)
    return rank + 1


def _padded_to(least: int) -> Rank:
    def apply(call: Arguments) -> int | None:
        found = _listed_ranks(call)
        return None if None in found else max(least, least, *filter(None, found))

    return Part(f"same, at least {least}", apply)


define(
    "torch.cat torch.concat torch.concatenate",
    "tensors dim",
    of=_JOINED,
    rank=_concatenated,
    out="castable",
)
define("torch.stack", "tensors dim", of=_JOINED, rank=_stacked, out="castable")
define("torch.hstack", "tensors", of=_JOINED, rank=_padded_to(1))
define("torch.vstack torch.row_stack torch.column_stack", "tensors", of=_JOINED, rank=_padded_to(2))
define("torch.dstack", "tensors", of=_JOINED, rank=_padded_to(3))
define("torch.block_diag", "*tensors", of=promoted("tensors"), rank=ranks.matrix)
define(
    "torch.cartesian_prod",
    "*tensors",
    of=equal("tensors"),
    takes_ranks={"tensors": (1,)},
    rank=Part("2, or 1 of one tensor", lambda call: _at_most_two(call)),
)


def _at_most_two(call: Arguments) -> int | None:
    count = 1 if isinstance(call["tensors"], TensorValue) else call.count("tensors")
    return None if count is None else min(count, 2)


@computed("torch.meshgrid", "*tensors indexing")
def _meshgrid(call: Arguments) -> Value:
    """One grid for each vector, of that many dimensions; dtypes must be equal."""
    dtypes = equal("tensors").apply(call)
    count = 1 if isinstance(call["tensors"], TensorValue) else call.count("tensors")
    grid = tensor(call, dtypes, count)
    return Many(grid, is_tuple=True) if count is None else Items((grid,) * count)


@computed("torch.broadcast_tensors", "*tensors")
def _broadcast_tensors(call: Arguments) -> Value:
    """Each tensor with its own dtype, at the highest rank."""
    if not isinstance(call["tensors"], Items | TensorValue):
        return UNKNOWN
    rank = ranks.highest_rank(call, _TENSORS)
    each = (call.dtypes_of(value) for _, value in call.operands(_TENSORS))
    return Items(tuple(tensor(call, dtypes, rank) for dtypes in each))


def _define_at_least(least: int) -> None:
    def raised(value: Value) -> Value:
        if isinstance(value, Items):
            return Items(tuple(map(raised, value.items)))
        if not isinstance(value, TensorValue):
            return UNKNOWN
        return TensorValue(
            value.dtypes, of_rank(None if value.rank is None else max(value.rank, least))
        )

    @computed(f"torch.atleast_{least}d", "*tensors")
    def at_least(call: Arguments) -> Value:
        """Each tensor with its own dtype, at that rank or its own."""
        return raised(call["tensors"])


for _least in (1, 2, 3):
    _define_at_least(_least)

_HAS_ROWS: Final = {"input": from_rank(1)}
for _names, _size in (
    ("chunk unsafe_chunk", "chunks"),
    ("Tensor.split unsafe_split torch.split_copy", "split_size"),
    ("torch.split", "split_size_or_sections"),
    ("split_with_sizes unsafe_split_with_sizes torch.split_with_sizes_copy", "split_sizes"),
):
    define(
        _names,
        f"input {_size} dim ...",
        takes_ranks=_HAS_ROWS,
        rank=ranks.same_along_dim,
        is_list=True,
    )
define(
    "tensor_split",
    "input sections dim ...",
    needs={"sections": LONG_INDEX},
    takes_ranks=_HAS_ROWS,
    rank=ranks.same_along_dim,
    is_list=True,
)
for _name, _least in (("hsplit", 1), ("vsplit", 2), ("dsplit", 3)):
    define(_name, "input ...", takes_ranks={"input": from_rank(_least)}, is_list=True)
define(
    "unbind torch.unbind_copy",
    "input dim",
    takes_ranks=_HAS_ROWS,
    rank=ranks.along("dim", change=-1),
    is_list=True,
)


@labelled("that of the first sequence")
def _first_sequence(call: Arguments) -> DTypes:
    first = next(call.operands(("sequences",)), ("", UNKNOWN))
    return call.dtypes_of(first[1])


@labelled("same +1")
def _batched(call: Arguments) -> int | None:
    first = rank_of(next(call.operands(("sequences",)), ("", UNKNOWN))[1])
    # One tensor is taken for the sequence of its rows.
    return None if first is None else first + (not isinstance(call["sequences"], TensorValue))


define("nn.utils.rnn.pad_sequence", "sequences ...", of=_first_sequence, rank=_batched)
