"""Whatever keeps the plugin from checking ends the run with one line, and never with a success."""

import subprocess
import sys

import pytest
from plugin_harness import CONFIG

from typedtorch.mypy_plugin import plugin

# Each stands for a release of mypy that has changed something outside its plugin API.
BROKEN = """\
import typedtorch.mypy_plugin.internals as internals
from typedtorch.mypy_plugin import plugin
{}
"""


def stopped(folder, config, *flags, source="import torch\ntorch.arange(3).mean()\n"):
    (folder / "mypy.ini").write_text(config)
    (folder / "main.py").write_text(source)
    command = [sys.executable, "-m", "mypy", "--no-error-summary", *flags, "main.py"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    (line,) = (finished.stdout + finished.stderr).splitlines()
    assert finished.returncode == 2
    return line


def test_a_mistyped_setting(tmp_path):
    line = stopped(tmp_path, f"{CONFIG}[typedtorch]\ndefault_dtype = flaot64\n")
    assert all(word in line for word in ("default_dtype", "flaot64", "bfloat16"))


def test_foreign_stubs(tmp_path):
    (tmp_path / "other" / "torch").mkdir(parents=True)
    (tmp_path / "other" / "torch" / "__init__.pyi").write_text("def rand(n: int) -> int: ...\n")
    line = stopped(tmp_path, f"{CONFIG}mypy_path = other\n", source="import torch\n")
    assert line.startswith("main.py:1: error:") and "reinstall typedtorch" in line


@pytest.mark.parametrize(
    "hiding",
    [
        "no_site_packages = True\nignore_missing_imports = True",
        "[mypy-torch.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True",
    ],
)
def test_hidden_stubs(tmp_path, hiding):
    line = stopped(tmp_path, f"{CONFIG}{hiding}\n", source="import torch  # type: ignore\n")
    assert "does not see typedtorch's torch-stubs" in line


@pytest.mark.parametrize(
    ("damage", "flags"),
    [
        ("internals.BuildManager = int", []),
        ("internals.Build.add_probe = lambda *_: None", []),
        ("internals.Build.add_probe = lambda *_: None", ["--cache-dir=/dev/null"]),
        ("del internals.Checker.report", []),
        ("internals.Checker.rewrite = lambda *_: None", []),
    ],
)
def test_a_mypy_whose_internals_differ(tmp_path, damage, flags):
    (tmp_path / "broken.py").write_text(BROKEN.format(damage))
    assert "typedtorch's plugin failed" in stopped(
        tmp_path, "[mypy]\nplugins = broken.py\n", *flags
    )


@pytest.mark.parametrize(("version", "lines"), [("2.5.0", 0), ("3.1.0+dev.abc", 1)])
def test_an_untested_mypy_gets_one_line(version, lines, capsys):
    plugin(version)
    assert capsys.readouterr().err.count("untested") == lines


def test_a_mypy_that_is_too_old(capsys):
    with pytest.raises(SystemExit, match="2"):
        plugin("1.15.0")
    (line,) = capsys.readouterr().err.splitlines()
    assert "needs mypy 2.0 or newer, and found 1.15.0" in line
