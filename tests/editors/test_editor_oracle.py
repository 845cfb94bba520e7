"""Checkers without the plugin against real torch."""

from functools import cache

import oracle_corpus
import pytest
from editor_checkers import CHECKERS, EDITORS
from editor_comparison import compare, sample_calls, workloads


@cache
def scores():
    modules = workloads(sample_calls(oracle_corpus.calls(), 2_500), oracle_corpus.programs())
    return {work: compare(*module) for work, module in modules.items()}


@pytest.mark.parametrize("checker", CHECKERS)
@pytest.mark.parametrize("work", ["known operands", "vague operands", "random programs"])
def test_no_wrong_type_and_no_error(work, checker):
    score = scores()[work][checker]
    assert score.counts["calls that run"] > 2_000
    for fault in ("wrong", "false errors"):
        assert not score.faults[fault], score.examples(fault)


@pytest.mark.parametrize("checker", CHECKERS)
def test_a_tensor_in_torch_is_a_tensor_here(checker):
    for work in scores().values():
        # ty cannot solve a generic method against the protocol that the builtin `abs` takes.
        lost = work[checker].faults["lost"]
        assert not [case for case, _ in lost if (checker, case.source[:4]) != ("ty", "abs(")]


@pytest.mark.parametrize("checker", EDITORS)
@pytest.mark.parametrize("work", ["known operands", "random programs"])
def test_most_dtypes_are_exact(work, checker):
    assert scores()[work][checker].share("inexact dtypes", "results") >= 70


def test_mypy_seldom_keeps_an_old_dtype():
    score = scores()["random programs"]["mypy"]
    assert len(score.faults["stale"]) < score.counts["calls that run"] / 100
