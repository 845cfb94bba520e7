"""Indices and labels that are known to reach past the table or the classes that they pick from."""

from math import floor
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import masks
from typedtorch.analysis.models.pytorch.applications import Application, leaves_of
from typedtorch.analysis.values.atoms import Number, Value, dim_of
from typedtorch.analysis.values.tensors import Meaning, Tensor
from typedtorch.rules.sizes import Dim, Shape, product

# What a tensor may hold. In either case, some element is at least its meaning's `largest`.
POSITIONS: Final = "consecutive integers"
DRAWS: Final = "random integers"
# How seldom all of a tensor's draws may stay below that.
_ODDS: Final = 1e-3


def meaning_of_result(applied: Application) -> Meaning | None:
    name, given = applied.name, applied.arguments
    if name == "arange":
        match given.positional:
            case (int(end),) | (0 | 1, int(end)) if "step" not in given.keywords:
                return Meaning(POSITIONS, end - 1)
    if name == "randint" and applied.results:
        shape = applied.results[0].facts.shape
        count = product(size for size in shape if type(size) is int)
        match given.positional[: len(given.positional) - ("size" not in given.keywords)]:
            case (int(high),) | (0 | 1, int(high)) if type(count) is int and count:
                return Meaning(DRAWS, floor(high * _ODDS ** (1 / count)))
    first, index = given.get(0), given.get(1)
    if type(first) is not Tensor or first.holds != DRAWS:
        return None
    # A free index, such as a loader's, comes to each row in turn.
    is_any_row = name == "__getitem__" and type(index) is Number and index.is_free
    is_kept = name in masks.COPIES or name in masks.VIEWS or name in ("long", "to")
    return first.meaning if is_any_row or is_kept else None


def forget_draws(sample: Value) -> None:
    """For a sample from rows that may have been chosen by their labels."""
    for each in leaves_of(sample):
        if type(each) is Tensor and each.holds == DRAWS:
            each.meaning = None


def check(frame: Frame, applied: Application) -> None:
    name, given = applied.name, applied.arguments
    if name == "embedding":
        table = applied.weights[0] if applied.weights else given.get(1, "weight")
        _require_below(frame, applied, "input", given.get(0, "input"), _size(table, 0), "rows")
    elif name == "one_hot" and (classes := dim_of(given.get(1, "num_classes"))) != -1:
        _require_below(frame, applied, "input", given.get(0, "tensor"), classes, "classes")
    elif name in ("cross_entropy", "nll_loss"):
        classes = _size(given.get(0, "input"), 1)
        _require_below(frame, applied, "target", given.get(1, "target"), classes, "classes")


def _size(tensor: Value, axis: int) -> Dim:
    shape: Shape = tensor.facts.shape if type(tensor) is Tensor else ()
    size = shape[axis] if len(shape) > 1 and shape[0] is not ... else None
    return None if size is ... else size


def _require_below(
    frame: Frame, applied: Application, name: str, indices: Value, count: Dim, unit: str
) -> None:
    if type(indices) is not Tensor or indices.holds not in (POSITIONS, DRAWS):
        return
    largest = indices.meaning.largest if indices.meaning else 0
    # A loss may ignore one label. A single index may have been tested.
    is_beyond = type(count) is int and largest >= count + (name == "target")
    if is_beyond and indices.has_axes and applied.results:
        found = f"`{name}` holds values of {largest} or more"
        message = f"{applied.title} has {count} {unit}, numbered from 0, but {found}"
        reporting.report(frame, "torch-size", message, [indices])
