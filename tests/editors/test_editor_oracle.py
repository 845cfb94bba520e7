"""Checkers without the plugin against real torch."""

import oracle_corpus
import pytest
from editor_checkers import CHECKERS, EDITORS
from editor_comparison import compare, sample_calls

LOSES = {
    # ty cannot solve a generic method against the protocol that the builtin `abs` takes.
    "ty": {"Tensor.__abs__"},
    # For an unknown dtype, mypy will not choose between the overloads for a tensor and an object.
    "mypy": {"Tensor.__eq__", "Tensor.__ne__"},
}


@pytest.fixture(scope="module")
def scores():
    return compare(sample_calls(oracle_corpus.calls(1), 2_500), oracle_corpus.programs())


@pytest.mark.parametrize("checker", CHECKERS)
@pytest.mark.parametrize("work", ["known operands", "vague operands", "random programs"])
def test_no_wrong_type_and_no_error(scores, work, checker):
    score = scores[work][checker]
    assert score.counts["calls that run"] > 2_000
    for fault in ("wrong", "false errors"):
        assert not score.faults[fault], score.examples(fault)


@pytest.mark.parametrize("checker", CHECKERS)
def test_a_tensor_in_torch_is_a_tensor_here(scores, checker):
    for work in scores.values():
        lost = {case.op for case, _ in work[checker].faults["lost"]}
        # The stubs declare the deprecated spellings, such as `nn.init.eye` for `eye_`, as Any.
        lost = {op for op in lost if not op.startswith("nn.init.") or op.endswith("_")}
        assert lost <= LOSES.get(checker, set())


@pytest.mark.parametrize("checker", EDITORS)
@pytest.mark.parametrize("work", ["known operands", "random programs"])
def test_most_dtypes_are_exact(scores, work, checker):
    assert scores[work][checker].share("inexact dtypes", "results") >= 70


@pytest.mark.skipif("mypy" not in CHECKERS, reason="needs mypy 2.5")
def test_mypy_seldom_keeps_an_old_dtype(scores):
    score = scores["random programs"]["mypy"]
    assert len(score.faults["stale"]) < score.counts["calls that run"] / 1_000
