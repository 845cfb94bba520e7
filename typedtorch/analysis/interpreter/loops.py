"""Loops: round by round while that is cheap, and then summarised until nothing changes."""

import ast
from collections.abc import Callable, Collection
from functools import partial
from typing import TypeAlias, TypeGuard, cast

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Finding
from typedtorch.analysis.interpreter import (
    budgets,
    conditions,
    expressions,
    iteration,
    statements,
    targets,
)
from typedtorch.analysis.interpreter.branches import (
    Arm,
    Doubt,
    branch,
    changes_since,
    gather_exits,
    is_harmless,
    join_cell,
    run_arm,
)
from typedtorch.analysis.interpreter.frames import Flow, Frame, OutOfSteps, Raised, Run
from typedtorch.analysis.interpreter.unrolling import Unrolling, most_rounds
from typedtorch.analysis.models.python import lists
from typedtorch.analysis.models.pytorch.applications import leaves_of
from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    NOTHING,
    NUMBER_TYPES,
    UNKNOWN,
    Items,
    Repeated,
    Value,
    counter_from,
)
from typedtorch.analysis.values.containers import ANY_ENTRIES, CONTENT, Entries, List
from typedtorch.analysis.values.heap import Cell, Heap, Writes, read
from typedtorch.analysis.values.joins import count_of, element_of, is_same, join_all
from typedtorch.analysis.values.objects import Scope
from typedtorch.analysis.values.tensors import ANY_TENSOR, FACTS
from typedtorch.rules.sizes import Dim, add, fresh_symbol, multiply, subtract

Body: TypeAlias = Callable[[Value], Flow | None]


def execute_for(frame: Frame, node: ast.For | ast.AsyncFor) -> Flow | None:
    def body(item: Value) -> Flow | None:
        targets.assign(frame, node.target, item)
        return statements.execute_block(frame, node.body)

    frame.looped_over = node.iter
    iterable = expressions.evaluate(frame, node.iter)
    frame.node = node.iter
    items = iteration.items_of(frame, iterable)

    def loop() -> Flow | None:
        flow = for_items(frame, items, body, node.target)
        # A list that grows meanwhile has its new items visited too.
        if flow is None and type(iterable) is List and iterable.kind == "builtins.list":
            now = iterable.items
            if now is not items and (count_of(now) is None or count_of(now) != count_of(items)):
                return for_items(frame, lists.some_of(frame.heap, now), body, node.target)
        return flow

    return _catching(frame, Flow.BREAK, loop, node.orelse)


def execute_while(frame: Frame, node: ast.While) -> Flow | None:
    def leave() -> Flow:
        return Flow.DONE if node.orelse else Flow.BREAK

    def body() -> Flow | None:
        enter = partial(statements.execute_block, frame, node.body)
        return conditions.split(frame, node.test, enter, leave, Doubt.FREE)

    def loop() -> Flow | None:
        run, heap = frame.run, frame.heap
        frame.node = node.test
        waiting, unrolling = len(run.exits), Unrolling(frame)
        for _ in range(most_rounds(frame)):
            position, born = len(heap.trail), heap.clock + 1
            if flow := _round(frame, body):
                return flow
            if len(run.exits) > waiting:
                _widen_counters(heap, changes_since(heap, position, born))
                break
            if unrolling.is_spent():
                break
        _repeat(frame, body)
        return Flow.LEFT

    return _catching(frame, Flow.BREAK, partial(_catching, frame, Flow.DONE, loop), node.orelse)


def for_items(
    frame: Frame, items: Items, body: Body, target: ast.expr | None = None
) -> Flow | None:
    """`target` is what the body first assigns its item to."""
    if isinstance(items, Repeated):
        return _for_repeated(frame, items, body, target)
    run, unrolling = frame.run, Unrolling(frame)
    for at, item in enumerate(items):
        is_costly = at > 0 and (_is_counter(item) or not run.is_reached) and unrolling.is_spent()
        if (is_costly or run.steps > run.budget) and len(items) - at > 1:
            counted = _as_counters(items[at:]) if is_costly else items[at:]
            rest = Repeated(join_all(frame.heap, counted), length=len(items) - at)
            return _for_repeated(frame, rest, body, target)
        if flow := _round(frame, partial(body, item)):
            return flow
    return None


def fold(frame: Frame, items: Items, step: Callable[[Value, Value], Value], start: Value) -> Value:
    """As `functools.reduce`. The total lies in a cell, so that rounds can be summarised."""
    cell = Scope(frame.heap, None, {"total": start}), "total"
    node = frame.node

    def body(item: Value) -> None:
        frame.node = node
        frame.heap.write(*cell, step(read(cell), item))

    for_items(frame, items, body)
    return read(cell)


def _is_counter(item: Value) -> TypeGuard[int]:
    return type(item) is int


def _as_counters(items: tuple[Value, ...]) -> list[Value]:
    counter = counter_from(min(filter(_is_counter, items), default=0))
    return [counter if _is_counter(each) else each for each in items]


def _cells_of(frame: Frame, target: ast.expr | None) -> set[Cell]:
    if isinstance(target, ast.Tuple | ast.List):
        return {cell for part in target.elts for cell in _cells_of(frame, part)}
    return {(frame.scope, target.id)} if type(target) is ast.Name else set()


def _for_repeated(
    frame: Frame, items: Repeated, body: Body, target: ast.expr | None
) -> Flow | None:
    cost, overwritten = 0, _cells_of(frame, target)

    def any_round() -> Flow | None:
        return body(iteration.drawn(frame, items.element))

    def later_round() -> Flow | None:
        return body(iteration.drawn(frame, items.later_element))

    def rounds() -> Flow | None:
        nonlocal cost
        first = items.element if items.first is NOTHING else items.first
        start, cost = heap.fork(), run.steps
        born = heap.clock
        if flow := _round(frame, partial(body, iteration.drawn(frame, first))):
            return flow
        cost = run.steps - cost
        changed = changes_since(heap, start, born)
        _widen_counters(heap, changed)
        if changed.keys() - overwritten or len(run.exits) > waiting or items.first is not NOTHING:
            _repeat(frame, later_round, overwritten)
        if items.last is not NOTHING:
            # A loop that may have been left may never come to its last item.
            is_guess = len(run.exits) > waiting
            run.guesses += is_guess
            try:
                return _round(frame, partial(body, items.last))
            finally:
                run.guesses -= is_guess
        return None

    run, heap = frame.run, frame.heap
    horizon, waiting, position = heap.horizon, len(run.exits), heap.fork()
    born = heap.clock
    flow = rounds() if items.is_filled else branch(frame, Doubt.FREE, rounds, lambda: None)
    if flow is None and len(run.exits) == waiting:
        if items.length is not None and cost <= budgets.COUNTED_ROUND_STEPS and run.is_reached:
            _count_growth(frame, position, born, items.length, partial(_round, frame, any_round))
        heap.horizon = horizon
    return flow


def _widen_counters(heap: Heap, changed: Writes) -> None:
    """What counted or grew in the first round is summarised at once, which saves a round."""
    for cell, old in changed.items():
        new = read(cell)
        if type(old) in NUMBER_TYPES and type(new) is type(old) and new != old:
            heap.write(*cell, join_cell(heap, cell, old, new, is_free=True))
        elif cell[1] == CONTENT and type(old) is type(new) is tuple and len(new) > len(old):
            heap.write(*cell, Repeated(element_of(heap, new), True))


def _count_growth(frame: Frame, position: int, born: int, rounds: Dim, any_round: Arm) -> None:
    """A list that gains as many items in any round as in any other has a known length after all."""
    run, heap = frame.run, frame.heap
    before: dict[List, Dim] = {}
    for (owner, key), old in heap.trail[position:]:
        is_older = owner.born < born or owner.heap is not heap
        if type(owner) is List and key == CONTENT and owner.kind == "builtins.list" and is_older:
            before.setdefault(owner, count_of(cast(Items, old)))
    grown = {owner: owner.items for owner in before if before[owner] is not None}
    start, found = fresh_symbol(), len(run.log.findings)

    def measure() -> Flow | None:
        for owner, items in grown.items():
            heap.write(owner, CONTENT, Repeated(element_of(heap, items), length=start))
        return any_round()

    writes = run_arm(frame, measure) if grown else None
    del run.log.findings[found:]
    for owner, items in grown.items() if isinstance(writes, dict) else ():
        after = cast(Items, cast(Writes, writes)[owner, CONTENT])
        if type(gain := subtract(count_of(after), start)) is int and isinstance(items, Repeated):
            length = add(before[owner], multiply(gain, rounds))
            heap.write(
                owner, CONTENT, Repeated(items.element, items.is_filled, length, items.first)
            )


def _round(frame: Frame, body: Arm) -> Flow | None:
    return _catching(frame, Flow.CONTINUE, body)


def _catching(
    frame: Frame, caught: Flow, body: Arm, otherwise: list[ast.stmt] | None = None
) -> Flow | None:
    """Runs `body`, and goes on with the paths that reach its end or leave it by `caught`.

    The former run `otherwise` first, whose own exits are not caught.
    """
    run = frame.run
    waiting, horizon = len(run.exits), frame.heap.horizon
    end = None
    try:
        flow = body()
        if flow is caught:
            flow = None
        elif flow is None and otherwise:
            end = len(run.exits)
            flow = statements.execute_block(frame, otherwise)
    except Raised:
        if len(run.exits) == waiting:
            raise
        run.hazards += 1
        flow = Flow.LEFT
    taken = [each for each in run.exits[waiting:end] if each.flow is caught and each.frame is frame]
    if not taken:
        return flow
    if flow is not None and flow is not Flow.LEFT:
        # The current path leaves otherwise, and must wait in its turn.
        run_arm(frame, lambda: flow)
    gather_exits(frame, taken, flow is None, horizon)
    return None


def _repeat(frame: Frame, body: Arm, overwritten: Collection[Cell] = ()) -> None:
    """Makes the state admit any number of further rounds. Most findings hold only in the last.

    No round reads what the one before it left in the `overwritten` cells.
    """
    run, heap = frame.run, frame.heap
    horizon, waiting = heap.horizon, len(run.exits)
    for rounds in range(1, budgets.SUMMARISED_ROUNDS):
        found, clock = len(run.log.findings), heap.clock
        writes = run_arm(frame, partial(_round, frame, body))
        if len(run.exits) == waiting:
            heap.horizon = horizon
        if not isinstance(writes, dict):
            return
        is_stable = True
        for cell, value in writes.items():
            if cell[0].born > clock and cell[0].heap is heap:
                heap.write(*cell, value)
                continue
            old = read(cell)
            joined = join_cell(heap, cell, old, value, is_free=True)
            if not is_same(old, joined):
                is_widened = rounds >= budgets.WIDENING_ROUNDS and old is not NOTHING
                heap.write(*cell, _widest(cell, joined) if is_widened else joined)
                is_stable &= is_harmless(cell, old) or cell in overwritten
        if is_stable:
            return
        _keep_self_hiding(run, run.log.findings[found:], writes)
        run.log.findings[found:] = filter(run.lasting.__contains__, run.log.findings[found:])
    raise OutOfSteps


def _keep_self_hiding(run: Run, findings: list[Finding], writes: Writes) -> None:
    """The result of a failing op is unknown. A round that is given it cannot fail again."""
    values = (leaf for each in writes.values() for leaf in leaves_of(each)) if findings else ()
    sites = (getattr(each, "cause", None) or getattr(each, "dtype_site", None) for each in values)
    lost_at = {place_of(site) for site in sites if site}
    run.lasting.update(each for each in findings if each.chain[0] in lost_at)


def _widest(cell: Cell, value: Value) -> Value:
    if cell[1] == CONTENT:
        return ANY_ENTRIES if isinstance(value, Entries) else ANY_ITEMS
    return ANY_TENSOR if cell[1] == FACTS else UNKNOWN
