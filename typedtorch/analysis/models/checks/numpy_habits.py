"""Calls of torch that are written as for NumPy: its dtypes, and its way to transpose."""

from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import non_tensors
from typedtorch.analysis.values.atoms import Library, Value
from typedtorch.analysis.values.containers import List
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.rules import Form
from typedtorch.rules.numpy import numpy_constant
from typedtorch.rules.values import DTypeValue

_TAKING_DTYPE: Final = ("Tensor.to", "Tensor.type")
# Other ops are checked only if they are given `dtype=`.
SUSPECTS: Final = frozenset({*_TAKING_DTYPE, "Tensor.transpose", "torch.transpose"})


def check(frame: Frame, op: str, form: Form, arguments: Arguments) -> bool:
    """Whether the call fails."""
    if op.startswith("Tensor.") and not non_tensors.is_surely_tensor(arguments.get(0)):
        return False
    if form.name == "transpose" and _lists_axes(arguments):
        message = "`transpose` swaps two axes, but it is given an order for all; use `.permute()`"
        return non_tensors.report(frame, message, arguments.get(0), "torch-rank")
    given = arguments.keywords.get("dtype")
    if op in _TAKING_DTYPE and type(first := arguments.get(1)) is Library:
        given = first
    found = _describe(given, takes_classes=op == "Tensor.type")
    message = f"{form.title} needs one of torch's dtypes, but it is given {found}"
    return found is not None and non_tensors.report(frame, message, given)


def _lists_axes(arguments: Arguments) -> bool:
    return len(arguments.positional) > 3 or isinstance(arguments.get(1), tuple | List)


def _describe(dtype: Value, takes_classes: bool) -> str | None:
    if type(dtype) is str and not takes_classes:
        return "a string; write it as in `torch.float32`"
    if type(dtype) is not Library:
        return None
    last = dtype.name.rpartition(".")[2]
    if dtype.name.startswith("numpy.") and type(ruled := numpy_constant(dtype.name)) is DTypeValue:
        return f"NumPy's; write `torch.{min(ruled.dtypes or [last])}`"
    if last in LEGACY_CLASSES and dtype.name.startswith("torch.") and not takes_classes:
        return f"the class `{last}`; write `torch.{LEGACY_CLASSES[last]}`"
    return None
