"""Collects what the statements of a module or a function assign and return."""

from collections.abc import Callable, Iterable
from typing import Final, Literal, TypeAlias

from mypy import nodes
from mypy.nodes import CallExpr, Expression, FuncDef, FuncItem, MemberExpr, NameExpr, Statement

# With "in" the target is an item of the source. With "grow" it gains one item, with "merge" many.
How: TypeAlias = Literal["=", "declared", "in", "+=", "grow", "merge"]
# A target, a source, and how the one gets the other.
Assignment: TypeAlias = tuple[Expression, Expression, How]

UNPACKING: Final = nodes.TupleExpr, nodes.ListExpr
_ADDING: Final = frozenset({"append", "add", "extend", "update", "insert", "add_module"})


def name_of(expression: Expression | None) -> str:
    """`c` for `c` and for `a.b.c`."""
    return expression.name if isinstance(expression, (NameExpr, MemberExpr)) else ""


def is_definition(target: Expression) -> bool:
    return isinstance(target, nodes.RefExpr) and target.is_inferred_def


def key_of(target: Expression) -> object:
    is_variable = type(target) is NameExpr and target.kind != nodes.MDEF
    return getattr(target, "node", None) if is_variable else name_of(target)


def parts_of(target: Expression) -> list[Expression]:
    """The names, attributes and items that a target unpacks into."""
    if isinstance(target, UNPACKING):
        return [part for item in target.items for part in parts_of(item)]
    return [target.expr if type(target) is nodes.StarExpr else target]


def items_of(display: Expression) -> list[Expression]:
    """What a list, a tuple or a comprehension is written to hold. For a dict, its values."""
    match display:
        case nodes.ListExpr() | nodes.TupleExpr():
            return display.items
        case nodes.DictExpr():
            return [value for _, value in display.items]
        case nodes.ListComprehension():
            return [display.generator.left_expr]
        case nodes.GeneratorExpr():
            return [display.left_expr]
        case nodes.DictionaryComprehension():
            return [display.value]
    return []


class Statements:
    def __init__(self, body: Iterable[Statement], enters: Callable[[FuncDef], bool]) -> None:
        """`enters` is asked about each function in the body."""
        self.assignments: list[Assignment] = []
        self.returned: list[tuple[FuncItem | None, Expression]] = []
        # Each class, with the assignments and the calls of methods in all of its functions.
        self.classes: list[tuple[nodes.TypeInfo, list[Assignment], list[CallExpr]]] = []
        self._all_assignments: list[Assignment] = []
        self._calls: list[CallExpr] = []
        self._changed: set[object] = set()
        self._enters = enters
        self._function: FuncItem | None = None
        self._is_inside = True
        self._walk(body)

    def may_change(self, target: Expression) -> bool:
        """Whether any function assigns to it again or grows it. Attributes go by their names."""
        return key_of(target) in self._changed

    def _walk(self, body: Iterable[Statement | None]) -> None:
        for statement in filter(None, body):
            match statement:
                case nodes.AssignmentStmt() if not statement.is_alias_def:
                    is_declared = statement.unanalyzed_type is not None
                    for target in statement.lvalues:
                        self._add(target, statement.rvalue, "declared" if is_declared else "=")
                case nodes.Block():
                    self._walk(statement.body)
                case nodes.IfStmt():
                    self._walk([*statement.body, statement.else_body])
                case nodes.ExpressionStmt(expr=CallExpr(callee=MemberExpr() as method) as call):
                    self._calls.append(call)
                    if method.name in _ADDING and call.args:
                        is_many = method.name in ("extend", "update")
                        self._add(method.expr, call.args[-1], "merge" if is_many else "grow")
                case (
                    nodes.ReturnStmt(expr=value)
                    | nodes.ExpressionStmt(expr=nodes.YieldExpr(expr=value))
                ):
                    if value and self._is_inside:
                        self.returned.append((self._function, value))
                case FuncDef():
                    outer = self._function, self._is_inside
                    self._function = statement
                    self._is_inside = self._is_inside and self._enters(statement)
                    self._walk(statement.body.body)
                    self._function, self._is_inside = outer
                case nodes.ClassDef():
                    assigned, called = len(self._all_assignments), len(self._calls)
                    self._walk(statement.defs.body)
                    own = self._all_assignments[assigned:], self._calls[called:]
                    self.classes += [(statement.info, *own)] * self._is_inside
                case nodes.OperatorAssignmentStmt():
                    self._add(statement.lvalue, statement.rvalue, "+=")
                case nodes.ForStmt():
                    self._add(statement.index, statement.expr, "in")
                    self._walk([statement.body, statement.else_body])
                case _:
                    self._walk(_inside(statement))

    def _add(self, target: Expression, source: Expression, how: How) -> None:
        if isinstance(target, UNPACKING) and isinstance(source, UNPACKING) and how == "=":
            has_star = nodes.StarExpr in map(type, target.items + source.items)
            if len(target.items) == len(source.items) and not has_star:
                for part, item in zip(target.items, source.items, strict=True):
                    self._add(part, item, how)
                return
        if type(target) is nodes.IndexExpr and how == "=":
            target, how = target.base, "grow"
        if type(source) is not nodes.TempNode:
            for part in parts_of(target):
                if not is_definition(part):
                    self._changed.add(key_of(part))
            self._all_assignments.append(assignment := (target, source, how))
            self.assignments += [assignment] * self._is_inside


def _inside(statement: Statement) -> Iterable[Statement | None]:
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
