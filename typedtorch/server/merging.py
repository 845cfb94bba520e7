"""Shortens what several routes knew of one tensor, so that it fits at the end of a line."""

from collections.abc import Iterable
from typing import Final, TypeAlias

from typedtorch.analysis.findings.report import Observation
from typedtorch.server.sightings import Route, Sighting

_Size: TypeAlias = int | str | None

_MAX_SIZES: Final = 2


def merge(sightings: Iterable[Sighting]) -> list[Observation]:
    """Shapes of one dtype, device and rank become one, such as `(4|8, ?, 16)`."""
    by_route: dict[Route, list[Observation]] = {}
    for each in sightings:
        by_route.setdefault(each.route, []).append(each.facts)
    alike: dict[object, list[Observation]] = {}
    for ways in by_route.values():
        for way in most_general(ways):
            form = way.shape and (len(way.shape), way.shape[0] == "...")
            alike.setdefault((way.dtypes, way.device, form), []).append(way)
    return [_merge_alike(ways) for ways in alike.values()]


def most_general(ways: list[Observation]) -> list[Observation]:
    """A loop's first and last rounds have numbers where the others have a symbol, as `batch`."""
    symbolic = [way for way in ways if any(map(_is_symbol, way.shape or ()))]
    return [
        way for way in ways if way in symbolic or not any(_covers(each, way) for each in symbolic)
    ]


def _covers(general: Observation, way: Observation) -> bool:
    if (general.dtypes, general.device) != (way.dtypes, way.device):
        return False
    if general.shape is None or way.shape is None or len(general.shape) != len(way.shape):
        return False
    meanings: dict[_Size, _Size] = {}
    return all(
        type(size) is int and meanings.setdefault(name, size) == size
        if _is_symbol(name)
        else name == size
        for name, size in zip(general.shape, way.shape, strict=True)
    )


def _is_symbol(size: _Size) -> bool:
    return isinstance(size, str) and size != "..."


def _merge_alike(ways: list[Observation]) -> Observation:
    if not ways[0].shape:
        return ways[0]
    axes = zip(*(way.shape or () for way in ways), strict=True)
    return ways[0]._replace(shape=tuple(map(_merge_sizes, axes)))


def _merge_sizes(sizes: tuple[_Size, ...]) -> _Size:
    distinct = set(sizes)
    if None in distinct or len(distinct) > _MAX_SIZES:
        return None
    return "|".join(sorted(map(str, distinct), key=lambda size: (len(size), size)))
