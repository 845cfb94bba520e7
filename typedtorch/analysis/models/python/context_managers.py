"""`contextlib`, and the blocks that expect an error."""

from functools import partial

from typedtorch.analysis.interpreter import calls, contexts, exceptions
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import merge, run_arm
from typedtorch.analysis.interpreter.frames import Flow, Frame
from typedtorch.analysis.interpreter.generators import Suspended
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import UNKNOWN, Items, Value
from typedtorch.analysis.values.heap import Writes
from typedtorch.analysis.values.joins import element_of, join_all
from typedtorch.analysis.values.objects import HELD, Instance, Native


@model("contextlib", "contextmanager")
def _context_manager(frame: Frame, function: Value, /) -> Value:
    def run(frame: Frame, arguments: Arguments) -> Value:
        generator = calls.call(frame, function, arguments)
        if not isinstance(generator, Suspended):
            return UNKNOWN
        return contexts.Enclosing(partial(_enclose, generator))

    return Native(run, binds=True)


def _enclose(generator: Suspended, frame: Frame, block: "contexts.Block") -> Flow | None:
    """The block runs in the state at the `yield`. What the rest changes is applied after it."""
    run, heap = frame.run, frame.heap
    start, horizon = len(heap.trail), heap.horizon
    states: list[Writes] = []
    values: list[Value] = []
    autocast, catchers = run.autocast, run.catchers
    modes: set[bool | None] = set()

    def on_yield(inner: Frame, items: Items) -> None:
        nonlocal autocast, catchers
        states.append(heap.writes_since(start))
        values.append(element_of(heap, items))
        modes.add(run.tracks_gradients)
        autocast, catchers = autocast or run.autocast, max(catchers, run.catchers)

    is_followed = calls.has_room(frame, generator.function)
    final = run_arm(frame, lambda: generator.resume(frame, on_yield)) if is_followed else None
    heap.horizon = horizon
    run.autocast, run.catchers = autocast, catchers
    run.tracks_gradients = modes.pop() if len(modes) == 1 else None
    if not states:
        run.autocast |= run.ambience.may_autocast
        return block(UNKNOWN)
    merge(heap, states, is_free=False)
    flow = block(join_all(heap, values))
    for cell, value in final.items() if isinstance(final, dict) else ():
        if any(value is not state.get(cell) for state in states):
            heap.write(*cell, value)
    return flow


@model("contextlib.nullcontext", "__init__", on=Instance)
def _null_context(frame: Frame, manager: Instance, enter_result: Value = None) -> None:
    frame.heap.write(manager, HELD, enter_result)


@model("contextlib.nullcontext", "__enter__", on=Instance)
def _enter_null_context(frame: Frame, manager: Instance) -> Value:
    return manager.slots.get(HELD)


@model("contextlib.ExitStack", "enter_context")
def _enter_context(frame: Frame, stack: Value, manager: Value, /) -> Value:
    return contexts.enter(frame, manager)


@raw_model("pytest", "raises")
def _expect_any_error(frame: Frame, arguments: Arguments) -> Value:
    """Whichever it names, a check that was not decided may raise it before an op can fail."""
    return _expect_error(frame, Arguments())


@raw_model("contextlib", "suppress")
def _expect_error(frame: Frame, arguments: Arguments) -> Value:
    manager = Instance(frame.heap, library("contextlib.suppress"), frame.site)
    is_named = arguments.positional and not arguments.is_open
    manager.slots[HELD] = not is_named or exceptions.catches_op_errors(arguments.positional)
    return manager


@model("contextlib.suppress", "__enter__", on=Instance)
def _start_catching(frame: Frame, manager: Instance) -> Value:
    frame.run.catchers += manager.slots.get(HELD) is not False
    return UNKNOWN


passes_on("contextlib.ExitStack", "__enter__")
returns("contextlib.ExitStack", "__init__", None)
