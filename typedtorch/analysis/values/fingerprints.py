"""Tells whether two calls are given the same, and makes the one's result anew for the other."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any, Final, TypeVar, cast

from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    CONSTANT_TYPES,
    Device,
    DType,
    Items,
    Library,
    Number,
    OpenSize,
    Record,
    Repeated,
    Size,
    Union,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.devices import GPU_COUNT, HAS_GPU, LACKS_GPU
from typedtorch.analysis.values.heap import Heap, Owner
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.rules.sizes import Numbering, Renaming, Symbolic
from typedtorch.rules.values import ArrayValue, TensorValue

_MOST_LEVELS: Final = 3
_UNCHANGING: Final = CONSTANT_TYPES | {Device, DType, Library, range, object, type(...)}
_Facts = TypeVar("_Facts", TensorValue, ArrayValue)


class Unrepeatable(Exception):
    """A call made or could read more than a memo can hold."""


class Fingerprint:
    """Tensors and plain containers are `described` in the key. It names the `shared` values."""

    def __init__(self, values: Iterable[Value], conditions: object) -> None:
        self.described: list[Value] = []
        self.shared: list[Value] = []
        self.sizes = Numbering()
        self.key = conditions, *(self._key(each, 0) for each in values)

    def _key(self, value: Value, level: int) -> object:
        kind = type(value)
        if kind in _UNCHANGING:
            return kind, value
        match value:
            case Tensor():
                self.described.append(value)
                sites = value.dtype_site, value.shape_site, value.device_site
                roles = value.is_parameter, value.is_leaf, value.is_constant, value.is_presumed
                state = value.device, value.requires_grad, value.is_no_scalar, bool(value.aliases)
                meaning = value.meaning and (value.meaning.kind, value.meaning.largest)
                return self._facts(value), state, sites, roles, meaning, value.layout
            case Array():
                self.described.append(value)
                return (
                    self._facts(value),
                    value.facts.is_scalar,
                    value.facts.value,
                    value.dtype_site,
                )
            case Unknown():
                return kind, value.cause, value.stand_in and self._key(value.stand_in, level)
            case Number() if value not in (HAS_GPU, LACKS_GPU, GPU_COUNT):
                return value.kinds, self.sizes.of(value.size), value.is_free, value.least
            case tuple() if kind is not Record and level < _MOST_LEVELS:
                return kind, *(self._key(each, level + 1) for each in value)
            case Union() if level < _MOST_LEVELS:
                return kind, self._key(value.members, level)
            case Repeated() if level < _MOST_LEVELS:
                lengths = self.sizes.of_shape((value.length, value.usual_length))
                items = self._key((value.element, value.first, value.later, value.last), level)
                return items, lengths, value.is_filled
            case List(items=items) if kind is List and level < _MOST_LEVELS:
                self.described.append(value)
                return value.kind, len(value.slots), self._key(items, level)
            case Dict(entries=entries, factory=None) if (
                kind is Dict and entries.is_exact and level < _MOST_LEVELS
            ):
                self.described.append(value)
                known = entries.known
                return value.kind, self._key(tuple(known), 0), self._key((*known.values(),), level)
        self.shared.append(value)
        return id(value)

    def _facts(self, value: Tensor | Array) -> object:
        known = filter(None, (value.facts, value.if_filled))
        return tuple((each.dtypes, self.sizes.of_shape(each.shape)) for each in known)


class Replica:
    """Copies what was made since `born`, and puts its stand-in for any older value that has one."""

    def __init__(
        self, heap: Heap, born: int, stand_ins: dict[Value, Value], renaming: Renaming
    ) -> None:
        self._heap, self._born, self._copies, self._renaming = heap, born, stand_ins, renaming

    def of(self, value: Value) -> Value:
        if type(value) in _UNCHANGING or value is ANY_TEXT:
            return value
        match value:
            case Owner() | Array() if value in self._copies:
                return self._copies[value]
            case Owner() if value.born < self._born or value.heap is not self._heap:
                return value
            case Tensor() | Instance(is_module=False, is_singleton=False):
                return self._of_owner(value)
            case List() | Dict() if type(value) in (List, Dict):
                return self._of_owner(value)
            case TensorValue():
                return self._of_facts(value)
            case Array():
                array = Array(self._of_facts(value.facts), value.dtype_site)
                array.if_filled = value.if_filled and self._of_facts(value.if_filled)
                return array
            case Unknown(stand_in=Tensor() as stand_in):
                return Unknown(value.cause, cast(Tensor, self.of(stand_in)))
            case Number(size=Symbolic() as size):
                renamed = self._renaming.of(size)
                return Number(
                    value.kinds, renamed if type(renamed) is Symbolic else None, value.is_free
                )
            case Unknown() | Number():
                return value
            case Record():
                return Record.of(map(self.of, value), value.fields, value.cls)
            case tuple() | Repeated():
                return self._of_items(value)
            case OpenSize():
                return OpenSize(self._renaming.of_shape(value.shape))
            case Union():
                return Union(tuple(map(self.of, value.members)))
            case Entries():
                return value.mapped(self.of)
        raise Unrepeatable

    def _of_owner(self, owner: Tensor | Instance | List | Dict) -> Value:
        made = self._copies[owner] = copy(owner)
        made.born = self._heap.clock
        made.slots = {name: self.of(each) for name, each in owner.slots.items()}
        if isinstance(made, Tensor):
            made.node = None
            made.if_filled = made.if_filled and self._of_facts(made.if_filled)
            older = (each for each in made.all_aliases() if each.born < self._born)
            made.aliases = tuple(cast(Tensor, self.of(each)) for each in older)
        else:
            made.aliases = cast(Any, tuple(map(self.of, made.aliases)))
        return made

    def _of_items(self, items: Items) -> Items:
        if isinstance(items, tuple):
            return (Size if type(items) is Size else tuple)(map(self.of, items))
        made = copy(items)
        made.element, made.first, made.last = map(self.of, (items.element, items.first, items.last))
        made.length = self._renaming.of(items.length)
        made.usual_length, made.source = self._renaming.of(items.usual_length), None
        return made

    def _of_facts(self, facts: _Facts) -> _Facts:
        shape = self._renaming.of_shape(facts.shape)
        return facts if shape == facts.shape else replace(facts, shape=shape)
