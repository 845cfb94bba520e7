"""`with` statements. Autocast and the expectation of errors last until the block is left."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Final, TypeAlias

from typedtorch.analysis.interpreter import (
    attributes,
    calls,
    exceptions,
    expressions,
    statements,
    targets,
)
from typedtorch.analysis.interpreter.branches import Arm, for_each
from typedtorch.analysis.interpreter.frames import Flow, Frame
from typedtorch.analysis.models.pytorch import torch_generators
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import NOTHING, UNKNOWN, Device, Value, members_of
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import BoundMethod, Function

Block: TypeAlias = Callable[[Value], Flow | None]

_SUPPRESS: Final = library("contextlib.suppress")


class Enclosing:
    """A context manager that runs the block itself, as one made from a generator does."""

    __slots__ = ("enclose",)

    def __init__(self, enclose: Callable[[Frame, Block], Flow | None]) -> None:
        self.enclose = enclose


def execute_with(frame: Frame, node: ast.With | ast.AsyncWith, start: int = 0) -> Flow | None:
    if start == len(node.items):
        return statements.execute_block(frame, node.body)
    item = node.items[start]

    def block(entered: Value) -> Flow | None:
        if item.optional_vars is not None:
            targets.assign(frame, item.optional_vars, entered)
        return execute_with(frame, node, start + 1)

    manager = expressions.evaluate(frame, item.context_expr)
    frame.node = item.context_expr
    return run_within(frame, manager, block)


def run_within(frame: Frame, manager: Value, block: Block) -> Flow | None:
    run = frame.run
    autocast, catchers, tracks_gradients = run.autocast, run.catchers, run.tracks_gradients
    try:
        if type(manager) is Enclosing:
            return manager.enclose(frame, block)
        body: Arm = partial(block, enter(frame, manager))
        managers = members_of(manager)
        methods = [attributes.special_method(frame, each, "__exit__") for each in managers]
        if any(method is not NOTHING for method in methods):
            leave = partial(_leave, frame, methods, frame.node)
            body = partial(exceptions.with_cleanup, frame, body, leave)
        is_quiet = run.catchers > catchers or any(map(_may_swallow, methods))
        if is_quiet or any(getattr(each, "cls", None) is _SUPPRESS for each in managers):
            return exceptions.catch(frame, body, [(UNKNOWN, lambda: None)], is_quiet)
        return body()
    finally:
        run.autocast, run.catchers, run.tracks_gradients = autocast, catchers, tracks_gradients


def _leave(frame: Frame, methods: list[Value], node: ast.AST) -> None:
    def call(method: Value) -> Value:
        return None if method is NOTHING else calls.call_with(frame, method, *[UNKNOWN] * 3)

    frame.node = node
    for_each(frame, methods, call)


def _may_swallow(leave: Value) -> bool:
    """Whether the `__exit__` method may return something true."""
    if type(leave) is not BoundMethod or type(leave.callee) is not Function:
        return False
    results = (each.value for each in ast.walk(leave.callee.node) if type(each) is ast.Return)
    return any(each and getattr(each, "value", True) for each in results)


def enter(frame: Frame, manager: Value) -> Value:
    """Of several managers that may be meant, one that switches autocast on prevails."""
    run = frame.run
    before, is_autocast, entered = run.autocast, False, []
    tracked, modes = run.tracks_gradients, set()
    for member in members_of(manager):
        run.autocast, run.tracks_gradients = before, tracked
        method = attributes.special_method(frame, member, "__enter__")
        if method is NOTHING:
            run.tracks_gradients = None
            if type(member) is Device:
                torch_generators.set_default_device(frame, UNKNOWN)
            is_named = "autocast" in frame.code.text_of(frame.node)
            run.autocast |= is_named or run.ambience.may_autocast
            run.catchers += "assertRaises" in frame.code.text_of(frame.node)
        entered.append(UNKNOWN if method is NOTHING else calls.call_with(frame, method))
        is_autocast |= run.autocast
        modes.add(run.tracks_gradients)
    run.autocast, run.tracks_gradients = is_autocast, modes.pop() if len(modes) == 1 else None
    return join_all(frame.heap, entered)
