"""How NumPy combines dtypes. NumPy 1 looks at the values of scalars; NumPy 2 follows NEP 50."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple

from typedtorch.dtypes import DTypeName, DTypes
from typedtorch.rules.numpy.dtypes import EVERY, FLOATING, INEXACT, INTEGERS, bits
from typedtorch.rules.promotion import KIND, REAL_PART

_LEVEL: Final = {dtype: ("bool", "int", "float", "complex").index(KIND[dtype]) for dtype in EVERY}
# A number from each range that NumPy 1 tells apart.
_SAMPLES: Final[dict[str, Sequence[complex]]] = {
    "bool": (True,),
    "int": [sign * 2**power for power in (0, 7, 8, 15, 16, 31, 32, 63) for sign in (1, -1)],
    "float": (0.0, 1e5, 1e39),
    "complex": (0j, 1e39j),
}
_FLOAT_LIMITS: Final = {"float16": 65000, "float32": 3.4e38, "complex64": 3.4e38}


class Operand(NamedTuple):
    dtype: DTypeName
    has_dims: bool = True
    is_python: bool = False
    value: complex | None = None


def _casts_safely(source: DTypeName, target: DTypeName) -> bool:
    if source == "bool" or _LEVEL[source] > _LEVEL[target]:
        return source == "bool"
    if target in INTEGERS:
        if source[0] == target[0]:
            return bits(source) <= bits(target)
        return source[0] == "u" and bits(source) < bits(target)
    needed = (
        min(2 * bits(source), 64) if source in INTEGERS else bits(REAL_PART.get(source, source))
    )
    return needed <= bits(REAL_PART.get(target, target))


@cache
def holders(dtype: DTypeName) -> DTypes:
    """The dtypes to which this one casts safely."""
    return frozenset(target for target in EVERY if _casts_safely(dtype, target))


def narrowest(candidates: DTypes, loops: Sequence[DTypeName] = EVERY) -> DTypeName | None:
    return next((dtype for dtype in loops if dtype in candidates), None)


def _narrowest_of_each(options: Iterable[DTypes]) -> DTypes:
    return frozenset(filter(None, map(narrowest, options)))


def _in_common(operands: Iterable[Iterable[DTypes]]) -> set[DTypes]:
    """For each way of choosing one set of holders for every operand, those that hold them all."""
    found = {frozenset(EVERY)}
    for options in operands:
        found = {held & option for option in set(options) for held in found}
    return found


def promote(*operands: DTypes | None) -> DTypes | None:
    """The dtype of arrays that are joined, where Python numbers and values do not count."""
    known = [dtypes for dtypes in operands if dtypes]
    if len(known) < len(operands):
        return None
    result = _narrowest_of_each(_in_common(map(holders, dtypes) for dtypes in known))
    if len(known) < 3:
        return result
    # The order may matter: float16 holds int8 and uint8, but not the int16 that they make.
    present = frozenset().union(*known)
    signed, unsigned = ({dtype for dtype in present if dtype[0] == sign} for sign in "iu")
    mixed = _narrowest_of_each(holders(s) & holders(u) for s in signed for u in unsigned)
    floats = result.intersection(INEXACT)
    return result | _narrowest_of_each(holders(m) & holders(f) for m in mixed for f in floats)


def _fits(value: complex, dtype: DTypeName) -> bool:
    if dtype in INTEGERS:
        lowest = 0 if dtype[0] == "u" else -(2 ** (bits(dtype) - 1))
        return bool(lowest <= value.real < lowest + 2 ** bits(dtype))
    if dtype in FLOATING and not math.isfinite(value.real):
        return True
    limit = _FLOAT_LIMITS.get(dtype)
    return limit is None or (abs(value.real) < limit and abs(value.imag) < limit)


def _holders_by_value(scalar: Operand, meets_unsigned: bool) -> Iterator[DTypes]:
    """With an unsigned array, some ufuncs take 300 for an int16 and others for a uint16."""
    kind = KIND[scalar.dtype]
    for value in _SAMPLES[kind] if scalar.value is None else (scalar.value,):
        if scalar.value is not None or _fits(value, scalar.dtype):
            fitting = [dtype for dtype in EVERY if KIND[dtype] == kind and _fits(value, dtype)]
            yield holders(scalar.dtype).union(*map(holders, fitting))
            if meets_unsigned and (unsigned := [dtype for dtype in fitting if dtype[0] == "u"]):
                yield holders(unsigned[0])


def _in_numpy_1(operands: Sequence[Operand]) -> set[DTypes]:
    """A scalar counts by its value, unless it is of a higher kind than every array."""
    arrays = [each.dtype for each in operands if each.has_dims]
    level = max((_LEVEL[dtype] for dtype in arrays), default=-1)
    by_value = all(min(_LEVEL[each.dtype], 2) <= level for each in operands)
    has_unsigned = any(dtype[0] == "u" for dtype in arrays)
    return _in_common(
        _holders_by_value(each, has_unsigned)
        if by_value and not each.has_dims
        else [holders(each.dtype)]
        for each in operands
    )


def _in_numpy_2(operands: Sequence[Operand]) -> set[DTypes]:
    """A Python number does not count, unless it is of a higher kind than everything else."""
    level = max((_LEVEL[each.dtype] for each in operands if not each.is_python), default=-1)
    return _in_common(
        [holders("complex64" if each.is_python and level == 2 else each.dtype)]
        for each in operands
        if not each.is_python or _LEVEL[each.dtype] > level
    )


def common_holders(operands: Sequence[Sequence[Operand]]) -> set[DTypes]:
    """The dtypes that hold a ufunc's operands, for each version and each thing that they may be."""
    return {
        found
        for chosen in itertools.product(*operands)
        for found in _in_numpy_1(chosen) | _in_numpy_2(chosen)
    }
