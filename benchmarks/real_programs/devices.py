"""Measures how many dropped moves to the GPU, of those that raise, `typedtorch check` reports."""

import argparse
import sys

from ..workspace import Workspace
from .catalog import GPU_BATCHES, load_programs
from .grading import Result
from .measuring import measure_all, work_folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these programs or batches")
    Workspace.add_option(parser)
    args = parser.parse_args()
    programs = [program for batch in GPU_BATCHES for program in load_programs(batch)]
    if args.only:
        if unknown := set(args.only) - {*GPU_BATCHES, *(each.name for each in programs)}:
            parser.error(f"no program is named {', '.join(sorted(unknown))}")
        programs = [each for each in programs if {each.name, each.batch} & set(args.only)]
    command = [sys.executable, "-m", "typedtorch", "check", "--num-workers", "1"]
    return measure_all(programs, command, work_folder(args.cache) / "devices.json", _row)


def _row(label: str, results: list[Result]) -> str:
    verdicts = [verdict for result in results for verdict in result.verdicts]
    caught = sum(any("[torch-device]" in text for text in each.said) for each in verdicts)
    share = f"{caught / len(verdicts):.1%}" if verdicts else "-"
    return f"{label:<18}{caught:>4} of {len(verdicts):<4}{share:>7}"


if __name__ == "__main__":
    sys.exit(main())
