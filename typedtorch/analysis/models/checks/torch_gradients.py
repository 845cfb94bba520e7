"""Which tensors require gradients, and the ops that refuse one kind or the other."""

from collections.abc import Iterable
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import torch_graphs
from typedtorch.analysis.models.pytorch.applications import Application, leaves_of
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import DEVICE, UNKNOWN, Value
from typedtorch.analysis.values.devices import CPU, is_gpu
from typedtorch.analysis.values.escape import ESCAPED
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import REQUIRES_GRAD, Tensor
from typedtorch.dtypes import ALL, BOOL, COMPLEX, FLOATS, INTS
from typedtorch.rules.sizes import exceeds, name_shape

# Set on a module of which a weight is computed from other parameters.
REPARAMETRIZED: Final = "<reparametrized>"
# Their results are new tensors, which take part in the graph if any operand does.
_COMPUTING: Final = (
    *("Pointwise", "Reductions", "Matrix products", "Normalisation", "Pooling", "Losses"),
    *("Linear maps, convolutions and embeddings", "Attention and recurrence"),
    "Layers without a function",
)
_ALSO_COMPUTING: Final = words("cat stack softmax log_softmax relu gelu clone")
# Their results may be their first operand or a view of it, whatever the mode.
_FORWARDING: Final = ("Views and shapes", "Activations and dropout")
_ALSO_FORWARDING: Final = words("__getitem__ __iter__ to cpu cuda float double contiguous real")
_VIEWING: Final = words("view permute transpose unsqueeze __getitem__")
_DETACHING: Final = words("detach data")
_EXACT: Final = INTS | BOOL
_INEXACT: Final = FLOATS | COMPLEX
_NO_GRAD: Final = "`with torch.no_grad():`"
_REPAIRS: Final = {
    "outputs": f"look for `.detach()`, {_NO_GRAD} or a missing `create_graph=True` on the way",
    "inputs": "call `.requires_grad_()` on them before the forward pass",
}


def follow(frame: Frame, applied: Application) -> None:
    first = applied.arguments.get(0, "input")
    if type(first) is Tensor:
        _check(frame, applied, first)
    if applied.name == "requires_grad" and type(first) is Tensor:
        set_flag(frame, first, applied.arguments.get(1, "requires_grad", True))
    elif (
        applied.is_in_place or applied.name == "__setitem__" or "out" in applied.arguments.keywords
    ):
        _write(frame, applied, first)
    else:
        _flag_results(frame, applied, first)


def _flag_results(frame: Frame, applied: Application, first: Value) -> None:
    flag = _flag_of_result(frame, applied, first)
    is_leaf = applied.name == "Parameter" or "requires_grad" in applied.arguments.keywords
    for result in applied.results:
        dtypes = result.facts.dtypes or ALL
        if dtypes <= _EXACT:
            result.slots[REQUIRES_GRAD] = False
        elif flag is not UNKNOWN:
            result.slots[REQUIRES_GRAD] = flag if dtypes <= _INEXACT or not flag else UNKNOWN
            result.is_leaf = is_leaf
    if flag is True:
        _extend_graph(frame, applied, first)


def _extend_graph(frame: Frame, applied: Application, first: Value) -> None:
    """A conversion that has nothing to do gives the tensor itself, which may be a leaf."""
    name = applied.name
    if applied.section in _COMPUTING or name in _ALSO_COMPUTING:
        torch_graphs.record(frame, applied, applied.tensors)
    elif type(first) is Tensor and _is_forwarding(applied):
        is_moved = first.device is CPU and all(is_gpu(each.device) for each in applied.results)
        if first.node is not None or is_moved or name in _VIEWING:
            torch_graphs.record(frame, applied, [first])


def _is_forwarding(applied: Application) -> bool:
    return applied.section in _FORWARDING or applied.name in _ALSO_FORWARDING


def set_flag(frame: Frame, tensor: Tensor, flag: Value) -> None:
    """Each tensor that this one may be gets a flag that is unknown."""
    tensor.is_leaf |= tensor.requires_grad is False
    tensor.node = tensor.node if flag is True else None
    tensor.set(frame.heap, REQUIRES_GRAD, flag if type(flag) is bool else UNKNOWN)
    for alias in tensor.all_aliases():
        if alias.requires_grad is not flag:
            alias.set(frame.heap, REQUIRES_GRAD, UNKNOWN)


def _write(frame: Frame, applied: Application, target: Value) -> None:
    """What is written may draw the target into the graph, and any tensor that it is a view of."""
    if applied.name == "detach" and type(target) is Tensor:
        return set_flag(frame, target, False)
    if type(target) is Tensor and _changes_values(applied):
        torch_graphs.notice_write(frame, target)
    is_constant = not applied.has_unknown and all(
        each.requires_grad is False for each in applied.tensors
    )
    if frame.run.tracks_gradients is not False and not is_constant:
        is_in_graph = type(target) is Tensor and target.requires_grad is True
        frame.run.has_grafted |= not is_in_graph
    return None


def _flag_of_result(frame: Frame, applied: Application, first: Value) -> Value:
    name, arguments, mode = applied.name, applied.arguments, frame.run.tracks_gradients
    if name in _DETACHING:
        return False
    if name == "Parameter":
        asked = arguments.get(1, "requires_grad", True)
        return asked if type(asked) is bool else UNKNOWN
    if applied.is_factory or name.startswith("new") or name.endswith("_like"):
        asked = arguments.get(None, "requires_grad", False)
        may_share = name in ("as_tensor", "asarray", "new") or name.endswith("Tensor")
        return (
            asked if type(asked) is bool and (applied.is_plain_data or not may_share) else UNKNOWN
        )
    if _is_forwarding(applied):
        flag = first.requires_grad if type(first) is Tensor and name != "prelu" else UNKNOWN
        return flag if flag is False or mode is True else UNKNOWN
    if applied.section not in _COMPUTING and name not in _ALSO_COMPUTING:
        return UNKNOWN
    flags = [each.requires_grad for each in applied.tensors]
    if mode is False or (flags and not applied.has_unknown and set(flags) == {False}):
        return False
    return True if mode is True and True in flags else UNKNOWN


def _check(frame: Frame, applied: Application, tensor: Tensor) -> None:
    name, run, flag = applied.name, frame.run, tensor.requires_grad
    is_recorded = flag is True and run.tracks_gradients is True
    message = None
    if name == "numpy" and is_recorded and not applied.arguments.keywords:
        message = "`numpy` refuses a tensor that requires grad; call `.detach()` first"
    elif name == "backward" and flag is False and not run.has_grafted:
        message = (
            "`backward` needs a tensor that requires grad, but nothing that this one was computed "
            f"from does; look for `.detach()`, `.data`, `torch.tensor`, integers or {_NO_GRAD} "
            "on the way"
        )
    elif (
        name == "requires_grad"
        and flag is True
        and tensor.node
        and applied.arguments.get(1, name, True) is False
    ):
        message = "only a leaf's `requires_grad` can be turned off; call `.detach()` instead"
    elif is_recorded and tensor.is_leaf and _changes_values(applied):
        message = (
            f"{applied.title} cannot change a leaf that requires grad; "
            f"do it under {_NO_GRAD}, or write the result to a new tensor"
        )
    if message is not None:
        reporting.report(frame, "torch-grad", message)


def lacks_gradient(frame: Frame, tensor: Tensor) -> bool:
    """Whether its `grad` is sure to be None."""
    if not frame.run.is_reached or frame.run.ambience.may_keep_gradients:
        return False
    if tensor.requires_grad is True:
        return tensor.node is not None
    never_asked = not (tensor.is_leaf or tensor.is_parameter or tensor.aliases)
    return tensor.requires_grad is False and never_asked and not frame.run.has_grafted


def check_differentiation(frame: Frame, arguments: Arguments) -> None:
    """For `autograd.grad`."""
    outputs, inputs = arguments.get(0, "outputs"), arguments.get(1, "inputs")
    for label, given in (("outputs", outputs), ("inputs", inputs)):
        flags = [each.requires_grad for each in leaves_of(given) if type(each) is Tensor]
        if False in flags and not frame.run.has_grafted:
            message = (
                f"`autograd.grad` needs `{label}` that require grad, but these do not; "
                + _REPAIRS[label]
            )
            return reporting.report(frame, "torch-grad", message)
    if type(outputs) is Tensor and arguments.get(2, "grad_outputs") is None:
        shape = outputs.facts.shape
        if any(size is not ... and exceeds(size, 1) for size in shape):
            message = (
                f"`autograd.grad` needs one element, but `outputs` has shape {name_shape(shape)}; "
                "sum it, or pass `grad_outputs`"
            )
            reporting.report(frame, "torch-size", message, [outputs])
    return None


def check_copy(frame: Frame, tensor: Tensor) -> None:
    if tensor.node is not None and tensor.requires_grad is True:
        message = "`deepcopy` refuses a tensor that is part of a graph; use `.detach().clone()`"
        reporting.report(frame, "torch-grad", message)


def require_detached(frame: Frame, reader: str, values: Iterable[Value]) -> None:
    """For a library that makes arrays of what it is given."""
    leaves = (leaf for each in values for leaf in leaves_of(each))
    is_tracked = any(type(each) is Tensor and each.requires_grad is True for each in leaves)
    if is_tracked and frame.run.tracks_gradients is True:
        message = f"{reader} refuses a tensor that requires grad; call `.detach()` first"
        reporting.report(frame, "torch-grad", message)


def require_leaves(frame: Frame, parameters: Iterable[Value]) -> None:
    for each in parameters:
        if type(each) is Tensor and each.node is not None and each.requires_grad is True:
            message = (
                "an optimiser needs leaves, but this tensor is computed or moved from another; "
                "set `requires_grad` on the result instead"
            )
            return reporting.report(frame, "torch-grad", message)
    return None


def check_replacement(frame: Frame, module: Instance, name: str, new: Value) -> None:
    """A conversion may give the parameter itself, and a join may have been something else."""
    old = None if {ESCAPED, REPARAMETRIZED} & module.slots.keys() else module.slots.get(name)
    if type(old) is not Tensor or type(new) is not Tensor or not old.is_parameter or old.aliases:
        return
    is_plain = new.node is not None or not (new.aliases or new.device is DEVICE)
    if is_plain and not new.is_parameter and "_parameters[" not in frame.code.text:
        message = f"the parameter `{name}` cannot be replaced by a plain tensor"
        reporting.report(
            frame, "torch-grad", f"{message}; wrap it in `nn.Parameter`, or use `copy_`"
        )


def _changes_values(applied: Application) -> bool:
    is_writing = applied.is_in_place or applied.name == "__setitem__"
    return (
        is_writing
        and applied.is_method
        and applied.name not in ("requires_grad", "detach", "share_memory")
    )
