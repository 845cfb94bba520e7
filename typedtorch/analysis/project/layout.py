"""Where a file's imports are looked for, in repositories as people keep them."""

import os
import sys
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Final

from typedtorch.analysis.project.modules import Folders, ancestors

_VERSION_CONTROL: Final = (".git", ".hg", ".svn")
_PROJECT_FILES: Final = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_SITE_FOLDERS: Final = ("site-packages", "dist-packages")
_SOURCE_FOLDERS: Final = ("src", "lib", "python")


class Layout:
    def __init__(
        self,
        files: Iterable[str],
        search_path: Sequence[str],
        folders: Folders,
        installed_path: Sequence[str] | None = None,
    ) -> None:
        self._folders = folders
        self._working_folder = os.getcwd()
        self._search_path = [os.path.abspath(folder) for folder in search_path]
        self._inside: dict[str, list[str]] = {}
        self._installed: dict[str, bool] = {}
        self._roots: dict[str, list[str]] = {}
        # Whether each path exists that would mark the top of a repository.
        self.markers: dict[str, bool] = {}
        self._marked: dict[tuple[str, tuple[str, ...]], bool] = {}
        standard_library = os.path.dirname(os.__file__)
        self.installed_roots = [
            folder
            for folder in map(
                os.path.abspath, sys.path if installed_path is None else installed_path
            )
            if folder not in (self._working_folder, standard_library)
        ]
        self._checked_folders = {
            above for file in files for above in self.repository_folders(os.path.dirname(file))
        }

    def is_installed(self, folder: str) -> bool:
        if folder not in self._installed:
            self._installed[folder] = self._find_if_installed(folder)
        return self._installed[folder]

    def top_package(self, folder: str) -> str | None:
        """The outermost package around a folder, which may have gaps without `__init__.py`."""
        inside = self.repository_folders(folder)
        # Many repositories have a stray `__init__.py` at their top.
        if inside and self._has(inside[-1], _VERSION_CONTROL + _PROJECT_FILES):
            inside = inside[:-1]
        return next(filter(self._folders.is_package, reversed(inside)), None)

    def repository_folders(self, folder: str) -> list[str]:
        """The folder and those above it, up to the top of its repository."""
        if folder not in self._inside:
            above = list(takewhile(lambda each: not _is_site(each), ancestors(folder)))
            self._inside[folder] = above[: self._top_index(above) + 1]
        return self._inside[folder]

    def roots(self, folder: str) -> list[str]:
        """The project's folders that may be on `sys.path` for a file in `folder`, nearest first."""
        if folder not in self._roots:
            top = self.top_package(folder)
            # Inside a package, `import types` does not mean the neighbour `types.py`.
            starts = [
                above
                for above in self.repository_folders(folder)
                if not (top and self._folders.is_package(above) and len(above) >= len(top))
            ]
            if top and not _is_site(os.path.dirname(top)):
                starts.append(os.path.dirname(top))
            starts += [*self._search_path, self._working_folder]
            sources = [
                os.path.join(start, name)
                for start in starts
                for name in _SOURCE_FOLDERS
                if self._folders.listing(start).get(name)
            ]
            self._roots[folder] = list(dict.fromkeys(starts + sources))
        return self._roots[folder]

    def site_of(self, folder: str) -> list[str]:
        """The `site-packages` that holds the folder, which need not be this Python's."""
        return [above for above in ancestors(folder) if _is_site(above)][:1]

    def absolute(self, added: Iterable[str], folder: str) -> list[str]:
        """The meanings of `sys.path` entries: a program starts in its own folder or one above."""
        starts = [*self.repository_folders(folder), self._working_folder]
        paths = (os.path.normpath(os.path.join(start, path)) for path in added for start in starts)
        return list(dict.fromkeys(paths))

    def _top_index(self, above: list[str]) -> int:
        if above and _is_site(os.path.dirname(above[-1])):
            return len(above) - 1
        # A home folder under version control is no repository of code.
        home = os.path.expanduser("~")
        candidates = list(takewhile(lambda each: each != home, above[:-1]))
        for markers in (_VERSION_CONTROL, _PROJECT_FILES):
            for index, folder in enumerate(candidates):
                if self._has(folder, markers):
                    return index
        packages = len(list(takewhile(self._folders.is_package, above)))
        working = above.index(self._working_folder) if self._working_folder in candidates else 0
        return max(packages - 1, working)

    def _has(self, folder: str, names: tuple[str, ...]) -> bool:
        if (folder, names) not in self._marked:
            paths = (os.path.join(folder, name) for name in names)
            found = {path: os.path.lexists(path) for path in paths}
            self.markers |= found
            self._marked[folder, names] = any(found.values())
        return self._marked[folder, names]

    def _find_if_installed(self, folder: str) -> bool:
        for above in ancestors(folder):
            if _is_site(above):
                return True
            if above in self._checked_folders or above in self._search_path:
                return False
        return any(above in self.installed_roots for above in ancestors(folder))


def _is_site(folder: str) -> bool:
    return os.path.basename(folder) in _SITE_FOLDERS
