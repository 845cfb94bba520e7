"""Code that runs and learns the wrong thing, as far as that shows in where a tensor came from."""

import math
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import masks, ranges
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Meaning, Tensor
from typedtorch.dtypes import FLOATS, INTS, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.sizes import name_shape

# What a tensor may hold, besides what `masks` lists.
_PROBABILITIES: Final = "probabilities"
_SQUASHED: Final = "squashed scores"
_FRACTIONS: Final = "numbers with fractions"
_OUTPUTS: Final = (masks.SCORES, _PROBABILITIES, _SQUASHED)
_POINTWISE: Final = ("Pointwise", "Comparison", "Activations and dropout")
_ARITHMETIC: Final = ("add", "sub", "mul", "true_divide")
# Bytes are pixels, which are truncated on purpose.
_WIDE_INTS: Final[DTypes] = frozenset({"int64", "int32"})
# Up to these, each integer has a float of its own.
_EXACT_UP_TO: Final[dict[DTypes | None, int]] = {
    frozenset({"float16"}): 2**11,
    frozenset({"bfloat16"}): 2**8,
}


def follow(frame: Frame, applied: Application) -> None:
    _check_replay(frame, applied)
    first = applied.tensors[0] if applied.tensors else None
    if first is not None:
        _check(frame, applied, first)
    meaning = (
        masks.meaning_of_result(applied)
        or ranges.meaning_of_result(applied)
        or _meaning_of_result(applied, first)
    )
    if (
        meaning is not None
        and meaning.kind == ranges.POSITIONS
        and _rounds(frame, applied, meaning)
    ):
        meaning = None
    for result in applied.results:
        result.meaning = meaning
    if first is not None and (applied.is_in_place or applied.name == "__setitem__"):
        _overwrite(first, meaning)


def _overwrite(target: Tensor, meaning: Meaning | None) -> None:
    """Its views lose their meaning for good, on every path, which only loses reports."""
    for each in (target, *target.aliases):
        if each.meaning is not None and each.meaning is not meaning:
            each.meaning.kind = None
    target.meaning = meaning


def _meaning_of_result(applied: Application, first: Tensor | None) -> Meaning | None:
    name = applied.name
    if name in ("linear", "matmul", "mm", "bmm"):
        return Meaning(masks.SCORES)
    if name == "softmax":
        return Meaning(_PROBABILITIES)
    if name in _ARITHMETIC and not (first and first.holds in _OUTPUTS):
        return Meaning(_FRACTIONS) if any(map(_has_fractions, applied.arguments)) else None
    if first is None or first.meaning is None:
        return None
    # A column from `unsqueeze` is meant to broadcast.
    is_kept = first.holds == ranges.POSITIONS or (
        first.holds == _PROBABILITIES and name != "unsqueeze"
    )
    if name in masks.CASTS and first.holds == _FRACTIONS:
        return None
    if name in masks.CASTS or name in masks.COPIES or (name in masks.VIEWS and is_kept):
        return first.meaning
    if first.holds in _OUTPUTS and applied.section in _POINTWISE:
        return Meaning(_SQUASHED if name == "sigmoid" else masks.SCORES)
    return None


def _has_fractions(value: Value) -> bool:
    if type(value) is Tensor:
        is_float = (value.facts.dtypes or INTS) <= FLOATS
        return is_float and value.holds in (_FRACTIONS, _PROBABILITIES, _SQUASHED)
    return type(value) is float and math.isfinite(value) and not value.is_integer()


def _rounds(frame: Frame, applied: Application, positions: Meaning) -> bool:
    dtypes = applied.results[0].facts.dtypes if applied.results else None
    limit = _EXACT_UP_TO.get(dtypes, positions.largest)
    if dtypes and limit < positions.largest:
        message = (
            f"{applied.title} rounds integers up to {positions.largest}, since "
            f"{name_dtypes(dtypes)} is exact only up to {limit}; keep them as Int64 or Float32"
        )
        reporting.report(frame, "torch-lossy", message)
    return limit < positions.largest


def _check(frame: Frame, applied: Application, first: Tensor) -> None:
    name, message = applied.name, None
    if name == "cross_entropy" and first.holds == _PROBABILITIES:
        message = _squashed_twice(applied, "softmax")
    elif name == "binary_cross_entropy_with_logits" and first.holds == _SQUASHED:
        message = _squashed_twice(applied, "sigmoid")
    elif name in ("sub", "eq", "ne") and len(applied.tensors) == 2:
        message = _every_pair(applied, *applied.tensors) or _every_pair(
            applied, *applied.tensors[::-1]
        )
    elif name == "__setitem__" and (first.facts.dtypes or FLOATS) <= _WIDE_INTS:
        message = _truncated(applied, first)
    message = message or masks.mistake_in(applied, first)
    if message is not None:
        reporting.report(frame, "torch-lossy", message)


def _squashed_twice(applied: Application, function: str) -> str:
    return f"{applied.title} applies a {function} itself, but `input` comes from one; pass logits"


def _truncated(applied: Application, target: Tensor) -> str | None:
    """Other float tensors often hold whole numbers, such as counts."""
    value = applied.arguments.get(2)
    if type(value) is not Tensor or not _has_fractions(value):
        return None
    return (
        f"{applied.title} drops the fractions of a tensor that is stored as "
        f"{name_dtypes(target.facts.dtypes or INTS)}; make the target a float one, or round first"
    )


def _every_pair(applied: Application, column: Tensor, vector: Tensor) -> str | None:
    """A column from `unsqueeze` is meant to broadcast, but a model's output is not."""
    shape = column.facts.shape
    is_square = len(shape) == 2 and shape[1] == 1 and shape[0] not in (1, None, ...)
    if column.holds not in _OUTPUTS or not is_square or vector.facts.shape != shape[:1]:
        return None
    return (
        f"{applied.title} broadcasts {name_shape(shape)} against {name_shape(shape[:1])}, and so "
        "compares every pair; match them with `.squeeze(1)`"
    )


def _check_replay(frame: Frame, applied: Application) -> None:
    """torch's `checkpoint` restores only the global generators before it recomputes."""
    generator = applied.arguments.keywords.get("generator")
    start = frame.run.checkpointed_since
    if start is not None and type(generator) is Instance and generator.born < start:
        reporting.report(
            frame,
            "torch-lossy",
            f"{applied.title} draws other numbers when `torch.utils.checkpoint` recomputes it, so "
            "the gradients are wrong; use `typedtorch.utils.checkpoint`, or draw outside",
        )
