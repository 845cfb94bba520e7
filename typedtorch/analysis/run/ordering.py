"""Guesses the order in which mypy will ask for the files, so that it seldom has to wait."""

from collections.abc import Callable, Collection
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter


def in_checking_order(files: Collection[str], imports_of: Callable[[str], set[str]]) -> list[str]:
    """mypy takes a module after those that it imports, and an import cycle from its last path.

    Neighbours stay together in each round, since they import the same modules.
    """
    wanted = set(files)
    sorter = TopologicalSorter({file: imports_of(file) & wanted - {file} for file in files})
    with suppress(CycleError):  # The files before the cycles can still be had.
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorter.get_ready():
        ordered += sorted(ready, reverse=True)
        sorter.done(*ready)
    return ordered + sorted(wanted.difference(ordered), reverse=True)
