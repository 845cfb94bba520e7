"""A slice of what `analysis_fuzzing.py` tries when it is run as a script."""

import random

import pytest
from analysis_fuzzing import disagreements, faults_in, standard_library
from analysis_nonsense import faults_in_nonsense


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_random_programs_agree_with_their_runs(first, tmp_path):
    for seed in range(first, first + 30):
        assert disagreements(seed, tmp_path) == [], f"the program is Writer({seed}).program()"


def test_nonsense_gives_no_fault(tmp_path):
    assert faults_in_nonsense(0, 1500, tmp_path) == ()


def test_the_standard_library_gives_no_fault():
    assert faults_in(random.Random(0).sample(standard_library(), 40)) == []
