"""Whole programs, each both run with real torch and analysed."""

import shutil

import pytest
from analysis_harness import HERE, analyze, omissions, programs_in, run, surprises, untruths, write

FEATURES = programs_in("features")
TRAPS = programs_in("traps")
LIMITS = programs_in("limits")
PROJECTS = sorted(path.parent.name for path in HERE.glob("projects/*/main.py"))


@pytest.mark.parametrize("name", FEATURES)
def test_every_tensor_is_known_and_every_error_is_found(name, tmp_path):
    path = write(tmp_path, FEATURES[name])
    report, real = analyze(path), run(path)
    assert real.tensors or real.errors
    assert [*surprises(path, real), *untruths(path, report, real)] == []
    assert omissions(path, report, real) == []


@pytest.mark.parametrize(
    "name", [*TRAPS, *(pytest.param(name, marks=pytest.mark.xfail) for name in LIMITS)]
)
def test_nothing_false_is_said_of_an_unusual_program(name, tmp_path):
    path = write(tmp_path, (TRAPS | LIMITS)[name])
    real = run(path, YES=True, NO=False, TWO=2, opaque=lambda value: value)
    assert real.tensors
    assert [*surprises(path, real), *untruths(path, analyze(path), real)] == []


@pytest.mark.parametrize("name", PROJECTS)
def test_errors_in_a_project_are_those_that_it_raises(name, tmp_path):
    path = shutil.copytree(HERE / "projects" / name, tmp_path / name) / "main.py"
    report, real = analyze(path), run(path)
    assert [*surprises(path, real), *untruths(path, report, real)] == []
    assert [each for each in omissions(path, report, real) if "missed" in each] == []
    others = [analyze(each) for each in path.parent.rglob("*.py") if each != path]
    assert [each for each in others if each.findings or each.faults] == []


@pytest.mark.parametrize(
    ("analysed", "really", "complaint"),
    [
        ("x = torch.ones(2)", "x = torch.ones(3)", "wrong"),
        ("x = torch.ones(2)", "x = torch.ones(2).long()", "wrong"),
        ("x = torch.ones(2)", "x = torch.ones(1, 2)", "wrong"),
        ("torch.ones(2).view(3)", "pass", "false alarm"),
        ("pass", "torch.ones(2).view(3)", "missed"),
        ("x = torch.ones(unknown)", "x = torch.ones(2)", "inexact"),
    ],
)
def test_the_harness_notices_each_disagreement(analysed, really, complaint, tmp_path):
    report = analyze(write(tmp_path, f"import torch\n{analysed}\n"))
    real = run(path := write(tmp_path, f"import torch\n{really}\n"))
    first, *_ = untruths(path, report, real) + omissions(path, report, real)
    assert first.startswith(f"2: {complaint}")
