"""Decides where a scope needs probes."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from functools import partial

from mypy.nodes import (
    AssignmentStmt,
    BreakStmt,
    CallExpr,
    ContinueStmt,
    DictExpr,
    Expression,
    ExpressionStmt,
    FloatExpr,
    ForStmt,
    FuncItem,
    IfStmt,
    IndexExpr,
    IntExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    RaiseStmt,
    ReturnStmt,
    Statement,
    StrExpr,
    TupleExpr,
    Var,
    WithStmt,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, Type

from typedtorch.mypy_plugin import variables
from typedtorch.mypy_plugin.bindings import Binding, Bindings
from typedtorch.mypy_plugin.doubts import Doubt
from typedtorch.mypy_plugin.internals import Checker, name_of
from typedtorch.mypy_plugin.probes import Plan
from typedtorch.mypy_plugin.reassignment import Reassignment, Swap
from typedtorch.mypy_plugin.relevance import needs_probe
from typedtorch.mypy_plugin.reporting import check_unpacked_size
from typedtorch.mypy_plugin.scope import MAX_ALIASES, Scope
from typedtorch.mypy_plugin.syntax import (
    all_statements,
    called_name,
    end,
    inner_blocks,
    receiver_of,
    start,
    variable_of,
)
from typedtorch.mypy_plugin.tensor_types import CONTAINER_CLASSES, forget, says_something


def plan_probes(scope: Scope) -> Plan:
    plan = Plan()
    for binding in scope.bindings.parameters:
        parameter, function = variable_of(binding.target), binding.place.function
        # A nested function's parameters have no types yet.
        if function and parameter and (parameter.type is None or says_something(parameter.type)):
            plan.opening[function.body].append(partial(variables.settle, scope, binding))
    _plan_bindings(scope, plan)
    if plan.after or plan.opening:
        _plan_doubts(scope, plan)
    return plan


def _plan_bindings(scope: Scope, plan: Plan) -> None:
    # mypy infers the type of `xs = []` at the first statement that fills it.
    unfilled: dict[str, list[Binding]] = defaultdict(list)
    for statement in scope.bindings.statements:
        for binding in scope.bindings.of_statement.get(statement, ()):
            if not needs_probe(binding, scope.bindings):
                continue
            # What a `for` or `with` binds is there at the start of its body.
            after = plan.after[statement]
            if isinstance(statement, (ForStmt, WithStmt)):
                after = plan.opening[statement.body]
            elif not getattr(binding.target, "is_inferred_def", False):
                reassignment = Reassignment(scope, binding)
                plan.before[statement].append(reassignment.begin)
                after.insert(0, reassignment.end)
            if not isinstance(binding.value, (IntExpr, FloatExpr, StrExpr)):
                after.append(partial(variables.settle, scope, binding))
            if _is_empty_container(binding.value):
                unfilled[_last_name(binding.target)].append(binding)
        if unfilled and (filling := _filling(statement)):
            container, content = filling
            for binding in unfilled.get(_last_name(container), []):
                plan.after[statement].append(partial(variables.fill, scope, binding, content))
        if isinstance(statement, AssignmentStmt) and isinstance(
            statement.lvalues[0], (TupleExpr, ListExpr)
        ):
            plan.after[statement].append(partial(check_unpacked_size, scope, statement))
            swap = Swap(scope.bindings.of_statement[statement])
            if swap.late_values:
                plan.before[statement].insert(0, swap.begin)
                plan.after[statement].insert(0, swap.end)


def _is_empty_container(value: Expression | None) -> bool:
    if isinstance(value, (ListExpr, DictExpr)):
        return not value.items
    return value is not None and called_name(value) in CONTAINER_CLASSES


def _last_name(container: Expression) -> str:
    while isinstance(container, IndexExpr):
        container = container.base
    return container.name if isinstance(container, (NameExpr, MemberExpr)) else ""


def _filling(statement: Statement) -> tuple[Expression, Expression] | None:
    if isinstance(statement, ExpressionStmt) and isinstance(statement.expr, CallExpr):
        receiver = receiver_of(statement.expr)
        return (receiver, statement.expr) if receiver else None
    if isinstance(statement, AssignmentStmt) and isinstance(statement.lvalues[0], IndexExpr):
        return statement.lvalues[0], statement.rvalue
    return None


def _plan_doubts(scope: Scope, plan: Plan) -> None:
    statements = scope.bindings.statements

    def statement_at(doubt: Doubt) -> Statement | None:
        if scope is scope.module and scope.bindings.function_at(doubt.line):
            return None
        index = bisect_right(statements, start(doubt.cause), key=start)
        return statements[index - 1] if index else None

    for test in scope.tests:
        variable, statement = variable_of(test.subject), statement_at(test)
        if variable and statement:
            doubt = _Forgetting(variable, dtype=test.dtype, rank=test.rank)
            plan.before[statement].append(doubt.forget)
            if isinstance(statement, IfStmt) and _leaves_unchanged(scope, statement, variable):
                plan.after[statement].insert(0, doubt.recall)
    for change, affected in scope.changes:
        if len(affected) <= MAX_ALIASES and (statement := statement_at(change)):
            actions = plan.before if _goes_on(statement, change, affected) else plan.after
            for variable in affected:
                doubt = _Forgetting(variable, dtype=change.dtype, rank=change.rank)
                actions[statement].append(doubt.forget)


def _goes_on(statement: Statement, change: Doubt, affected: set[Var]) -> bool:
    """Whether the statement that makes a change may use the tensor again."""
    return bool(inner_blocks(statement)) or any(
        variable_of(part) in affected and start(part) >= end(change.cause)
        for part in get_subexpressions(statement)
    )


def _leaves_unchanged(scope: Scope, statement: IfStmt, variable: Var) -> bool:
    """Whether the code after an `if` learns nothing about the variable from it."""
    for inner in all_statements([statement]):
        bound = (variable_of(b.target) for b in scope.bindings.of_statement.get(inner, []))
        if isinstance(inner, (ReturnStmt, RaiseStmt, BreakStmt, ContinueStmt)) or variable in bound:
            return False
    return variable not in scope.changed_variables


class _Forgetting:
    def __init__(self, variable: Var, *, dtype: bool, rank: bool) -> None:
        self._name = name_of(variable)
        self._dtype, self._rank = dtype, rank
        self._known: Type | None = None

    def forget(self, checker: Checker) -> None:
        known = checker.narrowed_type(self._name)
        self._known = known if known and says_something(known) else None
        if self._known:
            checker.narrow(self._name, forget(self._known, dtype=self._dtype, rank=self._rank))

    def recall(self, checker: Checker) -> None:
        if self._known:
            checker.narrow(self._name, self._known)


def functions_to_enter(module: Scope) -> list[FuncItem]:
    """The outermost functions that may need probes."""
    return [function for function, part in module.bindings.parts.items() if _needs_probes(part)]


def _needs_probes(bindings: Bindings) -> bool:
    function, *nested = bindings.functions
    if nested or (function.type and _takes_something(function.type)):
        return True
    bound = (binding for each in bindings.of_statement.values() for binding in each)
    return any(needs_probe(binding, bindings) for binding in bound)


def _takes_something(signature: Type) -> bool:
    return isinstance(signature, CallableType) and any(map(says_something, signature.arg_types))
