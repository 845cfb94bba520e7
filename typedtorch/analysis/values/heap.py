"""Mutable state, with a trail by which the writes of one arm of a branch can be undone."""

from __future__ import annotations

from typing import TypeAlias

from typedtorch.analysis.values.atoms import NOTHING, Value


class Owner:
    """Anything that has cells: a scope, a container, an instance or a tensor."""

    __slots__ = ("born", "heap", "slots")

    def __init__(self, heap: Heap, slots: dict[str, Value]) -> None:
        self.heap = heap
        self.born = heap.clock
        self.slots = slots


Cell: TypeAlias = tuple[Owner, str]
Writes: TypeAlias = dict[Cell, Value]
History: TypeAlias = list[tuple[Cell, Value]]


class Heap:
    """The state of one run. What belongs to another heap, as an imported module does, is borrowed.

    Only owners born before `horizon` are trailed, since no other arm can reach the younger ones.
    """

    __slots__ = ("borrowed", "clock", "guarded", "horizon", "published", "trail", "undone")

    def __init__(self) -> None:
        self.trail: History = []
        self.clock = 0
        self.horizon = 0
        # What each borrowed cell held before this run.
        self.borrowed: Writes = {}
        # The clock when the innermost `try` began, or 0. Its handlers may see any earlier value of
        # a cell, so what has left the trail is kept, and what older owners may hold is trailed.
        self.guarded = 0
        self.undone: History = []
        self.published = 0

    def write(self, owner: Owner, key: str, value: Value) -> None:
        slots = owner.slots
        if owner.born < self.horizon or owner.born < self.published or owner.heap is not self:
            cell, old = (owner, key), slots.get(key, NOTHING)
            self.trail.append((cell, old))
            if owner.heap is not self:
                self.borrowed.setdefault(cell, old)
            if owner.born < self.guarded:
                self.published = self.clock = self.clock + 1
        if value is NOTHING:
            slots.pop(key, None)
        else:
            slots[key] = value

    def fork(self) -> int:
        """Trails everything that exists now, and gives the position to rewind to."""
        self.clock += 1
        self.horizon = self.clock
        return len(self.trail)

    def release(self, position: int, born: int) -> None:
        """Keeps for good what has been written since `position` to owners of `born` or later."""
        if self.guarded:
            self.undone += self.trail[position:]
        self.trail[position:] = [
            entry
            for entry in self.trail[position:]
            if entry[0][0].born < born or entry[0][0].heap is not self
        ]

    def writes_since(self, position: int) -> Writes:
        return {cell: read(cell) for cell, _ in self.trail[position:]}

    def rewind(self, position: int) -> None:
        trail = self.trail
        if self.guarded:
            self.undone += (*trail[position:], *self.writes_since(position).items())
        while len(trail) > position:
            put(*trail.pop())

    def give_back(self) -> Writes:
        """Restores the borrowed cells, and returns what this run had made of them."""
        changed = {cell: read(cell) for cell in self.borrowed}
        for cell, old in self.borrowed.items():
            put(cell, old)
        return changed


def read(cell: Cell) -> Value:
    return cell[0].slots.get(cell[1], NOTHING)


def put(cell: Cell, value: Value) -> None:
    """Writes without leaving a trail."""
    if value is NOTHING:
        cell[0].slots.pop(cell[1], None)
    else:
        cell[0].slots[cell[1]] = value
