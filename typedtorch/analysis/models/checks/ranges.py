"""Values that are known to lie outside the range that an op takes."""

from math import floor
from typing import Final, cast

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch.applications import COPIES, VIEWS, Application, leaves_of
from typedtorch.analysis.values.atoms import Number, Value, dim_of
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.meanings import INTEGERS, Holds, Meaning
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.sizes import Dim, Shape, product

# How seldom all of a tensor's draws may stay below its meaning's `largest`.
_ODDS: Final = 1e-3


def meaning_of_result(applied: Application) -> Meaning | None:
    name, given = applied.name, applied.arguments
    if name == "arange":
        match given.positional:
            case (int(end),) | (0 | 1, int(end)) if "step" not in given.keywords:
                return Meaning(Holds.POSITIONS, end - 1)
    if name == "randint" and applied.results:
        shape = applied.results[0].facts.shape
        count = product(size for size in shape if type(size) is int)
        match given.positional[: len(given.positional) - ("size" not in given.keywords)]:
            case (int(high),) | (0 | 1, int(high)) if type(count) is int and count:
                return Meaning(Holds.DRAWS, floor(high * _ODDS ** (1 / count)))
    if name in ("tensor", "LongTensor") and type(data := given.get(0, "data")) is List:
        numbers = leaves_of(data)
        if numbers and all(type(each) is int for each in numbers):
            return Meaning(Holds.LITERALS, max(cast(list[int], numbers)))
    first, index = given.get(0), given.get(1)
    if type(first) is not Tensor or first.holds not in (Holds.DRAWS, Holds.LITERALS):
        return None
    # A free index, such as a loader's, comes to each row in turn.
    is_any_row = name == "__getitem__" and type(index) is Number and index.is_free
    is_kept = name in COPIES or name in VIEWS or name in ("long", "to")
    return first.meaning if is_any_row or is_kept else None


def forget_draws(sample: Value) -> None:
    """For a sample from rows that may have been chosen by their labels."""
    for each in leaves_of(sample):
        if type(each) is Tensor and each.holds is Holds.DRAWS:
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
    elif name in ("binary_cross_entropy", "multinomial", "bernoulli") and applied.results:
        require_probabilities(frame, applied.title, "input", given.get(0, "input"))


def require_probabilities(frame: Frame, title: str, name: str, given: Value) -> None:
    if type(given) is Tensor and given.holds is Holds.LOG_PROBABILITIES:
        found = f"`{name}` holds their logarithms; call `.exp()` first"
    elif _is_unbounded(given):
        found = f"`{name}` is a layer's raw output; apply a sigmoid or a softmax first"
    else:
        return
    reporting.report(frame, "torch-value", f"{title} needs probabilities, but {found}")


def check_distribution(frame: Frame, family: str, arguments: Arguments) -> None:
    title = f"`{family}`"
    if family == "Normal" and _is_unbounded(arguments.get(1, "scale")):
        if "validate_args" not in arguments.keywords:
            found = "it is a layer's raw output; apply `exp` or `softplus` first"
            reporting.report(frame, "torch-value", f"{title} needs a positive `scale`, but {found}")
    elif family in ("Categorical", "OneHotCategorical", "Bernoulli"):
        probabilities, logits = arguments.get(0, "probs"), arguments.get(1, "logits")
        if type(logits) is Tensor and logits.holds in (Holds.PROBABILITIES, Holds.SQUASHED):
            message = f"{title} takes probabilities for `logits`; pass them as `probs`"
            reporting.report(frame, "torch-lossy", message)
        elif family == "Bernoulli" or _is_unbounded(probabilities):
            require_probabilities(frame, title, "probs", probabilities)
        elif type(probabilities) is Tensor and probabilities.holds is Holds.LOG_PROBABILITIES:
            # They are divided by their sum, which makes them positive.
            message = f"{title} takes log-probabilities for `probs`; pass them as `logits`"
            reporting.report(frame, "torch-lossy", message)


def _is_unbounded(value: Value) -> bool:
    """A single number may well lie within the bounds."""
    is_raw = type(value) is Tensor and value.holds is Holds.LOGITS
    return is_raw and any(size != 1 for size in cast(Tensor, value).facts.shape)


def _size(tensor: Value, axis: int) -> Dim:
    shape: Shape = tensor.facts.shape if type(tensor) is Tensor else ()
    size = shape[axis] if len(shape) > 1 and shape[0] is not ... else None
    return None if size is ... else size


def _require_below(
    frame: Frame, applied: Application, name: str, indices: Value, count: Dim, unit: str
) -> None:
    if type(indices) is not Tensor or indices.holds not in INTEGERS:
        return
    largest = indices.meaning.largest if indices.meaning else 0
    ignored = applied.option("ignore_index") if name == "target" else None
    may_be_ignored = ignored is not None and (type(ignored) is not int or ignored >= 0)
    is_beyond = type(count) is int and largest >= count + may_be_ignored
    is_beyond &= not (may_be_ignored and indices.holds is Holds.LITERALS)
    # A single index may have been tested.
    if is_beyond and indices.has_axes and applied.results:
        found = f"`{name}` holds values of {largest} or more"
        message = f"{applied.title} has {count} {unit}, numbered from 0, but {found}"
        reporting.report(frame, "torch-value", message, [indices])
