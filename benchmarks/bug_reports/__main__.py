"""Runs `typedtorch check` on repositories with a reported bug, and says which bugs it finds."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from .catalog import BATCHES, Report, reports_of


class Outcome(NamedTuple):
    is_caught: bool
    # The errors on other lines, and the notes on code that was left unchecked.
    others: list[dict[str, Any]]
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, help="the folder that holds each OWNER+NAME")
    parser.add_argument("--batch", choices=BATCHES, action="append", help="default: all")
    parser.add_argument("--only", default="", metavar="TEXT", help="part of a repository's name")
    args = parser.parse_args()

    for batch in args.batch or BATCHES:
        seen: Counter[str] = Counter()
        caught: Counter[str] = Counter()
        for report in reports_of(batch):
            if args.only in report.repository:
                outcome = check(report, args.checkouts / report.folder)
                show(report, outcome)
                groups = "all", report.kind, f"needs {report.needs}"
                seen.update(groups)
                caught.update(groups if outcome.is_caught else ())
        if seen:
            shares = (f"{group} {caught[group]}/{seen[group]}" for group in sorted(seen))
            print(f"{batch}: {', '.join(shares)}\n")


def check(report: Report, folder: Path) -> Outcome:
    if not folder.is_dir():
        sys.exit(f"{folder} is missing; check out {report.repository} at {report.commit} there")
    command = [sys.executable, "-m", "typedtorch", "check", "--output=json", "."]
    started = time.perf_counter()
    done = subprocess.run(
        [*command, f"--cache-dir={os.devnull}"], cwd=folder, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    if not done.stdout and done.returncode:
        sys.exit(f"the check of {folder} did not finish:\n{done.stderr}")
    messages = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    # Each error, followed by the calls that lead to it.
    stacks: list[list[dict[str, Any]]] = []
    for message in messages:
        if message["severity"] == "error" and message["code"] != "torch-config":
            stacks.append([message])
        elif message["message"].startswith("reached from this call"):
            stacks[-1].append(message)
    others = [each[0] for each in stacks if not any(is_on_line(at, report, folder) for at in each)]
    faults = [each for each in messages if "typedtorch failed" in each["message"]]
    return Outcome(len(others) < len(stacks), others + faults, seconds)


def is_on_line(error: dict[str, Any], report: Report, folder: Path) -> bool:
    if Path(error["file"]) != Path(report.file):
        return False
    if report.cell is not None:
        # A report counts the code cells, and a message counts all.
        cells = json.loads((folder / report.file).read_bytes())["cells"]
        numbers = [at for at, cell in enumerate(cells, 1) if cell["cell_type"] == "code"]
        if error["cell"] != numbers[report.cell - 1]:
            return False
    return bool(error["line"] <= report.line <= error["end_line"])


def show(report: Report, outcome: Outcome) -> None:
    verdict = "caught" if outcome.is_caught else "MISSED"
    about = f"{report.kind}, needs {report.needs}, {outcome.seconds:.1f} s"
    print(f"{verdict} {report.repository} {report.file}:{report.line} ({about})", flush=True)
    for other in outcome.others:
        print("    other: {file}:{line}: {message}  [{code}]".format_map(other))


if __name__ == "__main__":
    main()
