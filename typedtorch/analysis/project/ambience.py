"""The global state of torch that other files may have set by the time that a file's code runs."""

import os
from collections.abc import Collection, Container, Iterable, Mapping
from typing import NamedTuple

from typedtorch.analysis.project.scan import Scan
from typedtorch.settings import Settings


class Ambience(NamedTuple):
    may_autocast: bool
    # The dtypes that may be the default when a function is called, and when a script starts.
    default_dtypes: tuple[str, ...]
    imported_default_dtypes: tuple[str, ...]
    # Whether a name of another module may be an alias of an annotation that is a promise.
    may_promise: bool
    may_set_device: bool
    moves_to_gpu: bool
    uses_channels_last: bool
    may_keep_gradients: bool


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

    def _combine(self, files: Collection[str]) -> Ambience:
        settings = self._settings
        scans = [self._scans[file] for file in files]
        shared = [
            self._scans[file]
            for file in files
            if file in self._imported or file.endswith(("__init__.py", "conftest.py"))
        ]
        return Ambience(
            settings.autocast or any(scan.may_autocast for scan in scans),
            self._default_dtypes(scans),
            self._default_dtypes(shared),
            _may_promise(scans),
            any(scan.may_set_device for scan in scans),
            any(scan.moves_to_gpu for scan in scans),
            any(scan.uses_channels_last for scan in scans),
            any(scan.may_keep_gradients for scan in scans),
        )

    def _default_dtypes(self, scans: list[Scan]) -> tuple[str, ...]:
        set_by_code = (scan.default_dtypes for scan in scans)
        return tuple(sorted({self._settings.default_dtype}.union(*set_by_code)))


def _may_promise(scans: list[Scan]) -> bool:
    has_markers = any(scan.imports_package("typedtorch") for scan in scans)
    return any(
        (has_markers and scan.subscripts_tensor) or scan.imports_package("jaxtyping")
        for scan in scans
    )
