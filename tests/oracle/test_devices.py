"""The analysis against a GPU, which is emulated where there is none, and CUDA's own kernels."""

import random

import oracle_corpus as corpus
import pytest
import torch
from oracle_device_score import VEILS, score_devices
from oracle_score import assert_sound, score_known

SAMPLES_PER_OP = 1


def test_operands_on_two_devices(tmp_path):
    placements = corpus.placements(SAMPLES_PER_OP)
    ops = set(random.Random(0).sample(sorted({each.op for each in placements}), 400))
    chosen = [each for each in placements if each.op in ops]
    score = score_devices(chosen, tmp_path)
    assert_sound(score)
    assert score.share("missed failures", "device failures") >= 70
    running = [each for each in chosen if each.error is None]
    assert_sound(score_devices(running[::5], tmp_path, VEILS))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_dtypes_and_shapes_on_cuda():
    assert_sound(score_known(corpus.calls_on_cuda(SAMPLES_PER_OP)))
