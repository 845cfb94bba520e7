"""Calls and programs with what real torch did for each. Importing this does not import torch.

`calls()` gives `Case`s and `programs()` gives `Program`s. `module_text` turns either into a module
for a type checker, and `admits` compares what the checker inferred with what torch returned.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from typedtorch.dtypes import MARKERS
from typedtorch.rules.values import (
    UNKNOWN,
    ArrayValue,
    Call,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    TensorValue,
    Text,
    Value,
)

HEADER = """\
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
import typedtorch
from torch import Tensor
from typing_extensions import reveal_type

import typedtorch.runtime.markers as T
"""


class Case(NamedTuple):
    """One call. `source` names its tensors x0, x1..., and `operands` says what they were.

    `kind` says how it was varied from a sample that runs. Either it returned `actual`, or it
    raised `error`. `runs_on_cuda` marks an error for want of a kernel that CUDA declares.
    """

    op: str
    kind: str
    call: Call
    source: str | None
    operands: tuple[Value, ...]
    actual: Value | None
    error: str | None
    runs_on_cuda: bool = False
    # For a layer, the constructor's call and the dtypes of the weights.
    layer: tuple[Call, frozenset[str]] | None = None


class Line(NamedTuple):
    """A statement that leaves `actual` in the variable `name`, or raises `error`."""

    source: str
    name: str
    actual: Value | None
    error: str | None


class Program(NamedTuple):
    """Statements that start from nothing. Only the last may raise."""

    lines: tuple[Line, ...]


class Built(NamedTuple):
    """A layer's constructor call, and the attributes that it left."""

    name: str
    options: Call
    attributes: dict[str, Value]


class Sizes(NamedTuple):
    ops: list[Case]
    layers: list[Case]
    built: list[Built]


class Placement(NamedTuple):
    """A call that runs on the CPU, with some of its `operands` on a GPU instead.

    An operand that is a `Text` is the name of a device. `actual` has the device and the rank of
    each tensor that was returned.
    """

    op: str
    source: str
    operands: tuple[Value, ...]
    devices: tuple[str, ...]
    actual: tuple[tuple[str, int], ...] | None = None
    error: str | None = None


def _generate(script, *arguments, sees_gpu=False):
    # Importing torch's op database freezes `torch.backends`, so it gets a process of its own.
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "corpus.pickle")
        command = [sys.executable, Path(__file__).with_name(script), output, *map(str, arguments)]
        # The emulated GPU is one of the benchmarks.
        path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        settings = {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(path)}
        hidden = {} if sees_gpu else {"CUDA_VISIBLE_DEVICES": ""}
        subprocess.run(command, check=True, env=os.environ | settings | hidden)
        return pickle.loads(output.read_bytes())


@cache
def calls(samples_per_op=6):
    """Every op on the CPU: about 175,000 calls, in 40 s."""
    return _generate("oracle_sweep.py", samples_per_op)


@cache
def layers():
    return _generate("oracle_modules.py")


@cache
def sizes(samples_per_op=6, perturbed_per_op=3):
    """Ops and layers on samples of many sizes, and with one size or integer changed."""
    return _generate("oracle_sizes.py", samples_per_op, perturbed_per_op)


@cache
def floats():
    """Calls of ops, and of constructors, with one integer made a float."""
    return _generate("oracle_floats.py")


@cache
def programs(count=200, seed=0):
    return _generate("oracle_programs.py", count, seed)


def samples(limit):
    """Up to `limit` samples of each op, and of each layer. Reading them imports torch."""
    return _generate("oracle_inputs.py", limit)


@cache
def calls_on_cuda(samples_per_op=6):
    """The variations of ops and layers that run on a real GPU."""
    return _generate("oracle_cuda.py", samples_per_op, sees_gpu=True)


@cache
def placements(samples_per_op=6):
    """Ops and layers with their operands on two devices. Without a GPU, one is emulated."""
    return _generate("oracle_devices.py", samples_per_op, sees_gpu=True)


def is_default(state):
    return not state.autocast and state.default_dtypes == {"float32"}


def spelled(cases):
    """The cases that can be written down for a checker with default settings."""
    return [case for case in cases if case.source and is_default(case.call.state)]


def annotation(operand, *, has_dtype=True, has_rank=True):
    (dtype,) = operand.dtypes
    shape = f"tuple[{', '.join(['int'] * operand.rank) or '()'}]" if has_rank else "Any"
    if isinstance(operand, ArrayValue):
        scalar = f"np.{'bool_' if dtype == 'bool' else dtype}"
        return scalar if operand.is_scalar else f"np.ndarray[{shape}, np.dtype[{scalar}]]"
    return f"Tensor[{f'T.{MARKERS[dtype]}' if has_dtype else 'Any'}, {shape}]"


def statement_and_result(case):
    if case.op == "Tensor.__setitem__":
        return case.source, "None"
    is_augmented = case.op.startswith("Tensor.__i") and "= " in case.source
    return (case.source, "x0") if is_augmented else ("", case.source)


def module_text(items, **known):
    """Source text with one function for each case or program, and what its lines stand for.

    The second result maps a line number to a `Case` or `Line`. That line holds the statement and
    a `reveal_type` of its result. `has_dtype=False` and `has_rank=False` hide those of operands.
    """
    text, subjects = HEADER.splitlines(), {}
    for number, item in enumerate(items):
        if isinstance(item, Program):
            declared, statements = "", [(line, line.source, line.name) for line in item.lines]
        else:
            operands = enumerate(item.operands)
            declared = ", ".join(f"x{at}: {annotation(each, **known)}" for at, each in operands)
            statements = [(item, *statement_and_result(item))]
        text.append(f"def case_{number}({declared}) -> None:")
        for subject, statement, result in statements:
            text.append(f"    {statement}{'; ' if statement else ''}reveal_type({result})")
            subjects[len(text)] = subject
    return "\n".join(text) + "\n", subjects


def map_values(value, change):
    """Applies `change` to every value inside sequences and slices."""
    if isinstance(value, Items):
        return Items(tuple(map_values(item, change) for item in value.items), value.is_tuple)
    if isinstance(value, Many):
        return Many(map_values(value.element, change), value.is_tuple)
    if isinstance(value, Slice):
        return Slice(*map(change, (value.start, value.stop, value.step)))
    return change(value)


def pairs(inferred, actual):
    """Matches each tensor or number that torch returned with what was inferred for it.

    A pair of different classes means that the structure is wrong.
    """
    if not isinstance(actual, Items):
        yield inferred, actual
    elif isinstance(inferred, Items) and len(inferred.items) == len(actual.items):
        for one, other in zip(inferred.items, actual.items, strict=True):
            yield from pairs(one, other)
    elif isinstance(inferred, Many) or inferred == UNKNOWN:
        for item in actual.items:
            yield from pairs(getattr(inferred, "element", UNKNOWN), item)
    else:
        yield inferred, actual


def admits(inferred, actual):
    return all(_admits_one(*pair) for pair in pairs(inferred, actual))


def admits_shape(inferred, actual):
    """A symbol admits any size, so put numbers in the place of those that stand for one."""
    is_open = inferred[:1] == (...,)
    sizes = inferred[is_open:]
    if len(sizes) > len(actual) or (len(sizes) < len(actual) and not is_open):
        return False
    compared = zip(sizes[::-1], actual[::-1], strict=False)
    return all(size == real or not isinstance(size, int) for size, real in compared)


def _admits_one(inferred, actual):
    if inferred == UNKNOWN:
        return True
    if type(inferred) is not type(actual):
        return False
    if isinstance(actual, TensorValue | ArrayValue | DTypeValue):
        has_shape = admits_shape(getattr(inferred, "shape", ()), getattr(actual, "shape", ()))
        return has_shape and (inferred.dtypes is None or actual.dtypes <= inferred.dtypes)
    if isinstance(actual, Scalar):
        return actual.kinds <= inferred.kinds and inferred.value in (None, actual.value)
    if isinstance(actual, Text):
        return inferred.value in (None, actual.value)
    if isinstance(actual, Size):
        return admits_shape(inferred.shape, actual.shape)
    return inferred == actual
