"""The rules, the analysis and the plugin against real torch kernels."""

from heapq import nsmallest
from zlib import crc32

import oracle_corpus as corpus
import pytest
import torch
from oracle_analysis import analyze
from oracle_calls import exists
from oracle_mypy import check, parse_type
from oracle_names import names_needing_rules, public_names
from oracle_score import Score, assert_sound, score_blurred, score_known
from torch import nn

from typedtorch.dtypes import FLOATS
from typedtorch.rules import has_layer_rule, has_rule
from typedtorch.rules.forms import full_names, rules
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.unruled import reason_for
from typedtorch.rules.values import UNKNOWN, Items, Many, TensorValue

NEED_AN_ACCELERATOR = {f"Tensor.{name}" for name in ("cuda", "xpu", "ipu", "mtia", "pin_memory")}
SINCE_TORCH_2_14 = {"linalg.polar", "linalg.matrix_sqrth"}
GONE_IN_TORCH_2_14 = {"Tensor.qr", "Tensor.cholesky"}
HAVE_NO_FORWARD = {"Module", "Container", "RNNBase", "RNNCellBase", "Sequential"} | {
    f"{held}{kind}" for held in ("Module", "Parameter") for kind in ("List", "Dict")
}


def subset(cases, count):
    """By a hash, since a few cases differ from run to run and must not shift the rest."""
    return nsmallest(count, cases, key=lambda case: crc32(f"{case.source}{case.operands}".encode()))


def assert_precise(score, reported=95):
    assert score.share("inexact dtypes", "results") >= 98, score.examples("inexact dtypes")
    assert score.share("inexact ranks", "results") >= 85, score.examples("inexact ranks")
    assert score.share("missed failures", "dtype failures") >= reported


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that mypy reads torch's stubs once, and the later tests run on a warm cache."""
    return tmp_path_factory.mktemp("oracle")


def test_every_public_name_has_a_rule_or_a_reason():
    assert len(public_names()) > 1365
    assert names_needing_rules() == []


def test_no_name_has_both_a_rule_and_a_reason():
    assert [op for op in public_names() if has_rule(op) and reason_for(op)] == []


def test_every_rule_names_something_that_torch_has():
    names = {
        name
        for rule in rules()
        for name in rule.names
        if not name.startswith(("layer.", "einops."))
    }
    absent = {name for name in names if not any(map(exists, full_names(name)))}
    assert absent <= SINCE_TORCH_2_14


def test_every_rule_is_tried_on_a_call_that_runs():
    tried = {case.op for case in corpus.calls() if case.error is None}
    untried = {op for op in public_names() if has_rule(op)} - tried
    removed = GONE_IN_TORCH_2_14 if torch.__version__ >= "2.14" else set()
    assert untried - NEED_AN_ACCELERATOR == removed


def test_every_layer_has_a_rule_that_is_tried():
    classes = {name: getattr(nn, name) for name in nn.modules.__all__}
    names = {name for name, each in classes.items() if issubclass(each, nn.Module)}
    tried = {case.op for case in corpus.layers() if case.error is None}
    wanted = {f"nn.{name}" for name in names - HAVE_NO_FORWARD}
    assert {name for name in wanted if not has_layer_rule(name)} == set()
    assert wanted - tried == set()


def test_ops_with_known_operands():
    score = score_known(corpus.calls())
    assert_sound(score)
    assert_precise(score)


def test_ops_with_unknown_operands():
    samples = [case for case in corpus.calls() if case.kind in ("sample", "rare")]
    assert_sound(score_blurred(samples + subset(corpus.calls(), 10_000)))


def test_layers():
    score = score_known(corpus.layers())
    assert_sound(score)
    # Whether dropout is active, and the weights inside a stack of layers, are out of sight.
    assert_precise(score, reported=90)
    assert_sound(score_blurred(corpus.layers()))


def test_ops_through_the_analysis(tmp_path):
    score = analyze(subset(corpus.spelled(corpus.calls()), 12_000), tmp_path)
    assert_sound(score)
    assert_precise(score)


def test_ops_through_the_analysis_with_unknown_operands(tmp_path):
    cases = subset(corpus.spelled(corpus.calls()), 3000)
    assert_sound(analyze(cases, tmp_path, has_dtype=False, has_rank=False))


def test_random_programs_through_the_analysis(tmp_path):
    score = analyze(corpus.programs(), tmp_path)
    assert_sound(score)
    assert_precise(score)


def test_ops_through_mypy(folder):
    score = check(subset(corpus.spelled(corpus.calls()), 12_000), folder)
    assert_sound(score)
    assert_precise(score)


def test_ops_through_mypy_with_unknown_operands(folder):
    cases = subset(corpus.spelled(corpus.calls()), 4000)
    assert_sound(check(cases, folder, has_dtype=False, has_rank=False))


def test_random_programs_through_mypy(folder):
    score = check(corpus.programs(), folder)
    assert_sound(score)
    assert not score.faults["other errors"], score.examples("other errors")
    assert score.share("inexact dtypes", "results") >= 98
    assert score.share("inexact ranks", "results") >= 85


@pytest.mark.parametrize(
    ("inferred", "is_reported", "fault"),
    [
        (TensorValue(frozenset({"float64"}), of_rank(1)), False, "wrong"),
        (TensorValue(None, of_rank(2)), False, "wrong"),
        (Many(TensorValue()), False, "wrong"),
        (TensorValue(FLOATS, of_rank(1)), False, "inexact dtypes"),
        (UNKNOWN, True, "false errors"),
    ],
)
def test_the_score_notices_each_fault(inferred, is_reported, fault):
    score = Score()
    score.add(
        corpus.Line("", "", TensorValue(frozenset({"float32"}), of_rank(1)), None),
        inferred,
        is_reported,
    )
    assert len(score.faults[fault]) == 1


def test_revealed_types_are_read():
    some = "torch._tensor.Tensor[torch._typedtorch.SomeFloat | Any, tuple[()]]"
    exact = "torch._tensor.Tensor[torch._typedtorch.Int64, Any]"
    assert parse_type(f"tuple[{some}, {exact}, fallback=torch.return_types.max]") == Items(
        (TensorValue(FLOATS, of_rank(0)), TensorValue(frozenset({"int64"}), of_rank(None)))
    )
