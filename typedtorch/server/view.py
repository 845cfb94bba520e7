"""What is known of the workspace at one moment. It never changes, so any thread may read it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from typedtorch.analysis.project.sources import Text
from typedtorch.analysis.run.selection import Message
from typedtorch.server.shifts import shift_between
from typedtorch.server.sightings import Sighting


class Seen(NamedTuple):
    """What the analysis of one file saw in an open file, and the text that the latter had."""

    text: str
    sightings: list[Sighting]


class View(NamedTuple):
    messages: list[Message]
    # The text that was analysed, of each open file and each that a message points into.
    texts: Mapping[str, Text]
    seen: Mapping[str, list[Seen]]
    # The open files that do not parse, and for which an earlier version stands in.
    broken: frozenset[str]

    def sightings(self, file: str, text: str, only_targets: bool = False) -> Iterator[Sighting]:
        """Those whose code is still in `text`, at their places there."""
        for seen in self.seen.get(file, ()):
            shift = shift_between(seen.text, text)
            for each in seen.sightings:
                if (each.is_target or not only_targets) and (place := shift.follow(each.place)):
                    yield each if place is each.place else each._replace(place=place)
