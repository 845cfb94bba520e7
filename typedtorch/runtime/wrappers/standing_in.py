"""The one mechanism behind the wrappers."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, TypeVar, cast

import torch
from torch import Generator, Tensor

from typedtorch.runtime.generators import use_generator
from typedtorch.runtime.torch_internals.scripting import is_exporting, never_compiled, script_as

_Function = TypeVar("_Function", bound=Callable[..., Any])


def with_generator(original: Callable[..., Any], name: str, position: int = sys.maxsize) -> Any:
    """`original`, also taking `generator` by keyword or as the argument at `position`."""

    def wrapper(*args: Any, generator: Generator | None = None, **kwargs: Any) -> Any:
        if generator is None:
            if len(args) != position + 1:
                return original(*args, **kwargs)
            if args[-1] is None:
                return original(*args[:-1], **kwargs)
            args, generator = args[:-1], args[-1]
        return _call_drawing_from(generator, original, name, args, kwargs)

    # Dynamo caches, and limits recompilations, per code object.
    wrapper.__code__ = wrapper.__code__.replace(co_name=name)
    wrapper.__name__ = wrapper.__qualname__ = name
    return wrapper


def stands_in_for(original: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Make a definition the signature, and the TorchScript source, of `original` with a generator.

    Python calls go straight to `original`, so without a generator they behave exactly as it does.
    """

    def decorate(definition: _Function) -> _Function:
        wrapper = with_generator(original, definition.__name__, _generator_position(definition))
        functools.update_wrapper(wrapper, definition)
        wrapper.__doc__ = original.__doc__
        script_as(wrapper, definition)
        return cast(_Function, wrapper)

    return decorate


def _generator_position(function: Callable[..., Any]) -> int:
    code = inspect.unwrap(function).__code__
    positional = code.co_varnames[: code.co_argcount]
    return positional.index("generator") if "generator" in positional else sys.maxsize


def adapters_of(wrappers: ModuleType, module: ModuleType) -> dict[str, Callable[[Any], object]]:
    """For each function in `wrappers`, what to show for the value that torch's `module` has now.

    A function with which somebody has replaced torch's is wrapped in turn, by the `rewrap` of
    `wrappers` if it has one. Any other replacement, such as a mock, is shown as it is.
    """
    rewrap = getattr(wrappers, "rewrap", _rewrap)

    def adapt(wrapper: Callable[..., Any], original: object, value: Any) -> object:
        if value is original:
            return wrapper
        if inspect.isroutine(value) or isinstance(value, functools.partial):
            return functools.update_wrapper(rewrap(wrapper, value), wrapper)
        return value

    return {
        name: functools.partial(adapt, getattr(wrappers, name), getattr(module, name))
        for name in wrappers.__all__
    }


def _rewrap(wrapper: Callable[..., Any], replacement: Callable[..., Any]) -> Any:
    return with_generator(replacement, wrapper.__name__, _generator_position(wrapper))


def factories_beside(tensor: Tensor, generator: Generator | None) -> AbstractContextManager[object]:
    """Move the draws that torch always makes on the CPU to the device of `tensor`, if need be."""
    if isinstance(generator, Generator) and generator.device.type == tensor.device.type != "cpu":
        return tensor.device
    return nullcontext()


def refuse_in_script(generator: Generator | None) -> None:
    if generator is not None:
        raise RuntimeError(
            "TorchScript cannot pass a generator to this op; "
            "call the scripted code inside `with use_generator(generator):`"
        )


@never_compiled
def _call_drawing_from(
    generator: Generator, original: Callable[..., Any], name: str, args: Any, kwargs: dict[str, Any]
) -> Any:
    is_symbolic = any(isinstance(value, torch.fx.Proxy) for value in (*args, *kwargs.values()))
    is_traced = torch.jit.is_tracing()
    if is_symbolic or is_traced or is_exporting():
        raise RuntimeError(
            f"a traced graph cannot keep the generator given to {name}; "
            "trace without it, and call the result inside `with use_generator(generator):`"
        )
    with use_generator(generator):
        return original(*args, **kwargs)
