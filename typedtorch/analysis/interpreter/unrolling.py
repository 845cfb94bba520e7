"""Decides for how long a loop is run round by round, before its other rounds are summarised."""

from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.objects import Instance


def most_rounds(frame: Frame) -> int:
    run = frame.run
    if run.steps > run.budget:
        return 1
    return budgets.UNROLLED_ROUNDS if run.is_reached else budgets.CONTEXT_FREE_ROUNDS


class Unrolling:
    """One pass through the loop at the frame's node."""

    def __init__(self, frame: Frame) -> None:
        run = self._run = frame.run
        self._loop = frame.node
        most = budgets.UNROLLED_STEPS if run.is_reached else budgets.CONTEXT_FREE_LOOP_STEPS
        self._limit, self._trained = run.steps + most, run.training_steps
        self._steps, self._uses = run.steps, len(run.module_uses)
        self._met: set[Instance] = set()

    def is_spent(self) -> bool:
        """To be asked once after each round. One round of training is much like the next."""
        run, known = self._run, len(self._met)
        self._met.update(run.module_uses[self._uses :])
        if len(self._met) == known:
            run.idle_steps[self._loop] += run.steps - self._steps
        self._steps, self._uses = run.steps, len(run.module_uses)
        is_idle = len(self._met) == known and run.idle_steps[self._loop] > budgets.IDLE_STEPS
        return is_idle or run.steps > self._limit or run.training_steps > self._trained
