"""Masks that are taken for another kind of mask, or for numbers."""

from typing import Final

from typedtorch.analysis.models.pytorch.applications import CASTS, COPIES, VIEWS, Application
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.meanings import SCORES, Holds, Meaning
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.dtypes import BOOL, FLOATS, INTS, DTypes
from typedtorch.rules.problems import name_dtypes

_INDICES: Final[DTypes] = frozenset({"int64", "int32"})
_BYTES: Final[DTypes] = frozenset({"uint8"})
_ATTENTION: Final = ("scaled_dot_product_attention", "MultiheadAttention", "Transformer")
# The least number with which each comparison gives one answer for both False and True.
_BEYOND_TRUE: Final = {"eq": 2, "ne": 2, "ge": 2, "lt": 2, "gt": 1}


def _is_among(tensor: Tensor, dtypes: DTypes) -> bool:
    return tensor.facts.dtypes is not None and tensor.facts.dtypes <= dtypes


def _is_mask(value: Value) -> bool:
    return type(value) is Tensor and (value.holds is Holds.FLAGS or _is_among(value, BOOL))


def meaning_of_result(applied: Application) -> Meaning | None:
    name, operands = applied.name, applied.arguments.positional
    if name in ("ones", "ones_like", "new_ones"):
        return Meaning(Holds.ONES)
    first = operands[0] if operands else None
    if type(first) is not Tensor:
        return None
    if name in CASTS and _is_among(first, BOOL) and first.holds is not Holds.EITHER:
        # A model's column of verdicts is still its output.
        is_verdict = first.holds in SCORES and first.facts.shape[1:] == (1,)
        return None if is_verdict else Meaning(Holds.FLAGS)
    is_kept = name in CASTS or name in COPIES or name in VIEWS or name == "__getitem__"
    if is_kept and first.holds in (Holds.FLAGS, Holds.ONES, Holds.EITHER, Holds.UNMASKED):
        return first.meaning
    if name in ("triu", "tril") and first.holds in (Holds.FLAGS, Holds.ONES):
        return Meaning(Holds.FLAGS)
    if len(operands) != 2 or applied.arguments.keywords:
        return None
    if name == "sub" and first.holds is Holds.FLAGS and applied.is_reflected and operands[1] == 1:
        return Meaning(Holds.FLAGS)
    if name == "add" and all(type(each) is Tensor and _is_among(each, BOOL) for each in operands):
        return Meaning(Holds.EITHER)
    numbers = (each for each in operands if type(each) is Tensor and not _is_mask(each))
    has_scores = any(each.holds in SCORES for each in numbers)
    is_masking = name == "add" and has_scores and any(map(_is_mask, operands))
    return Meaning(Holds.UNMASKED) if is_masking else None


def mistake_in(applied: Application, first: Tensor) -> str | None:
    name, title, other = applied.name, applied.title, applied.arguments.get(1)
    if name == "bitwise_not":
        return _inverted(first)
    if name in ("__getitem__", "__setitem__"):
        return _used_as_index(first, other) if type(other) is Tensor else None
    if name == "softmax" and first.holds is Holds.UNMASKED:
        return (
            f"{title} is given scores to which a mask of zeros and ones was added, which hides "
            'nothing; use `scores.masked_fill(mask, float("-inf"))`'
        )
    if (
        first.holds is Holds.EITHER
        and type(other) is int
        and other >= _BEYOND_TRUE.get(name, other + 1)
    ):
        return (
            f"{title} compares {other} with the sum of two Bool tensors, which is their logical "
            "or; write `a & b`, or convert one with `.long()`"
        )
    if applied.section in ("Attention and recurrence", "Layers without a function"):
        return _given_to_attention(applied)
    return None


def _inverted(mask: Tensor) -> str | None:
    if _is_among(mask, _BYTES):
        results = "255 and 254"
    elif mask.holds is Holds.FLAGS and _is_among(mask, INTS):
        results = "-1 and -2"
    else:
        return None
    dtype = name_dtypes(mask.facts.dtypes or INTS)
    return f"`~` on {dtype} turns 0 and 1 into {results}; convert a mask with `.bool()`"


def _used_as_index(owner: Tensor, index: Tensor) -> str | None:
    """Zeros and ones may be meant to pick from a table, but not if there is one for each row."""
    if index.holds is not Holds.FLAGS or not _is_among(index, _INDICES):
        return None
    rows = index.facts.shape[0] if index.facts.rank else None
    if rows in (None, 1, 2) or owner.facts.shape[:1] != (rows,):
        return None
    dtype = name_dtypes(index.facts.dtypes or _INDICES)
    return f"a mask of {dtype} as an index picks only rows 0 and 1; convert it with `.bool()`"


def _given_to_attention(applied: Application) -> str | None:
    is_attention = any(word in applied.title for word in _ATTENTION)
    may_ignore_mask = any("is_causal" in name for name in applied.arguments.keywords)
    for mask in applied.tensors[1:] if is_attention and not may_ignore_mask else ():
        if mask.holds is Holds.FLAGS and _is_among(mask, FLOATS):
            return (
                f"{applied.title} adds a float mask to its scores, so one of zeros and ones hides "
                "nothing; pass a Bool mask, or one of zeros and `-inf`"
            )
    return None
