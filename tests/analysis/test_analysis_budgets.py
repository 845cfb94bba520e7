"""Programs that would run for ever, or fill the memory. Work is counted in expressions."""

import pytest
from analysis_harness import analyze, errors_in, write

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.project.sources import MAX_CHARACTERS
from typedtorch.settings import Settings

MISTAKE = "torch.arange(2).mean()\n"


def nested(header, depth, body):
    lines = [*(header.format(at=at) for at in range(depth)), body]
    return "\n".join(" " * at + line for at, line in enumerate(lines))


def doubling(first, step, times=80):
    return f"a = {first}\n" + f"a = {step}\n" * times


# Each ends within the budget, so the mistake that follows it is found.
ENDING = {
    "recursion": "def f(x): return f(x[None])\nf(x)",
    "mutual recursion": "def f(x): return g(x) + g(x)\ndef g(x): return f(x) if n else x\nf(x)",
    "recursive generator": "def f():\n yield x\n yield from f()\nlist(f())",
    "recursive attribute": "class A:\n def __getattr__(self, name): return self.other\nA().x",
    "list that holds itself": "a = []\na.append(a)\ntorch.tensor(a)\na == [a]\nb = a if n else [a]",
    "nested loops that are short": nested("for i{at} in range(8):", 7, "x = x + i0 + i6"),
    "huge loop": "for i in range(10**30): x = x + i",
    "endless loop": "while n: x = torch.cat([x, x])",
    "growing rank": "for i in range(10**6): x = x[None]",
    "huge comprehension": "[x for a in range(10**9) for b in range(10**9)]",
    "huge product": "import itertools\nlist(itertools.product(*[range(60)] * 9))",
    "huge numbers": "torch.ones(10**10**10, 1 << 10**12, 2**200)\nround(1e308, 10**9)",
    "huge text": "'ab' * 10**12\n'%1000000000000d' % 1\n'a'.ljust(10**12)\nf'{1:1000000000000}'",
    "huge list": "torch.stack([x] * 10**12)\nlist(range(10**18))",
    "huge split": "torch.ones(10**12).split(1)\ntorch.ones(10**12).unbind()\nx.chunk(10**12)",
    "doubling number": doubling("3", "a * a"),
    "doubling text": doubling("'ab'", "a + a"),
    "doubling list": doubling("[x]", "a + a"),
    "doubling size": doubling("len(x[x > 0])", "a * (a + len(x[x > 1]))") + "torch.ones(a)",
    "doubling tuple": doubling("x", "a, a") + "unknown(a)\ntorch.tensor(a)\nb = a if n else a[0]",
    "doubling key": doubling("1", "a, a") + "b = {a: 1}\na == a[0]",
    "doubling lists": doubling("[x]", "[a] * 9") + "torch.tensor(a)\nb = a if n else a[0]",
    "doubling repeats": doubling("x", "torch.cat([a, a])") + "a.flatten().view(-1, 3)",
    "long sum": "y = " + " + ".join(["x"] * 900),
    "long chain of tests": "if n == 0: pass\n" + "elif n == 1: x = x[None]\n" * 300,
    "deep tests": nested("if n > {at}:", 90, "x = x[None]"),
    "deep handlers": "".join(f"{' ' * at}try:\n" for at in range(18))
    + f"{' ' * 18}x = x + 1\n"
    + "".join(f"{' ' * at}except E: x = x[None]\n" for at in reversed(range(18))),
}
# Each uses up the budget, which the report must say.
EXHAUSTING = {
    "module that holds itself": "m = torch.nn.Sequential()\nm.append(m)\nm(x)",
    "exponential calls": "def f0(x):\n global calls\n calls += 1\n return x\ncalls = 0\n"
    + "".join(f"def f{at + 1}(x): return f{at}(f{at}(x))\n" for at in range(35))
    + "f35(x)",
    "deep loops": nested("for i{at} in range(50):", 18, "n += 1"),
}


def analyze_counting(folder, text):
    path, work = str(write(folder, f"import torch\nx = torch.ones(2)\n{text}\n{MISTAKE}")), [0]

    def count(*_):
        work[0] += 1

    report = Analyzer(Project([path], Settings()), observe=True, watcher=count).analyze(path)
    assert not report.faults and not report.unreadable
    return report, work[0]


@pytest.mark.parametrize("name", ENDING)
def test_what_follows_an_endless_step_is_checked(name, tmp_path):
    report, work = analyze_counting(tmp_path, ENDING[name])
    assert errors_in(report)[-1].message.startswith("`mean`")
    assert work < budgets.SCRIPT_STEPS


@pytest.mark.parametrize("name", EXHAUSTING)
def test_a_budget_that_runs_out_is_named(name, tmp_path, monkeypatch):
    monkeypatch.setattr(budgets, "SCRIPT_STEPS", 5_000)
    report, work = analyze_counting(tmp_path, EXHAUSTING[name])
    (note,) = report.exhausted
    assert note.text.startswith("the budget ran out")
    assert work < 10 * budgets.OVERRUN * budgets.SCRIPT_STEPS


@pytest.mark.parametrize(
    ("text", "reason"),
    [("#" * (MAX_CHARACTERS + 1), "limit"), ("x = " + "[" * 500 + "]" * 500, "nested")],
    ids=["size", "nesting"],
)
def test_a_file_past_a_limit_gets_one_line(text, reason, tmp_path):
    report = analyze(write(tmp_path, text))
    assert reason in report.unreadable.text
    assert not report.faults
