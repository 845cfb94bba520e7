"""A float in the place of an int, against real torch."""

import oracle_corpus as corpus

from typedtorch.rules import build_problem, evaluate


def is_reported(problem):
    return problem is not None and "needs ints" in problem.message


def test_a_float_is_reported_only_where_an_op_refuses_it():
    cases, _ = corpus.floats()
    reported = [case for case in cases if is_reported(evaluate(case.op, case.call).problem)]
    assert sorted({case.source or case.op for case in reported if case.error is None}) == []
    assert len(reported) > 0.6 * sum(case.error is not None for case in cases)


def test_a_float_is_reported_only_where_a_constructor_refuses_it():
    _, layers = corpus.floats()
    reported = [each for each in layers if is_reported(build_problem(*each[:2]))]
    assert len(reported) > 30
    assert [each for each in reported if each[2] is None] == []
