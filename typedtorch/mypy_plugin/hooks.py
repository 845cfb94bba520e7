"""Which hook serves which name."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Final, TypeVar

from mypy.plugin import (
    AttributeContext,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
)
from mypy.types import FunctionLike, Type, get_proper_type

from typedtorch import rules
from typedtorch.deferred import DEFERRED_FUNCTIONS
from typedtorch.mypy_plugin import (
    buffer_values,
    builtin_hooks,
    containers,
    entering,
    layers,
    loaders,
    ops,
    probes,
    sizes,
)
from typedtorch.mypy_plugin.scope import DEFAULT_DTYPE_SETTERS
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.tensor_types import DATA_LOADER, MODULE, TENSOR

_Context = TypeVar("_Context")
_Call = TypeVar("_Call", FunctionContext, MethodContext)
_Result = TypeVar("_Result")
FunctionHook = Callable[[FunctionContext], Type]
MethodHook = Callable[[MethodContext], Type]
FunctionSignatureHook = Callable[[FunctionSigContext], FunctionLike]
MethodSignatureHook = Callable[[MethodSigContext], FunctionLike]
AttributeHook = Callable[[AttributeContext], Type]

_NAMESPACES: Final = (
    "torch",
    "nn.functional",
    "nn.init",
    "linalg",
    "fft",
    "special",
    "nn",
    "nn.utils.rnn",
)
_IS_DEBUGGING: Final = bool(os.environ.get("TYPEDTORCH_DEBUG"))
_WRAPPERS: Final = "typedtorch.runtime.wrappers."
_PROPERTIES: Final = frozenset({"T", "H", "mT", "mH", "real", "imag", "data", "shape", "dtype"})
_TAKING_SIZES: Final = frozenset(
    [f"{TENSOR}.{name}" for name in sizes.METHODS]
    + [f"torch._C._VariableFunctions.{name}" for name in sizes.FUNCTIONS]
)
_POWERS: Final = ("builtins.int.__pow__", "builtins.float.__pow__", "builtins.float.__rpow__")
_INDEXING: Final = ("builtins.list.__getitem__", "builtins.tuple.__getitem__")
_ACCUMULATING: Final = ("builtins.sum", "math.prod")


def guarded(
    hook: Callable[[_Context], _Result], fallback: Callable[[_Context], _Result]
) -> Callable[[_Context], _Result]:
    """A fault of ours costs precision, never the user's whole run. Our tests let it through."""
    if _IS_DEBUGGING:
        return hook

    def run(ctx: _Context) -> _Result:
        try:
            return hook(ctx)
        except Exception:
            return fallback(ctx)

    return run


def _after(
    first: Callable[[_Call], Type] | None, hook: Callable[[_Call], Type]
) -> Callable[[_Call], Type]:
    """mypy runs only one hook per name, and has its own for some builtins."""
    return (lambda ctx: hook(ctx._replace(default_return_type=first(ctx)))) if first else hook


def _declared_return(ctx: FunctionContext | MethodContext) -> Type:
    return ctx.default_return_type


def _declared_signature(ctx: FunctionSigContext | MethodSigContext) -> FunctionLike:
    return ctx.default_signature


def _declared_attribute(ctx: AttributeContext) -> Type:
    return ctx.default_attr_type


class Hooks:
    """Only `probes` may be used before our stubs are known to be loaded."""

    def __init__(self, session: Session, mypys_own: Plugin) -> None:
        self._session = session
        self._types = session.types
        self._mypys_own = mypys_own
        self.probes: dict[str, FunctionHook] = {
            probes.ENTER: guarded(partial(entering.enter, session), _declared_return),
            probes.STEP: guarded(partial(entering.step, session), _declared_return),
        }

    def _class_with(self, fullname: str) -> tuple[str, str]:
        """For "Class.member": the member's name, and the base class that defines it."""
        class_name, _, name = fullname.rpartition(".")
        cls = self._types.find_class(class_name) if "." in class_name else None
        home = cls.get_containing_type_info(name) if cls else None
        return name, home.fullname if home else ""

    def of_function(self, fullname: str) -> FunctionHook | None:
        hook = self._find_function_hook(fullname)
        hook = hook and _after(self._mypys_own.get_function_hook(fullname), hook)
        return hook and guarded(hook, _declared_return)

    def _find_function_hook(self, fullname: str) -> FunctionHook | None:
        session = self._session
        name = fullname.rpartition(".")[2]
        if fullname == "builtins.len":
            return partial(builtin_hooks.check_len, session)
        if fullname == "builtins.range":
            return partial(builtin_hooks.check_integer_arguments, session)
        if fullname in _ACCUMULATING:
            return builtin_hooks.type_accumulated
        if fullname.startswith(_WRAPPERS):
            module = fullname.removeprefix(_WRAPPERS).rpartition(".")[0]
            op = f"{'torch' if module == 'top_level' else module.replace('_', '.')}.{name}"
            return partial(ops.check_wrapper, session, op) if rules.has_rule(op) else None
        if fullname.startswith("typedtorch.") and rules.has_rule(f"typedtorch.{name}"):
            return partial(ops.check_function, session, f"typedtorch.{name}")
        if not fullname.startswith("torch."):
            return None
        if fullname in containers.CONTAINERS:
            return containers.type_container
        if fullname == DATA_LOADER:
            return partial(loaders.type_loader, session)
        if fullname == "torch.autograd.variable.Variable":
            return ops.type_variable
        if fullname == "torch.compile":
            return layers.type_compiled
        if fullname == "torch._C.Size":
            return partial(ops.record_size, session)
        if name in DEFAULT_DTYPE_SETTERS:
            return partial(ops.check_default_dtype, session)
        for namespace in _NAMESPACES:
            op = f"{namespace}.{name}"
            exported = self._types.find(op if namespace == "torch" else f"torch.{op}")
            if exported and exported.fullname == fullname and rules.has_rule(op):
                return partial(ops.check_function, session, op)
        return None

    def of_method(self, fullname: str) -> MethodHook | None:
        if fullname.startswith("builtins.") and fullname not in _POWERS + _INDEXING:
            return None
        name, home = self._class_with(fullname)
        if not home.startswith(("torch.", "builtins.")):
            return None
        hook: MethodHook
        if home == TENSOR:
            hook = partial(ops.check_method, self._session, name)
        elif name in ("__call__", "forward") and home.startswith("torch.nn.modules."):
            hook = partial(layers.check_call, self._session)
        elif name in ("sample", "rsample") and fullname.startswith("torch.distributions."):
            hook = partial(layers.type_sample, self._session)
        elif name == "register_buffer" and home == MODULE:
            hook = partial(buffer_values.record, self._session)
        elif fullname == "torch._C.Size.__getitem__":
            hook = partial(sizes.check_shape_index, self._session)
        elif fullname in _INDEXING:
            hook = partial(builtin_hooks.check_integer_arguments, self._session)
        elif fullname in _POWERS:
            hook = partial(builtin_hooks.type_root, self._session)
        else:
            return None
        hook = _after(self._mypys_own.get_method_hook(fullname), hook)
        return guarded(hook, _declared_return)

    def of_method_signature(self, fullname: str) -> MethodSignatureHook | None:
        hook: MethodSignatureHook
        if fullname in _TAKING_SIZES:
            hook = partial(sizes.check_sizes, self._session)
        elif fullname.endswith(".__call__") and self._class_with(fullname)[1] == MODULE:
            hook = partial(layers.use_forward_signature, self._session)
        else:
            return None
        return guarded(hook, _declared_signature)

    def of_function_signature(self, fullname: str) -> FunctionSignatureHook | None:
        if fullname in _TAKING_SIZES:
            return guarded(partial(sizes.check_sizes, self._session), _declared_signature)
        real = DEFERRED_FUNCTIONS.get(fullname)
        signature = get_proper_type(getattr(real and self._types.find(real), "type", None))
        return (lambda _: signature) if isinstance(signature, FunctionLike) else None

    def of_buffer(self, fullname: str) -> AttributeHook:
        return guarded(partial(buffer_values.refine, self._session, fullname), _declared_attribute)

    def of_attribute(self, fullname: str) -> AttributeHook | None:
        class_name, _, name = fullname.rpartition(".")
        hook: AttributeHook
        if class_name == TENSOR and name in _PROPERTIES:
            hook = partial(ops.check_property, self._session, name)
        elif class_name == TENSOR and name == "requires_grad":
            hook = partial(ops.check_requires_grad, self._session)
        elif class_name.startswith("torch.return_types."):
            hook = partial(ops.type_named_result, name)
        elif name in ("weight", "bias") and class_name.startswith("torch.nn.modules."):
            hook = partial(layers.type_parameter, self._session)
        else:
            return None
        return guarded(hook, _declared_attribute)
