"""Runs the variations of dtype, rank and size on a real GPU. See `oracle_corpus.calls_on_cuda`."""

import pickle
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import oracle_corpus
import oracle_modules
import torch
from oracle_calls import AUTOCAST, STATE
from oracle_sizes import perturbations
from oracle_sweep import (
    cast,
    is_convertible,
    prepare,
    retyped,
    variations,
    with_operand,
    with_thoroughness,
)
from oracle_workers import outcomes

HALVES = (torch.float16, torch.bfloat16)
# On a GPU these fail an assertion in a kernel, and each would cost a new process.
BAD_VALUES = re.compile(
    r"out of (bounds|range)|between 0 and 1|non-negative|Expected p_in|invalid multinomial|"
    r"probability tensor|Class values|[Ii]nvalid index|invalid max index"
)
# Their kernels take some mixes of float widths that no change of a single operand reaches.
NORMALISES = re.compile(r"(batch|instance|layer|group|rms)_norm$")


def in_every_width(sample):
    count = len(sample.tensors()) if NORMALISES.search(sample.op) and is_convertible(sample) else 0
    for widths in product((*HALVES, torch.float32, torch.float64), repeat=count) if count else ():
        varied = sample
        for at, width in enumerate(widths):
            varied = with_operand(varied, at, partial(cast, dtype=width))
        yield "mixed", varied


def under_autocast(sample):
    """Yields the dtype that autocast is set to, and the sample varied."""
    count = len(sample.tensors()) if is_convertible(sample) else 0
    for half in HALVES if count else ():
        for dtype in (*HALVES, torch.float32, torch.float64, torch.int64):
            yield half, retyped(sample, dtype)
        for at in range(min(count, 4) if count > 1 else 0):
            if sample.tensors()[at].is_floating_point():
                yield half, with_operand(sample, at, partial(cast, dtype=half))
                yield half, with_operand(retyped(sample, half), at, torch.Tensor.float)


def observe(case_of, sample, half=None):
    """`case_of` runs a sample in a state."""
    if BAD_VALUES.search(case_of(sample, STATE).error or ""):
        return None
    moved = sample.map(lambda leaf: "cuda" if type(leaf) is str and leaf == "cpu" else leaf)
    with (
        nullcontext() if sample.tensors() else torch.device("cuda"),
        torch.autocast("cuda", half) if half else nullcontext(),
    ):
        return case_of(replace(moved, device="cuda"), AUTOCAST if half else STATE)


def op_calls(samples):
    def case_of(kind):
        return lambda sample, state: sample.case(kind, state)

    for sample, is_thorough in with_thoroughness(samples):
        further = (*perturbations(sample), *in_every_width(sample)) if is_thorough else ()
        for kind, varied, *_ in (*variations(sample, is_thorough), *further):
            yield sample.op, partial(observe, case_of(kind), varied)
        for half, varied in under_autocast(sample) if is_thorough else ():
            yield sample.op, partial(observe, case_of("autocast"), varied, half)


def layer_calls(options, inputs):
    def case_of(kind, weights=torch.float32):
        return lambda sample, state: oracle_modules.case(kind, options, sample, weights, state)

    for kind, varied, *weights in (*oracle_modules.variations(inputs), *perturbations(inputs)):
        yield options.op, partial(observe, case_of(kind, *weights), varied)
    for half, varied in under_autocast(inputs):
        yield options.op, partial(observe, case_of("autocast"), varied, half)


def groups(ops, layers):
    return [partial(layer_calls, *pair) for pair in layers] + [partial(op_calls, s) for s in ops]


def main(output, limit):
    prepare()
    found = (case for _, case in outcomes(groups(*oracle_corpus.samples(limit))))
    running = dict.fromkeys(case for case in found if case and case.error is None)
    Path(output).write_bytes(pickle.dumps(list(running)))


if __name__ == "__main__":
    main(*sys.argv[1:])
