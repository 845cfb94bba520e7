"""Reductions, running totals and statistics."""

from collections.abc import Mapping
from functools import partial
from typing import Final

from typedtorch.dtypes import BOOL, DTypeName, DTypes
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_sequence, is_integer, size_of
from typedtorch.rules.numpy.dtypes import (
    AVERAGED,
    EVERY,
    FLOAT64,
    INT64,
    REAL,
    SUMMED,
    each,
    either,
)
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import least_rank, reduced, same_rank, spliced
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import numel, padded, size_at, with_leading_ones
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Shape,
    add,
    join_shapes,
    maximum,
    product,
    subtract,
    total,
)
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Value

_INDEX: Final = dict.fromkeys(EVERY, INT64)
_FOLDS: Final = {"numpy.prod": product, "numpy.sum": total}


def reduced_shape(call: NumpyArguments, shape: Shape) -> Shape:
    """The shape that `axis` and `keepdims` leave."""
    keeps_dims, axes = call.flag("keepdims"), call.all_axes()
    if shape == () and keeps_dims is not False:
        return ANY_SHAPE  # Functions differ on whether this makes a scalar.

    def left(keeps: bool) -> Shape:
        if call["axis"] == NONE:
            return same_rank(shape, 1) if keeps else ()
        if axes is None:
            return same_rank(shape) if keeps else ANY_SHAPE
        return reduced(shape, axes, keeps)

    return join_shapes(left(True), left(False)) if keeps_dims is None else left(keeps_dims)


def _folded(call: NumpyArguments) -> Dim:
    """The product or the sum of a list of integers, such as a shape."""
    listed, fold = as_sequence(call["a"]), _FOLDS.get(call.op)
    if not fold or not isinstance(listed, Items) or not all(map(is_integer, listed.items)):
        return None
    folded = fold(map(size_of, listed.items))
    return None if isinstance(folded, int) and abs(folded) >= 2**63 else folded


def _reduce(changes: Mapping[DTypeName, DTypes], call: NumpyArguments) -> Value:
    a = call.array("a")
    dtypes = call.dtype_or(each(a.dtypes, changes))
    if changes is _INDEX:
        dtypes = INT64
    return array_or_scalar(dtypes, reduced_shape(call, a.shape), _folded(call))


define("sum prod nansum .sum .prod", "a axis dtype * keepdims", partial(_reduce, SUMMED))
define("mean nanmean .mean", "a axis dtype * keepdims", partial(_reduce, AVERAGED))
define("median", "a axis * keepdims", partial(_reduce, AVERAGED))
define("nanmedian", "a axis", partial(_reduce, AVERAGED))
define(
    "std var nanstd nanvar .std .var", "a axis * ddof keepdims", partial(_reduce, AVERAGED | REAL)
)
define("max min amax amin nanmax nanmin ptp .max .min", "a axis * keepdims", partial(_reduce, {}))
define(
    "argmax argmin nanargmax nanargmin .argmax .argmin",
    "a axis * keepdims",
    partial(_reduce, _INDEX),
)
define("all any .all .any", "a axis * keepdims", partial(_reduce, dict.fromkeys(EVERY, BOOL)))


@rule("count_nonzero", "a axis")
def _count_nonzero(call: NumpyArguments) -> Value:
    """Without an axis, older versions count in a Python int and newer ones in a NumPy scalar."""
    if call["axis"] in (NONE, UNKNOWN):
        raise Unsupported
    return _reduce(_INDEX, call)


@rule("average", "a axis weights * keepdims")
def _average(call: NumpyArguments) -> Value:
    a = call.array("a")
    dtypes = each(a.dtypes, AVERAGED)
    if call["weights"] != NONE:
        dtypes = promote(dtypes, call.converted("weights").dtypes)
    return array_or_scalar(dtypes, reduced_shape(call, a.shape))


@rule("percentile quantile", "a q axis * keepdims")
def _percentile(call: NumpyArguments) -> Value:
    """Versions differ on whether a narrow float is kept. A whole quantile picks an element."""
    a, q = call.array("a"), call.converted("q")
    dtypes = either(promote(a.dtypes, FLOAT64), each(a.dtypes, AVERAGED))
    is_fraction = q.dtypes == FLOAT64 or call.op.endswith("percentile")
    if q.dtypes not in (FLOAT64, INT64) or (q.dtypes == FLOAT64 and not is_fraction):
        dtypes = None
    elif not is_fraction:
        dtypes = either(dtypes, a.dtypes)
    rest = reduced_shape(call, a.shape)
    shape = padded(rest, least_rank(q.shape)) if ... in rest else (*q.shape, *rest)
    return array_or_scalar(dtypes, shape)


def along_axis(call: NumpyArguments, shape: Shape) -> Shape:
    """The shape of a result that runs along `axis`, or along all elements if that is None."""
    flat, kept = (numel(shape),), with_leading_ones(shape, 1)
    if call["axis"] == UNKNOWN:
        return join_shapes(flat, kept)
    return flat if call["axis"] == NONE else kept


@rule("cumsum cumprod .cumsum .cumprod", "a axis dtype")
def _cumsum(call: NumpyArguments) -> Value:
    a = call.array("a")
    shape = along_axis(call, a.shape)
    return ArrayValue(call.dtype_or(each(a.dtypes, SUMMED)), shape)


@rule("diff", "a n axis")
def _diff(call: NumpyArguments) -> Value:
    a, times = call.array("a"), call.integer("n", 1)
    if not times:
        raise Unsupported  # For 0, the argument comes back as it is.
    axis = call.one_axis(default=-1)
    length = maximum(subtract(size_at(a.shape, axis), times), 0)
    return ArrayValue(a.dtypes, spliced(a.shape, axis, length))


@rule("bincount", "x weights minlength")
def _bincount(call: NumpyArguments) -> Value:
    """Of no values, the counts are integers even with weights."""
    is_weighted = call.is_given("weights") is not False
    return ArrayValue(INT64 | FLOAT64 if is_weighted else INT64, (None,))


@rule("histogram", "a bins range density")
def _histogram(call: NumpyArguments) -> Value:
    density = call.flag("density")
    counts = INT64 | FLOAT64 if density is None else FLOAT64 if density else INT64
    if call["bins"] != NONE and not is_integer(call["bins"]):
        return Items((ArrayValue(counts, (None,)), ArrayValue(None, (None,))))
    bins, dtypes = call.one_size("bins", 10), each(call.converted("a").dtypes, AVERAGED)
    edges = FLOAT64 if dtypes == FLOAT64 and call["range"] == NONE else None
    return Items((ArrayValue(counts, (bins,)), ArrayValue(edges, (add(bins, 1),))))
