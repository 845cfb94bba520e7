"""Where each name in a function or module gets its values."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mypy.nodes import (
    AssignmentStmt,
    ClassDef,
    DelStmt,
    Expression,
    ForStmt,
    FuncItem,
    MemberExpr,
    MypyFile,
    NameExpr,
    OperatorAssignmentStmt,
    Statement,
    TupleExpr,
    TypeInfo,
    Var,
    WhileStmt,
    WithStmt,
)

from typedtorch.mypy_plugin.internals import name_of
from typedtorch.mypy_plugin.syntax import (
    SIMPLE_STATEMENTS,
    Position,
    end,
    functions_of,
    inner_blocks,
    start,
    targets_of,
    variable_of,
)


class Place(NamedTuple):
    """Where a statement stands."""

    function: FuncItem | None = None
    enclosing_class: TypeInfo | None = None
    is_class_body: bool = False
    loop_line: int | None = None  # where the outermost loop around it starts
    block_end: int = 0


@dataclass(slots=True, eq=False)
class Binding:
    target: Expression
    value: Expression | None  # None unless the target gets exactly this expression
    statement: Statement | None  # None for a parameter and for `:=`
    place: Place
    position: Position  # from here on, the target has the value

    @property
    def is_augmented(self) -> bool:
        return isinstance(self.statement, OperatorAssignmentStmt)

    @property
    def source(self) -> Expression | None:
        """The expression that the target's value is, or is taken from."""
        if isinstance(self.statement, (AssignmentStmt, OperatorAssignmentStmt)):
            return self.value or self.statement.rvalue
        return self.statement.expr if isinstance(self.statement, ForStmt) else None


class Bindings:
    """The assignments in a function or a module, those in its functions included."""

    def __init__(self, node: FuncItem | MypyFile, enclosing_class: TypeInfo | None = None) -> None:
        self.of_variable: dict[Var, list[Binding]] = defaultdict(list)
        self.of_attribute: dict[str, list[Binding]] = defaultdict(list)
        self.stores: set[Expression] = set()
        self.places: dict[Statement, Place] = {}
        self.functions: list[FuncItem] = []
        # In a module, these three leave its functions to `parts`.
        self.statements: list[Statement] = []
        self.of_statement: dict[Statement, list[Binding]] = defaultdict(list)
        self.parameters: list[Binding] = []
        self.parts: dict[FuncItem, Bindings] = {}
        self._loop_ends: dict[int, int] = {}
        self._is_shared: dict[Var, bool] = {}
        self.is_of_module = isinstance(node, MypyFile)
        self._first_line = 0 if self.is_of_module else node.line
        if isinstance(node, MypyFile):
            self._add_block(node.defs, Place())
        else:
            self._add_function(node, enclosing_class)

    def _add_function(self, function: FuncItem, enclosing_class: TypeInfo | None) -> None:
        place = Place(function, enclosing_class, False, None, end(function.body)[0])
        position = start(function)
        self.functions.append(function)
        for parameter in function.arguments:
            binding = Binding(name_of(parameter.variable), None, None, place, position)
            self.parameters.append(binding)
            self.of_variable[parameter.variable] = [binding]
        self._add_block(function.body.body, place)

    def _add_part(self, function: FuncItem, enclosing_class: TypeInfo | None) -> None:
        part = self.parts[function] = Bindings(function, enclosing_class)
        for variable, bindings in part.of_variable.items():
            self.of_variable[variable] += bindings
        for name, bindings in part.of_attribute.items():
            self.of_attribute[name] += bindings
        self.stores |= part.stores
        self.places |= part.places
        self.functions += part.functions
        self._loop_ends |= part._loop_ends

    def _add_block(self, body: list[Statement], place: Place) -> None:
        if not body:
            return
        # The last statement may be a probe, which has no extent.
        place = Place(*place[:-1], max(end(body[-1])[0], end(body[-2:][0])[0]))
        for statement in body:
            self.places[statement] = place
            self.statements.append(statement)
            if isinstance(statement, AssignmentStmt):
                for lvalue in statement.lvalues:
                    self._bind(lvalue, statement.rvalue, statement, place, end(statement))
            elif isinstance(statement, OperatorAssignmentStmt):
                self._bind(statement.lvalue, None, statement, place, end(statement))
            elif not isinstance(statement, SIMPLE_STATEMENTS):
                self._add_compound(statement, place)

    def _add_compound(self, statement: Statement, place: Place) -> None:
        for function in functions_of(statement):
            add = self._add_function if place.function else self._add_part
            add(function, place.enclosing_class)
        if isinstance(statement, (ForStmt, WhileStmt)):
            if place.loop_line is None:
                lines = range(statement.line, end(statement.body)[0] + 1)
                self._loop_ends.update(dict.fromkeys(lines, lines[-1]))
            place = place._replace(loop_line=place.loop_line or statement.line)
        elif isinstance(statement, ClassDef):
            place = place._replace(enclosing_class=statement.info, is_class_body=True)
        if isinstance(statement, ForStmt):
            inside = place._replace(block_end=end(statement.body)[0])
            self._bind(statement.index, None, statement, inside, end(statement.expr))
        elif isinstance(statement, DelStmt):
            self.stores.update(targets_of(statement.expr))
        elif isinstance(statement, WithStmt):
            for target in filter(None, statement.target):
                self._bind(target, None, statement, place, end(target))
        for block in inner_blocks(statement):
            self._add_block(block.body, place)

    def _bind(
        self,
        lvalue: Expression,
        value: Expression | None,
        statement: Statement,
        place: Place,
        position: Position,
    ) -> None:
        if isinstance(lvalue, (NameExpr, MemberExpr)):
            self._add(Binding(lvalue, value, statement, place, position), statement)
            return
        targets = targets_of(lvalue)
        values: list[Expression | None] = [None] * len(targets)
        is_pairwise = isinstance(lvalue, TupleExpr) and lvalue.items == targets
        if is_pairwise and isinstance(value, TupleExpr) and len(value.items) == len(targets):
            values = [*value.items]
        for target, its_value in zip(targets, values, strict=True):
            self._add(Binding(target, its_value, statement, place, position), statement)

    def _add(self, binding: Binding, statement: Statement) -> None:
        target = binding.target
        self.stores.add(target)
        if isinstance(target, NameExpr):
            if isinstance(variable := target.node, Var):
                self.of_variable[variable].append(binding)
            if binding.place.is_class_body:
                self.of_attribute[target.name].append(binding)
        elif isinstance(target, MemberExpr):
            self.of_attribute[target.name].append(binding)
        else:
            return
        self.of_statement[statement].append(binding)

    def add_walrus(self, target: NameExpr, function: FuncItem | None) -> None:
        """Records a binding that reaches nothing for certain, as its place is not known."""
        if variable := variable_of(target):
            bindings = self.of_variable[variable]
            bindings.append(Binding(target, None, None, Place(function, loop_line=1), end(target)))
            bindings.sort(key=lambda binding: binding.position)
            self.stores.add(target)

    def function_at(self, line: int) -> FuncItem | None:
        functions = self._function_of_line
        index = line - self._first_line
        return functions[index] if 0 <= index < len(functions) else None

    @cached_property
    def _function_of_line(self) -> list[FuncItem | None]:
        lines: list[FuncItem | None] = []
        # An inner function comes after its outer one, and so wins.
        for function in self.functions:
            first = function.line - self._first_line
            stop = end(function.body)[0] + 1 - self._first_line
            lines += [None] * (stop - len(lines))
            lines[first:stop] = [function] * (stop - first)
        return lines

    @cached_property
    def functions_named(self) -> dict[str, list[FuncItem]]:
        named = defaultdict(list)
        for function in self.functions:
            named[function.name].append(function)
        return named

    def end_of_loop_around(self, line: int) -> int:
        """The last line of the outermost loop around this one, or 0."""
        return self._loop_ends.get(line, 0)

    def is_shared(self, variable: Var) -> bool:
        """Whether `global` or `nonlocal` lets a call rebind the variable."""
        if variable not in self._is_shared:
            functions = {binding.place.function for binding in self.of_variable[variable]}
            self._is_shared[variable] = len(functions) > 1
        return self._is_shared[variable]

    def reaching(self, name: NameExpr) -> Binding | None:
        """The binding that this use of a variable sees on every path, if there is just one."""
        variable = variable_of(name)
        bindings = self.of_variable.get(variable, []) if variable else []
        if len(bindings) <= 1:
            return bindings[0] if bindings else None
        index = bisect_right(bindings, start(name), key=lambda binding: binding.position)
        if index == 0:
            return None
        last = bindings[index - 1]
        if name.line > last.place.block_end or (variable and self.is_shared(variable)):
            return None
        if last.place.function is not self.function_at(name.line):
            return None
        following = bindings[index].place.loop_line if index < len(bindings) else None
        return None if following is not None and following <= name.line else last
