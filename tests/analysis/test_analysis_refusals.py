"""Calls that torch refuses for a layout or for the kind of an argument, against real torch."""

import random
from itertools import pairwise

import pytest
import torch
from analysis_harness import analyze, errors_in, run, write

from typedtorch import rules


def _compare(folder, lines):
    """The lines that are reported, and those that raise."""
    path = write(folder, "\n".join(["import numpy as np, torch", *lines]) + "\n")
    report = analyze(path)
    assert report.faults == ()
    return {each.chain[0].line for each in errors_in(report)}, run(path).errors


def _random_view(chance):
    shape = [chance.choice((1, 2, 3, 4)) for _ in range(chance.randint(2, 4))]
    text, axes = f"torch.rand({shape})", range(len(shape))
    for _ in range(chance.randint(1, 3)):
        text += chance.choice(
            (
                f".permute({chance.sample(axes, len(axes))})",
                f".transpose({chance.choice(axes)}, -1)",
                f"[{':, ' * chance.choice(axes)}:{chance.randint(1, 3)}]",
                *(".relu()", ".double()", ".clone()", ".contiguous()", ".mul(2)", ".mT"),
            )
        )
    sizes = eval(text).shape
    cuts = [0, *sorted(chance.sample(axes[1:], chance.randrange(len(axes)))), len(axes)]
    merged = [sizes[start:end].numel() for start, end in pairwise(cuts)]
    return f"{text}.view({merged})"


def test_a_view_is_reported_only_if_the_strides_refuse_it(tmp_path):
    chance = random.Random(0)
    reported, raising = _compare(tmp_path, [_random_view(chance) for _ in range(1500)])
    assert reported <= raising.keys()
    assert len(reported) > 0.9 * len(raising) > 100


def _is_function(op):
    owner = torch
    for part in op.removeprefix("torch.").split("."):
        owner = getattr(owner, part, None)
    return not op.startswith("Tensor.") and callable(owner)


@pytest.mark.parametrize("first", ["np.ones((2, 2))", "np.float64(2)", "[[1.0, 2.0]]", "2.5", "2"])
def test_what_is_no_tensor_is_reported_only_where_torch_refuses_it(first, tmp_path):
    names = [f"torch.{op.removeprefix('torch.')}" for op in rules.op_names() if _is_function(op)]
    others = ("", ", torch.ones(2, 2)", ", torch.ones(2, 2).long()", ", torch.ones(2)", ", 1")
    lines = [f"{name}({first}{rest})" for name in names for rest in others]
    reported, raising = _compare(tmp_path, lines)
    assert [lines[number - 2] for number in sorted(reported - raising.keys())] == []
    assert len(reported) > len(lines) / 2


@pytest.mark.parametrize("second", ["np.ones(2)", "np.ones(2, dtype=int)", "[1, 0]"])
def test_a_later_argument_is_reported_only_where_torch_refuses_it(second, tmp_path):
    methods = [op for op in rules.op_names() if op.startswith("Tensor.") and "__" not in op]
    names = [f"torch.{op.removeprefix('torch.')}" for op in rules.op_names() if _is_function(op)]
    names += [f"torch.{op}" for op in methods if not op.endswith("_")]
    calls = (f"({{0}}, {second})", f"({{0}}, 0, {second})", f"({{0}}, {second}, {{0}})")
    lines = [name + call.format("torch.ones(2, 2)") for name in names for call in calls]
    lines += [f"torch.ones(2) {op} {second}" for op in ("+", "-", "*", "/", "@", "**", "==")]
    reported, raising = _compare(tmp_path, lines)
    assert [lines[number - 2] for number in sorted(reported - raising.keys())] == []
    assert len(reported) > 100


def test_an_op_keeps_a_layout_only_where_torch_does(tmp_path):
    names = [f"torch.{op.removeprefix('torch.')}" for op in rules.op_names() if _is_function(op)]
    turned = "torch.rand(4, 6).t()"
    calls = (f"({turned})", f"({turned}, 1)", f"({turned}, torch.rand(6, 4))")
    lines = [f"{name}{call}.view(-1)" for name in names for call in calls]
    lines += [f"{name}(torch.rand(6, 4)).t().contiguous().view(-1)" for name in names]
    reported, raising = _compare(tmp_path, lines)
    assert [lines[number - 2] for number in sorted(reported - raising.keys())] == []
    assert sum("view size" in raising[number] for number in reported) > 100
