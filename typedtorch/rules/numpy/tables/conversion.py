"""Between arrays and Python's values, and from one dtype to another."""

from functools import partial

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import integer
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_sequence, number_of
from typedtorch.rules.numpy.dtypes import FLOAT64, SCALAR_TYPES
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.promotion import KIND
from typedtorch.rules.shapes.axes import known, numel, size_at, with_leading_ones
from typedtorch.rules.sizes import ANY_SHAPE, Shape, Symbolic
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    ArrayValue,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Value,
)

# Longer lists are not worth spelling out.
_MAX_LISTED = 16


def _converted_shape(call: NumpyArguments, name: str) -> Shape:
    """With a dtype of objects or records, a list's rows need not become dims."""
    is_list = isinstance(call[name], Items | Many)
    if is_list and call["dtype"] != NONE and not call.dtype_or(None):
        return ANY_SHAPE
    return call.converted(name).shape


def _cast(source: Value, dtypes: DTypes | None) -> int | float | Symbolic | None:
    number = number_of(source)
    if not isinstance(number, int | float) or not abs(number) < 2**53:
        return number if isinstance(number, Symbolic) else None
    return float(number) if dtypes == FLOAT64 else int(number)


@rule("array asarray", "object dtype * copy order ndmin")
def _array(call: NumpyArguments) -> Value:
    dtypes, least = call.dtype_or(call.converted("object").dtypes), call.integer("ndmin", 0)
    shape = ANY_SHAPE if least is None or least > 64 else _converted_shape(call, "object")
    return ArrayValue(dtypes, with_leading_ones(shape, min(least or 0, 64)))


@rule("ascontiguousarray asfortranarray", "a dtype")
def _contiguous(call: NumpyArguments) -> Value:
    shape = with_leading_ones(_converted_shape(call, "a"), 1)
    return ArrayValue(call.dtype_or(call.converted("a").dtypes), shape)


@rule("copy", "a order")
def _copy(call: NumpyArguments) -> Value:
    return ArrayValue(call.converted("a").dtypes, call.converted("a").shape)


define(".copy", "self order", lambda call: call["self"])


@rule(".astype", "self dtype order casting subok copy")
def _astype(call: NumpyArguments) -> Value:
    source, dtypes = call.array("self"), call.dtype_or(FLOAT64)
    if source.is_scalar or source.shape == ANY_SHAPE:
        return array_or_scalar(dtypes, source.shape, _cast(source, dtypes))
    return ArrayValue(dtypes, source.shape)


def _construct(dtypes: DTypes, call: NumpyArguments) -> Value:
    """`numpy.float32(x)` also converts whole arrays. `float64` may unwrap one of one element."""
    shape = call.converted("x").shape
    may_be_single = all(size == 1 or not isinstance(size, int) for size in known(shape))
    if shape and may_be_single and dtypes & {"float64", "complex128"}:
        shape = shape if isinstance(call["x"], Items | Many) else ANY_SHAPE
    return array_or_scalar(dtypes, shape, _cast(call["x"], dtypes))


for _name, _dtypes in SCALAR_TYPES.items():
    define(_name, "x", partial(_construct, _dtypes))

define("dtype", "dtype", lambda call: DTypeValue(call.dtype_or(FLOAT64)))
define(".dtype", "self", lambda call: DTypeValue(call.array("self").dtypes))


@rule("shape .shape", "a")
def _shape(call: NumpyArguments) -> Value:
    """A Size stands in for a tuple of which only the last entries are known."""
    size = Size(call.array("a").shape)
    return size if size.length is None else as_sequence(size)


define("ndim .ndim", "a", lambda call: integer(call.array("a").rank))
define("size .size", "a", lambda call: integer(numel(call.array("a").shape)))
define(".__len__", "self", lambda call: integer(size_at(call.array("self").shape, 0)))


def _element(array: ArrayValue) -> Value:
    if not array.dtypes:
        return UNKNOWN
    return Scalar(frozenset(KIND[dtype] for dtype in array.dtypes), array.value)


define(".item", "self *args", lambda call: _element(call.array("self")))


@rule(".tolist", "self")
def _tolist(call: NumpyArguments) -> Value:
    array = call.array("self")
    if array.rank is None:
        raise Unsupported
    nested = _element(array)
    for size in reversed(known(array.shape)):
        if isinstance(size, int) and size <= _MAX_LISTED and array.rank <= 2:
            nested = Items((nested,) * size, is_tuple=False)
        else:
            nested = Many(nested, length=size, is_filled=isinstance(size, int))
    return nested


@rule(".__int__ .__index__", "self")
def _to_int(call: NumpyArguments) -> Value:
    return Scalar(frozenset({"int"}), _cast(call["self"], None))


@rule(".__float__", "self")
def _to_float(call: NumpyArguments) -> Value:
    number = _cast(call["self"], FLOAT64)
    return Scalar(frozenset({"float"}), number if isinstance(number, float) else None)
