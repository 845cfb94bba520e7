"""Lists, tuples, sets and deques."""

from typing import cast

from typedtorch.analysis.interpreter import budgets, comparisons, iteration, operators, subscripts
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import model, returns
from typedtorch.analysis.values.atoms import (
    ANY_INT,
    NOTHING,
    UNKNOWN,
    Items,
    Record,
    Repeated,
    Size,
    Value,
)
from typedtorch.analysis.values.containers import Dict, Entries, List, is_key
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.joins import (
    concatenate,
    count_of,
    element_of,
    is_filled,
    join,
    summarise,
)

_LIST = "builtins.list"
_DEQUE = "collections.deque"
_SET = "builtins.set"


def bounded(heap: Heap, items: Items) -> Items:
    is_long = isinstance(items, tuple) and len(items) > budgets.ITEMS
    return summarise(heap, items) if is_long else items


def some_of(heap: Heap, items: Items, is_sure: bool = False) -> Items:
    """Any selection of the items. With `is_sure`, it is empty only if they are."""
    return Repeated(element_of(heap, items), is_sure and is_filled(items)) if items else ()


def make_set(frame: Frame, items: Items) -> List:
    return List(frame.heap, _distinct(frame.heap, items), _SET)


def _distinct(heap: Heap, items: Items) -> Items:
    if isinstance(items, tuple) and all(map(is_key, items)):
        return tuple(dict.fromkeys(items))
    return some_of(heap, items, is_sure=True)


def in_order(frame: Frame, owner: List) -> Items:
    """A set of numbers has an order of its own. One of strings has any order in some run."""
    items = owner.items
    if owner.kind == _SET and isinstance(items, tuple) and int in map(type, items):
        return summarise(frame.heap, items)
    return items


def combine_sets(frame: Frame, name: str, left: List, right: Value) -> Value:
    sides = [each.items for each in (left, right) if isinstance(each, List)]
    known = [set(each) for each in sides if isinstance(each, tuple) and all(map(is_key, each))]
    if len(known) < 2 or name not in ("or", "and", "sub") or left.kind == _DEQUE:
        return UNKNOWN
    kept = getattr(known[0], f"__{name}__")(known[1])
    both = concatenate(frame.heap, *sides)
    return make_set(frame, tuple(item for item in cast(tuple[Value, ...], both) if item in kept))


def extend(heap: Heap, owner: List, added: Items) -> None:
    items = bounded(heap, concatenate(heap, owner.items, added))
    if owner.kind == _SET:
        items = _distinct(heap, items)
    # A deque may drop items as it grows.
    owner.replace(heap, some_of(heap, items, is_sure=True) if owner.kind == _DEQUE else items)


def set_item(frame: Frame, owner: List, index: Value, value: Value) -> None:
    """Setting NOTHING deletes."""
    heap, items = frame.heap, owner.items
    added: Items = () if value is NOTHING else (value,)
    if type(index) is slice and added:
        added = iteration.items_of(frame, value)
    if isinstance(items, tuple) and isinstance(added, tuple):
        if type(index) is int and -len(items) <= index < len(items):
            at = index % len(items)
            return owner.replace(heap, (*items[:at], *added, *items[at + 1 :]))
        if type(index) is slice and subscripts.is_known_index(index) and index.step is None:
            edited = list(items)
            edited[index] = added
            return owner.replace(heap, tuple(edited))
    element = join(heap, element_of(heap, items), element_of(heap, added))
    keeps_length = type(index) is not slice and value is not NOTHING
    length = count_of(items) if keeps_length else None
    return owner.replace(
        heap, () if element is NOTHING else Repeated(element, keeps_length, length)
    )


@model("builtins", "list")
def _list(frame: Frame, iterable: Value = (), /) -> Value:
    items = iteration.items_of(frame, iterable)
    return List(frame.heap, tuple(items) if isinstance(items, tuple) else items)


@model("builtins", "tuple")
def _tuple(frame: Frame, iterable: Value = (), /) -> Value:
    items = iteration.items_of(frame, iterable)
    return tuple(items) if isinstance(items, tuple) else items


@model("builtins", "set frozenset")
def _set(frame: Frame, iterable: Value = (), /) -> Value:
    return make_set(frame, iteration.items_of(frame, iterable))


@model("collections", "deque")
def _deque(frame: Frame, iterable: Value = (), maxlen: Value = None) -> Value:
    return List(frame.heap, some_of(frame.heap, iteration.items_of(frame, iterable)), _DEQUE)


@model(_LIST, "__init__", on=List)
def _initialise(frame: Frame, owner: List, iterable: Value = (), /) -> None:
    owner.replace(frame.heap, iteration.items_of(frame, iterable))


@model(f"{_LIST} {_DEQUE}", "append", on=List)
@model(_DEQUE, "appendleft", on=List)
@model(_SET, "add", on=List)
def _append(frame: Frame, owner: List, item: Value, /) -> None:
    extend(frame.heap, owner, (item,))


@model(f"{_LIST} {_DEQUE}", "extend", on=List)
@model(_SET, "update", on=List)
def _extend(frame: Frame, owner: List, iterable: Value, /) -> None:
    extend(frame.heap, owner, iteration.items_of(frame, iterable))


@model(_LIST, "insert", on=List)
def _insert(frame: Frame, owner: List, index: Value, item: Value, /) -> None:
    set_item(frame, owner, slice(index, index), (item,))


@model(f"{_LIST} {_DEQUE} {_SET}", "pop popleft __delitem__", on=List)
def _pop(frame: Frame, owner: List, index: Value = -1, /) -> Value:
    index = ANY_INT if owner.kind == _SET else subscripts.as_index(frame, index)
    item = subscripts.get_item(frame, owner, index)
    set_item(frame, owner, index, NOTHING)
    return item


@model(f"{_LIST} {_DEQUE} {_SET}", "remove discard", on=List)
def _remove(frame: Frame, owner: List, item: Value, /) -> None:
    set_item(frame, owner, _index(frame, owner, item), NOTHING)


@model(f"{_LIST} {_DEQUE} {_SET}", "clear", on=List)
def _clear(frame: Frame, owner: List, /) -> None:
    owner.replace(frame.heap, ())


@model(f"{_LIST} {_DEQUE} {_SET}", "copy", on=List)
def _copy(frame: Frame, owner: List, /) -> Value:
    return List(frame.heap, owner.items, owner.kind)


@model(_LIST, "reverse", on=List)
def _reverse(frame: Frame, owner: List, /) -> None:
    owner.replace(frame.heap, reverse(owner.items))


def reverse(items: Items) -> Items:
    if isinstance(items, tuple):
        return items[::-1]
    return Repeated(items.element, items.is_filled, items.length, items.last, items.first)


@model(_LIST, "sort", on=List)
def _sort(frame: Frame, owner: List, /, *, key: Value = None, reverse: Value = False) -> None:
    owner.replace(frame.heap, sort(frame.heap, owner.items, key, reverse))


def sort(heap: Heap, items: Items, key: Value, is_reversed: Value) -> Items:
    if isinstance(items, tuple) and key is None and type(is_reversed) is bool:
        texts = [item for item in items if type(item) is str]
        numbers = [item for item in items if isinstance(item, int | float)]
        if len(items) in (len(texts), len(numbers)):
            return (*sorted(texts, reverse=is_reversed), *sorted(numbers, reverse=is_reversed))
    return summarise(heap, items)


@model(f"{_LIST} builtins.tuple", "index")
def _index(frame: Frame, owner: Value, item: Value, /) -> Value:
    items = iteration.items_of(frame, owner)
    for at, each in enumerate(items if isinstance(items, tuple) else ()):
        if (is_equal := comparisons.equals(frame, each, item)) is not False:
            return at if is_equal is True else ANY_INT
    return ANY_INT


@model("builtins.tuple", "numel")
def _count_elements(frame: Frame, size: Value, /) -> Value:
    count: Value = 1 if type(size) is Size else ANY_INT
    for each in size if type(size) is Size else ():
        count = operators.binary(frame, "mul", count, each)
    return count


@model("builtins.tuple", "_replace", on=Record)
def _replace(frame: Frame, record: Record, /, **changes: Value) -> Value:
    items = (changes.get(name, item) for name, item in zip(record.fields, record, strict=True))
    return Record.of(items, record.fields, record.cls)


@model("builtins.tuple", "_asdict", on=Record)
def _as_dict(frame: Frame, record: Record, /) -> Value:
    return Dict(frame.heap, Entries(dict(zip(record.fields, record, strict=True))))


model(_LIST, "__getitem__")(lambda frame, owner, index: subscripts.get_item(frame, owner, index))
model(_LIST, "__setitem__")(
    lambda frame, owner, at, item: subscripts.set_item(frame, owner, at, item)
)
model(_LIST, "__len__")(lambda frame, owner: iteration.length_of(frame, owner))
model(_LIST, "__iter__")(lambda frame, owner: iteration.iterator(frame, owner))
returns(f"{_LIST} builtins.tuple", "count", ANY_INT)
returns(_SET, "union intersection difference issubset issuperset isdisjoint", UNKNOWN)
