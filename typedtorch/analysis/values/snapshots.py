"""Records the state of all that some values lead to, so that a change to it can be noticed."""

from collections.abc import Iterable
from operator import is_
from typing import Final

from typedtorch.analysis.values.atoms import Repeated, Union, Unknown, Value
from typedtorch.analysis.values.containers import Entries, Namespace
from typedtorch.analysis.values.fingerprints import Unrepeatable
from typedtorch.analysis.values.heap import Cell, Owner, Writes, read
from typedtorch.analysis.values.objects import BoundMethod, Class, Function, Instance, Native
from typedtorch.analysis.values.tensors import Tensor

_HOLDERS: Final = (Owner, tuple, Repeated, Entries, Union, Unknown, BoundMethod, Native)


class Snapshot:
    """Of the scopes around a function it holds only the `cells`, which are those that were read."""

    def __init__(self, roots: Iterable[Value], cells: Iterable[Cell], most: int) -> None:
        self.cells: Writes = {cell: read(cell) for cell in cells}
        self._states: dict[Owner, tuple[Value, ...]] = {}
        pending = [*roots, *self.cells.values()]
        while pending:
            if (most := most - 1) < 0:
                raise Unrepeatable
            value = pending.pop()
            if type(value) is Tensor:
                self._states[value] = tuple(value.slots.values())
            else:
                pending += [each for each in self._visit(value) if isinstance(each, _HOLDERS)]

    def _visit(self, value: Value) -> Iterable[Value]:
        match value:
            case Owner() if value not in self._states:
                state = self._states[value] = tuple(value.slots.values())
                return (*state, *_beside_cells(value))
            case tuple():
                return value
            case Repeated():
                return value.element, value.first, value.last
            case Entries():
                return (*value.known.values(), value.rest)
            case Union():
                return value.members
            case Unknown():
                return (value.stand_in,)
            case BoundMethod():
                return value.callee, value.receiver
            case Native():
                return value.holds
        return ()

    def holds(self) -> bool:
        return all(read(cell) is value for cell, value in self.cells.items()) and all(
            len(owner.slots) == len(state) and all(map(is_, owner.slots.values(), state))
            for owner, state in self._states.items()
        )


def _beside_cells(owner: Owner) -> Iterable[Value]:
    match owner:
        case Instance():
            return (owner.cls,)
        case Class():
            return owner.order
        case Function():
            return owner.defaults.values()
        case Namespace():
            return (owner.owner,)
    return ()
