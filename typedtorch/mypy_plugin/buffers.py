"""Declares the attributes that `register_buffer` and `register_parameter` create."""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    MDEF,
    AssignmentStmt,
    CallExpr,
    ExpressionStmt,
    MemberExpr,
    NameExpr,
    StrExpr,
    SymbolTableNode,
    Var,
)
from mypy.plugin import ClassDefContext
from mypy.types import Type, UnionType

from typedtorch.mypy_plugin.syntax import (
    all_statements,
    called_name,
    is_self,
    receiver_of,
    targets_of,
)
from typedtorch.mypy_plugin.tensor_types import ANY, PARAMETER, TENSOR, TypeBuilder

_REGISTERED: Final = {"register_buffer": TENSOR, "register_parameter": PARAMETER}


def declare_registered(types: TypeBuilder, ctx: ClassDefContext) -> None:
    registered: dict[str, str] = {}
    assigned: set[str] = set()
    may_be_none: set[str] = set()
    for statement in all_statements(ctx.cls.defs.body):
        if isinstance(statement, AssignmentStmt):
            targets = (target for lvalue in statement.lvalues for target in targets_of(lvalue))
            assigned.update(
                t.name for t in targets if isinstance(t, MemberExpr) and is_self(t.expr)
            )
        elif isinstance(statement, ExpressionStmt) and isinstance(call := statement.expr, CallExpr):
            cls = _REGISTERED.get(called_name(call))
            if cls and is_self(receiver_of(call)) and len(call.args) > 1:
                name, value = call.args[:2]
                if isinstance(name, StrExpr):
                    registered[name.value] = cls
                    if not isinstance(value, CallExpr) and _mentions_none(value):
                        may_be_none.add(name.value)
    info = ctx.cls.info
    # mypy itself declares an attribute that is assigned to.
    for attribute in registered.keys() - assigned:
        if info.get(attribute) is None and types.find_class(registered[attribute]):
            declared: Type = types.instance(registered[attribute])
            variable = Var(
                attribute, UnionType([declared, ANY]) if attribute in may_be_none else declared
            )
            variable.info = info
            variable._fullname = f"{info.fullname}.{attribute}"
            info.names[attribute] = SymbolTableNode(
                MDEF, variable, plugin_generated=True, implicit=True
            )


def _mentions_none(value: object) -> bool:
    branches = [getattr(value, side, value) for side in ("if_expr", "else_expr")]
    return any(isinstance(branch, NameExpr) and branch.name == "None" for branch in branches)
