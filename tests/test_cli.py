import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from typedtorch.cli import main
from typedtorch.stub_generator import install

BUG = """\
import torch

def sample(count):
    return torch.multinomial(torch.rand(4), 2).mean()
"""
UNRELATED = """\
import not_installed

class Float: ...
class Int: ...

def convert(value: Float) -> Int:
    return value
"""


@pytest.fixture(scope="module")
def mypy_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("mypy_cache")


@pytest.fixture
def check(tmp_path, mypy_cache):
    """Runs the command in a new project made of `files`."""
    (tmp_path / ".git").mkdir()

    def check(files, *args, cache="shared"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return subprocess.run(
            [sys.executable, "-m", "typedtorch", "check", *args],
            cwd=tmp_path,
            env=os.environ | {"MYPY_CACHE_DIR": str(mypy_cache / cache)},
            capture_output=True,
            text=True,
        )

    return check


def places(result):
    """`file:line` of each error."""
    lines = result.stdout.splitlines()
    return sorted(line.partition(": error:")[0] for line in lines if ": error:" in line)


def test_with_no_config_shows_only_torch_errors_cold_and_warm(check):
    cold = check({"bug.py": BUG, "other.py": UNRELATED}, ".")
    error, summary = cold.stdout.splitlines()
    assert error.startswith("bug.py:4: error: ") and error.endswith("  [torch-dtype]")
    assert summary == "Found 1 error in 1 file (checked 2 source files)"
    assert (cold.returncode, cold.stderr) == (1, "")
    warm = check({}, ".")
    assert (warm.returncode, warm.stdout) == (1, cold.stdout)


def test_status_follows_the_errors_shown(check):
    filtered = check({"other.py": UNRELATED + "reveal_type(convert(Float()))\n"}, "other.py")
    assert filtered.returncode == 0
    assert filtered.stdout.splitlines() == [
        'other.py:8: note: Revealed type is "other.Int"',
        "Success: no issues found in 1 source file",
    ]
    everything = check({}, "other.py", "--all")
    assert (everything.returncode, places(everything)) == (1, ["other.py:1", "other.py:7"])
    assert everything.stdout.endswith("Found 2 errors in 1 file (checked 1 source file)\n")


def test_never_runs_the_checked_code(check, tmp_path):
    result = check({"package/__init__.py": "open('ran', 'w')\n"}, "-p", "package")
    assert result.returncode == 0
    assert not (tmp_path / "ran").exists()


def test_a_syntax_error_is_shown_with_status_2(check):
    result = check({"broken.py": "x = = 1\n", "other.py": UNRELATED}, ".")
    assert (result.returncode, set(places(result))) == (2, {"broken.py:1"})
    assert "errors prevented further checking" in result.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["missing.py"], "missing.py"),
        ([], "Missing target"),
        (["--no-such-flag", "empty.py"], "--no-such-flag"),
        (["--enable-error-code", "torch-typo", "empty.py"], "torch-typo"),
        (["--install-types", "empty.py"], "--install-types"),
    ],
)
def test_bad_arguments_are_named(check, args, cause):
    result = check({"empty.py": ""}, *args)
    assert result.returncode == 2
    assert cause in result.stdout + result.stderr
    assert "Traceback" not in result.stdout + result.stderr


def test_a_bad_setting_is_one_line(check):
    files = {"pyproject.toml": '[tool.typedtorch]\ndefault_dtype = "flaot64"\n', "empty.py": ""}
    result = check(files, "--no-error-summary", "empty.py")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 2
    assert "flaot64" in line and "float64" in line


def test_pretty_keeps_only_the_excerpts_of_shown_errors(check):
    result = check({"pretty.py": BUG + UNRELATED}, "--pretty", "--hide-error-codes", "pretty.py")
    assert places(result) == ["pretty.py:4"]
    assert "torch.rand(4), 2).mean()" in result.stdout
    assert "return value" not in result.stdout and "torch-dtype" not in result.stdout


def test_json_and_junit_hold_the_shown_errors(check, tmp_path):
    files = {"machine.py": BUG + UNRELATED}
    result = check(files, "--output", "json", "--junit-xml=report.xml", "machine.py")
    (error,) = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, error["line"], error["code"]) == (1, 4, "torch-dtype")
    report = (tmp_path / "report.xml").read_text()
    assert "torch-dtype" in report and "not_installed" not in report


def test_parallel_workers_load_the_plugin(check):
    result = check({"parallel.py": BUG + UNRELATED}, "-n", "2", "parallel.py")
    assert (result.returncode, places(result)) == (1, ["parallel.py:4"])


def test_lossy_is_opt_in(check):
    files = {"lossy.py": "import torch\ntorch.arange(3).fill_(0.5)\n"}
    assert check(files, "lossy.py").returncode == 0
    result = check({}, "--enable-error-code", "torch-lossy", "lossy.py", cache="lossy")
    assert (result.returncode, places(result)) == (1, ["lossy.py:2"])


def test_honours_the_config_without_loading_the_plugin_twice(check):
    config = """\
[mypy]
plugins = typedtorch.mypy_plugin
files = src
[mypy-legacy]
ignore_errors = True
"""
    result = check({"mypy.ini": config, "src/new.py": BUG, "src/legacy.py": BUG, "out.py": BUG})
    assert (result.returncode, places(result)) == (1, [os.path.join("src", "new.py:4")])


def test_keeps_the_other_plugins(check):
    plugin = """\
from mypy.plugin import Plugin

class Lister(Plugin):
    def __init__(self, options):
        super().__init__(options)
        print("plugins:", *options.plugins)

def plugin(version):
    return Lister
"""
    config = '[tool.mypy]\nplugins = ["lister.py"]\n'
    files = {"pyproject.toml": config, "lister.py": plugin, "empty.py": ""}
    result = check(files, "empty.py", cache="plugins")
    assert result.stdout.startswith("plugins: lister.py typedtorch.mypy_plugin\n")
    assert result.returncode == 0


def test_checks_folders_that_are_not_packages(check):
    files = {
        "main.py": "from models.net import sample\n",
        "models/net.py": BUG,
        "layers/blocks.py": "from . import common\n",
        "layers/common.py": BUG + "# common\n",
        "run-1/train.py": BUG + "# first\n",
        "run-2/train.py": BUG + "# second\n",
    }
    expected = ["layers/common.py:4", "models/net.py:4", "run-1/train.py:4", "run-2/train.py:4"]
    result = check(files, ".")
    assert (result.returncode, places(result)) == (1, list(map(os.path.normpath, expected)))


def test_an_untested_torch_gets_one_line(check, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "site")
    metadata = "Name: torch\nVersion: 2.99.0\n"
    result = check({"site/torch-2.99.0.dist-info/METADATA": metadata, "empty.py": ""}, "empty.py")
    (line,) = result.stderr.splitlines()
    assert line.startswith("typedtorch: torch 2.99.0 is untested")
    assert result.returncode == 0


def test_version(capsys):
    assert main(["--version"]) == 0
    names = ("typedtorch", "torch", "mypy")
    assert capsys.readouterr().out == "".join(f"{name} {version(name)}\n" for name in names)


@pytest.mark.parametrize("args", [[], ["chekc"], ["stubs", "--strict"]])
def test_usage_errors(capsys, args):
    with pytest.raises(SystemExit) as raised:
        main(args)
    assert raised.value.code == 2
    assert "usage: typedtorch" in capsys.readouterr().err


@pytest.mark.parametrize(("args", "folder"), [([], "typings"), (["elsewhere"], "elsewhere")])
def test_stubs_says_where_it_wrote(monkeypatch, capsys, args, folder):
    # Writing them for real takes long, and tests/stubs does it.
    monkeypatch.setattr(install, "write_user_stubs", lambda folder: folder / "torch")
    assert main(["stubs", *args]) == 0
    assert capsys.readouterr().out == f"Wrote {os.path.join(folder, 'torch')}\n"


def test_stubs_failure_is_one_line(monkeypatch, capsys):
    def refuse(folder):
        raise install.StubsError(f"cannot write to {folder}")

    monkeypatch.setattr(install, "write_user_stubs", refuse)
    assert main(["stubs"]) == 2
    assert capsys.readouterr().err == "typedtorch stubs: error: cannot write to typings\n"
