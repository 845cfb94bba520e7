"""How torch combines dtypes: `promote_types`, `result_type` and `can_cast`, over sets."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import Final, NamedTuple, TypeAlias

from typedtorch.dtypes import ALL, BOOL, COMPLEX, FLOATS, INTS, DTypeName, DTypes
from typedtorch.rules.values import ScalarKind, State

NUMERIC: Final = BOOL | INTS | FLOATS | COMPLEX
OPAQUE: Final = ALL - NUMERIC
QUANTIZED: Final = frozenset(dtype for dtype in OPAQUE if dtype.startswith("q"))
HALVES: Final = frozenset({"float16", "bfloat16"})

REAL_PART: Final = {
    "complex32": "float16",
    "bcomplex32": "bfloat16",
    "complex64": "float32",
    "complex128": "float64",
}
_AS_COMPLEX: Final = {real: both for both, real in REAL_PART.items()}
KIND: Final[dict[DTypeName, ScalarKind]] = {
    **dict.fromkeys(BOOL, "bool"),
    **dict.fromkeys(INTS, "int"),
    **dict.fromkeys(FLOATS, "float"),
    **dict.fromkeys(COMPLEX, "complex"),
}
_LEVEL: Final = {
    dtype: ("bool", "int", "float", "complex").index(kind) for dtype, kind in KIND.items()
}

# The dtypes that promote with each other, narrowest first.
_LADDER: Final = (
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
    *("float16", "bfloat16", "float32", "float64"),
)
_SIDEWAYS: Final = {frozenset({"uint8", "int8"}): "int16", HALVES: "float32"}
_WIDE_UNSIGNED: Final = frozenset({"uint16", "uint32", "uint64"})


class Weight(IntEnum):
    """An operand only widens a weightier one if it is of a higher kind, as a float is to an int."""

    DIMENSIONED = 0
    ZERO_DIM = 1
    NUMBER = 2


class Operand(NamedTuple):
    dtypes: DTypes
    weights: tuple[Weight, ...] = (Weight.DIMENSIONED,)


# The dtype promoted so far for each weight.
_Tally: TypeAlias = tuple[DTypeName | None, ...]


def as_complex(dtype: DTypeName, state: State) -> DTypeName | None:
    """The complex dtype with such parts. bfloat16 has had one of its own since torch 2.14."""
    if dtype == "bfloat16" and state.torch_version < (2, 14):
        return "complex64"
    return dtype if dtype in COMPLEX else _AS_COMPLEX.get(dtype)


@cache
def number_dtypes(kinds: frozenset[ScalarKind], state: State) -> DTypes:
    """The dtypes of a Python number."""
    defaults = state.default_dtypes
    by_kind = {
        "bool": {"bool"},
        "int": {"int64"},
        "float": defaults,
        "complex": {as_complex(dtype, state) or "complex64" for dtype in defaults},
    }
    return frozenset(dtype for kind in kinds for dtype in by_kind[kind])


@cache
def promote_types(left: DTypeName, right: DTypeName) -> DTypeName | None:
    """None where torch refuses the pair."""
    if left == right:
        return left
    pair = frozenset({left, right})
    if pair & _WIDE_UNSIGNED:
        return next((dtype for dtype in pair & FLOATS if dtype in _LADDER), None)
    if pair & COMPLEX:
        part = promote_types(REAL_PART.get(left, left), REAL_PART.get(right, right))
        return part and _AS_COMPLEX[part]
    if not pair.issubset(_LADDER):
        return None
    return _SIDEWAYS.get(pair) or max(pair, key=_LADDER.index)


@cache
def result_type(operands: tuple[Operand, ...], state: State) -> DTypes:
    """Every dtype that the operands can promote to."""
    if any(operand.dtypes & OPAQUE for operand in operands):
        plain = (each.dtypes - OPAQUE or each.dtypes for each in operands)
        lowest = max(min(_LEVEL.get(dtype, 0) for dtype in dtypes) for dtypes in plain)
        return frozenset(dtype for dtype in ALL if _LEVEL.get(dtype, 2) >= lowest)
    tallies: set[_Tally] = {(None, None, None)}
    for operand in operands:
        tallies = {new for tally in tallies for new in _add(tally, operand)}
    return frozenset(filter(None, (_settle(tally, state) for tally in tallies)))


def _add(tally: _Tally, operand: Operand) -> Iterable[_Tally]:
    for weight in operand.weights:
        for dtype in operand.dtypes:
            if promoted := promote_types(tally[weight] or dtype, dtype):
                yield (*tally[:weight], promoted, *tally[weight + 1 :])


def _settle(tally: _Tally, state: State) -> DTypeName | None:
    result, *weightier = filter(None, reversed(tally))
    for dtype in weightier:
        if not (met := _meet(dtype, result, state)):
            return None
        result = met
    return result


def _meet(weightier: DTypeName, lighter: DTypeName, state: State) -> DTypeName | None:
    if _LEVEL[weightier] >= _LEVEL[lighter]:
        return weightier
    if lighter in COMPLEX:
        return as_complex(weightier, state) if weightier in FLOATS else lighter
    return promote_types(weightier, lighter)


def can_cast(sources: DTypes, destinations: DTypes) -> bool:
    """Whether torch writes some result among `sources` into some tensor among `destinations`."""
    lowest = min(_LEVEL.get(dtype, 0) for dtype in sources)
    return any(_LEVEL.get(dtype, 3) >= lowest for dtype in destinations)


def is_one_kind(dtypes: DTypes) -> bool:
    return len({KIND.get(dtype) for dtype in dtypes}) == 1


def worth_telling(dtypes: DTypes | None) -> DTypes | None:
    """That a tensor holds no integers serves to find mistakes, but is no known dtype."""
    return None if dtypes is None or dtypes >= OPAQUE else dtypes
