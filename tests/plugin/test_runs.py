"""The plugin under each way of running mypy, with settings, and with a broken installation."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from plugin_harness import CONFIG, errors_of, run_tool

from typedtorch.mypy_plugin import plugin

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


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "main.py").write_text(MAIN)
    return tmp_path


def configure(project, settings):
    (project / "mypy.ini").write_text(f"{CONFIG}[typedtorch]\n{settings}\n")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_cached_runs_follow_edits_and_settings(project):
    def run():
        return errors_of(run_tool(project, "main.py"))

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


def test_cold_cached_and_parallel_runs_say_the_same(project):
    def run(*flags):
        finished = run_tool(project, "--check-untyped-defs", *flags, "programs")
        return sorted(finished.stdout.splitlines())

    programs = shutil.copytree(PROGRAMS, project / "programs")
    cold = run()
    assert any("Revealed type" in line for line in cold)
    for path in programs.glob("*.py"):
        path.write_text(path.read_text() + "# Edited, so that only torch comes from the cache.\n")
    assert run() == cold
    assert run("-n", "2", "--cache-dir=parallel") == cold


def test_probes_stay_invisible(check, tmp_path):
    (tmp_path / "strict.py").write_text(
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
        "x = torch.arange(2) + 1\n"
        "x = x / 2\n"
    )
    assert errors_of(check("--strict", "--warn-unreachable", tmp_path / "strict.py")) == []


def test_setting_another_default_dtype_names_the_setting(check, tmp_path):
    (tmp_path / "default.py").write_text(
        "import torch\n"
        "torch.set_default_dtype(torch.float32)\n"
        "torch.set_default_dtype(torch.float64)\n"
        "torch.set_default_tensor_type(torch.DoubleTensor)\n"
        "torch.rand(2, 2) @ torch.rand(2, 2).double()\n"
    )
    finished = check(tmp_path / "default.py")
    assert errors_of(finished) == [("default.py", line, "torch-config") for line in (3, 4)]
    assert "default_dtype = float64" in finished.stdout


def test_a_mistyped_setting_gets_one_line(project):
    configure(project, "default_dtype = flaot64")
    finished = run_tool(project, "main.py")
    (line,) = (finished.stdout + finished.stderr).splitlines()
    assert finished.returncode == 2
    assert all(word in line for word in ("default_dtype", "flaot64", "bfloat16"))


def test_foreign_stubs_are_named(project):
    (project / "mypy.ini").write_text(f"{CONFIG}mypy_path = other\n")
    (project / "other" / "torch").mkdir(parents=True)
    (project / "other" / "torch" / "__init__.pyi").write_text("def rand(n: int) -> int: ...\n")
    (project / "main.py").write_text("import torch\nx = torch.rand(2)\n")
    finished = run_tool(project, "main.py")
    assert errors_of(finished) == [("main.py", 1, "torch-config")]
    assert "reinstall typedtorch" in finished.stdout


def test_checking_imports_neither_torch_nor_the_program(project):
    shutil.copy(project / "main.py", project / "checked.py")
    script = (
        "import sys, mypy.api\n"
        "assert 'torch-dtype' in mypy.api.run(['checked.py'])[0]\n"
        "assert not {'torch', 'numpy', 'checked', 'library'} & set(sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=project, check=False).returncode == 0


@pytest.mark.parametrize(("version", "lines"), [("2.5.0", 0), ("3.1.0+dev.abc", 1)])
def test_an_untested_mypy_gets_one_line(version, lines, capsys):
    plugin(version)
    assert capsys.readouterr().err.count("untested") == lines


def test_a_mypy_that_is_too_old_gets_one_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        plugin("1.15.0")
    (line,) = capsys.readouterr().err.splitlines()
    assert "needs mypy 2.0 or newer, and found 1.15.0" in line


@pytest.mark.parametrize("flag", ["--allow-redefinition", "--no-strict-optional"])
def test_correct_programs_stay_correct_under_other_semantics(check, flag):
    assert errors_of(check(flag, PROGRAMS / "correct.py")) == []
