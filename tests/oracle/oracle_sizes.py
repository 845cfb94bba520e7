"""Runs ops and layers on real kernels, varying their sizes. See `oracle_corpus.sizes`."""

import pickle
import re
import sys
from itertools import islice
from pathlib import Path

import oracle_modules
import torch
from oracle_calls import to_value
from oracle_corpus import Built, Sizes
from oracle_sweep import UNGUARDED, all_samples, database_samples, prepare, with_operand

# Given other sizes, these too read or write out of bounds.
UNCHECKED = re.compile(
    r"sparse|as_strided|empty_strided|set_|slice_inverse|unpool|ldl_solve|^torch\.(gru|lstm|rnn_(relu|tanh))$"
)
# An axis too many at either end, and one too few.
RERANKINGS = (
    lambda tensor: tensor.detach()[None].clone(),
    lambda tensor: tensor.detach()[..., None].clone(),
    lambda tensor: tensor.detach()[0].clone(),
)


def evenly(items, limit):
    return (
        items if len(items) <= limit else [items[at * len(items) // limit] for at in range(limit)]
    )


def resized(tensor, axis, size):
    """Repeats entries, so that indices and probabilities stay valid."""
    return tensor.index_select(axis, torch.arange(size) % tensor.shape[axis]).detach()


def perturbations(sample):
    """The sample with one size or the rank of one tensor changed, or with one integer."""
    tensors = sample.tensors()
    is_dense = all(
        t.layout == torch.strided and t.numel() and not (t.is_nested or t.is_quantized)
        for t in tensors
    )
    if not is_dense or UNGUARDED.search(sample.op) or UNCHECKED.search(sample.op.lower()):
        return
    for at, tensor in enumerate(tensors[:4]):
        for axis, size in enumerate(tensor.shape):
            for other in (size + 1, 1) if size > 1 else (2,):
                yield (
                    "resized",
                    with_operand(sample, at, lambda t, to=(axis, other): resized(t, *to)),
                )
        for change in RERANKINGS[: None if tensor.ndim else 1]:
            yield "reranked", with_operand(sample, at, change)
    for varied in islice(sample.changes([int], lambda leaf: leaf + 1), 4):
        yield "integer", varied


def op_cases(samples_per_op, perturbed_per_op):
    listed = database_samples()
    chosen = all_samples(listed, perturbed_per_op)
    for op, found in chosen.items():
        small = [s for s in listed.get(op, ()) if all(t.numel() < 20_000 for t in s.tensors())]
        cases = (sample.case("sample") for sample in (*found, *evenly(small, samples_per_op)))
        yield from (case for case in cases if case.error is None)
        for sample in found:
            if sample.case("").error is None:
                yield from (varied.case(kind) for kind, varied in perturbations(sample))


def layer_cases(samples):
    for options, inputs in samples:
        case = oracle_modules.case("sample", options, inputs, torch.float32)
        if case.error is None:
            yield case
            for kind, varied in perturbations(inputs):
                yield oracle_modules.case(kind, options, varied, torch.float32)


def built(options, inputs):
    """A lazy layer has its weights only after a call."""
    layer = options.run()
    if isinstance(layer, torch.nn.modules.lazy.LazyModuleMixin):
        layer(*inputs.args, **inputs.kwargs)
    held = {**vars(layer), **layer._parameters, **layer._buffers}
    attributes = {name: to_value(value) for name, value in held.items() if not name.startswith("_")}
    return Built(options.op, options.call(), attributes)


def distinct(cases):
    """A call fails only if it fails whatever its tensors hold."""
    found = {}
    for case in cases:
        key = case.op, case.call, case.layer, case.actual
        found.setdefault(key, case)
    running = {key[:3] for key, case in found.items() if case.error is None}
    return [case for key, case in found.items() if case.error is None or key[:3] not in running]


def main(output, samples_per_op, perturbed_per_op):
    prepare()
    layers = list(oracle_modules.samples(limit=2 * int(perturbed_per_op)))
    ops = op_cases(int(samples_per_op), int(perturbed_per_op))
    found = Sizes(distinct(ops), distinct(layer_cases(layers)), [built(*pair) for pair in layers])
    Path(output).write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
