"""`raise` and `try`."""

import ast
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import classes, expressions, statements, targets
from typedtorch.analysis.interpreter.branches import Doubt, branch, join_cell, merge, run_arm
from typedtorch.analysis.interpreter.frames import Flow, Frame, Raised
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import UNKNOWN, Value
from typedtorch.analysis.values.heap import Writes, read

# What a failing op of torch raises.
_OP_ERRORS: Final = ("RuntimeError", "TypeError", "ValueError", "IndexError", "NotImplementedError")


def execute_raise(frame: Frame, node: ast.Raise) -> None:
    """Only the class matters, so the message is not evaluated."""
    raised = node.exc.func if type(node.exc) is ast.Call else node.exc
    raise Raised(UNKNOWN if raised is None else expressions.evaluate(frame, raised))


def fail(frame: Frame, name: str) -> Value:
    """A step that seems sure to raise. That is trusted only if the program expects it."""
    error = library(f"builtins.{name}")
    if frame.run.is_reached and any(error in _named(each) for each in frame.run.expected):
        raise Raised(error)
    return frame.unknown()


def _named(caught: Value) -> list[Value]:
    return (
        [inner for each in caught for inner in _named(each)] if type(caught) is tuple else [caught]
    )


def catches_op_errors(caught: Value) -> bool:
    errors = (library(f"builtins.{name}") for name in _OP_ERRORS)
    return any(classes.is_subclass(error, caught) is not False for error in errors)


def execute_try(frame: Frame, node: ast.Try) -> Flow | None:
    try:
        flow = _try(frame, node) if node.handlers else statements.execute_block(frame, node.body)
    except Raised:
        statements.execute_block(frame, node.finalbody)
        raise
    if flow is Flow.LEFT:
        run_arm(frame, lambda: statements.execute_block(frame, node.finalbody) and Flow.LEFT)
        return flow
    return statements.execute_block(frame, node.finalbody) or flow


def _try(frame: Frame, node: ast.Try) -> Flow | None:
    run, heap = frame.run, frame.heap
    handlers = [(each, _caught_by(frame, each)) for each in node.handlers]
    is_quiet = any(
        catches_op_errors(caught) and type(each.body[-1]) is not ast.Raise
        for each, caught in handlers
    )
    hazards, horizon, waiting = run.hazards, heap.horizon, len(run.exits)
    flow: Flow | None = Flow.LEFT
    raised: Raised | None = None
    midway: Writes = {}

    def attempt() -> None:
        nonlocal flow, raised
        position = len(heap.trail)
        run.catchers += is_quiet
        run.expected.append(tuple(caught for _, caught in handlers))
        try:
            flow = statements.execute_block(frame, node.body)
        except Raised as error:
            raised = error
        run.catchers -= is_quiet
        run.expected.pop()
        if run.hazards > hazards:
            for cell, old in heap.trail[position:]:
                midway[cell] = join_cell(heap, cell, midway.get(cell, read(cell)), old, False)

    writes = run_arm(frame, attempt)
    assert isinstance(writes, dict)
    if len(run.exits) == waiting:
        heap.horizon = horizon

    def complete() -> Flow | None:
        merge(heap, [writes], is_free=False)
        if raised is None:
            return flow or statements.execute_block(frame, node.orelse)
        for handler, caught in handlers:
            if classes.is_subclass(raised.exception, caught) is not False:
                return _handle(frame, handler)
        raise raised

    def interrupt(handler: ast.ExceptHandler) -> Flow | None:
        merge(heap, [midway], is_free=False)
        is_guess = frame.depth > 0
        run.guesses += is_guess
        try:
            return _handle(frame, handler)
        finally:
            run.guesses -= is_guess

    if run.hazards == hazards:
        return complete()
    return branch(frame, Doubt.FREE, complete, *(partial(interrupt, each) for each, _ in handlers))


def _caught_by(frame: Frame, handler: ast.ExceptHandler) -> Value:
    if handler.type is None:
        return library("builtins.BaseException")
    return expressions.evaluate(frame, handler.type)


def _handle(frame: Frame, handler: ast.ExceptHandler) -> Flow | None:
    if handler.name:
        targets.set_name(frame, handler.name, UNKNOWN)
    return statements.execute_block(frame, handler.body)
