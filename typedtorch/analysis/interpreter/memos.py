"""Spares a real run the calls that it has made before, as a training loop does in every round.

A call is kept if it changed nothing. It is reused while its arguments say the same, and all that it
could have read is as it was.
"""

from collections.abc import Callable
from typing import NamedTuple

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.report import Finding
from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import changes_since
from typedtorch.analysis.interpreter.frames import Frame, Run
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.fingerprints import Fingerprint, Replica, Unrepeatable
from typedtorch.analysis.values.heap import Cell, read
from typedtorch.analysis.values.objects import Function
from typedtorch.analysis.values.snapshots import Snapshot
from typedtorch.analysis.values.tensors import join_facts
from typedtorch.rules.sizes import Renaming, Symbolic, fresh_symbol
from typedtorch.rules.values import TensorValue


class Memo(NamedTuple):
    given: Fingerprint
    snapshot: Snapshot
    result: Value
    # What the call made is no older than this reading of the heap's clock, and than this symbol.
    born: int
    first_symbol: Symbolic
    # Their chains end within the call.
    findings: list[Finding]
    failures: int
    hazards: int


def call(
    frame: Frame, function: Function, arguments: Arguments, follow: Callable[[], Value]
) -> Value:
    """Only a function that has been costly is worth the bookkeeping."""
    run = frame.run
    count, steps = run.costs.get(function.node, (1, 0))
    if steps < count * budgets.MEMO_STEPS or function.node in run.stack or arguments.is_open:
        return follow()
    given = Fingerprint((function, *arguments), (*arguments.keywords, *_conditions(run)))
    memo = next((each for each in run.memos.get(given.key, ()) if each.snapshot.holds()), None)
    return _record(frame, given, follow) if memo is None else _replay(frame, given, memo)


def _conditions(run: Run) -> tuple[object, ...]:
    modes = run.autocast, run.tracks_gradients, run.has_grafted, run.checkpointed_since
    doubts = run.checks_devices, run.is_guessing, run.is_guessing_devices, run.catchers
    return (*modes, *doubts, run.guesses_in_calls > 0, len(run.expected), len(run.assumptions))


def _replay(frame: Frame, given: Fingerprint, memo: Memo) -> Value:
    run = frame.run
    run.failures += memo.failures
    run.hazards += memo.hazards
    if run.outer_reads is not None:
        run.outer_reads |= memo.snapshot.cells
    outer = reporting.chain_of(frame) if memo.findings else ()
    run.log.findings += (each._replace(chain=each.chain + outer) for each in memo.findings)
    stand_ins = dict(zip(memo.given.described, given.described, strict=True))
    renaming = Renaming(memo.given.sizes, given.sizes, memo.first_symbol)
    return Replica(frame.heap, memo.born, stand_ins, renaming).of(memo.result)


def _record(frame: Frame, given: Fingerprint, follow: Callable[[], Value]) -> Value:
    run, heap = frame.run, frame.heap
    steps, trained, conditions = run.steps, run.training_steps, _conditions(run)
    found, failures, hazards = len(run.log.findings), run.failures, run.hazards
    enclosing, reads = run.outer_reads, dict[Cell, Value]()
    horizon, position = heap.horizon, heap.fork()
    born, first_symbol, run.outer_reads = heap.clock, fresh_symbol(), reads
    try:
        result = follow()
        changes = changes_since(heap, position, born)
    finally:
        run.outer_reads, heap.horizon = enclosing, horizon
        if enclosing is not None:
            enclosing |= reads
    is_pure = all(_only_narrows(cell, old) for cell, old in changes.items())
    if not is_pure or run.training_steps > trained or _conditions(run) != conditions:
        return result
    cells = (cell for cell in reads if cell[0].born < born or cell[0].heap is not heap)
    most = (run.steps - steps) * budgets.MEMO_OWNERS_PER_STEP
    try:
        kept = Replica(heap, born, {}, Renaming(given.sizes, given.sizes, first_symbol)).of(result)
        snapshot = Snapshot((run.importer.state, *given.shared), cells, most)
    except Unrepeatable:
        return result
    inner = -1 - frame.depth
    findings = [each._replace(chain=each.chain[:inner]) for each in run.log.findings[found:]]
    counts = run.failures - failures, run.hazards - hazards
    memo = Memo(given, snapshot, kept, born, first_symbol, findings, *counts)
    run.memos[given.key] = [memo, *run.memos.get(given.key, ())][: budgets.MEMO_STATES]
    return result


def _only_narrows(cell: Cell, old: Value) -> bool:
    """What is learnt of a tensor's sizes is no change to it."""
    new = read(cell)
    return type(old) is TensorValue and type(new) is TensorValue and join_facts(old, new) == old
