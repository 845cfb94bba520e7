"""Tests of values against types, written in the plain Python that torch.compile can trace.

A mismatch is the tail of an error message, such as `[1]["ids"]: expected Int64, got Float32`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Proxy

from typedtorch.runtime.tensor_types import MARKER_NAMES, SizedShape, has_sizes

# For each type variable met so far in one call, the dtype or rank that it stands for.
Bindings = dict[str, object]


@dataclass(eq=False)
class Matcher:
    """Admits the instances of `classes`. Subclasses also look at what is inside."""

    expected: str
    classes: tuple[type, ...]

    def mismatch(self, value: Any, bindings: Bindings) -> str | None:
        if isinstance(value, self.classes):
            return self.mismatch_inside(value, bindings)
        return self.refuse(value)

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        return None

    def refuse(self, value: object) -> str | None:
        # Under torch.fx there are no values yet.
        if isinstance(value, Proxy):
            return None
        return f": expected {self.expected}, got {_describe(value)}"


class IntMatcher(Matcher):
    """Refuses a bool, from which torch would make a tensor of another dtype."""

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        return self.refuse(value) if isinstance(value, bool) else None


@dataclass(eq=False)
class LiteralMatcher(Matcher):
    value: object

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        if type(value) is type(self.value) and value == self.value:
            return None
        return f": expected {self.expected}, got {value!r}"


@dataclass(eq=False)
class Variable:
    """A type variable: `key` tells apart two of the same name."""

    name: str
    key: str


@dataclass(eq=False)
class DTypeMatcher(Matcher):
    """Admits `torch.dtype` objects."""

    dtypes: frozenset[torch.dtype]
    variable: Variable | None

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        if value not in self.dtypes:
            return f": expected {self.expected}, got {_marker_name(value)}"
        if self.variable is not None:
            bound = bindings.setdefault(self.variable.key, value)
            if bound != value:
                return _conflict(self.variable, _marker_name(bound), _marker_name(value))
        return None


@dataclass(eq=False)
class ShapeMatcher:
    expected: str
    ranks: frozenset[int] | None
    sizes: tuple[SizedShape, ...]
    variable: Variable | None

    def mismatch(self, tensor: torch.Tensor, bindings: Bindings) -> str | None:
        rank = tensor.ndim
        if self.ranks is not None and rank not in self.ranks:
            return f": expected {self.expected}, got Rank{rank}"
        if self.sizes and not has_sizes(tensor, self.sizes):
            return f": expected {self.expected}, got shape {_shape(tensor)}"
        if self.variable is not None:
            bound = bindings.setdefault(self.variable.key, rank)
            if bound != rank:
                return _conflict(self.variable, f"Rank{bound}", f"Rank{rank}")
        return None


@dataclass(eq=False)
class TensorMatcher(Matcher):
    dtype: DTypeMatcher
    shape: ShapeMatcher | None

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        found = self.dtype.mismatch_inside(value.dtype, bindings)
        if found is None and self.shape is not None:
            return self.shape.mismatch(value, bindings)
        return found


@dataclass(eq=False)
class UnionMatcher(Matcher):
    options: tuple[Matcher, ...]

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        near_misses = []
        for option in self.options:
            if isinstance(value, option.classes):
                trial = bindings.copy()
                found = option.mismatch_inside(value, trial)
                if found is None:
                    bindings.update(trial)
                    return None
                near_misses.append(found)
        return near_misses[0] if len(near_misses) == 1 else self.refuse(value)


@dataclass(eq=False)
class TupleMatcher(Matcher):
    items: tuple[Matcher, ...]

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        if len(value) != len(self.items):
            return f": expected a tuple of length {len(self.items)}, got length {len(value)}"
        for index, item in enumerate(self.items):
            found = item.mismatch(value[index], bindings)
            if found is not None:
                return f"[{index}]{found}"
        return None


@dataclass(eq=False)
class CollectionMatcher(Matcher):
    item: Matcher

    def mismatch_inside(self, value: Iterable[object], bindings: Bindings) -> str | None:
        for index, item in enumerate(value):
            found = self.item.mismatch(item, bindings)
            if found is not None:
                return f"[{index}]{found}"
        return None


@dataclass(eq=False)
class MappingMatcher(Matcher):
    key: Matcher
    item: Matcher

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        for key, item in value.items():
            found = self.key.mismatch(key, bindings)
            if found is not None:
                return f" has the key {_quote(key)}{found}"
            found = self.item.mismatch(item, bindings)
            if found is not None:
                return f"[{_quote(key)}]{found}"
        return None


@dataclass(eq=False)
class RecordMatcher(Matcher):
    """Admits a dataclass or a named tuple."""

    fields: dict[str, Matcher] = field(default_factory=dict)

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        for name, matcher in self.fields.items():
            # A dataclass need not have set a field that is left out of its `__init__`.
            found = hasattr(value, name) and matcher.mismatch(getattr(value, name), bindings)
            if found:
                return f".{name}{found}"
        return None


@dataclass(eq=False)
class TypedDictMatcher(RecordMatcher):
    """Its fields are filled in later, as they may name it."""

    required: list[str] = field(default_factory=list)

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        for name, matcher in self.fields.items():
            if name in value:
                found = matcher.mismatch(value[name], bindings)
                if found is not None:
                    return f"[{_quote(name)}]{found}"
            elif name in self.required:
                return f"[{_quote(name)}]: expected {matcher.expected}, got no such key"
        return None


@dataclass(eq=False)
class AliasMatcher(Matcher):
    """Stands for a `type` statement. Its target is filled in later, as it may name the alias."""

    target: Matcher

    def mismatch_inside(self, value: Any, bindings: Bindings) -> str | None:
        return self.target.mismatch(value, bindings)


def _conflict(variable: Variable, earlier: str, actual: str) -> str:
    return f": expected {earlier} (what {variable.name} already stands for), got {actual}"


def _marker_name(dtype: Any) -> str:
    return MARKER_NAMES.get(dtype, str(dtype))


def _shape(tensor: torch.Tensor) -> str:
    """A size that torch.compile holds as a symbol is spelled as its number."""
    return str(tuple([operator.index(size) for size in tensor.shape]))


def _quote(key: object) -> str:
    return f'"{key}"' if isinstance(key, str) else repr(key)


def _describe(value: object) -> str:
    if isinstance(value, torch.Tensor):
        return f"{type(value).__name__}[{_marker_name(value.dtype)}, Rank{value.ndim}]"
    return "None" if value is None else type(value).__name__
