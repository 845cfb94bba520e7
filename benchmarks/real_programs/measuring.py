"""Measures a checker on one program after another, for both benchmarks of this package."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..workspace import Workspace
from .catalog import Program
from .checker import Checker
from .grading import Result, measure
from .report import list_faults
from .sources import Sources
from .truth import BrokenProgram, load_truth


def work_folder(cache: Workspace) -> Path:
    # Some dependencies are compiled for one version of Python.
    return cache.folder / f"real_programs-{sys.implementation.cache_tag}"


def measure_all(
    programs: Sequence[Program],
    command: Sequence[str],
    details: Path,
    format_row: Callable[[str, list[Result]], str],
) -> bool:
    """Prints a row for each program, each batch and the whole. Returns whether any failed to run.

    The results are saved as `details`, beside which all other files are kept.
    """
    work = details.parent
    releases = Workspace(str(work / "releases"))
    sources = {program.name: program.fetch(releases) for program in programs}
    results: dict[str, Result] = {}
    for batch, members in groupby(programs, lambda program: program.batch):
        names = [program.name for program in members]
        for name in names:
            results[name] = _measure(name, sources[name], command, work)
            print(format_row(name, [results[name]]), flush=True)
        print(format_row(f"batch {batch}", [results[name] for name in names]), end="\n\n")
    print(format_row("all", list(results.values())))
    for name, result in results.items():
        for fault in list_faults(name, result):
            print(fault)
    save(details, {name: asdict(result) for name, result in results.items()})
    return any(result.failures for result in results.values())


def save(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
    print(f"{path.name} is in {path.parent}")


def _measure(name: str, sources: Sources, command: Sequence[str], work: Path) -> Result:
    folder = work / "programs" / name
    try:
        truth = load_truth(name, sources, folder)
    except BrokenProgram as error:
        return Result(sites={}, shown=False, alarms=[], verdicts=[], failures=[str(error)])
    if sources.has_gpu:
        # Scripts run with small sizes and are checked with their defaults, so facts differ.
        truth = replace(truth, seen={})
    checker = Checker(command, work / "mypy_cache", sources.dependencies)
    return measure(checker, sources.files, truth, folder)
