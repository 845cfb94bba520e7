"""What unknown code may have done to the values that it was given."""

from collections.abc import Iterable, Iterator
from typing import Final

from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_ITEMS,
    DEVICE,
    UNKNOWN,
    Library,
    Repeated,
    Union,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import ANY_ENTRIES, Dict, List
from typedtorch.analysis.values.devices import CHOSEN, is_gpu
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.meanings import Holds, forget_meaning
from typedtorch.analysis.values.objects import (
    HELD,
    OPEN,
    BoundMethod,
    Class,
    Function,
    Instance,
    Native,
    Scope,
)
from typedtorch.analysis.values.stand_ins import forget_place
from typedtorch.analysis.values.tensors import FACTS, LOCATION, REQUIRES_GRAD, Tensor
from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.values import TensorValue

# Set on a module that has escaped, and cleared when it is converted.
ESCAPED: Final = "<escaped>"
# Followed by a name, it says that the attribute is a buffer.
BUFFER: Final = "<buffer>"
# The stand-in for the weights of a built-in layer.
WEIGHTS: Final = "<weights>"


def escape(heap: Heap, values: Iterable[Value], parameter_dtypes: DTypes) -> None:
    """Forgets what may change. A module keeps its layers, though it may have been converted."""
    pending, seen = list(values), set()
    while pending:
        value = pending.pop()
        if isinstance(value, List | Dict | Instance | Function):
            if value in seen:
                continue
            seen.add(value)
        pending += _forget(heap, value, parameter_dtypes)


def _forget(heap: Heap, value: Value, parameter_dtypes: DTypes) -> Iterable[Value]:
    """Returns the values that escape along with this one."""
    if type(value) is Tensor and value.holds in (Holds.LOGITS, Holds.LITERALS):
        forget_meaning(value.meaning)
    match value:
        case Tensor() if value.node is not None:
            value.node = (
                None  # It may be detached in place. On other paths this only loses reports.
            )
        case Tensor() if value.requires_grad is False:
            value.set(heap, REQUIRES_GRAD, UNKNOWN)
        case Unknown():
            forget_place(heap, value)
        case tuple():
            return value
        case Union():
            return value.members
        case Repeated():
            return (value.element,)
        case BoundMethod():
            return value.receiver, value.callee
        case Native():
            return value.holds
        case Function():
            return _forget_outer_variables(heap, value)
        case List(items=items) if items is not ANY_ITEMS:
            value.replace(heap, ANY_ITEMS)
            return (items,)
        case Dict(entries=entries) if entries is not ANY_ENTRIES:
            value.replace(heap, ANY_ENTRIES)
            return (*entries.known.values(), entries.rest)
        case Instance(is_module=True):
            is_new = value.slots.get(ESCAPED) is not True
            children = _forget_module(heap, value, parameter_dtypes) if is_new else []
            forget_changing(heap, value)
            return children
        case Instance(is_module=False, is_singleton=False) if isinstance(value.cls, Class):
            return _forget_instance(heap, value)
        case Instance(cls=Library(name="pandas.<table>")):
            heap.write(value, HELD, UNKNOWN)
        case Instance() if type(held := value.slots.get(HELD)) is Dict:
            return (held,)
    return ()


def _forget_outer_variables(heap: Heap, function: Function) -> list[Value]:
    """Unknown code may call the function, which may change the variables around it."""
    rebound, changed = function.code.changes_in(function.node)
    held: list[Value] = []
    for name in rebound | changed | function.code.helpers_of(function.node):
        scope: Scope | None = function.scope
        while scope is not None and name not in scope.slots:
            scope = scope.parent
        if scope is not None and name in rebound:
            heap.write(scope, name, UNKNOWN)
        elif scope is not None:
            held.append(scope.slots[name])
    return held


def _forget_instance(heap: Heap, instance: Instance) -> list[Value]:
    held = list(instance.slots.values())
    for name, value in list(instance.slots.items()):
        if name[0] != "<" and value is not UNKNOWN:
            heap.write(instance, name, UNKNOWN)
    heap.write(instance, OPEN, True)
    return held


def _forget_module(heap: Heap, module: Instance, parameter_dtypes: DTypes) -> list[Value]:
    heap.write(module, ESCAPED, True)
    heap.write(module, "training", ANY_BOOL)
    for tensor in own_weights(module):
        if len(tensor.slots) > 1:
            # Unknown code may well move it to a GPU, but is taken not to move it back.
            tensor.set(heap, LOCATION, CHOSEN if is_gpu(tensor.device) else DEVICE)
            tensor.set(heap, REQUIRES_GRAD, UNKNOWN)
        if tensor.facts.dtypes and tensor.facts.dtypes <= FLOATS:
            heap.write(tensor, FACTS, TensorValue(parameter_dtypes, tensor.facts.shape))
    return [child for _, child in children_of(module)]


def forget_changing(heap: Heap, instance: Instance) -> None:
    """Forgets the attributes that the instance's own methods may change."""
    classes = instance.cls.order if isinstance(instance.cls, Class) else ()
    for code in dict.fromkeys(cls.code for cls in classes if isinstance(cls, Class)):
        for name in instance.slots.keys() & code.changing_attributes:
            if instance.slots[name] is not UNKNOWN:
                heap.write(instance, name, UNKNOWN)


def held_by(instance: Instance) -> Iterator[tuple[Value, Value]]:
    """Its attributes and the items that it holds as a container, with unions spread out."""
    named: list[tuple[Value, Value]] = [*instance.slots.items()]
    held = instance.slots.get(HELD)
    if isinstance(held, List):
        items = held.items
        named += enumerate(items) if isinstance(items, tuple) else [(UNKNOWN, items.element)]
    elif isinstance(held, Dict):
        named += [*held.entries.known.items(), (UNKNOWN, held.entries.rest)]
    for name, value in named:
        if type(value) is Union:
            yield from ((name, member) for member in value.members)
        else:
            yield name, value


def children_of(module: Instance) -> list[tuple[Value, Instance]]:
    found: dict[Instance, Value] = {}
    for name, value in held_by(module):
        if type(value) is Instance and value.is_module and value is not module:
            found.setdefault(value, name)
    return [(name, child) for child, name in found.items()]


def own_weights(module: Instance) -> list[Tensor]:
    """The parameters and buffers that a conversion of the module reaches directly."""
    return [
        value
        for name, value in held_by(module)
        if type(value) is Tensor and (value.is_parameter or f"{BUFFER}{name}" in module.slots)
    ]
