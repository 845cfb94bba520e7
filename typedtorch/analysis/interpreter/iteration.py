"""The items and the length of anything that can be iterated over."""

from copy import copy

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import attributes, budgets, calls, narrowing, unrolling
from typedtorch.analysis.interpreter.branches import Doubt, for_each, perhaps
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.python import dicts, lists
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    ANY_INT,
    ANY_ITEMS,
    ANY_TEXT,
    FREE_INT,
    NOTHING,
    UNKNOWN,
    Items,
    OpenSize,
    Repeated,
    Size,
    Union,
    Unknown,
    Value,
    counting,
    dim_of,
    members_of,
    number_of,
    range_length,
    without_none,
)
from typedtorch.analysis.values.containers import ITERATOR, UNSTARTED, USED, Dict, Generator, List
from typedtorch.analysis.values.joins import element_of, join_items, shape_in
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Array, Tensor, as_filled
from typedtorch.rules.sizes import fresh_symbol, name_shape


def items_of(frame: Frame, value: Value) -> Items:
    match value:
        case tuple() | Repeated():
            return value
        case Unknown():
            frame.run.hazards += 1
            return Repeated(stand_ins.part_of(frame.heap, value, is_field=False))
        case Generator() if value.slots.get(UNSTARTED) is True:
            frame.heap.write(value, UNSTARTED, False)
            value.replace(frame.heap, value.start(frame))
            return _take(frame, value)
        case List():
            return _take(frame, value) if value.kind == ITERATOR else lists.in_order(frame, value)
        case range():
            length = range_length(value)
            if length is not None and length <= unrolling.most_rounds(frame):
                return tuple(value)
            return counting(value.start, value.step, bool(value), length)
        case str():
            return tuple(value) if len(value) <= budgets.ITEMS else Repeated(ANY_TEXT, True)
        case Dict():
            return dicts.keys_of(frame, value.entries)
        case Tensor() | Array():
            return _rows(frame, value)
        case OpenSize():
            return Repeated(ANY_INT, len(value.shape) > 1)
        case Union():
            return _items_of_union(frame, value)
        case Instance():
            return _items_of_instance(frame, value)
    return Repeated(ANY_TEXT) if value is ANY_TEXT else ANY_ITEMS


def members_in(frame: Frame, value: Value) -> Items:
    """The items, for a use to which their order does not matter."""
    return value.items if type(value) is List and value.kind != ITERATOR else items_of(frame, value)


def _take(frame: Frame, iterator: List) -> Items:
    if USED in iterator.slots:
        return lists.some_of(frame.heap, iterator.items)
    frame.heap.write(iterator, USED, True)
    return iterator.items


def iterator(frame: Frame, iterable: Value) -> Value:
    if isinstance(iterable, List) and iterable.kind == ITERATOR:
        return iterable
    return List(frame.heap, items_of(frame, iterable), ITERATOR)


def drawn(frame: Frame, element: Value) -> Value:
    """One item of a summary. What is learnt of its sizes says nothing of the other items."""
    if type(element) is tuple:
        return tuple(drawn(frame, each) for each in element)
    if type(element) is not Tensor or not {None, ...}.intersection(element.facts.shape):
        return element
    item = element.twin(frame.heap)
    item.aliases = (element,)
    return item


def picked(frame: Frame, element: Value) -> Value:
    """One item of a summary, chosen by its index. A change to it is not made to all the others."""
    heap = frame.heap
    if type(element) is Tensor:
        tensor = element.twin(heap)
        tensor.aliases = (element,)
        return tensor
    if type(element) is List:
        listed = List(heap, element.items, element.kind)
        listed.aliases = (element,)
        return listed
    if type(element) is Dict:
        mapped = dicts.copy_dict(frame, element)
        mapped.aliases = (element,)
        return mapped
    if type(element) is Instance and not element.is_singleton:
        instance = Instance(heap, element.cls, element.site, element.is_module)
        instance.slots.update(element.slots)
        instance.aliases = (element,)
        return instance
    return drawn(frame, element)


def _rows(frame: Frame, value: Tensor | Array) -> Items:
    if isinstance(value, Tensor):
        rows = torch_ops.call_method(frame, value, "__iter__")
    else:
        rows = numpy_ops.call_method(frame, value, "__iter__")
    row = element_of(frame.heap, items_of(frame, rows))
    if value.if_filled is not None:
        return Repeated(_row_of_filled(frame, value))
    count = value.facts.shape[0] if value.facts.rank else None
    if type(count) is int and count <= budgets.CONTEXT_FREE_ROUNDS:
        return tuple(row.twin(frame.heap) if type(row) is Tensor else row for _ in range(count))
    return Repeated(row, length=None if count is ... else count)


def _row_of_filled(frame: Frame, value: Tensor | Array) -> Value:
    return element_of(frame.heap, _rows(frame, as_filled(frame.heap, value)))


def _items_of_union(frame: Frame, union: Union) -> Items:
    members = members_of(without_none(union))
    found = for_each(frame, members, lambda member: items_of(frame, member))
    joined, *others = (each for each in members_of(found) if isinstance(each, tuple | Repeated))
    for other in others:
        joined = join_items(frame.heap, joined, other)
    return joined


def _items_of_instance(frame: Frame, instance: Instance) -> Items:
    if (method := attributes.special_method(frame, instance, "__iter__")) is not NOTHING:
        iterator = calls.call_with(frame, method)
        if not isinstance(iterator, Instance):
            return items_of(frame, iterator)
        method = attributes.special_method(frame, iterator, "__next__")
        if method is NOTHING:
            return ANY_ITEMS if iterator is instance else items_of(frame, iterator)
        item = perhaps(frame, lambda: calls.call_with(frame, method), Doubt.FREE)
    elif (method := attributes.special_method(frame, instance, "__getitem__")) is not NOTHING:
        item = perhaps(frame, lambda: calls.call_with(frame, method, FREE_INT), Doubt.FREE)
    else:
        item = NOTHING
    return ANY_ITEMS if item is NOTHING else Repeated(item)


def length_of(frame: Frame, value: Value) -> Value:
    match value:
        case tuple() | str() | bytes():
            return len(value)
        case Repeated():
            return number_of(value.length)
        case range():
            return number_of(range_length(value))
        case List():
            _name_length(frame, value)
            return length_of(frame, items_of(frame, value))
        case Dict(entries=entries) if entries.is_exact:
            return len(entries.known)
        case Tensor():
            torch_ops.name_sizes(frame, value)
            length = torch_ops.call_method(frame, value, "__len__")
        case Array():
            length = numpy_ops.call_method(frame, value, "__len__")
        case Union():
            members = members_of(without_none(value))
            length = for_each(frame, members, lambda member: length_of(frame, member))
        case Instance():
            method = attributes.special_method(frame, value, "__len__")
            length = ANY_INT if method is NOTHING else calls.call_with(frame, method)
        case _:
            frame.run.hazards += 1
            return ANY_INT
    return number_of(dim_of(length))


def _name_length(frame: Frame, owner: List) -> None:
    """Gives a parameter's length a symbol, so that a count down from it can be compared with it."""
    items = owner.items
    if (
        type(items) is Repeated
        and items.length is None
        and not (frame.run.is_reached or owner.aliases)
    ):
        named = copy(items)
        named.length = fresh_symbol()
        owner.replace(frame.heap, named)


def unpack(frame: Frame, value: Value, count: int, star: int | None) -> list[Value]:
    """The values for `count` targets, of which the one at `star` takes a list."""
    if type(value) is Union:
        fitting = [each for each in value.members if _may_unpack(each, count, star)]
        if not fitting:
            return [UNKNOWN] * count
        joined = for_each(frame, fitting, lambda each: tuple(unpack(frame, each, count, star)))
        return list(joined) if type(joined) is tuple else [UNKNOWN] * count
    if type(value) is OpenSize:
        return _unpack_open_size(frame, value, count, star)
    if type(value) is Unknown and value.stand_in and star is None:
        return [stand_ins.part_of(frame.heap, value, is_field=True) for _ in range(count)]
    items = items_of(frame, value)
    if isinstance(items, Repeated):
        rest = List(frame.heap, Repeated(items.element))
        return [rest if at == star else drawn(frame, items.element) for at in range(count)]
    if not _may_unpack(items, count, star):
        _report_misfit(frame, value, items, count, star)
        return [frame.unknown()] * count
    if star is None:
        return list(items)
    end = len(items) - (count - star - 1)
    return [*items[:star], List(frame.heap, items[star:end]), *items[end:]]


def _may_unpack(value: Value, count: int, star: int | None) -> bool:
    if isinstance(value, tuple):
        return len(value) == count if star is None else len(value) >= count - 1
    return value is not None


def _report_misfit(
    frame: Frame, value: Value, items: tuple[Value, ...], count: int, star: int | None
) -> None:
    names = f"{count} names" if star is None else f"{count - 1} names or more"
    if type(value) is Size:
        found = f"the shape is {name_shape(shape_in(value))}, of rank {len(value)}"
        reporting.report(frame, "torch-rank", f"a shape is unpacked into {names}, but {found}")
    elif type(value) is Tensor:
        message = f"a tensor of shape {name_shape(value.facts.shape)} is unpacked into {names}"
        reporting.report(frame, "torch-size", message, [value])
    elif frame.run.is_reached and Tensor in map(type, items):
        kind = "list" if type(value) is List else "tuple"
        message = f"a {kind} with tensors is unpacked into {names}, but its length is {len(items)}"
        reporting.report(frame, "torch-size", message)


def _unpack_open_size(frame: Frame, size: OpenSize, count: int, star: int | None) -> list[Value]:
    """If the statement succeeds, the tensor has as many dimensions as there are names."""
    if star is None and type(size.tensor) is Tensor:
        narrowing.assume_rank(frame, size.tensor, count)
        if size.tensor.facts.rank == count:
            return list(items_of_size(frame, size.tensor))
    last = [dim for dim in size.shape if dim is not ...]
    known = min(len(last), count if star is None else count - star - 1)
    dims = [fresh_symbol() for _ in range(count - known)] + last[len(last) - known :]
    rest = List(frame.heap, Repeated(ANY_INT))
    return [rest if at == star else number_of(dim) for at, dim in enumerate(dims)]


def items_of_size(frame: Frame, tensor: Tensor) -> tuple[Value, ...]:
    torch_ops.name_sizes(frame, tensor)
    return tuple(number_of(dim) for dim in tensor.facts.shape if dim is not ...)
