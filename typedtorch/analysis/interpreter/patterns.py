"""`match` statements."""

import ast
from functools import partial

from typedtorch.analysis.interpreter import (
    classes,
    comparisons,
    conditions,
    expressions,
    statements,
    targets,
)
from typedtorch.analysis.interpreter.branches import Doubt, branch
from typedtorch.analysis.interpreter.frames import Flow, Frame
from typedtorch.analysis.values.atoms import UNKNOWN, Value


def execute_match(frame: Frame, node: ast.Match) -> Flow | None:
    return _try_cases(frame, expressions.evaluate(frame, node.subject), node.cases)


def _try_cases(frame: Frame, subject: Value, cases: list[ast.match_case]) -> Flow | None:
    if not cases:
        return None
    case = cases[0]
    answer = _matches(frame, subject, case.pattern)
    if case.guard is not None and answer is not False:
        answer = conditions.all_true([answer, Doubt.GUESS])
    body = partial(statements.execute_block, frame, case.body)
    others = partial(_try_cases, frame, subject, cases[1:])
    if isinstance(answer, bool):
        return body() if answer else others()
    return branch(frame, answer, body, others)


def _matches(frame: Frame, subject: Value, pattern: ast.pattern) -> "conditions.Truth":
    """Binds the pattern's names too."""
    match pattern:
        case ast.MatchValue(value):
            return comparisons.equals(frame, subject, expressions.evaluate(frame, value))
        case ast.MatchSingleton(singleton):
            return comparisons.is_identical(subject, singleton)
        case ast.MatchOr(options):
            return conditions.any_true([_matches(frame, subject, each) for each in options])
        case ast.MatchAs(inner, name):
            if name:
                targets.set_name(frame, name, subject)
            return inner is None or _matches(frame, subject, inner)
        case ast.MatchClass(cls, [], [], []):
            fits = classes.is_instance(subject, expressions.evaluate(frame, cls))
            return Doubt.GUESS if fits is None else fits
    for node in ast.walk(pattern):
        if bound := getattr(node, "name", None) or getattr(node, "rest", None):
            targets.set_name(frame, bound, UNKNOWN)
    return Doubt.GUESS
