"""What `numpy.asarray` makes of a value, and how results are made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from typedtorch.dtypes import BOOL, DTypes
from typedtorch.rules.arguments import integer
from typedtorch.rules.numpy.dtypes import FLOAT64, OF_PYTHON, either, in_numpy, one_of
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.shapes.axes import chain, is_open, known, padded
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, Symbolic
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    ArrayValue,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
    Text,
    Value,
)


def as_sequence(value: Value) -> Value:
    """A `torch.Size` as the tuple that it is. Other values stay as they are."""
    if not isinstance(value, Size):
        return value
    if value.length is None:
        return Many(integer(None), is_tuple=True)
    return Items(tuple(map(integer, known(value.shape))))


def as_array(value: Value) -> ArrayValue:
    match as_sequence(value):
        case ArrayValue() as array:
            return replace(array, dtypes=in_numpy(array.dtypes))
        case TensorValue(dtypes, shape):
            return ArrayValue(in_numpy(dtypes), shape)
        case Scalar() as number:
            return _of_number(number)
        case Items(items) as listed:
            rows = [as_array(item).shape for item in dict.fromkeys(items)]
            return ArrayValue(_listed_dtypes(listed), _nested(len(items), rows) if rows else (0,))
        case Many(element) as listed:
            # An empty list has no dims for its rows.
            row = as_array(element).shape
            is_nested = listed.is_filled or row == ()
            shape = chain((listed.length,), row) if is_nested else (..., None)
            return ArrayValue(_listed_dtypes(listed), shape)
    return ArrayValue(None, () if value == NONE or isinstance(value, Text) else ANY_SHAPE)


def _leaves(value: Value, is_certain: bool = True) -> Iterator[tuple[DTypes | None, bool]]:
    """The dtypes in nested lists, and whether each is sure to be there."""
    match as_sequence(value):
        case Items(items):
            for item in items:
                yield from _leaves(item, is_certain)
        case Many(element) as listed:
            yield from _leaves(element, is_certain and listed.is_filled)
        case _:
            yield as_array(value).dtypes, is_certain


def _listed_dtypes(listed: Value) -> DTypes | None:
    """Lists with nothing in them give float64."""
    leaves = list(_leaves(listed))
    if not all(dtypes for dtypes, _ in leaves):
        return None
    certain = [dtypes for dtypes, is_certain in leaves if is_certain]
    possible = frozenset(x for dtypes, is_certain in leaves if not is_certain for x in dtypes or ())
    if not certain:
        return either(promote(*[possible] * 3), FLOAT64) or FLOAT64
    # Bool changes nothing, and so stands for a leaf that is absent.
    return promote(*certain, *[possible | BOOL] * (3 if possible else 0))


def _of_number(number: Scalar) -> ArrayValue:
    """An integer of unknown value is taken to fit in 64 bits."""
    value = number.value
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return ArrayValue(one_of("uint64") if 0 < value < 2**64 else None, ())
    return ArrayValue(frozenset().union(*(OF_PYTHON[kind] for kind in number.kinds)), ())


def _nested(length: int, rows: list[Shape]) -> Shape:
    """Rows that differ in shape are refused, so the best known one speaks for all."""
    row = max(rows, key=lambda shape: (... not in shape, len(shape) - shape.count(None)))
    return padded(row, len(row)) if is_open(row) else (length, *row)


def number_of(value: Value) -> int | float | complex | Symbolic | None:
    """The value of a Python number or a NumPy scalar."""
    return value.value if isinstance(value, Scalar | ArrayValue) else None


def is_integer(value: Value) -> bool:
    """Whether it is surely a single integer, and no bool."""
    if isinstance(value, Scalar):
        return value.kinds == {"int"}
    dtypes = value.dtypes if isinstance(value, ArrayValue) and value.rank == 0 else None
    return dtypes is not None and all("int" in dtype for dtype in dtypes)


def size_of(value: Value) -> Dim:
    """A value that is passed as an integer."""
    number = number_of(value)
    return number if isinstance(number, int | Symbolic) and not isinstance(number, bool) else None


def array_or_scalar(
    dtypes: DTypes | None, shape: Shape, value: int | float | Symbolic | None = None
) -> Value:
    """A computed result. At rank 0 it is a scalar, which for an unknown dtype is any object."""
    if not dtypes:
        return UNKNOWN if shape in ((), ANY_SHAPE) else ArrayValue(None, shape)
    if shape:
        return ArrayValue(dtypes, shape)
    can_hold = dtypes == (FLOAT64 if isinstance(value, float) else {"int64"})
    return ArrayValue(dtypes, (), is_scalar=True, value=value if can_hold else None)


def rearranged(source: ArrayValue, shape: Shape) -> ArrayValue:
    """The same elements in another shape. At rank 0, functions differ on making a scalar."""
    return ArrayValue(source.dtypes, shape or ANY_SHAPE)
