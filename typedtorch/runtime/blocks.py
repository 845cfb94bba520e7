"""`use_generator` blocks: which one a draw belongs to, and which generator it then uses."""

import os
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Generator

from typedtorch.runtime import kernels, replay
from typedtorch.runtime.torch_internals.dispatch import (
    Arguments,
    RandomOp,
    RandomOpInterceptor,
    innermost_mode,
    is_global,
)
from typedtorch.runtime.torch_internals.recomputation import OUTSIDE, current_position
from typedtorch.runtime.torch_internals.scripting import never_compiled

# Compiled checkpointing saves and restores the global state through these.
_REWINDING_OPS = frozenset(
    {"run_and_save_rng_state", "run_with_rng_state", "graphsafe_run_with_rng_state"}
)
# The blocks around the running code, outermost first. A new asyncio task starts with a copy.
_enclosing: ContextVar[tuple["Block", ...]] = ContextVar("use_generator", default=())


class Block:
    """One `use_generator` block. It can be entered once."""

    def __init__(self, generators: Sequence[object] = ()) -> None:
        self._generators = _by_device(generators)
        self._opened_at = current_position()
        self.is_open = False

    @never_compiled
    def __enter__(self) -> None:
        self._interceptor = _Interceptor.joined_by(self)
        self.is_open = True
        _enclosing.set((*_open_blocks(), self))

    @never_compiled
    def __exit__(self, *exception: object) -> None:
        self.is_open = False
        _enclosing.set(_open_blocks())
        self._interceptor.leave(self)

    def choose(
        self, op: str, device: torch.device, own: Generator | None = None
    ) -> Generator | None:
        """The generator for the next draw, or None to leave the call as it is."""
        position = current_position()
        if position.recomputation is not self._opened_at.recomputation:
            # The block is around `backward()`, and this draw repeats one made outside any block.
            return None
        generator = replay.next_generator(
            op, position, lambda: own or self._generator_on(device, op)
        )
        for checkpoint in position.checkpoints:
            if checkpoint not in self._opened_at.checkpoints:
                replay.reopen_in_recomputation(checkpoint, Block)
        return generator

    def _generator_on(self, device: torch.device, op: str) -> Generator:
        kind = device.type
        of_kind: dict[int | None, Generator] = {
            at.index: g for at, g in self._generators.items() if at.type == kind
        }
        if len(of_kind) == 1:
            # Like torch, which lets a generator serve any device of its kind.
            return next(iter(of_kind.values()))
        if of_kind and device.index is None:
            device = torch.device(kind, torch.get_device_module(kind).current_device())
        if generator := of_kind.get(device.index) or of_kind.get(None):
            return generator
        wanted = str(device) if of_kind else kind
        raise RuntimeError(
            f"{op} draws on {wanted}, but the generator is on "
            f"{' and '.join(map(str, self._generators))}; make one with seeded(seed, {wanted!r})"
        )


def _open_blocks() -> tuple[Block, ...]:
    # A task may outlive the block in which it was started.
    return tuple(block for block in _enclosing.get() if block.is_open)


def _by_device(generators: Sequence[object]) -> dict[torch.device, Generator]:
    by_device: dict[torch.device, Generator] = {}
    for generator in generators:
        if not isinstance(generator, Generator):
            raise TypeError(
                f"generator must be a torch.Generator, not {type(generator).__name__}; "
                "typedtorch.seeded(seed) makes one"
            )
        if generator.device in by_device:
            raise ValueError(f"got two generators for {generator.device}")
        by_device[generator.device] = generator
    return by_device


def generator_for_draw(op: str, generator: Generator, device: torch.device) -> Generator:
    """The generator to hand to torch for one draw: `generator`, or its replay in a checkpoint."""
    position = current_position()
    if position is OUTSIDE and type(generator) is Generator and generator.device == device:
        return generator
    return Block([generator]).choose(op, device) or generator


class _ThreadState(threading.local):
    # Set while the innermost block runs an op, which other interceptors then see as well.
    is_drawing = False


_thread = _ThreadState()


class _Interceptor(RandomOpInterceptor):
    """Hands each random op of a thread to the innermost block of the task that runs it.

    Blocks share one where they can, or each op would pass through one for every waiting task.
    """

    def __init__(self) -> None:
        self._blocks: dict[Block, None] = {}
        self._process, self._thread = os.getpid(), threading.get_ident()

    @classmethod
    def joined_by(cls, block: Block) -> "_Interceptor":
        interceptor = innermost_mode()
        if not (isinstance(interceptor, cls) and interceptor._is_at_home()):
            interceptor = cls()
            interceptor.__enter__()
        interceptor._blocks[block] = None
        return interceptor

    def leave(self, block: Block) -> None:
        del self._blocks[block]
        if not self._blocks:
            self.__exit__()

    def _is_at_home(self) -> bool:
        return (self._process, self._thread) == (os.getpid(), threading.get_ident())

    def _current_block(self) -> Block | None:
        # A forked DataLoader worker has its own seed; with our copy all workers would draw alike.
        if _thread.is_drawing or self._process != os.getpid():
            return None
        for block in reversed(_enclosing.get()):
            if block in self._blocks:
                return block
        # torch carries interceptors to its own threads, such as autograd's, but not the context.
        return None if self._is_at_home() else next(reversed(self._blocks), None)

    def intercept(self, op: RandomOp, arguments: Arguments) -> Any:
        block = self._current_block()
        if block is None:
            return op.op(**arguments)
        if kernels.is_jagged(arguments):
            # The tensor runs the op on its values, and that call comes here again.
            return NotImplemented
        if op.is_composite and op.with_generator is None:
            return self.run_parts(op, arguments)
        device = kernels.device_of(arguments)
        draws = device.type != "meta" and kernels.draws(op, arguments)
        given = arguments.get("generator")
        own = None if given is None or is_global(given) else given
        generator = block.choose(op.name, device, own) if draws else None
        _thread.is_drawing = True
        try:
            return kernels.run(op, arguments, generator) if generator else op.op(**arguments)
        finally:
            _thread.is_drawing = False

    def intercept_control_flow(self, name: str, run: Callable[..., Any], *args: Any) -> Any:
        if self._current_block() is None:
            return run(*args)
        if name in _REWINDING_OPS:
            raise RuntimeError(
                "activation checkpointing inside torch.compile cannot replay a generator; "
                "checkpoint the compiled function instead, or call it outside use_generator"
            )
        return run(*(self._covering(arg) if callable(arg) else arg for arg in args))

    def _covering(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def covered(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        return covered
