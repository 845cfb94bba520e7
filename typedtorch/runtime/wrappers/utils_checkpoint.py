"""Wrappers for `torch.utils.checkpoint`, which rewinds only the global state before it recomputes.

They take torch's own parameters, and also repeat the draws of ops that are given a generator.
"""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.utils.checkpoint
from torch import Generator
from torch.compiler import is_compiling
from torch.overrides import TorchFunctionMode

from typedtorch.runtime import replay
from typedtorch.runtime.blocks import generator_for_draw
from typedtorch.runtime.torch_internals.annotations import never_compile_alone
from typedtorch.runtime.torch_internals.dispatch import function_modes
from typedtorch.runtime.torch_internals.recomputation import current_position
from typedtorch.runtime.torch_internals.scripting import never_compiled

__all__ = ["checkpoint", "checkpoint_sequential"]

_Function = Callable[..., Any]


class _GeneratorWatcher(TorchFunctionMode):
    """Records each generator that a function of torch is given, or replays it in a recomputation.

    A `use_generator` block would do too, but costs each op several times as much, and makes some
    choose other kernels.
    """

    def __torch_function__(
        self, func: _Function, types: object, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        # The few functions that take a generator by position take it last.
        if args and isinstance(args[-1], Generator):
            return func(*args[:-1], _for_draw(func, args[-1]), **kwargs)
        if isinstance(kwargs.get("generator"), Generator):
            kwargs = {**kwargs, "generator": _for_draw(func, kwargs["generator"])}
        return func(*args, **kwargs)


@never_compiled
def _for_draw(func: _Function, generator: Generator) -> Generator:
    for checkpoint in current_position().checkpoints:
        # One of torch's own may be nested in ours.
        replay.reopen_in_recomputation(checkpoint, _watching)
    name = f"a call of {getattr(func, '__name__', func)}"
    return generator_for_draw(name, generator, generator.device)


def _watching() -> AbstractContextManager[object]:
    # A second watcher would record each draw twice.
    is_watched = any(isinstance(mode, _GeneratorWatcher) for mode in function_modes())
    return nullcontext() if is_watched else _GeneratorWatcher()


@never_compile_alone
def _run_watched(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    # A draw from a generator cannot be compiled, so Dynamo then leaves the whole call to Python.
    if is_compiling():
        return function(*args, **kwargs)
    with _watching():
        return function(*args, **kwargs)


def _watched(function: _Function) -> _Function:
    return functools.partial(_run_watched, function)


def _checkpoint(original: _Function) -> _Function:
    @never_compile_alone
    def checkpoint(function: _Function | None = None, *args: Any, **kwargs: Any) -> Any:
        if function is not None:
            return original(_watched(function), *args, **kwargs)
        # From torch 2.14 on, this makes a decorator.
        decorate = original(*args, **kwargs)
        return lambda function: decorate(functools.wraps(function)(_watched(function)))

    return checkpoint


def _checkpoint_sequential(original: _Function) -> _Function:
    def checkpoint_sequential(functions: Any, *args: Any, **kwargs: Any) -> Any:
        steps = functions.children() if isinstance(functions, torch.nn.Sequential) else functions
        return original([_watched(step) for step in steps], *args, **kwargs)

    return checkpoint_sequential


_WRAP = {"checkpoint": _checkpoint, "checkpoint_sequential": _checkpoint_sequential}


def rewrap(wrapper: _Function, replacement: _Function) -> _Function:
    return _WRAP[wrapper.__name__](replacement)


def _wrap_torchs(name: str) -> _Function:
    original = getattr(torch.utils.checkpoint, name)
    wrapper = _WRAP[name](original)
    wrapper.__qualname__, wrapper.__doc__ = name, original.__doc__
    vars(wrapper)["__wrapped__"] = original
    return wrapper


checkpoint = _wrap_torchs("checkpoint")
checkpoint_sequential = _wrap_torchs("checkpoint_sequential")
