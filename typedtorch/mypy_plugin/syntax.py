"""Small questions about mypy's syntax trees."""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    ARG_POS,
    ArgKind,
    AssignmentStmt,
    Block,
    CallExpr,
    ClassDef,
    ComplexExpr,
    Context,
    Decorator,
    Expression,
    ExpressionStmt,
    FloatExpr,
    ForStmt,
    FuncDef,
    IfStmt,
    Import,
    ImportBase,
    IndexExpr,
    IntExpr,
    ListExpr,
    MatchStmt,
    MemberExpr,
    MypyFile,
    NameExpr,
    OverloadedFuncDef,
    RefExpr,
    ReturnStmt,
    SliceExpr,
    StarExpr,
    Statement,
    TryStmt,
    TupleExpr,
    TypeAlias,
    TypeInfo,
    UnaryExpr,
    Var,
    WhileStmt,
    WithStmt,
)
from mypy.types import Instance, get_proper_type

Position = tuple[int, int]

# Most statements are of these kinds, which have no blocks.
SIMPLE_STATEMENTS: Final = (AssignmentStmt, ExpressionStmt, ReturnStmt)


def start(node: Context) -> Position:
    return node.line, node.column


def end(node: Context) -> Position:
    return node.end_line or node.line, node.end_column or 0


def inner_blocks(statement: Statement) -> list[Block]:
    """The blocks of a compound statement, other than function bodies."""
    blocks: list[Block | None]
    if isinstance(statement, IfStmt):
        blocks = [*statement.body, statement.else_body]
    elif isinstance(statement, (ForStmt, WhileStmt)):
        blocks = [statement.body, statement.else_body]
    elif isinstance(statement, WithStmt):
        blocks = [statement.body]
    elif isinstance(statement, TryStmt):
        blocks = [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
    elif isinstance(statement, MatchStmt):
        blocks = [*statement.bodies]
    elif isinstance(statement, ClassDef):
        blocks = [statement.defs]
    else:
        return []
    return [block for block in blocks if block and not block.is_unreachable]


def functions_of(statement: Statement) -> list[FuncDef]:
    if isinstance(statement, FuncDef):
        return [statement]
    if isinstance(statement, Decorator):
        return [statement.func]
    if isinstance(statement, OverloadedFuncDef):
        parts = [*statement.items, *filter(None, [statement.impl])]
        return [function for part in parts for function in functions_of(part)]
    return []


def all_statements(body: list[Statement]) -> list[Statement]:
    """The statements in a body at any depth, outer ones first."""
    statements = [*body]
    for statement in statements:
        if not isinstance(statement, SIMPLE_STATEMENTS):
            for block in [f.body for f in functions_of(statement)] or inner_blocks(statement):
                statements += block.body
    return statements


def targets_of(lvalue: Expression) -> list[Expression]:
    if isinstance(lvalue, (TupleExpr, ListExpr)):
        return [target for item in lvalue.items for target in targets_of(item)]
    return targets_of(lvalue.expr) if isinstance(lvalue, StarExpr) else [lvalue]


def variable_of(expression: Expression | None) -> Var | None:
    if isinstance(expression, NameExpr) and isinstance(expression.node, Var):
        return expression.node
    return None


def is_self(expression: Expression | None) -> bool:
    return isinstance(expression, NameExpr) and expression.name == "self"


def root_of(expression: Expression) -> Expression:
    """The `x` of `x.a[0].b()`."""
    while True:
        if isinstance(expression, MemberExpr):
            expression = expression.expr
        elif isinstance(expression, IndexExpr):
            expression = expression.base
        elif isinstance(expression, CallExpr):
            expression = expression.callee
        else:
            return expression


def called_name(expression: Expression) -> str:
    """The last name of what is called: "view" for `x.view(2)`, and "" for anything but a call."""
    if isinstance(expression, CallExpr) and isinstance(expression.callee, (NameExpr, MemberExpr)):
        return expression.callee.name
    return ""


def called_fullname(expression: Expression | None) -> str:
    if isinstance(expression, CallExpr) and isinstance(expression.callee, RefExpr):
        return expression.callee.fullname
    return ""


def called_class(expression: Expression | None) -> TypeInfo | None:
    if not isinstance(expression, CallExpr) or not isinstance(expression.callee, RefExpr):
        return None
    node = expression.callee.node
    if isinstance(node, TypeAlias):
        target = get_proper_type(node.target)
        return target.type if isinstance(target, Instance) else None
    return node if isinstance(node, TypeInfo) else None


def receiver_of(expression: Context | None) -> Expression | None:
    """The `x` of a method call `x.f()`."""
    if isinstance(expression, CallExpr) and isinstance(expression.callee, MemberExpr):
        return None if expression.callee.fullname else expression.callee.expr
    return None


def argument(call: CallExpr, name: str, position: int | None = None) -> Expression | None:
    if name in call.arg_names:
        return call.args[call.arg_names.index(name)]
    if position is not None and call.arg_kinds[: position + 1] == [ARG_POS] * (position + 1):
        return call.args[position]
    return None


def has_star_arguments(call: CallExpr) -> bool:
    return any(map(ArgKind.is_star, call.arg_kinds))


def constant_number(expression: Expression) -> int | float | complex | None:
    if isinstance(expression, (IntExpr, FloatExpr, ComplexExpr)):
        return expression.value
    if isinstance(expression, UnaryExpr) and expression.op == "-":
        number = constant_number(expression.expr)
        return None if number is None else -number
    return None


def constant_slice(cut: SliceExpr) -> slice | None:
    parts = (cut.begin_index, cut.end_index, cut.stride)
    bounds = [part and constant_number(part) for part in parts]
    is_constant = all(p is None or isinstance(b, int) for p, b in zip(parts, bounds, strict=True))
    return slice(*bounds) if is_constant and bounds[2] != 0 else None


def imports(module: MypyFile, package: str) -> ImportBase | None:
    """The first statement that imports the package or something from it."""
    for statement in module.imports:
        if isinstance(statement, Import):
            names = [name for name, _ in statement.ids]
        else:
            names = [getattr(statement, "id", "")]
        if any(name.partition(".")[0] == package for name in names):
            return statement
    return None


def slice_bounds(index: Expression) -> list[Expression]:
    cuts = (part for part in targets_of(index) if isinstance(part, SliceExpr))
    return [
        bound for cut in cuts for bound in (cut.begin_index, cut.end_index, cut.stride) if bound
    ]
