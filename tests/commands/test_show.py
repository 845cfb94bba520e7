import json

from command_samples import BUG, notebook

PROGRAM = """\
import torch

def double(x):
    y = x.clone()
    return y

ids = double(torch.arange(3))
mask = double(torch.ones(2, 5) > 0)
"""
LIBRARY = """\
import torch

def project(features):
    a = torch.relu(features)
    b = a.clone()
    return b
"""


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_json_has_a_line_for_each_way_that_a_run_takes(write, run):
    write({"a.py": PROGRAM})
    shown = records(run("show", "--output", "json", "."))
    assert {tuple(each) for each in shown} == {
        ("file", "line", "name", "dtypes", "shape", "device")
    }
    real = {}
    exec(PROGRAM, real)
    ids, mask = ([[str(real[name].dtype)[6:]], list(real[name].shape)] for name in ("ids", "mask"))
    assert [list(each.values())[:5] for each in shown] == [
        ["a.py", 4, "y", *ids],
        ["a.py", 4, "y", *mask],
        ["a.py", 7, "ids", *ids],
        ["a.py", 8, "mask", *mask],
    ]


def test_facts_stand_beside_the_source(write, run):
    write({"a.py": PROGRAM, "no_tensors.py": "x = 1\n", "bug.py": BUG})
    result = run("show", ".")
    lines = result.out.replace(" on cpu", "").splitlines()
    assert lines[:2] == ["a.py", "    1  import torch"]
    assert lines[4] == "    4      y = x.clone()                    # bool (2, 5) or int64 (3)"
    assert lines[8] == "    8  mask = double(torch.ones(2, 5) > 0)  # bool (2, 5)"
    assert lines[9:] == ["", "The dtype was known for 100% of 3 tensors"]
    assert result.status == 0


def test_says_where_an_annotation_would_help(write, run):
    write({"lib.py": LIBRARY})
    *_, heading, loss = run("show", "lib.py").out.splitlines()
    assert heading == "Most was lost here:"
    assert loss.startswith("lib.py:3: 2 tensors: ") and "features" in loss


def test_a_notebook_is_shown_by_cell(write, run):
    write({"a.ipynb": notebook("import torch", "\nx = torch.ones(2)")})
    assert "\ncell 3\n    1\n    2  x = torch.ones(2)  # float32 (2)" in run("show", ".").out
    (record,) = records(run("show", ".", "--output=json"))
    assert (record["cell"], record["line"]) == (3, 2)


def test_an_unreadable_file_is_named_apart_from_the_json(write, run):
    write({"a.py": PROGRAM, "old.py": "print 1"})
    result = run("show", "--output=json", ".")
    assert (result.status, len(records(result))) == (0, 4)
    assert result.err.startswith("old.py:1: warning: this file was not checked")
