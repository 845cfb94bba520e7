"""Repeats draws when `torch.utils.checkpoint` recomputes: torch rewinds only the global state."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

from torch import Generator

from typedtorch.runtime.torch_internals.recomputation import (
    Checkpoint,
    Position,
    current_position,
    wrap_recomputation,
)


class _Tape:
    """The generator's state before each draw of one checkpointed call."""

    def __init__(self) -> None:
        # By op, because selective checkpointing leaves some ops out of the recomputation.
        self.states: defaultdict[str, list[Generator]] = defaultdict(list)
        # Stands in for a `use_generator` block that was open around the call.
        self.reopen_block: Callable[[], AbstractContextManager[None]] = nullcontext

    def replaying(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def recompute(*args: Any) -> Any:
            recomputation = current_position().recomputation
            _replays[recomputation] = {op: iter(states) for op, states in self.states.items()}
            try:
                with self.reopen_block():
                    return function(*args)
            finally:
                del _replays[recomputation]

        return recompute


_tapes: WeakKeyDictionary[Checkpoint, _Tape] = WeakKeyDictionary()
_replays: dict[FrameType | None, dict[str, Iterator[Generator]]] = {}


def replayed(op: str, recomputation: FrameType) -> Generator:
    """A generator in the state that the same draw met in the forward pass."""
    state = next(_replays.get(recomputation, {}).get(op, iter(())), None)
    if state is None:
        raise RuntimeError(
            f"activation checkpointing cannot replay {op}: "
            "the recomputation draws from a generator where the forward pass did not"
        )
    return state.clone_state()


def record(op: str, generator: Generator, position: Position) -> None:
    """Note a draw that is about to happen, for every checkpointed call around it."""
    for checkpoint in position.checkpoints:
        _tape(checkpoint).states[op].append(generator.clone_state())


def reopen_in_recomputation(
    checkpoint: Checkpoint, block: Callable[[], AbstractContextManager[None]]
) -> None:
    _tape(checkpoint).reopen_block = block


def _tape(checkpoint: Checkpoint) -> _Tape:
    if checkpoint not in _tapes:
        _tapes[checkpoint] = _Tape()
        wrap_recomputation(checkpoint, _tapes[checkpoint].replaying)
    return _tapes[checkpoint]
