"""Error codes, and the rule that a call is reported only if it fails every time mypy looks."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from mypy.errorcodes import ErrorCode
from mypy.nodes import AssignmentStmt, Context, ListExpr, StarExpr, TupleExpr

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.rules.values import Problem

CONFIG: Final = ErrorCode("torch-config", "Check typedtorch's assumptions", "typedtorch")
_CODES: Final = {
    code.code: code
    for code in (
        ErrorCode("torch-dtype", "Check that ops accept their operands' dtypes", "typedtorch"),
        ErrorCode("torch-rank", "Check that ops accept their operands' ranks", "typedtorch"),
        ErrorCode("torch-lossy", "Warn of ops that lose values", "typedtorch", False),
    )
}


def give_verdict(
    scope: Scope, checker: Checker, context: Context, problem: Problem | None, key: Hashable = None
) -> None:
    """mypy looks at a call once per union member, overload and round of a loop.

    The first look cannot know of the others, so its error is taken back if a later one passes.
    """
    if checker.is_provisional:
        return
    key = (context, key)
    if key not in scope.verdicts:
        scope.verdicts[key] = None
        if problem and not scope.expects_error(context.line):
            scope.verdicts[key] = checker.report(problem.message, context, _CODES[problem.code])
        return
    error = scope.verdicts[key]
    runs = problem is None or problem.code == "torch-lossy"
    if error and runs and not (problem and error.code == _CODES[problem.code]):
        checker.withdraw(error)
        scope.verdicts[key] = None


def check_unpacked_size(scope: Scope, statement: AssignmentStmt, checker: Checker) -> None:
    names = statement.lvalues[0]
    size = scope.size_of(statement.rvalue)
    if size is None or not isinstance(names, (TupleExpr, ListExpr)):
        return
    needed = sum(not isinstance(name, StarExpr) for name in names.items)
    has_star = needed < len(names.items)
    problem = None
    if size.length is not None and (size.length < needed if has_star else size.length != needed):
        count = f"{'at least ' * has_star}{needed} name{'s' * (needed != 1)}"
        problem = Problem(
            "torch-rank", f"a shape of length {size.length} cannot be unpacked into {count}"
        )
    give_verdict(scope, checker, statement, problem)
