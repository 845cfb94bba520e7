"""How a program names, chooses and asks about devices."""

import ast
from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import raw_model, returns, words
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    DEVICE,
    FREE_BOOL,
    UNKNOWN,
    Device,
    DType,
    Unknown,
    Value,
)
from typedtorch.analysis.values.devices import (
    CHOSEN,
    CPU,
    HAS_GPU,
    LACKS_GPU,
    as_device,
    device_of_class,
    is_gpu,
)
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import LOCATION, REQUIRES_GRAD, Tensor
from typedtorch.rules.values import TensorValue

_CONFIGURATIONS: Final = words("args opt opts options config configs conf cfg hparams flags")


def destination(method: str, arguments: Arguments, now: Device) -> Device:
    """Where a tensor or a module is after `to`, `cuda` and the like."""
    target = as_operand(arguments.get(0, "device"))
    if method == "cuda":
        named = as_device(target)
        return named if is_gpu(named) else CHOSEN
    if method == "cpu":
        return CPU
    if type(target) is Tensor:
        return target.device
    if method in ("to", "type") and (target is None or type(target) is DType):
        return as_device(arguments.keywords["device"]) if "device" in arguments.keywords else now
    if method == "type":
        return device_of_class(arguments.get(0, "dtype"))
    return as_device(target) if method == "to" else DEVICE


def default_device(frame: Frame) -> Device:
    return DEVICE if frame.run.ambience.may_set_device else CPU


def new_tensor(frame: Frame, facts: TensorValue) -> Tensor:
    """One that a library makes on the default device."""
    tensor = Tensor(frame.heap, facts, frame.site, frame.site)
    if frame.run.is_reached:
        tensor.slots |= {LOCATION: default_device(frame), REQUIRES_GRAD: False}
        tensor.device_site = frame.site
    return tensor


@raw_model("torch", "device")
def _make_device(frame: Frame, arguments: Arguments) -> Value:
    """A name that is read from a configuration is taken to be a GPU's, where there is one."""
    name, index = arguments.get(0, "type"), arguments.get(1, "index")
    is_configured = frame.run.is_reached and (type(name) is Unknown or name is ANY_TEXT)
    device = CHOSEN if is_configured else as_device(name)
    if index is None or not is_gpu(device):
        return device
    return (
        as_device(f"{device.name}:{index}")
        if type(index) is int and device is not CHOSEN
        else CHOSEN
    )


def is_configured_device(frame: Frame) -> bool:
    """Whether the expression under way is one like `args.device` or `config["device"]`."""
    match frame.node:
        case ast.Attribute(owner, "device") | ast.Subscript(owner, ast.Constant("device")):
            name = getattr(owner, "id", None) or getattr(owner, "attr", "")
            return frame.run.is_reached and name.lower() in _CONFIGURATIONS
    return False


def is_on_gpu(device: Device) -> Value:
    return False if device is CPU else HAS_GPU if is_gpu(device) else FREE_BOOL


def attribute_of_device(device: Device, name: str) -> Value:
    """The kind of a device serves wherever the device does."""
    return device if name == "type" else UNKNOWN


def is_named(device: Device, other: Value) -> Value:
    """The answer to `device == "cuda"` and the like."""
    if device is not CHOSEN or as_device(other) is DEVICE:
        return FREE_BOOL
    return LACKS_GPU if as_device(other) is CPU else HAS_GPU


returns("torch.cuda torch.backends.mps torch.mps torch.xpu", "is_available", HAS_GPU)
returns("torch.cuda", "current_device", CHOSEN)
returns("torch", "get_default_device", DEVICE)
