"""The rules against the installed NumPy. `./dev test-numpy1` runs the same oracle on NumPy 1.26."""

import numpy as np
import pytest
from numpy_abstraction import describe
from numpy_calls import CALLS
from numpy_oracle import full_name, real_function, run_oracle

from typedtorch.rules.numpy.constants import CONSTANTS
from typedtorch.rules.numpy.engine import rules


@pytest.fixture(scope="module")
def report():
    return run_oracle(draws=20)


def test_no_result_is_wrong(report):
    assert {name: examples[0] for name, examples in report.wrong.items()} == {}


def test_every_rule_is_tried_and_answers(report):
    assert {full_name(name) for names in CALLS for name in names.split()} == set(rules())
    assert report.answered == {name for name in rules() if real_function(name)}


@pytest.mark.parametrize(("aspect", "least"), [("dtypes", 0.95), ("rank", 0.97), ("shape", 0.93)])
def test_most_results_are_exact(report, aspect, least):
    assert report.share(aspect) >= least


def test_constants():
    for name, value in CONSTANTS.items():
        member = name.removeprefix("numpy.")
        if member in vars(np):
            real = describe(getattr(np, member))
            assert value == real or repr(value) == repr(real), name  # nan differs from itself.
