"""What the oracle does not measure: known values, symbols, tensors and senseless calls."""

import contextlib
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy_abstraction import admits, blur, describe
from numpy_oracle import real_function
from numpy_samples import Samples

from typedtorch.rules.numpy import NUMPY_ATTRIBUTES, evaluate_numpy, has_numpy_rule, numpy_constant
from typedtorch.rules.numpy.engine import rules
from typedtorch.rules.sizes import add, fresh_symbol, multiply
from typedtorch.rules.values import (
    OBJECT,
    UNKNOWN,
    ArrayValue,
    Call,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
    Value,
)

B, T = fresh_symbol("B"), fresh_symbol("T")
FLOAT32 = frozenset({"float32"})


def result(name, *args, **kwargs):
    def value(argument):
        return argument if isinstance(argument, Value) else describe(argument)

    keywords = tuple((key, value(argument)) for key, argument in kwargs.items())
    return evaluate_numpy(name, Call(tuple(map(value, args)), keywords))


def floats(*shape):
    return ArrayValue(FLOAT32, shape)


def test_layer_sizes_keep_their_values():
    pixels = result("numpy.prod", (1, 28, 28))
    assert pixels == describe(np.prod((1, 28, 28)))
    assert result("ndarray.__int__", result("ndarray.__mul__", pixels, 2)) == describe(1568)
    assert result("ndarray.item", pixels) == describe(784)
    assert result("ndarray.__int__", result("numpy.log2", 256)) == describe(8)
    assert result("ndarray.__int__", result("numpy.ceil", 7 / 2)) == describe(4)
    assert result("numpy.prod", Size((T, 4))).value == multiply(T, 4)
    assert result("numpy.zeros", Items((pixels,))).shape == (784,)


@pytest.mark.parametrize(
    ("name", "args", "shape"),
    [
        ("ndarray.reshape", (floats(B, T, 4), -1, 4), (multiply(B, T), 4)),
        ("numpy.concatenate", (Items((floats(B, 3), floats(T, 3))),), (add(B, T), 3)),
        ("numpy.stack", (Many(floats(T, 3)),), (None, T, 3)),
        ("ndarray.__matmul__", (floats(..., T, 4), floats(4, 8)), (..., T, 8)),
        ("ndarray.__getitem__", (floats(..., T, 4), (..., 0)), (..., T)),
        ("ndarray.transpose", (floats(..., 3), 2, 0, 1), (3, None, None)),
        ("ndarray.mean", (floats(..., T, 4), -1), (..., T)),
        ("numpy.random.randn", (UNKNOWN, 4), (None, 4)),
    ],
)
def test_symbols_and_unknown_prefixes(name, args, shape):
    assert result(name, *args).shape == shape


def test_starred_sizes():
    call = Call((floats(B, 4),), is_open=True, starred=Scalar(frozenset({"int"})))
    assert evaluate_numpy("ndarray.reshape", call) == floats(...)


def test_versions_that_differ_widen():
    assert result("ndarray.__truediv__", floats(3), 255).dtypes == FLOAT32
    assert result("ndarray.__mul__", floats(3), np.float64(2)).dtypes == {"float32", "float64"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.uint8, torch.bool])
def test_tensors_are_converted(dtype):
    real = torch.ones(2, 3, dtype=dtype)
    tensor = TensorValue(frozenset({str(dtype).removeprefix("torch.")}), (2, 3))
    assert result("numpy.asarray", tensor) == describe(np.asarray(real))
    assert result("numpy.stack", Items((tensor,) * 2)) == describe(np.stack([real] * 2))
    assert result("numpy.mean", Items((tensor,) * 2), 0) == describe(np.mean([real] * 2, 0))


@pytest.mark.filterwarnings("ignore")
def test_no_rule_mistakes_what_it_makes_of_a_tensor():
    """Many functions hand a tensor back, as `numpy.exp` and `numpy.transpose` do."""
    real, tensor = torch.ones(2, 2), TensorValue(FLOAT32, (2, 2))
    extras = [(), (0,), (1,), ((1, 0),), ((2, 2),), (0, 1), (np.ones(2),)]
    wrong = []
    for name in rules():
        function = real_function(name) if name.startswith("numpy.") else None
        for extra in extras if function else ():
            value = result(name, tensor, *extra)
            if value != UNKNOWN:
                with contextlib.suppress(
                    TypeError, ValueError, IndexError, RuntimeError, AttributeError
                ):
                    if not admits(value, function(real, *extra)):
                        wrong.append((name, extra))
    assert wrong == []


def test_unknown_operands():
    assert result("numpy.array", UNKNOWN) == result("numpy.asarray", OBJECT) == ArrayValue()
    assert result("numpy.stack", UNKNOWN) == ArrayValue(None, (..., None))
    assert result("numpy.array", UNKNOWN, "f4") == floats(...)
    assert result("numpy.exp", UNKNOWN) == UNKNOWN
    assert result("ndarray.__add__", floats(3), UNKNOWN) == UNKNOWN
    assert result("ndarray.__getitem__", ArrayValue(None, (3,)), 0) == UNKNOWN


def test_unknown_names_and_keywords():
    assert not has_numpy_rule("numpy.load")
    assert numpy_constant("numpy.zeros") is None
    assert result("numpy.load", "data.npy") == UNKNOWN
    assert result("numpy.exp", floats(3), out=floats(3)) == UNKNOWN
    assert evaluate_numpy("numpy.zeros", Call((describe(3),), is_open=True)) == UNKNOWN


def test_attributes_are_those_that_cannot_be_called():
    members = {name.removeprefix("ndarray.") for name in rules() if name.startswith("ndarray.")}
    array = np.ones(2)
    assert {
        m for m in members if hasattr(array, m) and not callable(getattr(array, m))
    } == NUMPY_ATTRIBUTES


@pytest.mark.filterwarnings("ignore")
def test_senseless_calls_never_raise():
    rng = random.Random(0)
    samples = [Samples(rng) for _ in range(20)]
    kinds = ["a", "b", "size", "axes", "key", "dtype", "order", "number"]
    pool = [describe(each[kind]) for each in samples for kind in kinds]
    pool += [blur(value, rng) for value in pool]
    pool += map(describe, [10**400, -(10**30), 2**62, float("nan"), 0, -7, "", "i,...->..j", [[]]])
    pool += [OBJECT, TensorValue(), TensorValue(frozenset({"bfloat16"}), (B,)), floats(-1, 2**70)]
    arrays = [value for value in pool if isinstance(value, ArrayValue)]
    odd = pool[-13:]
    for name, rule in rules().items():
        for _ in range(30):
            args = [rng.choice(rng.choice([pool, odd])) for _ in range(rng.randint(0, 3))]
            args[:0] = rng.sample(arrays, rng.randint(0, 1))
            keys = rng.sample(rule.signature.names, rng.randint(0, 1))
            keywords = tuple((key, rng.choice(pool)) for key in keys)
            assert isinstance(evaluate_numpy(name, Call(tuple(args), keywords)), Value)


@pytest.mark.parametrize(("platform", "dtypes"), [("linux", "int64"), ("win32", "int32 int64")])
def test_default_integer_follows_the_platform_and_nothing_heavy_is_imported(platform, dtypes):
    program = f"""
import sys, typedtorch.rules
sys.platform = {platform!r}
from typedtorch.rules.numpy import evaluate_numpy
from typedtorch.rules.values import Call, Scalar
print(*sorted(evaluate_numpy("numpy.arange", Call((Scalar(frozenset({{"int"}})),))).dtypes))
assert not {{"numpy", "torch", "mypy"}} & set(sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == dtypes
