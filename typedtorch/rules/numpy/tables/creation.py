"""Making arrays from sizes, ranges and files."""

import math

from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import as_array, number_of
from typedtorch.rules.numpy.dtypes import AVERAGED, DEFAULT_INT, FLOAT64, each, either
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import rule
from typedtorch.rules.numpy.shapes import broadcast, inserted
from typedtorch.rules.numpy.ufuncs import Ufunc
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import numel
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Symbolic
from typedtorch.rules.values import NONE, ArrayValue, Items, Scalar, Value


@rule("zeros ones empty ndarray", "shape dtype * order")
def _zeros(call: NumpyArguments) -> Value:
    return ArrayValue(call.dtype_or(FLOAT64), call.as_shape("shape"))


@rule("full", "shape fill_value dtype order")
def _full(call: NumpyArguments) -> Value:
    return ArrayValue(call.dtype_or(call.converted("fill_value").dtypes), call.as_shape("shape"))


@rule("zeros_like ones_like empty_like", "a dtype order subok shape")
@rule("full_like", "a fill_value dtype order subok shape")
def _zeros_like(call: NumpyArguments) -> Value:
    a = call.converted("a")
    shape = a.shape if call["shape"] == NONE else call.as_shape("shape")
    return ArrayValue(call.dtype_or(a.dtypes), shape)


@rule("eye tri", "N M k dtype")
@rule("identity", "N dtype")
def _eye(call: NumpyArguments) -> Value:
    rows = call.one_size("N")
    return ArrayValue(call.dtype_or(FLOAT64), (rows, call.one_size("M", rows)))


@rule("arange", "start stop step dtype")
def _arange(call: NumpyArguments) -> Value:
    """The dtype is at least the default integer, so float32 bounds give float64."""
    bounds = [call[name] for name in ("start", "stop", "step") if call[name] != NONE]
    dtypes = promote(DEFAULT_INT, *(as_array(bound).dtypes for bound in bounds))
    return ArrayValue(call.dtype_or(dtypes), (_range_length(call),))


def _range_length(call: NumpyArguments) -> Dim:
    ends = [number_of(call[name]) for name in ("start", "stop") if call[name] != NONE]
    start, stop = [0, 0, *ends][-2:]
    step = 1 if call["step"] == NONE else number_of(call["step"])
    if isinstance(stop, Symbolic):
        return stop if (start, step) == (0, 1) else None
    numbers = [x for x in (start, stop, step) if isinstance(x, int | float) and abs(x) < 2**53]
    if len(numbers) < 3 or abs(numbers[2]) < 2**-53:
        return None
    return max(math.ceil((numbers[1] - numbers[0]) / numbers[2]), 0)


@rule("linspace", "start stop num endpoint * dtype axis")
@rule("logspace", "start stop num endpoint * dtype")
def _linspace(call: NumpyArguments) -> Value:
    """NumPy 1 first multiplies each bound by 1.0, and NumPy 2 promotes them as they are."""
    start, stop = call.array("start"), call.array("stop")
    in_numpy_1 = Ufunc().dtypes(_times_one(start), _times_one(stop))
    dtypes = either(in_numpy_1, each(Ufunc().dtypes(call["start"], call["stop"]), AVERAGED))
    rows = broadcast(start.shape, stop.shape)
    shape = inserted(rows, call.one_axis(default=0), call.one_size("num", 50))
    return ArrayValue(call.dtype_or(dtypes), shape)


def _times_one(bound: ArrayValue) -> ArrayValue:
    return ArrayValue(Ufunc().dtypes(bound, Scalar(frozenset({"float"}), 1.0)), bound.shape)


@rule("meshgrid", "x1 x2 x3 x4 * indexing copy")
def _meshgrid(call: NumpyArguments) -> Value:
    """The grids come in a tuple, which NumPy 1 makes a list."""
    ticks = [call.converted(name) for name in ("x1", "x2", "x3", "x4") if name in call.values]
    sizes = [numel(tick.shape) for tick in ticks]
    indexing = call.text("indexing", "xy")
    if indexing != "ij":
        sizes[:2] = sizes[1::-1] if indexing else [None] * len(sizes[:2])
    return Items(tuple(ArrayValue(tick.dtypes, tuple(sizes)) for tick in ticks))


@rule("indices", "dimensions dtype")
def _indices(call: NumpyArguments) -> Value:
    grid = call.as_shape("dimensions")
    dtypes = call.dtype_or(FLOAT64 if "dtype" in call.values else DEFAULT_INT)
    return ArrayValue(dtypes, grid if ... in grid else (len(grid), *grid))


@rule("frombuffer", "buffer dtype count offset")
@rule("fromfile fromstring", "file dtype count sep * offset")
@rule("fromiter", "iter dtype count")
def _from_buffer(call: NumpyArguments) -> Value:
    count = call.integer("count", -1)
    return ArrayValue(call.dtype_or(FLOAT64), (count if count and count > 0 else None,))


@rule("loadtxt", "fname dtype comments delimiter * skiprows usecols unpack ndmin encoding max_rows")
@rule("genfromtxt", "fname dtype comments delimiter skip_header skip_footer * usecols max_rows")
def _loadtxt(call: NumpyArguments) -> Value:
    """With `dtype=None`, `genfromtxt` guesses. Records that are unpacked make a list."""
    dtypes = call.dtype_or(None if "dtype" in call.values else FLOAT64)
    if not dtypes:
        raise Unsupported
    return ArrayValue(dtypes, (None, None) if call.integer("ndmin") == 2 else ANY_SHAPE)
