"""What the body of a module class says about its attributes, such as which are buffers."""

from __future__ import annotations

from collections import defaultdict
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
    TypeInfo,
    Var,
)
from mypy.plugin import ClassDefContext
from mypy.types import UnionType

from typedtorch.mypy_plugin.syntax import (
    all_statements,
    called_name,
    is_self,
    receiver_of,
    targets_of,
)
from typedtorch.mypy_plugin.tensor_types import ANY, TENSOR, TypeBuilder

_REGISTERING: Final = ("register_buffer", "register_parameter")
_MIXED: Final = "typedtorch.mixed"


def read_class(types: TypeBuilder, ctx: ClassDefContext) -> None:
    # mypy comes back to a class in each round of analysis. Only the daemon undoes our work.
    is_done = _MIXED in ctx.cls.info.metadata and not ctx.api.options.fine_grained_incremental
    if ctx.api.is_stub_file or is_done:
        return
    registered: dict[str, bool] = {}  # whether it may be None
    makers: dict[str, set[str]] = defaultdict(set)
    for statement in all_statements(ctx.cls.defs.body):
        if isinstance(statement, AssignmentStmt):
            for target in (t for lvalue in statement.lvalues for t in targets_of(lvalue)):
                if isinstance(target, MemberExpr) and is_self(target.expr):
                    makers[target.name].add(called_name(statement.rvalue))
        elif isinstance(statement, ExpressionStmt) and isinstance(call := statement.expr, CallExpr):
            is_registration = called_name(call) in _REGISTERING and is_self(receiver_of(call))
            if is_registration and len(call.args) > 1 and isinstance(name := call.args[0], StrExpr):
                registered[name.value] = registered.get(name.value) or _mentions_none(call.args[1])
    info, tensor = ctx.cls.info, types.instance(TENSOR)
    info.metadata[_MIXED] = {name: True for name, calls in makers.items() if len(calls - {""}) > 1}
    for attribute, may_be_none in registered.items():
        # mypy itself declares an attribute that is assigned to.
        if attribute not in makers and info.get(attribute) is None:
            variable = Var(attribute, UnionType([tensor, ANY]) if may_be_none else tensor)
            variable.info = info
            variable._fullname = f"{info.fullname}.{attribute}"
            info.names[attribute] = SymbolTableNode(
                MDEF, variable, plugin_generated=True, implicit=True
            )


def is_made_in_several_ways(cls: TypeInfo, attribute: str) -> bool:
    return any(attribute in base.metadata.get(_MIXED, {}) for base in cls.mro)


def _mentions_none(value: object) -> bool:
    branches = [getattr(value, side, value) for side in ("if_expr", "else_expr")]
    return any(isinstance(branch, NameExpr) and branch.name == "None" for branch in branches)
