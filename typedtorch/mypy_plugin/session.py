"""The state that the hooks of one mypy run share."""

from __future__ import annotations

from functools import cached_property

from mypy.nodes import FuncItem, MypyFile

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.internals import Checker, age_objects
from typedtorch.mypy_plugin.probes import Probes
from typedtorch.mypy_plugin.scope import Scope, Shared
from typedtorch.mypy_plugin.tensor_types import TypeBuilder


class Session:
    """Keeps only the modules that mypy is checking together, so that it can free the others."""

    def __init__(self, shared: Shared, types: TypeBuilder, *, is_daemon: bool) -> None:
        self.shared = shared
        self.types = types
        self.is_daemon = is_daemon
        self._modules: dict[MypyFile, Scope] = {}
        self._function: Scope | None = None
        self._function_key: FuncItem | None = None

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.types.instance("builtins.function"))

    def forget(self) -> None:
        self._leave_function()
        for module in self._modules.values():
            module.probes.clear()
        self._modules.clear()
        self._age_objects()

    def _age_objects(self) -> None:
        # The daemon replaces its trees, and has to be rid of the old ones.
        if not self.is_daemon:
            age_objects()

    def _leave_function(self) -> None:
        # Probes point back at their scope, and collecting such cycles takes a tenth of a run.
        if self._function:
            self._function.probes.clear()
        self._function = self._function_key = None

    def _module_scope(self, module: MypyFile) -> Scope:
        if module not in self._modules:
            # The daemon may have analyzed part of another one again since.
            if self.is_daemon:
                self.forget()
            self._modules[module] = Scope(module, Bindings(module), None, self.shared)
        return self._modules[module]

    def enter_module(self, checker: Checker) -> Scope:
        self._leave_function()
        self._age_objects()
        self._modules.pop(checker.module, None)
        self.shared.forget_tensors_of(checker.module.fullname)
        return self._module_scope(checker.module)

    def enter_function(self, checker: Checker, function: FuncItem) -> Scope:
        self._leave_function()
        module = self._module_scope(checker.module)
        bindings = module.bindings.parts.pop(function, None)
        # The daemon analyzes single functions again, which gives them new variables.
        if bindings is None or self.is_daemon:
            bindings = Bindings(function)
        self._function = Scope(function, bindings, module, self.shared)
        self._function_key = checker.outermost_function
        return self._function

    def scope(self, checker: Checker) -> Scope:
        function = checker.outermost_function
        if function is None:
            return self._module_scope(checker.module)
        if self._function is None or function is not self._function_key:
            return self.enter_function(checker, function)
        return self._function
