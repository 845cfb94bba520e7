"""The state that the hooks of one mypy run share."""

from __future__ import annotations

from mypy.nodes import FuncItem, MypyFile

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.scope import Scope, Shared
from typedtorch.mypy_plugin.tensor_types import TypeBuilder


class Session:
    """Keeps only the current module and function, so that mypy can free the other trees."""

    def __init__(self, shared: Shared, types: TypeBuilder) -> None:
        self.shared = shared
        self.types = types
        self._module: Scope | None = None
        self._function: Scope | None = None
        self._function_key: FuncItem | None = None

    def forget(self) -> None:
        self._leave_function()
        if self._module:
            self._module.probes.clear()
        self._module = None

    def _leave_function(self) -> None:
        # Probes point back at their scope, and collecting such cycles takes a tenth of a run.
        if self._function:
            self._function.probes.clear()
        self._function = self._function_key = None

    def _module_scope(self, module: MypyFile) -> Scope:
        if self._module is None or self._module.node is not module:
            self._module = Scope(module, None, self.shared)
        return self._module

    def enter_module(self, checker: Checker) -> Scope:
        self.forget()
        self.shared.forget_tensors_of(checker.module.fullname)
        return self._module_scope(checker.module)

    def enter_function(self, checker: Checker, function: FuncItem) -> Scope:
        self._leave_function()
        self._function = Scope(function, self._module_scope(checker.module), self.shared)
        self._function_key = checker.outermost_function
        return self._function

    def scope(self, checker: Checker) -> Scope:
        function = checker.outermost_function
        if function is None:
            return self._module_scope(checker.module)
        if self._function is None or function is not self._function_key:
            return self.enter_function(checker, function)
        return self._function
