"""Watches the analysis: it keeps the tensors of open files, and ends work that has gone stale."""

import ast
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Final, NamedTuple

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.observing import observation_of
from typedtorch.analysis.findings.report import Observation, Place
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import Site, Union, Unknown, Value
from typedtorch.analysis.values.tensors import Tensor, as_filled

_HURRIED_STEPS: Final = 2_000


class Cancelled(BaseException):
    """It is no `Exception`, which the analysis would take for a fault of its own."""


class Route(NamedTuple):
    """How a run came to an expression."""

    # The file and line of the run's first call, and of its last if that is another.
    calls: tuple[tuple[str, int], ...]
    is_reached: bool
    # What the run assumes, such as a constructor's defaults.
    assumption: str | None

    @property
    def rank(self) -> int:
        """A real run says the most, and a function that is checked on its own the least."""
        return 2 if self.is_reached else int(self.assumption is not None)


class Sighting(NamedTuple):
    """What one route knew of the tensor in an expression, a parameter or an assigned name."""

    place: Place
    is_target: bool
    route: Route
    facts: Observation


class Visit(NamedTuple):
    """A run went through code of this file."""

    file: str
    is_reached: bool


class _Held(NamedTuple):
    """A sighting while its run goes on. Without facts, the value may or may not be a tensor."""

    node: ast.expr | ast.arg
    file: str
    route: Route
    facts: Observation | None


class Watcher:
    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self.files: Container[str] = ()
        # The top level of this file soon stops following calls, as if it were out of budget.
        self.hurried: str | None = None
        self._is_cancelled = is_cancelled
        self._frame: Frame | None = None
        # None while the frame is in a file that is not watched.
        self._route: Route | None = None

    def __call__(self, frame: Frame, node: ast.expr | ast.arg, value: Value) -> None:
        if self._is_cancelled():
            raise Cancelled
        if frame is not self._frame:
            self._frame, file = frame, frame.code.file
            self._route = _route_to(frame) if file in self.files else None
            if file == self.hurried and frame.function is None and frame.caller is None:
                frame.run.budget = min(frame.run.budget, _HURRIED_STEPS)
            frame.run.log.watched[Visit(file, frame.run.is_reached)] = None
        if self._route is not None and isinstance(value, (Tensor, Union, Unknown)):
            for facts in _facts_of(frame, value):
                frame.run.log.watched[_Held(node, frame.code.file, self._route, facts)] = None


def sightings_in(watched: Iterable[object]) -> dict[str, list[Sighting]]:
    """By file. An unknown value counts only in a place where another route found a tensor."""
    held = [each for each in watched if isinstance(each, _Held)]
    tensors = {each.node for each in held if each.facts}
    by_file: dict[str, list[Sighting]] = {}
    for node, file, route, facts in held:
        if node in tensors:
            is_target = isinstance(getattr(node, "ctx", None), ast.Store)
            facts = facts or Observation(file, 0, "", None, None, None, True, None)
            sighting = Sighting(place_of(Site(file, node)), is_target, route, facts)
            by_file.setdefault(file, []).append(sighting)
    return by_file


def most_telling(sightings: list[Sighting]) -> list[Sighting]:
    best = max((each.route.rank for each in sightings), default=0)
    return [each for each in sightings if each.route.rank == best]


def _facts_of(frame: Frame, value: Value) -> Iterator[Observation | None]:
    if type(value) is Tensor and not value.is_presumed:
        yield observation_of(frame, 0, "", value)
        if value.if_filled is not None:
            yield from _facts_of(frame, as_filled(frame.heap, value))
    elif type(value) is Union:
        for member in value.members:
            yield from _facts_of(frame, member)
    elif type(value) is Unknown and frame.run.is_reached:
        yield None


def _route_to(frame: Frame) -> Route:
    first = last = frame.caller
    while first is not None and first.caller is not None:
        first = first.caller
    calls = ((each.code.file, getattr(each.node, "lineno", 1)) for each in (first, last) if each)
    assumption = next((note.text for note in frame.run.assumptions), None)
    return Route(tuple(dict.fromkeys(calls)), frame.run.is_reached, assumption)
