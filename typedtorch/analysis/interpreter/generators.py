"""Generator functions. The body runs in one go, when the first item is asked for."""

import ast
from collections.abc import Callable

from typedtorch.analysis.interpreter import calls, expressions, iteration
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models.python import lists
from typedtorch.analysis.values.atoms import ANY_ITEMS, UNKNOWN, Items, Value
from typedtorch.analysis.values.containers import Generator, List
from typedtorch.analysis.values.objects import Function


class Suspended(Generator):
    """A call of a generator function."""

    __slots__ = ("autocast", "function", "tracks_gradients", "variables")

    def __init__(self, frame: Frame, function: Function, variables: dict[str, Value]) -> None:
        super().__init__(frame.heap, self._collect)
        self.function = function
        self.variables = variables
        # A decorator that set these for the call sets them for the body too.
        self.autocast, self.tracks_gradients = frame.run.autocast, frame.run.tracks_gradients

    def resume(self, consumer: Frame, on_yield: Callable[[Frame, Items], None]) -> None:
        frame = calls.enter(consumer.run, consumer, self.function, dict(self.variables))
        frame.on_yield = on_yield
        calls.run_body(frame, self.function)

    def _collect(self, consumer: Frame) -> Items:
        if not calls.has_room(consumer, self.function):
            return ANY_ITEMS
        run, yielded = consumer.run, List(consumer.heap, ())
        autocast, mode = run.autocast, run.tracks_gradients
        run.autocast |= self.autocast
        run.tracks_gradients = inner_mode = mode if mode is self.tracks_gradients else None

        def on_yield(frame: Frame, items: Items) -> None:
            """A block that is open at a `yield` holds for the consumer too."""
            nonlocal autocast, mode
            lists.extend(frame.heap, yielded, items)
            autocast |= run.autocast and not self.autocast
            mode = mode if run.tracks_gradients is inner_mode else None

        # In truth, the consumer's steps come between the yields, and not after the last.
        waiting, run.nodes_with_weights = run.nodes_with_weights, []
        try:
            self.resume(consumer, on_yield)
        except Raised:
            # A generator that never ends has no way out but by its yields.
            return yielded.items or ANY_ITEMS
        finally:
            run.autocast, run.tracks_gradients = autocast, mode
            run.nodes_with_weights = waiting
        return yielded.items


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
