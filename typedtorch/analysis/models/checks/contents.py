"""Follows what the values of each op's result stand for."""

import math
from typing import Final

from typedtorch.analysis.models.checks import masks, ranges
from typedtorch.analysis.models.pytorch.applications import CASTS, COPIES, VIEWS, Application
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import Value, kinds_of
from typedtorch.analysis.values.meanings import OUTPUTS, Holds, Meaning
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.dtypes import FLOATS, INTS

_MADE_BY: Final = {
    **dict.fromkeys(("linear", "matmul", "mm", "bmm"), Holds.SCORES),
    "softmax": Holds.PROBABILITIES,
    "log_softmax": Holds.LOG_PROBABILITIES,
}
_UNBOUNDED_LAYERS: Final = words("linear conv1d conv2d conv3d conv_transpose2d")
_POINTWISE: Final = ("Pointwise", "Comparison", "Activations and dropout")
_ARITHMETIC: Final = ("add", "sub", "mul", "true_divide")
_WITH_FRACTIONS: Final = (Holds.FRACTIONS, Holds.PROBABILITIES, Holds.SQUASHED)
_KEPT_IN_VIEWS: Final = (Holds.PROBABILITIES, Holds.LOGITS, Holds.LOG_PROBABILITIES)


def follow(applied: Application) -> None:
    first = applied.tensors[0] if applied.tensors else None
    meaning = (
        masks.meaning_of_result(applied)
        or ranges.meaning_of_result(applied)
        or _meaning_of_result(applied, first)
    )
    for result in applied.results:
        result.meaning = meaning
    is_writing = applied.is_in_place or applied.name == "__setitem__"
    if first is not None and (is_writing or applied.option(None, "inplace") is True):
        _overwrite(first, meaning)
    if type(out := applied.arguments.keywords.get("out")) is Tensor:
        _overwrite(out, meaning)


def _overwrite(target: Tensor, meaning: Meaning | None) -> None:
    """Its views lose their meaning for good, on every path, which only loses reports."""
    for each in (target, *target.aliases):
        if each.meaning is not None and each.meaning is not meaning:
            each.meaning.kind = None
    target.meaning = meaning


def _meaning_of_result(applied: Application, first: Tensor | None) -> Meaning | None:
    name = applied.name
    if name in _UNBOUNDED_LAYERS and applied.weights:
        return Meaning(Holds.LOGITS)
    if name in _MADE_BY:
        return Meaning(_MADE_BY[name])
    if name in _ARITHMETIC and not (first and first.holds in OUTPUTS):
        return Meaning(Holds.FRACTIONS) if any(map(has_fractions, applied.arguments)) else None
    if first is None or first.meaning is None:
        return None
    if _keeps_values(applied, first):
        return first.meaning
    if first.holds in OUTPUTS and applied.section in _POINTWISE:
        return Meaning(Holds.SQUASHED if name == "sigmoid" else Holds.SCORES)
    return None


def _keeps_values(applied: Application, source: Tensor) -> bool:
    name, holds = applied.name, source.holds
    if name in CASTS:
        return holds is not Holds.FRACTIONS
    if name in VIEWS:
        # A column that is made from a vector is meant to broadcast, unlike an output.
        is_column = any(each.facts.shape[1:] == (1,) for each in applied.results)
        is_meant = name == "unsqueeze" or (is_column and source.facts.shape[1:] != (1,))
        return holds is Holds.POSITIONS or (holds in _KEPT_IN_VIEWS and not is_meant)
    if name == "__getitem__" and holds is Holds.LOGITS:
        index = applied.arguments.get(1)
        entries = index if type(index) is tuple else (index,)
        return all(type(each) is slice or each is ... or kinds_of(each) for each in entries)
    return name in COPIES


def has_fractions(value: Value) -> bool:
    if type(value) is Tensor:
        return (value.facts.dtypes or INTS) <= FLOATS and value.holds in _WITH_FRACTIONS
    return type(value) is float and math.isfinite(value) and not value.is_integer()
