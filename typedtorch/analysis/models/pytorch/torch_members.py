"""The attributes and methods of tensors and dtypes, and of unknown values that must be tensors."""

from functools import partial
from typing import Final

from typedtorch import rules
from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import annotations, calls, hints, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.checks import non_tensors, torch_gradients
from typedtorch.analysis.models.pytorch import torch_devices, torch_ops
from typedtorch.analysis.models.registry import MODELS, library, model, raw_model, returns, words
from typedtorch.analysis.values import meanings, stand_ins
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    DEVICE,
    FREE_BOOL,
    UNKNOWN,
    DType,
    Library,
    Number,
    OpenSize,
    Size,
    Union,
    Unknown,
    Value,
    kinds_of,
)
from typedtorch.analysis.values.devices import CHOSEN, CPU, as_device, is_gpu
from typedtorch.analysis.values.objects import OPEN, BoundMethod, Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, LOCATION, Array, Tensor
from typedtorch.dtypes import COMPLEX, FLOATS, LEGACY_CLASSES, DTypes
from typedtorch.rules.sizes import ANY_SHAPE
from typedtorch.rules.values import ArrayValue, TensorValue

_RULED_ATTRIBUTES: Final = frozenset({"T", "mT", "H", "mH", "data", "real", "imag", "ndim"})
_PLAIN_ATTRIBUTES: Final[dict[str, Value]] = {
    **dict.fromkeys(("requires_grad", "is_sparse", "is_leaf", "is_nested", "is_meta"), ANY_BOOL),
    **dict.fromkeys(("is_cpu", "is_mps"), FREE_BOOL),
}
# Neither arrays nor data frames have these methods.
_TENSOR_ONLY: Final = words(
    """long int byte unsqueeze permute contiguous masked_fill masked_fill_ expand_as view_as type_as
    softmax log_softmax sigmoid topk new_zeros new_ones new_full new_empty new_tensor unflatten
    repeat_interleave index_select narrow unbind movedim clamp clamp_min bmm clamp_ clamp_max
    scatter_ scatter_add scatter_add_ masked_select index_add_ index_fill_"""
)
# Arrays have these too, but call the axis `axis`.
_ALONG_AXIS: Final = words("sum mean max min argmax argmin any all squeeze cumsum sort norm gather")
# So have data frames, and so these tell only in a file that uses none.
_COMPARING: Final = words("eq ne gt ge lt le")
# Modules have these too.
_SHARED_CASTS: Final = frozenset({"float", "double", "half", "bfloat16", "bool"})
# What has been moved to a GPU is no array.
_ALSO_OF_ARRAYS: Final = words("numpy reshape transpose squeeze flatten repeat sum mean argmax")
_KEEPING_PLACE: Final = _ALSO_OF_ARRAYS - {"numpy"} | words("detach clone t")
# They change neither their receiver nor their arguments, whatever the receiver is.
_HARMLESS_METHODS: Final = words(
    """format info debug warning error write log add_scalar add_scalars add_image add_histogram
    set_description set_postfix load_state_dict get join index count startswith endswith plot
    imshow scatter dump save reshape view expand repeat transpose sum mean split"""
)


def attribute_of_unknown(frame: Frame, owner: Unknown, name: str) -> Value:
    """An object that is moved may leave some of its attributes behind."""
    if name == "shape":
        return OpenSize(ANY_SHAPE)
    if name == "device":
        unplaced = CHOSEN if torch_devices.is_configured_device(frame) else DEVICE
        return owner.stand_in.device if owner.stand_in else unplaced
    return owner if name in ("data", "T") else stand_ins.unplaced(owner)


def attribute_of_tensor(frame: Frame, tensor: Tensor, name: str) -> Value:
    if name == "shape":
        return size_of(frame, tensor)
    if name == "dtype":
        return DType(tensor.facts.dtypes)
    if name == "device":
        return tensor.device
    if name == "is_cuda":
        return torch_devices.is_on_gpu(tensor.device)
    if name in _PLAIN_ATTRIBUTES:
        return _PLAIN_ATTRIBUTES[name]
    if name in _RULED_ATTRIBUTES:
        return torch_ops.call_method(frame, tensor, name)
    if name == "grad" and torch_gradients.lacks_gradient(frame, tensor):
        return None
    if name == "grad":
        return Union((Tensor(frame.heap, tensor.facts, tensor.dtype_site, tensor.shape_site), None))
    if rules.has_rule(f"Tensor.{name}") or f"torch.Tensor.{name}" in MODELS:
        return BoundMethod(library(f"torch.Tensor.{name}"), tensor)
    return frame.unknown()


def size_of(frame: Frame, tensor: Tensor) -> Value:
    sizes = iteration.items_of_size(frame, tensor)
    return OpenSize(tensor.facts.shape, tensor) if tensor.facts.rank is None else Size(sizes)


def attribute_of_dtype(dtype: DType, name: str) -> Value:
    if name == "type":
        return dtype
    families = {"is_floating_point": FLOATS, "is_complex": COMPLEX}
    return _is_among(dtype.dtypes, families[name]) if name in families else UNKNOWN


def _is_among(dtypes: DTypes | None, family: DTypes) -> Value:
    is_known = dtypes and (dtypes <= family or dtypes.isdisjoint(family))
    return dtypes <= family if dtypes and is_known else ANY_BOOL


def call_member(frame: Frame, receiver: Tensor | Unknown, name: str, arguments: Arguments) -> Value:
    if isinstance(receiver, Unknown):
        return _call_on_unknown(frame, receiver, name, arguments)
    full_name = f"torch.Tensor.{name}"
    if (patch := frame.run.importer.state.slots.get(full_name)) is not None:
        return calls.call(frame, patch, arguments.after(receiver))
    non_tensors.check_method(frame, receiver, name)
    if (special := MODELS.get(full_name)) is not None:
        return special(frame, arguments.after(receiver))
    if rules.has_rule(op := f"Tensor.{name}"):
        return torch_ops.call_op(frame, op, arguments.after(receiver))
    return frame.call_unknown(arguments if receiver.is_presumed else ())


def _call_on_unknown(frame: Frame, receiver: Unknown, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0, "dtype")
    is_cast = (name in _SHARED_CASTS and first is None) or (
        name in ("to", "type") and DType in map(type, arguments)
    )
    if name in _COMPARING and len(arguments.positional) == 1 and not arguments.keywords:
        is_cast = frame.code.uses_torch and not frame.code.uses_tables
    is_view = name == "view" and (len(arguments.positional) > 1 or bool(kinds_of(first)))
    stand_in = receiver.stand_in
    is_along_axis = name in _ALONG_AXIS and type(arguments.keywords.get("dim")) is int
    is_gather = name == "gather" and type(first) is int and len(list(arguments)) == 2
    is_sure = is_view or is_along_axis or is_gather or name in _TENSOR_ONLY
    if is_cast or is_sure or (stand_in and name in _ALSO_OF_ARRAYS and is_gpu(stand_in.device)):
        heap = frame.heap
        tensor = stand_in.twin(heap) if stand_in else Tensor(heap, ANY_TENSOR, receiver.cause)
        tensor.is_presumed = not is_sure
        if name == "to":
            _forget_if_moved_in_place(frame, receiver)
        return torch_ops.call_op(frame, f"Tensor.{name}", arguments.after(tensor))
    if name in ("to", "cuda", "cpu") and frame.run.follows_devices:
        _forget_if_moved_in_place(frame, receiver)
        device = torch_devices.destination(name, arguments, DEVICE)
        has_axes = stand_in is not None and stand_in.has_axes
        moved = stand_ins.placed(frame.heap, frame.unknown(), device, frame.site, has_axes)
        # A tuple of fields cannot be moved, so an int picks a row of this.
        return stand_ins.part_of(frame.heap, moved, is_field=True)
    if stand_in and name in _KEEPING_PLACE:
        return stand_ins.part_of(frame.heap, receiver, is_field=False)
    if name == "astype" and type(first) in (Library, DType) and not stand_in:
        array = Array(ArrayValue(), receiver.cause)
        return numpy_ops.call_function(frame, "ndarray.astype", arguments.after(array))
    if name == "size" and not arguments.keywords:
        return ANY_INT if kinds_of(first) else OpenSize(ANY_SHAPE) if first is None else receiver
    if name == "imshow" and "subplot" in frame.code.text and "matplotlib" in frame.code.text:
        return calls.call(frame, library("matplotlib.pyplot.imshow"), arguments)
    frame.run.has_grafted |= name == "requires_grad_"
    if name not in _HARMLESS_METHODS:
        frame.escape((receiver, *arguments))
    frame.run.hazards += 1
    return stand_ins.unplaced(receiver) if receiver.cause is not None else frame.unknown()


def _forget_if_moved_in_place(frame: Frame, receiver: Unknown) -> None:
    """Modules and graphs move in place. Where the result is kept, the batch is taken to stay."""
    if receiver.stand_in is not None:
        if frame.discarded is frame.node:
            stand_ins.forget_place(frame.heap, receiver)
        receiver.stand_in.set(frame.heap, LOCATION, DEVICE)


def set_on_tensor(frame: Frame, tensor: Tensor, name: str, value: Value) -> None:
    if name == "data":
        non_tensors.require_tensor(frame, "`.data` needs a tensor, but the value is", value)
        meanings.forget_meaning(tensor.meaning)
        tensor.change(frame.heap, value.facts if type(value) is Tensor else ANY_TENSOR)
        tensor.move(frame.heap, value.device if type(value) is Tensor else DEVICE, frame.site)
    elif name == "requires_grad":
        torch_ops.call_method(frame, tensor, "requires_grad_", value)


@raw_model("torch.Tensor", "size")
def _size(frame: Frame, arguments: Arguments) -> Value:
    if type(tensor := arguments.get(0)) is Tensor:
        size = size_of(frame, tensor)
        if len(arguments.positional) == 1 and not arguments.keywords and not arguments.is_open:
            return size
    return torch_ops.call_op(frame, "Tensor.size", arguments)


@raw_model("torch.Tensor", "type")
def _type(frame: Frame, arguments: Arguments) -> Value:
    """Without arguments it gives a name, which serves as a dtype, and also tells the device."""
    tensor, wanted = arguments.get(0), arguments.get(1, "dtype")
    if type(wanted) is Tensor and not wanted.is_presumed:
        message = "`type` needs a dtype, but it is given a tensor; use `.type_as()`"
        reporting.report(frame, "torch-dtype", message)
    if wanted is not None or type(tensor) is not Tensor:
        return torch_ops.call_op(frame, "Tensor.type", arguments)
    classes = (
        name for name, dtype in LEGACY_CLASSES.items() if tensor.facts.dtypes == frozenset({dtype})
    )
    return next((library(f"torch.{name}.<name>") for name in classes), ANY_TEXT)


@raw_model("torch.Tensor", "as_subclass")
def _as_subclass(frame: Frame, arguments: Arguments) -> Value:
    """The subclass may change what any op does."""
    if arguments.get(1, "cls") is not library("torch.Tensor"):
        return frame.unknown()
    return torch_ops.call_op(frame, "Tensor.as_subclass", arguments)


@model("torch torch.Tensor", "is_floating_point")
def _is_floating_point(frame: Frame, input: Value) -> Value:
    return _is_among(input.facts.dtypes, FLOATS) if type(input) is Tensor else ANY_BOOL


@model("torch torch.Tensor", "is_complex")
def _is_complex(frame: Frame, input: Value) -> Value:
    return _is_among(input.facts.dtypes, COMPLEX) if type(input) is Tensor else ANY_BOOL


@model("torch", "promote_types")
def _promote_types(frame: Frame, type1: Value, type2: Value) -> Value:
    tensors = (
        Tensor(frame.heap, TensorValue(getattr(each, "dtypes", None), (1,)))
        for each in (type1, type2)
    )
    product = torch_ops.call_op(frame, "torch.cat", Arguments((tuple(tensors),)))
    return DType(product.facts.dtypes if type(product) is Tensor else None)


def _limits(op: str, number: Number, frame: Frame, arguments: Arguments) -> Value:
    torch_ops.call_op(frame, op, arguments)
    limits = Instance(frame.heap, library("types.SimpleNamespace"), frame.site)
    limits.slots.update(dict.fromkeys(("min", "max", "eps", "tiny", "smallest_normal"), number))
    limits.slots[OPEN] = True
    return limits


@model("torch", "has_dtype")
def _has_dtype(frame: Frame, value: Value, wanted: Value, /) -> Value:
    dtypes = hints.dtypes_named(wanted)
    return _is_among(value.facts.dtypes, dtypes) if dtypes and type(value) is Tensor else ANY_BOOL


@model("torch.utils", "swap_tensors")
def _swap(frame: Frame, t1: Value, t2: Value) -> None:
    for tensor in (t1, t2):
        if type(tensor) is Tensor:
            set_on_tensor(frame, tensor, "data", UNKNOWN)


@model("torch", "is_tensor")
def _is_tensor(frame: Frame, obj: Value) -> Value:
    return calls.call_with(frame, library("builtins.isinstance"), obj, library("torch.Tensor"))


def _make_on_gpu(name: str, frame: Frame, arguments: Arguments) -> Value:
    made = torch_ops.call_op(frame, f"torch.{name}", arguments.without("device"))
    if type(made) is Tensor and frame.run.follows_devices:
        made.slots[LOCATION], made.device_site = CHOSEN, frame.site
    return made


@raw_model("torch", "load")
def _load(frame: Frame, arguments: Arguments) -> Value:
    is_mapped = frame.run.follows_devices and as_device(arguments.get(1, "map_location")) is CPU
    return stand_ins.placed(frame.heap, frame.unknown(), CPU if is_mapped else DEVICE, frame.site)


@raw_model("torch.nn", "Parameter")
def _parameter(frame: Frame, arguments: Arguments) -> Value:
    made = torch_ops.call_op(frame, "nn.Parameter", arguments)
    parameter = made if type(made) is Tensor else Tensor(frame.heap, ANY_TENSOR, frame.site)
    parameter.is_parameter = True
    return parameter


@raw_model("torch.autograd", "Variable")
def _variable(frame: Frame, arguments: Arguments) -> Value:
    wanted = arguments.get(1, "requires_grad", False)
    given = arguments.get(0, "data")
    if non_tensors.require_tensor(frame, "`Variable` needs a tensor, but it is given", given):
        return frame.unknown()
    if type(given) is Unknown and given.stand_in:
        given = given.stand_in.twin(frame.heap)
    data = torch_ops.call_method(frame, given, "detach")
    return torch_ops.call_method(frame, data, "requires_grad_", wanted)


@model("torch", "Size")
def _make_size(frame: Frame, sizes: Value = (), /) -> Value:
    items = iteration.items_of(frame, sizes)
    return Size(items) if isinstance(items, tuple) else OpenSize(ANY_SHAPE)


@model("torch", "expect")
def _expect(frame: Frame, value: Value, hint: Value, /) -> Value:
    return annotations.assume(frame, value, hint)


for _name in LEGACY_CLASSES:
    raw_model("torch.cuda", _name)(partial(_make_on_gpu, _name))
returns("torch.Tensor", "element_size get_device data_ptr", ANY_INT)
returns("torch.Tensor", "is_contiguous", ANY_BOOL)
raw_model("torch", "finfo")(partial(_limits, "torch.finfo", ANY_FLOAT))
raw_model("torch", "iinfo")(partial(_limits, "torch.iinfo", ANY_INT))
