"""Elementwise functions: how they pick a dtype, broadcast, and compute on known scalars."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, TypeGuard

from typedtorch.dtypes import BOOL, DTypeName, DTypes
from typedtorch.rules.numpy.arguments import is_plain_data
from typedtorch.rules.numpy.data import array_or_scalar, as_array, number_of
from typedtorch.rules.numpy.dtypes import EVERY, FLOAT64, INT64, each
from typedtorch.rules.numpy.promotion import Operand, common_holders, narrowest
from typedtorch.rules.numpy.shapes import broadcast
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, Symbolic
from typedtorch.rules.values import Scalar, Value


class Ufunc(NamedTuple):
    """Computes in the first of `loops` that holds its operands, and then `changes` that dtype.

    Operands of known value are folded: integers by `on_sizes`, any real numbers by `on_floats`.
    """

    loops: Sequence[DTypeName] = EVERY
    changes: Mapping[DTypeName, DTypes] = MappingProxyType({})
    is_test: bool = False
    on_sizes: Callable[..., Dim] | None = None
    on_floats: Callable[..., float] | None = None

    def dtypes(self, *values: Value) -> DTypes | None:
        if self.is_test:
            return BOOL
        operands = [_operands(value) for value in values]
        if not all(operands):
            return None
        found = (narrowest(candidates, self.loops) for candidates in common_holders(operands))
        return each(frozenset(filter(None, found)), self.changes) or None

    def apply(self, *values: Value) -> Value:
        dtypes = self.dtypes(*values)
        return array_or_scalar(dtypes, broadcast_of(*values), self._fold(dtypes, values))

    def _fold(self, dtypes: DTypes | None, values: Sequence[Value]) -> float | Symbolic | None:
        numbers = [number_of(value) for value in values]
        if dtypes == INT64 and self.on_sizes:
            size = self.on_sizes(*numbers) if all(map(_is_size, numbers)) else None
            return size if _is_size(size) else None
        reals = [float(number) for number in numbers if _is_moderate(number)]
        if dtypes != FLOAT64 or not self.on_floats or len(reals) < len(numbers):
            return None
        try:
            return float(self.on_floats(*reals))
        except (ArithmeticError, ValueError):
            return None  # NumPy gives inf or nan.


def _is_moderate(number: object) -> TypeGuard[float]:
    return isinstance(number, int | float) and abs(number) < 2**53


def _is_size(number: object) -> bool:
    return isinstance(number, Symbolic) or (type(number) is int and _is_moderate(number))


def broadcast_of(*values: Value) -> Shape:
    if not all(map(is_plain_data, values)):
        raise Unsupported
    return broadcast(*(as_array(value).shape for value in values))


def _operands(value: Value) -> list[Operand]:
    """All that a value may be, as far as promotion cares; nothing if its dtype is unknown."""
    array, number = as_array(value), number_of(value)
    known = None if isinstance(number, Symbolic) else number
    return [
        Operand(dtype, has_dims, isinstance(value, Scalar), known)
        for dtype in array.dtypes or ()
        for has_dims in ((True, False) if array.shape == ANY_SHAPE else (array.rank != 0,))
    ]
