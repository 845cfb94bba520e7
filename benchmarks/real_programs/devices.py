"""Measures how many dropped moves to the GPU, of those that raise, `typedtorch check` reports."""

import argparse
import json
import sys
from dataclasses import asdict, replace

from ..workspace import Workspace
from .catalog import GPU_BATCHES, load_programs
from .checker import Checker
from .grading import Result, measure
from .report import list_faults
from .truth import BrokenProgram, load_truth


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
    work = args.cache.folder / f"real_programs-{sys.implementation.cache_tag}"
    command = [sys.executable, "-m", "typedtorch", "check", "--num-workers", "1"]

    results: dict[str, Result] = {}
    for program in programs:
        sources = program.fetch(Workspace(str(work / "releases")))
        folder = work / "programs" / program.name
        try:
            truth = load_truth(program.name, sources, folder)
            checker = Checker(command, work / "mypy_cache", sources.dependencies)
            # Scripts run with small sizes and are checked with their defaults, so facts differ.
            result = measure(checker, sources.files, replace(truth, seen={}), folder)
        except BrokenProgram as error:
            result = Result(sites={}, shown=False, alarms=[], verdicts=[], failures=[str(error)])
        results[program.name] = result
        print(
            _row(program.name, [result]), *list_faults(program.name, result), sep="\n", flush=True
        )
    for batch in GPU_BATCHES:
        print(_row(batch, [results[each.name] for each in programs if each.batch == batch]))
    print(_row("all", list(results.values())))
    details = {name: asdict(result) for name, result in results.items()}
    (work / "devices.json").write_text(json.dumps(details, indent=1), encoding="utf-8")
    print(f"devices.json is in {work}")
    return any(result.failures for result in results.values())


def _row(label: str, results: list[Result]) -> str:
    verdicts = [verdict for result in results for verdict in result.verdicts]
    caught = sum(any("[torch-device]" in text for text in each.said) for each in verdicts)
    share = f"{caught / len(verdicts):.1%}" if verdicts else "-"
    return f"{label:<16}{caught:>4} of {len(verdicts):<4}{share:>7}"


if __name__ == "__main__":
    sys.exit(main())
