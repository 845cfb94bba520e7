"""What holds for an expression in every run of the program, and so may become its type.

Facts have dtypes and ranks, and no sizes. They are plain data, which is cached as text.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from typedtorch.dtypes import DTypes

# The line and column at which an expression starts, and those at which it ends.
Span: TypeAlias = tuple[int, int, int, int]


class Fact(NamedTuple):
    """A "tuple" lists its `items`. The "repeated" tuple and the "list" have one that fits all."""

    kind: Literal["tensor", "array", "dtype", "number", "tuple", "repeated", "list"]
    # Empty if unknown. For a number, these are names such as "int".
    dtypes: DTypes = frozenset()
    rank: int | None = None
    items: tuple[Fact | None, ...] = ()
    # "one": it has one of `dtypes`, and we cannot tell which.
    # "each": the function's annotations let a caller bring about each of them.
    # "unlike": as "one", and it is not always the one that a type variable stands for.
    # "filled": it has the dtype unless it was made from an empty list.
    certainty: Literal["one", "each", "unlike", "filled"] = "one"
    # The parameter whose annotation says what the dtype is.
    like: str = ""
    # Whether it may also be None.
    is_optional: bool = False

    @property
    def has_markers(self) -> bool:
        """Whether it says more than that there is a tensor."""
        is_known = bool(self.dtypes or self.like) or self.rank is not None
        return is_known or any(item.has_markers for item in self.items if item)


def join_facts(first: Fact | None, second: Fact | None) -> Fact | None:
    """None stands for a value of which nothing is known."""
    if first == second or first is None or second is None:
        return first and second
    if first.kind != second.kind or len(first.items) != len(second.items):
        return None
    is_known = first.dtypes and second.dtypes and first.certainty == second.certainty
    return Fact(
        first.kind,
        first.dtypes | second.dtypes if is_known else frozenset(),
        first.rank if first.rank == second.rank else None,
        tuple(map(join_facts, first.items, second.items)),
        first.certainty,
        is_optional=first.is_optional or second.is_optional,
    )


def encode(facts: Mapping[Span, Fact]) -> str:
    spans: defaultdict[Fact, list[Span]] = defaultdict(list)
    for span in sorted(facts):
        spans[facts[span]].append(span)
    return json.dumps(list(spans.items()), separators=(",", ":"), default=sorted) if facts else ""


def decode(text: str) -> dict[Span, Fact]:
    groups = ((_fact(fields), spans) for fields, spans in json.loads(text or "[]"))
    return {tuple(span): fact for fact, spans in groups for span in spans}


def _fact(fields: list[Any]) -> Fact:
    kind, dtypes, rank, items, *rest = fields
    return Fact(kind, frozenset(dtypes), rank, tuple(each and _fact(each) for each in items), *rest)
