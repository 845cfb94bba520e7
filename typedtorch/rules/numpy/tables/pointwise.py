"""Ufuncs, and other functions that work element by element."""

import math
import operator
from functools import partial
from typing import Final

from typedtorch.dtypes import BOOL
from typedtorch.rules import sizes
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_array, rearranged
from typedtorch.rules.numpy.dtypes import (
    AVERAGED,
    FLOAT64,
    FLOATING,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REAL,
    each,
    either,
    one_of,
)
from typedtorch.rules.numpy.promotion import holders, narrowest
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import broadcast
from typedtorch.rules.numpy.tables.sorting import nonzero
from typedtorch.rules.numpy.ufuncs import Ufunc, broadcast_of
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.values import NONE, ArrayValue, Scalar, Value

_PROMOTING: Final = Ufunc()
# `floor`, `ceil` and `trunc` keep integers since NumPy 2.1.
_KEPT_OR_FLOAT: Final = {
    dtype: one_of(f"{dtype} {narrowest(holders(dtype), FLOATING)}") for dtype in AVERAGED
}

_UNARY: Final = {
    "negative positive sign": _PROMOTING,
    "abs absolute": Ufunc(changes=REAL, on_floats=abs),
    "square reciprocal conj conjugate": Ufunc(NUMBERS),
    "invert bitwise_not": Ufunc(("bool", *INTEGERS)),
    "exp exp2 expm1 log log10 log1p rint": Ufunc(INEXACT),
    "sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh": Ufunc(INEXACT),
    "sqrt": Ufunc(INEXACT, on_floats=math.sqrt),
    "log2": Ufunc(INEXACT, on_floats=math.log2),
    "cbrt fabs deg2rad rad2deg degrees radians": Ufunc(FLOATING),
    "floor": Ufunc(changes=_KEPT_OR_FLOAT, on_floats=math.floor),
    "ceil": Ufunc(changes=_KEPT_OR_FLOAT, on_floats=math.ceil),
    "trunc": Ufunc(changes=_KEPT_OR_FLOAT),
    "isnan isinf isfinite signbit": Ufunc(is_test=True),
    "logical_not": Ufunc(changes=dict.fromkeys(NUMBERS, BOOL)),
}
_BINARY: Final = {
    "add": Ufunc(on_sizes=sizes.add, on_floats=operator.add),
    "subtract": Ufunc(on_sizes=sizes.subtract, on_floats=operator.sub),
    "multiply": Ufunc(on_sizes=sizes.multiply, on_floats=operator.mul),
    "divide true_divide": Ufunc(changes=AVERAGED, on_floats=operator.truediv),
    "floor_divide": Ufunc(NUMBERS, on_sizes=sizes.floor_divide),
    "mod remainder": Ufunc(NUMBERS, on_sizes=sizes.modulo),
    "power fmod": Ufunc(NUMBERS),
    "maximum minimum fmax fmin": _PROMOTING,
    "arctan2 hypot copysign logaddexp heaviside": Ufunc(FLOATING),
    "bitwise_and bitwise_or bitwise_xor": Ufunc(("bool", *INTEGERS)),
    "left_shift right_shift gcd lcm": Ufunc(INTEGERS),
    "equal not_equal less less_equal greater greater_equal": Ufunc(is_test=True),
    "logical_and logical_or logical_xor": Ufunc(changes=dict.fromkeys(NUMBERS, BOOL)),
}
UFUNCS: Final = {
    name: ufunc for names, ufunc in (_UNARY | _BINARY).items() for name in names.split()
}


def _apply(ufunc: Ufunc, parameters: str, call: NumpyArguments) -> Value:
    return ufunc.apply(*(call[name] for name in parameters.split()))


for _table, _parameters in ((_UNARY, "x"), (_BINARY, "x1 x2")):
    for _names, _ufunc in _table.items():
        define(_names, _parameters, partial(_apply, _ufunc, _parameters))

define("isclose", "a b rtol atol equal_nan", partial(_apply, Ufunc(is_test=True), "a b"))
define(".conj .conjugate", "a", lambda call: rearranged(call.array("a"), call.array("a").shape))


@rule("allclose array_equal", "a b rtol atol equal_nan")
def _all_close(call: NumpyArguments) -> Value:
    return Scalar(frozenset({"bool"}))


@rule("round around .round", "a decimals")
def _round(call: NumpyArguments) -> Value:
    a = call.array("a")
    return array_or_scalar(each(a.dtypes, {"bool": one_of("float16")}), a.shape)


@rule("nan_to_num", "x copy nan posinf neginf")
def _nan_to_num(call: NumpyArguments) -> Value:
    return array_or_scalar(call.array("x").dtypes, call.array("x").shape)


@rule("real imag .real .imag", "val")
def _real(call: NumpyArguments) -> Value:
    if isinstance(call["val"], Scalar):
        raise Unsupported
    val = call.array("val")
    return ArrayValue(each(val.dtypes, REAL), val.shape, val.is_scalar)


@rule("clip .clip", "a a_min a_max * min max")
def _clip(call: NumpyArguments) -> Value:
    a = call.array("a")
    bounds = [call[name] for name in ("a_min", "a_max", "min", "max") if call[name] != NONE]
    dtypes = _PROMOTING.dtypes(a, *bounds)
    return array_or_scalar(dtypes, broadcast_of(a, *bounds))


@rule("where", "condition x y")
def _where(call: NumpyArguments) -> Value:
    if "x" not in call.values:
        return nonzero(call.converted("condition"))
    shape = broadcast(*(as_array(value).shape for value in call.values.values()))
    return ArrayValue(_PROMOTING.dtypes(call["x"], call["y"]), shape)


@rule("interp", "x xp fp left right period")
def _interp(call: NumpyArguments) -> Value:
    """`fp` can only hold numbers, but they may be complex."""
    fp = call.converted("fp").dtypes or either(FLOAT64, one_of("complex128"))
    widened = dict.fromkeys(("bool", *NUMBERS), FLOAT64) | dict.fromkeys(REAL, one_of("complex128"))
    return array_or_scalar(each(fp, widened), call.converted("x").shape)
