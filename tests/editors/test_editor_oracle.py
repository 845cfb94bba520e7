"""Checkers without the plugin against real torch."""

import oracle_corpus
import pytest
from editor_checkers import CHECKERS, EDITORS
from editor_comparison import compare, sample_calls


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
        assert not {op for op in lost if not op.startswith("nn.init.") or op.endswith("_")}


@pytest.mark.parametrize("checker", EDITORS)
@pytest.mark.parametrize("work", ["known operands", "random programs"])
def test_most_dtypes_are_exact(scores, work, checker):
    assert scores[work][checker].share("inexact dtypes", "results") >= 70
