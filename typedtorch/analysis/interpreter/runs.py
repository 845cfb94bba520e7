"""Carries out a run, however it ends."""

import traceback
from collections.abc import Callable
from pathlib import Path

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.frames import Frame, OutOfSteps, Raised
from typedtorch.analysis.values.heap import Writes


def perform(frame: Frame, work: Callable[[], object]) -> Writes:
    """Runs `work`. Restores the borrowed cells and gives their last values."""
    run, start = frame.run, frame.site
    node = start.node
    lines = getattr(node, "end_lineno", None) or frame.code.text.count("\n")
    run.budget += budgets.STEPS_PER_LINE * (lines - getattr(node, "lineno", 0))
    is_optional = run.limit > 0
    run.limit = run.limit or run.budget * budgets.OVERRUN
    is_cut_short = False
    try:
        work()
    except Raised:
        pass
    except (OutOfSteps, RecursionError):
        is_cut_short, run.is_exhausted = not is_optional, True
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__}: {error} (at {Path(last.filename).name}:{last.lineno})"
        run.log.faults.append(Note(place_of(start), fault))
    except BaseException:
        # A cancelled run must leave the modules that it borrowed from as they were.
        run.heap.give_back()
        raise
    if is_cut_short or (run.is_exhausted and run.is_reached):
        ending = "the rest was not checked" if is_cut_short else "later calls were not followed"
        run.log.exhausted.append(Note(place_of(start), f"the budget ran out, so {ending}"))
    run.heap.trail.clear()
    return run.heap.give_back()
