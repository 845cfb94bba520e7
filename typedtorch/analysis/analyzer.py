"""Analyses one file after another, and reuses the modules that they import."""

import ast
import gc
import sys
from collections import defaultdict
from importlib import import_module
from typing import Final

from typedtorch.analysis import relevance
from typedtorch.analysis.findings.log import Log
from typedtorch.analysis.findings.report import FileReport, Note, Place
from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.frames import Watcher
from typedtorch.analysis.interpreter.imports import Importer, Module
from typedtorch.analysis.passes.functions import Passes
from typedtorch.analysis.project.commands import commands_for
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.project.sources import Unreadable
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.objects import Function

# Each registers its models as it is imported.
_MODELS: Final = {
    "python": """builtin_functions builtin_iterators standard_library copying context_managers files
        paths""",
    "pytorch": """torch_containers torch_data torch_distributions torch_wrappers torch_autograd
        launchers""",
    "arrays": "array_libraries pillow tables",
    "frameworks": "third_party vision trainers",
    "settings": "command_line settings_files settings_objects command_line_libraries",
}
# A module is dropped once so many files in a row have not needed it, which bounds the memory.
_FILES_TO_KEEP_FOR: Final = 160
_FILES_BETWEEN_SWEEPS: Final = 20
_FILES_BETWEEN_COLLECTIONS: Final = 1000


class Analyzer:
    """With `observe`, reports hold the shapes and the losses that `show` prints."""

    def __init__(self, project: Project, observe: bool, watcher: Watcher | None = None) -> None:
        for folder, names in _MODELS.items():
            for name in names.split():
                import_module(f"typedtorch.analysis.models.{folder}.{name}")
        # A program needs all that its imports build. A library's module needs their definitions.
        self._for_programs = Importer(project, observe, watcher, follows_all=True)
        self._for_libraries = Importer(project, observe, watcher, follows_all=False)
        self._importers = self._for_programs, self._for_libraries
        self._files_done = 0
        self._last_used: dict[str, int] = {}

    def move_to(self, project: Project) -> None:
        """Goes on in a later state of the project. Forget each file whose answers have changed."""
        for importer in self._importers:
            importer.project = project

    def forget(self, path: str) -> None:
        """The file has changed, so it is read again when it is next needed."""
        for importer in self._importers:
            importer.forget(path)

    def analyze(self, path: str, lines: range | None = None) -> FileReport:
        """With `lines`, only the functions that overlap them are checked after the top level.

        The watcher may cancel the analysis by raising a `BaseException` that is no `Exception`.
        """
        limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(max(limit, budgets.PYTHON_FRAMES))
        gc.disable()
        try:
            report = self._analyze(path, lines)
            self._files_done += 1
            self._last_used |= dict.fromkeys(report.dependencies, self._files_done)
            return report
        finally:
            self._free_memory(path)
            sys.setrecursionlimit(limit)
            if was_collecting:
                gc.enable()

    def _free_memory(self, path: str) -> None:
        oldest = self._files_done - _FILES_TO_KEEP_FOR
        is_due = self._files_done % _FILES_BETWEEN_SWEEPS == 0
        idle = (
            {file for file, last in self._last_used.items() if last < oldest} if is_due else set()
        )
        dropped = {code for importer in self._importers for code in importer.release(path, idle)}
        for code in dropped:
            if not any(importer.holds(code) for importer in self._importers):
                code.discard()
        if idle and self._files_done % _FILES_BETWEEN_COLLECTIONS == 0:
            gc.collect()

    def _analyze(self, path: str, lines: range | None) -> FileReport:
        is_in_package = self._for_programs.project.is_in_package(path)
        importer = self._for_libraries if is_in_package else self._for_programs
        module = importer.load(path)
        if is_in_package and isinstance(module, Module) and relevance.does_work(module.code):
            importer = self._for_programs
            module = importer.load(path, module.code)
        if isinstance(module, Unreadable):
            place = Place(path, module.line, 0, module.line, 0)
            return FileReport(unreadable=Note(place, module.reason), dependencies=(path,))
        modules = [module]
        if relevance.has_main_guard(module.code):
            modules.append(importer.run_as_script(module.code))
        log = Log(importer.is_detailed)
        for each in modules:
            log.absorb(each.log)
        if log.reads_command_line and importer.follows_all:
            _run_commands(importer, module, log)
        done: set[ast.AST] = set()
        for each in modules:
            defined = [value for value in each.defined if lines is None or _overlaps(value, lines)]
            Passes(importer, each, log).check(defined, done)
        return _report(path, log)


def _run_commands(importer: Importer, script: Module, log: Log) -> None:
    instructions = importer.project.find_instructions(script.code.file)
    log.dependencies.update(instructions)
    for command in commands_for(script.code.file, instructions, budgets.COMMANDS):
        log.absorb(importer.run_as_script(script.code, command).log)


def _overlaps(value: Value, lines: range) -> bool:
    if not isinstance(value, Function):
        return False
    return value.node.lineno < lines.stop and lines.start <= (value.node.end_lineno or 0)


def _report(path: str, log: Log) -> FileReport:
    return FileReport(
        findings=tuple(dict.fromkeys(log.findings)),
        reveals=_reveals(path, log),
        observations=tuple(log.observations),
        faults=tuple(dict.fromkeys(log.faults)),
        exhausted=tuple(dict.fromkeys(log.exhausted)),
        dependencies=tuple(sorted(log.dependencies)),
        watched=tuple(log.watched),
    )


def _reveals(path: str, log: Log) -> tuple[Note, ...]:
    """What real runs found says more than what holds for any caller."""
    types: defaultdict[Place, dict[bool, list[str]]] = defaultdict(lambda: defaultdict(list))
    for place, is_reached, name in log.reveals:
        if place.file == path:
            types[place][is_reached].append(name)
    return tuple(
        Note(place, f'Revealed type is "{" | ".join(names[True] or names[False])}"')
        for place, names in sorted(types.items())
    )
