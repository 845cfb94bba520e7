"""Code that runs and learns the wrong thing, as far as that shows in where a tensor came from."""

from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import contents, masks, predictions
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.values.meanings import OUTPUTS, Holds
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.dtypes import FLOATS, INTS, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.sizes import name_shape

# Bytes are pixels, which are truncated on purpose.
_WIDE_INTS: Final[DTypes] = frozenset({"int64", "int32"})
# Up to these, each integer has a float of its own.
_EXACT_UP_TO: Final[dict[DTypes | None, int]] = {
    frozenset({"float16"}): 2**11,
    frozenset({"bfloat16"}): 2**8,
}


def check(frame: Frame, applied: Application) -> None:
    """For the operands, before the op has changed what they hold."""
    _check_replay(frame, applied)
    if applied.tensors and (message := _mistake_in(applied, applied.tensors[0])):
        reporting.report(frame, "torch-lossy", message)


def check_result(frame: Frame, applied: Application) -> None:
    for result in applied.results:
        dtypes, positions = result.facts.dtypes, result.meaning
        if positions is None or positions.kind is not Holds.POSITIONS:
            continue
        if dtypes and (limit := _EXACT_UP_TO.get(dtypes, positions.largest)) < positions.largest:
            message = (
                f"{applied.title} rounds integers up to {positions.largest}, since "
                f"{name_dtypes(dtypes)} is exact only up to {limit}; keep them as Int64 or Float32"
            )
            reporting.report(frame, "torch-lossy", message)
            result.meaning = None


def _mistake_in(applied: Application, first: Tensor) -> str | None:
    name, tensors, message = applied.name, applied.tensors, None
    if name in ("sub", "eq", "ne") and len(tensors) == 2:
        message = _every_pair(applied, *tensors) or _every_pair(applied, *tensors[::-1])
    elif name == "__setitem__" and (first.facts.dtypes or FLOATS) <= _WIDE_INTS:
        message = _truncated(applied, first)
    elif first.holds in OUTPUTS and first is applied.arguments.get(0, "input"):
        message = predictions.mistake_in(applied, first)
    return message or masks.mistake_in(applied, first)


def _truncated(applied: Application, target: Tensor) -> str | None:
    """Other float tensors often hold whole numbers, such as counts."""
    value = applied.arguments.get(2)
    if type(value) is not Tensor or not contents.has_fractions(value):
        return None
    return (
        f"{applied.title} drops the fractions of a tensor that is stored as "
        f"{name_dtypes(target.facts.dtypes or INTS)}; make the target a float one, or round first"
    )


def _every_pair(applied: Application, column: Tensor, vector: Tensor) -> str | None:
    """A column from `unsqueeze` is meant to broadcast, but a model's output is not."""
    shape = column.facts.shape
    is_square = len(shape) == 2 and shape[1] == 1 and shape[0] not in (1, None, ...)
    if column.holds not in OUTPUTS or not is_square or vector.facts.shape != shape[:1]:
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
