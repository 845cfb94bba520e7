"""The real-program benchmark, on a tiny program and a checker whose answers are fixed."""

import ast
import sys

import pytest

from benchmarks.real_programs.catalog import BATCHES, GPU_BATCHES, load_programs
from benchmarks.real_programs.checker import Checker
from benchmarks.real_programs.grading import grade, measure
from benchmarks.real_programs.report import add_up, format_row
from benchmarks.real_programs.sources import Sources
from benchmarks.real_programs.truth import BrokenProgram, load_truth

FILES = {
    "lookup.py": b"""import torch
def embed(words):
    index = words.long()
    rows = torch.nn.Embedding(5, 3)(index.unsqueeze(0))
    return rows.permute(2, 0, 1)
def unused(words):
    index = words.long()
""",
    "driver.py": b"import torch\nfrom lookup import embed\nresult = embed(torch.ones(4))\n",
}

# It knows line 3, is wrong about line 4, always complains of line 1, and misses a cast.
CHECKER = """
import json, pathlib, sys
if sys.argv[1] == "show":
    for line, name, shape in (3, "index", [4]), (4, "rows", [4, 3]):
        claim = {"dtypes": ["int64"], "shape": shape, "device": None}
        print(json.dumps({"file": "lookup.py", "line": line, "name": name, **claim}))
else:
    for copy in sys.argv[2:]:
        print(f"{copy}/lookup.py:1: error: No  [misc]")
        if "words\\n" in pathlib.Path(copy, "lookup.py").read_text():
            print(f"{copy}/lookup.py:4:12: error: Not an index  [torch-dtype]")
"""


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return load_truth("lookup", Sources(FILES), tmp_path_factory.mktemp("truth"))


def test_truth_holds_executed_assignments_and_mistakes_that_raise(truth):
    assert truth.seen == {
        "lookup.py:3:index": [["int64", [4], "cpu"]],
        "lookup.py:4:rows": [["float32", [1, 4, 3], "cpu"]],
    }
    assert {(mutant.mistake, mutant.line, mutant.raised) for mutant in truth.mutants} == {
        ("drop cast", 3, "lookup.py:4"),
        ("other family", 3, "lookup.py:4"),
        ("drop (un)squeeze", 4, "lookup.py:5"),
    }


def test_a_checker_gets_credit_for_new_errors_and_exact_claims(truth, tmp_path):
    checker = Checker([sys.executable, "-c", CHECKER, "check"], tmp_path)
    row = format_row("lookup", add_up([measure(checker, FILES, truth, tmp_path)]))
    assert " ".join(row.split()) == "lookup 2 50.0% 50.0% 50.0% 1 1 1/2 0/1 33.3% 0/0 1/1"


def test_a_checker_that_crashes_is_reported_and_its_mistakes_still_count(truth, tmp_path):
    result = measure(Checker([sys.executable, "-c", "1 / 0"], tmp_path), FILES, truth, tmp_path)
    assert "ZeroDivisionError" in result.failures[0]
    assert [verdict.caught for verdict in result.verdicts] == [False] * 3


def test_a_driver_that_raises_is_refused(tmp_path):
    with pytest.raises(BrokenProgram, match=r"driver\.py:1 ZeroDivisionError"):
        load_truth("broken", Sources({"driver.py": b"1 / 0"}), tmp_path)


@pytest.mark.parametrize(
    ("dtypes", "shape", "grades"),
    [
        (["float32"], [2, 3], ["dtype", "rank", "sizes"]),
        (["float32", "float64"], ["B", None], ["rank"]),
        (None, ["...", 3], []),
        (None, ["...", 1, 2, 3], ["wrong"]),
        (None, ["N", "N"], ["rank", "wrong"]),
        (["int64"], None, ["wrong"]),
    ],
)
def test_grades(dtypes, shape, grades):
    claim = {"dtypes": dtypes, "shape": shape, "device": None}
    assert grade([claim], [("float32", [2, 3], "cpu")]) == grades


def test_every_program_has_its_own_name_and_a_driver():
    programs = [program for batch in BATCHES + GPU_BATCHES for program in load_programs(batch)]
    assert len({program.name for program in programs}) == len(programs)
    assert all(ast.parse(program.driver).body for program in programs)
