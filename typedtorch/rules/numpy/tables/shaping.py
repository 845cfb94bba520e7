"""Changing an array's shape or the order of its elements."""

from functools import partial

from typedtorch.rules.arguments import integer
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_sequence, rearranged, size_of
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import as_in_torch, for_any_rank, least_rank, reduced, spliced
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import numel, padded, size_at, with_leading_ones
from typedtorch.rules.shapes.views import multiply_shapes, regroup
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Dims, Shape, add, multiply, of_rank
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Size, Value


def _listed(call: NumpyArguments, name: str) -> Value:
    """Sizes or axes, as a torch op takes them."""
    return as_sequence(Size(call.as_shape(name)))


def _moved(a: ArrayValue, op: str, *args: Value) -> Value:
    return rearranged(a, padded(as_in_torch(op, a.shape, *args), least_rank(a.shape)))


@rule("reshape", "a shape order")
@rule(".reshape", "a *shape order")
def _reshape(call: NumpyArguments) -> Value:
    """Any negative size stands for the one that is left over."""
    a = call.array("a")
    wanted = tuple(-1 if isinstance(n, int) and n < 0 else n for n in call.as_shape("shape"))
    return rearranged(a, regroup(call, a.shape, wanted))


@rule("ravel .ravel .flatten", "a order")
def _ravel(call: NumpyArguments) -> Value:
    a = call.converted("a")
    return ArrayValue(a.dtypes, (numel(a.shape),))


@rule("transpose .T", "a axes")
@rule(".transpose", "a *axes")
def _transpose(call: NumpyArguments) -> Value:
    a = call.array("a")
    if call["axes"] == NONE:
        return rearranged(a, for_any_rank(a.shape, lambda sizes: sizes[::-1]))
    return _moved(a, "torch.permute", _listed(call, "axes"))


@rule("swapaxes .swapaxes", "a axis1 axis2")
def _swapaxes(call: NumpyArguments) -> Value:
    axes = (integer(call.one_axis(name)) for name in ("axis1", "axis2"))
    return _moved(call.array("a"), "torch.swapaxes", *axes)


@rule("moveaxis", "a source destination")
def _moveaxis(call: NumpyArguments) -> Value:
    axes = (_listed(call, name) for name in ("source", "destination"))
    return _moved(call.array("a"), "torch.movedim", *axes)


@rule("rot90", "m k")
def _rot90(call: NumpyArguments) -> Value:
    return _moved(call.converted("m"), "torch.rot90", integer(call.one_size("k", 1)))


@rule("expand_dims", "a axis")
def _expand_dims(call: NumpyArguments) -> Value:
    a, axes = call.converted("a"), call.all_axes()

    def expand(sizes: Dims) -> Shape:
        if axes is None:
            return padded(ANY_SHAPE, len(sizes))
        rank = len(sizes) + len(axes)
        if None in axes:
            return of_rank(rank)
        places = {axis % rank for axis in axes if axis is not None and -rank <= axis < rank}
        if len(places) < len(axes):
            raise Unsupported
        rest = iter(sizes)
        return tuple(1 if at in places else next(rest) for at in range(rank))

    return ArrayValue(a.dtypes, for_any_rank(a.shape, expand))


@rule("squeeze .squeeze", "a axis")
def _squeeze(call: NumpyArguments) -> Value:
    a, axes = call.array("a"), call.all_axes()
    if call["axis"] != NONE:
        return rearranged(a, ANY_SHAPE if axes is None else reduced(a.shape, axes, False))
    return rearranged(a, as_in_torch("torch.squeeze", a.shape))


def _at_least(rank: int, call: NumpyArguments) -> Value:
    a = call.converted("a")
    return ArrayValue(a.dtypes, with_leading_ones(a.shape, rank))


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


@rule("tile", "A reps")
def _tile(call: NumpyArguments) -> Value:
    a = call.converted("A")
    return ArrayValue(a.dtypes, multiply_shapes(a.shape, call.as_shape("reps")))


@rule("repeat .repeat", "a repeats axis")
def _repeat(call: NumpyArguments) -> Value:
    a, times = call.array("a"), size_of(call["repeats"])
    if call["axis"] == NONE:
        return ArrayValue(a.dtypes, (multiply(numel(a.shape), times),))
    if call["axis"] == UNKNOWN:
        return ArrayValue(a.dtypes, (..., None))
    shape = with_leading_ones(a.shape, 1)
    axis = call.one_axis()
    return ArrayValue(a.dtypes, spliced(shape, axis, multiply(size_at(shape, axis), times)))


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

    def pad(sizes: Dims) -> Shape:
        if len(added) not in (1, len(sizes)):
            raise Unsupported
        return tuple(map(add, sizes, added * len(sizes)))

    return ArrayValue(array.dtypes, for_any_rank(array.shape, pad))
