"""Intercepting the ops that reach torch's kernels, and reading their schemas."""

import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import torch
from torch import Generator, Tensor

from typedtorch.runtime.torch_internals.scripting import never_compiled

Op: TypeAlias = Any
Arguments: TypeAlias = dict[str, Any]

_C: Any = importlib.import_module("torch._C")
_ops: Any = importlib.import_module("torch._ops")
_python_dispatch: Any = importlib.import_module("torch.utils._python_dispatch")
_COMPOSITE = _C.DispatchKey.CompositeImplicitAutograd


@dataclass(frozen=True)
class RandomOp:
    """An op that torch marks as random."""

    op: Op
    name: str
    # The op itself or the overload of it that has a `generator` parameter.
    with_generator: Op | None
    # Whether it is written in terms of other ops.
    is_composite: bool

    def named(self, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        """The arguments of a call by parameter name. Those left at their default are missing."""
        return dict(zip(_parameters(self.op), args, strict=False)) | kwargs


def _parameters(op: Op) -> list[str]:
    return [argument.name for argument in op._schema.arguments]


@cache
def _as_random_op(op: Op) -> RandomOp | None:
    if _C.Tag.nondeterministic_seeded not in op.tags:
        return None
    wanted = {*_parameters(op), "generator"}
    overloads = [op, *(getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads())]
    with_generator = next(
        (other for other in overloads if _extends(other, op) and {*_parameters(other)} == wanted),
        None,
    )
    is_composite = _C._dispatch_has_kernel_for_dispatch_key(op.name(), _COMPOSITE)
    return RandomOp(op, op.overloadpacket.__name__, with_generator, is_composite)


def _extends(overload: Op, op: Op) -> bool:
    types = {argument.name: argument.type for argument in overload._schema.arguments}
    return all(types.get(argument.name) == argument.type for argument in op._schema.arguments)


class RandomOpInterceptor(_python_dispatch.TorchDispatchMode):  # type: ignore[misc]
    """While entered, hands this thread's random ops to `intercept`."""

    supports_higher_order_operators = True

    def intercept(self, op: RandomOp, arguments: Arguments) -> Any:
        raise NotImplementedError

    def intercept_control_flow(self, name: str, run: Callable[..., Any], *args: Any) -> Any:
        """Handle a higher-order op such as `cond`, whose arguments include functions."""
        raise NotImplementedError

    def run_parts(self, op: RandomOp, arguments: Arguments) -> Any:
        """Run a composite op so that the ops inside it are intercepted."""
        with self:
            return op.op._op_dk(_COMPOSITE, **arguments)

    # The inherited methods also set process-wide flags, which overlapping threads leave wrong.
    @never_compiled
    def __enter__(self) -> None:
        _C._push_on_torch_dispatch_stack(self)

    @never_compiled
    def __exit__(self, *exception: object) -> None:
        # Another task may have entered a mode since, which stays.
        above = []
        while (mode := _C._pop_torch_dispatch_stack(None)) is not self:
            above.append(mode)
        for mode in reversed(above):
            _C._push_on_torch_dispatch_stack(mode)

    @never_compiled
    def __torch_dispatch__(
        self, op: Op, types: object, args: tuple[Any, ...] = (), kwargs: Arguments | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(op, _ops.HigherOrderOperator):
            return self.intercept_control_flow(op.name(), lambda *args: op(*args, **kwargs), *args)
        random_op = _as_random_op(op)
        if random_op is None:
            return op(*args, **kwargs)
        return self.intercept(random_op, random_op.named(args, kwargs))

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        # Otherwise a compiled function that is first called in a block stays uncompiled for good.
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False


def innermost_mode() -> object:
    """The dispatch mode that this thread's ops meet first, if there is one."""
    depth = _C._len_torch_dispatch_stack()
    return _C._get_dispatch_stack_at(depth - 1) if depth else None


def function_modes() -> list[object]:
    return [_C._get_function_stack_at(index) for index in range(_C._len_torch_function_stack())]


def runs_ops_itself(tensor: Tensor) -> bool:
    """Whether its class has its own kernels, other than those with which torch traces code."""
    cls: Any = type(tensor)
    has_kernels = cls.__torch_dispatch__ is not _C._disabled_torch_dispatch_impl
    return has_kernels and not cls.__module__.startswith("torch._subclasses.")


def is_making_dtensor() -> bool:
    """Whether the op was called by a factory of DTensor, to make this process's shard."""
    if "torch.distributed.tensor" not in sys.modules:
        return False
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(frame.f_code.co_name == "_dtensor_init_helper" for frame in frames)


def is_global(generator: Generator) -> bool:
    """Whether it is a device's default generator, which the dispatcher wraps in a new object."""
    backend = getattr(torch, generator.device.type, None)
    defaults: list[Any] = [torch.default_generator, *getattr(backend, "default_generators", ())]
    handle: Any = generator
    return any(handle._cdata == default._cdata for default in defaults)


def cuda_dropout(input: Tensor, keep: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """The kernel behind `native_dropout` on CUDA, by the entry point that takes a generator."""
    output, mask = _C._VariableFunctions._fused_dropout(input, keep, generator)
    return output, mask.view(torch.bool)


def assert_without_reading(condition: Tensor, message: str) -> None:
    """An assertion that can be part of a compiled graph."""
    torch._assert_async(condition, message)
