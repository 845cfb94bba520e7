"""Adds results up, and words them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Final

from .grading import Result
from .truth import QUOTAS

_FACTS: Final = ("dtype", "rank", "sizes")
_COLUMNS: Final = (
    *("tensors", *_FACTS, "wrong", "alarms"),
    *("dtype bugs", "rank bugs", "dtype+rank", "size bugs", "located"),
)


@dataclass(frozen=True)
class Totals:
    tensors: int
    grades: dict[str, int] | None  # None if the checker told no claims
    alarms: int
    made: dict[str, int]  # this and the next two count mutants by kind
    caught: dict[str, int]
    located: dict[str, int]


def add_up(results: Collection[Result]) -> Totals:
    sites = [site for result in results for site in result.sites.values()]
    earned = Counter(grade for site in sites for grade in site.grades)
    grades = {name: earned[name] for name in (*_FACTS, "wrong")}
    verdicts = [verdict for result in results for verdict in result.verdicts]
    by_kind = {kind: [each for each in verdicts if each.mutant.kind == kind] for kind in QUOTAS}
    return Totals(
        tensors=len(sites),
        grades=grades if any(result.shown for result in results) else None,
        alarms=sum(len(result.alarms) for result in results),
        made={kind: len(own) for kind, own in by_kind.items()},
        caught={kind: sum(each.caught for each in own) for kind, own in by_kind.items()},
        located={kind: sum(each.located for each in own) for kind, own in by_kind.items()},
    )


def format_header() -> str:
    return _format_cells("program", *_COLUMNS)


def format_row(label: str, totals: Totals) -> str:
    grades, caught, made = totals.grades, totals.caught, totals.made
    return _format_cells(
        label,
        totals.tensors,
        *(_share(grades[fact], totals.tensors) if grades else "-" for fact in _FACTS),
        grades["wrong"] if grades else "-",
        totals.alarms,
        f"{caught['dtype']}/{made['dtype']}",
        f"{caught['rank']}/{made['rank']}",
        _share(caught["dtype"] + caught["rank"], made["dtype"] + made["rank"]),
        f"{caught['size']}/{made['size']}",
        f"{sum(totals.located.values())}/{sum(caught.values())}",
    )


def list_faults(name: str, result: Result) -> Iterator[str]:
    for failure in result.failures:
        yield f"failed: {name}: {failure}"
    for place, site in result.sites.items():
        if "wrong" in site.grades:
            claims = [[claim["dtypes"], claim["shape"], claim["device"]] for claim in site.claims]
            yield f"wrong: {name}/{place}: {claims[:3]}, but saw {site.seen[:3]}"
    for alarm in result.alarms:
        yield f"false alarm: {name}/{alarm}"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _format_cells(label: str, *cells: object) -> str:
    padded = (
        str(cell).rjust(max(len(column), 9 if column == "located" else 6))
        for cell, column in zip(cells, _COLUMNS, strict=True)
    )
    return "  ".join([label.ljust(13), *padded])
