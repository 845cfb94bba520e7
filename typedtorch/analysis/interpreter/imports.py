"""Imports. A module runs once, on a heap of its own, when one of its names is first used.

Its result never depends on who imports it, so that one run of it serves every file. What it changes
in other modules is kept as its effects, which are replayed in each run that imports it.
"""

from __future__ import annotations

import ast
import gc
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Final

from typedtorch.analysis.findings.log import Log
from typedtorch.analysis.interpreter import budgets, runs, statements, targets
from typedtorch.analysis.interpreter.code import Code
from typedtorch.analysis.interpreter.frames import Frame, Run, Watcher
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.project.commands import Command
from typedtorch.analysis.project.modules import Location
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.project.sources import Unreadable, read_source, read_text
from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    DEFAULT_DTYPE,
    NOTHING,
    UNKNOWN,
    Deferred,
    EitherDeferred,
    Library,
    Value,
)
from typedtorch.analysis.values.containers import ANY_ENTRIES, CONTENT, Entries
from typedtorch.analysis.values.heap import Cell, Heap, Owner, put, read
from typedtorch.analysis.values.joins import join
from typedtorch.analysis.values.objects import Scope
from typedtorch.dtypes import FLOATS

_FILES_TO_SAMPLE: Final = 20
_EXPORTS: Final = re.compile(r"""\n__all__ = [\[(]([\w\s,"']*)[\])]\n""")
_WORD_OR_STAR: Final = re.compile(r"import \*|\w+")


class Module(Scope):
    __slots__ = (
        "code",
        "defined",
        "effects",
        "is_loading",
        "is_shared",
        "is_tainted",
        "log",
        "stars",
        "with_effects",
    )

    def __init__(self, run: Run, code: Code, name: str) -> None:
        super().__init__(run.heap, None, {"__name__": name, "__file__": code.file})
        self.code = code
        self.log = run.log
        self.defined = run.defined
        # What it imports with `*`.
        self.stars: list[Value] = []
        # Each cell of another module that it changed, with the old value and the new.
        self.effects: list[tuple[Cell, Value, Value]] = []
        # The modules that it imports, directly or not, and that have effects.
        self.with_effects: list[Module] = []
        self.is_loading = True
        self.is_shared = False
        # It cannot be reused: it was cut off, or depends on where an import cycle was entered.
        self.is_tainted = False


class ModuleReference:
    __slots__ = ("location",)

    def __init__(self, location: Location) -> None:
        self.location = location


class ImportedName(Deferred):
    __slots__ = ("is_resolving", "location", "name")

    def __init__(self, location: Location, name: str) -> None:
        self.location = location
        self.name = name
        self.is_resolving = False


class Importer:
    """Holds the modules that have run."""

    def __init__(
        self, project: Project, is_detailed: bool, watcher: Watcher | None, follows_all: bool
    ) -> None:
        self.follows_all = follows_all
        self.project = project
        self.watcher = watcher
        self.is_detailed = is_detailed
        promised = project.settings.parameter_dtype
        self.parameter_dtypes = frozenset({promised}) if promised else FLOATS
        # The state of the libraries: the default dtype, and any attribute that has been patched.
        self.state = Owner(Heap(), {DEFAULT_DTYPE: None})
        self._modules: dict[str, Module | Unreadable] = {}
        self._loading: list[Module] = []
        self._hide_from_collector = _way_to_hide()
        # The source of modules that are run anew for each file, and the words of starred modules.
        self._spare: dict[str, Code] = {}
        self._words: dict[str, frozenset[str]] = {}

    def load(
        self, file: str, code: Code | None = None, is_installed: bool = False
    ) -> Module | Unreadable:
        if file not in self._modules:
            try:
                code = code or self._spare.get(file) or self._parse(file, is_installed)
            except Unreadable as unreadable:
                self._modules[file] = unreadable
            else:
                self._run(code, Path(file).stem, is_kept=True)
        return self._modules[file]

    def _parse(self, file: str, is_installed: bool) -> Code:
        """A syntax tree is many objects and holds no cycles, so the collector need not see it."""
        gc.collect(0)
        code = Code(read_source(file), is_installed)
        for step in self._hide_from_collector:
            step()
        return code

    def run_as_script(self, code: Code, command: Command | None = None) -> Module:
        return self._run(code, "__main__", is_kept=False, command=command)

    def _run(self, code: Code, name: str, is_kept: bool, command: Command | None = None) -> Module:
        is_script = not is_kept or not self.project.is_in_package(code.file)
        budget = budgets.SCRIPT_STEPS if is_script else budgets.IMPORT_STEPS
        ambience = self.project.ambience_around(code.file)
        run = Run(self, Log(self.is_detailed), budget, self.follows_all, ambience)
        run.autocast, run.tracks_gradients = self.project.settings.autocast, True
        run.default_dtypes = frozenset(ambience.imported_default_dtypes)
        run.is_reached, run.imports_eagerly = (
            True,
            is_script and not code.is_installed and self.follows_all,
        )
        run.command = command
        run.log.dependencies.add(code.file)
        module = Module(run, code, name)
        if is_kept:
            self._modules[code.file] = module
        self._loading.append(module)
        frame = Frame(run, code, module)
        before = run.heap.borrowed
        try:
            changed = runs.perform(frame, lambda: statements.execute_block(frame, code.tree.body))
        except BaseException:
            module.is_tainted = True
            raise
        finally:
            self._loading.pop()
        for cell, new in changed.items():
            if new is not (old := run.baseline.get(cell, before[cell])):
                module.effects.append((cell, old, new))
        module.with_effects = [each for each in run.imported if each.effects]
        module.is_tainted |= any(each.is_tainted for each in run.imported)
        module.is_loading = False
        return module

    def import_into(self, run: Run, location: Location) -> Module | None:
        if location.file is None:
            return None
        module = self._modules.get(location.file)
        if module is None:
            changed = run.heap.give_back()
            module = self.load(location.file, None, location.is_installed)
            for cell, value in changed.items():
                put(cell, value)
        if isinstance(module, Unreadable):
            run.log.dependencies.add(location.file)
            return None
        if module not in run.imported and module.heap is not run.heap:
            module.is_shared = True
            if module.is_loading:
                for each in self._loading[self._loading.index(module) :]:
                    each.is_tainted = True
            adopt(run, module)
        return module

    def release(self, file: str, idle: set[str]) -> list[Code]:
        """Drops the module unless others import it, the `idle` ones, and any that is tainted."""
        dropped = []
        for path, module in list(self._modules.items()):
            if isinstance(module, Module) and (
                module.is_tainted or (path == file and not module.is_shared)
            ):
                dropped.append(module.code)
                del self._modules[path]
                if module.is_shared:
                    self._spare[path] = module.code
        kept = (module for path, module in self._modules.items() if idle and path not in idle)
        for path in idle.difference(
            *(each.log.dependencies for each in kept if isinstance(each, Module))
        ):
            self._words.pop(path, None)
            if spare := self._spare.pop(path, None):
                dropped.append(spare)
            if isinstance(unused := self._modules.pop(path, None), Module):
                dropped.append(unused.code)
                unused.slots.clear()
        return dropped

    def holds(self, code: Code) -> bool:
        module = self._modules.get(code.file)
        return code is self._spare.get(code.file) or code is getattr(module, "code", None)

    def may_export(self, run: Run, star: ModuleReference, name: str) -> bool:
        """A look at the text spares running each module that a package imports with `*`."""
        if (file := star.location.file) is None:
            return False
        run.log.dependencies.add(file)
        if file not in self._words:
            try:
                text, _ = read_text(file)
            except Unreadable:
                text = ""
            listed = _EXPORTS.search(text) if text.count("__all__") == 1 else None
            self._words[file] = frozenset(_WORD_OR_STAR.findall(listed[1] if listed else text))
        return name in self._words[file] or "import *" in self._words[file]

    def forget(self, file: str) -> None:
        """Drops the module and all that were made from it."""
        self._spare.pop(file, None)
        self._words.pop(file, None)
        self._modules = {
            path: module
            for path, module in self._modules.items()
            if path != file
            and (isinstance(module, Unreadable) or file not in module.log.dependencies)
        }


def _way_to_hide() -> tuple[Callable[[], None], ...]:
    """Freezing and thawing moves all objects to the oldest generation without looking at them.

    What the host has frozen must stay so. A host that still collects gets no more frozen objects.
    """
    if not gc.get_freeze_count():
        return gc.freeze, gc.unfreeze
    return () if gc.isenabled() else (gc.freeze,)


def adopt(run: Run, module: Module) -> None:
    """Brings the module's effects into the run. No branch undoes them."""
    run.log.dependencies |= module.log.dependencies
    for each in (*module.with_effects, module):
        if each not in run.imported:
            run.imported[each] = None
            for cell, old, new in each.effects:
                current = read(cell)
                value = new if current is old else _rebased(run.heap, cell, current, old, new)
                if cell[0].heap is not run.heap:
                    run.heap.borrowed.setdefault(cell, current)
                    run.baseline[cell] = value
                put(cell, value)


def _rebased(heap: Heap, cell: Cell, current: Value, old: Value, new: Value) -> Value:
    """Two modules have changed one cell, as when both add to a registry."""
    if cell[1] != CONTENT:
        return join(heap, current, new)
    if isinstance(current, Entries) and isinstance(new, Entries):
        is_exact = current.is_exact and new.is_exact
        return Entries(current.known | new.known) if is_exact else ANY_ENTRIES
    if isinstance(current, tuple) and isinstance(old, tuple) and isinstance(new, tuple):
        return current + new[len(old) :]
    return ANY_ITEMS


def execute_import(frame: Frame, node: ast.Import) -> None:
    for alias in node.names:
        top, *parts = alias.name.split(".")
        root = _find_top(frame, top)
        module = _descend(frame, root, parts)
        targets.set_name(frame, alias.asname or top, module if alias.asname else root)


def import_by_name(frame: Frame, name: str) -> Value:
    top, *parts = name.split(".")
    return _descend(frame, _find_top(frame, top), parts)


def execute_import_from(frame: Frame, node: ast.ImportFrom) -> None:
    parts = node.module.split(".") if node.module else []
    if node.level:
        package = frame.run.importer.project.find_relative(frame.code.file, node.level)
        module = _descend(frame, ModuleReference(package) if package else UNKNOWN, parts)
    else:
        module = _descend(frame, _find_top(frame, parts[0]), parts[1:])
    for alias in node.names:
        value: Value = UNKNOWN
        if alias.name == "*":
            if isinstance(frame.scope, Module):
                frame.scope.stars.append(module)
            continue
        if type(module) is Library:
            value = libraries.member(frame, module, alias.name)
        elif type(module) is ModuleReference:
            value = ImportedName(module.location, alias.name)
        targets.set_name(frame, alias.asname or alias.name, value)


def _find_top(frame: Frame, name: str) -> Value:
    location = frame.run.importer.project.find(name, frame.code.file)
    if location is not None and not location.is_installed:
        return ModuleReference(location)
    if location is not None and not libraries.is_never_read(name) and _uses_torch(location):
        return ModuleReference(location)
    frame.run.hazards += not libraries.is_always_present(name)
    return library(name)


@cache
def _uses_torch(location: Location) -> bool:
    """Only installed packages that are built on torch are worth reading."""
    folder, file = location.folder, location.file or ""
    sample = sorted(Path(folder).glob("*.py"))[:_FILES_TO_SAMPLE] if folder else [Path(file)]
    return any(file.is_file() and b"import torch" in file.read_bytes() for file in sample)


def _descend(frame: Frame, module: Value, parts: list[str]) -> Value:
    """In a script, whose imports may be there for their effects, it runs the module too."""
    importer = frame.run.importer
    for part in parts:
        if type(module) is Library:
            module = libraries.member(frame, module, part)
        elif type(module) is ModuleReference and (
            known := libraries.modelled_part(module.location, part)
        ):
            module = known
        elif type(module) is ModuleReference:
            location = importer.project.find_submodule(module.location, part)
            module = frame.unknown() if location is None else ModuleReference(location)
    is_eager = frame.run.imports_eagerly and frame.depth == 0
    if is_eager and type(module) is ModuleReference and not module.location.is_installed:
        importer.import_into(frame.run, module.location)
    return module


def resolve(frame: Frame, value: Value) -> Value:
    if type(value) is EitherDeferred:
        return join(frame.heap, resolve(frame, value.first), resolve(frame, value.second))
    if type(value) is not ImportedName:
        return value
    value.is_resolving = True
    try:
        found = module_attribute(frame, value.location, value.name)
    finally:
        value.is_resolving = False
    return UNKNOWN if found is NOTHING else found


def module_attribute(frame: Frame, location: Location, name: str) -> Value:
    if known := libraries.modelled_part(location, name):
        return known
    importer = frame.run.importer
    module = importer.import_into(frame.run, location)
    value = NOTHING if module is None else module.slots.get(name, NOTHING)
    if module is not None and frame.run.outer_reads is not None:
        frame.run.outer_reads[module, name] = value
    # `from . import name` in a package's own `__init__.py` means its submodule.
    if value is not NOTHING and not (type(value) is ImportedName and value.is_resolving):
        return resolve(frame, value)
    submodule = importer.project.find_submodule(location, name)
    # After `from .alexnet import *`, `alexnet` may be a function of that submodule.
    starred = [getattr(each, "location", None) for each in module.stars] if module else []
    is_open = submodule is None or submodule in starred
    value = _from_stars(frame, module, name, set()) if module and is_open else NOTHING
    if value is NOTHING:
        return ModuleReference(submodule) if submodule else UNKNOWN
    return value


def names_in(frame: Frame, reference: Value) -> list[str] | None:
    """The names that a module defines; None if there may be others."""
    if type(reference) is not ModuleReference or reference.location.folder is not None:
        return None
    module = frame.run.importer.import_into(frame.run, reference.location)
    is_whole = module is not None and not module.stars and len(module.slots) <= budgets.ITEMS
    return list(module.slots) if module and is_whole else None


def set_module_attribute(frame: Frame, location: Location, name: str, value: Value) -> None:
    if module := frame.run.importer.import_into(frame.run, location):
        frame.heap.write(module, name, value)


def find_elsewhere(frame: Frame, module: Scope, name: str) -> Value:
    """A name that no scope holds is built in, or comes from a `*` import."""
    builtin = libraries.builtin(name)
    if isinstance(module, Module) and module.stars:
        found = _from_stars(frame, module, name, set())
        if found is not NOTHING and (builtin is None or type(found) is not Library):
            return found
    frame.run.hazards += builtin is None
    return UNKNOWN if builtin is None else builtin


def _from_stars(frame: Frame, module: Module, name: str, seen: set[Module]) -> Value:
    seen.add(module)
    for star in reversed(module.stars) if name[0] != "_" else ():
        if type(star) is Library:
            found = libraries.member(frame, star, name)
            if type(found) is not Library or libraries.is_modelled(found):
                return found
        elif type(star) is ModuleReference and len(seen) > budgets.STARRED_MODULES:
            return NOTHING
        elif type(star) is ModuleReference and frame.run.importer.may_export(frame.run, star, name):
            source = frame.run.importer.import_into(frame.run, star.location)
            if source is not None and source not in seen:
                found = source.slots.get(name, NOTHING)
                if found is NOTHING:
                    found = _from_stars(frame, source, name, seen)
                if found is not NOTHING and not (
                    type(found) is ImportedName and found.is_resolving
                ):
                    return resolve(frame, found)
    return NOTHING
