"""Tells mypy which hook serves which name."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Final, TypeVar

from mypy.build import PRI_MED
from mypy.errors import CompileError
from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    AttributeContext,
    ClassDefContext,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
    ReportConfigContext,
)
from mypy.plugins.default import DefaultPlugin
from mypy.types import FunctionLike, Type, get_proper_type

from typedtorch import rules
from typedtorch.deferred import DEFERRED_FUNCTIONS, deferred_modules, mentioned_modules
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.mypy_plugin import (
    buffer_values,
    builtin_hooks,
    containers,
    entering,
    foreign_annotations,
    installation,
    internals,
    layers,
    loaders,
    module_classes,
    ops,
    probes,
    sizes,
)
from typedtorch.mypy_plugin.config import Settings, SettingsError, load_settings
from typedtorch.mypy_plugin.scope import DEFAULT_DTYPE_SETTERS, Shared
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.tensor_types import DATA_LOADER, MODULE, TENSOR, TypeBuilder
from typedtorch.rules.values import State

_Context = TypeVar("_Context")
_Call = TypeVar("_Call", FunctionContext, MethodContext)
_Result = TypeVar("_Result")
FunctionHook = Callable[[FunctionContext], Type]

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


def _guarded(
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


class TorchPlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        internals.set_always_true(options, entering.STUB_SWITCH)
        self._settings_error: SettingsError | None = None
        try:
            settings = load_settings(options.config_file)
        except SettingsError as error:
            settings, self._settings_error = Settings(), error
        self._all_modules: dict[str, MypyFile] = {}
        self._types = TypeBuilder(
            self.lookup_fully_qualified, lambda name: self._all_modules.get(name)
        )
        state = State(
            settings.default_dtype, settings.autocast, installation.torch_release(options)
        )
        self._session = session = Session(Shared(state, settings.parameter_dtype), self._types)
        self._config_data = f"{settings} {state} {installation.fingerprint()}"
        # The daemon restarts when a plugin's version changes, and not for our settings as such.
        vars(sys.modules[__package__])["__version__"] = self._config_data
        self._module_being_analyzed: Callable[[], MypyFile | None] | None = None
        self._is_passing_on = False
        self._mypys_own = DefaultPlugin(options)
        self._probe_hooks: dict[str, FunctionHook] = {
            probes.ENTER: _guarded(partial(entering.enter, session), _declared_return),
            probes.STEP: _guarded(partial(entering.step, session), _declared_return),
        }
        self._function_hooks: dict[str, FunctionHook | None] = {}

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        # Raised from the constructor, it would come with a traceback.
        if self._settings_error:
            raise CompileError([f"error: {self._settings_error}"])
        super().set_modules(modules)
        self._all_modules = modules

    def report_config_data(self, ctx: ReportConfigContext) -> Any:
        return self._config_data

    def get_additional_deps(self, file: MypyFile) -> list[tuple[int, str, int]]:
        path = Path(file.path)
        # There is no file behind `mypy -c`.
        modules = (
            mentioned_modules(path.read_text("latin-1")) if path.is_file() else deferred_modules()
        )
        return [(PRI_MED, module, -1) for module in modules]

    def _is_active(self) -> bool:
        return entering.has_our_stubs(self._session)

    def _class_with(self, fullname: str) -> tuple[str, str]:
        """For "Class.member": the member's name, and the base class that defines it."""
        class_name, _, name = fullname.rpartition(".")
        cls = self._types.find_class(class_name) if "." in class_name else None
        home = cls.get_containing_type_info(name) if cls else None
        return name, home.fullname if home else ""

    def get_function_hook(self, fullname: str) -> FunctionHook | None:
        if fullname in self._probe_hooks:
            return self._probe_hooks[fullname]
        if fullname not in self._function_hooks:
            if not self._is_active():
                return None
            hook = self._find_function_hook(fullname)
            hook = hook and _after(self._mypys_own.get_function_hook(fullname), hook)
            self._function_hooks[fullname] = hook and _guarded(hook, _declared_return)
        return self._function_hooks[fullname]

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

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if fullname.startswith("builtins.") and fullname not in _POWERS + _INDEXING:
            return None
        name, home = self._class_with(fullname)
        if not home.startswith(("torch.", "builtins.")):
            return None
        hook: Callable[[MethodContext], Type]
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
        return _guarded(hook, _declared_return) if self._is_active() else None

    def get_method_signature_hook(
        self, fullname: str
    ) -> Callable[[MethodSigContext], FunctionLike] | None:
        hook: Callable[[MethodSigContext], FunctionLike]
        if fullname in _TAKING_SIZES:
            hook = partial(sizes.check_sizes, self._session)
        elif fullname.endswith(".__call__") and self._class_with(fullname)[1] == MODULE:
            hook = partial(layers.use_forward_signature, self._session)
        else:
            return None
        return _guarded(hook, lambda ctx: ctx.default_signature) if self._is_active() else None

    def get_function_signature_hook(
        self, fullname: str
    ) -> Callable[[FunctionSigContext], FunctionLike] | None:
        if fullname in _TAKING_SIZES and self._is_active():
            hook = partial(sizes.check_sizes, self._session)
            return _guarded(hook, lambda ctx: ctx.default_signature)
        real = DEFERRED_FUNCTIONS.get(fullname)
        symbol = self.lookup_fully_qualified(real) if real else None
        signature = get_proper_type(symbol.type) if symbol else None
        return (lambda _: signature) if isinstance(signature, FunctionLike) else None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        is_buffer = fullname in self._session.shared.tensors
        if not is_buffer and not (fullname.startswith("torch.") and self._is_active()):
            return None
        class_name, _, name = fullname.rpartition(".")
        hook: Callable[[AttributeContext], Type]
        if is_buffer:
            hook = partial(buffer_values.refine, self._session, fullname)
        elif class_name == TENSOR and name in _PROPERTIES:
            hook = partial(ops.check_property, self._session, name)
        elif class_name == TENSOR and name == "requires_grad":
            hook = partial(ops.check_requires_grad, self._session)
        elif class_name.startswith("torch.return_types."):
            hook = partial(ops.type_named_result, name)
        elif name in ("weight", "bias") and class_name.startswith("torch.nn.modules."):
            hook = partial(layers.type_parameter, self._session)
        else:
            return None
        return _guarded(hook, lambda ctx: ctx.default_attr_type)

    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        base = self._types.find_class(fullname) if "." in fullname else None
        if base is None or not base.has_base(MODULE) or not self._is_active():
            return None
        return _guarded(partial(module_classes.read_class, self._types), lambda _: None)

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_passing_on:
            self._is_passing_on = False
            return None
        read: Callable[[AnalyzeTypeContext], Type | None]
        if fullname == "builtins.str":
            # mypy starts on each module by analyzing the type of its `__name__`.
            if self._module_being_analyzed:
                self._prepare(self._module_being_analyzed())
                return None
            read = self._meet_analyzer
        elif fullname in foreign_annotations.ANNOTATED and self._is_active():
            read = partial(foreign_annotations.read_jaxtyping, self._types)
        elif (
            fullname.startswith("torch.")
            and (name := fullname.rpartition(".")[2]) in LEGACY_CLASSES
        ):
            if not self._is_active():
                return None
            read = partial(foreign_annotations.read_legacy_class, self._types, name)
        else:
            return None
        read = _guarded(read, lambda _: None)
        return lambda ctx: read(ctx) or self._pass_on(ctx)

    def _pass_on(self, ctx: AnalyzeTypeContext) -> Type:
        """Leaves an annotation to mypy, which first asks the plugin once more."""
        self._is_passing_on = True
        return ctx.api.analyze_type(ctx.type)

    def _meet_analyzer(self, ctx: AnalyzeTypeContext) -> None:
        self._module_being_analyzed = internals.module_being_analyzed(ctx.api)
        self._prepare(self._module_being_analyzed())

    def _prepare(self, module: MypyFile | None) -> None:
        if module and not module.is_stub and "torch" in self._all_modules:
            entering.prepare_module(self._session, module)
