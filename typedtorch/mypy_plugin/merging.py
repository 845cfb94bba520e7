"""One value that stands for any of several."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import TypeVar

from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    UNKNOWN,
    ArrayValue,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
    Text,
    Value,
)

_T = TypeVar("_T")


def merge(values: Iterable[Value]) -> Value:
    distinct = list(dict.fromkeys(values))
    return reduce(_merge_two, distinct) if distinct else UNKNOWN


def _same(a: _T, b: _T) -> _T | None:
    return a if a == b else None


def _either(a: DTypes | None, b: DTypes | None) -> DTypes | None:
    return None if a is None or b is None else a | b


def _merge_two(a: Value, b: Value) -> Value:
    if a == b:
        return a
    if isinstance(a, TensorValue) and isinstance(b, TensorValue):
        return TensorValue(_either(a.dtypes, b.dtypes), of_rank(_same(a.rank, b.rank)))
    if isinstance(a, ArrayValue) and isinstance(b, ArrayValue) and a.is_scalar == b.is_scalar:
        return ArrayValue(_either(a.dtypes, b.dtypes), of_rank(_same(a.rank, b.rank)), a.is_scalar)
    if isinstance(a, DTypeValue) and isinstance(b, DTypeValue):
        return DTypeValue(_either(a.dtypes, b.dtypes))
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return Scalar(a.kinds | b.kinds)
    if isinstance(a, (Text, Size)) and type(a) is type(b):
        return type(a)()
    if isinstance(a, (Items, Many)) and isinstance(b, (Items, Many)) and a.is_tuple == b.is_tuple:
        if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
            return Items(tuple(map(_merge_two, a.items, b.items)), a.is_tuple)
        return Many(merge([*elements(a), *elements(b)]), a.is_tuple)
    return UNKNOWN


def elements(sequence: Value) -> tuple[Value, ...]:
    """Values that between them cover every item of a sequence."""
    if isinstance(sequence, Items):
        return sequence.items
    if isinstance(sequence, Size):
        return (INT,)
    return (sequence.element if isinstance(sequence, Many) else UNKNOWN,)


def known_items(sequence: Value) -> tuple[Value, ...] | None:
    if isinstance(sequence, Size) and sequence.length is not None:
        return (INT,) * sequence.length
    return sequence.items if isinstance(sequence, Items) else None


INT = Scalar(frozenset({"int"}))
