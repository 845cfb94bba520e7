"""Runs a function's body inside a context manager, even if the body is suspended and resumed."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

_Function = Callable[..., Any]
_Context = Callable[[], AbstractContextManager[object]]


def covered(function: _Function, context: _Context) -> _Function:
    """A function of the same kind. A generator leaves `context()` at each `yield`."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        with context():
            return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with context():
            return await function(*args, **kwargs)

    # In both generators, closing reaches the body as a thrown `GeneratorExit`.
    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        body = function(*args, **kwargs)
        resume, given = body.send, None
        while True:
            try:
                with context():
                    item = resume(given)
            except StopIteration as stop:
                return stop.value
            try:
                resume, given = body.send, (yield item)
            except BaseException as error:
                resume, given = body.throw, error

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        body = function(*args, **kwargs)
        resume, given = body.asend, None
        while True:
            try:
                with context():
                    item = await resume(given)
            except StopAsyncIteration:
                return
            try:
                resume, given = body.asend, (yield item)
            except BaseException as error:
                resume, given = body.athrow, error

    kinds: dict[Callable[[object], bool], _Function] = {
        inspect.iscoroutinefunction: coroutine,
        inspect.isgeneratorfunction: generator,
        inspect.isasyncgenfunction: async_generator,
    }
    wrapper = next((wrapper for is_kind, wrapper in kinds.items() if is_kind(function)), plain)
    return functools.wraps(function)(wrapper)
