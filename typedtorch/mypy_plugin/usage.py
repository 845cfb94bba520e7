"""How the names in a function or module are used, for what can change behind a type's back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Final, TypeVar

from mypy.nodes import (
    AssignmentExpr,
    AssignmentStmt,
    CallExpr,
    DictionaryComprehension,
    Expression,
    ExpressionStmt,
    ForStmt,
    GeneratorExpr,
    IndexExpr,
    LambdaExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    Node,
    OpExpr,
    ReturnStmt,
    TupleExpr,
    Var,
)
from mypy.server.subexpr import get_subexpressions

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.syntax import (
    argument,
    called_fullname,
    called_name,
    start,
    targets_of,
    variable_of,
)

_Expression = TypeVar("_Expression", bound=Expression)

_READING_METHODS: Final = frozenset({"items", "keys", "values", "get", "index", "count"})
_RESTRUCTURING: Final = frozenset(
    {"append", "extend", "insert", "pop", "add_module", "register_module", "update", "clear"}
    | {"register_forward_hook", "register_forward_pre_hook"}
)
_READING_BUILTINS: Final = frozenset(
    f"builtins.{name}"
    for name in ("len", "zip", "enumerate", "reversed", "sorted", "sum", "print", "tuple", "list")
) | {"builtins.reveal_type", "typing.reveal_type", "typing_extensions.reveal_type"}


class Usage:
    def __init__(self, node: Node, bindings: Bindings) -> None:
        self._node = node
        self._bindings = bindings
        self._appended: dict[Var, list[Expression] | None] = {}
        self._other_uses: dict[Var, list[NameExpr]] = {}

    @cached_property
    def _by_class(self) -> dict[type, list[Expression]]:
        by_class = defaultdict(list)
        for expression in get_subexpressions(self._node):
            by_class[type(expression)].append(expression)
        return by_class

    def all(self, kind: type[_Expression]) -> list[_Expression]:
        return self._by_class[kind]  # type: ignore[return-value]

    @cached_property
    def reads(self) -> dict[Var, list[NameExpr]]:
        reads = defaultdict(list)
        for name in self.all(NameExpr):
            if isinstance(name.node, Var) and name not in self._bindings.stores:
                reads[name.node].append(name)
        return reads

    @cached_property
    def restructured(self) -> set[Expression]:
        """The uses of a module that add, remove or replace a part of what it computes."""
        stores = self._bindings.stores
        return {
            *(member.expr for member in self.all(MemberExpr) if member.name in _RESTRUCTURING),
            *(given for call in self.calls_of(["setattr"]) for given in call.args),
            *(store.expr for store in stores if isinstance(store, MemberExpr)),
            *(store.base for store in stores if isinstance(store, IndexExpr)),
        }

    @cached_property
    def restructured_attributes(self) -> set[str]:
        return {use.name for use in self.restructured if isinstance(use, MemberExpr)}

    @cached_property
    def calls(self) -> dict[str, list[CallExpr]]:
        calls = defaultdict(list)
        for call in self.all(CallExpr):
            calls[called_name(call)].append(call)
        return calls

    def calls_of(self, names: Iterable[str]) -> list[CallExpr]:
        return [call for name in sorted(names) for call in self.calls.get(name, ())]

    @cached_property
    def parents(self) -> dict[Expression, Node]:
        """What calls, receives, subscripts, iterates or returns each expression."""
        calls = self.all(CallExpr)
        parents: dict[Expression, Node] = {call.callee: call for call in calls}
        parents |= {given: call for call in calls for given in call.args}
        parents |= {member.expr: member for member in self.all(MemberExpr)}
        parents |= {index.base: index for index in self.all(IndexExpr)}
        loops: list[GeneratorExpr | DictionaryComprehension] = [*self.all(GeneratorExpr)]
        for loop in loops + self.all(DictionaryComprehension):
            parents.update(dict.fromkeys(loop.sequences, loop))
        for statement in self._bindings.places:
            if isinstance(statement, (ForStmt, ReturnStmt, ExpressionStmt)) and statement.expr:
                parents[statement.expr] = statement
            elif isinstance(statement, AssignmentStmt) and all(
                isinstance(lvalue, (TupleExpr, ListExpr)) for lvalue in statement.lvalues
            ):
                parents[statement.rvalue] = statement
        return parents

    @cached_property
    def left_operands(self) -> dict[Expression, Expression]:
        return {operation.right: operation.left for operation in self.all(OpExpr)}

    @cached_property
    def _operands(self) -> set[Expression]:
        return {*self.left_operands, *self.left_operands.values()}

    def receivers_of_items(self, iterated: Expression) -> list[Var]:
        """The variables of the loop over, or the unpacking of, an expression."""
        parent = self.parents.get(iterated)
        lvalues: list[Expression] = []
        if isinstance(parent, ForStmt):
            lvalues = [parent.index]
        elif isinstance(parent, AssignmentStmt):
            lvalues = parent.lvalues
        elif isinstance(parent, (GeneratorExpr, DictionaryComprehension)):
            lvalues = [parent.indices[parent.sequences.index(iterated)]]
        targets = (target for lvalue in lvalues for target in targets_of(lvalue))
        return [variable for variable in map(variable_of, targets) if variable]

    @cached_property
    def reshapes_arrays(self) -> bool:
        return "shape" in self._bindings.of_attribute or "resize" in self.calls

    def only_reads(self, container: Expression) -> bool:
        """Whether this use neither changes a container nor hands it to code that might."""
        parent = self.parents.get(container)
        if isinstance(parent, IndexExpr):
            return parent not in self._bindings.stores
        if isinstance(parent, MemberExpr):
            return parent.name in _READING_METHODS
        if isinstance(parent, CallExpr):
            callee = called_fullname(parent)
            return callee.startswith("torch.") or callee in _READING_BUILTINS
        return parent is not None

    def uses_other_than_calls(self, variable: Var) -> list[NameExpr]:
        if variable not in self._other_uses:
            self._other_uses[variable] = [
                name
                for name in self.reads[variable]
                if not (
                    isinstance(call := self.parents.get(name), CallExpr) and call.callee is name
                )
            ]
        return self._other_uses[variable]

    def is_handed_on(self, variable: Var) -> bool:
        """Whether the value is stored, or passed to code other than torch's."""
        return not all(
            name in self._operands
            or isinstance(self.parents.get(name), MemberExpr)
            or self.only_reads(name)
            for name in self.reads[variable]
        )

    def appended(self, variable: Var) -> list[Expression] | None:
        """All that is ever added to a container, or None if that cannot be seen."""
        if variable not in self._appended:
            self._appended[variable] = self._find_appended(variable)
        return self._appended[variable]

    def _find_appended(self, variable: Var) -> list[Expression] | None:
        if any(binding.is_augmented for binding in self._bindings.of_variable[variable]):
            return None
        added = []
        for name in self.reads[variable]:
            if self.only_reads(name):
                continue
            method = self.parents.get(name)
            if not isinstance(method, MemberExpr) or method.name != "append":
                return None
            call = self.parents.get(method)
            item = argument(call, "object", 0) if isinstance(call, CallExpr) else None
            if item is None or not isinstance(call, CallExpr) or call.callee is not method:
                return None
            added.append(item)
        return added

    @cached_property
    def rebound_in_comprehension(self) -> set[Var]:
        """Targets of `:=` that mypy sees assigned once, though it happens once per item."""
        loops = self.all(GeneratorExpr) if self.all(AssignmentExpr) else []
        parts = (part for loop in loops for part in get_subexpressions(loop))
        targets = (variable_of(part.target) for part in parts if isinstance(part, AssignmentExpr))
        return set(filter(None, targets))

    @cached_property
    def rebound_after_capture(self) -> set[Var]:
        """Variables that a lambda or a generator may read after a later assignment."""
        captured = set()
        generators = self.all(GeneratorExpr)
        if generators:
            named = (*self._bindings.of_variable.values(), *self._bindings.of_attribute.values())
            kept = {binding.value for bindings in named for binding in bindings}
            generators = [generator for generator in generators if generator in kept]
        for closure in (*self.all(LambdaExpr), *generators):
            for variable in filter(None, map(variable_of, get_subexpressions(closure))):
                bindings = self._bindings.of_variable.get(variable)
                if bindings and len(bindings) > 1 and start(bindings[-1].target) > start(closure):
                    captured.add(variable)
        return captured
