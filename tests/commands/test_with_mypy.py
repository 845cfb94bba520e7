"""`typedtorch check --all`. Most of these files leave torch out, which keeps mypy quick."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from command_samples import BUG

WRONG = "def f():\n    x: int = ''\n"


@pytest.fixture(scope="module")
def mypy_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("mypy_cache")


@pytest.fixture
def check(write, spawn, mypy_cache):
    def check(files, *words):
        write(files)
        return spawn("check", "--all", f"--cache-dir={mypy_cache}", *words)

    return check


def test_shows_mypys_errors_and_the_plugins_from_parallel_workers(check):
    result = check({"bug.py": BUG, "wrong.py": WRONG}, ".", "-n", "2")
    assert (result.status, sorted(result.places())) == (1, ["bug.py:4", "wrong.py:2"])
    assert result.out.endswith("Found 2 errors in 2 files (checked 2 source files)\n")


def test_reports_for_other_tools(check):
    result = check({"report.py": WRONG}, "--output=json", "--junit-xml=out.xml", "report.py")
    assert (result.status, json.loads(result.out)["code"]) == (1, "assignment")
    assert "assignment" in Path("out.xml").read_text()
    assert check({"reveal.py": "reveal_type(1)"}, "--output=json", "reveal.py").status == 0


@pytest.mark.parametrize(
    ("files", "flags", "cause"),
    [
        ({"a.py": "x = = 1"}, [], "errors prevented further checking"),
        ({}, ["--install-types"], "--install-types"),
        ({"own.ini": "[mypy]\n# Zoë".encode("latin-1")}, ["--config-file=own.ini"], "as UTF-8"),
        ({"mypy.ini": "\ufeff[typedtorch]\ndefault_dtype = flaot64"}, [], "flaot64"),
    ],
)
def test_says_what_stopped_it(check, files, flags, cause):
    result = check({"a.py": ""} | files, *flags, "a.py")
    assert result.status == 2
    assert cause in result.out + result.err and "Traceback" not in result.err


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("setup.cfg", "[metadata]\nauthor = Zoë".encode("latin-1"), 1),
        ("setup.cfg", "# Zoë\n[mypy]\ndisable_error_code = assignment".encode("latin-1"), 0),
        ("pyproject.toml", '\ufeff[tool.mypy]\ndisable_error_code = ["assignment"]', 0),
    ],
)
def test_reads_a_config_that_mypy_itself_cannot(check, name, content, status):
    result = check({name: content, "a.py": WRONG}, "a.py")
    assert (result.status, result.err) == (status, "")


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "is not installed"), ("1.15.0", "or newer, and found 1.15.0")]
)
def test_needs_a_recent_mypy(run, monkeypatch, version, cause):
    monkeypatch.setitem(
        sys.modules, "mypy.version", version and SimpleNamespace(__version__=version)
    )
    result = run("check", "--all", "a.py")
    (line,) = result.err.splitlines()
    assert result.status == 2 and cause in line


@pytest.mark.parametrize("ours", ["", ", typedtorch.mypy_plugin"])
def test_keeps_the_other_plugins_and_loads_ours_once(check, ours):
    plugin = """\
from mypy.plugin import Plugin

class Lister(Plugin):
    def __init__(self, options):
        super().__init__(options)
        print("plugins:", *options.plugins)

def plugin(version):
    return Lister
"""
    files = {"mypy.ini": f"[mypy]\nplugins = lister.py{ours}\n", "lister.py": plugin, "a.py": ""}
    result = check(files, "a.py")
    assert result.out.startswith("plugins: lister.py typedtorch.mypy_plugin\n")
    assert result.status == 0


def test_checks_folders_that_are_not_packages(check):
    names = ["layers/common.py", "models/net.py", "run-1/train.py", "run-2/train.py"]
    files = {"main.py": "from models.net import f\n", "layers/blocks.py": "from . import common\n"}
    result = check(files | {name: f"{WRONG}# {name}\n" for name in names}, ".")
    assert (result.status, sorted(result.places())) == (1, [f"{name}:2" for name in names])
