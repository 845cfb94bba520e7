"""Making generators, and making code that takes none draw from one."""

import operator
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, SupportsIndex

import torch
from torch import Generator

from typedtorch.runtime import kernels, replay
from typedtorch.runtime.torch_internals.dispatch import (
    Arguments,
    RandomOp,
    RandomOpInterceptor,
    is_global,
)
from typedtorch.runtime.torch_internals.recomputation import OUTSIDE, current_position
from typedtorch.runtime.torch_internals.scripting import never_compiled

# Compiled checkpointing saves and restores the global state through these.
_REWINDING_OPS = frozenset(
    {"run_and_save_rng_state", "run_with_rng_state", "graphsafe_run_with_rng_state"}
)


def as_integer(name: str, value: SupportsIndex) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    return operator.index(value)


def seeded(seed: SupportsIndex, device: torch.device | str | int = "cpu") -> Generator:
    """A new generator, in the state that `torch.manual_seed(seed)` gives the global one."""
    value = as_integer("seed", seed)
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"seed must fit in 64 bits, got {value}")
    return Generator(device).manual_seed(value)


@contextmanager
def use_generator(generator: Generator | None, *others: Generator) -> Iterator[None]:
    """Make this thread's random ops draw from `generator` instead of the global state.

    Code that draws on several kinds of device needs one generator for each. An op that is given
    a generator of its own keeps it. With None, the block changes nothing.
    """
    if generator is None and not others:
        yield
    else:
        with _open_block(generator, *others):
            yield


@never_compiled
def _open_block(*generators: object) -> "_Block":
    return _Block(_by_device(*generators))


def generator_for_draw(op: str, generator: Generator, device: torch.device) -> Generator:
    """The generator to hand to torch for one draw: `generator`, or its replay in a checkpoint."""
    position = current_position()
    if position is OUTSIDE and type(generator) is Generator and generator.device == device:
        return generator
    return _Block(_by_device(generator)).choose(op, device) or generator


def _by_device(*generators: object) -> dict[str, Generator]:
    by_device: dict[str, Generator] = {}
    for generator in generators:
        if not isinstance(generator, Generator):
            raise TypeError(
                f"generator must be a torch.Generator, not {type(generator).__name__}; "
                "typedtorch.seeded(seed) makes one"
            )
        if generator.device.type in by_device:
            raise ValueError(f"got two generators for {generator.device.type}")
        by_device[generator.device.type] = generator
    return by_device


class _ThreadState(threading.local):
    # Set while the innermost block runs an op, which outer blocks then see as well.
    is_drawing = False


_thread = _ThreadState()


class _Block(RandomOpInterceptor):
    """One `use_generator` block."""

    def __init__(self, generators: Mapping[str, Generator]) -> None:
        self.generators = generators
        self.opened_at = current_position()
        self.process = os.getpid()

    def intercept(self, op: RandomOp, arguments: Arguments) -> Any:
        # A forked DataLoader worker has its own seed; with our copy all workers would draw alike.
        if _thread.is_drawing or self.process != os.getpid():
            return op.op(**arguments)
        if op.is_composite and op.with_generator is None:
            return self.run_parts(op, arguments)
        device = kernels.device_of(arguments)
        draws = device.type != "meta" and kernels.draws(op, arguments)
        given = arguments.get("generator")
        own = None if given is None or is_global(given) else given
        generator = self.choose(op.name, device, own) if draws else None
        _thread.is_drawing = True
        try:
            return kernels.run(op, arguments, generator) if generator else op.op(**arguments)
        finally:
            _thread.is_drawing = False

    def intercept_control_flow(self, name: str, run: Callable[..., Any], *args: Any) -> Any:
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

    def choose(
        self, op: str, device: torch.device, own: Generator | None = None
    ) -> Generator | None:
        """The generator for the next draw, or None to leave the call as it is."""
        position = current_position()
        if position.recomputation is not self.opened_at.recomputation:
            # The block is around `backward()`, and this draw repeats one made outside any block.
            return None
        if position.recomputation is not None:
            generator = replay.replayed(op, position.recomputation)
        elif own is not None:
            generator = own
        elif device.type in self.generators:
            generator = self.generators[device.type]
        else:
            raise RuntimeError(
                f"{op} draws on {device.type}, but the generator is on "
                f"{' and '.join(self.generators)}; make one with seeded(seed, {device.type!r})"
            )
        replay.record(op, generator, position)
        for checkpoint in position.checkpoints:
            if checkpoint not in self.opened_at.checkpoints:
                replay.reopen_in_recomputation(checkpoint, lambda: _Block({}))
        return generator
