"""Runs the arms of a branch on one heap: each arm's writes are taken, undone, and then merged."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from typing import TypeAlias, cast

from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.frames import Exit, Flow, Frame, Raised
from typedtorch.analysis.values.atoms import (
    NOTHING,
    UNKNOWN,
    Device,
    Items,
    Library,
    Number,
    Union,
    Unknown,
    Value,
    is_free_or_known,
    is_text,
    kinds_of,
    members_of,
)
from typedtorch.analysis.values.containers import CONTENT, Entries
from typedtorch.analysis.values.devices import (
    CHOSEN,
    HAS_GPU,
    LACKS_GPU,
    as_device,
    device_of_class,
    is_gpu,
)
from typedtorch.analysis.values.heap import Cell, Heap, History, Writes, read
from typedtorch.analysis.values.joins import is_same, join, join_all, join_entries, join_items
from typedtorch.analysis.values.objects import UNSURE, Class, Instance, Scope
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import CHANGED, LOCATION, Tensor

Arm: TypeAlias = Callable[[], Flow | None]


class Doubt(Enum):
    """Why a test is not decided."""

    # Both arms really run, as with a test on a step counter or on the contents of a tensor.
    FREE = auto()
    # One arm may never run with the values at hand.
    GUESS = auto()
    # The first arm runs on machines with a GPU and the second on the others, or the reverse.
    HAS_GPU = auto()
    LACKS_GPU = auto()


def branch(frame: Frame, doubt: Doubt, *arms: Arm) -> Flow | None:
    if doubt is Doubt.HAS_GPU or doubt is Doubt.LACKS_GPU:
        return _branch_on_gpu(frame, *(arms if doubt is Doubt.HAS_GPU else arms[::-1]))
    run, heap = frame.run, frame.heap
    is_guess = doubt is Doubt.GUESS and frame.is_given_tensors
    horizon, waiting = heap.horizon, len(run.exits)
    states, raised = [], None
    is_called_guess = doubt is Doubt.GUESS and frame.depth > 0
    run.guesses += is_guess
    run.guesses_in_calls += is_called_guess
    for arm in arms:
        outcome = run_arm(frame, arm)
        if isinstance(outcome, Raised):
            raised = outcome
        elif outcome is not None:
            states.append(outcome)
    run.guesses -= is_guess
    run.guesses_in_calls -= is_called_guess
    if len(run.exits) == waiting:
        heap.horizon = horizon
    elif is_guess:
        for each in run.exits[waiting:]:
            each.is_guess = True
    if states:
        merge(heap, states, doubt is Doubt.FREE)
        return None
    if raised is not None and len(run.exits) == waiting:
        raise raised
    return Flow.LEFT


def _branch_on_gpu(frame: Frame, with_gpu: Arm, without_gpu: Arm) -> Flow | None:
    """Afterwards, whatever the first arm put on a GPU is on the chosen device."""
    run, heap = frame.run, frame.heap
    written: Writes = {}
    before: Writes = {}
    goes_on: list[bool] = []
    body = getattr(frame.function and frame.function.node, "body", None)
    line = getattr(frame.node, "lineno", 0)
    is_outermost = type(body) is list and any(each.lineno == line for each in body)

    def first() -> Flow | None:
        position, waiting = len(heap.trail), len(run.exits)
        flow = with_gpu()
        written.update(heap.writes_since(position) if flow is None else {})
        goes_on.append(flow is None and len(run.exits) == waiting)
        if flow is Flow.RETURN and is_outermost and len(frame.results) == 1:
            frame.result_with_gpu = frame.results[0]
        return flow

    def second() -> Flow | None:
        position, was_without = len(heap.trail), run.is_without_gpu
        run.is_without_gpu = True
        try:
            return without_gpu()
        finally:
            run.is_without_gpu = was_without
            before.update(reversed(heap.trail[position:]))

    waiting = len(run.exits)
    flow = branch(frame, Doubt.FREE, first, second)
    for cell, value in (before | written).items() if flow is None and all(goes_on) else ():
        if (preferred := prefer_gpu(read(cell), value)) is not read(cell):
            heap.write(*cell, preferred)
    for each in run.exits[waiting:] if not all(goes_on) else ():
        each.has_gpu = True
    return flow


def prefer_gpu(joined: Value, with_gpu: Value) -> Value:
    """Makes a join say what holds where there is a GPU."""
    if type(joined) is Tensor and type(with_gpu) is Tensor and with_gpu in joined.aliases:
        if is_gpu(with_gpu.device):
            joined.slots[LOCATION], joined.device_site = CHOSEN, with_gpu.device_site
    elif type(joined) is Unknown and is_gpu(getattr(as_operand(with_gpu), "device", None)):
        return with_gpu if type(with_gpu) is Unknown else joined
    elif type(joined) is tuple and type(with_gpu) is tuple and len(joined) == len(with_gpu):
        return tuple(map(prefer_gpu, joined, with_gpu))
    elif type(joined) is Number and type(with_gpu) is bool and joined.kinds == HAS_GPU.kinds:
        return HAS_GPU if with_gpu else LACKS_GPU
    elif device_of_class(with_gpu) is CHOSEN and type(joined) is Union:
        names = {getattr(each, "name", "").replace(".cuda", "") for each in joined.members}
        return with_gpu if len(names) == 1 and type(with_gpu) is Library else joined
    elif joined is not with_gpu and not kinds_of(with_gpu) and is_gpu(as_device(with_gpu)):
        is_device = all(is_text(each) or type(each) is Device for each in members_of(joined))
        return CHOSEN if is_device else joined
    return joined


def run_arm(frame: Frame, arm: Arm) -> Writes | Raised | None:
    """Runs the arm and undoes it. Gives its writes, or what it raised, or None if it left."""
    heap, waiting = frame.heap, len(frame.run.exits)
    position = heap.fork()
    born = heap.clock
    try:
        flow = arm()
    except Raised as raised:
        frame.run.hazards += 1
        _undo(frame, position)
        return raised
    if heap.clock > born and len(frame.run.exits) == waiting:
        # No other arm can reach what this one made.
        heap.release(position, born)
    writes = _undo(frame, position)
    if flow is not None and flow is not Flow.LEFT:
        frame.run.exits.append(Exit(frame, flow, position, writes))
    return writes if flow is None else None


def changes_since(heap: Heap, position: int, born: int) -> Writes:
    """The old values of the cells from before `born` that now say something else."""
    return {
        cell: old
        for cell, old in dict(reversed(heap.trail[position:])).items()
        if (cell[0].born < born or cell[0].heap is not heap)
        and not (is_harmless(cell, old) or is_same(old, read(cell)))
    }


def is_harmless(cell: Cell, old: Value) -> bool:
    """Reading a variable that was not yet bound gave an unknown value, which admits any other.

    A graph that has been changed bears on no value, and each step of training may leave another.
    """
    return (old is NOTHING and isinstance(cell[0], Scope)) or cell[1] == CHANGED


def _undo(frame: Frame, position: int) -> Writes:
    """Rewinds the heap. Exits that were taken since then keep their state."""
    heap = frame.heap
    if len(heap.trail) == position:
        return {}
    writes = heap.writes_since(position)
    frame.run.steps += len(writes) // budgets.CELLS_PER_STEP
    later = [each for each in frame.run.exits if each.position > position]
    for each in sorted(later, key=lambda each: -each.position):
        heap.rewind(each.position)
        each.writes = heap.writes_since(position) | each.writes
        each.position = position
    heap.rewind(position)
    return writes


def gather(frame: Frame, flow: Flow, is_live: bool, horizon: int) -> bool:
    """Merges the paths that left by `flow` into the current one, which may be dead.

    Says whether any path goes on. `horizon` is the heap's from before the first could leave.
    """
    run = frame.run
    taken = [each for each in run.exits if each.frame is frame and each.flow is flow]
    return gather_exits(frame, taken, is_live, horizon)


def gather_exits(frame: Frame, taken: list[Exit], is_live: bool, horizon: int) -> bool:
    if not taken:
        return is_live
    run, heap = frame.run, frame.heap
    current = _undo(frame, min(each.position for each in taken))
    run.exits[:] = [each for each in run.exits if each not in taken]
    if not any(each.frame is frame for each in run.exits):
        heap.horizon = horizon
    states = [each.writes for each in taken]
    merge(heap, [*states, current] if is_live else states, is_free=False)
    return True


def extend_exits(frame: Frame, waiting: int, arm: Arm) -> None:
    """Each path that has left since there were `waiting` exits runs the arm on its way out."""
    run, heap = frame.run, frame.heap
    if not (taken := run.exits[waiting:]):
        return

    def leave(path: Exit) -> Flow:
        merge(heap, [path.writes], is_free=False)
        return arm() or path.flow

    current = _undo(frame, min(each.position for each in taken))
    del run.exits[waiting:]
    for path in taken:
        first = len(run.exits)
        run.guesses += path.is_guess
        run_arm(frame, partial(leave, path))
        run.guesses -= path.is_guess
        for each in run.exits[first:]:
            each.is_guess |= path.is_guess
            each.has_gpu |= path.has_gpu
            each.is_device_guess |= path.is_device_guess
    merge(heap, [current], is_free=False)


def merge(heap: Heap, states: Sequence[Writes], is_free: bool) -> None:
    if len(states) == 1:
        for (owner, key), value in states[0].items():
            heap.write(owner, key, value)
        return
    cells = {cell: None for writes in states for cell in writes}
    # Joining two variables reads the objects that they hold, so those are merged first.
    for cell in sorted(cells, key=_holds_objects):
        old = read(cell)
        joined = states[0].get(cell, old)
        for writes in states[1:]:
            joined = join_cell(heap, cell, joined, writes.get(cell, old), is_free)
        heap.write(*cell, joined)


def merge_history(heap: Heap, history: History) -> None:
    """Makes each cell admit all the values that are listed for it."""
    values: dict[Cell, dict[int, Value]] = {}
    for cell, value in history:
        values.setdefault(cell, {})[id(value)] = value
    for cell in sorted(values, key=_holds_objects):
        joined = read(cell)
        for value in values[cell].values():
            joined = join_cell(heap, cell, joined, value, is_free=False)
        heap.write(*cell, joined)


def _holds_objects(cell: Cell) -> int:
    return 2 if isinstance(cell[0], Scope) else cell[1][0] != "<"


def join_cell(heap: Heap, cell: Cell, first: Value, second: Value, is_free: bool) -> Value:
    owner, key = cell
    if first is second:
        return first
    if key == CONTENT:
        if isinstance(first, Entries):
            return join_entries(heap, first, cast(Entries, second))
        return join_items(heap, cast(Items, first), cast(Items, second))
    if type(owner) is Instance and key[0] != "<" and (first is NOTHING or second is NOTHING):
        heap.write(owner, UNSURE + key, True)
        classes = owner.cls.order if isinstance(owner.cls, Class) else ()
        if any(key in cls.slots for cls in classes if isinstance(cls, Class)):
            return UNKNOWN
    joined = join(heap, first, second)
    if is_free and type(joined) is Number and joined.size is None:
        is_varying = is_free_or_known(first) and is_free_or_known(second)
        return Number(joined.kinds, is_free=True) if is_varying else joined
    return joined


def choose(frame: Frame, doubt: Doubt, *arms: Callable[[], Value]) -> Value:
    """A branch between expressions."""
    values: list[Value] = []
    branch(frame, doubt, *(partial(_collect, values, arm) for arm in arms))
    joined = join_all(frame.heap, values)
    is_about_gpu = doubt is Doubt.HAS_GPU or doubt is Doubt.LACKS_GPU
    return prefer_gpu(joined, values[0]) if is_about_gpu and len(values) == 2 else joined


def _collect(values: list[Value], arm: Callable[[], Value]) -> None:
    values.append(arm())


def perhaps(frame: Frame, arm: Callable[[], Value], doubt: Doubt = Doubt.GUESS) -> Value:
    """The value of an expression that may not be evaluated at all; NOTHING if it raises."""
    return choose(frame, doubt, arm, lambda: NOTHING)


def for_each(frame: Frame, members: Sequence[Value], apply: Callable[[Value], Value]) -> Value:
    """Applies an operation to each member of a union. It is a mistake only if all of them fail."""
    if len(members) == 1:
        return apply(members[0])
    run = frame.run
    found, failures = len(run.log.findings), run.failures
    working: list[Value] = []
    failing: list[Value] = []

    def attempt(member: Value) -> None:
        before = run.failures
        value = apply(member)
        (working if run.failures == before else failing).append(value)

    branch(frame, Doubt.FREE, *(partial(attempt, member) for member in members))
    del run.log.findings[found + (not working) :]
    if working:
        run.failures = failures
    return join_all(frame.heap, working or failing)
