"""The shapes and size errors of the rules, against real torch kernels."""

import random

import oracle_corpus as corpus
import pytest
from oracle_size_programs import score_programs
from oracle_size_score import SizeScore, score_sizes, score_veiled
from oracle_symbols import symbol_for

from typedtorch.rules import layer_attributes
from typedtorch.rules.sizes import floor_divide
from typedtorch.rules.values import UNKNOWN, Call, TensorValue


def assert_sound(score):
    assert score.counts["calls that run"] > 1000
    assert not score.faults["wrong"], score.examples("wrong")
    assert not score.faults["false errors"], score.examples("false errors")


def assert_precise(score):
    assert score.share("inexact shapes", "results") >= 95, score.examples("inexact shapes")
    assert score.counts["size failures"] > 500
    assert score.share("missed failures", "size failures") >= 90, score.examples("missed failures")


@pytest.mark.parametrize("part", ["ops", "layers"])
def test_known_sizes(part):
    score = score_sizes(getattr(corpus.sizes(), part))
    assert_sound(score)
    assert_precise(score)


@pytest.mark.parametrize(("part", "count"), [("ops", 1500), ("layers", 500)])
def test_symbolic_and_hidden_sizes(part, count):
    assert_sound(score_veiled(random.Random(0).sample(getattr(corpus.sizes(), part), count)))


def test_random_programs():
    score = score_programs(200, is_symbolic=False)
    assert_sound(score)
    assert_precise(score)


def test_random_programs_with_symbolic_sizes():
    score = score_programs(200, is_symbolic=True)
    assert_sound(score)
    assert score.share("inexact shapes", "results") >= 85


def test_layers_hold_what_the_rules_say():
    weights = 0
    for name, options, actual in corpus.sizes().built:
        claimed = layer_attributes(name, options)
        for key, value in claimed.items():
            assert key in actual, (name, key)
            assert corpus.admits(value, actual[key]), (name, key, value, actual[key])
            weights += isinstance(value, TensorValue) and value == actual[key]
    assert weights > 300


@pytest.mark.parametrize(
    ("shape", "is_reported", "faults"),
    [
        ((2, floor_divide(symbol_for(7), 2)), False, set()),
        ((2, 4), False, {"wrong", "inexact shapes"}),
        ((2, symbol_for(7)), False, {"wrong", "inexact shapes"}),
        ((..., 3), False, {"inexact shapes"}),
        (None, True, {"false errors", "inexact shapes"}),
    ],
)
def test_the_score_notices_each_fault(shape, is_reported, faults):
    score, actual = SizeScore(), TensorValue(frozenset({"float32"}), (2, 3))
    case = corpus.Case("torch.rand", "sample", Call(), None, (), actual, None)
    score.add(case, TensorValue(None, shape) if shape else UNKNOWN, is_reported)
    assert set(score.faults) == faults
