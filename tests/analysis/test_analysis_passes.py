"""What is found in functions and modules that the program never calls."""

import pytest
from analysis_harness import analyze, omissions, run, untruths, write

NET = """\
import torch
from torch import nn
class Net(nn.Module):
    def __init__(self, width=4, hidden=8):
        super().__init__()
        self.first = nn.Linear(width, hidden)
        self.second = nn.Linear({second}, 2)
    def forward(self, x):
        return self.second(self.first(x).relu())
"""


def reported(folder, text, call):
    """The findings, after checking them against a call that is hidden from the analysis."""
    path = write(folder, f"{text}eval({call!r})\n")
    report, real = analyze(path), run(path)
    assert untruths(path, report, real) == []
    assert [each for each in omissions(path, report, real) if "missed" in each] == []
    return report.findings


def test_a_module_is_built_with_its_defaults(tmp_path):
    (finding,) = reported(tmp_path, NET.format(second="width"), "Net()(torch.ones(4))")
    assert finding.code == "torch-size"
    assert any("`hidden=8`" in note.text for note in finding.notes)


def test_a_module_that_fits_its_defaults_is_clean(tmp_path):
    assert not reported(tmp_path, NET.format(second="hidden"), "Net()(torch.ones(4))")


def test_defaults_do_not_count_for_a_module_that_is_seen_to_be_built(tmp_path):
    text = NET.format(second="width") + "net = Net(8)\n"
    assert not reported(tmp_path, text, "net(torch.ones(8))")


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("return x.long().mean()", 1),
        ("y = x.float(); a, b = y.shape; return y.sum(2)", 1),
        ("return 1 - (x.float() > 0)", 1),
        ("return x.float().mean()", 0),
        ("y = x.mean(); return y", 0),
    ],
)
def test_a_function_is_checked_for_any_caller(body, count, tmp_path):
    text = f"import torch\ndef f(x):\n    {body}\n"
    assert len(reported(tmp_path, text, "f(torch.ones(2, 3))")) == count


def test_a_finding_names_the_calls_and_the_deciding_fact(tmp_path):
    text = """\
import torch
def average(x):
    return x.mean()
def report(x):
    return average(x)
counts = torch.arange(3)
report(counts + 1)
"""
    (finding,) = reported(tmp_path, text, "0")
    assert [place.line for place in finding.chain] == [3, 5, 7]
    assert [note.place.line for note in finding.notes] == [6]
