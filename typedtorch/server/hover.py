"""Says what is known of the tensor under the pointer, for each call that reaches it."""

from collections.abc import Iterator
from typing import Final

from typedtorch.analysis.findings.report import Observation, Place
from typedtorch.commands.positions import printable, shown_path
from typedtorch.commands.show import describe_ways
from typedtorch.server.diagnostics import cell_and_line
from typedtorch.server.merging import most_general
from typedtorch.server.shifts import byte_lines, code_at
from typedtorch.server.sightings import Route, Sighting
from typedtorch.server.view import View

_MAX_LINES: Final = 12
_MAX_CODE_WIDTH: Final = 60


def hover_at(point: Place, text: str, view: View) -> tuple[Place, list[str]] | None:
    """The innermost tensor expression around the point, and the lines that describe it."""
    around = [
        each
        for each in view.sightings(point.file, text)
        if each.place[1:3] <= point[1:3] < each.place[3:]
    ]
    if not around:
        return None
    start = max(each.place[1:3] for each in around)
    place = min(each.place for each in around if each.place[1:3] == start)
    sightings = [each for each in around if each.place == place]
    # Where real runs reach an expression, the check of its function alone adds nothing.
    sightings = [each for each in sightings if each.route.is_reached] or sightings
    lines = [_shorten(code_at(byte_lines(text), place)), *_describe(sightings, view)]
    if loss := next((each.facts.loss for each in sightings if each.facts.loss), None):
        lines.append(f"The dtype was lost at {_name_line(*loss.place[:2], view)}: {loss.text}")
    if point.file in view.broken:
        lines.append("This is from the last version that had no syntax error.")
    return place, [printable(line) for line in lines]


def _describe(sightings: list[Sighting], view: View) -> Iterator[str]:
    by_route: dict[Route, list[Observation]] = {}
    for each in sorted(sightings, key=lambda each: (-each.route.rank, each.route.calls)):
        by_route.setdefault(each.route, []).append(each.facts)
    rows = [
        (describe_ways(most_general(ways), with_cpu=True), route)
        for route, ways in by_route.items()
    ]
    # If not all fit, no description is left out in favour of a repeated one.
    firsts = dict(reversed(rows))
    kept = sorted(rows, key=lambda row: firsts[row[0]] is not row[1])[:_MAX_LINES]
    width = max(len(facts) for facts, _ in kept)
    for facts, route in sorted(kept, key=rows.index):
        yield f"  {facts:{width}}  {_name_route(route, view)}".rstrip()
    if len(rows) > len(kept):
        yield f"  and {len(rows) - len(kept)} more"


def _name_route(route: Route, view: View) -> str:
    calls = ", through ".join(_name_line(*call, view) for call in route.calls)
    parts = [f"from {calls}" if calls else "", route.assumption]
    return ", ".join(filter(None, parts)) or ("" if route.is_reached else "for any caller")


def _name_line(file: str, line: int, view: View) -> str:
    cells = view.texts[file][1] if file in view.texts else ()
    return f"{shown_path(file)}:{cell_and_line(line, cells)}"


def _shorten(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= _MAX_CODE_WIDTH else f"{code[: _MAX_CODE_WIDTH - 3]}..."
