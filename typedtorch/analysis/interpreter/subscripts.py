"""`x[i]`, `x[i] = v` and `del x[i]`."""

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import attributes, calls, iteration
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.checks import device_checks, non_tensors
from typedtorch.analysis.models.python import dicts, lists, numbers
from typedtorch.analysis.models.pytorch import torch_devices, torch_ops
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Items,
    Library,
    OpenSize,
    Repeated,
    Size,
    Subscripted,
    Union,
    Unknown,
    Value,
    is_text,
    kinds_of,
    members_of,
    number_of,
    window_length,
    without_none,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.devices import CHOSEN
from typedtorch.analysis.values.joins import element_of, shape_in
from typedtorch.analysis.values.objects import HELD, BoundMethod, Class, Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, Array, Tensor, as_filled, is_quotient
from typedtorch.dtypes import FLOATS
from typedtorch.rules.sizes import Dim, name_shape


def get_item(frame: Frame, owner: Value, index: Value) -> Value:
    match owner:
        case Unknown():
            frame.run.hazards += 1
            if index == "device" and torch_devices.is_configured_device(frame):
                return CHOSEN
            _check_index_of_unknown(frame, index)
            is_field = type(index) is str or (
                type(index) is int and stand_ins.is_whole_batch(owner)
            )
            return stand_ins.part_of(frame.heap, owner, is_field)
        case Tensor():
            owner = as_filled(frame.heap, owner) if kinds_of(index) else owner
            return torch_ops.call_method(frame, owner, "__getitem__", index)
        case Dict():
            return dicts.get_item(frame, owner, index)
        case tuple() | Repeated() | List():
            return _from_sequence(frame, owner, as_index(frame, index))
        case OpenSize():
            return _from_open_size(owner, as_index(frame, index))
        case Array():
            _check_array_index(frame, index)
            owner = as_filled(frame.heap, owner) if kinds_of(index) else owner
            return numpy_ops.call_method(frame, owner, "__getitem__", index)
        case Library(name="numpy.s_"):
            return index
        case Library() if libraries.is_type(owner):
            return Subscripted(owner, index if type(index) is tuple else (index,))
        case Class() if "__class_getitem__" not in owner.slots:
            is_enum = any(type(base) is Library and "Enum" in base.name for base in owner.order)
            return UNKNOWN if is_enum else owner
        case Union():
            members = members_of(without_none(owner))
            return for_each(frame, members, lambda member: get_item(frame, member, index))
        case Instance():
            held = owner.slots.get(HELD)
            may_miss = type(held) is Dict and dicts.has_key(frame, held, index) is not True
            if may_miss and calls.overrides(owner, "__missing__"):
                return frame.call_unknown((owner,))
            if (method := attributes.special_method(frame, owner, "__getitem__")) is not NOTHING:
                return calls.call_with(frame, method, index)
        case str() if type(index) is slice and is_known_index(index):
            return owner[index]
        case str() if type(index) is int and -len(owner) <= index < len(owner):
            return owner[index]
        case range():
            return get_item(frame, iteration.items_of(frame, owner), index)
        case BoundMethod(callee=Library(name="torch.Tensor.size")):
            non_tensors.check_indexed_size(frame, owner.receiver)
    return ANY_TEXT if is_text(owner) else frame.unknown()


def _check_index_of_unknown(frame: Frame, index: Value) -> None:
    """A dict takes any tensor as a key, but no slice. A quotient is hardly meant as one."""
    entries = index if type(index) is tuple else (index,)
    tensors = [each for each in entries if type(each) is Tensor]
    if tensors and (slice in map(type, entries) or any(map(is_quotient, tensors))):
        torch_ops.call_method(frame, Tensor(frame.heap, ANY_TENSOR), "__getitem__", index)


def _check_array_index(frame: Frame, index: Value) -> None:
    for entry in index if type(index) is tuple else (index,):
        dtypes = entry.facts.dtypes if type(entry) is Array else None
        is_float = kinds_of(entry) == ANY_FLOAT.kinds or (dtypes and dtypes <= FLOATS)
        if is_float and frame.code.uses_torch:
            message = "an array needs integer indices or a mask, but this index is a float"
            reporting.report(frame, "torch-dtype", f"{message}; convert it to an integer")


def as_index(frame: Frame, index: Value) -> Value:
    """What a Python sequence takes the index for."""
    if type(index) is slice:
        return slice(*(as_index(frame, each) for each in (index.start, index.stop, index.step)))
    if type(index) is Tensor:
        torch_ops.check_method(frame, index, "__index__")
        return ANY_INT
    number = numbers.as_number(index)
    if kinds_of(number) == ANY_FLOAT.kinds and frame.code.uses_torch:
        message = "a count or an index must be an int, but this one is a Python float"
        reporting.report(frame, "torch-dtype", f"{message}; divide with `//`, or use `int()`")
        return UNKNOWN
    return int(index) if type(index) is bool else number


def is_known_index(index: Value) -> bool:
    if type(index) is slice:
        bounds = index.start, index.stop, index.step
        return index.step != 0 and all(each is None or type(each) is int for each in bounds)
    return type(index) is int


def _from_sequence(frame: Frame, owner: Items | List, index: Value) -> Value:
    items = iteration.items_of(frame, owner)
    if type(index) is slice:
        part = _cut(frame, items, index)
        if isinstance(owner, List):
            return List(frame.heap, part)
        return Size(part) if type(owner) is Size and isinstance(part, tuple) else part
    if isinstance(items, Repeated):
        element = items.first if index == 0 and items.first is not NOTHING else items.element
        element = iteration.picked(frame, element)
    elif type(index) is not int:
        element = element_of(frame.heap, items)
    elif -len(items) <= index < len(items):
        return items[index]
    else:
        if type(items) is Size:
            message = f"the shape {name_shape(shape_in(items))} has no size at index {index}"
            reporting.report(frame, "torch-rank", f"{message}, since its rank is {len(items)}")
        element = NOTHING
    frame.run.hazards += 1
    if type(index) is Unknown:
        # It may be a slice, though that is rare enough only to matter for sizes.
        return UNKNOWN if type(items) is Size or element is NOTHING else element
    return UNKNOWN if element is NOTHING else element


def _cut(frame: Frame, items: Items, cut: slice) -> Items:
    if isinstance(items, tuple) and is_known_index(cut):
        return items[cut]
    if isinstance(items, Repeated) and cut.start is None and cut.stop is None:
        return Repeated(items.element, items.is_filled)
    if not items:
        return ()
    part = Repeated(element_of(frame.heap, items), length=_length_of_cut(items, cut))
    part.usual_length = window_length(cut)
    return part


def _length_of_cut(items: Items, cut: slice) -> Dim:
    length = items.length if isinstance(items, Repeated) else None
    return len(range(length)[cut]) if type(length) is int and is_known_index(cut) else None


def _from_open_size(size: OpenSize, index: Value) -> Value:
    """Only the last sizes can be known."""
    last = [dim for dim in size.shape if dim is not ...]
    if type(index) is int:
        return number_of(last[index]) if -len(last) <= index < 0 else ANY_INT
    if type(index) is not slice:
        return UNKNOWN if type(index) is Unknown else ANY_INT
    if is_known_index(index) and index.step is None:
        start, stop = index.start, index.stop
        if start is not None and -len(last) <= start < 0 and (stop is None or stop < 0):
            return Size(map(number_of, last[index]))
        if not start and stop is not None and stop < 0:
            return OpenSize((..., *last[index]))
    return OpenSize((...,))


def set_item(frame: Frame, owner: Value, index: Value, value: Value) -> None:
    """Setting NOTHING deletes."""
    match owner:
        case Tensor():
            non_tensors.check_stored(frame, value)
            torch_ops.call_method(frame, owner, "__setitem__", index, value)
        case Array():
            operands = map(stand_ins.as_operand, (index, value))
            whole = [t for t in operands if type(t) is Tensor and device_checks.has_several(t)]
            if type(value) is Tensor and _picks_row(frame, owner, index):
                whole.append(value)
            device_checks.require_convertible(frame, "NumPy", whole)
        case Dict():
            dicts.set_item(frame, owner, index, value)
        case List():
            lists.set_item(frame, owner, as_index(frame, index), value)
        case Union():
            members = members_of(without_none(owner))
            for_each(frame, members, lambda member: _set_in(frame, member, index, value))
        case Instance():
            given = (index,) if value is NOTHING else (index, value)
            name = "__delitem__" if value is NOTHING else "__setitem__"
            method = attributes.special_method(frame, owner, name)
            if method is NOTHING:
                frame.escape((owner, value))
            else:
                calls.call_with(frame, method, *given)
        case Unknown():
            frame.escape((owner, value))


def _picks_row(frame: Frame, array: Array, index: Value) -> bool:
    """What is stored in a single element is read as a number, and not as an array."""
    part = (
        None if type(index) is Tensor else numpy_ops.call_method(frame, array, "__getitem__", index)
    )
    return type(part) is Array and bool(part.facts.rank)


def _set_in(frame: Frame, owner: Value, index: Value, value: Value) -> Value:
    set_item(frame, owner, index, value)
    return None
