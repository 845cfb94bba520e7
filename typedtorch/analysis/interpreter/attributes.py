"""Reads and sets attributes, on every kind of value."""

from typedtorch.analysis.interpreter import (
    annotations,
    calls,
    classes,
    exceptions,
    imports,
    subscripts,
)
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.checks import non_tensors, torch_gradients
from typedtorch.analysis.models.hierarchy import SETTINGS, ancestors
from typedtorch.analysis.models.pytorch import torch_devices, torch_members, torch_modules
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    DEVICE,
    NOTHING,
    UNKNOWN,
    Deferred,
    Device,
    DType,
    Library,
    OpenSize,
    Record,
    Union,
    Unknown,
    Value,
    is_text,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import Container, Dict, Namespace
from typedtorch.analysis.values.escape import BUFFER
from typedtorch.analysis.values.heap import Owner
from typedtorch.analysis.values.joins import join
from typedtorch.analysis.values.objects import (
    HELD,
    OPEN,
    UNSURE,
    BoundMethod,
    Class,
    Descriptor,
    Function,
    Instance,
    Native,
    Super,
)
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.rules.values import ArrayValue


def get_attribute(frame: Frame, owner: Value, name: str) -> Value:
    value = find_attribute(frame, owner, name)
    if value is not NOTHING:
        return value
    unknown = exceptions.fail(frame, "AttributeError")
    non_tensors.check_attribute(frame, owner, name)
    return unknown


def find_attribute(frame: Frame, owner: Value, name: str) -> Value:
    """NOTHING if the attribute is known to be missing."""
    if type(owner) is Instance:
        found = _of_instance(frame, owner, name)
        return NOTHING if found is UNKNOWN and non_tensors.lacks(owner, name) else found
    if type(owner) is Library:
        return libraries.member(frame, owner, name)
    match owner:
        case Unknown():
            frame.run.hazards += 1
            return torch_members.attribute_of_unknown(frame, owner, name)
        case Tensor():
            return torch_members.attribute_of_tensor(frame, owner, name)
        case imports.ModuleReference() if name == "__dict__":
            names = Instance(frame.heap, library("types.<names>"), frame.site)
            names.slots[HELD] = owner
            return names
        case imports.ModuleReference():
            return imports.module_attribute(frame, owner.location, name)
        case Super():
            return _of_super(frame, owner, name)
        case Record() if name in owner.fields or owner.cls is not None:
            return _of_record(frame, owner, name)
        case _ if non_tensors.lacks(owner, name):
            return NOTHING
        case Container():
            return _builtin_method(owner.kind, owner, name)
        case Class():
            return _of_class(frame, owner, name)
        case Array():
            return numpy_ops.attribute_of_array(frame, owner, name)
        case Union():
            members = members_of(without_none(owner))
            return for_each(frame, members, lambda member: get_attribute(frame, member, name))
        case Record():
            return _of_record(frame, owner, name)
        case tuple() | OpenSize():
            return _builtin_method("builtins.tuple", owner, name)
        case DType():
            return torch_members.attribute_of_dtype(owner, name)
        case Device():
            return torch_devices.attribute_of_device(owner, name)
        case Function():
            return owner.slots.get(name, owner.name if name == "__name__" else UNKNOWN)
        case Descriptor() if name == "setter":
            return Native(lambda _, given: Descriptor(owner.kind, owner.function, given.get(0)))
        case slice() if name in ("start", "stop", "step"):
            return getattr(owner, name)
        case None | bool() | int() | float():
            return UNKNOWN if hasattr(owner, name) else NOTHING
    if is_text(owner):
        return _builtin_method("builtins.str", owner, name) if hasattr("", name) else NOTHING
    return UNKNOWN


def _builtin_method(kind: str, owner: Value, name: str) -> Value:
    method = libraries.method_of(library(kind), name)
    if method is None and name in ("shape", "dtype", "to", "device", "keys", "items"):
        return NOTHING
    return method.function if type(method) is Descriptor else BoundMethod(method or UNKNOWN, owner)


def has_attribute(frame: Frame, owner: Value, name: str) -> bool | None:
    if type(owner) is Union:
        answers = {has_attribute(frame, member, name) for member in owner.members}
        return answers.pop() if len(answers) == 1 else None
    if isinstance(owner, Instance | Class) and name in owner.slots:
        return None if UNSURE + name in owner.slots else True
    if type(owner) is Unknown:
        return None
    value = find_attribute(frame, owner, name)
    if type(value) is BoundMethod and value.callee is UNKNOWN:
        return None
    if type(value) is Library and not libraries.is_modelled(value):
        return None
    return None if type(value) is Unknown else value is not NOTHING


def has_unknown_base(cls: Class | Library) -> bool:
    return isinstance(cls, Class) and cls.has_unknown_base


def order_of(cls: Class | Library) -> tuple[Class | Library, ...]:
    return cls.order if isinstance(cls, Class) else (cls,)


def look_up(order: tuple[Class | Library, ...], name: str) -> Value:
    """The attribute as a class body defines it, or the model of a library's method."""
    for cls in order:
        if isinstance(cls, Class):
            if name in cls.slots:
                return cls.slots[name]
        elif method := libraries.method_of(cls, name):
            return method
    return NOTHING


def special_method(frame: Frame, owner: Value, name: str) -> Value:
    """Python looks such methods up in the class alone. NOTHING if there is none."""
    if type(owner) is not Instance:
        return NOTHING
    found = look_up(order_of(owner.cls), name)
    return NOTHING if found is NOTHING else _bind(frame, found, owner, owner.cls, name)


def _of_instance(frame: Frame, instance: Instance, name: str) -> Value:
    slots, cls = instance.slots, instance.cls
    if name in slots:
        return slots[name]
    if name[:2] == "__" and (private := _mangled(frame, name)) in slots:
        return slots[private]
    found = look_up(order_of(cls), name)
    if type(found) is Library and type(cls) is Library:
        found = libraries.patched(frame, cls, name, found)
    is_open = OPEN in slots
    if found is not NOTHING:
        bound = _bind(frame, found, instance, cls, name)
        # The constructor or a subclass may have put other data in its place.
        if not (is_open and bound is found):
            return bound
    if type(cls) is Library and cls.name.startswith("numpy.random."):
        return numpy_ops.attribute_of_generator(cls, name)
    if name == "__class__":
        return cls
    if name == "__dict__":
        return Namespace(frame.heap, instance)
    if is_open:
        return annotations.declared_attribute(frame, cls, name)
    if (fallback := special_method(frame, instance, "__getattr__")) is not NOTHING:
        return calls.call_with(frame, fallback, name)
    if libraries.may_have_more(order_of(cls), name):
        return DEVICE if name == "device" else UNKNOWN
    return NOTHING


def _bind(frame: Frame, found: Value, receiver: Value, cls: Class | Library, name: str) -> Value:
    """`receiver` is NOTHING for an attribute that is read from the class."""
    if isinstance(found, Deferred):
        found = imports.resolve(frame, found)
    if type(found) is Descriptor:
        if receiver is NOTHING or found.kind.endswith("method"):
            return classes.bind_to_class(found, cls)
        value = calls.call_with(frame, found.function, receiver)
        if found.kind == "cached_property" and type(receiver) is Instance:
            store(frame, receiver, name, value)
        return value
    if receiver is NOTHING:
        return found
    if type(found) is Function or (type(found) is Native and found.binds):
        return BoundMethod(found, receiver)
    if type(found) is Library and libraries.is_method(found):
        return BoundMethod(found, receiver)
    if type(found) is Unknown:
        # It may be a method behind an unknown decorator, which can change the instance.
        return BoundMethod(found, receiver) if name in ("__init__", "__call__") else found
    is_descriptor = (
        type(found) is Instance and look_up(order_of(found.cls), "__get__") is not NOTHING
    )
    return UNKNOWN if is_descriptor else found


def _of_class(frame: Frame, cls: Class, name: str) -> Value:
    found = look_up(cls.order, name)
    if found is not NOTHING:
        return _bind(frame, found, NOTHING, cls, name)
    if name == "from_pretrained" and cls.is_module and _is_from_transformers(cls):
        return BoundMethod(library("transformers.<subclass>.from_pretrained"), cls)
    if name == "__mro__" and not cls.has_unknown_base:
        return (*cls.order, library("builtins.object"))
    return cls.name if name == "__name__" else ANY_TEXT if name == "__module__" else UNKNOWN


def _is_from_transformers(cls: Class) -> bool:
    return any(name.startswith("transformers.") for name in cls.base_names)


def _of_super(frame: Frame, proxy: Super, name: str) -> Value:
    receiver = proxy.receiver
    cls = receiver.cls if type(receiver) is Instance else receiver
    if not isinstance(cls, Class) or proxy.after not in cls.order:
        return BoundMethod(UNKNOWN, receiver)
    found = look_up(cls.order[cls.order.index(proxy.after) + 1 :], name)
    if name == "__new__":
        return found if type(found) is Function else Native(classes.make_bare)
    if found is NOTHING:
        is_object = not cls.has_unknown_base
        found = libraries.method_of(library("builtins.object"), name) if is_object else None
        return BoundMethod(found or UNKNOWN, receiver)
    return _bind(frame, found, receiver, cls, name)


def _of_record(frame: Frame, record: Record, name: str) -> Value:
    if name in record.fields:
        return record[record.fields.index(name)]
    if name == "_fields":
        return record.fields
    if isinstance(record.cls, Class):
        found = record.cls if name == "__class__" else look_up(record.cls.order, name)
        if found is not NOTHING:
            return _bind(frame, found, record, record.cls, name)
    return _builtin_method("builtins.tuple", record, name)


def set_attribute(frame: Frame, owner: Value, name: str, value: Value) -> None:
    """Setting NOTHING deletes."""
    match owner:
        case Instance():
            _set_on_instance(frame, owner, name, value)
        case Tensor():
            torch_members.set_on_tensor(frame, owner, name, value)
        case Array() if name == "shape":
            owner.forget_shape()
        case Array() if name == "dtype":
            owner.facts, owner.if_filled = ArrayValue(), None
        case Class() | Function():
            frame.heap.write(owner, name, value)
        case imports.ModuleReference():
            imports.set_module_attribute(frame, owner.location, name, value)
        case Library():
            libraries.patch(frame, owner, name, value)
        case Union():
            members = members_of(without_none(owner))
            for_each(frame, members, lambda member: _set_on(frame, member, name, value))
        case Unknown():
            frame.run.has_grafted |= name == "requires_grad"
            frame.escape((owner,) if isinstance(value, Instance) else (owner, value))


def set_unknown_attribute(frame: Frame, owner: Value, value: Value) -> None:
    """Any attribute may be replaced, though a layer only by what may be a layer."""
    frame.escape((value,))
    for member in members_of(owner):
        if isinstance(member, Instance | Class):
            frame.heap.write(member, OPEN, True)
            for name, old in list(member.slots.items()):
                is_kept = torch_modules.is_module(old) and not torch_modules.may_be_module(value)
                if name[0] != "<" and not is_kept and not calls.is_method_like(old):
                    frame.heap.write(member, name, UNKNOWN)


def _set_on(frame: Frame, owner: Value, name: str, value: Value) -> Value:
    set_attribute(frame, owner, name, value)
    return None


def _set_on_instance(frame: Frame, instance: Instance, name: str, value: Value) -> None:
    if type(instance.cls) is Library and SETTINGS in ancestors(instance.cls.name):
        subscripts.set_item(frame, instance, name, value)
        return
    if isinstance(instance.cls, Class) and value is not NOTHING:
        order = instance.cls.order
        hook = look_up(order, "__setattr__")
        is_own_hook = type(hook) is Function and not _is_within(frame, hook)
        if is_own_hook or hook is library("builtins.dict.__setitem__"):
            calls.call_with(frame, hook, instance, name, value)
            return
        if type(found := look_up(order, name)) is Descriptor and found.setter is not None:
            calls.call_with(frame, found.setter, instance, value)
            return
        if (setter := special_method(frame, found, "__set__")) is not NOTHING:
            calls.call_with(frame, setter, instance, value)
            return
        if calls.overrides(instance, "__getattribute__") and not instance.is_module:
            # What is read later need not be what was set.
            value = frame.call_unknown((value,))
    if instance.is_module and frame.run.is_reached:
        torch_gradients.check_replacement(frame, instance, name, value)
    store(frame, instance, _mangled(frame, name), value)


def _mangled(frame: Frame, name: str) -> str:
    """Within a class, Python adds its name to an attribute such as `__size`."""
    owner = frame.function.owner if frame.function is not None else None
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{owner.name.lstrip('_')}{name}" if owner is not None and is_private else name


def _is_within(frame: Frame, function: Function) -> bool:
    return function.node in frame.run.stack


def store(frame: Frame, instance: Instance, name: str, value: Value) -> None:
    """Sets the attribute as `object.__setattr__` does."""
    heap = frame.heap
    if instance.is_module:
        torch_modules.before_store(frame, instance, name, value)
        if type(value) is Tensor and BUFFER + name in instance.slots:
            # A conversion replaces the buffer, and leaves the tensor that it was made from alone.
            value = value.twin(heap)
    if name == "__class__":
        heap.write(instance, OPEN, True)
        for method in value.slots if isinstance(value, Class) else ("forward",):
            heap.write(instance, method, UNKNOWN)
    if name == "__dict__":
        held = instance.slots.get(HELD)
        is_own = value is instance and isinstance(held, Dict)
        if is_own and isinstance(held, Dict):
            Namespace(heap, instance).replace(heap, held.entries)
        heap.write(
            instance, HELD if is_own else OPEN, Namespace(heap, instance) if is_own else True
        )
        return
    heap.write(instance, name, value)
    if UNSURE + name in instance.slots:
        heap.write(instance, UNSURE + name, NOTHING)
    pending = list(instance.aliases)
    seen: set[Owner] = set()
    while pending:
        if (alias := pending.pop()) not in seen:
            seen.add(alias)
            heap.write(alias, name, join(heap, alias.slots.get(name, NOTHING), value))
            pending += alias.aliases
