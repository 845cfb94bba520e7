"""What the plugin knows about the function, or the top level of the module, being checked."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final, NamedTuple

from mypy.errors import ErrorInfo
from mypy.literals import literal_hash
from mypy.nodes import (
    AssignmentExpr,
    AssignmentStmt,
    CallExpr,
    Expression,
    FuncItem,
    IndexExpr,
    MemberExpr,
    MypyFile,
    NameExpr,
    SliceExpr,
    TypeInfo,
    Var,
)
from mypy.types import Type

from typedtorch.dtypes import ALIASES, LEGACY_CLASSES, DTypeName
from typedtorch.mypy_plugin import doubts, regions
from typedtorch.mypy_plugin.aliases import Aliases
from typedtorch.mypy_plugin.bindings import Binding, Bindings
from typedtorch.mypy_plugin.doubts import Doubt
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.syntax import constant_slice, end, imports, variable_of
from typedtorch.mypy_plugin.usage import Usage
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import Size, State, TensorValue

DEFAULT_DTYPE_SETTERS: Final = ("set_default_dtype", "set_default_tensor_type")
# Following more aliases than this from change to change would take quadratic time.
MAX_ALIASES: Final = 32
_POSSIBLE_DEFAULTS: Final = ("float32", "float64", "float16", "bfloat16")


class ModuleTensor(NamedTuple):
    """A buffer or parameter that its class sets once."""

    module: str
    line: int
    value: TensorValue


@dataclass
class Shared:
    """What outlives a scope."""

    state: State
    parameter_dtype: DTypeName | None
    tensors: dict[str, ModuleTensor] = field(default_factory=dict)

    def forget_tensors_of(self, module: str) -> None:
        self.tensors = {name: t for name, t in self.tensors.items() if t.module != module}


class Scope:
    def __init__(
        self, node: FuncItem | MypyFile, bindings: Bindings, module: Scope | None, shared: Shared
    ) -> None:
        self.node = node
        self.bindings = bindings
        self._module = module
        self.shared = shared
        self.usage = Usage(node, self.bindings)
        self._aliases = Aliases(self.bindings)
        if self.module.usage.all(AssignmentExpr):
            for walrus in self.usage.all(AssignmentExpr):
                bindings.add_walrus(walrus.target, bindings.function_at(walrus.line))

        self.probes: dict[CallExpr, list[Callable[[Checker], None]]] = {}
        # The error that stands for a call, or None once the call was found to run.
        self.verdicts: dict[Hashable, ErrorInfo | None] = {}
        self.rounds: dict[Binding, list[Type]] = defaultdict(list)  # in loops
        self.unsteady_loops: set[int] = set()
        self.sizes: dict[Expression, Size] = {}
        self.stores_by_class: dict[tuple[str, TypeInfo | None], list[Binding]] = {}
        # For open_values.py.
        self.open_variables: set[Var] = set()
        self.iterated: set[Expression] = set()

    @property
    def module(self) -> Scope:
        return self._module or self

    def owner_of(self, variable: Var) -> Scope:
        return self.module if "." in variable.fullname else self

    def is_inferred(self, variable: Var) -> bool:
        """mypy itself counts a global or class variable set to a literal as annotated."""
        if variable.is_inferred or variable.is_argument:
            return variable.is_inferred
        bindings = self.module.bindings.of_variable.get(variable)
        first = bindings[0].statement if bindings else None
        return isinstance(first, AssignmentStmt) and first.unanalyzed_type is None

    def is_reassignable(self, variable: Var) -> bool:
        return variable.is_argument or (self.is_inferred(variable) and not variable.is_final)

    def size_of(self, expression: Expression) -> Size | None:
        """The `torch.Size` that a `shape` or `size()`, or a constant slice of one, last gave."""
        if isinstance(expression, NameExpr) and (binding := self.bindings.reaching(expression)):
            return self.sizes.get(binding.value) if binding.value else None
        if not isinstance(expression, IndexExpr) or not isinstance(expression.index, SliceExpr):
            return self.sizes.get(expression)
        whole, cut = self.size_of(expression.base), constant_slice(expression.index)
        if whole is None or whole.length is None or cut is None:
            return whole and Size()
        return Size(of_rank(len(range(whole.length)[cut])))

    @cached_property
    def uses_numpy(self) -> bool:
        return isinstance(self.node, MypyFile) and imports(self.node, "numpy") is not None

    @cached_property
    def tests(self) -> list[Doubt]:
        function = self.node if isinstance(self.node, FuncItem) else None
        lines = self.module._lines_with_tests
        first, last = (function.line, end(function.body)[0]) if function else (0, sys.maxsize)
        if bisect_left(lines, first) == bisect_right(lines, last):
            return []
        return doubts.find_tests(self.bindings, self.usage)

    @cached_property
    def _lines_with_tests(self) -> list[int]:
        return doubts.lines_that_may_test(self.usage)

    @cached_property
    def changes(self) -> list[tuple[Doubt, set[Var]]]:
        """In-place changes, each with the variables that it may affect."""
        if self._module and not self._module.changes:
            return []
        found = doubts.find_changes(self.bindings, self.usage, self.module.changing_helpers)
        return [(change, self._aliases.of(change.subject)) for change in found]

    @cached_property
    def changing_helpers(self) -> frozenset[str]:
        return doubts.find_changing_helpers(self.bindings, self.usage, self._aliases)

    @cached_property
    def changed_variables(self) -> set[Var]:
        return set[Var]().union(*{id(group): group for _, group in self.changes}.values())

    @cached_property
    def doubted_variables(self) -> set[Var]:
        tested = (variable_of(test.subject) for test in self.tests)
        return self.changed_variables.union(filter(None, tested))

    def is_volatile(self, variable: Var) -> bool:
        """Whether the variable, or its tensor, can change where the flow does not show it."""
        return (
            self.bindings.is_shared(variable)
            or variable in self.usage.rebound_after_capture
            or variable in self.usage.rebound_in_comprehension
            or variable in self._changed_out_of_sight
        )

    @cached_property
    def _changed_out_of_sight(self) -> set[Var]:
        changed = set()
        places = {
            (self.bindings.function_at(c.line), id(group)): group for c, group in self.changes
        }
        for (function, _), group in places.items():
            for variable in group:
                bindings = self.bindings.of_variable.get(variable)
                if len(group) > MAX_ALIASES or (
                    bindings and bindings[0].place.function is not function
                ):
                    changed.add(variable)
        return changed

    @cached_property
    def tests_of_others(self) -> dict[Hashable, list[Doubt]]:
        """Tests of attributes, items and globals, which no probe of this scope keeps track of."""
        found: dict[Hashable, list[Doubt]] = defaultdict(list)
        for test in self.tests:
            variable = variable_of(test.subject)
            if not variable or self.owner_of(variable) is not self:
                found[literal_hash(test.subject)].append(test)
        found.pop(None, None)
        return dict(found)

    @cached_property
    def _autocast_lines(self) -> set[int]:
        return regions.autocast_lines(self.bindings, self.usage)

    @cached_property
    def _lines_expected_to_raise(self) -> list[range]:
        return regions.lines_expected_to_raise(self.bindings)

    def expects_error(self, line: int) -> bool:
        return any(line in lines for lines in self._lines_expected_to_raise)

    @cached_property
    def _default_dtypes(self) -> tuple[DTypeName, ...]:
        """A module that sets another default may run under any, until the setting says which."""
        configured = self.shared.state.default_dtype
        for call in self.usage.calls_of(DEFAULT_DTYPE_SETTERS):
            if call.args:
                name = call.args[0].name if isinstance(call.args[0], MemberExpr) else ""
                if (ALIASES | LEGACY_CLASSES).get(name, name) != configured:
                    return _POSSIBLE_DEFAULTS
        return (configured,)

    def states(self, line: int) -> list[State]:
        """Every state that a call on this line may run in."""
        module = self.module
        state, defaults = self.shared.state, module._default_dtypes
        if line in module._autocast_lines:
            state = replace(state, autocast=True)
        return [replace(state, default_dtype=d) for d in defaults] if defaults[1:] else [state]
