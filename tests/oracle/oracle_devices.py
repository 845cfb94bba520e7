"""Runs calls with their operands on two devices. See `oracle_corpus.placements`.

A call is run from the same source text that the analysis is given.
"""

import pickle
import re
import sys
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import oracle_corpus
import torch
from oracle_calls import Unspellable, outcome_of, to_value
from oracle_corpus import Placement, statement_and_result
from oracle_sweep import UNGUARDED, is_convertible, prepare, with_operand, with_thoroughness
from oracle_workers import outcomes
from torch.utils._pytree import tree_leaves

import typedtorch
from benchmarks.real_programs.emulated_gpu import real_or_emulated_gpu

MOST_OPERANDS_MOVED = 8
NARROWINGS = (lambda leaf: leaf.flatten()[0], lambda leaf: leaf.flatten()[:1])
# The emulator cannot see into these.
ONLY_ON_REAL_GPU = re.compile(r"(Float|Long)Tensor$|set_$|from_file|chain_matmul")


class Verbatim(str):
    """An argument that is source text already."""

    __repr__ = str.__str__


class Trial(NamedTuple):
    """`source` names its operands x0, x1... One that is a string names a device."""

    op: str
    source: str
    operands: tuple

    def run(self, devices):
        scope = {"torch": torch, "typedtorch": typedtorch}
        for at, (operand, device) in enumerate(zip(self.operands, devices, strict=True)):
            is_tensor = torch.is_tensor(operand)
            moved = operand.detach().to(device, copy=True) if is_tensor else operand
            scope[f"x{at}"] = device if isinstance(operand, str) else moved
        statement, result = statement_and_result(self)
        exec(statement, scope)
        return eval(result, scope)

    def outcome(self, devices):
        def describe(result):
            tensors = filter(torch.is_tensor, tree_leaves(result))
            return tuple((each.device.type, each.dim()) for each in tensors)

        return outcome_of(partial(self.run, devices), describe)

    def runs_on_cpu(self):
        return self.outcome(["cpu"] * len(self.operands))[1] is None

    def arrangements(self):
        """All operands on the GPU, and each in turn apart from the others."""
        movable = [not isinstance(each, np.ndarray | np.generic) for each in self.operands]
        found = [["cuda"] * len(movable)]
        for apart in range(min(len(movable), MOST_OPERANDS_MOVED)):
            for one, others in (("cpu", "cuda"), ("cuda", "cpu")):
                found.append([one if at == apart else others for at in range(len(movable))])
        return dict.fromkeys(
            tuple(device if may else "cpu" for device, may in zip(each, movable, strict=True))
            for each in found
        )


def is_plain(sample):
    tensors = sample.tensors()
    return is_convertible(sample) and all(t.layout == torch.strided and t.numel() for t in tensors)


def narrowed(sample):
    """With one tensor, or all of them, cut down to one element of rank 0 or 1."""
    count = 0 if UNGUARDED.search(sample.op) else len(sample.tensors())
    for change in NARROWINGS if count else ():
        yield sample.map(lambda leaf, to=change: to(leaf) if torch.is_tensor(leaf) else leaf)
        for at in range(min(count, MOST_OPERANDS_MOVED) if count > 1 else 0):
            yield with_operand(sample, at, change)


def with_numbers_as_tensors(sample):
    """torch reads a tensor of one element where it wants a size, a dim or a factor."""
    yield from islice(sample.changes([int, float], torch.tensor), MOST_OPERANDS_MOVED)
    yield from islice(sample.changes([int], lambda leaf: torch.tensor([leaf])), MOST_OPERANDS_MOVED)


def with_out(sample):
    result, _ = outcome_of(sample.run, lambda result: result)
    out = tuple(result) if isinstance(result, tuple) else result
    if all(map(torch.is_tensor, tree_leaves(out))):
        varied = replace(sample, kwargs={**sample.kwargs, "out": out})
        yield from (varied,) if is_plain(varied) else ()


def op_trial(sample, **spellings):
    """Each keyword is given a further operand, which is a device, in the place of `{}`."""
    count = len(sample.source()[1])
    added = {
        keyword: Verbatim(spelling.format(f"x{count + at}"))
        for at, (keyword, spelling) in enumerate(spellings.items())
    }
    source, operands = replace(sample, kwargs={**sample.kwargs, **added}).source()
    return Trial(sample.op, source, (*operands, *["cpu"] * len(added)))


def op_trials(samples):
    spellings = set()
    for sample, is_thorough in with_thoroughness(filter(is_plain, samples)):
        sample = replace(sample, kwargs={k: v for k, v in sample.kwargs.items() if k != "device"})
        yield op_trial(sample)
        if is_thorough or len(sample.tensors()) > 1:
            yield from map(op_trial, narrowed(sample))
        if (keywords := (len(sample.args), *sample.kwargs)) not in spellings:
            spellings.add(keywords)
            yield from map(op_trial, with_numbers_as_tensors(sample))
        if is_thorough and "__" not in sample.op:
            for varied in (sample, *list(narrowed(sample))[:1]):
                yield from map(op_trial, with_out(varied))
            yield op_trial(sample, device="{}")
            yield op_trial(sample, generator="torch.Generator({})")
            yield op_trial(sample, generator="torch.Generator({})", device="{}")


def layer_trials(options, inputs):
    for varied in (inputs, *narrowed(inputs)) if is_plain(inputs) else ():
        operands = ["cpu"]
        try:
            built, given = (
                ", ".join(text for part in each.spell_arguments(operands) for text in part)
                for each in (options, varied)
            )
        except Unspellable:
            return
        yield Trial(options.op, f"torch.{options.op}({built}).to(x0)({given})", tuple(operands))


def calls(trials_of, *arguments):
    seen, found = set(), []
    for trial in trials_of(*arguments):
        placement = Placement(trial.op, trial.source, tuple(map(to_value, trial.operands)), ())
        if trial.source and placement not in seen and trial.runs_on_cpu():
            seen.add(placement)
            found.append((placement, trial))
    if not torch.cuda.is_available():
        found = [each for each in found if not ONLY_ON_REAL_GPU.search(each[0].op)]
    with real_or_emulated_gpu():
        for placement, trial in found:
            for devices in trial.arrangements():
                yield placement._replace(devices=devices), partial(trial.outcome, devices)


def groups(ops, layers):
    of_layers = [partial(calls, layer_trials, *pair) for pair in layers]
    return of_layers + [partial(calls, op_trials, samples) for samples in ops]


def observe(groups):
    for placement, outcome in outcomes(groups):
        actual, error = outcome or (None, "the process died")
        yield placement._replace(actual=actual, error=error)


def main(output, limit):
    prepare()
    found = observe(groups(*oracle_corpus.samples(limit)))
    Path(output).write_bytes(pickle.dumps(sorted(found, key=repr)))


if __name__ == "__main__":
    main(*sys.argv[1:])
