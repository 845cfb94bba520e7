"""Model-written programs with the structure of publicly reported bugs, and no annotations."""

import csv
import shutil

import pytest
import torch
from analysis_harness import HERE, analyze, errors_in, marked, run, untruths, write

SCRIPTS = sorted(path.stem for path in (HERE / "raises").glob("*.py") if "_fixed" not in path.stem)
# Whether they raise depends on the values in a tensor.
OUT_OF_REACH = {"dtype_05_empty_kept_list_is_float", "case_58_len_after_squeeze.py"}
if torch.__version__ >= "2.14":
    # torch now declares that this runs on CUDA.
    OUT_OF_REACH.add("case_54_fft_of_bf16.py")
# The plugin's tests show that these behave as listed.
BUGS = HERE.parent / "plugin" / "bugs"
with (BUGS / "index.tsv").open() as index:
    CASES = list(csv.DictReader(index, delimiter="\t"))


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_line_that_raises_is_reported(name, tmp_path):
    text = (HERE / "raises" / f"{name}.py").read_text()
    path = write(tmp_path, text)
    report, real = analyze(path), run(path)
    assert set(real.errors) == marked(text, "bug")
    # The run ends at the first line that raises, and so cannot vouch for later findings.
    first = report._replace(findings=report.findings[:1])
    assert untruths(path, first, real) == []
    assert name in OUT_OF_REACH or errors_in(first)


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_mended_twin_is_clean(name, tmp_path):
    path = write(tmp_path, (HERE / "raises" / f"{name}_fixed.py").read_text())
    report, real = analyze(path), run(path)
    assert (real.errors, report.findings, untruths(path, report, real)) == ({}, (), [])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_bug_of_the_plugin_is_found_without_annotations(case, tmp_path):
    path = shutil.copyfile(BUGS / case["file"], tmp_path / "main.py")
    report, (bug,) = analyze(path), marked(path.read_text(), "bug")
    assert not report.faults
    on_the_way = {bug in (place.line for place in each.chain) for each in report.findings}
    assert on_the_way == (set() if case["file"] in OUT_OF_REACH else {True})
    assert case["kind"] == "raises" or not errors_in(report)
