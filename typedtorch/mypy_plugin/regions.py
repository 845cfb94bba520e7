"""Stretches of code in which ops behave differently: under autocast, or expected to raise."""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    CallExpr,
    ConditionalExpr,
    Decorator,
    Expression,
    ExpressionStmt,
    MemberExpr,
    NameExpr,
    Var,
    WithStmt,
)

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.syntax import argument, called_fullname, called_name, end

_EXPECTS_AN_ERROR: Final = frozenset({"raises", "assertRaises", "assertRaisesRegex", "suppress"})


def autocast_lines(bindings: Bindings, module: Bindings) -> list[range]:
    found = []
    for statement, place in bindings.places.items():
        if isinstance(statement, WithStmt):
            if any(_is_autocast(manager, [bindings, module]) for manager in statement.expr):
                found.append(range(statement.line, end(statement.body)[0] + 1))
        elif isinstance(statement, Decorator):
            if any(_is_autocast(item, [bindings, module]) for item in statement.decorators):
                found.append(range(statement.line, end(statement.func.body)[0] + 1))
        elif isinstance(statement, ExpressionStmt) and isinstance(statement.expr, CallExpr):
            call = statement.expr
            entered = call.args[:1] if called_name(call) == "enter_context" else []
            if called_name(call) == "set_autocast_enabled" or any(
                _is_autocast(manager, [bindings, module]) for manager in entered
            ):
                last_line = end(place.function.body)[0] if place.function else place.block_end
                found.append(range(statement.line, last_line + 1))
    return found


def _is_autocast(manager: Expression, scopes: list[Bindings], hops: int = 3) -> bool:
    """Goes by name, so that wrappers such as `accelerator.autocast()` count too."""
    if isinstance(manager, ConditionalExpr):
        return any(_is_autocast(e, scopes, hops) for e in (manager.if_expr, manager.else_expr))
    if isinstance(manager, CallExpr):
        enabled = argument(manager, "enabled")
        if isinstance(enabled, NameExpr) and enabled.name == "False":
            return False
        is_partial = called_fullname(manager) == "functools.partial" and manager.args
        return _is_autocast(manager.args[0] if is_partial else manager.callee, scopes, hops)
    if not isinstance(manager, (NameExpr, MemberExpr)):
        return False
    if "autocast" in f"{manager.name} {manager.fullname}".lower() or manager.name == "custom_fwd":
        return True
    variable = manager.node if isinstance(manager.node, Var) else Var(manager.name)
    sources = [
        binding.value
        for scope in scopes
        for binding in (
            scope.of_attribute.get(manager.name, [])
            if isinstance(manager, MemberExpr)
            else scope.of_variable.get(variable, [])
        )
    ]
    return hops > 0 and any(_is_autocast(source, scopes, hops - 1) for source in sources if source)


def lines_expected_to_raise(bindings: Bindings) -> list[range]:
    return [
        range(statement.body.line, end(statement.body)[0] + 1)
        for statement in bindings.places
        if isinstance(statement, WithStmt)
        and any(called_name(manager) in _EXPECTS_AN_ERROR for manager in statement.expr)
    ]
