"""Keeps the results of a workspace true as files change, and knows which to renew first."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Final

from typedtorch.analysis.findings.report import Finding
from typedtorch.analysis.project.mypy_config import Section
from typedtorch.analysis.project.sources import Text, reading_unsaved
from typedtorch.analysis.run.policy import Policy
from typedtorch.analysis.run.selection import Message, select_errors, select_reveals
from typedtorch.commands.outcome import Outcome
from typedtorch.commands.request import Request
from typedtorch.server.buffers import Documents, LastGood
from typedtorch.server.engine import Engine
from typedtorch.server.results import Checked, KnownTexts, condense
from typedtorch.server.shifts import Shift
from typedtorch.server.sightings import Watcher
from typedtorch.server.survey import Survey, take_survey
from typedtorch.server.view import Seen, View

# In a file that takes longer, the edited functions are checked ahead of the rest.
_SLOW_SECONDS: Final = 0.15


class Urgency(IntEnum):
    EDITED = 0
    # Open, or the source of an error that passes through an open file.
    SHOWN = 1
    # It runs code of an open file.
    CALLER = 2
    BACKGROUND = 3


class Workspace:
    def __init__(
        self, folders: Sequence[str], is_cancelled: Callable[[], bool], warn: Callable[[str], None]
    ) -> None:
        self._folders = folders
        self._warn = warn
        self._open = LastGood()
        self._watcher = Watcher(is_cancelled)
        self._watcher.files = self._open.texts
        self._engine = Engine(self._watcher)
        self._texts = KnownTexts()
        self._survey: Survey | None = None
        self._policy: Policy
        self._files: set[str] = set()
        self._checked: dict[str, Checked] = {}
        self._stale: set[str] = set()
        # The edited files, the latest last, each with the lines that are to be checked ahead.
        self._edited: dict[str, range | None] = {}

    def update(self, documents: Documents, reads_disk: bool) -> None:
        before = dict(self._open.texts)
        self._open.update(documents)
        unsaved = self._open.texts
        survey, on_disk = self._survey, []
        if reads_disk or survey is None or before.keys() != unsaved.keys():
            survey = take_survey(self._folders)
            on_disk = [file for file in self._engine.changed_on_disk() if file not in before]
        in_editor = [file for file in before | unsaved if before.get(file) != unsaved.get(file)]
        # To open a file is no change, unless its text differs from the one on disk.
        for file in unsaved.keys() - before.keys():
            if file not in on_disk:
                self._texts.of(file)
        with reading_unsaved(unsaved):
            scans = [self._engine.changes_project(file) for file in in_editor]
            if survey != self._survey or on_disk or any(scans) or before.keys() != unsaved.keys():
                self._rebuild(survey)
            for file in dict.fromkeys((*on_disk, *in_editor)):
                self._take_change(file, was_open=file in before)
            self._policy = Policy(self._engine.project, survey.config, Section(), self._texts)

    def most_urgent(self) -> tuple[Urgency, str] | None:
        """The stale file to analyse next."""
        for file in reversed(self._edited):
            if file in self._stale:
                return Urgency.EDITED, file
        first = min(map(self._priority, self._stale), default=None)
        return first and (first[0], first[-1])

    def analyze(self, file: str) -> bool:
        """Takes one step towards a fresh result. True if the view has changed."""
        last, lines = self._checked.get(file), self._edited.get(file)
        with reading_unsaved(self._open.texts):
            if last and lines and last.seconds > _SLOW_SECONDS:
                ahead = condense(self._engine.glance(file, lines), self._texts, 0).report.findings
                self._checked[file] = last.with_findings((*last.report.findings, *ahead))
                self._edited[file] = None
                return True
            self._checked[file] = checked = self._check(file)
        self._stale.discard(file)
        self._edited.pop(file, None)
        return checked.shows_anything or (last is not None and last.shows_anything)

    def view(self) -> View:
        reports = [each.report for each in self._checked.values()]
        seen: dict[str, list[Seen]] = {}
        for checked in self._checked.values():
            for file, each in checked.seen.items():
                seen.setdefault(file, []).append(each)
        with reading_unsaved(self._open.texts):
            messages = [
                *(problem._replace(severity="warning") for problem in self.outcome().problems()),
                *self._errors(finding for report in reports for finding in report.findings),
                *select_reveals((note for each in reports for note in each.reveals), self._policy),
            ]
            places = (
                place
                for message in messages
                for place in (message.place, *(note.place for note in message.notes))
            )
            texts = {place.file: self._texts.of(place.file) for place in places}
        return View(messages, texts | self._open.texts, seen, frozenset(self._open.broken))

    def outcome(self) -> Outcome:
        assert self._survey is not None
        request = Request(self._engine.project, self._survey.config, frozenset(), "")
        return Outcome(request, {file: each.result for file, each in self._checked.items()})

    def errors_with(self, file: str, text: Text) -> list[Message]:
        """What the files with errors through this one would find, if it had this text."""
        callers = [each for each, checked in self._checked.items() if checked.fails_through(file)]
        with self._trying(file, text):
            reports = [self._engine.analyze(each) for each in callers]
            return self._errors(finding for report in reports for finding in report.findings)

    @contextmanager
    def _trying(self, file: str, text: Text) -> Iterator[None]:
        self._engine.forget(file)
        try:
            with reading_unsaved(self._open.texts | {file: text}):
                yield
        finally:
            self._engine.forget(file)

    def _errors(self, findings: Iterable[Finding]) -> list[Message]:
        return select_errors(findings, self._files, self._policy)

    def _check(self, file: str) -> Checked:
        started = time.thread_time()
        report = self._engine.analyze(file)
        return condense(report, self._texts, time.thread_time() - started)

    def _rebuild(self, survey: Survey) -> None:
        if survey.warning and survey.warning != (self._survey and self._survey.warning):
            self._warn(survey.warning)
        self._survey = survey
        changed = self._engine.rebuild(survey, self._open.texts)
        # A library that was opened to be read is not the user's to repair.
        own = (file for file in self._open.texts if not self._engine.project.is_installed(file))
        self._files = {*survey.files, *own}
        self._checked = {file: each for file, each in self._checked.items() if file in self._files}
        self._stale = (self._stale & self._files) | (self._files - self._checked.keys())
        if changed is None:
            self._stale = set(self._files)
        for file in changed or ():
            self._invalidate(file)

    def _take_change(self, file: str, was_open: bool) -> None:
        old, is_open = self._texts.replace(file), file in self._open.texts
        new = self._texts.of(file) if is_open or old else None
        shift = Shift(old[0], new[0]) if old and new and old != new else None
        if shift:
            self._checked = {key: each.shifted(file, shift) for key, each in self._checked.items()}
        if shift or old is None:
            self._invalidate(file)
        if is_open:
            self._edited.pop(file, None)
            self._edited[file] = shift.changed_lines() if shift else None
        if is_open and not was_open:
            # Only the tensors of open files are kept, so what runs its code has to run again.
            self._engine.forget(file)
            self._stale |= {key for key, each in self._checked.items() if file in each.visits}
        elif was_open and not is_open:
            self._edited.pop(file, None)
            for checked in self._checked.values():
                checked.seen.pop(file, None)

    def _invalidate(self, file: str) -> None:
        self._engine.forget(file)
        self._stale |= {
            key for key, each in self._checked.items() if file in each.report.dependencies
        }

    def _priority(self, file: str) -> tuple[Urgency, bool, float, str]:
        """Real runs tell the most, so they come first, and the quickest among them."""
        checked, shown = self._checked.get(file), self._open.texts
        if file in shown or (checked and any(map(checked.fails_through, shown))):
            return Urgency.SHOWN, False, checked.seconds if checked else 0, file
        if checked is None:
            return Urgency.CALLER, self._engine.project.is_in_package(file), math.inf, file
        visits = [checked.visits[each] for each in shown if each in checked.visits]
        urgency = Urgency.CALLER if visits else Urgency.BACKGROUND
        return urgency, not any(visits), checked.seconds, file
