"""What is kept of a file's report, and its form in the cache."""

from collections.abc import Iterable
from typing import Any, Final, NamedTuple

from typedtorch.analysis.findings.report import FileReport, Finding, Note, Observation, Place
from typedtorch.dtypes import FAMILIES

_FAMILY_OF: Final = {dtype: family for family, dtypes in FAMILIES.items() for dtype in dtypes}


class Sites(NamedTuple):
    """The tensor assignments that were seen in one file, as words such as `12:logits`."""

    file: str
    known: str
    unknown: str


class Result(NamedTuple):
    """A report, in which sites may stand in for the observations."""

    report: FileReport
    sites: tuple[Sites, ...] = ()
    # Whether the analysis of the file as a whole failed.
    has_crashed: bool = False
    # The facts of the file's expressions, encoded, if they were asked for.
    facts: str = ""


def family_of(dtypes: tuple[str, ...] | None) -> str | None:
    """The one family that holds all these dtypes. A dtype of no family is its own."""
    families = {_FAMILY_OF.get(dtype, dtype) for dtype in dtypes or ()}
    return families.pop() if len(families) == 1 else None


def summarize(observations: Iterable[Observation]) -> tuple[Sites, ...]:
    by_file: dict[str, tuple[set[str], set[str]]] = {}
    for observation in filter(lambda each: each.is_tensor, observations):
        known, seen = by_file.setdefault(observation.file, (set(), set()))
        seen.add(site := f"{observation.line}:{observation.name}")
        if site not in known and family_of(observation.dtypes):
            known.add(site)
    return tuple(
        Sites(file, " ".join(known), " ".join(seen - known))
        for file, (known, seen) in by_file.items()
    )


def count_sites(results: Iterable[Result], files: Iterable[str]) -> tuple[int, int]:
    """How many tensor assignments in `files` had a known dtype, and how many were seen."""
    by_file: dict[str, set[Sites]] = {file: set() for file in files}
    for result in results:
        for sites in result.sites:
            if sites.file in by_file:
                by_file[sites.file].add(sites)
    known_count = seen_count = 0
    for group in by_file.values():
        known = {site for sites in group for site in sites.known.split()}
        known_count += len(known)
        seen_count += len(known.union(*(sites.unknown.split() for sites in group)))
    return known_count, seen_count


def to_json(result: Result) -> list[object]:
    report = result.report
    parts = report.findings, report.reveals, report.unreadable, report.exhausted
    return [*parts, result.sites, result.facts]


def from_json(data: list[Any]) -> Result:
    findings, reveals, unreadable, exhausted, sites, facts = data
    report = FileReport(
        findings=tuple(
            Finding(code, message, tuple(Place(*place) for place in chain), _notes(notes))
            for code, message, chain, notes in findings
        ),
        reveals=_notes(reveals),
        unreadable=_notes([unreadable])[0] if unreadable else None,
        exhausted=_notes(exhausted),
    )
    return Result(report, tuple(Sites(*each) for each in sites), facts=facts)


def _notes(data: list[Any]) -> tuple[Note, ...]:
    return tuple(Note(Place(*place), text) for place, text in data)
