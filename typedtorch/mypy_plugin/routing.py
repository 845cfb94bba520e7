"""The plugin class, which answers mypy's questions about names."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Final, TypeVar

from mypy.build import PRI_MED
from mypy.errors import CompileError
from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.plugin import AnalyzeTypeContext, ClassDefContext, Plugin, ReportConfigContext
from mypy.plugins.default import DefaultPlugin
from mypy.types import Type

from typedtorch.deferred import deferred_modules, mentioned_modules
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.mypy_plugin import (
    entering,
    foreign_annotations,
    installation,
    internals,
    module_classes,
)
from typedtorch.mypy_plugin.hooks import (
    AttributeHook,
    Hooks,
    guarded,
)
from typedtorch.mypy_plugin.scope import Shared
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.tensor_types import MODULE, TypeBuilder
from typedtorch.rules.values import State
from typedtorch.settings import Settings, SettingsError, load_settings

_Hook = TypeVar("_Hook")

_STR: Final = "builtins.str"
_ANALYZED_ENDINGS: Final = (_STR, *foreign_annotations.ANNOTATED, "Tensor")


class _Answers(dict[str, _Hook | None]):
    """The hook for each name. mypy asks so often that even a method around this would show."""

    def __init__(
        self, find: Callable[[str], _Hook | None], is_lasting: Callable[[str], bool]
    ) -> None:
        self._find, self._is_lasting = find, is_lasting

    def __missing__(self, fullname: str) -> _Hook | None:
        hook = self._find(fullname)
        if self._is_lasting(fullname):
            self[fullname] = hook
        return hook


class TorchPlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        internals.set_always_true(options, entering.STUB_SWITCH)
        self._settings_error: SettingsError | None = None
        try:
            settings = load_settings(options.config_file)
        except SettingsError as error:
            settings, self._settings_error = Settings(), error
        is_daemon = options.fine_grained_incremental
        self._all_modules: dict[str, MypyFile] = {}
        self._types = TypeBuilder(
            self.lookup_fully_qualified,
            lambda name: self._all_modules.get(name),
            is_daemon=is_daemon,
        )
        state = State(
            settings.default_dtype, settings.autocast, installation.torch_release(options)
        )
        self._session = session = Session(
            Shared(state, settings.parameter_dtype), self._types, is_daemon=is_daemon
        )
        self._config_data = f"{settings} {state} {installation.fingerprint()}"
        # The daemon restarts when a plugin's version changes, and not for our settings as such.
        vars(sys.modules[__package__])["__version__"] = self._config_data
        self._module_being_analyzed: Callable[[], MypyFile | None] | None = None
        self._is_passing_on = False
        self._hooks = hooks = Hooks(session, DefaultPlugin(options))
        self._of_attribute = self._answers(hooks.of_attribute)
        of_function = self._answers(hooks.of_function)
        of_function.update(hooks.probes)
        of_type = _Answers(self._find_type_hook, lambda name: not name.endswith(_ANALYZED_ENDINGS))
        vars(self).update(
            get_function_hook=of_function.__getitem__,
            get_method_hook=self._answers(hooks.of_method).__getitem__,
            get_function_signature_hook=self._answers(hooks.of_function_signature).__getitem__,
            get_method_signature_hook=self._answers(hooks.of_method_signature).__getitem__,
            get_type_analyze_hook=of_type.__getitem__,
        )

    def _answers(self, find: Callable[[str], _Hook | None]) -> _Answers[_Hook]:
        # Only the daemon sees a class change after it was analyzed.
        return _Answers(
            lambda fullname: find(fullname) if self._is_active() else None,
            lambda _: not self._session.is_daemon and self._is_active(),
        )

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

    def get_attribute_hook(self, fullname: str) -> AttributeHook | None:
        if fullname in self._session.shared.tensors:
            return self._hooks.of_buffer(fullname)
        return self._of_attribute[fullname]

    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        base = self._types.find_class(fullname) if "." in fullname else None
        if base is None or not base.has_base(MODULE) or not self._is_active():
            return None
        return guarded(partial(module_classes.read_class, self._types), lambda _: None)

    def _find_type_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_passing_on:
            self._is_passing_on = False
            return None
        read: Callable[[AnalyzeTypeContext], Type | None]
        if fullname == _STR:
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
        read = guarded(read, lambda _: None)
        return lambda ctx: read(ctx) or self._pass_on(ctx)

    def _pass_on(self, ctx: AnalyzeTypeContext) -> Type:
        """Leaves an annotation to mypy, which first asks the plugin once more."""
        self._is_passing_on = True
        return ctx.api.analyze_type(ctx.type)

    def _meet_analyzer(self, ctx: AnalyzeTypeContext) -> None:
        self._module_being_analyzed = internals.module_being_analyzed(ctx.api)
        self._prepare(self._module_being_analyzed())

    def _prepare(self, module: MypyFile | None) -> None:
        if module and "torch" in self._all_modules:
            entering.prepare_module(self._session, module)
