import json
import os
from xml.etree import ElementTree

import pytest
from command_samples import AVERAGE, BUG, CALLER, CLEAN, LOSSY, notebook

UNRELATED = "import not_installed\n\ndef convert(value: int) -> str:\n    return value\n"


def test_reports_only_mistakes_with_tensors_and_says_what_it_knew(write, run):
    unknown = "import torch\n\ndef f(dtype):\n    x = torch.zeros(3, dtype=dtype)\n"
    write({"bug.py": BUG, "other.py": UNRELATED, "clean.py": CLEAN, "unknown.py": unknown})
    result = run("check", ".")
    error, *_, verdict, share = result.out.splitlines()
    assert error.startswith("bug.py:4: error: ") and error.endswith("  [torch-dtype]")
    assert verdict == "Found 1 error in 1 file (checked 4 source files)"
    assert share == "The dtype was known for 50% of 2 tensors"
    assert (result.status, result.err) == (1, "")
    assert run("check", "other.py") == (
        0,
        "Success: no issues found in 1 source file\nNo assignment of a tensor was seen\n",
        "",
    )


def test_a_mistake_across_files_is_reported_in_a_checked_one(write, run):
    write({"stats.py": AVERAGE, "train.py": CALLER})
    both = run("check", ".")
    assert both.places() == ["stats.py:4"]
    assert "train.py:4: note: reached from this call" in both.out
    caller = run("check", "train.py")
    assert caller.places() == ["train.py:4"]
    assert "stats.py:4: note: it fails here" in caller.out
    write({"train.py": CALLER.rstrip() + "  # type: ignore[torch-dtype]\n"})
    assert run("check", ".").status == 0


def test_reveal_type_is_a_note(write, run):
    write({"a.py": CLEAN + "reveal_type(weights)\n"})
    result = run("check", "a.py")
    assert (result.status, result.places("note")) == (0, ["a.py:4"])
    assert "float32" in result.out.lower()


def test_takes_a_repository_as_it_is(write, run):
    files = {"run-1/train.py": BUG, "run-2/train.py": BUG, "utils/types.py": BUG, "torch.py": BUG}
    write(files | {"env/pyvenv.cfg": "", "env/a.py": BUG, "mypy.ini": "[mypy]\nplugins = missing"})
    assert run("check", ".").places() == sorted(f"{file}:4" for file in files)


def test_never_runs_the_checked_code(write, spawn):
    names = ("package/__init__", "json", "tokenize", "torch", "argparse")
    write({f"{name}.py": "import package\nopen('ran', 'w')\n" for name in names})
    assert spawn("check", ".").status == 0
    assert not os.path.exists("ran")


def test_names_the_cell_of_a_notebook(write, run):
    cells = "!pip install torch\nimport torch", "ids = torch.arange(3)", "%time x = 1\nids.mean()"
    write({"a.ipynb": notebook(*cells), "b.ipynb": notebook("x = 1", "\nx = = 1")})
    result = run("check", "--pretty", ".")
    assert result.places() == ["a.ipynb:cell 4:2"]
    assert result.places("warning") == ["b.ipynb:cell 3:2"]
    assert "\n    ids.mean()\n" in result.out
    error = json.loads(run("check", "--output=json", "a.ipynb").out.splitlines()[0])
    assert (error["cell"], error["line"], error["end_line"]) == (4, 2, 2)


def test_an_unreadable_file_fails_the_check_only_if_it_was_asked_for(write, run):
    write({"old/tool.py": "\nprint 'hello'\n", "clean.py": CLEAN})
    found = run("check", ".")
    assert (found.status, found.places("warning")) == (0, ["old/tool.py:2"])
    assert "no issues found in 1 source file\n" in found.out
    assert found.out.endswith("Skipped 1 file that could not be read\n")
    assert "tool.py" not in run("check", ".", "--exclude", "^old/").out
    assert run("check", "old").status == 2
    write({"bug.py": BUG})
    named = run("check", "bug.py", "old/tool.py")
    assert (named.status, named.places()) == (2, ["old/tool.py:2", "bug.py:4"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.py", "missing.py"),
        ("", "name the files"),
        ("data", "no .py or .ipynb files in data"),
        (". --exclude .", "not excluded"),
        ("--strict a.py", "--strict; mypy's other flags need --all"),
        ("--enable-error-code torch-typo a.py", "torch-typo"),
        ("--enable-error-code lossy a.py", "torch-lossy"),
        ("--exclude ( .", "regular expression"),
        ("--config-file missing.ini a.py", "missing.ini"),
        ("--config-file bad.toml a.py", "flaot64"),
        ("--junit-xml a.py/report.xml a.py", "cannot write a.py/report.xml"),
    ],
)
def test_bad_arguments_get_one_line(write, run, words, cause):
    write(
        {"a.py": "", "data/a.csv": "", "bad.toml": '[tool.typedtorch]\ndefault_dtype = "flaot64"'}
    )
    result = run("check", *words.split())
    (line,) = result.err.splitlines()
    assert result.status == 2
    assert line.startswith("typedtorch check: error: ") and cause in line


def test_codes_can_be_switched(write, run):
    write({"bug.py": BUG, "lossy.py": LOSSY})
    assert run("check", ".").places() == ["bug.py:4"]
    flags = "--enable-error-code", "torch-lossy", "--disable-error-code", "torch-dtype"
    assert run("check", "bug.py", *flags, "lossy.py").places() == ["lossy.py:4"]


INI = """\
[mypy]
files = src/*.py, src/generated,
exclude = (?x)(
    _pb2\\.py$  # from protoc
    | ^build/
  )
mypy_path = $MYPY_CONFIG_FILE_DIR/third:other
enable_error_code = torch-lossy, ignore-without-code
[mypy-legacy]
ignore_errors = True
"""
TOML = """\
[tool.mypy]
files = ["src"]
exclude = ['_pb2\\.py$', "^build/"]
mypy_path = "third"
enable_error_code = ["torch-lossy"]
overrides = [{ module = "legacy", ignore_errors = true }]
"""


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("mypy.ini", INI.encode("utf-8-sig")),
        ("setup.cfg", ("[metadata]\nauthor = Zoë\n" + INI).encode("latin-1")),
        ("pyproject.toml", TOML),
    ],
    ids=["ini", "cfg", "toml"],
)
def test_honours_mypys_config_also_from_a_folder_below(write, run, monkeypatch, name, config):
    write({name: config, "src/lossy.py": LOSSY, "src/train.py": CALLER, "third/stats.py": AVERAGE})
    write(dict.fromkeys(["src/legacy.py", "src/generated/a_pb2.py", "out.py"], BUG))
    assert run("check").places() == ["src/lossy.py:4", "src/train.py:4"]
    monkeypatch.chdir("src")
    assert run("check").places() == ["lossy.py:4", "train.py:4"]


def test_a_broken_config_of_mypys_is_named_and_no_obstacle(write, run):
    write({"mypy.ini": "[mypy]\nstrict\n", "bug.py": BUG})
    result = run("check", ".")
    assert result.places() == ["bug.py:4"]
    assert "mypy.ini" in result.err and len(result.err.splitlines()) == 1


def test_pretty_points_at_the_expression(write, run):
    write({"a.py": "import torch\nif True:\n\tx = 'é', torch.arange(3).mean(), 1\n"})
    _, code, marks, *_ = run("check", "--pretty", "a.py").out.splitlines()
    assert code == "    x = 'é', torch.arange(3).mean(), 1"
    assert marks == "             ^~~~~~~~~~~~~~~~~~~~~~"


def test_json_has_mypys_keys(write, run):
    write({"bug.py": BUG})
    error, *notes = map(json.loads, run("check", "--output", "json", ".").out.splitlines())
    assert error.pop("message")
    assert error == {
        **{"file": "bug.py", "line": 4, "column": 11, "end_line": 4, "end_column": 53},
        **{"hint": None, "code": "torch-dtype", "severity": "error"},
    }
    assert all(note["severity"] == "note" for note in notes)


@pytest.mark.skipif(os.name != "posix", reason="needs an odd file name")
def test_a_file_name_stays_text_in_every_format(write, run):
    write({'a,b:<&"100%\n\x1b.py': BUG, "old.py": "print 1"})
    shown = 'a,b:<&"100%\\n\\x1b.py'
    assert run("check", ".", "--junit-xml", "out/report.xml").places() == [f"{shown}:4"]
    suite = ElementTree.parse("out/report.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["2", "1", "1"]
    assert suite.find("*/failure").text.startswith(f"{shown}:4: error: ")
    warning, error, *_ = run("check", ".", "--output", "github").out.splitlines()
    assert warning.startswith("::warning file=old.py,line=1,")
    assert error.startswith('::error file=a%2Cb%3A<&"100%25%0A\x1b.py,line=4,endLine=4,title=')


def test_an_untested_torch_gets_one_line(write, run, monkeypatch):
    write({"site/torch-2.99.0.dist-info/METADATA": "", "a.py": ""})
    monkeypatch.syspath_prepend("site")
    result = run("check", "a.py")
    (line,) = result.err.splitlines()
    assert result.status == 0 and "torch 2.99 is untested" in line


def test_imports_only_what_it_needs(write, spawn):
    def imported():
        lines = spawn("check", ".", flags=["-X", "importtime"]).err.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    write({"bug.py": BUG})
    analysis = {"typedtorch.rules", "typedtorch.analysis.analyzer"}
    heavy = {"torch", "mypy", "numpy", "tqdm", "multiprocessing"}
    assert imported() & (analysis | heavy) == analysis
    assert imported() & (analysis | heavy) == set()
