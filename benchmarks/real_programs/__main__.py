"""Measures how much of released torch programs a checker knows, and which mistakes it reports."""

import argparse
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from ..workspace import Workspace
from .catalog import BATCHES, Program, load_programs
from .grading import Result
from .measuring import measure_all, save, work_folder
from .report import add_up, format_header, format_row


def main() -> int:
    programs, command, work = _read_arguments()
    summary = {}

    def summarize(label: str, results: list[Result]) -> str:
        totals = add_up(results)
        summary[label] = asdict(totals)
        return format_row(label, totals)

    print(format_header())
    has_failed = measure_all(programs, command, work / "details.json", summarize)
    save(work / "summary.json", summary)
    return has_failed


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
    return programs, [os.path.abspath(executable), *args.checker[1:]], work_folder(args.cache)


if __name__ == "__main__":
    sys.exit(main())
