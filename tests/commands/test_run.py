"""The cache and the workers never change what is reported."""

import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command_samples import AVERAGE, BUG, CALLER, CLEAN

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.findings.report import Note, Place
from typedtorch.analysis.run import store
from typedtorch.commands import outcome

SUM = AVERAGE.replace("mean()", "sum( )")
CACHE = Path(".mypy_cache/typedtorch")
needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="workers must inherit a patch")


@pytest.fixture
def around_analysis(monkeypatch):
    """Calls `hook(name, report)` after each analysis. It may return another report."""

    def install(hook):
        def analyze(self, path):
            report = original(self, path)
            return hook(os.path.basename(path), report) or report

        monkeypatch.setattr(Analyzer, "analyze", analyze)

    original = Analyzer.analyze
    return install


@pytest.fixture
def analysed(around_analysis):
    names = []
    around_analysis(lambda name, _: names.append(name))
    return names


def test_only_what_depends_on_an_edit_is_analysed_again(write, run, analysed):
    write({"stats.py": AVERAGE, "train.py": CALLER, "other.py": CLEAN})
    cold = run("check", ".")
    analysed.clear()
    assert (run("check", "."), analysed) == (cold, [])
    before = os.stat("stats.py")
    write({"stats.py": SUM, "new.py": ""})
    os.utime("stats.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (cold.status, run("check", ".").status) == (1, 0)
    assert analysed == ["new.py", "stats.py", "train.py"]


def test_a_cached_run_equals_a_cold_one_after_random_changes(write, run):
    versions = {
        "a/train.py": [CALLER, CALLER.replace("stats", "pkg.stats"), CLEAN],
        "a/stats.py": [AVERAGE, SUM, "def broken(", None],
        "a/__init__.py": ["", None, None],
        "stats.py": [AVERAGE, SUM, None],
        "stats/__init__.py": [SUM, None, None],
        "pkg/__init__.py": ["", None],
        "pkg/stats.py": [AVERAGE, "from .inner import average", None],
        "pkg/inner.py": [AVERAGE, SUM, None],
        "conftest.py": ["import torch\ntorch.set_default_dtype(torch.half)", None],
        "mypy.ini": ["[typedtorch]\nautocast = yes", "[mypy]\nmypy_path = pkg", None],
    }
    write({"a/train.py": CALLER})
    rng, seen = random.Random(0), set()
    for name in rng.choices(list(versions), k=120):
        if (text := rng.choice(versions[name])) is None:
            Path(name).unlink(missing_ok=True)
        else:
            write({name: text})
        target = rng.choice([".", "a/train.py"])
        cold = run("check", target, "--cache-dir", os.devnull)
        assert run("check", target) == cold
        seen.add(cold)
    assert {result.status for result in seen} == {0, 1} and len(seen) > 10


def test_an_edit_during_a_run_is_seen_by_the_next(write, run, around_analysis):
    write({"stats.py": AVERAGE, "train.py": CALLER})
    around_analysis(lambda *_: write({"stats.py": SUM}))
    assert [run("check", "train.py").status for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-20], lambda data: b"", lambda data: data.replace(b"-dtype", b"-lossy")],
    ids=["cut", "empty", "altered"],
)
def test_a_damaged_cache_is_rebuilt(write, run, damage):
    write({"bug.py": BUG})
    cold = run("check", ".")
    (file,) = CACHE.glob("*.json")
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert (run("check", "."), file.read_bytes()) == (cold, whole)


def test_a_change_to_our_own_code_empties_the_cache(write, run, analysed, monkeypatch, tmp_path):
    monkeypatch.setattr(store, "_PACKAGE", str(tmp_path / ".own"))
    for rule in "112":
        write({"bug.py": BUG, ".own/rules/tables/a.py": rule})
        run("check", ".")
    assert analysed == ["bug.py"] * 2


def test_the_cache_goes_where_it_is_told_or_nowhere(write, run, monkeypatch):
    write({"bug.py": BUG, ".mypy_cache": "a file is in the way"})
    expected = run("check", ".")
    monkeypatch.setenv("MYPY_CACHE_DIR", "one")
    assert run("check", ".") == run("check", ".", "--cache-dir=two") == expected
    assert sorted(path.parts[0] for path in Path().glob("*/typedtorch/*.json")) == ["one", "two"]


def test_runs_side_by_side_agree(write, run):
    write({f"bug{index}.py": BUG for index in range(5)})
    command = [sys.executable, "-m", "typedtorch", "check", "."]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {each.communicate()[0] for each in runs} == {run("check", ".").out}
    assert len(list(CACHE.glob("*.json*"))) == 1


def test_an_interrupted_run_keeps_what_it_got_done(write, run, around_analysis):
    def interrupt_once(name, _):
        names.append(name)
        if len(names) == 2:
            raise KeyboardInterrupt

    names = []
    write({"a.py": BUG, "b.py": BUG})
    around_analysis(interrupt_once)
    assert run("check", ".") == (2, "", "Interrupted\n")
    assert run("check", ".").places() == ["a.py:4", "b.py:4"]
    assert names == ["a.py", "b.py", "b.py"]


@pytest.mark.parametrize("command", ["check", "show"])
def test_output_is_the_same_for_any_number_of_workers(write, run, command):
    write({f"run{index}/train.py": CALLER + "x = torch.ones(2)\n" for index in range(7)})
    write({"stats.py": AVERAGE, "bug.py": BUG})
    one, *others = (run(command, ".", "-n", count, f"--cache-dir=.{count}") for count in "1239")
    assert others == [one] * 3 and "of 7 tensors" in one.out
    assert run(command, ".", "--cache-dir=.3") == one


@needs_fork
def test_a_dead_worker_is_reported_and_the_rest_is_checked(write, run, around_analysis):
    write({f"{name}.py": BUG for name in "abcde"})
    around_analysis(lambda name, _: name == "a.py" and os.kill(os.getpid(), signal.SIGKILL))
    result = run("check", ".", "-n", "2")
    assert result.places() == ["a.py:1", "b.py:4", "c.py:4", "d.py:4", "e.py:4"]
    assert result.status == 2 and "ended by signal 9" in result.out
    around_analysis(lambda *_: None)
    assert run("check", ".").places()[0] == "a.py:4"


def test_a_crash_is_reported_and_the_rest_is_checked(write, run, around_analysis):
    write({"a.py": CLEAN, "b.py": BUG})
    around_analysis(lambda name, _: name == "a.py" and 1 / 0)
    result = run("check", ".")
    assert (result.status, result.places()) == (2, ["a.py:1", "b.py:4"])
    assert "ZeroDivisionError" in result.out


def test_faults_and_exhausted_budgets_are_counted_once(write, run, around_analysis):
    write({"a.py": CLEAN, "b.py": CLEAN})
    notes = (Note(Place(os.path.abspath("a.py"), 3, 0, 3, 0), "KeyError: 'x'"),)
    around_analysis(lambda _, report: report._replace(faults=notes, exhausted=notes))
    result = run("check", ".")
    assert (result.status, result.places("warning")) == (0, ["a.py:3"])
    assert "1 fault in typedtorch" in result.out and "1 place, out of budget" in result.out
    assert run("check", ".") == result


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_in_a_terminal(write, run, monkeypatch, is_terminal):
    write({"a.py": CLEAN, "b.py": CLEAN})
    monkeypatch.setattr(outcome, "_SECONDS_BEFORE_PROGRESS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert ("1/2" in run("check", ".").err) is is_terminal
