"""Ops that join several tensors, or split one."""

from functools import partial, reduce
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.accepted import LONG_INDEX
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.operands import equal, promoted
from typedtorch.rules.parts import labelled
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import axes, matching, pieces
from typedtorch.rules.shapes.matching import Operand, from_rank
from typedtorch.rules.sizes import ANY_SHAPE, Shape, join_shapes, maximum, product, total
from typedtorch.rules.values import UNKNOWN, Items, Many, TensorValue, Value

section("Joining and splitting")

_TENSORS: Final = ("tensors",)
_JOINED: Final = promoted("tensors", zero_dim_yields=False)


define(
    "torch.cat torch.concat torch.concatenate",
    "tensors dim",
    of=_JOINED,
    shape=pieces.concatenated,
    out="castable",
)
define("torch.stack", "tensors dim", of=_JOINED, shape=pieces.stacked, out="castable")
for _names, _shape in (
    ("torch.hstack", pieces.joined_along(1, "at least vectors", partial(pieces.at_least, rank=1))),
    (
        "torch.vstack torch.row_stack",
        pieces.joined_along(0, "at least matrices", partial(pieces.at_least, rank=2)),
    ),
    (
        "torch.dstack",
        pieces.joined_along(2, "at least of rank 3", partial(pieces.at_least, rank=3)),
    ),
    ("torch.column_stack", pieces.joined_along(1, "at least columns", pieces.as_column)),
):
    define(_names, "tensors", of=_JOINED, shape=_shape)


def _each_shape(call: Arguments) -> list[Shape] | None:
    """None if the number of tensors is unknown."""
    is_counted = isinstance(call["tensors"], Items | TensorValue)
    return [each.shape for each in matching.operands(call, _TENSORS)] if is_counted else None


@labelled("the rows summed, and the columns summed")
def _blocks(call: Arguments) -> Shape:
    blocks = [pieces.at_least(shape, 2) for shape in _each_shape(call) or [ANY_SHAPE]]
    return tuple(total(axes.size_at(block, dim) for block in blocks) for dim in (-2, -1))


@labelled("one row for each combination; a lone vector stays as it is")
def _combinations(call: Arguments) -> Shape:
    vectors = _each_shape(call)
    if not vectors:
        return ANY_SHAPE
    rows = product(axes.size_at(vector, -1) for vector in vectors)
    return (rows, len(vectors)) if len(vectors) > 1 else (rows,)


define(
    "torch.block_diag",
    "*tensors",
    of=promoted("tensors"),
    takes_ranks={"tensors": (0, 1, 2)},
    shape=_blocks,
)
define(
    "torch.cartesian_prod",
    "*tensors",
    of=equal("tensors"),
    takes_ranks={"tensors": (1,)},
    shape=_combinations,
)


@computed("torch.meshgrid", "*tensors indexing")
def _meshgrid(call: Arguments) -> Value:
    """One grid for each vector, of that many dimensions; dtypes must be equal."""
    dtypes = equal("tensors").apply(call)
    matching.require_rank(call, "tensors", (0, 1))
    vectors, indexing = _each_shape(call), call.text("indexing", "ij")
    if vectors is None:
        return Many(tensor(call, dtypes), is_tuple=True)
    sizes = tuple(axes.size_at(vector, -1) for vector in vectors)
    swapped = (*sizes[:2][::-1], *sizes[2:])
    shape = {"ij": sizes, "xy": swapped}.get(indexing or "", join_shapes(sizes, swapped))
    return Items((tensor(call, dtypes, shape),) * len(vectors))


@computed("torch.broadcast_tensors", "*tensors")
def _broadcast_tensors(call: Arguments) -> Value:
    """Each tensor with its own dtype, in the broadcast shape."""
    if not isinstance(call["tensors"], Items | TensorValue):
        return UNKNOWN
    shape = matching.broadcast(call, matching.operands(call, _TENSORS))
    each = (call.dtypes_of(value) for _, value in call.operands(_TENSORS))
    return Items(tuple(tensor(call, dtypes, shape) for dtypes in each))


def _define_at_least(least: int) -> None:
    def raised(value: Value) -> Value:
        if isinstance(value, Items):
            return Items(tuple(map(raised, value.items)))
        if not isinstance(value, TensorValue):
            return UNKNOWN
        return TensorValue(value.dtypes, pieces.at_least(value.shape, least))

    @computed(f"torch.atleast_{least}d", "*tensors")
    def at_least(call: Arguments) -> Value:
        """Each tensor with its own dtype, at that rank or its own."""
        return raised(call["tensors"])


for _least in (1, 2, 3):
    _define_at_least(_least)

_HAS_ROWS: Final = {"input": from_rank(1)}
for _names, _size, _pieces in (
    ("chunk unsafe_chunk", "chunks", pieces.chunked),
    ("Tensor.split unsafe_split torch.split_copy", "split_size", None),
    ("torch.split", "split_size_or_sections", None),
    ("split_with_sizes unsafe_split_with_sizes torch.split_with_sizes_copy", "split_sizes", None),
):
    define(
        _names,
        f"input {_size} dim ...",
        takes_ranks=_HAS_ROWS,
        pieces=_pieces or pieces.split_by(_size),
    )
define(
    "tensor_split",
    "input sections dim * indices ...",
    needs={"sections": LONG_INDEX},
    takes_ranks=_HAS_ROWS,
    pieces=pieces.sectioned,
)
for _name, _least, _axis in (("hsplit", 1, 1), ("vsplit", 2, 0), ("dsplit", 3, 2)):
    define(
        _name,
        "input sections * indices",
        takes_ranks={"input": from_rank(_least)},
        pieces=pieces.sectioned_evenly(_axis),
    )
define("unbind torch.unbind_copy", "input dim", takes_ranks=_HAS_ROWS, pieces=pieces.unbound)


@labelled("that of the first sequence")
def _first_sequence(call: Arguments) -> DTypes:
    first = next(call.operands(("sequences",)), ("", UNKNOWN))
    return call.dtypes_of(first[1])


@labelled("the longest length and the number of sequences, then the other sizes")
def _batched(call: Arguments) -> Shape:
    found = pieces.listed_tensors(call, "sequences")
    count = pieces.length_of(call["sequences"])
    if isinstance(call["sequences"], TensorValue):
        # One tensor is taken for the sequence of its rows.
        whole = call.shape("sequences")
        found, count = [Operand("sequences", axes.splice(whole, 0, ()))], axes.size_at(whole, 0)
    longest = reduce(maximum, (axes.size_at(each.shape, 0) for each in found))
    # The others are only copied in, and so may broadcast.
    shape, is_first = axes.splice(found[0].shape, 0, (longest,)), call.flag("batch_first")
    return axes.insert(shape, None if is_first is None else 1 - is_first, count)


define("nn.utils.rnn.pad_sequence", "sequences batch_first ...", of=_first_sequence, shape=_batched)
