"""Runs the analysis on a thread of its own, and drops whatever an edit has made stale."""

import threading
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Final, NamedTuple, TypeVar

from typedtorch.server.buffers import Documents
from typedtorch.server.collector import Collector
from typedtorch.server.sightings import Cancelled
from typedtorch.server.view import View
from typedtorch.server.workspace import Urgency, Workspace

_Answer = TypeVar("_Answer")

# Files that have no bearing on the open ones wait for a pause in the typing.
_PAUSE_SECONDS: Final = 1.0
_IDLE_SECONDS: Final = 3.0
# The interpreter recurses deeply, and a thread's stack is small on some systems.
_STACK_BYTES: Final = 256 * 2**20


class _Job(NamedTuple):
    # It runs once no file of this urgency, or a higher one, is stale.
    after: Urgency
    work: Callable[[Workspace], Any]
    answer: "Future[Any]"


class Scheduler:
    """`show` and `warn` are called on the analysis thread."""

    def __init__(
        self, folders: Sequence[str], show: Callable[[View], None], warn: Callable[[str], None]
    ) -> None:
        self.cancellations = 0
        self._show, self._warn = show, warn
        self._interrupt = threading.Event()
        self._new_workspace = partial(Workspace, folders, self._interrupt.is_set, warn)
        self._workspace = self._new_workspace()
        self._collector = Collector()
        # This guards all that follows.
        self._condition = threading.Condition()
        self._documents: Documents = {}
        self._has_news = self._reads_disk = True
        self._edited_at = 0.0
        self._jobs: list[_Job] = []
        self._under_way: Urgency | None = None

    def start(self) -> None:
        usual = threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._run, name="analysis", daemon=True).start()
        threading.stack_size(usual)

    def set_documents(self, documents: Documents) -> None:
        with self._condition:
            self._documents, self._has_news, self._edited_at = documents, True, time.monotonic()
            self._interrupt.set()
            self._condition.notify()

    def read_disk(self) -> None:
        with self._condition:
            self._has_news = self._reads_disk = True
            self._condition.notify()

    def ask(self, after: Urgency, work: Callable[[Workspace], _Answer]) -> "Future[_Answer]":
        """Runs `work` once the files of that urgency are fresh. It starts again after an edit."""
        job = _Job(after, work, Future())
        with self._condition:
            self._jobs.append(job)
            if self._under_way is not None and self._under_way > after:
                self._interrupt.set()
            self._condition.notify()
        return job.answer

    def seconds_to_pause(self) -> float:
        """How long it is until the typing counts as paused."""
        return max(0.0, self._edited_at + _PAUSE_SECONDS - time.monotonic())

    def _run(self) -> None:
        while True:
            step = self._next_step()
            try:
                step()
            except Cancelled:
                self.cancellations += 1
            except Exception as error:
                self._start_over(error)
            if self._collector.is_due(is_idle=False):
                self._collector.collect()

    def _next_step(self) -> Callable[[], None]:
        with self._condition:
            while True:
                self._under_way = None
                self._interrupt.clear()
                if self._has_news:
                    update = partial(self._update, self._documents, self._reads_disk)
                    self._has_news = self._reads_disk = False
                    return update
                stale = self._workspace.most_urgent()
                self._jobs = [job for job in self._jobs if not job.answer.done()]
                for job in self._jobs:
                    if stale is None or stale[0] > job.after:
                        return partial(self._answer, job)
                may_wait = stale is not None and stale[0] is Urgency.BACKGROUND and not self._jobs
                if stale and not (may_wait and self.seconds_to_pause()):
                    self._under_way = stale[0]
                    return partial(self._analyze, stale[1])
                if stale:
                    self._condition.wait(self.seconds_to_pause())
                elif not self._collector.is_due(is_idle=True):
                    self._condition.wait()
                elif not self._condition.wait(_IDLE_SECONDS):
                    return self._collector.collect

    def _update(self, documents: Documents, reads_disk: bool) -> None:
        self._workspace.update(documents, reads_disk)
        self._show(self._workspace.view())

    def _analyze(self, file: str) -> None:
        if self._workspace.analyze(file):
            self._show(self._workspace.view())

    def _answer(self, job: _Job) -> None:
        try:
            answer = job.work(self._workspace)
        except Exception as error:
            if job.answer.set_running_or_notify_cancel():
                job.answer.set_exception(error)
        else:
            if job.answer.set_running_or_notify_cancel():
                job.answer.set_result(answer)

    def _start_over(self, error: Exception) -> None:
        """The new workspace is empty, and so idle, until the next edit."""
        traceback.print_exc()
        self._warn(
            f"a fault stopped the checks until the next edit: {type(error).__name__}: {error}"
        )
        self._workspace = self._new_workspace()
