"""How a function of ours presents itself to TorchScript and Dynamo."""

import importlib
from collections.abc import Callable
from typing import Any, TypeVar

from typedtorch.runtime.torch_internals.annotations import never_compile_alone

_Function = TypeVar("_Function", bound=Callable[..., Any])

_jit_internal: Any = importlib.import_module("torch._jit_internal")
_builtins: Any = importlib.import_module("torch.jit._builtins")

# TorchScript's annotation for "one number, or one per dimension".
BroadcastingList: Any = _jit_internal.BroadcastingList2


def script_as(function: Any, definition: Callable[..., Any]) -> None:
    """Have TorchScript compile `definition` where `function` is called."""
    function.__prepare_scriptable__ = lambda: definition


def script_as_builtin(function: Callable[..., Any], builtin: Callable[..., Any]) -> None:
    """Have TorchScript call torch's `builtin`, with all its overloads, in place of `function`."""
    _builtins._register_builtin(function, f"aten::{builtin.__name__}")


def script_by_flag(
    function: Callable[..., Any],
    original: Callable[..., Any],
    if_true: Callable[..., Any],
) -> None:
    """Have TorchScript call `if_true` for `function` when the flag of `original` is set."""
    table = _jit_internal.boolean_dispatched
    table[function] = {
        **table[original],
        "if_true": if_true,
        "if_false": vars(function)["__wrapped__"],
    }


def never_compiled(function: _Function) -> _Function:
    """Like `torch.compiler.disable`, without its second-long import of Dynamo."""
    vars(function).update(
        _torchdynamo_disable=True, _torchdynamo_disable_msg="a Generator cannot be compiled"
    )
    return never_compile_alone(function)
