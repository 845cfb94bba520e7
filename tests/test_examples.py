"""Runs the examples. test_docs.py type-checks them."""

import inspect
import runpy
from pathlib import Path

import pytest
import torch

import typedtorch
from benchmarks.real_programs.emulated_gpu import real_or_emulated_gpu

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_language_model_learns_its_text():
    example = runpy.run_path(str(EXAMPLES / "language_model.py"))
    generator = typedtorch.seeded(0)
    with typedtorch.use_generator(generator):
        model = example["LanguageModel"]()
    example["train"](model, 100, generator)
    words = example["sample"](model, "a tensor ", 100, generator).split()
    known = [word for word in words if word in example["TEXT"].split()]
    assert len(known) > 0.7 * len(words) > 10


def test_planted_bugs_are_real():
    example = runpy.run_path(str(EXAMPLES / "planted_bugs.py"))
    silent = example.pop("indices_instead_of_probabilities")
    assert not silent(torch.rand(4)).is_floating_point()
    on_gpu = example.pop("batch_left_on_the_cpu")
    raising = list(filter(inspect.isfunction, example.values()))
    assert len(raising) == 11
    with real_or_emulated_gpu(), pytest.raises(RuntimeError):
        on_gpu()
    for function in raising:
        with pytest.raises((RuntimeError, IndexError, ValueError)):
            function()
