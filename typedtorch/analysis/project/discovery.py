"""Finds the files to check in the folders that were named."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

from typedtorch.analysis.project.modules import ancestors

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SUFFIXES: Final = (".py", ".ipynb")
_FOREIGN_FOLDERS: Final = frozenset(
    {"__pycache__", "__pypackages__", "__MACOSX", "node_modules", "site-packages", "dist-packages"}
)
_ENVIRONMENT_MARKERS: Final = ("pyvenv.cfg", "conda-meta", os.path.join("bin", "activate_this.py"))


class Exclusion(NamedTuple):
    """A pattern to search for in paths relative to `folder`. A folder's path ends in a slash."""

    pattern: re.Pattern[str]
    folder: str

    def covers(self, path: str, is_folder: bool) -> bool:
        return self.pattern.search(_relative(path, self.folder, is_folder)) is not None


class FileFinder:
    def __init__(self, exclusions: Sequence[Exclusion] = (), use_gitignore: bool = False) -> None:
        self._exclusions = exclusions
        self._use_gitignore = use_gitignore
        self.excludes_any = bool(exclusions) or use_gitignore
        self._gitignores: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}

    def find(self, paths: Iterable[str]) -> list[str]:
        """Absolute paths, folder by folder. What is named itself is never excluded."""
        # Keyed by real path. Links wait until last, so that a file is found under its own name.
        found: dict[str, str] = {}
        seen_folders = set()
        pending = [os.path.abspath(path) for path in paths]
        for start in pending:
            if not os.path.isdir(start):
                found.setdefault(os.path.realpath(start), start)
                continue
            folders = [start]
            for folder in folders:
                if (real := os.path.realpath(folder)) in seen_folders:
                    continue
                seen_folders.add(real)
                try:
                    entries = sorted(self._entries(folder), key=lambda entry: entry.name)
                except OSError:
                    # Reading it fails too, and that is reported.
                    found[real] = folder
                    continue
                for entry in entries:
                    if entry.is_symlink():
                        pending.append(entry.path)
                    elif entry.is_dir():
                        folders.append(entry.path)
                    else:
                        found.setdefault(os.path.join(real, entry.name), entry.path)
        return sorted(found.values(), key=os.path.split)

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        with os.scandir(folder) as entries:
            for entry in entries:
                # Unlike the entry's own methods, these do not raise on a loop of links.
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if is_folder:
                    is_wanted = not _is_foreign(entry)
                else:
                    is_wanted = entry.name.lower().endswith(_SUFFIXES) and os.path.isfile(entry)
                if is_wanted and entry.name[0] != "." and not self._excludes(entry.path, is_folder):
                    yield entry

    def _excludes(self, path: str, is_folder: bool) -> bool:
        if any(exclusion.covers(path, is_folder) for exclusion in self._exclusions):
            return True
        if self._use_gitignore:
            for folder, rules in self._gitignores_of(os.path.dirname(path)):
                verdict = rules.check_file(_relative(path, folder, is_folder)).include
                if verdict is not None:
                    return verdict
        return False

    def _gitignores_of(self, folder: str) -> list[tuple[str, "GitIgnoreSpec"]]:
        """The rules that apply in a folder, nearest first."""
        if folder not in self._gitignores:
            rules = [(folder, _read_gitignore(folder))]
            if not os.path.exists(os.path.join(folder, ".git")):
                for parent in list(ancestors(folder))[1:2]:
                    rules += self._gitignores_of(parent)
            self._gitignores[folder] = [(above, spec) for above, spec in rules if spec.patterns]
        return self._gitignores[folder]


def _is_foreign(folder: os.DirEntry[str]) -> bool:
    return folder.name in _FOREIGN_FOLDERS or any(
        os.path.exists(os.path.join(folder, marker)) for marker in _ENVIRONMENT_MARKERS
    )


def _read_gitignore(folder: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = []
    for name in (".git/info/exclude", ".gitignore"):
        if os.path.isfile(path := os.path.join(folder, name)):
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                lines += file.read().splitlines()
    # Like git, pass over patterns that are not well formed.
    valid = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            continue
        valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _relative(path: str, folder: str, is_folder: bool) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/") + "/" * is_folder
