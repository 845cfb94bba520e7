"""Repeats draws when `torch.utils.checkpoint` recomputes: torch rewinds only the global state."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from torch import Generator

from typedtorch.runtime.torch_internals.dispatch import is_global
from typedtorch.runtime.torch_internals.recomputation import (
    Checkpoint,
    Position,
    current_position,
    wrap_recomputation,
)

_Context = Callable[[], AbstractContextManager[object]]


class _Draw(NamedTuple):
    # The program's generator, and a copy of it from just before the draw.
    source: Generator
    state: Generator


class _Tape:
    """The draws of one checkpointed call."""

    def __init__(self) -> None:
        # By op, because selective checkpointing leaves some ops out of the recomputation.
        self.draws: defaultdict[str, list[_Draw]] = defaultdict(list)
        # They stand in for what was open around the call, such as a `use_generator` block.
        self.contexts: set[_Context] = set()

    def replaying(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def recompute(*args: Any) -> Any:
            recomputation = current_position().recomputation
            _replays[recomputation] = {op: iter(draws) for op, draws in self.draws.items()}
            try:
                with ExitStack() as stack:
                    # The function may seed a generator, which must not take effect a second time.
                    for source in {draw.source for draw in chain(*self.draws.values())}:
                        stack.callback(source.set_state, source.get_state())
                    for context in self.contexts:
                        stack.enter_context(context())
                    return function(*args)
            finally:
                del _replays[recomputation]

        return recompute


_tapes: WeakKeyDictionary[Checkpoint, _Tape] = WeakKeyDictionary()
_replays: dict[FrameType | None, dict[str, Iterator[_Draw]]] = {}


def next_generator(op: str, position: Position, choose: Callable[[], Generator]) -> Generator:
    """The generator for a draw, which is noted for every checkpointed call around it.

    It is the one from `choose`, or in a recomputation a copy of the one that the same draw met.
    """
    if position.recomputation is None:
        source = generator = choose()
    else:
        source, state = _replayed(op, position.recomputation)
        generator = _copy(state)
    for checkpoint in position.checkpoints:
        _tape(checkpoint).draws[op].append(_Draw(source, _copy(generator)))
    return generator


def _replayed(op: str, recomputation: FrameType) -> _Draw:
    draw = next(_replays.get(recomputation, {}).get(op, iter(())), None)
    if draw is None:
        raise RuntimeError(
            f"activation checkpointing cannot replay {op}: "
            "the recomputation draws from a generator where the forward pass did not"
        )
    return draw


def _copy(generator: Generator) -> Generator:
    # torch rewinds a global one itself, and the draws that name no generator depend on its state.
    return generator if is_global(generator) else generator.clone_state()


def reopen_in_recomputation(checkpoint: Checkpoint, context: _Context) -> None:
    _tape(checkpoint).contexts.add(context)


def _tape(checkpoint: Checkpoint) -> _Tape:
    if checkpoint not in _tapes:
        _tapes[checkpoint] = _Tape()
        wrap_recomputation(checkpoint, _tapes[checkpoint].replaying)
    return _tapes[checkpoint]
