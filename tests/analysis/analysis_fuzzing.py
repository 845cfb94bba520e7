"""Seeded random programs, and the standard library's source, as input to the analysis.

`python tests/analysis/analysis_fuzzing.py 900` tries that many programs and the whole library.
"""

import random
import sys
import sysconfig
import tempfile
from pathlib import Path

from analysis_harness import analyze, run, untruths, write

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings

RUNS_PER_PROGRAM = 6
# `coin()` and `count()` are given to each run, and are unknown to the analysis.
PRELUDE = """\
import contextlib
import torch
class Box:
    def __init__(self, x):
        self.x = x
    def __enter__(self):
        return self.x
    def __exit__(self, *error):
        self.x = self.x.long()
x, y, n, maybe = torch.ones(1), torch.ones(2), 1, None
rows, spare, table, box = [x], [y, y], {"a": x}, Box(y)
"""
END_OF_FUNCTIONS = "# The script."
VARIABLES = "x, y, n, maybe, rows, spare, table, box"
# Only a line in a `try` can raise, so any finding is a false alarm.
TENSORS = (
    *("x", "y", "box.x", "rows[0]", "rows[-1]", "table['a']", "table.get('b', x)"),
    *("torch.ones({size})", "torch.ones({size})", "torch.arange({size})", "torch.ones(n % 5)"),
    *("torch.ones(len(rows) % 7)", "torch.ones(len(table))", "(y if maybe is None else maybe)"),
)
COMPOUND_TENSORS = (
    *("{tensor}.long()", "{tensor}.sqrt()", "{tensor}[1:]", "torch.cat([{tensor}, {tensor}])[:9]"),
    *(
        "({tensor} if {test} else {tensor})",
        "[each[:2] for each in rows][-1]",
        "{tensor}.sum()[None]",
    ),
)
TESTS = (
    *("coin()", "coin()", "coin()", "n > 2", "n % 2", "maybe is None", "'b' in table"),
    *("len(rows) > 1", "len(x) == len(y)", "x.dtype == torch.float32", "y.is_floating_point()"),
    *("not {test}", "({test} and {test})", "({test} or {test})", "0 < n < len(y)"),
)
ITERABLES = ("range({size})", "range(count())", "range(n % 3)", "rows[:3]", "list(table)", "x[:3]")
SIMPLE = (
    *("x = {tensor}", "x = {tensor}", "y = {tensor}", "x, y = y, x", "box.x = {tensor}"),
    *("maybe = {tensor}", "maybe = None", "n += 1", "n = {size}", "n = len({tensor})"),
    *("rows.append({tensor})", "rows[0] = {tensor}", "rows = [{tensor}]", "rows.reverse()"),
    *("rows.insert(0, {tensor})", "rows += [{tensor}]", "len(rows) > 1 and rows.pop()"),
    *("spare = rows", "rows, spare = spare, rows", "spare = rows[:]", "spare.append({tensor})"),
    *("table['a'] = {tensor}", "table['b'] = {tensor}", "table.pop('b', None)"),
    *("table = dict(table, b={tensor})", "box = Box({tensor})", "seen = {tensor}"),
    *("seen = x.view(len(x))", "seen = x + x.new_ones(x.shape)"),
)
RAISING = ("raise KeyError", "raise ValueError", "x = x + y", "y = table['b']", "x.mean()")
FINAL = (*TENSORS, "spare[0]", "spare[-1]", "torch.ones(len(spare) % 7)")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # The functions that are defined so far, and whether each may raise.
        self.functions = {}

    def __getitem__(self, kind):
        """Fills the fields of a template."""
        if kind == "size":
            return self.random.randint(1, 4)
        if kind == "tensor":
            return self.pick(COMPOUND_TENSORS if self.random.random() < 0.3 else TENSORS)
        return self.pick(TESTS)

    def pick(self, templates):
        return self.random.choice(templates).format_map(self)

    def program(self):
        lines = []
        for name in ("first", "second"):
            may_raise = self.random.random() < 0.5
            body = self.block(2, ("return {tensor}",), may_raise)
            lines += [f"def {name}():", f"    global {VARIABLES}", *body, "    return x"]
            self.functions[name] = may_raise
        lines.append(END_OF_FUNCTIONS)
        for _ in range(4):
            lines += self.statement(3, (), may_raise=False)
        lines += (f"seen = {self.pick([each])}" for each in FINAL)
        return PRELUDE + "\n".join(lines) + "\n"

    def block(self, depth, exits, may_raise):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth, exits, may_raise)
        if exits and self.random.random() < 0.25:
            lines.append(self.pick(exits))
        return [f"    {line}" for line in lines]

    def statement(self, depth, exits, may_raise):
        def block(exits=exits, may_raise=may_raise):
            return self.block(depth - 1, exits, may_raise)

        def optional(keyword):
            return [f"{keyword}:", *block()] if self.random.random() < 0.4 else []

        loop_exits = (*exits, "break", "continue")
        match self.random.randrange(14) if depth else None:
            case 0 | 1 | 2:
                return [f"if {self['test']}:", *block(), *optional("else")]
            case 3:
                return [f"for _ in {self.pick(ITERABLES)}:", *block(loop_exits), *optional("else")]
            case 4:
                return ["while coin():", *block(loop_exits), *optional("else")]
            case 5:
                first = ["except KeyError:", *block()] if self.random.random() < 0.5 else []
                rest = ["except Exception:", *block(), *optional("else"), *optional("finally")]
                return ["try:", *block(may_raise=True), *first, *rest]
            case 6:
                return ["try:", *block(), "finally:", *block()]
            case 7 if self.random.random() < 0.5:
                return ["with contextlib.suppress(Exception):", *block(may_raise=True)]
            case 7:
                return ["with box as y:", *block()]
        calls = [f"y = {name}()" for name, raises in self.functions.items() if may_raise >= raises]
        return [self.pick((*SIMPLE, *calls * 3, *RAISING * may_raise))]


def run_with_dice(path, seed):
    dice = random.Random(seed)
    return run(path, coin=lambda: dice.random() < 0.5, count=lambda: dice.randrange(4))


def disagreements(seed, folder):
    """What the analysis gets wrong about the program of this seed."""
    path = write(folder, Writer(seed).program())
    report, runs = analyze(path), [run_with_dice(path, each) for each in range(RUNS_PER_PROGRAM)]
    assert all(real.tensors and not real.errors for real in runs)
    observed = {(each.line, each.name) for each in report.observations if each.is_reached}
    skipped = {place for real in runs for place in real.tensors} - observed
    unseen = [f"{line}: taken for dead code" for line, _ in sorted(skipped) if not report.exhausted]
    # A function that fails for any caller is reported, though its callers here catch the error.
    functions_end = path.read_text().splitlines().index(END_OF_FUNCTIONS)
    findings = [each for each in report.findings if each.chain[-1].line > functions_end]
    return untruths(path, report._replace(findings=findings), *runs) + unseen


def standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(str(path) for path in root.rglob("*.py") if "site-packages" not in path.parts)


def faults_in(files):
    analyzer = Analyzer(Project(files, Settings()), observe=True)
    return [fault for file in files for fault in analyzer.analyze(file).faults]


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        failing = [seed for seed in range(count) if disagreements(seed, Path(folder))]
    print(f"{len(failing)} of {count:,} random programs disagree with their runs", *failing)
    files = standard_library()
    faults = faults_in(files)
    print(
        f"{len(faults)} faults in {len(files):,} files of the standard library", *faults, sep="\n"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
