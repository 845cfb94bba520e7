"""Joining arrays and splitting them."""

from collections.abc import Callable
from functools import partial

from typedtorch.dtypes import DTypes
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import as_sequence, is_integer
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import (
    Axis,
    equal,
    for_any_rank,
    inserted,
    least_rank,
    same_rank,
    spliced,
)
from typedtorch.rules.shapes.axes import is_open, numel, padded, size_at, with_rank
from typedtorch.rules.shapes.pieces import as_column, at_least, length_of
from typedtorch.rules.sizes import Shape, floor_divide, total
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Many, Value

# More parts than this are not worth listing.
_MAX_PARTS = 32


def _joined_dtypes(
    call: NumpyArguments, pieces: list[ArrayValue], count: int | None
) -> DTypes | None:
    dtypes = [piece.dtypes for piece in pieces]
    return call.dtype_or(promote(*(dtypes if count else dtypes * 3)))


def _concatenated(shapes: list[Shape], count: int | None, axis: Axis) -> Shape:
    if axis is None:
        return padded(same_rank(max(shapes, key=lambda shape: not is_open(shape))), 1)
    shape = equal(shapes, free=axis)
    if not is_open(shape):
        shapes = [with_rank(each, len(shape)) for each in shapes]
    return spliced(shape, axis, total(size_at(each, axis) for each in shapes) if count else None)


@rule("stack", "arrays axis * dtype")
def _stack(call: NumpyArguments) -> Value:
    pieces, count = call.pieces("arrays")
    row = equal([piece.shape for piece in pieces])
    shape = inserted(row, call.one_axis(default=0), count or length_of(call["arrays"]))
    return ArrayValue(_joined_dtypes(call, pieces, count), shape)


def _concatenate(
    call: NumpyArguments, pieces: list[ArrayValue], count: int | None, flattens: bool
) -> Value:
    shapes = [(numel(piece.shape),) if flattens else piece.shape for piece in pieces]
    axis = 0 if flattens else call.one_axis(default=0)
    shape = (..., None) if call["axis"] == UNKNOWN else _concatenated(shapes, count, axis)
    return ArrayValue(_joined_dtypes(call, pieces, count), shape)


@rule("concatenate", "arrays axis * dtype")
def _concatenate_sequence(call: NumpyArguments) -> Value:
    """With `axis=None`, scalars are let in, and they promote by other rules."""
    pieces, count = call.pieces("arrays")
    flattens = call.values.get("axis") == NONE
    if (flattens or call["axis"] == UNKNOWN) and not all(piece.rank for piece in pieces):
        pieces = [ArrayValue(None, piece.shape) for piece in pieces]
    return _concatenate(call, pieces, count, flattens)


@rule("append", "arr values axis")
def _append(call: NumpyArguments) -> Value:
    pieces = [call.converted("arr"), call.converted("values")]
    return _concatenate(call, pieces, 2, call["axis"] == NONE)


def _stack_raised(raise_rank: Callable[[Shape], Shape], axis: int, call: NumpyArguments) -> Value:
    """Vectors are joined along the one axis that they have."""
    pieces, count = call.pieces("tup")
    shapes = [for_any_rank(piece.shape, raise_rank) for piece in pieces]
    along: Axis = axis
    if axis and max(map(least_rank, shapes)) == 1:
        along = None if all(map(is_open, shapes)) else 0
    return ArrayValue(_joined_dtypes(call, pieces, count), _concatenated(shapes, count, along))


define("hstack", "tup * dtype", partial(_stack_raised, partial(at_least, rank=1), 1))
define("vstack", "tup * dtype", partial(_stack_raised, partial(at_least, rank=2), 0))
define("dstack", "tup", partial(_stack_raised, partial(at_least, rank=3), 2))
define("column_stack", "tup", partial(_stack_raised, as_column, 1))


@rule("split array_split", "ary indices_or_sections axis")
def _split(call: NumpyArguments) -> Value:
    ary, axis, where = call.array("ary"), call.one_axis(default=0), call["indices_or_sections"]
    count = call.one_size("indices_or_sections") if is_integer(where) else None
    is_even = count is not None and call.op == "numpy.split"
    length = floor_divide(size_at(ary.shape, axis), count) if is_even else None
    part = ArrayValue(ary.dtypes, spliced(ary.shape, axis, length))
    if isinstance(cuts := as_sequence(where), Items):
        count = len(cuts.items) + 1
    if isinstance(count, int) and count <= _MAX_PARTS:
        return Items((part,) * count, is_tuple=False)
    return Many(part)
