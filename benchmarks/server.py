"""How soon `typedtorch server` answers an edit, and how its memory goes over many edits."""

import argparse
import ast
import queue
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

import psutil
from server_inputs import MODELS, write_project

sys.path.append(str(Path(__file__).parents[1] / "tests" / "server"))
from server_client import Editor

_MISTAKE: Final = "torch.arange(3).mean()"
_RANDOM_FILES: Final = 40
_LONGEST_FILES: Final = 10
_EDITS: Final = 1000
_PATIENCE: Final = 60


class Cost(NamedTuple):
    cpu: float
    wall: float
    file: str


def cpu_seconds(editor: Editor) -> float:
    return float(sum(psutil.Process(editor.process.pid).cpu_times()[:2]))


def megabytes(editor: Editor) -> float:
    return float(psutil.Process(editor.process.pid).memory_info().rss / 2**20)


def time_edit(editor: Editor, name: str, right: str, wrong: str) -> Cost:
    """From an edit that plants a mistake to its diagnostic. The file is left as it was."""
    editor.open(name)
    editor.hints_now(name)
    before = len(editor.published.get(editor.uri(name), ()))
    cpu, wall = cpu_seconds(editor), time.perf_counter()
    editor.edit(name, right, wrong)
    while len(editor.published.get(editor.uri(name), ())) <= before:
        try:
            editor.receive(_PATIENCE)
        except queue.Empty:
            sys.exit(f"{name}: the planted mistake was not reported")
    cost = Cost(cpu_seconds(editor) - cpu, time.perf_counter() - wall, name)
    editor.close(name)
    return cost


def local_mistakes(folder: Path) -> Iterator[tuple[str, str, str]]:
    """One in the last function of each of the longest files, and of some at random."""
    texts = {path: path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.py"))}
    paths = [path for path, text in texts.items() if "\nimport torch\n" in f"\n{text}"]
    paths.sort(key=lambda path: -len(texts[path]))
    rest = paths[_LONGEST_FILES:]
    for path in paths[:_LONGEST_FILES] + random.Random(0).sample(
        rest, min(len(rest), _RANDOM_FILES)
    ):
        top = ast.parse(texts[path]).body
        nodes = (
            each for node in top for each in (node.body if type(node) is ast.ClassDef else [node])
        )
        if functions := [node for node in nodes if type(node) is ast.FunctionDef]:
            first = functions[-1].body[0]
            head = "\n".join(texts[path].split("\n")[: first.lineno - 1])
            if first.lineno > functions[-1].lineno:
                wrong = f"{head}\n{' ' * first.col_offset}{_MISTAKE}"
                yield path.relative_to(folder).as_posix(), head, wrong


def report(title: str, costs: list[Cost]) -> None:
    cpu, wall = ([1000 * cost[index] for cost in costs] for index in (0, 1))
    print(
        f"  {title}, {len(costs)} files: "
        f"CPU median {statistics.median(cpu):.0f} ms, worst {max(cpu):.0f} ms ({max(costs).file}); "
        f"wall median {statistics.median(wall):.0f} ms, worst {max(wall):.0f} ms; "
        f"CPU over 200 ms in {sum(each > 200 for each in cpu)}, "
        f"over 1 s in {sum(each > 1000 for each in cpu)}"
    )


def measure_latency(editor: Editor) -> None:
    lines = sum(path.read_bytes().count(b"\n") for path in editor.folder.rglob("*.py"))
    print(f"{editor.folder.name}, {lines:,} lines: {editor.settle()['lines'][0]}")
    print(f"  start and first check: CPU {cpu_seconds(editor):.1f} s, {megabytes(editor):.0f} MB")
    costs = [time_edit(editor, *mistake) for mistake in local_mistakes(editor.folder)]
    report("a mistake within a function", costs)
    print(f"  after these edits: {megabytes(editor):.0f} MB")


def measure_callers(editor: Editor) -> None:
    costs = []
    for name in MODELS:
        editor.settle()
        costs.append(time_edit(editor, name, "nn.Linear(width, classes)", "nn.Linear(7, classes)"))
    report("a mistake that only the training script shows", costs)


def measure_memory(editor: Editor) -> None:
    """Each edit gives new sizes, and is analysed to its end with all that depends on it."""
    editor.open(MODELS[0])
    for done in range(1, _EDITS + 1):
        editor.edit(MODELS[0], f"RATIO = {done + 1}\n", f"RATIO = {done + 2}\n")
        editor.settle()
        if done % 100 == 0:
            print(f"  after {done} edits: {megabytes(editor):.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="default: a generated project")
    parser.add_argument("--memory", action="store_true", help=f"make {_EDITS} edits instead")
    args = parser.parse_args()
    if args.folder and args.memory:
        parser.error("--memory edits the generated project, so it takes no folder")
    if args.folder:
        with Editor(args.folder.resolve()) as editor:
            return measure_latency(editor)
    models = MODELS[:2] if args.memory else MODELS
    with tempfile.TemporaryDirectory() as top, Editor(write_project(Path(top), models)) as editor:
        if args.memory:
            return measure_memory(editor)
        measure_latency(editor)
        measure_callers(editor)


if __name__ == "__main__":
    main()
