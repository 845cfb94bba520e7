"""Code that runs and learns the wrong thing, as far as that shows in where a tensor came from."""

from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.applications import Application
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.sizes import name_shape

# What a tensor may hold: the output of a linear map, or of a softmax.
_SCORES: Final = "scores"
_PROBABILITIES: Final = "probabilities"
_SQUASHED: Final = "squashed scores"
_KEEPING: Final = ("to", "cpu", "cuda", "float", "double", "contiguous", "detach", "clone")
_RESHAPING: Final = ("view", "reshape", "flatten", "squeeze", "permute", "transpose")


def follow(frame: Frame, applied: Application) -> None:
    _check_replay(frame, applied)
    if applied.tensors:
        _check(frame, applied, applied.tensors[0])
        meaning = _meaning_of_result(applied, applied.tensors[0])
        for result in applied.results:
            result.meaning = meaning


def _meaning_of_result(applied: Application, first: Tensor) -> str | None:
    name = applied.name
    if name in ("softmax", "sigmoid"):
        return _PROBABILITIES if name == "softmax" else _SQUASHED if first.meaning else None
    if name in ("linear", "matmul", "mm"):
        return _SCORES
    if name in _KEEPING or (name in _RESHAPING and first.meaning == _PROBABILITIES):
        return first.meaning
    is_pointwise = applied.section in ("Pointwise", "Comparison", "Activations and dropout")
    return _SCORES if is_pointwise and first.meaning else None


def _check(frame: Frame, applied: Application, first: Tensor) -> None:
    name, message = applied.name, None
    if name == "cross_entropy" and first.meaning == _PROBABILITIES:
        message = _squashed_twice(applied, "softmax")
    elif name == "binary_cross_entropy_with_logits" and first.meaning == _SQUASHED:
        message = _squashed_twice(applied, "sigmoid")
    elif name in ("sub", "eq", "ne") and len(applied.tensors) == 2:
        message = _every_pair(applied, *applied.tensors) or _every_pair(
            applied, *applied.tensors[::-1]
        )
    elif name == "bitwise_not" and first.facts.dtypes == frozenset({"uint8"}):
        message = "`~` on UInt8 turns 0 and 1 into 255 and 254; convert a mask with `.bool()`"
    if message is not None:
        reporting.report(frame, "torch-lossy", message)


def _squashed_twice(applied: Application, function: str) -> str:
    return f"{applied.title} applies a {function} itself, but `input` comes from one; pass logits"


def _every_pair(applied: Application, column: Tensor, vector: Tensor) -> str | None:
    """A column from `unsqueeze` is meant to broadcast, but a model's output is not."""
    shape = column.facts.shape
    is_square = len(shape) == 2 and shape[1] == 1 and shape[0] not in (1, None, ...)
    if column.meaning is None or not is_square or vector.facts.shape != shape[:1]:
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
