"""Joining arrays and splitting them."""

from collections.abc import Callable
from functools import partial, reduce

from typedtorch.dtypes import DTypes
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import as_sequence, is_integer
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import (
    Axis,
    Sizes,
    agreed,
    at_least,
    element_count,
    for_any_rank,
    for_one_rank,
    inserted,
    position,
    replaced,
    resized,
)
from typedtorch.rules.sizes import Dim, Shape, add, floor_divide, of_rank
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Many, Value

# More parts than this are not worth listing.
_MAX_PARTS = 32


def _joined_dtypes(
    call: NumpyArguments, pieces: list[ArrayValue], count: int | None
) -> DTypes | None:
    dtypes = [piece.dtypes for piece in pieces]
    return call.dtype_or(promote(*(dtypes if count else dtypes * 3)))


def _concatenated(shapes: list[Shape], count: int | None, axis: Callable[[int], Axis]) -> Shape:
    """`axis` is given the rank."""

    def join(rows: list[Sizes]) -> Shape:
        along = axis(len(rows[0]))
        if along is None:
            return of_rank(max(len(rows[0]), 1))
        at = position(along, len(rows[0]))
        total = reduce(add, (row[at] for row in rows)) if count else None
        return resized(agreed(rows), at, total)

    return for_one_rank(shapes, join)


@rule("stack", "arrays axis * dtype")
def _stack(call: NumpyArguments) -> Value:
    pieces, count = call.pieces("arrays")
    row = for_one_rank([piece.shape for piece in pieces], agreed)
    shape = inserted(row, call.one_axis(default=0), count)
    return ArrayValue(_joined_dtypes(call, pieces, count), shape)


def _concatenate(
    call: NumpyArguments, pieces: list[ArrayValue], count: int | None, flattens: bool
) -> Value:
    shapes = [(element_count(piece.shape),) if flattens else piece.shape for piece in pieces]
    axis = 0 if flattens else call.one_axis(default=0)
    shape = (..., None) if call["axis"] == UNKNOWN else _concatenated(shapes, count, lambda _: axis)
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


def _stack_raised(
    raise_rank: Callable[[Sizes], Shape], axis: Callable[[int], Axis], call: NumpyArguments
) -> Value:
    pieces, count = call.pieces("tup")
    shapes = [for_any_rank(piece.shape, raise_rank) for piece in pieces]
    return ArrayValue(_joined_dtypes(call, pieces, count), _concatenated(shapes, count, axis))


def _as_rows(rank: int, sizes: Sizes) -> Shape:
    return at_least(sizes, rank, fill=1)


def _as_columns(sizes: Sizes) -> Shape:
    return sizes + (1,) * (2 - len(sizes))


def _as_planes(sizes: Sizes) -> Shape:
    return sizes if len(sizes) > 2 else (*_as_rows(2, sizes), 1)


define(
    "hstack",
    "tup * dtype",
    partial(_stack_raised, partial(_as_rows, 1), lambda rank: int(rank > 1)),
)
define("vstack", "tup * dtype", partial(_stack_raised, partial(_as_rows, 2), lambda rank: 0))
define("dstack", "tup", partial(_stack_raised, _as_planes, lambda rank: 2))
define("column_stack", "tup", partial(_stack_raised, _as_columns, lambda rank: 1))


@rule("split array_split", "ary indices_or_sections axis")
def _split(call: NumpyArguments) -> Value:
    ary, axis, where = call.array("ary"), call.one_axis(default=0), call["indices_or_sections"]
    count = call.one_size("indices_or_sections") if is_integer(where) else None
    is_even = count is not None and call.op == "numpy.split"

    def part_size(size: Dim) -> Sizes:
        return (floor_divide(size, count) if is_even else None,)

    part = ArrayValue(ary.dtypes, replaced(ary.shape, axis, part_size))
    if isinstance(cuts := as_sequence(where), Items):
        count = len(cuts.items) + 1
    if isinstance(count, int) and count <= _MAX_PARTS:
        return Items((part,) * count, is_tuple=False)
    return Many(part)
