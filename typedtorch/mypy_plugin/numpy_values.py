"""The dtype and rank of everyday NumPy expressions.

NumPy's stubs lose the dtype in most arithmetic, and call a float32 array divided by 2 float64.
So their word is taken only for what a user declared, and the rest is worked out here, in the
cases where NumPy 1 and 2 agree.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mypy.nodes import (
    CallExpr,
    ComparisonExpr,
    Expression,
    IndexExpr,
    MemberExpr,
    OpExpr,
    RefExpr,
    StrExpr,
    UnaryExpr,
)

from typedtorch.dtypes import ALL, BOOL, FLOATS, INTS, DTypes
from typedtorch.mypy_plugin import numpy_types
from typedtorch.mypy_plugin.merging import elements, known_items, merge
from typedtorch.mypy_plugin.syntax import (
    argument,
    called_fullname,
    called_name,
    has_star_arguments,
    receiver_of,
)
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import NONE, ArrayValue, Items, Many, Scalar, Slice, Value

Read = Callable[[Expression], Value]

_FLOAT64: Final = frozenset({"float64"})
_INT64: Final = frozenset({"int64"})
_OF_PYTHON: Final = {"float": _FLOAT64, "int": _INT64, "bool": BOOL}

# name: (default dtype, position of the shape, position of the dtype)
_FACTORIES: Final[dict[str, tuple[DTypes, int, int | None]]] = {
    **dict.fromkeys(("zeros", "ones", "empty"), (_FLOAT64, 0, 1)),
    **dict.fromkeys(("random", "random_sample", "standard_normal"), (_FLOAT64, 0, None)),
    **dict.fromkeys(("uniform", "normal"), (_FLOAT64, 2, None)),
    **dict.fromkeys(("randint", "integers"), (_INT64, 2, 3)),
}
_CONVERSIONS: Final = frozenset(
    {"array", "asarray", "ascontiguousarray", "zeros_like", "ones_like"}
)
_KEEP_ALL: Final = frozenset({"copy", "round", "around", "sort", "flip", "transpose", "T"})
_KEEP_FLOATS: Final = frozenset(
    {"abs", "exp", "log", "sqrt", "sin", "cos", "tanh", "floor", "ceil"}
)
_KEEP_DTYPE: Final = frozenset(
    {"reshape", "squeeze", "flatten", "ravel", "max", "min", "expand_dims"}
)
_AVERAGES: Final = frozenset({"mean", "std", "var"})
_JOINS: Final = frozenset({"concatenate", "hstack", "vstack", "column_stack", "stack"})
_ARITHMETIC: Final = frozenset({"+", "-", "*", "/", "//", "%", "**"})


def evaluate(expression: Expression, read: Read) -> ArrayValue | None:
    """None if the expression is not one that is known to give an array or a NumPy scalar."""
    if isinstance(expression, CallExpr) and not has_star_arguments(expression):
        return _call(expression, read)
    if isinstance(expression, OpExpr) and expression.op in _ARITHMETIC:
        return _arithmetic(expression.op, read(expression.left), read(expression.right))
    if isinstance(expression, ComparisonExpr) and expression.operators[0] in [
        "<=",
        ">=",
        "==",
        "!=",
    ]:
        is_array = isinstance(read(expression.operands[0]), ArrayValue)
        return ArrayValue(BOOL) if is_array else None
    if isinstance(expression, IndexExpr) and isinstance(base := read(expression.base), ArrayValue):
        return ArrayValue(base.dtypes, of_rank(_indexed_rank(base.rank, read(expression.index))))
    operand = None
    if (isinstance(expression, UnaryExpr) and expression.op != "not") or (
        isinstance(expression, MemberExpr) and expression.name == "T"
    ):
        operand = read(expression.expr)
    return operand if isinstance(operand, ArrayValue) else None


def _call(call: CallExpr, read: Read) -> ArrayValue | None:
    name, receiver = called_name(call), receiver_of(call)
    if receiver and isinstance(array := read(receiver), ArrayValue):
        if name == "astype":
            return ArrayValue(_dtype(call, 0, None), of_rank(array.rank))
        return _transform(name, array, call, positional=len(call.args))
    if not called_fullname(call).startswith("numpy."):
        return None
    if name in ALL and len(call.args) == 1 and isinstance(read(call.args[0]), Scalar):
        return ArrayValue(frozenset({name}), of_rank(0), is_scalar=True)
    if name in ("rand", "randn"):
        return ArrayValue(_FLOAT64, of_rank(len(call.args))) if call.args else None
    if name in _FACTORIES:
        default, shape_position, dtype_position = _FACTORIES[name]
        shape = argument(call, "size", shape_position) or argument(call, "shape")
        size = read(shape) if shape else NONE
        if size == NONE:
            return None
        return ArrayValue(_dtype(call, dtype_position, default), of_rank(_length(size)))
    if name == "choice" and (size_argument := argument(call, "size", 1)):
        return ArrayValue(None, of_rank(_length(read(size_argument))))
    if name in ("eye", "identity", "linspace"):
        rank = 2 if name != "linspace" else None
        is_plain = name != "linspace" or all(isinstance(read(a), Scalar) for a in call.args[:2])
        return ArrayValue(
            _dtype(call, None, _FLOAT64) if is_plain and len(call.args) < 4 else None, of_rank(rank)
        )
    if name == "arange":
        bounds = [
            _as_array(read(a)) for a, n in zip(call.args, call.arg_names, strict=True) if not n
        ]
        return ArrayValue(_dtype(call, 3, _common(bounds)), of_rank(1))
    if name in ("loadtxt", "genfromtxt"):
        return ArrayValue(_dtype(call, 1, None if "names" in call.arg_names else _FLOAT64))
    if name == "bincount":
        return ArrayValue(_INT64 if len(call.args) == 1 else None, of_rank(1))
    if not call.args:
        return None
    first = read(call.args[0])
    if name in _JOINS:
        parts = [_as_array(part) for part in elements(first)]
        ranks = {part.rank for part in parts}
        rank = ranks.pop() if len(ranks) == 1 else None
        if rank is not None:
            rank = (
                rank + 1
                if name == "stack"
                else max(rank, 2 if name.endswith("_stack") or name == "vstack" else 1)
            )
        is_plain = name != "concatenate" or len(call.args) == 1
        return ArrayValue(_dtype(call, None, _common(parts)), of_rank(rank if is_plain else None))
    array = _as_array(first)
    if name in _CONVERSIONS:
        keeps_rank = not {"ndmin", "shape"} & set(call.arg_names) and array.rank != 0
        return ArrayValue(
            _dtype(call, 1, array.dtypes), of_rank(array.rank if keeps_rank else None)
        )
    return _transform(name, array, call, positional=len(call.args) - 1)


def _transform(name: str, array: ArrayValue, call: CallExpr, positional: int) -> ArrayValue | None:
    if {"dtype", "out"} & set(call.arg_names) or (positional > 2 and name != "transpose"):
        return None
    is_float = bool(array.dtypes and array.dtypes <= FLOATS)
    if name in _KEEP_ALL:
        return ArrayValue(
            None if array.dtypes == BOOL else array.dtypes,
            of_rank(array.rank if name != "sort" else None),
        )
    if name in _KEEP_FLOATS:
        return ArrayValue(array.dtypes if is_float else None, of_rank(array.rank))
    if name in ("argmax", "argmin", "argsort"):
        return ArrayValue(_INT64)
    if name in ("sum", "cumsum", "prod") and positional < 2:
        return ArrayValue(array.dtypes if is_float or array.dtypes == _INT64 else None)
    if name in _KEEP_DTYPE:
        return ArrayValue(array.dtypes)
    if name in _AVERAGES and call.arg_names.count(None) < 2 + (positional < len(call.args)):
        is_whole = bool(array.dtypes and array.dtypes <= INTS | BOOL)
        return ArrayValue(array.dtypes if is_float else _FLOAT64 if is_whole else None)
    return None


def _dtype(call: CallExpr, position: int | None, default: DTypes | None) -> DTypes | None:
    named = argument(call, "dtype", position)
    if named is None:
        return default
    if isinstance(named, StrExpr):
        return frozenset({named.value}) if named.value in ALL else _OF_PYTHON.get(named.value)
    if not isinstance(named, RefExpr):
        return None
    if named.fullname.startswith("builtins."):
        return _OF_PYTHON.get(named.fullname.removeprefix("builtins."))
    return numpy_types.dtypes_named(named.node)


def _length(size: Value) -> int | None:
    items = known_items(size)
    return len(items) if items is not None else 1 if isinstance(size, Scalar) else None


def _as_array(value: Value) -> ArrayValue:
    if isinstance(value, ArrayValue):
        return value
    if isinstance(value, Scalar) and len(value.kinds) == 1:
        return ArrayValue(_OF_PYTHON.get(min(value.kinds)), of_rank(0))
    if isinstance(value, (Items, Many)) and elements(value):
        parts = [_as_array(item) for item in elements(value)]
        item = merge(ArrayValue(None, of_rank(part.rank)) for part in parts)
        rank = item.rank if isinstance(item, ArrayValue) else None
        return ArrayValue(_common(parts), of_rank(None if rank is None else rank + 1))
    return ArrayValue()


def _common(arrays: list[ArrayValue]) -> DTypes | None:
    dtypes = {array.dtypes for array in arrays}
    if len(dtypes) == 1:
        return dtypes.pop()
    all_real = all(each and each <= FLOATS | INTS | BOOL for each in dtypes)
    return _FLOAT64 if all_real and _FLOAT64 in dtypes else None


def _arithmetic(op: str, left: Value, right: Value) -> ArrayValue | None:
    arrays = [side for side in (left, right) if isinstance(side, ArrayValue)]
    numbers = [side for side in (left, right) if isinstance(side, Scalar)]
    if not arrays or len(arrays) + len(numbers) < 2:
        return None
    ranks = [array.rank for array in arrays]
    rank = None if None in ranks else max(filter(None, ranks), default=0)
    kinds = frozenset[str]().union(*(number.kinds for number in numbers))
    known = [array.dtypes for array in arrays if array.dtypes]
    dtypes: DTypes | None = None
    if len(known) < len(arrays) or "complex" in kinds:
        pass
    elif all(each <= INTS for each in known):
        if op == "/" or kinds == {"float"}:
            dtypes = _FLOAT64
        elif "float" not in kinds:
            dtypes = _common(arrays)
    elif BOOL not in known:
        dtypes = _common(arrays)
        # In NumPy 1, a float64 scalar does not widen a float32 array.
        if len(set(known)) > 1 and not all(ranks) and not all(k <= INTS | _FLOAT64 for k in known):
            dtypes = None
    return ArrayValue(dtypes, of_rank(rank))


def _indexed_rank(rank: int | None, index: Value) -> int | None:
    parts = index.items if isinstance(index, Items) and index.is_tuple else (index,)
    integers = sum(isinstance(part, Scalar) and part.kinds == {"int"} for part in parts)
    if rank is None or integers + parts.count(Slice()) + parts.count(NONE) < len(parts):
        return None
    return max(rank - integers + parts.count(NONE), 0)
