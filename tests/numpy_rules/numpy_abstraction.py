"""Between real values and the values of rules: describing, blurring and admitting."""

import sys
from pathlib import Path

import numpy as np
from numpy_samples import DTYPES

from typedtorch.rules.sizes import ANY_SHAPE, Symbolic
from typedtorch.rules.values import (
    ELLIPSIS,
    NONE,
    UNKNOWN,
    ArrayValue,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    Text,
)

sys.path.append(str(Path(__file__).parents[1] / "oracle"))
from oracle_symbols import as_number, symbol_for


def _dtypes(dtype):
    return frozenset({dtype.name}) if dtype.name in DTYPES else None


def describe(real):
    """All that the analysis could know of a value."""
    if isinstance(real, np.ndarray):
        return ArrayValue(_dtypes(real.dtype), real.shape)
    if isinstance(real, np.number | np.bool_):
        value = real.item() if real.dtype.name in ("int64", "float64") else None
        return ArrayValue(_dtypes(real.dtype), (), True, value)
    if isinstance(real, int | float | complex):
        return Scalar(frozenset({type(real).__name__}), real)
    if isinstance(real, list | tuple):
        return Items(tuple(map(describe, real)), isinstance(real, tuple))
    if isinstance(real, slice):
        return Slice(describe(real.start), describe(real.stop), describe(real.step))
    if isinstance(real, type) and not issubclass(real, np.generic):
        return Text(real.__name__)
    if isinstance(real, np.dtype | type):
        return DTypeValue(_dtypes(np.dtype(real)))
    if isinstance(real, str):
        return Text(str(real))
    return NONE if real is None else ELLIPSIS if real is ... else UNKNOWN


def blur(value, rng):
    """Less than all: a value that admits whatever `value` does."""

    def size(number):
        symbol = symbol_for(number) if type(number) is int and 0 < number < 10 else None
        return rng.choice([number, number, None, symbol])

    def shape(sizes):
        sizes = tuple(map(size, sizes))
        return sizes if rng.random() < 0.7 else (..., *sizes[rng.randint(0, len(sizes)) :])

    def dtypes(known):
        return known and rng.choice([known, known, known | {rng.choice(DTYPES)}, None])

    if rng.random() < 0.08:
        return UNKNOWN
    match value:
        case ArrayValue(is_scalar=True) if rng.random() < 0.7:
            known = dtypes(value.dtypes)
            number = size(value.value) if known == value.dtypes else None
            return ArrayValue(known, (), True, number)
        case ArrayValue():
            blurred = ANY_SHAPE if value.is_scalar else shape(value.shape)
            return ArrayValue(dtypes(value.dtypes), blurred)
        case Scalar(kinds, number):
            if rng.random() < 0.1:
                return Scalar(kinds | {rng.choice(["int", "float", "bool"])})
            return Scalar(kinds, size(number))
        case Items(items, is_tuple):
            if is_tuple and all(_is_size(item) for item in items) and rng.random() < 0.3:
                return Size(shape([item.value for item in items]))
            if rng.random() < 0.3:
                return Many(_any_of(items, rng), is_tuple)
            return Items(tuple(blur(item, rng) for item in items), is_tuple)
        case Slice(start, stop, step):
            return Slice(blur(start, rng), blur(stop, rng), blur(step, rng))
        case DTypeValue(known):
            return DTypeValue(dtypes(known))
    return value


def _is_size(value):
    return isinstance(value, Scalar) and value.kinds == {"int"} and value.value >= 0


def _any_of(items, rng):
    if not items:
        return rng.choice([Scalar(frozenset({"int"})), ArrayValue(frozenset({"float32"}), (2,))])
    if all(isinstance(item, Scalar) for item in items):
        return Scalar(frozenset().union(*(item.kinds for item in items)))
    is_array = all(isinstance(item, ArrayValue) and item.dtypes for item in items)
    if is_array and len({(item.shape, item.is_scalar) for item in items}) == 1:
        known = frozenset().union(*(item.dtypes for item in items))
        return ArrayValue(known, items[0].shape, items[0].is_scalar)
    return UNKNOWN


def _admits_number(number, real):
    number = as_number(number)
    return number is None or number == real or (number != number and real != real)


def _admits_shape(shape, real):
    if shape[:1] == ANY_SHAPE:
        shape = shape[1:]
        real = real[max(len(real) - len(shape), 0) :]
    return len(shape) == len(real) and all(map(_admits_number, shape, real))


def admits(value, real):
    match value:
        case ArrayValue(dtypes, shape, is_scalar, number):
            kinds = np.generic if is_scalar else np.ndarray
            return (
                isinstance(real, (np.generic, np.ndarray) if shape == ANY_SHAPE else kinds)
                and (dtypes is None or real.dtype.name in dtypes)
                and _admits_shape(shape, real.shape)
                and _admits_number(number, real)
            )
        case Scalar(kinds, number):
            is_typed = number is None or type(number) in (type(real), Symbolic)
            return type(real).__name__ in kinds and is_typed and _admits_number(number, real)
        case Items(items, is_tuple):
            is_sequence = isinstance(real, tuple if is_tuple else list)
            return is_sequence and len(items) == len(real) and all(map(admits, items, real))
        case Many(element, is_tuple):
            is_sequence = isinstance(real, tuple if is_tuple else list)
            return is_sequence and all(admits(element, item) for item in real)
        case Size(shape):
            return isinstance(real, tuple) and _admits_shape(shape, real)
        case DTypeValue(dtypes):
            return isinstance(real, np.dtype) and (dtypes is None or real.name in dtypes)
    return value == UNKNOWN
