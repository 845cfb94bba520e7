"""Wall time and peak memory of type checking, with and without typedtorch, measured in turns."""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Final, NamedTuple

import psutil
from speed_inputs import SCALING, SMALL_MODEL, Scaling
from workspace import PLUGIN_LINE, Library, Workspace

import typedtorch

STOCK: Final = "stock"
SKIPPING: Final = "skipping"
TYPED: Final = "plugin"
CHECK: Final = "check"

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
# Reading the memory of a large process takes time from the two cores that are being measured.
_SECONDS_BETWEEN_SAMPLES: Final = 0.5
_MEGABYTE: Final = 2**20
_MAXRSS_BYTES: Final = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    """Runs a checker, which may find errors but has to finish."""
    with tempfile.TemporaryFile("w+", errors="replace") as output, ThreadPoolExecutor(1) as thread:
        started, ended = time.perf_counter(), Event()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        peak = thread.submit(peak_memory, psutil.Process(process.pid), ended)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1) or "Traceback (most recent call last)" in text:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{text[-2000:]}")
    memory = max(peak.result(), usage.ru_maxrss * _MAXRSS_BYTES)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, memory / _MEGABYTE)


def peak_memory(root: psutil.Process, ended: Event) -> int:
    """Of all its processes together. On Linux, a page that they share counts once."""
    peak = 0
    while not ended.wait(_SECONDS_BETWEEN_SAMPLES):
        with suppress(psutil.Error):
            if children := root.children(recursive=True):
                used = [each.memory_full_info() for each in (root, *children)]
                peak = max(peak, sum(getattr(each, "pss", each.rss) for each in used))
    return peak


def tool(name: str) -> Path:
    return Path(sys.executable).with_name(name)


def write(name: str, source: str) -> str:
    """Writes a file that differs from its last version, so that it is checked again."""
    Path(name).write_text(f"{source}\n# {time.time_ns()}\n", encoding="utf-8")
    return name


class Benchmark:
    """Each public method is one part. All run in a scratch working folder."""

    def __init__(self, workspace: Workspace, rounds: int, setups: Sequence[str]) -> None:
        self._workspace = workspace
        self._rounds = rounds
        self._setups = list(dict.fromkeys([STOCK, *setups]))
        self._model = write("model.py", SMALL_MODEL)

    def small(self) -> None:
        self._cold_and_warm("one small model file", self._model)

    def timm(self) -> None:
        self._cold_and_warm("timm", self._library("timm"))

    def transformers(self) -> None:
        self._cold_and_warm("transformers", self._library("transformers"))

    def diffusers(self) -> None:
        self._cold_and_warm("diffusers", self._library("diffusers"))

    def tenfold(self) -> None:
        print("\ntenfold input for `typedtorch check` (cold, beyond the time for an empty file)")
        inputs: dict[str, tuple[Callable[[int], str], int]] = {
            "files": (self._files, 1000),
            "models in one file": (
                lambda count: write(f"models{count}.py", SMALL_MODEL * count),
                1000,
            ),
            **{
                each.title: (
                    partial(self._scaled_file, replace(each, copies=each.copies // 10)),
                    each.size,
                )
                for each in SCALING
            },
        }
        for title, (make, size) in inputs.items():
            runs = {str(n): partial(self._cold, CHECK, make(n)) for n in (0, size // 10, size)}
            print_growth(f"{size // 10} -> {size} {title}", *self._in_turns(runs).values())

    def daemon(self) -> None:
        with ExitStack() as stack:
            runs = {setup: stack.enter_context(self._daemon(setup)) for setup in (STOCK, TYPED)}
            self._compare("dmypy after one edit", runs)

    def scaling(self) -> None:
        print("\nscaling of mypy (seconds beyond those of the same file without the construct)")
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
                title = f"{size // 10} -> {size} {scaling.title}, {setup}"
                print_growth(title, *(costs[f"{setup} {count}"] for count in sources))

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

    def _cold_and_warm(self, title: str, target: str) -> None:
        for state, run in (("cold", self._cold), ("warm", self._run)):
            runs = {setup: partial(run, setup, target) for setup in self._setups}
            self._compare(f"{state}, {title}", runs)

    def _files(self, count: int) -> str:
        Path(folder := f"files{count}").mkdir()
        write(f"{folder}/empty.py", "")
        for number in range(count):
            write(f"{folder}/model{number}.py", SMALL_MODEL)
        return folder

    def _scaled_file(self, scaling: Scaling, size: int) -> str:
        return write(f"scaled{size}.py", scaling.source(size))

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

    def _run(self, setup: str, target: str) -> Cost:
        if setup == CHECK:
            return measure(tool("typedtorch"), "check", f"--cache-dir=.cache/{setup}", target)
        return measure(tool("mypy"), *self._flags(setup), target)

    def _cold(self, setup: str, target: str) -> Cost:
        shutil.rmtree(f".cache/{setup}", ignore_errors=True)
        return self._run(setup, target)

    def _recheck(self, setup: str, source: str) -> Cost:
        return self._run(setup, write("scaled.py", source))

    @contextmanager
    def _daemon(self, setup: str) -> Iterator[Callable[[], Cost]]:
        status_file = Path(f".dmypy-{setup}.json")
        dmypy = partial(measure, tool("dmypy"), f"--status-file={status_file}")

        def check_after_edit() -> Cost:
            write("edited.py", f"{SMALL_MODEL}\nSTEPS_{time.time_ns()} = 1")
            before = sum(server.cpu_times()[:2])
            client = dmypy("check", "edited.py")
            cpu_seconds = client.cpu_seconds + sum(server.cpu_times()[:2]) - before
            return Cost(client.seconds, cpu_seconds, server.memory_info().rss / _MEGABYTE)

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
            name: Cost(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)))
            for name in runs
        }

    def _compare(self, title: str, runs: Mapping[str, Callable[[], Cost]]) -> None:
        print(f"\n{title}", flush=True)
        costs = self._in_turns(runs)
        stock = costs[STOCK]
        for name, cost in costs.items():
            print(
                f"  {name:10}{cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s of CPU "
                f"{cost.megabytes:6.0f} MB   "
                f"{stock.seconds / cost.seconds:5.2f}x the speed, "
                f"{cost.megabytes / stock.megabytes:4.0%} of the memory",
                flush=True,
            )


def print_growth(title: str, empty: Cost, small: Cost, large: Cost) -> None:
    less, more = (cost.seconds - empty.seconds for cost in (small, large))
    print(f"  {title}: {less:.2f} s -> {more:.2f} s ({more / less:.1f}x)", flush=True)


def main() -> None:
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, action="append", help="repeatable (default: all)")
    parser.add_argument(
        "--setup",
        choices=(TYPED, CHECK, SKIPPING),
        action="append",
        help="what runs beside stock mypy on the small file and the libraries: mypy with the "
        "plugin, `typedtorch check`, or stock mypy skipping torch's internals; repeatable "
        "(default: the first two)",
    )
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    Workspace.add_option(parser)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(*(f"{name} {version(name)}" for name in ("typedtorch", "torch", "mypy")), sep=", ")
    # As pip does. A clone has no bytecode where Python is told not to write any.
    compileall.compile_dir(Path(typedtorch.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        benchmark = Benchmark(args.cache, args.rounds, args.setup or (TYPED, CHECK))
        for part in args.part or parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
