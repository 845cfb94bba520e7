"""The global state of torch that other files may have set by the time that a file's code runs."""

import os
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from typedtorch.analysis.project.scan import Scan
from typedtorch.settings import Settings


class Ambience(NamedTuple):
    may_autocast: bool
    # The dtypes that may be the default when a function is called, and when a script starts.
    default_dtypes: tuple[str, ...]
    imported_default_dtypes: tuple[str, ...]
    may_promise: bool


class Ambiences:
    """Files affect each other if imports link them. pytest links a `conftest.py` with all."""

    def __init__(
        self,
        scans: Mapping[str, Scan],
        links: Iterable[tuple[str, str]],
        imported: Container[str],
        settings: Settings,
    ) -> None:
        self._scans, self._imported, self._settings = scans, imported, settings
        self._groups = {file: [file] for file in scans}
        for one, other in links:
            larger, smaller = sorted((self._groups[one], self._groups[other]), key=len)[::-1]
            if larger is not smaller:
                larger += smaller
                self._groups.update(dict.fromkeys(smaller, larger))
        tests = (file for file in scans if os.path.basename(file) == "conftest.py")
        self._everywhere = {each for file in tests for each in self._groups[file]}
        self._known: dict[str, Ambience] = {}
        self.of_project = self._combine(scans)

    def around(self, file: str) -> Ambience:
        if file not in self._groups:
            return self.of_project
        group = self._groups[file]
        if group[0] not in self._known:
            self._known[group[0]] = self._combine(self._everywhere.union(group))
        return self._known[group[0]]

    def _combine(self, files: Iterable[str]) -> Ambience:
        settings = self._settings
        may_autocast, may_promise = settings.autocast, False
        called, imported = {settings.default_dtype}, {settings.default_dtype}
        for file in files:
            scan = self._scans[file]
            may_autocast |= scan.may_autocast
            may_promise |= scan.may_promise
            called |= scan.default_dtypes
            if file in self._imported or file.endswith(("__init__.py", "conftest.py")):
                imported |= scan.default_dtypes
        return Ambience(may_autocast, tuple(sorted(called)), tuple(sorted(imported)), may_promise)
