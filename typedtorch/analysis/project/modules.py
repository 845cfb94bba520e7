"""Finds modules in folders, as Python's import system does."""

import os
from collections.abc import Iterator
from typing import NamedTuple


class Location(NamedTuple):
    """A module (a file), a package (its `__init__.py` and folder) or a namespace (a folder)."""

    file: str | None
    folder: str | None
    is_installed: bool


class Folders:
    """Lists each folder once, so that a run sees one state of the disk."""

    def __init__(self) -> None:
        self.listings: dict[str, dict[str, bool]] = {}
        self._found: dict[tuple[str, str, bool], Location | None] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """The names of the folder's files and folders, and whether each is a folder."""
        if folder not in self.listings:
            try:
                with os.scandir(folder) as entries:
                    kinds = {entry.name: _is_folder(entry) for entry in entries}
            except (OSError, ValueError):
                kinds = {}
            self.listings[folder] = {
                name: is_folder for name, is_folder in kinds.items() if is_folder is not None
            }
        return self.listings[folder]

    def is_package(self, folder: str) -> bool:
        return "__init__.py" in self.listing(folder)

    def find(self, folder: str, name: str, is_installed: bool) -> Location | None:
        if (question := (folder, name, is_installed)) not in self._found:
            self._found[question] = self._find(*question)
        return self._found[question]

    def _find(self, folder: str, name: str, is_installed: bool) -> Location | None:
        listing = self.listing(folder)
        inner = (
            self.package(os.path.join(folder, name), is_installed) if listing.get(name) else None
        )
        if (inner is None or inner.file is None) and listing.get(f"{name}.py") is False:
            return Location(os.path.join(folder, f"{name}.py"), None, is_installed)
        return inner

    def package(self, folder: str, is_installed: bool) -> Location:
        file = os.path.join(folder, "__init__.py") if self.is_package(folder) else None
        return Location(file, folder, is_installed)


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _is_folder(entry: os.DirEntry[str]) -> bool | None:
    """None for what is neither, such as a broken link or a pipe."""
    try:
        return True if entry.is_dir() else False if entry.is_file() else None
    except OSError:
        return None
