"""Runs every op on real kernels, varying the dtypes of its samples. See `oracle_corpus.calls`."""

import logging
import pickle
import re
import sys
import warnings
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from oracle_calls import AUTOCAST, STATE, Sample, exists
from oracle_corpus import map_values
from oracle_names import public_names
from oracle_samples import own_samples
from torch._subclasses import FakeTensorMode

from typedtorch.rules import has_rule, parameters
from typedtorch.rules.forms import forms
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import Items, Scalar, Slice

COMMON = (
    *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
    *(torch.complex64, torch.complex128),
)
RARE = (torch.uint16, torch.uint64, torch.float8_e4m3fn, torch.complex32)
# Each meets the others of these; all of COMMON meet under `+` and in the tests of promotion.
MIXED = (
    torch.bool,
    torch.uint8,
    torch.int32,
    torch.int64,
    torch.float16,
    torch.float32,
    torch.float64,
    torch.complex64,
)
NUMBERS = (True, 2, 2.0, 2j)
NUMPY_VALUES = (np.float64(2), np.float32(2), np.int64(2), np.bool_(True))
SAMPLES_READ = 120
# These kernels trust the sizes that they are given, and write out of bounds for others.
UNGUARDED = re.compile(
    r"torch\.(native_|batch_norm|instance_norm|quantized_batch|lu_unpack)|(?i:embedding_?bag)"
)
NO_KERNEL = re.compile(
    r"not implemented for|[Uu]nsupported dtype|(CPU|MKL FFT) does(n't| not) support"
)


def without_sizes(value):
    def change(leaf):
        if hasattr(leaf, "shape"):
            return replace(leaf, shape=of_rank(len(leaf.shape)))
        return leaf

    return Slice() if isinstance(value, Slice) else map_values(value, change)


def outline(value):
    """What makes a sample worth running: its ranks, flags and strings, but not its sizes."""
    if isinstance(value, Items):
        return tuple(map(outline, value.items))
    return (
        value.kinds
        if isinstance(value, Scalar) and value.kinds != {"bool"}
        else without_sizes(value)
    )


def spread(samples, limit):
    """Up to `limit` samples that run and differ in outline, those with the largest first."""
    distinct = {}
    for sample in samples:
        call, tensors = sample.call(), sample.tensors()
        key = outline(Items(call.args)), tuple((k, outline(v)) for k, v in call.kwargs)
        # Kernels skip their checks for empty tensors, which types cannot tell from others.
        is_usable = all(0 < tensor.numel() < 20_000 for tensor in tensors)
        if is_usable and key not in distinct and not sample.case("").error:
            distinct[key] = sample
    found = sorted(distinct.values(), key=lambda each: any(t.numel() == 1 for t in each.tensors()))
    return (
        found if len(found) <= limit else [found[at * len(found) // limit] for at in range(limit)]
    )


def database_samples():
    # Importing it starts CUDA, which a process that forks must not do.
    from torch.testing._internal.common_methods_invocations import op_db

    samples = defaultdict(list)
    for info in op_db:
        runnable = info.supported_dtypes("cpu")
        dtype = next(
            (d for d in (torch.float32, torch.int64, torch.complex64) if d in runnable), None
        )
        names = [info.name, *(alias.name for alias in info.aliases)]
        spelled = [[name] if "." in name else [f"torch.{name}", f"Tensor.{name}"] for name in names]
        ops = [op for each in spelled for op in each if has_rule(op) and exists(op)]
        if not ops or dtype is None:
            continue
        inputs = list(islice(info.sample_inputs("cpu", dtype), SAMPLES_READ))
        on_cuda = frozenset(info.supported_dtypes("cuda"))
        for op in ops:
            samples[op] += [
                Sample(op, (each.input, *each.args), each.kwargs, on_cuda) for each in inputs
            ]
    return samples


def all_samples(listed, limit):
    """A name with no samples of its own borrows those of another name for the same rule."""
    own = defaultdict(list)
    for sample in own_samples():
        declared = [each.on_cuda for each in listed.get(sample.op, [])] or [frozenset()]
        own[sample.op].append(replace(sample, on_cuda=frozenset.intersection(*declared)))
    chosen = {op: spread(found, limit) for op, found in listed.items()}
    for op, found in own.items():
        chosen[op] = chosen.get(op, []) + found
    lenders = {op: found for op, found in chosen.items() if found}
    for op in filter(has_rule, public_names()):
        form = forms()[op]
        twins = [other for other in lenders if forms()[other].overloads[0] is form.overloads[0]]
        for other in sorted(twins, key=lambda other: forms()[other].name != form.name.rstrip("_")):
            if chosen.get(op):
                break
            chosen[op] = spread([replace(sample, op=op) for sample in lenders[other]], limit)
    return chosen


def cast(tensor, dtype):
    """Keeps a divisor or a weight from rounding to zero."""
    is_rounded = tensor.is_floating_point() and not (dtype.is_floating_point or dtype.is_complex)
    if is_rounded and tensor.layout == torch.strided:
        tensor = tensor.abs().clamp(1, 5)
    return tensor.to(dtype)


def with_operand(sample, at, change):
    """Changes one of the sample's tensors."""
    positions = iter(range(len(sample.tensors())))
    return sample.map(
        lambda leaf: (
            change(leaf) if isinstance(leaf, torch.Tensor) and next(positions) == at else leaf
        )
    )


def retyped(sample, dtype):
    """Converts every tensor that has the dtype of the first float, or else of the first tensor."""
    tensors = sample.tensors()
    base = next((t.dtype for t in tensors if t.is_floating_point()), tensors[0].dtype)
    return sample.map(
        lambda leaf: (
            cast(leaf, dtype) if isinstance(leaf, torch.Tensor) and leaf.dtype == base else leaf
        )
    )


def is_convertible(sample):
    return not any(each.is_quantized or each.is_nested for each in sample.tensors())


def variations(sample, is_thorough):
    """Yields each variation's kind, the sample varied, and the dtype that it computes in."""
    yield "sample", sample, None
    tensors = sample.tensors()
    if not is_convertible(sample):
        return
    if "dtype" in sample.kwargs or (is_thorough and takes(sample, dtype=torch.float64)):
        for dtype in COMMON:
            yield "dtype=", replace(sample, kwargs={**sample.kwargs, "dtype": dtype}), dtype
    if not tensors:
        return
    uniform = {dtype: retyped(sample, dtype) for dtype in COMMON}
    for dtype, varied in uniform.items():
        yield "uniform", varied, dtype
    yield from (("rank", varied, None) for varied in reshaped(sample, is_thorough))
    if not is_thorough:
        return
    is_dense = all(tensor.layout == torch.strided for tensor in tensors)
    for dtype in RARE if is_dense else ():
        yield "rare", retyped(sample, dtype), dtype
    if tensors[0].dtype == torch.float32 and is_dense:
        quantized = lambda leaf: torch.quantize_per_tensor(leaf, 0.1, 0, torch.quint8)  # noqa: E731
        yield "rare", with_operand(sample, 0, quantized), None
    for at in range(min(len(tensors), 4) if len(tensors) > 1 else 0):
        yield from mixtures(sample, uniform, at)
    if takes(sample, out=torch.empty(0)):
        for base in (torch.int64, torch.float32):
            for dtype in (torch.int64, torch.float32, torch.float64):
                out = torch.empty(0, dtype=dtype)
                yield "out=", replace(uniform[base], kwargs={**sample.kwargs, "out": out}), base


def stores_one_value(sample):
    """Under a mask torch casts a one-element value, which types cannot tell from a longer one."""
    value = sample.args[-1] if sample.op == "Tensor.__setitem__" else None
    return torch.is_tensor(value) and value.numel() == 1


def reshaped(sample, is_thorough):
    """Other ranks and dims. Those that run show whether a rank rule claims too much."""
    changes = (
        lambda leaf: leaf[None],
        lambda leaf: leaf[..., None],
        lambda leaf: leaf[0] if leaf.dim() else leaf,
        lambda leaf: leaf.flatten(),
        lambda leaf: leaf.flatten()[:1],
        lambda leaf: leaf.flatten()[0],
    )
    tensors = sample.tensors()
    if UNGUARDED.search(sample.op) or not all(
        each.layout == torch.strided and each.numel() for each in tensors
    ):
        return
    for change in changes:
        every = sample.map(lambda leaf, to=change: to(leaf) if torch.is_tensor(leaf) else leaf)
        singly = (
            with_operand(sample, at, change) for at in range(min(len(tensors), 4) * is_thorough)
        )
        yield from (varied for varied in (every, *singly) if not stores_one_value(varied))
    for at, name in enumerate(parameters(sample.op) if has_rule(sample.op) else ()):
        for dim in (tensors[0].dim(), -tensors[0].dim() - 1) if re.search("dim|axis", name) else ():
            if type(sample.kwargs.get(name)) is int:
                yield replace(sample, kwargs={**sample.kwargs, name: dim})
            elif at < len(sample.args) and type(sample.args[at]) is int:
                yield replace(sample, args=(*sample.args[:at], dim, *sample.args[at + 1 :]))


def mixtures(sample, uniform, at):
    """One operand differs from the rest: in dtype, and by being 0-dim or a number."""

    def zero_dim(leaf):
        return leaf.flatten()[0]

    def runs(change):
        return not with_operand(sample, at, change).case("").error

    is_dense = sample.tensors()[at].layout == torch.strided
    takes_zero_dim = is_dense and not UNGUARDED.search(sample.op) and runs(zero_dim)
    takes_number = runs(lambda leaf: 2) and (at or not sample.op.startswith("Tensor."))
    bases = MIXED if at == 1 else (torch.int64, torch.float16, torch.float32)
    for base in bases:
        varied = uniform[base]
        for dtype in MIXED:
            yield "mixed", with_operand(varied, at, lambda leaf, to=dtype: cast(leaf, to)), base
            if takes_zero_dim and base in (torch.uint8, torch.int64, torch.float16, torch.float32):
                change = lambda leaf, to=dtype: cast(zero_dim(leaf), to)  # noqa: E731
                yield "0-dim", with_operand(varied, at, change), base
        for number in (NUMBERS + NUMPY_VALUES * (base == torch.int64)) if takes_number else ():
            yield "number", with_operand(varied, at, lambda leaf, to=number: to), base


def takes(sample, **keywords):
    varied = replace(sample, kwargs={**sample.kwargs, **keywords})
    return "__" not in sample.op and not varied.case("").error


def under_state(sample, is_thorough):
    """The same call with another default dtype, and under autocast."""
    has_tensors = bool(sample.tensors()) and is_convertible(sample)
    torch.set_default_dtype(torch.float64)
    varied = retyped(sample, torch.int64) if has_tensors else sample
    case = varied.case("default dtype", STATE._replace(default_dtypes=frozenset({"float64"})))
    torch.set_default_dtype(torch.float32)
    found = [case]
    if has_tensors:
        narrow = retyped(sample, torch.bfloat16)
        mixed = with_operand(sample, 0, lambda leaf: cast(leaf, torch.bfloat16))
        with torch.autocast("cpu", dtype=torch.bfloat16):
            found += [each.case("autocast", AUTOCAST) for each in (sample, narrow, mixed)]
    if has_tensors and is_thorough:
        found.append(under_cuda_autocast(retyped(sample, torch.float16)))
        found.append(under_cuda_autocast(sample))
    return [case for case in found if case and not case.error]


def under_cuda_autocast(sample):
    """Fake CUDA tensors need no GPU. They show result dtypes, but accept too much."""
    if sample.case("").error or any(each.layout != torch.strided for each in sample.tensors()):
        return None

    def on_cuda(leaf):
        is_tensor = isinstance(leaf, torch.Tensor)
        return torch.empty(leaf.shape, dtype=leaf.dtype, device="cuda") if is_tensor else leaf

    with FakeTensorMode():
        fake = sample.map(on_cuda)
        plain = fake.case("")
        torch.set_autocast_enabled("cuda", True)
        case = fake.case("autocast", AUTOCAST)
        torch.set_autocast_enabled("cuda", False)
    # Only a change that autocast makes is evidence, and it differs from CPU's for the same call.
    return case._replace(kind="CUDA autocast") if case.actual != plain.actual else None


def with_thoroughness(samples):
    """The full treatment goes to the first sample with each set of tensor arguments."""
    outlines = set()
    for sample in samples:
        key = len(sample.tensors()), tuple(tensor.dtype for tensor in sample.tensors()[:4])
        yield sample, key not in outlines
        outlines.add(key)


def sweep(limit):
    cases = {}
    for found in all_samples(database_samples(), limit).values():
        for sample, is_thorough in with_thoroughness(found):
            cuda_only = set()
            for kind, varied, dtype in variations(sample, is_thorough):
                is_plain = kind in ("uniform", "rare") or not sample.tensors()
                # Where only CUDA has the kernel, CPU says nothing about its mixtures.
                if is_plain or dtype not in cuda_only:
                    case = varied.case(kind)
                    if is_plain and dtype in sample.on_cuda and NO_KERNEL.search(case.error or ""):
                        case = case._replace(runs_on_cuda=True)
                        cuda_only.add(dtype)
                    record(cases, case)
            for case in under_state(sample, is_thorough):
                record(cases, case)
    return cases


def record(cases, case):
    """A call fails only if it fails for every sample with these types."""
    kwargs = tuple((keyword, without_sizes(value)) for keyword, value in case.call.kwargs)
    call = replace(case.call, args=tuple(map(without_sizes, case.call.args)), kwargs=kwargs)
    key = case.op, call, case.kind == "CUDA autocast"
    if key not in cases or (cases[key].error and not case.error):
        cases[key] = case


def prepare():
    warnings.simplefilter("ignore")
    logging.disable()
    torch.manual_seed(0)
    torch.sparse.check_sparse_tensor_invariants.enable()


def main(output, limit):
    prepare()
    Path(output).write_bytes(pickle.dumps(list(sweep(int(limit)).values())))


if __name__ == "__main__":
    main(*sys.argv[1:])
