"""The operators of arrays and NumPy scalars, bar `@` and indexing."""

from collections.abc import Callable
from functools import partial
from typing import Final, TypeAlias

from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_array, number_of
from typedtorch.rules.numpy.dtypes import each, either, one_of
from typedtorch.rules.numpy.rule import define
from typedtorch.rules.numpy.tables.linalg import matmul
from typedtorch.rules.numpy.tables.pointwise import UFUNCS
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.sizes import ANY_SHAPE
from typedtorch.rules.values import ArrayValue, Items, Many, Scalar, Size, Value

_Operation: TypeAlias = Callable[[Value, Value], Value]


def _may_be_scalar(value: Value) -> bool:
    return isinstance(value, ArrayValue) and (value.is_scalar or value.shape == ANY_SHAPE)


def _multiply(left: Value, right: Value) -> Value:
    """A scalar repeats a list."""
    pair = (left, right)
    if any(map(_may_be_scalar, pair)) and any(isinstance(x, Items | Many | Size) for x in pair):
        raise Unsupported
    return UFUNCS["multiply"].apply(left, right)


def _power(base: Value, exponent: Value) -> Value:
    """For an exponent such as 2 or 0.5, an array may take a short cut that ignores its dtype."""
    result = UFUNCS["power"].apply(base, exponent)
    if not isinstance(base, ArrayValue) or base.is_scalar or not isinstance(result, ArrayValue):
        return result
    power, number = as_array(exponent), number_of(exponent)
    is_special = not isinstance(number, int | float) or number in (-1, 0, 0.5, 1, 2)
    if power.shape not in ((), ANY_SHAPE) or not is_special:
        return result
    kept = each(base.dtypes, {"bool": one_of("int8")})
    if power.dtypes and all("float" in dtype for dtype in power.dtypes):
        kept = each(
            kept, {dtype: one_of("float64") for dtype in base.dtypes or () if "int" in dtype}
        )
    return array_or_scalar(either(result.dtypes, kept), result.shape or ANY_SHAPE)


_ARITHMETIC: Final[dict[str, _Operation]] = {
    "add": UFUNCS["add"].apply,
    "sub": UFUNCS["subtract"].apply,
    "mul": _multiply,
    "truediv": UFUNCS["divide"].apply,
    "floordiv": UFUNCS["floor_divide"].apply,
    "mod": UFUNCS["remainder"].apply,
    "pow": _power,
    "matmul": matmul,
    "and": UFUNCS["bitwise_and"].apply,
    "or": UFUNCS["bitwise_or"].apply,
    "xor": UFUNCS["bitwise_xor"].apply,
    "lshift": UFUNCS["left_shift"].apply,
    "rshift": UFUNCS["right_shift"].apply,
}
_UNARY: Final = {"neg": "negative", "pos": "positive", "abs": "abs", "invert": "invert"}


def _forward(operation: _Operation, call: NumpyArguments) -> Value:
    return operation(call["self"], call["other"])


def _reflected(operation: _Operation, call: NumpyArguments) -> Value:
    """A Python complex goes first, and takes a float64 scalar for the Python float that it is."""
    other, dtypes = call["other"], call.array("self").dtypes
    is_complex = isinstance(other, Scalar) and "complex" in other.kinds
    if is_complex and _may_be_scalar(call["self"]) and (not dtypes or "float64" in dtypes):
        raise Unsupported
    return operation(other, call["self"])


def _in_place(operation: _Operation, call: NumpyArguments) -> Value:
    """An array keeps its dtype and shape, whatever the operand. A scalar is replaced."""
    target = call.array("self")
    result = _forward(operation, call)
    if not _may_be_scalar(target):
        return target
    if target.is_scalar or not isinstance(result, ArrayValue):
        return result
    return ArrayValue(either(target.dtypes, result.dtypes))


def _unary(name: str, call: NumpyArguments) -> Value:
    return UFUNCS[name].apply(call["self"])


for _name, _operation in _ARITHMETIC.items():
    for _prefix, _form in (("", _forward), ("r", _reflected), ("i", _in_place)):
        define(f".__{_prefix}{_name}__", "self other", partial(_form, _operation))
for _name, _ufunc in _UNARY.items():
    define(f".__{_name}__", "self", partial(_unary, _ufunc))
define(
    ".__eq__ .__ne__ .__lt__ .__le__ .__gt__ .__ge__",
    "self other",
    partial(_forward, UFUNCS["equal"].apply),
)
