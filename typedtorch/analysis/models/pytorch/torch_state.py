"""torch's dtypes and devices, and its global state: the default dtype, autocast and gradients."""

import ast
import math
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import calls, contexts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch import torch_generators
from typedtorch.analysis.models.registry import CONSTANTS, library, model, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_INT,
    ANY_TEXT,
    DEFAULT_DTYPE,
    FREE_BOOL,
    UNKNOWN,
    DType,
    Library,
    Value,
    members_of,
)
from typedtorch.analysis.values.devices import GPU_COUNT, device_of_class
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import HELD, Function, Instance, Native
from typedtorch.dtypes import ALIASES, LEGACY_CLASSES, MARKERS, DTypeName, DTypes
from typedtorch.rules.values import State

_POSSIBLE_DEFAULTS: Final = frozenset({"float32", "float64", "float16", "bfloat16"})

CONSTANTS.update(
    {
        f"torch.{name}": DType(frozenset({dtype}))
        for name, dtype in ({dtype: dtype for dtype in MARKERS} | ALIASES).items()
    }
)
CONSTANTS.update({f"torch.{name}": getattr(math, name) for name in ("pi", "e", "inf", "nan")})
CONSTANTS["torch.newaxis"] = None
CONSTANTS["torch.__version__"] = UNKNOWN


def default_dtypes(frame: Frame) -> DTypes:
    default = frame.run.importer.state.slots[DEFAULT_DTYPE]
    if default is None:
        return frame.run.default_dtypes
    options = (
        frame.run.default_dtypes if each is None else getattr(each, "dtypes", None)
        for each in members_of(default)
    )
    return frozenset().union(*(each or _POSSIBLE_DEFAULTS for each in options))


def state_of(frame: Frame) -> State:
    run = frame.run
    return State(default_dtypes(frame), run.autocast, run.importer.project.torch_version)


@model("torch", "set_default_tensor_type")
def _set_default_class(frame: Frame, cls: Value, /) -> None:
    torch_generators.set_default_device(frame, device_of_class(cls))
    _set_default_dtype(frame, cls)


@model("torch", "set_default_dtype")
def _set_default_dtype(frame: Frame, dtype: Value, /) -> None:
    name = dtype.name if type(dtype) is Library else dtype if type(dtype) is str else ""
    legacy: DTypeName | None = LEGACY_CLASSES.get(name.rpartition(".")[2])
    dtypes = dtype.dtypes if type(dtype) is DType else legacy and frozenset({legacy})
    default = DType((dtypes or _POSSIBLE_DEFAULTS) & _POSSIBLE_DEFAULTS or _POSSIBLE_DEFAULTS)
    frame.heap.write(frame.run.importer.state, DEFAULT_DTYPE, default)


@model("torch", "get_default_dtype")
def _get_default_dtype(frame: Frame) -> Value:
    return DType(default_dtypes(frame))


def _autocast(frame: Frame, enabled: Value) -> Value:
    manager = Instance(frame.heap, library("torch.autocast"), frame.site)
    manager.slots[HELD] = enabled
    return manager


raw_model("torch torch.amp", "autocast")(
    lambda frame, given: _autocast(frame, given.get(2, "enabled", True))
)
raw_model("torch.cuda.amp torch.cpu.amp torch.cuda.amp.autocast_mode", "autocast")(
    lambda frame, given: _autocast(frame, given.get(0, "enabled", True))
)


@model("torch.autocast", "__enter__", on=Instance)
def _enter_autocast(frame: Frame, manager: Instance) -> None:
    """Switching it off concerns one kind of device only, so it may stay on."""
    frame.run.autocast |= manager.slots.get(HELD, UNKNOWN) is not False


@raw_model("torch", "set_autocast_enabled set_autocast_cpu_enabled")
def _switch_autocast(frame: Frame, arguments: Arguments) -> Value:
    frame.run.autocast |= arguments.positional[-1:] != (False,)
    return None


def gradient_mode(frame: Frame, is_enabled: Value) -> Instance:
    """With None, it leaves the mode as it is."""
    manager = Instance(frame.heap, library("torch.no_grad"), frame.site)
    manager.slots[HELD] = is_enabled
    return manager


def _fixed_mode(is_enabled: bool, frame: Frame, arguments: Arguments) -> Value:
    first = arguments.get(0, "mode")
    if isinstance(first, Function | Native):
        return _decorate(frame, gradient_mode(frame, is_enabled), first)
    return gradient_mode(frame, is_enabled if first is None or first is True else UNKNOWN)


@model("torch torch.autograd", "set_grad_enabled")
def _set_gradient_mode(frame: Frame, mode: Value) -> Value:
    """As a statement, it lasts beyond the current path, so the mode is unknown from then on."""
    frame.run.tracks_gradients = frame.run.tracks_gradients if mode is True else None
    return gradient_mode(frame, mode)


@model("torch.no_grad", "__enter__", on=Instance)
def _enter_gradient_mode(frame: Frame, manager: Instance) -> None:
    """Entered by hand, it lasts until a call that is not followed."""
    match frame.node, manager.slots.get(HELD, UNKNOWN):
        case ast.Call(ast.Attribute(_, "__enter__")), _:
            frame.run.tracks_gradients = None
        case _, mode if mode is not None:
            frame.run.tracks_gradients = mode if type(mode) is bool else None


@model("torch.autocast torch.no_grad", "__call__")
def _decorate(frame: Frame, manager: Value, function: Value, /) -> Value:
    def run(frame: Frame, arguments: Arguments) -> Value:
        results: list[Value] = []
        contexts.run_within(
            frame, manager, lambda _: results.append(calls.call(frame, function, arguments))
        )
        return join_all(frame.heap, results)

    return Native(run, binds=True, holds=(function,))


raw_model("torch torch.autograd", "no_grad inference_mode")(partial(_fixed_mode, False))
raw_model("torch torch.autograd", "enable_grad")(partial(_fixed_mode, True))
returns("torch.cuda", "is_bf16_supported", FREE_BOOL)
returns("torch.cuda", "device_count", GPU_COUNT)
returns("torch.distributed", "get_rank get_world_size", ANY_INT)
returns("torch.distributed", "is_available is_initialized", ANY_BOOL)
returns("torch.jit", "is_scripting is_tracing", False)
returns("torch._C", "_get_tracing_state", None)
returns("torch", "is_grad_enabled is_autocast_enabled", ANY_BOOL)
returns("torch", "typename", ANY_TEXT)
