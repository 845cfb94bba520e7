"""What is certain about Python's own numbers and lists."""

from __future__ import annotations

from typing import Final

from typedtorch.mypy_plugin.merging import elements
from typedtorch.rules.values import (
    UNKNOWN,
    ArrayValue,
    Items,
    Many,
    Scalar,
    ScalarKind,
    TensorValue,
    Value,
)

_KINDS: Final[tuple[ScalarKind, ...]] = ("int", "float", "complex")
ARITHMETIC: Final = frozenset({"+", "-", "*", "/", "//", "%"})


def is_list(value: Value) -> bool:
    return isinstance(value, (Items, Many)) and not value.is_tuple


def unless_mutable(value: Value) -> Value:
    """Code that cannot be seen may put anything into a list of numbers."""
    is_of_tensors = all(isinstance(item, TensorValue) for item in elements(value))
    return Many(UNKNOWN) if is_list(value) and not is_of_tensors else value


def loosened(value: Value) -> Value:
    """What an inferred type still says for sure: a float may be an int that mypy joined."""
    if isinstance(value, Scalar):
        widest = max((_KINDS.index(kind) for kind in value.kinds if kind in _KINDS), default=-1)
        return Scalar(value.kinds.union(_KINDS[: widest + 1]))
    if isinstance(value, Many):
        return Many(loosened(value.element), value.is_tuple)
    if isinstance(value, Items):
        return Items(tuple(map(loosened, value.items)), value.is_tuple)
    return ArrayValue() if isinstance(value, ArrayValue) else value


def arithmetic(op: str, left: Value, right: Value) -> Value:
    if not isinstance(left, Scalar) or not isinstance(right, Scalar):
        return UNKNOWN
    if op not in ARITHMETIC:
        is_real = op == "**" and "complex" not in left.kinds | right.kinds
        if is_real and frozenset({"float"}) in (left.kinds, right.kinds):
            return Scalar(frozenset({"float"}))
        return Scalar(frozenset({"int", "float"})) if is_real else UNKNOWN
    lowest = int(op == "/")
    return Scalar(
        frozenset(
            _KINDS[max([lowest, *(_KINDS.index(k) for k in (a, b) if k in _KINDS)])]
            for a in left.kinds
            for b in right.kinds
        )
    )
