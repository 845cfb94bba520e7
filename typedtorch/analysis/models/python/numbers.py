"""Arithmetic on Python numbers: on their values, on symbolic sizes, or only on their kinds."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    FREE_BOOL,
    NUMBER_TYPES,
    UNKNOWN,
    Number,
    Value,
    counter_from,
    dim_of,
    is_free_or_known,
    kinds_of,
    number_of,
)
from typedtorch.analysis.values.tensors import Array
from typedtorch.rules import sizes
from typedtorch.rules.promotion import KIND
from typedtorch.rules.values import ScalarKind

_ON_SIZES: Final[dict[str, Callable[[sizes.Dim, sizes.Dim], sizes.Dim]]] = {
    "add": sizes.add,
    "sub": sizes.subtract,
    "mul": sizes.multiply,
    "floordiv": sizes.floor_divide,
    "mod": sizes.modulo,
}
_LADDER: Final[tuple[ScalarKind, ...]] = ("bool", "int", "float", "complex")
_BITWISE: Final = ("and", "or", "xor")


def combine(name: str, left: Value, right: Value) -> Value:
    """`name` is that of the special method, such as "add"."""
    if type(left) in NUMBER_TYPES and type(right) in NUMBER_TYPES:
        if (computed := _compute(name, left, right)) is not None:
            return computed
    elif name in _ON_SIZES and (size := _ON_SIZES[name](dim_of(left), dim_of(right))) is not None:
        if kinds_of(left) == kinds_of(right):
            return number_of(size)
    elif name in ("add", "sub") and type(right) is int and (least := _least(left)) is not None:
        return counter_from(least + right if name == "add" else least - right)
    elif name == "pow" and right == 2 and type(right) is int:
        return combine("mul", left, left)
    pairs = ((one, other) for one in kinds_of(left) or () for other in kinds_of(right) or ())
    kinds = frozenset(_result_kind(name, *pair) for pair in pairs)
    if name == "pow" and "int" in kinds and not _is_natural(right):
        kinds |= {"float"}
    return like(kinds, left, right)


def _compute(name: str, left: Any, right: Any) -> Value:
    """None if that fails or would take long."""
    if name in ("pow", "lshift") and abs(right) > budgets.INTEGER_BITS:
        return None
    with suppress(ArithmeticError, TypeError, ValueError):
        result = getattr(operator, f"__{name}__")(left, right)
        return (
            None if type(result) is int and result.bit_length() > budgets.INTEGER_BITS else result
        )
    return None


def _result_kind(name: str, left: ScalarKind, right: ScalarKind) -> ScalarKind:
    least = "bool" if name in _BITWISE else "float" if name == "truediv" else "int"
    return _LADDER[max(map(_LADDER.index, (left, right, least)))]


def _is_natural(number: Value) -> bool:
    size = dim_of(number)
    return size is not None and sizes.is_at_most(0, size)


def like(kinds: frozenset[ScalarKind], *sources: Value) -> Number:
    """A number that is computed from `sources`, and so varies freely if they do."""
    is_free = all(map(is_free_or_known, sources)) and Number in map(type, sources)
    return Number(kinds, is_free=is_free)


def transform(name: str, operand: Value) -> Value:
    if type(operand) is not Number:
        with suppress(TypeError):
            return getattr(operator, name)(int(operand) if type(operand) is bool else operand)
        return UNKNOWN
    if operand.size is not None and name != "invert":
        return combine("mul", operand, -1) if name == "neg" else operand
    return like(frozenset(_result_kind(name, kind, kind) for kind in operand.kinds), operand)


def compare(name: str, left: Value, right: Value) -> Value:
    if type(left) is not Number and type(right) is not Number:
        with suppress(TypeError):
            return getattr(operator, name)(left, right)
    if _is_above(left, right, or_equal=name in ("ge", "lt")):
        return name in ("gt", "ge", "ne")
    if _is_above(right, left):
        return name in ("lt", "le", "ne")
    first, second = dim_of(left), dim_of(right)
    if first is not None and second is not None:
        if name in ("eq", "ne"):
            if (are_equal := sizes.are_equal(first, second)) is not None:
                return are_equal is (name == "eq")
        else:
            low, high = (first, second) if name in ("lt", "le") else (second, first)
            limit = sizes.add(high, int(name in ("le", "ge")))
            if sizes.exceeds(limit, low) or sizes.exceeds(sizes.add(low, 1), limit):
                return sizes.exceeds(limit, low)
        if 0 in (first, second):
            return FREE_BOOL  # Whether a tensor is empty says nothing of its other facts.
    return FREE_BOOL if is_free_or_known(left) and is_free_or_known(right) else ANY_BOOL


def _least(counter: Value) -> int | None:
    return counter.least if type(counter) is Number else None


def _is_above(counter: Value, limit: Value, or_equal: bool = False) -> bool:
    least = _least(counter)
    return least is not None and type(limit) is int and least + or_equal > limit


def as_number(value: Value) -> Value:
    """A NumPy scalar as the Python number that it acts like; anything else as it is."""
    if type(value) is not Array or not value.facts.is_scalar or not value.facts.dtypes:
        return value
    known = value.facts.value
    if known is not None:
        return number_of(known) if isinstance(known, sizes.Symbolic) else known
    return Number(frozenset(KIND[dtype] for dtype in value.facts.dtypes), is_free=True)


def apply_natively(function: Callable[..., Value], *operands: Value) -> Value:
    """Calls one of Python's pure and quick functions on known numbers; None if they are not."""
    if all(isinstance(each, int | float) for each in operands):
        with suppress(ArithmeticError, TypeError, ValueError):
            return function(*operands)
    return None
