"""The latest result of each file, which stands until a newer one replaces it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from typedtorch.analysis.findings.report import FileReport, Finding, Note
from typedtorch.analysis.project.sources import Text
from typedtorch.analysis.run.policy import Texts
from typedtorch.analysis.run.results import Result, summarize
from typedtorch.server.shifts import Shift
from typedtorch.server.sightings import Visit, sightings_in
from typedtorch.server.view import Seen


class KnownTexts(Texts):
    """The texts that the places in results refer to."""

    def replace(self, file: str) -> Text | None:
        """Reads the file anew if it was read before, and gives the earlier text."""
        old = self._read.pop(file, None)
        if old is not None:
            self.of(file)
        return old


class Checked(NamedTuple):
    """All that is kept from the analysis of one file."""

    result: Result
    # The files whose code it ran, with whether a real run did.
    visits: dict[str, bool]
    seen: dict[str, Seen]
    seconds: float

    @property
    def report(self) -> FileReport:
        return self.result.report

    @property
    def shows_anything(self) -> bool:
        report = self.report
        return any((self.seen, report.findings, report.reveals, report.unreadable, report.faults))

    def fails_through(self, file: str) -> bool:
        return any(place.file == file for each in self.report.findings for place in each.chain)

    def with_findings(self, findings: Iterable[Finding]) -> "Checked":
        return self._with(self.report._replace(findings=tuple(dict.fromkeys(findings))))

    def shifted(self, file: str, shift: Shift) -> "Checked":
        """Its places follow an edit of the file. What was said about the edited code is dropped."""
        report = self.report
        if not report.findings and not report.reveals:
            return self
        findings = tuple(_shift_findings(report.findings, file, shift))
        reveals = _shift_notes(report.reveals, file, shift)
        return self._with(report._replace(findings=findings, reveals=reveals))

    def _with(self, report: FileReport) -> "Checked":
        return self._replace(result=self.result._replace(report=report))


def condense(report: FileReport, texts: Texts, seconds: float) -> Checked:
    """What is kept holds no syntax tree and no value of the analysis."""
    visits = dict(sorted(each for each in report.watched if isinstance(each, Visit)))
    seen = {
        file: Seen(texts.of(file)[0], sightings)
        for file, sightings in sightings_in(report.watched).items()
    }
    # A later edit can be followed only from a text that is known.
    for finding in report.findings:
        for place in (*finding.chain, *(note.place for note in finding.notes)):
            texts.of(place.file)
    kept = report._replace(observations=(), watched=())
    return Checked(Result(kept, summarize(report.observations)), visits, seen, seconds)


def _shift_findings(findings: Iterable[Finding], file: str, shift: Shift) -> Iterator[Finding]:
    for finding in findings:
        chain = [shift.follow(place) if place.file == file else place for place in finding.chain]
        if all(chain):
            notes = _shift_notes(finding.notes, file, shift)
            yield finding._replace(chain=tuple(filter(None, chain)), notes=notes)


def _shift_notes(notes: Iterable[Note], file: str, shift: Shift) -> tuple[Note, ...]:
    moved = ((shift.follow(place) if place.file == file else place, text) for place, text in notes)
    return tuple(Note(place, text) for place, text in moved if place)
