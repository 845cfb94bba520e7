"""Reports of operands on two devices, and of tensors on a GPU where only the CPU will do."""

from collections.abc import Iterable, Sequence
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import torch_gradients
from typedtorch.analysis.models.pytorch.applications import Application, leaves_of
from typedtorch.analysis.values.atoms import (
    DEVICE,
    Value,
)
from typedtorch.analysis.values.devices import (
    CPU,
    are_apart,
    as_device,
    is_gpu,
    name_device,
)
from typedtorch.analysis.values.escape import children_of, own_weights
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import LOCATION, Array, Tensor
from typedtorch.dtypes import BOOL, LEGACY_CLASSES
from typedtorch.rules.devices import REDUCING_FIRST, Need
from typedtorch.rules.sizes import ANY_SHAPE

_TO_CPU: Final = "call `.cpu()` first"
_REPAIR: Final = "move it with `.to(device)`, and keep the result"
_MODULE_REPAIR: Final = "move the module with `.to(device)`"


def check(frame: Frame, applied: Application) -> None:
    name, tensors = applied.name, applied.tensors
    if name in LEGACY_CLASSES or name == "Tensor":
        _check_legacy_class(frame, applied)
    gpu = next((each for each in tensors if is_gpu(each.device)), None)
    if gpu is None or not frame.run.checks_devices:
        return
    if name == "numpy":
        if applied.arguments.get(None, "force", False) is False:
            require_cpu(frame, gpu, "`numpy` needs a tensor", _TO_CPU)
    elif name in ("__getitem__", "__setitem__"):
        _check_index(frame, applied)
        _check_stored(frame, applied)
    elif applied.is_operator and any(map(is_whole_array, applied.arguments)):
        require_cpu(frame, gpu, f"{applied.title} with an array needs a tensor", _TO_CPU)
    elif any(are_apart(gpu.device, each.device) for each in tensors):
        _check_mix(frame, applied)


def _check_legacy_class(frame: Frame, applied: Application) -> None:
    asked = applied.arguments.get(None, "device")
    is_plain = not applied.tensors and not frame.run.ambience.may_set_device
    if asked is not None and is_plain and is_gpu(as_device(asked)) and frame.run.checks_devices:
        found = f"makes tensors only on the CPU, but `device` is {name_device(as_device(asked))}"
        _report(frame, f"{applied.title} {found}; use `torch.tensor`")


def _check_mix(frame: Frame, applied: Application) -> None:
    operands = applied.bound_operands()
    on_gpu = [each for each, _ in operands if is_gpu(each.device)]
    gpu = next((t for t in on_gpu if t.has_axes or applied.name not in REDUCING_FIRST), None)
    target = applied.arguments.get(0 if applied.is_in_place else None, "out")
    for other, need in operands:
        is_scalar = other.device is CPU and not other.has_axes and other is not as_operand(target)
        # An empty tensor is mostly a placeholder that the op does not read.
        is_unused = other.facts.shape == (0,) and applied.name != "cat"
        is_exempt = is_unused or (is_scalar and need is Need.THERE_UNLESS_SCALAR)
        if gpu is not None and are_apart(gpu.device, other.device) and not is_exempt:
            _report_mix(frame, applied, gpu, other)
            return


def is_whole_array(value: Value) -> bool:
    """A NumPy scalar acts as a number."""
    return type(value) is Array and bool(value.facts.shape) and value.facts.shape != ANY_SHAPE


def _check_index(frame: Frame, applied: Application) -> None:
    """An index may stay on the CPU, but a tensor on the CPU takes no index from a GPU."""
    owner, index = as_operand(applied.arguments.get(0)), applied.arguments.get(1)
    for entry in map(as_operand, index if type(index) is tuple else (index,)):
        is_remote = type(entry) is Tensor and is_gpu(entry.device) and _picks_several(entry)
        if type(owner) is Tensor and owner.device is CPU and is_remote:
            assert type(entry) is Tensor
            found = name_device(entry.device)
            message = f"indexing a tensor on the CPU needs an index there, but it is on {found}"
            _report(frame, f"{message}; move the tensor with `.to(device)`", owner, entry)
            return


def _picks_several(index: Tensor) -> bool:
    """A 0-dim index is read as a number. As a mask it would add an axis, which nobody means."""
    return index.has_axes or (index.facts.rank is None and index.facts.dtypes == BOOL)


def _check_stored(frame: Frame, applied: Application) -> None:
    """A slice is copied to from any device, but what indices pick out is not."""
    owner, index, value = (as_operand(applied.arguments.get(at)) for at in range(3))
    entries = map(as_operand, index if type(index) is tuple else (index,))
    if (
        type(owner) is Tensor
        and type(value) is Tensor
        and has_several(value)
        and are_apart(owner.device, value.device)
        and any(type(each) is Tensor and each.has_axes for each in entries)
    ):
        places = name_device(value.device), name_device(owner.device)
        found = f"the value is on {places[0]} and the tensor is on {places[1]}"
        _report(frame, f"{applied.title} needs one device, but {found}; {_REPAIR}", value, owner)


def has_several(tensor: Tensor) -> bool:
    """A single element is read as a number, from any device."""
    return tensor.has_axes and any(size != 1 for size in tensor.facts.shape)


def _report_mix(frame: Frame, applied: Application, gpu: Tensor, other: Tensor) -> None:
    labels = [applied.label(each) for each in (other, gpu)]
    places = [name_device(each.device) for each in (other, gpu)]
    found = f"{labels[0]} is on {places[0]} and {labels[1]} is on {places[1]}"
    repair = _MODULE_REPAIR if other in applied.weights else _REPAIR
    found_before = len(frame.run.log.findings)
    _report(frame, f"{applied.title} needs one device, but {found}; {repair}", other, gpu)
    if len(frame.run.log.findings) > found_before and (
        other.is_parameter or other in applied.weights
    ):
        frame.run.lasting.add(frame.run.log.findings[-1])
        _take_as_moved(frame)


def _take_as_moved(frame: Frame) -> None:
    """A module that was never moved is one mistake, and not one for each of its layers."""
    pending: list[Instance] = []
    link: Frame | None = frame
    while link is not None:
        if type(receiver := calls.receiver_of(link)) is Instance and receiver.is_module:
            pending.append(receiver)
        link = link.caller
    for module in pending:
        pending += (child for _, child in children_of(module) if child not in pending)
        for tensor in own_weights(module):
            if tensor.device is CPU:
                tensor.set(frame.heap, LOCATION, DEVICE)


def require_beside(
    frame: Frame, title: str, label: str, value: Value, weights: Tensor, owner: str = "model"
) -> None:
    """For a library's model, whose ops are not followed."""
    value = as_operand(value)
    if (
        type(value) is Tensor
        and frame.run.checks_devices
        and are_apart(value.device, weights.device)
    ):
        places = name_device(value.device), name_device(weights.device)
        found = f"{label} is on {places[0]} and the {owner} is on {places[1]}"
        repair = _MODULE_REPAIR if weights.device is CPU and owner == "model" else _REPAIR
        _report(frame, f"{title} needs one device, but {found}; {repair}", value, weights)


def require_cpu(frame: Frame, value: Value, need: str, repair: str, is_mix: bool = False) -> None:
    """It `is_mix` if the op takes its other operands on any device."""
    value = as_operand(value)
    if type(value) is Tensor and is_gpu(value.device) and frame.run.checks_devices:
        message = f"{need} on the CPU, but it is on {name_device(value.device)}; {repair}"
        _report(frame, message, value, is_mix=is_mix)


def require_convertible(frame: Frame, reader: str, values: Sequence[Value]) -> None:
    """For a library that makes arrays of what it is given."""
    if (remote := first_on_gpu(values)) is not None:
        require_cpu(frame, remote, f"{reader} needs a tensor", _TO_CPU)
    else:
        torch_gradients.require_detached(frame, reader, values)


def first_on_gpu(values: Iterable[Value]) -> Tensor | None:
    operands = (as_operand(leaf) for each in values for leaf in leaves_of(each))
    return next((each for each in operands if type(each) is Tensor and is_gpu(each.device)), None)


def _report(frame: Frame, message: str, *operands: Tensor, is_mix: bool = True) -> None:
    notes = (
        Note(place_of(each.device_site), f"this puts it on {name_device(each.device)}")
        for each in operands
        if each.device_site is not None
    )
    reporting.report(frame, "torch-device", message, notes=notes, is_mix=is_mix)
