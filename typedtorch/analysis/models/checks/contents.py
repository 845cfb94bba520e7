"""Follows what the values of each op's result stand for."""

import math
from typing import Final

from typedtorch.analysis.models.checks import masks, ranges
from typedtorch.analysis.models.pytorch.applications import CASTS, COPIES, VIEWS, Application
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import Value, kinds_of
from typedtorch.analysis.values.meanings import OUTPUTS, Holds, Meaning, forget_meaning
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.dtypes import FLOATS, INTS

_MADE_BY: Final = {
    **dict.fromkeys(("linear", "matmul", "mm", "bmm"), Holds.SCORES),
    "softmax": Holds.PROBABILITIES,
    "log_softmax": Holds.LOG_PROBABILITIES,
}
_UNBOUNDED_LAYERS: Final = words("linear conv1d conv2d conv3d conv_transpose2d")
_ACTIVATIONS: Final = "Activations and dropout"
_POINTWISE: Final = ("Pointwise", "Comparison", _ACTIVATIONS)
_ARITHMETIC: Final = ("add", "sub", "mul", "true_divide")
_SHARING_MEMORY: Final = VIEWS | words("__getitem__ __iter__ unbind split chunk narrow select")
_FILLS: Final = words("zeros ones constant eye dirac")
_WITH_FRACTIONS: Final = (Holds.FRACTIONS, Holds.PROBABILITIES, Holds.SQUASHED)
_KEPT_IN_VIEWS: Final = (Holds.PROBABILITIES, Holds.LOGITS, Holds.LOG_PROBABILITIES)


def follow(applied: Application) -> None:
    first = applied.tensors[0] if applied.tensors else None
    meaning = (
        masks.meaning_of_result(applied)
        or ranges.meaning_of_result(applied)
        or _meaning_of_result(applied, first)
    )
    source = first.meaning if first else None
    if applied.name == "numpy":
        forget_meaning(source)
    elif source and source.kind and meaning is not source and applied.name in _SHARING_MEMORY:
        meaning = meaning or Meaning(None)
        meaning.base = source
    for result in applied.results:
        result.meaning = meaning
    if first is not None and _writes(applied):
        _overwrite(first, meaning)
    if type(out := applied.arguments.keywords.get("out")) is Tensor:
        _overwrite(out, meaning)


def _writes(applied: Application) -> bool:
    if applied.is_in_place or applied.name == "__setitem__":
        return True
    # The flag's place among the arguments differs from one activation to the next.
    is_flagged = applied.section == _ACTIVATIONS and any(each is True for each in applied.arguments)
    return is_flagged or applied.option("inplace") is True


def _overwrite(target: Tensor, meaning: Meaning | None) -> None:
    for each in (target, *target.aliases):
        if each.meaning is not meaning:
            forget_meaning(each.meaning)
    target.meaning = meaning


def _meaning_of_result(applied: Application, first: Tensor | None) -> Meaning | None:
    name = applied.name
    if name in _UNBOUNDED_LAYERS and _has_learnt_weight(applied):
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


def _has_learnt_weight(applied: Application) -> bool:
    """A filter that is set by hand may well keep its input's bounds."""
    weight = applied.option("weight")
    return applied.layer is not None and type(weight) is Tensor and weight.holds is Holds.WEIGHTS


def _keeps_values(applied: Application, source: Tensor) -> bool:
    name, holds = applied.name, source.holds
    if holds is Holds.WEIGHTS and applied.is_in_place:
        is_drawn = applied.section == "Random sampling" and name not in _FILLS
        return is_drawn or name == "requires_grad"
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
