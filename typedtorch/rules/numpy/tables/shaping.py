"""Changing an array's shape or the order of its elements."""

from functools import partial

from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_sequence, rearranged, size_of
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import (
    Axis,
    Sizes,
    at_least,
    element_count,
    for_any_rank,
    known_sizes,
    position,
    reduced,
    replaced,
    reshaped,
    same_rank,
)
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, add, multiply, of_rank
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Value


@rule("reshape", "a shape order")
@rule(".reshape", "a *shape order")
def _reshape(call: NumpyArguments) -> Value:
    a = call.array("a")
    return rearranged(a, reshaped(a.shape, call.as_shape("shape")))


@rule("ravel .ravel .flatten", "a order")
def _ravel(call: NumpyArguments) -> Value:
    a = call.converted("a")
    return ArrayValue(a.dtypes, (element_count(a.shape),))


def _positions(axes: tuple[Axis, ...], rank: int) -> list[int]:
    found = [position(axis, rank) for axis in axes if axis is not None]
    if len(set(found)) < len(axes):
        raise Unsupported
    return found


@rule("transpose .T", "a axes")
@rule(".transpose", "a *axes")
def _transpose(call: NumpyArguments) -> Value:
    a, axes = call.array("a"), call.all_axes("axes")
    if call["axes"] == NONE:
        return rearranged(a, for_any_rank(a.shape, lambda sizes: sizes[::-1]))
    if axes is None or None in axes:
        return rearranged(a, same_rank(a.shape) if axes is None else of_rank(len(axes)))

    def permute(sizes: Sizes) -> Shape:
        if len(sizes) != len(axes):
            raise Unsupported
        return tuple(sizes[at] for at in _positions(axes, len(sizes)))

    return rearranged(a, for_any_rank(a.shape, permute))


@rule("swapaxes .swapaxes", "a axis1 axis2")
def _swapaxes(call: NumpyArguments) -> Value:
    a, first, second = call.array("a"), call.one_axis("axis1"), call.one_axis("axis2")

    def swap(sizes: Sizes) -> Shape:
        if first is None or second is None:
            return of_rank(len(sizes))
        i, j = position(first, len(sizes)), position(second, len(sizes))
        return tuple(sizes[{i: j, j: i}.get(at, at)] for at in range(len(sizes)))

    return rearranged(a, for_any_rank(a.shape, swap))


def _placed(sizes: Sizes, places: dict[int, Dim]) -> Shape:
    """Puts some sizes at their places, and `sizes` in order around them."""
    rest = iter(sizes)
    return tuple(
        places[at] if at in places else next(rest) for at in range(len(sizes) + len(places))
    )


@rule("moveaxis", "a source destination")
def _moveaxis(call: NumpyArguments) -> Value:
    a, source, destination = call.array("a"), call.all_axes("source"), call.all_axes("destination")
    if source is None or destination is None or None in source + destination:
        return rearranged(a, same_rank(a.shape))

    def move(sizes: Sizes) -> Shape:
        moved, targets = _positions(source, len(sizes)), _positions(destination, len(sizes))
        places = {target: sizes[at] for at, target in zip(moved, targets, strict=False)}
        return _placed(tuple(size for at, size in enumerate(sizes) if at not in moved), places)

    if len(source) != len(destination):
        raise Unsupported
    return rearranged(a, for_any_rank(a.shape, move))


@rule("expand_dims", "a axis")
def _expand_dims(call: NumpyArguments) -> Value:
    a, axes = call.converted("a"), call.all_axes()

    def expand(sizes: Sizes) -> Shape:
        if axes is None:
            return at_least(ANY_SHAPE, len(sizes))
        rank = len(sizes) + len(axes)
        if None in axes:
            return of_rank(rank)
        return _placed(sizes, dict.fromkeys(_positions(axes, rank), 1))

    return ArrayValue(a.dtypes, for_any_rank(a.shape, expand))


@rule("squeeze .squeeze", "a axis")
def _squeeze(call: NumpyArguments) -> Value:
    a, axes = call.array("a"), call.all_axes()
    if call["axis"] != NONE:
        return rearranged(a, ANY_SHAPE if axes is None else reduced(a.shape, axes, False))
    shape: Shape = ()
    for size in a.shape:
        shape = ANY_SHAPE if not isinstance(size, int) else shape if size == 1 else (*shape, size)
    return rearranged(a, shape)


def _at_least(rank: int, call: NumpyArguments) -> Value:
    a = call.converted("a")
    return ArrayValue(a.dtypes, at_least(a.shape, rank, fill=1))


define("atleast_1d", "a", partial(_at_least, 1))
define("atleast_2d", "a", partial(_at_least, 2))


@rule("broadcast_to", "array shape")
def _broadcast_to(call: NumpyArguments) -> Value:
    return ArrayValue(call.converted("array").dtypes, call.as_shape("shape"))


@rule("flip", "m axis")
@rule("fliplr flipud", "m")
def _flip(call: NumpyArguments) -> Value:
    return array_or_scalar(call.array("m").dtypes, call.array("m").shape)


@rule("roll", "a shift axis")
def _roll(call: NumpyArguments) -> Value:
    return ArrayValue(call.converted("a").dtypes, call.converted("a").shape)


@rule("rot90", "m k")
def _rot90(call: NumpyArguments) -> Value:
    m, turns = call.converted("m"), call.integer("k", 1)

    def turn(sizes: Sizes) -> Shape:
        if len(sizes) < 2:
            raise Unsupported
        if turns is None and sizes[0] != sizes[1]:
            return (None, None, *sizes[2:])
        return (sizes[1], sizes[0], *sizes[2:]) if turns and turns % 2 else sizes

    return ArrayValue(m.dtypes, for_any_rank(m.shape, turn))


@rule("tile", "A reps")
def _tile(call: NumpyArguments) -> Value:
    a, reps = call.converted("A"), call.as_shape("reps")
    rank = max(len(known_sizes(a.shape)), len(known_sizes(reps)))
    sizes, times = (known_sizes(at_least(shape, rank, fill=1)) for shape in (a.shape, reps))
    tiled = tuple(map(multiply, sizes, times))
    return ArrayValue(a.dtypes, (..., *tiled) if ... in (*a.shape, *reps) else tiled)


@rule("repeat .repeat", "a repeats axis")
def _repeat(call: NumpyArguments) -> Value:
    a, times = call.array("a"), size_of(call["repeats"])
    if call["axis"] == NONE:
        return ArrayValue(a.dtypes, (multiply(element_count(a.shape), times),))
    if call["axis"] == UNKNOWN:
        return ArrayValue(a.dtypes, (..., None))
    shape = at_least(a.shape, 1, fill=1)
    return ArrayValue(a.dtypes, replaced(shape, call.one_axis(), lambda n: (multiply(n, times),)))


def _width(pair: Value) -> Dim:
    """What `n`, `(n,)` or `(before, after)` adds to a size."""
    if isinstance(pair, Items) and pair.items:
        return add(size_of(pair.items[0]), size_of(pair.items[-1]))
    return multiply(size_of(pair), 2)


@rule("pad", "array pad_width mode * constant_values reflect_type end_values stat_length")
def _pad(call: NumpyArguments) -> Value:
    array, widths = call.converted("array"), as_sequence(call["pad_width"])
    rows = widths.items if isinstance(widths, Items) else ()
    is_nested = any(isinstance(row, Items) for row in rows)
    added = [_width(row) for row in rows] if is_nested else [_width(widths)]

    def pad(sizes: Sizes) -> Shape:
        if len(added) not in (1, len(sizes)):
            raise Unsupported
        return tuple(map(add, sizes, added * len(sizes)))

    return ArrayValue(array.dtypes, for_any_rank(array.shape, pad))
