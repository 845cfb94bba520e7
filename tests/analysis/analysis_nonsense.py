"""Seeded code that applies models and operators to values of any kind, and so mostly raises."""

import random

from analysis_harness import analyze

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.models.registry import MODELS
from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings

PRELUDE = "x = r = torch.ones(2, 3); m = nn.Sequential(nn.Linear(3, 2)); a = [1, 2]"
VALUES = (
    *(
        "u",
        "x",
        "x",
        "r",
        "r",
        "r",
        "m",
        "m",
        "a",
        "None",
        "(0)",
        "(-1)",
        "(2)",
        "(10**30)",
        "(1.5)",
    ),
    *("True", "(1j)", "float('nan')", "float('inf')", "''", "'a b'", "'0'", "b'a'", "(...)", "()"),
    *(
        "[]",
        "{}",
        "{1, 2}",
        "{'a': x}",
        "{(x, 1): u}",
        "(x, None)",
        "[x, u]",
        "[[]]",
        "slice(u, 0, 0)",
    ),
    *(
        "range(0)",
        "range(10**30)",
        "range(u)",
        "iter([])",
        "(v for v in u)",
        "([x] * len(u))",
    ),
    *("x.shape", "u.shape", "x.dtype", "x.device", "x[x > 0]", "len(x[x > 0])", "numpy.ones(2)"),
    *(
        "numpy.float32(2)",
        "(lambda *given: given)",
        "nn.Linear",
        "nn.ModuleList(u)",
        "int",
        "torch",
    ),
    *(
        "nn.ModuleDict()",
        "(x if u else None)",
        "(a if u else 'a')",
        "(None if u else 0)",
        "vars(m)",
    ),
    *(
        "collections.namedtuple('P', 'a b')",
        "torch.utils.data.DataLoader(a)",
        "collections.deque()",
    ),
)
KEYWORDS = ("key", "dim", "dtype", "device", "default", "out", "self", "frame", "input", "type")
FORMS = (
    *(
        f"r = {{a}} {operator} {{b}}"
        for operator in ["+", "*", "%", "**", "//", "|", "@", "<<", "==", "<", "in", "is", "and"]
    ),
    *["r = {a}.{method}({arguments})"] * 8,
    *("r = {a}[{b}]", "r = {a}[{b}:{c}]", "{a}[{b}] = {c}", "del {a}[{b}]", "r += {a}", "r = -{a}"),
    *("r = {a}({arguments})", "r, *a = {a}", "r, a = {a}", "{a}.{method} = {b}", "r: {a} = {b}"),
    *("for r in {a}: a = r", "with {a} as r: pass", "class r({a}, {b}): pass", "assert {a}"),
    *("try: raise {a}\nexcept {b}: pass", "r = {{**{a}, {b}: {c}}}", "r = f'{{u:{{r}}}}'"),
)


def nonsense(seed, count):
    # An analyzer registers the models.
    Analyzer(Project([], Settings()), observe=False)
    dice = random.Random(seed)
    names = sorted(name for name in MODELS if all(map(str.isidentifier, name.split("."))))

    def arguments():
        given = dice.choices(VALUES, k=dice.randrange(4))
        extra = f"*{dice.choice(VALUES)}", f"{dice.choice(KEYWORDS)}={dice.choice(VALUES)}", "**u"
        return ", ".join(given + [each for each in extra if dice.random() < 0.12])

    def statement():
        name, (a, b, c) = dice.choice(names), dice.choices(VALUES, k=3)
        owner, _, method = name.rpartition(".")
        calls = f"r = {name}({arguments()})", f"r = {owner}({arguments()}).{method}({arguments()})"
        form = dice.choice(FORMS).format(a=a, b=b, c=c, method=method, arguments=arguments())
        return dice.choice([*calls, form, form]).replace("\n", "\n    ")

    packages = ", ".join(sorted({name.partition(".")[0] for name in names}))
    functions = (
        f"def test_{at}(u):\n    {PRELUDE}\n    {statement()}\n    {statement()}\n"
        for at in range(count)
    )
    return f"import {packages}\nfrom torch import nn\n" + "".join(functions)


def faults_in_nonsense(seed, count, folder):
    (path := folder / "test_nonsense.py").write_text(nonsense(seed, count))
    report = analyze(path)
    assert report.unreadable is None
    return report.faults
