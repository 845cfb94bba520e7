"""Generator functions. The body runs in one go, when the first item is asked for."""

import ast
from collections.abc import Callable
from contextlib import suppress

from typedtorch.analysis.interpreter import calls, expressions, iteration
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models import lists
from typedtorch.analysis.values.atoms import ANY_ITEMS, UNKNOWN, Items, Value
from typedtorch.analysis.values.containers import Generator, List
from typedtorch.analysis.values.objects import Function


class Suspended(Generator):
    """A call of a generator function."""

    __slots__ = ("function", "variables")

    def __init__(self, frame: Frame, function: Function, variables: dict[str, Value]) -> None:
        super().__init__(frame.heap, self._collect)
        self.function = function
        self.variables = variables

    def resume(self, consumer: Frame, on_yield: Callable[[Frame, Items], None]) -> None:
        frame = calls.enter(consumer.run, consumer, self.function, dict(self.variables))
        frame.on_yield = on_yield
        calls.run_body(frame, self.function)

    def _collect(self, consumer: Frame) -> Items:
        if not calls.has_room(consumer, self.function):
            return ANY_ITEMS
        yielded = List(consumer.heap, ())
        # A generator that never ends has no way out but by its yields.
        with suppress(Raised):
            self.resume(consumer, lambda frame, items: lists.extend(frame.heap, yielded, items))
            return yielded.items
        return yielded.items or ANY_ITEMS


def evaluate_yield(frame: Frame, node: ast.Yield) -> Value:
    value = None if node.value is None else expressions.evaluate(frame, node.value)
    if frame.on_yield is not None:
        frame.on_yield(frame, (value,))
    return UNKNOWN


def evaluate_yield_from(frame: Frame, node: ast.YieldFrom) -> Value:
    items = iteration.items_of(frame, expressions.evaluate(frame, node.value))
    if frame.on_yield is not None:
        frame.on_yield(frame, items)
    return UNKNOWN
