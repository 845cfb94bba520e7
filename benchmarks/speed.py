"""CPU time and peak memory of type checking, with and without typedtorch, measured in turns."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Final, NamedTuple

import psutil
from speed_inputs import SCALING, SMALL_MODEL
from workspace import PLUGIN_LINE, Library, Workspace

STOCK: Final = "stock"
SKIPPING: Final = "stock, internals skipped"
TYPED: Final = "typedtorch"

_INTERNALS: Final = (
    *("_dynamo", "_inductor", "_export", "_functorch", "_higher_order_ops", "_subclasses"),
    *("_decomp", "_refs", "_prims", "_numpy", "testing._internal"),
)
_SETTINGS: Final = {
    STOCK: "",
    SKIPPING: f"[mypy-{','.join(f'torch.{name}.*' for name in _INTERNALS)}]\n"
    "follow_imports = skip\nfollow_imports_for_stubs = True",
    TYPED: PLUGIN_LINE,
}
# Each checker's command, up to the interpreter whose packages it is to see.
_OTHER_CHECKERS: Final = {
    "basedpyright": ["--pythonpath"],
    "pyrefly": ["check", "--python-interpreter-path"],
    "ty": ["check", "--python"],
}
_MEGABYTE: Final = 2**20
_MAXRSS_BYTES: Final = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    """Runs a checker, which may find errors but has to finish."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1) or "Traceback (most recent call last)" in text:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{text[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_BYTES / _MEGABYTE)


def tool(name: str) -> Path:
    return Path(sys.executable).with_name(name)


def write(name: str, source: str) -> str:
    """Writes a file that differs from its last version, so that it is checked again."""
    Path(name).write_text(f"{source}\n# {time.time_ns()}\n", encoding="utf-8")
    return name


class Benchmark:
    """Each public method is one part. All run in a scratch working folder."""

    def __init__(self, workspace: Workspace, rounds: int) -> None:
        self._workspace = workspace
        self._rounds = rounds
        self._model = write("model.py", SMALL_MODEL)

    def small(self) -> None:
        runs = {setup: partial(self._cold_mypy, setup, self._model) for setup in _SETTINGS}
        self._compare("cold, one small model file", runs)

    def timm(self) -> None:
        self._cold_library("timm")

    def transformers(self) -> None:
        self._cold_library("transformers")

    def warm(self) -> None:
        runs = {setup: partial(self._mypy, setup, self._model) for setup in (STOCK, TYPED)}
        runs["typedtorch check"] = partial(
            measure, tool("typedtorch"), "check", *self._flags(TYPED), self._model
        )
        for run in runs.values():
            run()
        self._compare("warm, nothing changed", runs)

    def daemon(self) -> None:
        with ExitStack() as stack:
            runs = {setup: stack.enter_context(self._daemon(setup)) for setup in (STOCK, TYPED)}
            self._compare("dmypy after one edit", runs)

    def scaling(self) -> None:
        print("\nscaling (CPU seconds beyond those of the same file without the construct)")
        for setup in (STOCK, TYPED):
            self._recheck(setup, "import torch")
        for scaling in SCALING:
            size = scaling.size
            sources = {count: scaling.source(count) for count in (0, size // 10, size)}
            costs = self._in_turns(
                {
                    f"{setup} {count}": partial(self._recheck, setup, source)
                    for setup in (STOCK, TYPED)
                    for count, source in sources.items()
                }
            )
            for setup in (STOCK, TYPED):
                empty, small, large = (costs[f"{setup} {count}"].seconds for count in sources)
                print(
                    f"  {size // 10} -> {size} {scaling.title}, {setup}: {small - empty:.2f} s -> "
                    f"{large - empty:.2f} s ({(large - empty) / (small - empty):.1f}x)",
                    flush=True,
                )

    def checkers(self) -> None:
        for name, flags in _OTHER_CHECKERS.items():
            for title, target in {
                "one small model file": self._model,
                "timm": self._library("timm"),
            }.items():
                runs = {
                    setup: partial(measure, tool(name), *flags, python, target)
                    for setup in (STOCK, TYPED)
                    for python in [self._workspace.python(with_stubs=setup == TYPED)]
                }
                self._compare(f"{name} {version(name)}, {title}", runs)

    def _cold_library(self, name: str) -> None:
        runs = {setup: partial(self._cold_mypy, setup, self._library(name)) for setup in _SETTINGS}
        self._compare(f"cold, {name}", runs)

    def _library(self, name: str) -> str:
        """Each has a folder of its own, so that one that imports another does not find it."""
        copy = Path(f"{name}-source", name)
        if not copy.exists():
            (package,) = self._workspace.packages(Library.parse(name))
            shutil.copytree(package, copy)
        return str(copy)

    def _flags(self, setup: str) -> list[str]:
        flags = self._workspace.mypy_flags(with_stubs=setup == TYPED, settings=_SETTINGS[setup])
        return [*flags, f"--cache-dir=.cache/{setup}"]

    def _mypy(self, setup: str, target: str) -> Cost:
        return measure(tool("mypy"), *self._flags(setup), target)

    def _cold_mypy(self, setup: str, target: str) -> Cost:
        shutil.rmtree(f".cache/{setup}", ignore_errors=True)
        return self._mypy(setup, target)

    def _recheck(self, setup: str, source: str) -> Cost:
        return self._mypy(setup, write("scaled.py", source))

    @contextmanager
    def _daemon(self, setup: str) -> Iterator[Callable[[], Cost]]:
        status_file = Path(f".dmypy-{setup}.json")
        dmypy = partial(measure, tool("dmypy"), f"--status-file={status_file}")

        def check_after_edit() -> Cost:
            write("edited.py", f"{SMALL_MODEL}\nSTEPS_{time.time_ns()} = 1")
            before = sum(server.cpu_times()[:2])
            client = dmypy("check", "edited.py")
            seconds = client.seconds + sum(server.cpu_times()[:2]) - before
            return Cost(seconds, server.memory_info().rss / _MEGABYTE)

        dmypy("start", "--", *self._flags(setup))
        try:
            server = psutil.Process(json.loads(status_file.read_bytes())["pid"])
            check_after_edit()
            yield check_after_edit
        finally:
            dmypy("kill")

    def _in_turns(self, runs: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
        """Medians. Taking turns spreads any drift of the machine over all the runs."""
        rounds = [{name: run() for name, run in runs.items()} for _ in range(self._rounds)]
        return {
            name: Cost(
                statistics.median(costs[name].seconds for costs in rounds),
                statistics.median(costs[name].megabytes for costs in rounds),
            )
            for name in runs
        }

    def _compare(self, title: str, runs: Mapping[str, Callable[[], Cost]]) -> None:
        print(f"\n{title}", flush=True)
        costs = self._in_turns(runs)
        stock = costs[STOCK]
        for name, cost in costs.items():
            print(
                f"  {name:26}{cost.seconds:7.2f} s {cost.megabytes:6.0f} MB   "
                f"{stock.seconds / cost.seconds:5.2f}x the speed, "
                f"{cost.megabytes / stock.megabytes:4.0%} of the memory",
                flush=True,
            )


def main() -> None:
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, action="append", help="repeatable (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    Workspace.add_option(parser)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(*(f"{name} {version(name)}" for name in ("typedtorch", "torch", "mypy")), sep=", ")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        benchmark = Benchmark(args.cache, args.rounds)
        for part in args.part or parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
