import os
from itertools import permutations

import pytest

from typedtorch.analysis.findings.report import Finding, Note, Place
from typedtorch.analysis.project.mypy_config import MypyConfig, Section, find_config, read_config
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.run.policy import Policy, Texts
from typedtorch.analysis.run.selection import select_errors
from typedtorch.settings import Settings

pytestmark = pytest.mark.usefixtures("write")


def place(text):
    file, line = text.split(":")
    return Place(os.path.abspath(file), int(line), 0, int(line), 1)


def finding(chain, code="torch-dtype", notes=()):
    return Finding(code, "wrong", tuple(map(place, chain.split())), notes)


def select(*findings, checked="a.py b.py", **flags):
    files = [os.path.abspath(file) for file in checked.split()]
    config = read_config(path) if (path := find_config()) else MypyConfig()
    policy = Policy(Project(files, Settings()), config, Section(options=flags), Texts())
    return select_errors(findings, files, policy)


def test_the_error_goes_on_the_innermost_checked_place():
    made = Note(place("b.py:9"), "made here")
    (error,) = select(finding("lib.py:1 lib.py:2 a.py:3 a.py:3 b.py:4", notes=(made,)))
    assert error.place == place("a.py:3")
    assert error.notes == (
        made,
        (place("lib.py:1"), "it fails here"),
        (place("b.py:4"), "reached from this call"),
    )
    assert select(finding("lib.py:1 lib.py:2")) == []


def test_a_long_chain_keeps_its_ends():
    (error,) = select(finding(" ".join(f"a.py:{line}" for line in range(1, 12))))
    assert [note.place.line for note in error.notes] == [2, 3, 4, 11]
    assert error.notes[-1].text == "reached from this call, through 6 others"


def test_one_mistake_is_one_error_in_any_order():
    ways = [finding("a.py:1 a.py:2 b.py:3"), finding("a.py:1 b.py:5"), finding("a.py:1 b.py:4")]
    for order in permutations(ways):
        (error,) = select(*order)
        assert [note.place for note in error.notes] == [place("b.py:4")]


def test_two_wrong_calls_of_a_library_are_two_mistakes():
    assert len(select(finding("lib.py:1 a.py:1"), finding("lib.py:1 a.py:2"))) == 2


@pytest.mark.parametrize(
    ("text", "is_silent"),
    [
        ("x\nf(x)  # type: ignore", True),
        ("x\nf(x)  #type:ignore[ arg-type , torch-dtype ]  # why", True),
        ("x\nf(x)  # type: ignore[torch-rank]", False),
        ("x\nf(x)  # type: ignored", False),
        ("x\nf('# type: ignore')", False),
        ("x  # type: ignore\nf(x)\n# type: ignore", False),
        ("g(  # type: ignore\n  f(x),\n)", True),
        ("g(\n  f(x),\n)  # type: ignore", True),
        ("if x:  # type: ignore\n  f(x)", False),
        ("# type: ignore\nf(x)", True),
        ("# type: ignore[torch-rank]\nf(x)", False),
        ("x\nf(x)\n# mypy: ignore-errors", True),
        ("# mypy: ignore-errors=False\nf(x)", False),
        ("x\nf(x)\n'''\n# mypy: ignore-errors\n'''", False),
        ('# mypy: allow-untyped-defs, disable-error-code="misc, torch-dtype"\nf(x)', True),
        ("# mypy: disable-error-code=torch-rank\nf(x)", False),
    ],
)
@pytest.mark.parametrize("chain", ["a.py:2 b.py:1", "b.py:1 a.py:2"])
def test_comments_on_any_frame(write, chain, text, is_silent):
    write({"a.py": text, "b.py": "g()"})
    assert len(select(finding(chain))) == (0 if is_silent else 1)


def test_an_ignored_call_does_not_hide_another(write):
    write({"b.py": "f()  # type: ignore\ng()"})
    (error,) = select(finding("a.py:1 b.py:1"), finding("a.py:1 a.py:5 b.py:2"))
    assert error.notes[-1].place == place("b.py:2")


def test_a_librarys_comment_does_not_hide_its_callers_mistake(write):
    write({"site-packages/lib.py": "f()  # type: ignore"})
    assert len(select(finding("site-packages/lib.py:1 a.py:1"))) == 1


def test_codes_are_switched_by_the_nearest_setting(write):
    lossy = finding("a.py:1", "torch-lossy")
    assert not select(lossy)
    assert select(lossy, enable_error_code="torch-lossy")
    write({"mypy.ini": "[mypy]\nenable_error_code = redundant-expr,\n  torch-lossy"})
    assert select(lossy)
    assert not select(lossy, disable_error_code="torch-lossy")
    write({"a.py": "# mypy: enable-error-code=torch-lossy"})
    assert select(lossy, disable_error_code="torch-lossy")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "setup.cfg",
            "[mypy-net.old.kept]\nignore_errors = no\n"
            "[mypy-net.old.*, *.generated]\nignore_errors = True",
        ),
        (
            "pyproject.toml",
            '[[tool.mypy.overrides]]\nmodule = "net.old.kept"\nignore_errors = false\n'
            '[[tool.mypy.overrides]]\nmodule = ["net.old.*", "*.generated"]\nignore_errors = true',
        ),
    ],
)
def test_sections_for_modules(write, name, text):
    names = ("__init__", "generated", "older", "old/__init__", "old/a", "old/kept")
    files = [f"src/net/{name}.py" for name in names]
    write(dict.fromkeys(files, "") | {name: text})
    errors = select(*(finding(f"{file}:1") for file in files), checked=" ".join(files))
    shown = [os.path.basename(error.place.file) for error in errors]
    assert shown == ["__init__.py", "kept.py", "older.py"]
