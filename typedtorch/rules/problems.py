"""The words of error messages."""

from collections.abc import Iterable
from typing import Final

from typedtorch.dtypes import BOOL, COMPLEX, FAMILIES, FLOATS, INTS, MARKERS, DTypes
from typedtorch.rules.values import Problem

_CONVERSIONS: Final = {
    "bool": "bool",
    "int32": "int",
    "int64": "long",
    "float16": "half",
    "bfloat16": "bfloat16",
    "float32": "float",
    "float64": "double",
}


class Rejected(Exception):
    """The call raises in torch, whatever its arguments turn out to be."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def wrong_dtype(message: str) -> Rejected:
    return Rejected(Problem("torch-dtype", message))


def wrong_rank(message: str) -> Rejected:
    return Rejected(Problem("torch-rank", message))


def wrong_size(message: str) -> Rejected:
    return Rejected(Problem("torch-size", message))


def either(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} or {last}" if first else last


def name_dtypes(dtypes: DTypes) -> str:
    """Markers as users write them: "Int64", "Float", "Bool or UInt8"."""
    names = []
    if "bits8" in dtypes and dtypes >= FLOATS:
        # What an unknown operand leaves possible includes dtypes that hardly any op takes.
        dtypes &= FLOATS | COMPLEX | INTS | BOOL
    for family, members in FAMILIES.items():
        if members <= dtypes or len(members & dtypes) > 3:
            names.append(family)
            dtypes -= members
    return either([*names, *(marker for dtype, marker in MARKERS.items() if dtype in dtypes)])


def name_conversion(dtypes: DTypes, owner: str) -> str:
    """The method call that gives a tensor the dtype of `owner`, which is among `dtypes`."""
    if len(dtypes) == 1 and (method := _CONVERSIONS.get(min(dtypes))):
        return f"`.{method}()`"
    return f"`.to({owner if owner.isidentifier() else 'other'}.dtype)`"
