"""`raise` and `try`."""

import ast
import re
from collections.abc import Sequence
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import classes, expressions, statements, targets
from typedtorch.analysis.interpreter.branches import (
    Arm,
    Doubt,
    branch,
    extend_exits,
    merge,
    merge_history,
    run_arm,
)
from typedtorch.analysis.interpreter.frames import Flow, Frame, Raised
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import UNKNOWN, Value
from typedtorch.analysis.values.heap import History
from typedtorch.analysis.values.objects import Scope

# What a failing op of torch raises.
_OP_ERRORS: Final = ("RuntimeError", "TypeError", "ValueError", "IndexError", "NotImplementedError")
# A short block whose traceback is printed may be there to show the error.
_LINES_OF_WHOLE_JOB: Final = 10
_TRACEBACK: Final = re.compile(r"traceback\.|\.exception\(|exc_info")


def execute_raise(frame: Frame, node: ast.Raise) -> None:
    """Only the class matters, so the message is not evaluated."""
    raised = node.exc.func if type(node.exc) is ast.Call else node.exc
    raise Raised(UNKNOWN if raised is None else expressions.evaluate(frame, raised))


def fail(frame: Frame, name: str) -> Value:
    """A step that seems sure to raise. That is trusted only if the program expects it."""
    if frame.run.is_reached and is_expected(frame, name):
        raise Raised(library(f"builtins.{name}"))
    return frame.unknown()


def is_expected(frame: Frame, name: str) -> bool:
    """Whether an `except` around the current step names this built-in error."""
    return any(library(f"builtins.{name}") in _named(each) for each in frame.run.expected)


def _named(caught: Value) -> list[Value]:
    return (
        [inner for each in caught for inner in _named(each)] if type(caught) is tuple else [caught]
    )


def catches_op_errors(caught: Value) -> bool:
    errors = (library(f"builtins.{name}") for name in _OP_ERRORS)
    return any(classes.is_subclass(error, caught) is not False for error in errors)


def execute_try(frame: Frame, node: ast.Try) -> Flow | None:
    def block(body: list[ast.stmt]) -> Arm:
        return partial(statements.execute_block, frame, body)

    body = block(node.body)
    if node.handlers:
        handlers = [
            (_caught_by(frame, each), partial(_handle, frame, each)) for each in node.handlers
        ]
        is_quiet = any(
            catches_op_errors(caught) and not _gives_up(frame, node, each)
            for each, (caught, _) in zip(node.handlers, handlers, strict=True)
        )
        body = partial(catch, frame, body, handlers, is_quiet, block(node.orelse))
    return with_cleanup(frame, body, block(node.finalbody)) if node.finalbody else body()


def _gives_up(frame: Frame, node: ast.Try, handler: ast.ExceptHandler) -> bool:
    """Whether the handler treats an op's error as a failure, and not as something expected."""
    last = handler.body[-1]
    if type(last) is ast.Raise:
        # An error that is turned into another may be caught further out.
        return not (last.exc and frame.run.expected)
    text = frame.code.text_of(handler)
    lines = (node.body[-1].end_lineno or 0) - node.lineno
    is_reporting = lines >= _LINES_OF_WHOLE_JOB and _TRACEBACK.search(text) is not None
    return statements.stops(last) or is_reporting or ("out of memory" in text and "raise" in text)


def catch(
    frame: Frame,
    body: Arm,
    handlers: Sequence[tuple[Value, Arm]],
    is_quiet: bool,
    otherwise: Arm = lambda: None,
) -> Flow | None:
    """Each handler comes with what it catches. With `is_quiet`, ops are expected to fail."""
    run = frame.run
    run.catchers += is_quiet
    run.expected.append(tuple(caught for caught, _ in handlers))
    resume, midway = _attempt(frame, body)
    run.expected.pop()
    run.catchers -= is_quiet

    def complete() -> Flow | None:
        try:
            flow = resume()
        except Raised as raised:
            return _dispatch(frame, raised, handlers)
        return flow or otherwise()

    if midway is None:
        return complete()
    interrupts = (partial(_interrupt, frame, midway, handler) for _, handler in handlers)
    return branch(frame, Doubt.FREE, complete, *interrupts)


def _dispatch(frame: Frame, raised: Raised, handlers: Sequence[tuple[Value, Arm]]) -> Flow | None:
    for at, (caught, handler) in enumerate(handlers):
        fits = classes.is_subclass(raised.exception, caught)
        if fits is None:
            others = partial(_dispatch, frame, raised, handlers[at + 1 :])
            return branch(frame, Doubt.GUESS, handler, others)
        if fits:
            return handler()
    raise raised


def with_cleanup(frame: Frame, body: Arm, cleanup: Arm) -> Flow | None:
    """Runs `cleanup` on every path out of `body`, as `finally` does."""
    waiting = len(frame.run.exits)
    resume, midway = _attempt(frame, body)
    extend_exits(frame, waiting, cleanup)

    def unwind(raised: Raised) -> Flow:
        if flow := cleanup():
            return flow
        raise raised

    def complete() -> Flow | None:
        try:
            flow = resume()
        except Raised as raised:
            return unwind(raised)
        return flow if flow is Flow.LEFT else cleanup() or flow

    if midway is None:
        return complete()
    interrupt = partial(_interrupt, frame, midway, partial(unwind, Raised(UNKNOWN)))
    return branch(frame, Doubt.FREE, complete, interrupt)


def _attempt(frame: Frame, body: Arm) -> tuple[Arm, History | None]:
    """Runs `body` and undoes it. Gives an arm that ends as it did, and the values that cells had.

    Those are None if no step may have raised, or if nothing would catch that.
    """
    run, heap = frame.run, frame.heap
    hazards, horizon, waiting = run.hazards, heap.horizon, len(run.exits)
    guarded, published, undone = heap.guarded, heap.published, len(heap.undone)
    ending: Flow | Raised | None = None
    history: History = []

    def attempt() -> None:
        nonlocal ending
        position, born = len(heap.trail), heap.clock
        heap.guarded = born if run.expected else 0
        try:
            ending = body()
        except Raised as raised:
            ending = raised
        if run.hazards > hazards and run.expected:
            earlier = (*heap.trail[position:], *heap.undone[undone:])
            # The variables of the calls that it made are gone.
            history.extend(
                (cell, value)
                for cell, value in earlier
                if type(cell[0]) is not Scope or cell[0].born < born or cell[0].heap is not heap
            )
        heap.guarded = guarded

    writes = run_arm(frame, attempt)
    assert isinstance(writes, dict)
    if not guarded:
        heap.published = published
        heap.undone.clear()
    if len(run.exits) == waiting:
        heap.horizon = horizon

    def resume() -> Flow | None:
        merge(heap, [writes], is_free=False)
        if isinstance(ending, Raised):
            raise ending
        return ending

    is_interrupted = run.hazards > hazards and run.expected
    return resume, [*writes.items(), *history] if is_interrupted else None


def _interrupt(frame: Frame, midway: History, handler: Arm) -> Flow | None:
    run, is_guess = frame.run, frame.is_given_tensors
    merge_history(frame.heap, midway)
    run.guesses += is_guess
    try:
        return handler()
    finally:
        run.guesses -= is_guess


def _caught_by(frame: Frame, handler: ast.ExceptHandler) -> Value:
    if handler.type is None:
        return library("builtins.BaseException")
    return expressions.evaluate(frame, handler.type)


def _handle(frame: Frame, handler: ast.ExceptHandler) -> Flow | None:
    if handler.name:
        targets.set_name(frame, handler.name, UNKNOWN)
    return statements.execute_block(frame, handler.body)
