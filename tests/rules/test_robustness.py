"""No call, however malformed, makes a rule raise."""

import random
import subprocess
import sys

from rule_values import dtype, t, value

from typedtorch.dtypes import ALL, FLOATS, INTS
from typedtorch.rules import evaluate, evaluate_layer, layer_attributes, parameters, sample_value
from typedtorch.rules.forms import forms
from typedtorch.rules.layers import layers
from typedtorch.rules.sizes import floor_divide, fresh_symbol, of_rank, subtract
from typedtorch.rules.values import (
    DEVICE,
    ELLIPSIS,
    NONE,
    OBJECT,
    UNKNOWN,
    ArrayValue,
    Call,
    DTypeValue,
    Items,
    Many,
    Outcome,
    Scalar,
    Size,
    Slice,
    State,
    TensorValue,
    Text,
)

DTYPES = [None, ALL, FLOATS, INTS, frozenset(), *(frozenset({name}) for name in sorted(ALL))]
LEAVES = [
    *(
        UNKNOWN,
        NONE,
        Slice(),
        ELLIPSIS,
        DEVICE,
        OBJECT,
        Text(),
        Size(),
        Size(of_rank(0)),
        Size(of_rank(2)),
    ),
    *map(value, (0, 1, -1, 9, 10**400, True, 0.5, float("inf"), 1j, "", "none", "ij,jk->", "...,")),
    *(Scalar(frozenset({"int", "float"})), Scalar(frozenset()), DTypeValue(), dtype("int64")),
]
SYMBOL = fresh_symbol("n")
SIZES = (None, 0, 1, 2, 3, 4, 2**70, SYMBOL, subtract(SYMBOL, 1), floor_divide(SYMBOL, 2))
LEAVES += [
    *map(value, (2, 3, -2, "a b -> b a", "... (a b) -> a", "a * b", "same")),
    *(Scalar(frozenset({"int"}), size) for size in SIZES[-3:]),
    *(Slice(*map(value, bounds)) for bounds in ((1, NONE, NONE), (-2, 9, 0), (NONE, 0.5, -1))),
]


def any_shape(rng):
    sizes = tuple(rng.choices(SIZES, k=rng.randrange(5)))
    return (..., *sizes) if rng.random() < 0.25 else sizes


def any_value(rng, depth=0):
    if rng.random() < 0.3:
        return TensorValue(frozenset({rng.choice(("float32", "int64", "bool"))}), any_shape(rng))
    rank, pick = rng.choice((None, 0, 1, 2, 3, 7)), rng.random()
    if pick < 0.25:
        return t(rng.choice(("float32", "int64", "bool")), rank)
    if pick < 0.45:
        return TensorValue(rng.choice(DTYPES), of_rank(rank))
    if pick < 0.5:
        return ArrayValue(rng.choice(DTYPES), of_rank(rank), rng.random() < 0.5)
    if pick < 0.6 and depth < 2:
        items = tuple(any_value(rng, depth + 1) for _ in range(rng.randrange(4)))
        return Items(items, rng.random() < 0.5)
    if pick < 0.65 and depth < 2:
        return Many(any_value(rng, depth + 1), rng.random() < 0.5)
    return rng.choice(LEAVES)


def any_call(rng, names):
    keywords = rng.sample([*names, "out", "dtype", "axis"], rng.choice((0, 0, 1, 2)))
    return Call(
        tuple(any_value(rng) for _ in range(rng.randrange(min(len(names), 4) + 2))),
        tuple((keyword, any_value(rng)) for keyword in keywords),
        is_open=rng.random() < 0.1,
        state=State(
            frozenset(rng.sample(("float32", "float64", "bfloat16"), rng.randint(1, 2))),
            rng.random() < 0.1,
        ),
        starred=rng.choice((None, UNKNOWN)),
    )


def assert_well_formed(found):
    assert isinstance(found, Outcome)
    if found.problem and found.problem.code != "torch-lossy":
        assert found.result == UNKNOWN


def test_ops_take_any_call(tries=30):
    rng = random.Random(0)
    for op in forms():
        for _ in range(tries):
            assert_well_formed(evaluate(op, any_call(rng, parameters(op))))


def test_layers_and_distributions_take_any_call(tries=60):
    rng = random.Random(0)
    for name, layer in layers().items():
        for _ in range(tries):
            options, inputs = (any_call(rng, each.names) for each in (layer.options, layer.forward))
            assert_well_formed(evaluate_layer(name, options, rng.choice(DTYPES), inputs))
            assert UNKNOWN not in layer_attributes(name, options).values()
            sample = sample_value("distributions.Categorical", options)
            assert sample == UNKNOWN or sample.dtypes == {"int64"}


def test_unknown_names_give_nothing():
    assert evaluate("torch.no_such_op", Call()) == Outcome()
    assert evaluate_layer("nn.NoSuchLayer", Call(), None, Call()) == Outcome()
    assert sample_value("distributions.NoSuchClass", Call()) == UNKNOWN


def test_the_rules_import_neither_torch_nor_mypy():
    script = "import sys, typedtorch.rules as r; r.op_names(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "typedtorch.rules.tables.pointwise" in loaded
    assert not {"torch", "mypy", "numpy"} & set(loaded)
