"""Runs the analysis for a command, and says what kept it from being complete."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Final, NamedTuple

from typedtorch.analysis.run.results import Result, count_sites
from typedtorch.analysis.run.runner import analyze_project
from typedtorch.analysis.run.selection import Message
from typedtorch.commands.request import Request

_SECONDS_BEFORE_PROGRESS: Final = 1.0


class Outcome(NamedTuple):
    request: Request
    results: dict[str, Result]

    def checked_files(self) -> list[str]:
        return [
            file
            for file, result in self.results.items()
            if not result.report.unreadable and not result.has_crashed
        ]

    def problems(self) -> list[Message]:
        """Unread files and faults of ours. Those that are errors leave the check unfinished."""
        return sorted(set(self._problems()), key=lambda message: (message.place, message.text))

    def is_finished(self) -> bool:
        return all(message.severity != "error" for message in self._problems())

    def summary(self) -> list[str]:
        """How much was known, and what was left out."""
        reports = [result.report for result in self.results.values()]
        known, seen = count_sites(self.results.values(), self.results)
        lines = [
            f"The dtype was known for {100 * known // seen}% of {count(seen, 'tensor')}"
            if seen
            else "No assignment of a tensor was seen"
        ]
        if unread := sum(report.unreadable is not None for report in reports):
            lines.append(f"Skipped {count(unread, 'file')} that could not be read")
        if faults := len({fault.place for report in reports for fault in report.faults}):
            lines.append(f"Left code unchecked after {count(faults, 'fault')} in typedtorch")
        if cut := len({note.place for report in reports for note in report.exhausted}):
            lines.append(f"Stopped following calls in {count(cut, 'place')}, out of budget")
        return lines

    def _problems(self) -> Iterator[Message]:
        has_read_any = not all(result.report.unreadable for result in self.results.values())
        for file, (report, _, has_crashed, _) in self.results.items():
            if note := report.unreadable:
                is_fatal = file in self.request.named or not has_read_any
                text = f"this file was not checked: {note.text}"
                yield Message(note.place, "error" if is_fatal else "warning", text, "syntax")
            for note in report.faults:
                part = "file" if has_crashed else "code"
                text = f"typedtorch failed, and left this {part} unchecked: {note.text}"
                yield Message(note.place, "error" if has_crashed else "warning", text, "fault")


def analyze(request: Request, workers: int | None, *, observe: bool) -> Outcome:
    with _Progress(len(request.project.files)) as progress:
        results = analyze_project(
            request.project,
            observe=observe,
            cache_folder=request.cache_folder,
            workers=workers,
            progress=progress.show,
        )
    return Outcome(request, results)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class _Progress(ExitStack):
    """A bar in a terminal. It appears late, since importing tqdm would slow a short run."""

    def __init__(self, total: int) -> None:
        super().__init__()
        self._total = total
        self._due = time.monotonic() + _SECONDS_BEFORE_PROGRESS
        self._bar: Any = None

    def show(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() > self._due and done < self._total and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would make forking unsafe
            bar = tqdm(total=self._total, initial=done, unit="file", leave=False, miniters=1)
            self._bar = self.enter_context(bar)
