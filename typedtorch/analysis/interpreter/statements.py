"""Runs statements."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from typedtorch.analysis.interpreter import (
    annotations,
    assertions,
    calls,
    classes,
    conditions,
    contexts,
    exceptions,
    expressions,
    imports,
    loops,
    narrowing,
    patterns,
    targets,
)
from typedtorch.analysis.interpreter.frames import Flow, Frame, OutOfSteps
from typedtorch.analysis.values.objects import Scope


def execute_block(frame: Frame, block: list[ast.stmt]) -> Flow | None:
    run = frame.run
    run.steps += len(block)
    if run.steps > run.limit:
        raise OutOfSteps
    for node in block:
        if flow := _STATEMENTS[type(node)](frame, node):
            return flow
    return None


def _expression(frame: Frame, node: ast.Expr) -> None:
    frame.discarded = node.value
    expressions.evaluate(frame, node.value)


def _return(frame: Frame, node: ast.Return) -> Flow:
    value = None if node.value is None else expressions.evaluate(frame, node.value)
    if frame.function is not None:
        frame.node = node
        value = annotations.check_result(frame, frame.function, value)
    frame.results.append(value)
    return Flow.RETURN


def _if(frame: Frame, node: ast.If) -> Flow | None:
    answer = conditions.decide(frame, node.test)
    if answer is False:
        return execute_block(frame, node.orelse)
    if answer is True:
        if stops(node.body[-1]) and assertions.is_excused(frame, node.test):
            return execute_block(frame, node.orelse)
        if type(node.body[0]) is ast.Raise:
            assertions.report_failed_check(frame, node.test)
        return execute_block(frame, node.body)
    if type(node.body[0]) is ast.Raise and not frame.run.expected:
        frame.run.hazards += 1
        narrowing.narrow(frame, node.test, False)
        narrowing.settle_flags(frame, node.test)
        return execute_block(frame, node.orelse)
    arms = partial(execute_block, frame, node.body), partial(execute_block, frame, node.orelse)
    return conditions.split_on(frame, answer, node.test, *arms)


def stops(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("exit") | ast.Attribute(_, "exit" | "_exit"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("parser"), "error"))):
            return True
    return type(node) is ast.Raise


def _define_function(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = calls.make_function(frame, node)
    frame.run.defined.append(function)
    targets.set_name(frame, node.name, calls.decorate(frame, node.decorator_list, function))


def _declare_outer(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    frame.outer_names = frame.outer_names or {}
    for name in node.names:
        scope: Scope = frame.scope.parent or frame.scope
        while scope.parent and (type(node) is ast.Global or name not in scope.slots):
            scope = scope.parent
        frame.outer_names[name] = scope


class _Statements(dict[type, Callable[[Frame, Any], Flow | None]]):
    """Filled on first use, when the modules that import this one are complete."""

    def __missing__(self, kind: type) -> Callable[[Frame, Any], Flow | None]:
        self.update(
            {
                ast.Expr: _expression,
                ast.Assign: targets.execute_assignment,
                ast.AnnAssign: targets.execute_annotated_assignment,
                ast.AugAssign: targets.execute_augmented_assignment,
                ast.Delete: targets.execute_deletion,
                ast.Return: _return,
                ast.Break: lambda frame, node: Flow.BREAK,
                ast.Continue: lambda frame, node: Flow.CONTINUE,
                ast.If: _if,
                ast.Match: patterns.execute_match,
                ast.Assert: assertions.execute_assertion,
                ast.Raise: exceptions.execute_raise,
                ast.Try: exceptions.execute_try,
                ast.ClassDef: classes.define_class,
                ast.Import: imports.execute_import,
                ast.ImportFrom: imports.execute_import_from,
                ast.For: loops.execute_for,
                ast.AsyncFor: loops.execute_for,
                ast.While: loops.execute_while,
                ast.With: contexts.execute_with,
                ast.AsyncWith: contexts.execute_with,
                ast.FunctionDef: _define_function,
                ast.AsyncFunctionDef: _define_function,
                ast.Global: _declare_outer,
                ast.Nonlocal: _declare_outer,
            }
        )
        # These are newer than the oldest Python that is supported.
        if kind.__name__ == "TryStar":
            self[kind] = exceptions.execute_try
        if kind.__name__ == "TypeAlias":
            self[kind] = targets.execute_type_alias
        return self.setdefault(kind, lambda frame, node: None)


_STATEMENTS: Final = _Statements()
