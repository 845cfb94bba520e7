"""Where the result of each op lies, and the ops that refuse operands on two devices."""

import ast
from collections.abc import Iterable
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.applications import Application, leaves_of
from typedtorch.analysis.models.registry import raw_model, returns, words
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    DEVICE,
    FREE_BOOL,
    UNKNOWN,
    Device,
    DType,
    OpenSize,
    Repeated,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import (
    CHOSEN,
    CPU,
    HAS_GPU,
    LACKS_GPU,
    are_apart,
    as_device,
    device_of_class,
    is_gpu,
    name_device,
)
from typedtorch.analysis.values.escape import children_of, own_weights
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import LOCATION, REQUIRES_GRAD, Array, Tensor
from typedtorch.rules.sizes import ANY_SHAPE
from typedtorch.rules.values import TensorValue

# One 0-dim operand on the CPU may join others on a GPU.
_POINTWISE: Final = ("Pointwise", "Comparison")
# All operands must share one device.
_STRICT_SECTIONS: Final = (
    *("Matrix products", "Linear maps, convolutions and embeddings", "Normalisation"),
    *("Attention and recurrence", "Layers without a function", "Losses"),
)
_STRICT: Final = words(
    """cat concat concatenate stack hstack vstack gather index_select take masked_select scatter
    scatter_add index_add where masked_fill searchsorted bucketize cdist cosine_similarity
    grid_sample stft istft equal allclose einsum index_copy masked_scatter bincount take_along_dim
    scatter_reduce solve solve_triangular cross kron"""
)
# These take no 0-dim operand from the CPU, so the rank of one there need not be known.
_SECTIONS_WITHOUT_SCALARS: Final = (
    *("Linear maps, convolutions and embeddings", "Attention and recurrence"),
    "Layers without a function",
)
_WITHOUT_SCALARS: Final = words(
    """mm bmm matmul cat concat concatenate stack gather index_select cross_entropy nll_loss
    batch_norm layer_norm group_norm"""
)
_LENIENT: Final = words("ctc_loss isin")
# The other operands only lend their shape, or are copied from wherever they are.
_STAY: Final = words(
    "__getitem__ __setitem__ view_as reshape_as expand_as copy fill index_fill resize_as"
)
_MOVES: Final = words("to type_as type cuda cpu xpu ipu mtia")
_SECTIONS_GIVING_AXES: Final = (*_SECTIONS_WITHOUT_SCALARS, "Normalisation", "Pooling")
_GIVING_AXES: Final = words(
    "unsqueeze cat stack topk sort argsort nonzero unique bmm flatten interpolate pad repeat tile"
)
_KEEPING_AXES: Final = _MOVES | words(
    "float double half long int bool detach clone contiguous data permute transpose t softmax"
)
_COPIES: Final = words("tensor as_tensor asarray Tensor")
_ON_CPU: Final = words("from_numpy frombuffer from_file")
_CONFIGURATIONS: Final = words("args opt opts options config configs conf cfg hparams flags")
_TO_CPU: Final = "call `.cpu()` first"
_REPAIR: Final = "move it with `.to(device)`, and keep the result"
_MODULE_REPAIR: Final = "move the module with `.to(device)`"


def follow(frame: Frame, applied: Application) -> None:
    _check(frame, applied)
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
    if name in _ON_CPU:
        return CPU
    if applied.is_factory:
        return DEVICE if frame.run.ambience.may_set_device else _device_of_new(applied)
    if name in _STAY or name.startswith("new") or name.endswith("_like"):
        first = as_operand(arguments.get(0, "input"))
        return first.device if type(first) is Tensor else DEVICE
    # If the op runs at all, one operand tells where.
    telling = [each for each in tensors if is_gpu(each.device) or each.has_axes]
    known = [each.device for each in telling if each.device is not DEVICE]
    if _needs_one_device(applied):
        if known:
            return next(filter(is_gpu, known), CPU)
        is_all_cpu = tensors and all(each.device is CPU for each in tensors)
        return CPU if is_all_cpu and not applied.has_unknown else DEVICE
    first = as_operand(arguments.get(0, "input"))
    is_one_device = len({each.device for each in tensors}) == 1
    return (
        tensors[0].device
        if is_one_device and (type(first) is Tensor or not applied.has_unknown)
        else DEVICE
    )


def _device_of_new(applied: Application) -> Device:
    """Only data that is itself a tensor passes its device on, and not to a class of one dtype."""
    data = applied.arguments.get(0, "data")
    if applied.name not in _COPIES or isinstance(data, tuple | Repeated | List):
        return CPU
    return data.device if type(data) is Tensor else CPU if applied.is_plain_data else DEVICE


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


def _gives_axes(applied: Application) -> bool:
    """A 0-dim tensor on the CPU may meet any other, so it matters even where no rank is known."""
    if applied.name in _GIVING_AXES or applied.section in _SECTIONS_GIVING_AXES:
        return True
    if applied.section == "Reductions":
        is_second = applied.name in ("max", "min") or applied.parameters[1:2] == ("dim",)
        dim = applied.arguments.get(1 if is_second else None, "dim")
        return type(dim) is int and dim not in (0, -1)
    size = applied.arguments.get(0, "size")
    if applied.is_factory and type(size) is OpenSize:
        return type(size.tensor) is Tensor and size.tensor.has_axes
    if applied.section in _POINTWISE:
        return any(each.has_axes for each in applied.tensors)
    keeps = applied.name in _KEEPING_AXES or applied.name.endswith("_like")
    keeps = keeps or applied.section == "Activations and dropout"
    return keeps and bool(applied.tensors) and applied.tensors[0].has_axes


def _check(frame: Frame, applied: Application) -> None:
    name, tensors = applied.name, applied.tensors
    gpu = next((each for each in tensors if is_gpu(each.device)), None)
    if gpu is None or not frame.run.checks_devices:
        return
    if name == "numpy":
        if applied.arguments.get(None, "force", False) is False:
            require_cpu(frame, gpu, "`numpy` needs a tensor", _TO_CPU)
    elif name in ("__getitem__", "__setitem__"):
        _check_index(frame, applied)
    elif applied.is_operator and any(map(is_whole_array, applied.arguments)):
        require_cpu(frame, gpu, f"{applied.title} with an array needs a tensor", _TO_CPU)
    elif name not in _LENIENT and _needs_one_device(applied):
        exempts_none = name in _WITHOUT_SCALARS or applied.section in _SECTIONS_WITHOUT_SCALARS
        for other in tensors:
            is_target = applied.is_in_place and other is tensors[0]
            is_binding = exempts_none or other.has_axes or is_target or is_gpu(other.device)
            if is_binding and are_apart(gpu.device, other.device):
                return _report_mix(frame, applied, gpu, other)
    return None


def is_whole_array(value: Value) -> bool:
    """A NumPy scalar acts as a number."""
    return type(value) is Array and bool(value.facts.shape) and value.facts.shape != ANY_SHAPE


def _needs_one_device(applied: Application) -> bool:
    is_pairwise = applied.name in ("max", "min") and len(applied.tensors) == 2
    is_listed = applied.section in (*_POINTWISE, *_STRICT_SECTIONS) or applied.name in _STRICT
    return is_listed or is_pairwise


def _check_index(frame: Frame, applied: Application) -> None:
    """An index may stay on the CPU, but a tensor on the CPU takes no index from a GPU."""
    owner, index = as_operand(applied.arguments.get(0)), applied.arguments.get(1)
    for entry in map(as_operand, index if type(index) is tuple else (index,)):
        is_remote = type(entry) is Tensor and is_gpu(entry.device) and entry.has_axes
        if type(owner) is Tensor and owner.device is CPU and is_remote:
            assert type(entry) is Tensor
            found = name_device(entry.device)
            message = f"indexing a tensor on the CPU needs an index there, but it is on {found}"
            _report(frame, f"{message}; move the tensor with `.to(device)`", owner, entry)
            return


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


def follow_distribution(
    frame: Frame, member: str, parameter: Tensor, value: Value, result: Value
) -> None:
    is_given = member in ("log_prob", "cdf")
    if is_given and type(value) is Tensor and value.has_axes and parameter.has_axes:
        require_beside(frame, f"`{member}`", "`value`", value, parameter, "distribution")
    if type(result) is Tensor and (is_gpu(parameter.device) or not is_given):
        result.slots[LOCATION], result.device_site = parameter.device, parameter.device_site


def default_device(frame: Frame) -> Device:
    return DEVICE if frame.run.ambience.may_set_device else CPU


def new_tensor(frame: Frame, facts: TensorValue) -> Tensor:
    """One that a library makes on the default device."""
    tensor = Tensor(frame.heap, facts, frame.site, frame.site)
    if frame.run.is_reached:
        tensor.slots |= {LOCATION: default_device(frame), REQUIRES_GRAD: False}
        tensor.device_site = frame.site
    return tensor


def require_cpu(frame: Frame, value: Value, need: str, repair: str) -> None:
    value = as_operand(value)
    if type(value) is Tensor and is_gpu(value.device) and frame.run.checks_devices:
        _report(
            frame, f"{need} on the CPU, but it is on {name_device(value.device)}; {repair}", value
        )


def require_convertible(frame: Frame, reader: str, values: Iterable[Value]) -> None:
    """For a library that makes arrays of what it is given."""
    require_cpu(frame, first_on_gpu(values), f"{reader} needs a tensor", _TO_CPU)


def first_on_gpu(values: Iterable[Value]) -> Tensor | None:
    operands = (as_operand(leaf) for each in values for leaf in leaves_of(each))
    return next((each for each in operands if type(each) is Tensor and is_gpu(each.device)), None)


def _report(frame: Frame, message: str, *operands: Tensor) -> None:
    notes = (
        Note(place_of(each.device_site), f"this puts it on {name_device(each.device)}")
        for each in operands
        if each.device_site is not None
    )
    reporting.report(frame, "torch-device", message, notes=notes, is_mix=len(operands) > 1)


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
