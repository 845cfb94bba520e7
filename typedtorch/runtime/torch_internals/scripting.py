"""How a function of ours presents itself to TorchScript and Dynamo."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch

from typedtorch.runtime.torch_internals.annotations import CAN_SKIP_CALLEES, never_compile_alone

_Function = TypeVar("_Function", bound=Callable[..., Any])

_jit_internal: Any = importlib.import_module("torch._jit_internal")
_builtins: Any = importlib.import_module("torch.jit._builtins")

# TorchScript's annotation for "one number, or one per dimension".
BroadcastingList: Any = _jit_internal.BroadcastingList2

# An older torch cannot say.
is_exporting: Callable[[], bool] = getattr(torch.compiler, "is_exporting", lambda: False)


def script_as(function: Any, definition: Callable[..., Any]) -> None:
    """Have TorchScript compile `definition` where `function` is called."""
    function.__prepare_scriptable__ = lambda: definition


def script_as_builtin(function: Callable[..., Any], name: str) -> None:
    """Have TorchScript call torch's op `name`, with all its overloads, in place of `function`."""
    _builtins._register_builtin(function, f"aten::{name}")


def script_by_flag(
    function: Callable[..., Any],
    original: Callable[..., Any],
    if_true: Callable[..., Any],
) -> None:
    """Have TorchScript call `if_true` for `function` when the flag of `original` is set."""
    table = _jit_internal.boolean_dispatched
    table[function] = {
        **table.get(original, {}),
        "if_true": if_true,
        "if_false": vars(function)["__wrapped__"],
    }


def never_compiled(function: _Function) -> _Function:
    """Like `torch.compiler.disable`, without its second-long import of Dynamo."""
    if not CAN_SKIP_CALLEES:
        function = _with_dynamo_off(function)
    vars(function).update(
        _torchdynamo_disable=True, _torchdynamo_disable_msg="a Generator cannot be compiled"
    )
    return never_compile_alone(function)


def _with_dynamo_off(function: _Function) -> _Function:
    set_eval_frame = importlib.import_module("torch._C")._dynamo.eval_frame.set_eval_frame

    @functools.wraps(function)
    def uncompiled(*args: Any, **kwargs: Any) -> Any:
        callback = set_eval_frame(None)
        try:
            return function(*args, **kwargs)
        finally:
            set_eval_frame(callback)

    return cast(_Function, uncompiled)
