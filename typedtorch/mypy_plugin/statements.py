"""Collects what the statements of a module or a function assign and return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Final, Literal, NamedTuple

from mypy import nodes
from mypy.nodes import CallExpr, Expression, FuncDef, FuncItem, MemberExpr, Statement

_How = Literal["=", "declared", "in", "+=", "grow"]
_GROWING: Final = frozenset({"append", "add", "extend", "update", "insert", "add_module"})


class Assignment(NamedTuple):
    """With "in", the target gets the items of the source. With "grow", it holds the source."""

    target: Expression
    source: Expression
    how: _How


def name_of(expression: Expression | None) -> str:
    """`c` for `c` and for `a.b.c`."""
    is_named = isinstance(expression, nodes.NameExpr | MemberExpr)
    return getattr(expression, "name", "") if is_named else ""


def is_definition(target: Expression) -> bool:
    return isinstance(target, nodes.RefExpr) and target.is_inferred_def


def key_of(target: Expression) -> object:
    is_variable = isinstance(target, nodes.NameExpr) and target.kind != nodes.MDEF
    return getattr(target, "node", None) if is_variable else name_of(target)


def parts_of(target: Expression) -> Iterator[Expression]:
    """The names, attributes and items that a target unpacks into."""
    if isinstance(target, nodes.TupleExpr | nodes.ListExpr):
        for item in target.items:
            yield from parts_of(item)
    else:
        yield target.expr if isinstance(target, nodes.StarExpr) else target


class Statements:
    def __init__(self, body: Iterable[Statement], enters: Callable[[FuncDef], bool]) -> None:
        """`enters` is asked about each function in the body."""
        self.assignments: list[Assignment] = []
        self.returned: list[tuple[FuncItem | None, Expression]] = []
        self.calls: list[CallExpr] = []
        self.classes: list[nodes.TypeInfo] = []
        self._changed: set[object] = set()
        self._enters = enters
        self._function: FuncItem | None = None
        self._is_inside = True
        self._walk(body)

    def may_change(self, target: Expression) -> bool:
        """Whether any function assigns to it again or grows it. Attributes go by their names."""
        return key_of(target) in self._changed

    def _walk(self, body: Iterable[Statement | None]) -> None:
        for statement in body:
            match statement:
                case nodes.AssignmentStmt(is_alias_def=False):
                    is_declared = statement.unanalyzed_type is not None
                    for target in statement.lvalues:
                        self._add(target, statement.rvalue, "declared" if is_declared else "=")
                case nodes.ExpressionStmt(expr=CallExpr(callee=MemberExpr() as method) as call):
                    self.calls.append(call)
                    if method.name in _GROWING and call.args:
                        self._add(method.expr, call.args[-1], "grow")
                case (
                    nodes.ReturnStmt(expr=value)
                    | nodes.ExpressionStmt(expr=nodes.YieldExpr(expr=value))
                ):
                    if value and self._is_inside:
                        self.returned.append((self._function, value))
                case nodes.IfStmt():
                    self._walk([*statement.body, statement.else_body])
                case nodes.Block():
                    self._walk(statement.body)
                case FuncDef():
                    outer = self._function, self._is_inside
                    self._function = statement
                    self._is_inside = self._is_inside and self._enters(statement)
                    self._walk(statement.body.body)
                    self._function, self._is_inside = outer
                case nodes.ClassDef():
                    self.classes += [statement.info] * self._is_inside
                    self._walk(statement.defs.body)
                case nodes.OperatorAssignmentStmt():
                    self._add(statement.lvalue, statement.rvalue, "+=")
                case nodes.ForStmt():
                    self._add(statement.index, statement.expr, "in")
                    self._walk([statement.body, statement.else_body])
                case _:
                    self._walk(_inside(statement))

    def _add(self, target: Expression, source: Expression, how: _How) -> None:
        is_unpacking = how == "=" and isinstance(target, nodes.TupleExpr | nodes.ListExpr)
        if is_unpacking and isinstance(source, nodes.TupleExpr | nodes.ListExpr):
            targets = getattr(target, "items", [])
            has_star = any(isinstance(each, nodes.StarExpr) for each in targets + source.items)
            if len(targets) == len(source.items) and not has_star:
                for part, item in zip(targets, source.items, strict=True):
                    self._add(part, item, how)
                return
        if isinstance(target, nodes.IndexExpr) and how == "=":
            target, how = target.base, "grow"
        if not isinstance(source, nodes.TempNode):
            later = (part for part in parts_of(target) if not is_definition(part))
            self._changed.update(map(key_of, later))
            if self._is_inside:
                self.assignments.append(Assignment(target, source, how))


def _inside(statement: Statement | None) -> Iterable[Statement | None]:
    match statement:
        case nodes.Decorator():
            return [statement.func]
        case nodes.OverloadedFuncDef():
            return [*statement.items, statement.impl]
        case nodes.WithStmt():
            return [statement.body]
        case nodes.WhileStmt():
            return [statement.body, statement.else_body]
        case nodes.TryStmt():
            ends = statement.else_body, statement.finally_body
            return [statement.body, *statement.handlers, *ends]
        case nodes.MatchStmt():
            return statement.bodies
    return ()
