"""`@checked`: enforces a function's tensor annotations on every call."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, Final, TypeVar, cast

import torch

from typedtorch.runtime.matcher_builder import MatcherBuilder
from typedtorch.runtime.matchers import Bindings, Matcher
from typedtorch.runtime.torch_internals import annotations as torch_internals

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SWITCH: Final = "TYPEDTORCH_DISABLE_CHECKS"


@torch_internals.never_compile_alone
def checked(function: _Function, /) -> _Function:
    """Check the arguments and the result against those annotations that mention tensors.

    A type variable means the same dtype, or the same rank, throughout one call. A mismatch raises
    `TypeError`. With `TYPEDTORCH_DISABLE_CHECKS=1` in the environment, returns `function` as it is.
    """
    switch = os.environ.get(_SWITCH) or "0"
    if switch not in ("0", "1"):
        raise ValueError(f"{_SWITCH} must be 0 or 1, got {switch!r}")
    return function if switch == "1" else cast(_Function, _decorate(function, sys._getframe(1)))


def _decorate(function: Any, frame: FrameType) -> object:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(cast(Any, _decorate(function.__func__, frame)))
    if not inspect.isroutine(function) or not hasattr(inspect.unwrap(function), "__globals__"):
        raise TypeError(
            f"@checked takes a Python function or method, such as a module's forward; "
            f"got {function!r}"
        )
    original = inspect.unwrap(function)
    template = _make_wrapper(function, _Contract(function, _enclosing_names(original, frame)))
    # torch.compile limits the recompilations of each code object, so wrappers must not share one.
    # `torch.library` looks up postponed annotations in the wrapper's globals.
    code = template.__code__.replace(co_name=original.__name__)
    wrapper = FunctionType(code, original.__globals__, closure=template.__closure__)
    functools.update_wrapper(wrapper, function)
    torch_internals.mark_as_checking(wrapper)
    return wrapper


def _make_wrapper(function: Callable[..., Any], contract: _Contract) -> Callable[..., Any]:
    """The wrappers use no global name, as they are given the globals of `function`."""

    @torch_internals.run_while_compiling
    def _typedtorch_prepare() -> None:
        if not contract.is_prepared:
            contract.prepare()

    def wrapper(*args: object, **kwargs: object) -> object:
        _typedtorch_prepare()
        bindings = contract.check_arguments(args, kwargs)
        return contract.check_result(function(*args, **kwargs), bindings)

    async def async_wrapper(*args: object, **kwargs: object) -> object:
        _typedtorch_prepare()
        bindings = contract.check_arguments(args, kwargs)
        return contract.check_result(await function(*args, **kwargs), bindings)

    return async_wrapper if inspect.iscoroutinefunction(function) else wrapper


def _enclosing_names(function: FunctionType, frame: FrameType | None) -> dict[str, object]:
    """The local names around a definition that its postponed annotations may use."""
    source = " ".join(map(str, function.__annotations__.values()))
    names = {variable.__name__: variable for variable in getattr(function, "__type_params__", ())}
    scopes = function.__qualname__.split(".")[:-1]
    while frame is not None and frame.f_globals is function.__globals__:
        if frame.f_code.co_name.removeprefix("<generic parameters of ").rstrip(">") in scopes:
            names = {name: v for name, v in frame.f_locals.items() if name in source} | names
        frame = frame.f_back
    return names


class _Contract:
    """A function's annotations as matchers, made at its first call when all names exist."""

    def __init__(self, function: Callable[..., Any], local_names: dict[str, object]) -> None:
        self.is_prepared = False
        self._function, self._local_names = function, local_names
        self._name = function.__qualname__.rpartition("<locals>.")[2]

    def prepare(self) -> None:
        scope = inspect.unwrap(self._function).__globals__ | self._local_names
        builder = MatcherBuilder(scope)
        signature = inspect.signature(self._function)
        # The matcher, name, position, keyword and tensor default of each checked parameter.
        named: list[tuple[Matcher, str, int, str | None, object]] = []
        extra_positional = extra_keywords = None
        keywords = set()
        for position, parameter in enumerate(signature.parameters.values()):
            name, kind, default = parameter.name, parameter.kind, parameter.default
            matcher = builder.build_if_about_tensors(parameter.annotation, default)
            if kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                keywords.add(name)
            if matcher is None:
                continue
            if kind is parameter.VAR_POSITIONAL:
                extra_positional = (matcher, name, position)
            elif kind is parameter.VAR_KEYWORD:
                extra_keywords = (matcher, frozenset(keywords))
            else:
                named.append(
                    (
                        matcher,
                        name,
                        sys.maxsize if kind is parameter.KEYWORD_ONLY else position,
                        name if name in keywords else None,
                        default if isinstance(default, torch.Tensor | torch.dtype) else None,
                    )
                )
        self._named = tuple(named)
        self._extra_positional, self._extra_keywords = extra_positional, extra_keywords
        self._result = builder.build_if_about_tensors(signature.return_annotation)
        self.is_prepared = True

    @torch_internals.never_compile_alone
    def check_arguments(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Bindings:
        bindings: Bindings = {}
        for matcher, name, position, keyword, default in self._named:
            if position < len(args):
                value = args[position]
            elif keyword in kwargs:
                value = kwargs[name]
            elif default is not None:
                value = default
            else:
                continue
            mismatch = matcher.mismatch(value, bindings)
            if mismatch is not None:
                raise self._error(name, mismatch)
        if self._extra_positional is not None:
            matcher, name, position = self._extra_positional
            for index, value in enumerate(args[position:]):
                mismatch = matcher.mismatch(value, bindings)
                if mismatch is not None:
                    raise self._error(f"{name}[{index}]", mismatch)
        if self._extra_keywords is not None:
            matcher, own_keywords = self._extra_keywords
            for name, value in kwargs.items():
                mismatch = None if name in own_keywords else matcher.mismatch(value, bindings)
                if mismatch is not None:
                    raise self._error(name, mismatch)
        return bindings

    @torch_internals.never_compile_alone
    def check_result(self, result: object, bindings: Bindings) -> object:
        if self._result is not None:
            mismatch = self._result.mismatch(result, bindings)
            if mismatch is not None:
                raise self._error("result", mismatch)
        return result

    def _error(self, place: str, mismatch: str) -> TypeError:
        return TypeError(f"{self._name}(): {place}{mismatch}")
