"""The files being checked: what their imports mean, and what holds for all of them."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Final, NamedTuple

from typedtorch.analysis.project.ambience import Ambience, Ambiences
from typedtorch.analysis.project.layout import Layout
from typedtorch.analysis.project.modules import Folders, Location, ancestors
from typedtorch.analysis.project.scan import Import, Scan, scan_file
from typedtorch.settings import Settings

_NEWEST_TORCH: Final = (2, 13)
_MODELLED: Final = frozenset({"torch", "typedtorch", "numpy"})
# Python has these before it reads a script, so no file can stand in for them.
_PRELOADED: Final = frozenset(
    {*sys.builtin_module_names, "__future__", "abc", "codecs", "encodings", "io", "os", "site"}
)


class Footprint(NamedTuple):
    """All that a project has so far seen of the disk."""

    files: list[str]
    listings: Mapping[str, Mapping[str, bool]]
    # Whether each of these paths exists.
    markers: Mapping[str, bool]


class Project:
    def __init__(
        self,
        files: Iterable[str],
        settings: Settings,
        search_path: Sequence[str] = (),
        installed_path: Sequence[str] | None = None,
    ) -> None:
        """`files` are absolute paths. `search_path` is mypy's `mypy_path`.

        `installed_path` stands in for `sys.path` if the program runs under another Python.
        """
        self.files = tuple(files)
        self.settings = settings
        self._folders = Folders()
        self._layout = Layout(self.files, search_path, self._folders, installed_path)
        self.torch_version = self._find_torch_version()
        self._scans: dict[str, Scan] = {}
        self._found: dict[tuple[str, str], Location | None] = {}
        self._searched: dict[tuple[str, str, tuple[str, ...]], Location | None] = {}
        # The files, and the folders without `__init__.py`, that some other file imports.
        self._imported: set[str] = set()
        self._links: list[tuple[str, str]] = []
        self._shared_roots: list[str] = []

        scans = self._scan_surroundings()
        self._ambiences = Ambiences(scans, self._links, self._imported, settings)
        self.ambience = self._ambiences.of_project

    def files_and_imports(self) -> list[str]:
        """The checked files, and the files of the project that they import, directly or not."""
        imports: dict[str, list[str]] = {}
        for importer, imported in self._links:
            imports.setdefault(importer, []).append(imported)
        found = list(self.files)
        for file in found:
            found += imports.pop(file, ())
        return list(dict.fromkeys(found))

    def footprint(self) -> Footprint:
        return Footprint(list(self._scans), self._folders.listings, self._layout.markers)

    def ambience_around(self, file: str) -> Ambience:
        """What may hold for code of the file that no unseen caller starts."""
        return self._ambiences.around(file)

    def find(self, name: str, importer: str) -> Location | None:
        """The top-level module `name`, as the file `importer` imports it."""
        if (name, importer) not in self._found:
            is_standard = name in sys.stdlib_module_names
            find = self._find_shadow if is_standard else self._find_outside_standard_library
            self._found[name, importer] = find(name, importer)
        return self._found[name, importer]

    def find_relative(self, importer: str, level: int) -> Location | None:
        """The package that `level` leading dots mean."""
        folder = _folder_above(importer, level)
        return self._folders.package(folder, self._layout.is_installed(folder)) if folder else None

    def find_submodule(self, parent: Location, name: str) -> Location | None:
        if parent.folder is None:
            return None
        return self._folders.find(parent.folder, name, parent.is_installed)

    def is_in_package(self, file: str) -> bool:
        folder = os.path.dirname(file)
        return self._folders.is_package(folder) and self._layout.top_package(folder) is not None

    def find_settings(self, path: str, script: str) -> str | None:
        """The project's file that `path` names, if the script is run from its folder or above."""
        folders = self._layout.repository_folders(os.path.dirname(script))
        for folder in folders:
            found = os.path.normpath(os.path.join(folder, path))
            parent, name = os.path.split(found)
            is_inside = found.startswith(os.path.join(folders[-1], ""))
            if is_inside and self._folders.listing(parent).get(name) is False:
                return found
        return None

    def find_instructions(self, script: str) -> tuple[str, ...]:
        """The READMEs and shell scripts that may say how to run the script."""
        above = self._layout.repository_folders(os.path.dirname(script))
        folders = (each for top in above for each in (top, os.path.join(top, "scripts")))
        return tuple(
            os.path.join(folder, name)
            for folder in dict.fromkeys(folders)
            for name, is_folder in sorted(self._folders.listing(folder).items())
            if not is_folder and (name.endswith(".sh") or name.lower().startswith("readme"))
        )

    def is_installed(self, file: str) -> bool:
        return self._layout.is_installed(os.path.dirname(file))

    def module_names(self, file: str) -> list[str]:
        """Each dotted name under which the project may import the file."""
        module = os.path.splitext(file)[0].removesuffix(f"{os.sep}__init__")
        roots = (os.path.join(root, "") for root in self._layout.roots(os.path.dirname(file)))
        return [
            module[len(root) :].replace(os.sep, ".") for root in roots if module.startswith(root)
        ]

    def _find_shadow(self, name: str, importer: str) -> Location | None:
        """A script's neighbour hides the standard library's module of the same name."""
        folder = os.path.dirname(importer)
        found = self._folders.find(folder, name, False)
        if name in _PRELOADED or not found or found.file in (None, importer):
            return None
        is_module = folder in self._imported or self._layout.top_package(folder)
        return None if is_module or self._layout.is_installed(folder) else found

    def _find_outside_standard_library(self, name: str, importer: str) -> Location | None:
        if name in _MODELLED:
            return None
        folder = os.path.dirname(importer)
        added = self._scan(importer).added_folders
        if (name, folder, added) not in self._searched:
            self._searched[name, folder, added] = self._search(name, self._roots(folder, added))
        found = self._searched[name, folder, added]
        if found and found.file == importer and not found.folder:
            # A file that wraps a library often has its name, and does not mean itself.
            roots = (root for root in self._roots(folder, added) if root != folder)
            return self._search(name, roots)
        return found

    def _roots(self, folder: str, added: tuple[str, ...]) -> list[str]:
        layout = self._layout
        installed = [*layout.site_of(folder), *layout.installed_roots]
        if layout.is_installed(folder):
            return installed
        roots = layout.roots(folder)
        own = roots[:1] if roots[0] == folder else []
        # A file inside a package may still be run as a script, so its own folders come last.
        return [
            *own,
            *layout.absolute(added, folder),
            *roots,
            *self._shared_roots,
            *installed,
            *layout.repository_folders(folder),
        ]

    def _search(self, name: str, roots: Iterable[str]) -> Location | None:
        namespace = None
        for root in roots:
            if found := self._folders.find(root, name, False):
                is_installed = self._layout.is_installed(found.folder or root)
                found = found._replace(is_installed=is_installed)
                if found.file:
                    return found
                namespace = namespace or (found if self._holds_code(found.folder) else None)
        return namespace

    def _holds_code(self, folder: str | None, depth: int = 3) -> bool:
        """Tells a namespace package from a folder of data with the same name."""
        if folder is None or not depth:
            return False
        listing = self._folders.listing(folder)
        inner = (name for name in sorted(listing) if listing[name] and name.isidentifier())
        return any(name.endswith(".py") for name in listing) or any(
            self._holds_code(os.path.join(folder, name), depth - 1) for name in islice(inner, 20)
        )

    def _scan(self, file: str) -> Scan:
        if file not in self._scans:
            self._scans[file] = scan_file(file)
        return self._scans[file]

    def _scan_surroundings(self) -> dict[str, Scan]:
        """The checked files, the files beside and above them, and all that they import."""
        checked_folders = {os.path.dirname(file) for file in self.files}
        folders = {
            above for each in checked_folders for above in self._layout.repository_folders(each)
        }
        beside = (
            os.path.join(folder, name)
            for folder in folders
            for name, is_folder in self._folders.listing(folder).items()
            if name.endswith(".py") and not is_folder
        )
        scans = {file: self._scan(file) for file in sorted({*self.files, *beside})}
        # An edit of `sys.path` also serves the files that are imported after it.
        added = (
            root
            for file, scan in scans.items()
            for root in self._layout.absolute(scan.added_folders, os.path.dirname(file))
        )
        self._shared_roots = list(dict.fromkeys(added))
        pending = list(scans)
        for importer in pending:
            for imported in scans[importer].imports:
                for file, folder, _ in self._follow(imported, importer):
                    if file != importer:
                        self._imported.add(file or folder or "")
                    self._links += [(importer, file)] if file else []
                    if file and file not in scans:
                        scans[file] = self._scan(file)
                        pending.append(file)
        return scans

    def _follow(self, imported: Import, importer: str) -> Iterator[Location]:
        """The project's modules that an import statement runs."""
        parts = imported.module
        if imported.level:
            found = self.find_relative(importer, imported.level)
        elif parts[0] in sys.stdlib_module_names:
            return
        else:
            found, parts = self._find_outside_standard_library(parts[0], importer), parts[1:]
        if not found or found.is_installed:
            return
        yield found
        for part in parts:
            if not (found := self.find_submodule(found, part)):
                return
            yield found
        if found.folder:
            yield from filter(None, (self.find_submodule(found, name) for name in imported.names))

    def _find_torch_version(self) -> tuple[int, int]:
        for root in self._layout.installed_roots:
            for name in sorted(self._folders.listing(root)):
                if name.startswith("torch-") and (match := re.match(r"torch-(\d+)\.(\d+)", name)):
                    return int(match[1]), int(match[2])
        return _NEWEST_TORCH


@lru_cache(maxsize=1 << 12)
def _folder_above(file: str, level: int) -> str | None:
    return next(islice(ancestors(os.path.dirname(file)), level - 1, None), None)
