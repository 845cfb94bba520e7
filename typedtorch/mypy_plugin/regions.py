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
    ReturnStmt,
    Statement,
    TryStmt,
    Var,
    WithStmt,
)

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.probes import is_probe
from typedtorch.mypy_plugin.syntax import (
    all_statements,
    argument,
    called_fullname,
    called_name,
    end,
    targets_of,
)
from typedtorch.mypy_plugin.usage import Usage

_EXPECTS_AN_ERROR: Final = frozenset({"raises", "assertRaises", "assertRaisesRegex", "suppress"})
_ERRORS_OF_OPS: Final = ("RuntimeError", "NotImplementedError", "TypeError", "IndexError")


def autocast_lines(bindings: Bindings, usage: Usage) -> set[int]:
    """The lines of a module's autocast blocks, and of its functions that those call."""
    lines = {line for block in _autocast_blocks(bindings, usage) for line in block}
    waiting = [function for function in bindings.functions if lines]
    while waiting:
        called = {
            name for name, calls in usage.calls.items() if any(c.line in lines for c in calls)
        }
        reached = [f for f in waiting if f.name in called or f.name == "forward"]
        if not reached:
            break
        lines.update(line for f in reached for line in range(f.line, end(f.body)[0] + 1))
        waiting = [function for function in waiting if function not in reached]
    return lines


def _autocast_blocks(bindings: Bindings, usage: Usage) -> list[range]:
    found = []
    for statement in bindings.places:
        if isinstance(statement, WithStmt):
            if any(_is_autocast(manager, bindings) for manager in statement.expr):
                found.append(range(statement.line, end(statement.body)[0] + 1))
        elif isinstance(statement, Decorator) and any(
            _is_autocast(item, bindings) for item in statement.decorators
        ):
            found.append(range(statement.line, end(statement.func.body)[0] + 1))
    switches = usage.calls_of(["set_autocast_enabled"]) + [
        call
        for call in usage.calls_of(["enter_context"])
        if call.args and _is_autocast(call.args[0], bindings)
    ]
    for call in switches:
        if isinstance(switch := usage.parents.get(call), ExpressionStmt):
            place = bindings.places[switch]
            last_line = end(place.function.body)[0] if place.function else place.block_end
            found.append(range(call.line, last_line + 1))
    return found


def _is_autocast(manager: Expression, bindings: Bindings, hops: int = 3) -> bool:
    """Goes by name, so that wrappers such as `accelerator.autocast()` count too."""
    if isinstance(manager, ConditionalExpr):
        return any(_is_autocast(e, bindings, hops) for e in (manager.if_expr, manager.else_expr))
    if isinstance(manager, CallExpr):
        enabled = argument(manager, "enabled")
        if isinstance(enabled, NameExpr) and enabled.name == "False":
            return False
        is_partial = called_fullname(manager) == "functools.partial" and manager.args
        return _is_autocast(manager.args[0] if is_partial else manager.callee, bindings, hops)
    if not isinstance(manager, (NameExpr, MemberExpr)):
        return False
    if "autocast" in f"{manager.name} {manager.fullname}".lower() or manager.name == "custom_fwd":
        return True
    if hops == 0:
        return False
    if isinstance(manager.node, Var):
        stores = bindings.of_variable.get(manager.node, [])
    else:
        stores = bindings.of_attribute.get(manager.name, [])
    sources = [store.value for store in stores if store.value]
    # A helper that returns or enters one.
    for function in bindings.functions_named.get(manager.name, ()):
        for statement in all_statements(function.body.body):
            if isinstance(statement, ReturnStmt) and statement.expr:
                sources.append(statement.expr)
            elif isinstance(statement, WithStmt):
                sources += statement.expr
    return any(_is_autocast(source, bindings, hops - 1) for source in sources)


def lines_expected_to_raise(bindings: Bindings) -> list[range]:
    bodies = (getattr(s, "body", None) for s in bindings.places if _expects_an_error(s))
    return [range(body.line, end(body)[0] + 1) for body in bodies if body]


def _expects_an_error(statement: Statement) -> bool:
    if isinstance(statement, WithStmt):
        return any(called_name(manager) in _EXPECTS_AN_ERROR for manager in statement.expr)
    if not isinstance(statement, TryStmt):
        return False
    # One statement under a specific handler tries out whether torch can do something.
    caught = (name for handled in statement.types if handled for name in targets_of(handled))
    is_single = sum(not is_probe(inner) for inner in all_statements(statement.body.body)) == 1
    return is_single and any(getattr(name, "name", "") in _ERRORS_OF_OPS for name in caught)
