"""Lists and dicts. Each keeps its whole content in one cell, which is replaced and never edited."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, cast

from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    ANY_TEXT,
    CONSTANT_TYPES,
    NOTHING,
    UNKNOWN,
    DType,
    Items,
    Library,
    Value,
)
from typedtorch.analysis.values.heap import Heap, Owner
from typedtorch.analysis.values.objects import OPEN, Class, Function, Instance

CONTENT: Final = "<content>"


class Entries:
    """The content of a dict.

    The keys in `optional` may be missing. Unless `rest` is NOTHING, there may be further keys,
    among `rest_key`, whose values it admits.
    """

    __slots__ = ("known", "optional", "rest", "rest_key")

    def __init__(
        self,
        known: dict[Value, Value],
        optional: frozenset[Value] = frozenset(),
        rest: Value = NOTHING,
        rest_key: Value = UNKNOWN,
    ) -> None:
        self.known = known
        self.optional = optional
        self.rest = rest
        self.rest_key = rest_key

    @property
    def is_exact(self) -> bool:
        return self.rest is NOTHING and not self.optional

    def with_entry(self, key: Value, value: Value) -> Entries:
        return Entries({**self.known, key: value}, self.optional - {key}, self.rest, self.rest_key)

    def mapped(self, change: Callable[[Value], Value]) -> Entries:
        known = {key: change(value) for key, value in self.known.items()}
        rest = NOTHING if self.rest is NOTHING else change(self.rest)
        return Entries(known, self.optional, rest, self.rest_key)

    def without(self, key: Value) -> Entries:
        known = {other: value for other, value in self.known.items() if other != key}
        return Entries(known, self.optional - {key}, self.rest, self.rest_key)


ANY_ENTRIES: Final = Entries({}, rest=UNKNOWN)


class Container(Owner):
    """`kind` is the name of its class. `aliases` are the containers that it may be."""

    __slots__ = ("aliases", "kind")

    def __init__(self, heap: Heap, content: Items | Entries, kind: str) -> None:
        self.heap = heap
        self.born = heap.clock
        self.slots = {CONTENT: content}
        self.kind = kind
        self.aliases: tuple[Container, ...] = ()

    def replace(self, heap: Heap, content: Items | Entries) -> None:
        heap.write(self, CONTENT, content)
        unknown = ANY_ENTRIES if isinstance(self, Dict) else ANY_ITEMS
        for alias in self.aliases:
            if alias.slots[CONTENT] is not unknown:
                alias.replace(heap, unknown)


class List(Container):
    """A list, set, deque or iterator."""

    __slots__ = ()

    def __init__(self, heap: Heap, items: Items, kind: str = "builtins.list") -> None:
        super().__init__(heap, items, kind)

    @property
    def items(self) -> Items:
        return cast(Items, self.slots[CONTENT])


class Generator(List):
    """An iterator whose body has not run until its items are first asked for."""

    __slots__ = ("start",)

    def __init__(self, heap: Heap, start: Callable[..., Items]) -> None:
        super().__init__(heap, ANY_ITEMS, ITERATOR)
        self.start = start
        self.slots[UNSTARTED] = True


ITERATOR: Final = "builtins.iterator"
UNSTARTED: Final = "<unstarted>"
# Set on an iterator from which any number of items have been taken.
USED: Final = "<used>"


class Dict(Container):
    """`factory` makes the missing values of a `defaultdict`."""

    __slots__ = ("factory",)

    def __init__(self, heap: Heap, entries: Entries, kind: str = "builtins.dict") -> None:
        super().__init__(heap, entries, kind)
        self.factory: Value = None

    @property
    def entries(self) -> Entries:
        return cast(Entries, self.slots[CONTENT])


class Namespace(Dict):
    """The dict that `vars()` gives: a view of the cells of an instance or a scope."""

    __slots__ = ("owner",)

    def __init__(self, heap: Heap, owner: Owner) -> None:
        super().__init__(heap, ANY_ENTRIES)
        self.owner = owner

    @property
    def entries(self) -> Entries:
        slots = self.owner.slots
        known: dict[Value, Value] = {key: slots[key] for key in slots if key[:1] != "<"}
        return Entries(known, rest=UNKNOWN if OPEN in slots else NOTHING, rest_key=ANY_TEXT)

    def replace(self, heap: Heap, content: Items | Entries) -> None:
        assert isinstance(content, Entries)
        for key in self.entries.known | content.known:
            if type(key) is str:
                heap.write(self.owner, key, content.known.get(key, content.rest))
        if content.rest is not NOTHING:
            heap.write(self.owner, OPEN, True)


def is_key(value: Value) -> bool:
    """Whether `value` is known well enough to be told from every other key."""
    if type(value) in CONSTANT_TYPES or type(value) in (Library, Class, Function):
        return True
    if type(value) is DType:
        return value.dtypes is not None and len(value.dtypes) == 1
    if type(value) is Instance:
        return value.is_singleton
    return isinstance(value, tuple) and all(map(is_key, value))
