"""Measures how much of released torch programs a checker knows, and which mistakes it reports."""

import argparse
import json
import os
import shutil
import sys
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from ..workspace import Workspace
from .catalog import BATCHES, Program, load_programs
from .checker import Checker
from .grading import Result, measure
from .report import add_up, format_header, format_row, list_faults
from .sources import Sources
from .truth import BrokenProgram, load_truth


def main() -> int:
    programs, command, work = _read_arguments()
    releases = Workspace(str(work / "releases"))
    sources = {program.name: program.fetch(releases) for program in programs}

    results: dict[str, Result] = {}
    summary = {}

    def report(label: str, covered: list[Program]) -> None:
        totals = add_up([results[program.name] for program in covered])
        summary[label] = asdict(totals)
        print(format_row(label, totals), flush=True)

    print(format_header())
    for batch, group in groupby(programs, lambda program: program.batch):
        members = list(group)
        for program in members:
            results[program.name] = _measure(program.name, sources[program.name], command, work)
            report(program.name, [program])
        report(f"batch {batch}", members)
        print()
    report("all", programs)

    for name, result in results.items():
        for fault in list_faults(name, result):
            print(fault)
    _save(work / "summary.json", summary)
    _save(work / "details.json", {name: asdict(result) for name, result in results.items()})
    print(f"summary.json and details.json are in {work}")
    return any(result.failures for result in results.values())


def _read_arguments() -> tuple[list[Program], list[str], Path]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_programs", description=__doc__)
    parser.add_argument(
        "checker",
        nargs="*",
        default=["typedtorch", "check"],
        help="a command, after `--`, to which folders are appended (default: typedtorch check)",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--batch", nargs="+", choices=BATCHES, help="only these batches")
    choice.add_argument("--only", nargs="+", metavar="NAME", help="only these programs")
    Workspace.add_option(parser)
    args = parser.parse_args()

    batches = [batch for batch in BATCHES if batch in (args.batch or BATCHES)]
    programs = [program for batch in batches for program in load_programs(batch)]
    if args.only:
        if unknown := set(args.only) - {program.name for program in programs}:
            parser.error(f"no program is named {', '.join(sorted(unknown))}")
        programs = [program for program in programs if program.name in args.only]
    executable = shutil.which(args.checker[0]) or parser.error(f"cannot find {args.checker[0]}")
    # Some dependencies are compiled for one version of Python.
    work = args.cache.folder / f"real_programs-{sys.implementation.cache_tag}"
    return programs, [os.path.abspath(executable), *args.checker[1:]], work


def _measure(name: str, sources: Sources, command: list[str], work: Path) -> Result:
    folder = work / "programs" / name
    try:
        truth = load_truth(name, sources, folder)
    except BrokenProgram as error:
        return Result(sites={}, shown=False, alarms=[], verdicts=[], failures=[str(error)])
    checker = Checker(command, work / "mypy_cache", sources.dependencies)
    return measure(checker, sources.files, truth, folder)


def _save(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
