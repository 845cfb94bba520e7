"""The plugin under each way of running mypy, and beside other tools."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from plugin_harness import CONFIG, errors_of, messages_of, run_tool

PROGRAMS = Path(__file__).parent / "programs"
LIBRARY = """\
import torch
class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.state = torch.arange(2)
        self.linear = torch.nn.Linear(2, 2)
        self.register_buffer("scale", torch.ones(2))
    def forward(self) -> torch.Tensor:
        return self.linear(torch.rand(2).half())
WEIGHTS = torch.rand(2, 2)
"""
MAIN = """\
import torch
from library import WEIGHTS, Net
def run() -> None:
    x = torch.arange(2)
    x = x / 2
    Net().state = x * Net().scale.sum()
    WEIGHTS.softmax(0)
    WEIGHTS @ torch.ones(2, dtype=torch.float64)
"""
MIXED = ("main.py", 8, "torch-dtype")

# Each {cast} is edited in turn. `outer` changes a variable of `inner`.
CHAIN = {
    "inner.py": """\
import torch
TABLE = torch.rand(2).{cast}()
def make(n):
    return torch.rand(n).{cast}()
def average(x):
    return x.{cast}().mean() + x.mean()
""",
    "middle.py": """\
import torch
from inner import average, make
def relay(n):
    return make(n) + torch.ones(n).{cast}()
def summary(x):
    return average(x)
""",
    "outer.py": """\
from typing import Callable
import inner, torch
from middle import relay, summary
from typedtorch import Float, Tensor
def main(use: Callable[[Tensor[Float]], None]) -> None:
    use(inner.make(2))
    reveal_type(inner.make(2))
relay(2).softmax(0)
summary(torch.rand(2).{cast}())
inner.TABLE.std()
inner.TABLE = torch.rand(2).{cast}()
""",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "main.py").write_text(MAIN)
    return tmp_path


@pytest.fixture
def mypy(project, mypy_cache):
    return lambda *words: run_tool(project, f"--cache-dir={mypy_cache}", *words)


def configure(project, settings):
    (project / "mypy.ini").write_text(f"{CONFIG}[typedtorch]\n{settings}\n")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_cached_runs_follow_edits_and_settings(project, mypy):
    def run():
        return errors_of(mypy("main.py"))

    assert run() == run() == [MIXED]
    edit(project / "main.py", "def run", "def renamed")
    assert run() == [MIXED]
    configure(project, "default_dtype = float64")
    assert run() == []
    configure(project, "parameter_dtype = float32")
    assert run() == [("library.py", 9, "torch-dtype"), MIXED]
    configure(project, "parameter_dtype = float32\nautocast = true")
    assert run() == [MIXED]
    configure(project, "")
    edit(project / "library.py", "torch.rand(2, 2)", "torch.ones(2, 2).long()")
    assert run() == [("main.py", 7, "torch-dtype"), MIXED]


SETTLED = """\
from typedtorch.analysis.run import answers, snapshot
from typedtorch.mypy_plugin import plugin
snapshot._TICK_NANOSECONDS = 0
project = answers.RecordingProject
answers.RecordingProject = lambda *given: print("The sources are read") or project(*given)
"""


def test_a_run_after_no_change_reads_no_source(project):
    def run(*flags):
        finished = run_tool(project, *flags, "main.py")
        return errors_of(finished), "The sources are read" in finished.stdout

    (project / "settled.py").write_text(SETTLED)
    (project / "__pycache__").mkdir()
    (project / "mypy.ini").write_text("[mypy]\nplugins = settled.py\n")
    assert [run(), run()] == [([MIXED], True), ([MIXED], False)]
    edit(project / "library.py", "torch.rand(2, 2)", "torch.ones(2, 2).double()")
    assert [run(), run()] == [([], True), ([], False)]
    assert run("--follow-imports=silent") == ([], True)


def test_the_analysis_imports_nothing_from_the_working_folder(project, mypy_cache):
    for name in ("mmap", "pickle", "json"):
        (project / f"{name}.py").write_text("raise SystemExit(3)\n")
    command = [Path(sys.executable).with_name("mypy"), f"--cache-dir={mypy_cache}", "main.py"]
    finished = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert "main.py:8: error" in finished.stdout


def test_the_daemon_follows_edits_and_settings(project):
    def run():
        return errors_of(run_tool(project, "run", "--", "main.py", tool="mypy.dmypy"))

    try:
        assert run() == [MIXED]
        edit(project / "library.py", "torch.rand(2, 2)", "torch.ones(2, 2).long()")
        assert run() == [("main.py", 7, "torch-dtype"), MIXED]
        edit(project / "library.py", "torch.ones(2, 2).long()", "torch.ones(2, 2).double()")
        assert run() == []
        edit(project / "main.py", "x = x / 2", "x = x.mean()")
        assert run() == [("main.py", 5, "torch-dtype")]
        edit(project / "main.py", "x = x.mean()", "x = x.float().mean()")
        assert run() == []
        configure(project, "parameter_dtype = float32")
        assert run() == [("library.py", 9, "torch-dtype")]
    finally:
        run_tool(project, "stop", tool="mypy.dmypy")


def test_under_the_daemon_nothing_rests_on_a_file_that_it_does_not_watch(project, mypy):
    (project / "mypy.ini").write_text(f"{CONFIG}[mypy-library]\nfollow_imports = skip\n")
    assert errors_of(mypy("main.py")) == [MIXED]
    try:
        assert errors_of(run_tool(project, "run", "--", "main.py", tool="mypy.dmypy")) == []
    finally:
        run_tool(project, "stop", tool="mypy.dmypy")


def test_under_the_daemon_nothing_rests_on_settings_or_a_readme(project, mypy):
    (project / "sizes.json").write_text('{"width": 5}')
    (project / "README.md").write_text("```\npython train.py --depth 7\n```\n")
    (project / "train.py").write_text(
        "import argparse, json, torch\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--depth', type=int, required=True)\n"
        "torch.ones(parser.parse_args().depth) + torch.ones(4)\n"
        "torch.ones(json.load(open('sizes.json'))['width']) + torch.ones(4)\n"
        "torch.ones(3) + torch.ones(4)\n"
    )
    assert [line for _, line, _ in errors_of(mypy("train.py"))] == [4, 5, 6]
    try:
        finished = run_tool(project, "run", "--", "train.py", tool="mypy.dmypy")
        assert errors_of(finished) == [("train.py", 6, "torch-size")]
    finally:
        run_tool(project, "stop", tool="mypy.dmypy")


def random_edits(folder, seed, count):
    """Writes CHAIN, and then changes one cast at a time."""
    rng = random.Random(seed)
    casts = {name: ["float"] * text.count("{cast}") for name, text in CHAIN.items()}
    places = [(name, at) for name in CHAIN for at in range(len(casts[name]))]
    for step in range(count + 1):
        if step:
            name, at = rng.choice(places)
            casts[name][at] = "long" if casts[name][at] == "float" else "float"
        for name, text in CHAIN.items():
            source = text.replace("{cast}", "{}").format(*casts[name])
            if not step or (folder / name).read_text() != source:
                (folder / name).write_text(source)
        yield


def test_every_kind_of_run_agrees_after_random_edits(project, mypy, mypy_cache, seed=0, count=4):
    def said(finished):
        return sorted(map(repr, messages_of(finished)))

    answers = set()
    try:
        for step, _ in enumerate(random_edits(project, seed, count)):
            warm = said(mypy(*CHAIN))
            answers.add(str(warm))
            assert said(run_tool(project, "run", "--", *CHAIN, tool="mypy.dmypy")) == warm
            assert said(run_tool(project, "-n", "2", "--cache-dir=parallel", *CHAIN)) == warm
            if step == count or seed:
                assert said(run_tool(project, "--cache-dir=/dev/null", *CHAIN)) == warm
    finally:
        run_tool(project, "stop", tool="mypy.dmypy")
    assert len(answers) > 2


def test_cached_and_parallel_runs_say_the_same_of_the_programs(project, mypy):
    def run(*flags):
        return sorted(mypy("--check-untyped-defs", *flags, "programs").stdout.splitlines())

    shutil.copytree(PROGRAMS, project / "programs")
    first = run()
    assert any("Revealed type" in line for line in first)
    assert run() == first
    assert run("-n", "2", "--cache-dir=parallel") == first


def test_a_mistake_across_files_is_reported_once_and_as_by_the_command(project, mypy):
    (project / "helpers.py").write_text(
        "import torch\n"
        "def average(x):\n"
        "    return x.mean()\n"
        "def always_wrong(n):\n"
        "    return torch.arange(3).mean()\n"
    )
    (project / "script.py").write_text(
        "import helpers, torch\n"
        "helpers.average(torch.arange(3))\n"
        "helpers.always_wrong(1)\n"
        "def silenced():\n"
        "    print(  # type: ignore[torch-dtype]\n"
        "        torch.arange(3).mean())\n"
        "def silenced_at_the_call():\n"
        "    helpers.average(torch.arange(3))  # type: ignore[torch-dtype]\n"
        "helpers.average(torch.arange(4))\n"
        "reveal_type(torch.arange(3))  # é\n",
        encoding="utf-8",
    )
    finished = mypy("--warn-unused-ignores", "script.py")
    assert errors_of(finished) == [
        ("helpers.py", 5, "torch-dtype"),
        ("script.py", 2, "torch-dtype"),
    ]
    assert "script.py:2: note: helpers.py:3: it fails here" in finished.stdout
    assert "Int64, tuple[int]" in finished.stdout
    command = run_tool(
        project, "check", "--output=json", "script.py", "helpers.py", tool="typedtorch"
    )
    errors = [
        each for each in map(json.loads, command.stdout.splitlines()) if each["severity"] == "error"
    ]
    assert len(errors) == 2 and all(each["message"] in finished.stdout for each in errors)


def test_a_subclass_in_another_file_may_fill_a_container_with_other_modules(project, mypy):
    stack = (
        "import base, torch\n"
        "class Stack({}):\n"
        "    def __init__(self) -> None:\n"
        "        self.layers = torch.nn.ModuleList([torch.nn.{}()])\n"
    )
    (project / "base.py").write_text(stack.format("torch.nn.Module", "ReLU").replace("base, ", ""))
    (project / "derived.py").write_text(stack.format("base.Stack", "Tanh"))
    assert errors_of(mypy("derived.py")) == []


def test_text_that_is_in_no_file_is_checked(project, mypy):
    bug = "import torch\ntorch.arange(3).mean()\n"
    (project / "buffer.txt").write_text(bug)
    shadowed = mypy("--shadow-file", "library.py", "buffer.txt", "library.py")
    assert errors_of(shadowed) == [("library.py", 2, "torch-dtype")]
    assert errors_of(mypy("-c", bug)) == [("<string>", 2, "torch-dtype")]


def test_probes_stay_invisible(project, mypy):
    (project / "strict.py").write_text(
        '"""A docstring."""\n'
        "import abc, sys, torch\n"
        "class Base(abc.ABC):\n"
        "    @abc.abstractmethod\n"
        "    def abstract(self) -> torch.Tensor: ...\n"
        "def leave() -> torch.Tensor:\n"
        "    x = torch.rand(2)\n"
        "    x = sys.exit()\n"
        "def run(x: torch.Tensor, layer: torch.nn.Linear) -> torch.Tensor:\n"
        "    x = layer(x)\n"
        "    return x\n"
        "def stack(x: torch.Tensor) -> torch.Tensor:\n"
        "    return torch.nn.Sequential(torch.nn.ReLU())(x)\n"
        "x = torch.arange(2) + 1\n"
        "x = x / 2\n"
    )
    assert errors_of(mypy("--strict", "--warn-unreachable", "strict.py")) == []


def test_another_default_dtype_is_followed(project, mypy):
    (project / "default.py").write_text(
        "import torch\n"
        "torch.set_default_dtype(torch.float64)\n"
        "torch.rand(2, 2) @ torch.rand(2, 2).double()\n"
        "torch.rand(2, 2) @ torch.rand(2, 2).float()\n"
    )
    assert errors_of(mypy("default.py")) == [("default.py", 4, "torch-dtype")]


def test_checking_imports_neither_torch_nor_the_program(project):
    script = (
        "import sys, mypy.api\n"
        "assert 'torch-dtype' in mypy.api.run(['main.py'])[0]\n"
        "assert not {'torch', 'numpy', 'main', 'library'} & set(sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=project, check=False).returncode == 0


def test_mypyc_compiles_code_that_imports_torch(project):
    (project / "compiled.py").write_text(
        "import torch\ndef twice(n: int) -> int:\n    x = torch.arange(n)\n    return len(x) * 2\n"
    )
    script = "from mypyc.build import mypycify; mypycify(['compiled.py'])"
    subprocess.run([sys.executable, "-c", script], cwd=project, check=True)
    assert any("twice" in path.read_text() for path in project.glob("build/*.c"))


OTHER_PLUGIN = """\
from mypy.plugin import Plugin
class Other(Plugin):
    def get_function_hook(self, name):
        if name in ("builtins.len", "builtins.range"):
            return lambda ctx: (ctx.api.fail(name, ctx.context), ctx.default_return_type)[1]
    def get_base_class_hook(self, name):
        if name == "torch.nn.modules.module.Module":
            return lambda ctx: ctx.cls.name == "Mine" and ctx.api.fail("base", ctx.cls)
def plugin(version):
    return Other
"""


@pytest.mark.parametrize("plugins", ["other.py, {}", "{}, other.py"])
def test_a_second_plugin_works_in_either_order(project, plugins, tmp_path_factory):
    (project / "other.py").write_text(OTHER_PLUGIN)
    (project / "mypy.ini").write_text(
        f"[mypy]\nplugins = {plugins.format('typedtorch.mypy_plugin')}\n"
    )
    (project / "both.py").write_text(
        "import torch\n"
        "class Mine(torch.nn.Module):\n"
        "    def __init__(self) -> None:\n"
        "        self.register_buffer('scale', torch.ones(2))\n"
        "def use(model: Mine) -> torch.Tensor:\n"
        "    return model.scale\n"
        "len(torch.rand(2).sum())\n"
        "range(2)\n"
    )
    cache = tmp_path_factory.getbasetemp() / "two_plugins"
    lines = [
        (line, code)
        for _, line, code in errors_of(run_tool(project, f"--cache-dir={cache}", "both.py"))
    ]
    assert lines == [(2, "misc"), (7, "misc"), (7, "torch-rank"), (8, "misc")]


@pytest.mark.parametrize("flag", ["--allow-redefinition", "--no-strict-optional"])
def test_correct_programs_stay_correct_under_other_semantics(check, flag):
    assert errors_of(check([PROGRAMS / "correct.py"], flag)) == []
