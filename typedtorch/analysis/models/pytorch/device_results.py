"""Where the result of each op lies."""

from typing import Final

from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import device_checks
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.models.pytorch.torch_devices import destination
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import (
    DEVICE,
    Device,
    OpenSize,
    Repeated,
    Value,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import (
    CPU,
    as_device,
    is_gpu,
)
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import LOCATION, Tensor
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.rules.devices import POINTWISE_SECTIONS, REDUCING_FIRST, SECTIONS_WITHOUT_SCALARS
from typedtorch.rules.shapes.axes import known
from typedtorch.rules.sizes import ANY_SHAPE

# The other operands only lend their shape, or are copied from wherever they are.
_STAY: Final = words(
    "__getitem__ __setitem__ view_as reshape_as expand_as copy fill index_fill resize_as"
)
_MOVES: Final = words("to type_as type cuda cpu xpu ipu mtia")
_SECTIONS_GIVING_AXES: Final = (*SECTIONS_WITHOUT_SCALARS, "Normalisation", "Pooling")
# It is assumed that nobody picks the top of a 0-dim tensor.
_GIVING_AXES: Final = words("unsqueeze cat stack topk nonzero bmm flatten interpolate pad repeat")
_KEEPING_AXES: Final = _MOVES | words(
    """float double half long int bool detach clone contiguous data permute transpose t softmax
    sort argsort tile"""
)
# Each result lies with the tensor that it was made from.
_ONE_FOR_EACH: Final = words("broadcast_tensors meshgrid atleast_1d atleast_2d atleast_3d")
_COPIES: Final = words("tensor as_tensor asarray Tensor")
_ON_CPU: Final = words("from_numpy frombuffer from_file")


def follow(frame: Frame, applied: Application) -> None:
    for result in applied.results:
        result.is_no_scalar = result.facts.shape == ANY_SHAPE and _gives_axes(applied)
    if applied.results and (device := _device_of_result(frame, applied)) is not DEVICE:
        origin = next((each for each in applied.tensors if each.device is device), None)
        for result in applied.results:
            result.slots[LOCATION] = device
            result.device_site = frame.site if origin is None else origin.device_site


def _device_of_result(frame: Frame, applied: Application) -> Device:
    name, arguments, tensors = applied.name, applied.arguments, applied.tensors
    if applied.is_method and name in _MOVES:
        return destination(name, arguments.rest(), tensors[0].device if tensors else DEVICE)
    if (out := arguments.keywords.get("out")) is not None:
        return out.device if type(out) is Tensor else DEVICE
    if (asked := arguments.get(None, "device")) is not None:
        return as_device(asked)
    if name in _ONE_FOR_EACH or name.startswith("sparse_"):
        return _shared_device(applied)
    if name in _ON_CPU:
        return CPU
    if applied.is_factory:
        return DEVICE if frame.run.ambience.may_set_device else _device_of_new(applied)
    if name in _STAY or name.startswith("new") or name.endswith("_like"):
        first = as_operand(arguments.get(0, "input"))
        return first.device if type(first) is Tensor else DEVICE
    if (shared := _shared_device(applied)) is not DEVICE:
        return shared
    operands = [each for each, _ in applied.bound_operands()]
    if not operands and len({each.device for each in tensors}) == 1:
        first = as_operand(arguments.get(0 if name != "polygamma" else 1, "input"))
        operands = [first] if type(first) is Tensor else []
    # If the op runs at all, one operand tells where.
    if gpu := next((each for each in operands if is_gpu(each.device)), None):
        return gpu.device
    is_on_cpu = any(each.device is CPU and each.has_axes for each in operands)
    return CPU if is_on_cpu and name not in REDUCING_FIRST else DEVICE


def _shared_device(applied: Application) -> Device:
    devices = {each.device for each in applied.tensors}
    return devices.pop() if len(devices) == 1 and not applied.has_unknown else DEVICE


def _device_of_new(applied: Application) -> Device:
    """Only data that is itself a tensor passes its device on, and not to a class of one dtype."""
    data = applied.arguments.get(0, "data")
    are_sizes = applied.name == "Tensor" and len(applied.arguments.positional) > 1
    if applied.name not in _COPIES or are_sizes or isinstance(data, tuple | Repeated | List):
        return CPU
    return data.device if type(data) is Tensor else CPU if applied.is_plain_data else DEVICE


def _gives_axes(applied: Application) -> bool:
    """A 0-dim tensor on the CPU may meet any other, so it matters even where no rank is known."""
    if applied.name == "unique":
        return len(applied.results) == 1
    if applied.name == "linear" and not applied.weights:
        weight = applied.arguments.get(1, "weight")
        return type(weight) is Tensor and weight.facts.rank == 2
    if applied.name in _GIVING_AXES or applied.section in _SECTIONS_GIVING_AXES:
        return True
    if applied.section == "Reductions":
        is_second = applied.name in ("max", "min") or applied.parameters[1:2] == ("dim",)
        dim = applied.arguments.get(1 if is_second else None, "dim")
        first = as_operand(applied.arguments.get(0, "input"))
        has_two = type(first) is Tensor and len(known(first.facts.shape)) > 1
        return type(dim) is int and (has_two or dim not in (0, -1))
    size = applied.arguments.get(0, "size")
    if applied.is_factory and type(size) is OpenSize:
        return type(size.tensor) is Tensor and size.tensor.has_axes
    if applied.name in LEGACY_CLASSES:
        return OpenSize not in map(type, applied.arguments)
    if applied.name == "squeeze":
        return type(dim := applied.arguments.get(1, "dim")) is int and dim > 0
    if applied.section in POINTWISE_SECTIONS:
        return any(each.has_axes for each in applied.tensors)
    keeps = applied.name in _KEEPING_AXES or applied.name.endswith("_like")
    keeps = keeps or applied.section == "Activations and dropout"
    first = as_operand(applied.arguments.get(0, "input"))
    return keeps and type(first) is Tensor and first.has_axes


def follow_distribution(
    frame: Frame, member: str, parameter: Tensor, value: Value, result: Value
) -> None:
    is_given = member in ("log_prob", "cdf")
    if is_given and type(value) is Tensor and value.has_axes and parameter.has_axes:
        device_checks.require_beside(
            frame, f"`{member}`", "`value`", value, parameter, "distribution"
        )
    if type(result) is Tensor and (is_gpu(parameter.device) or not is_given):
        result.slots[LOCATION], result.device_site = parameter.device, parameter.device_site
