"""The ground truth: which tensors a program assigns, and which single mistakes make it raise."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from importlib.metadata import version
from itertools import islice, zip_longest
from pathlib import Path
from typing import Final

from .mistakes import (
    TRUE_DIVISION,
    MistakeFinder,
    device_mistakes,
    dtype_mistakes,
    rank_mistakes,
    size_mistakes,
)
from .running import Observation, execute
from .sources import DRIVER, Edit, Editor, Files, Sources, with_edit

# The most mutants of each kind in one program.
QUOTAS: Final = {"dtype": 12, "rank": 9, "size": 13}
_GPU_QUOTAS: Final = {"device": 20}

_FINDERS: Final[dict[str, MistakeFinder]] = {
    "dtype": dtype_mistakes,
    "rank": rank_mistakes,
    "size": size_mistakes,
    "device": device_mistakes,
}
_SEED: Final = 20270102
_COUNTED_ERRORS: Final = re.compile("(Runtime|Index|Value|Type|Assertion|NotImplemented)Error")
# As the emulator raises it, or a real GPU.
_DEVICE_ERROR: Final = re.compile("DeviceError|(Runtime|Type)Error: .*(device|cuda|CPU)")
# A change to one of these makes the cached ground truth stale.
_METHOD: Final = (
    *("emulated_gpu.py", "emulated_kernels.py"),
    *("mistakes.py", "running.py", "sources.py", "truth.py"),
)


class BrokenProgram(Exception):
    pass


@dataclass(frozen=True)
class Mutant:
    """A program with one mistake."""

    kind: str
    mistake: str
    file: str
    line: int
    edit: Edit
    error: str = ""
    raised: str = ""


@dataclass(frozen=True)
class Truth:
    seen: dict[str, list[Observation]]
    mutants: list[Mutant]


def load_truth(name: str, sources: Sources, folder: Path) -> Truth:
    """Runs the program and its mutants, unless `folder` holds the result already."""
    method = [Path(__file__).with_name(file).read_bytes() for file in _METHOD]
    inputs = repr((method, version("torch"), version("numpy"), name, sources))
    cache = folder / f"truth-{sha256(inputs.encode()).hexdigest()[:16]}.json"
    if not cache.exists():
        truth = _find_truth(name, sources, folder / "run")
        unfinished = cache.with_suffix(".part")
        unfinished.write_text(json.dumps(asdict(truth)), encoding="utf-8")
        unfinished.replace(cache)
    stored = json.loads(cache.read_bytes())
    return Truth(stored["seen"], [Mutant(**mutant) for mutant in stored["mutants"]])


def _find_truth(name: str, sources: Sources, folder: Path) -> Truth:
    traced = execute(sources, folder, trace=True)
    if traced.error:
        raise BrokenProgram(f"the driver does not run: {traced.raised} {traced.error}")
    mutants: list[Mutant] = []
    for kind, quota in (_GPU_QUOTAS if sources.has_gpu else QUOTAS).items():
        rng = random.Random(f"{_SEED} {name} {kind}")
        candidates = _take_turns(_candidates(kind, sources.files, traced.lines), rng)
        mutants += islice(_raising(candidates, sources, folder), quota)
    return Truth(traced.seen, mutants)


def _candidates(kind: str, files: Files, executed: dict[str, list[int]]) -> Iterator[Mutant]:
    """The mistakes that change a single executed line."""
    for file, source in files.items():
        editor = Editor(source)
        # A move that is dropped from a driver would not be one from real code.
        for node in editor.nodes if (kind, file) != ("device", DRIVER) else ():
            for mistake, edit in _FINDERS[kind](node, editor):
                start, end = min(splice[0] for splice in edit), max(splice[1] for splice in edit)
                line = source.count(b"\n", 0, start) + 1
                if line in executed.get(file, ()) and b"\n" not in source[start:end]:
                    yield Mutant(kind, mistake, file, line, edit)


def _take_turns(candidates: Iterator[Mutant], rng: random.Random) -> list[Mutant]:
    """Shuffles the candidates and alternates the mistakes, so that none fills the quota."""
    groups: defaultdict[str, list[Mutant]] = defaultdict(list)
    for candidate in candidates:
        groups[candidate.mistake].append(candidate)
    # True division nearly always hits Python's own ints, and would crowd out the tensor mistakes.
    shuffled = [
        rng.sample(group, len(group))[: 2 if mistake == TRUE_DIVISION else None]
        for mistake, group in groups.items()
    ]
    return [mutant for turn in zip_longest(*shuffled) for mutant in turn if mutant]


def _raising(candidates: list[Mutant], sources: Sources, folder: Path) -> Iterator[Mutant]:
    """The candidates that raise, with each mistake at most once on a line."""
    taken = set()
    for mutant in candidates:
        place = mutant.file, mutant.line, mutant.mistake
        if place in taken:
            continue
        files = with_edit(sources.files, mutant.file, mutant.edit)
        outcome = execute(replace(sources, files=files), folder)
        if (_DEVICE_ERROR if sources.has_gpu else _COUNTED_ERRORS).match(outcome.error):
            taken.add(place)
            yield replace(mutant, error=outcome.error, raised=outcome.raised)
