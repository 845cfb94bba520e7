"""Says at the end of each assignment's line what is known of the tensors that it assigns."""

import re
from collections.abc import Iterator
from typing import Final

from typedtorch.analysis.findings.report import Place
from typedtorch.commands.show import describe_ways
from typedtorch.server.merging import merge
from typedtorch.server.shifts import byte_lines, code_at
from typedtorch.server.sightings import Sighting, most_telling
from typedtorch.server.view import View

# What stands before the variable of a comprehension, which is not what its line assigns.
_INNER_LOOP: Final = re.compile(rb"[=(\[{].*\bfor\b")


def hints_in(file: str, text: str, wanted: range, view: View) -> Iterator[tuple[Place, str]]:
    """Each hint in the wanted lines, with the end of its line."""
    lines = byte_lines(text)
    by_target: dict[Place, list[Sighting]] = {}
    for each in view.sightings(file, text, only_targets=True):
        if each.place.line in wanted:
            by_target.setdefault(each.place, []).append(each)
    # For each line, the names that each description is true of.
    by_line: dict[int, dict[str, list[str]]] = {}
    for place in sorted(by_target):
        ways = merge(most_telling(by_target[place]))
        name = " ".join(code_at(lines, place).split())
        is_known = any(way.dtypes or way.shape is not None or way.device for way in ways)
        is_inner = _INNER_LOOP.search(lines[place.line - 1], 0, place.column)
        if is_known and name != "_" and not is_inner:
            by_line.setdefault(place.line, {}).setdefault(describe_ways(ways), []).append(name)
    for line, names in by_line.items():
        end = len(lines[line - 1].rstrip())
        yield Place(file, line, end, line, end), _label(names)


def _label(names: dict[str, list[str]]) -> str:
    if sum(map(len, names.values())) == 1:
        return next(iter(names))
    return "; ".join(f"{', '.join(group)}: {facts}" for facts, group in names.items())
