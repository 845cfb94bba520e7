"""What the analysis relies on: the words of size errors, and how symbols flow."""

import pytest
import torch
from rule_values import call, outcome, t, value

from typedtorch.rules import evaluate_layer, op_names, result_fields
from typedtorch.rules.arguments import integer
from typedtorch.rules.sizes import fresh_symbol, multiply, name_shape
from typedtorch.rules.values import NONE, UNKNOWN, Slice, TensorValue

F = "nn.functional."
FLOAT32 = frozenset({"float32"})
B, T, C = map(fresh_symbol, "BTC")


def x(*shape, dtype="float32"):
    return TensorValue(frozenset({dtype}), shape)


def cut(start=NONE, stop=NONE):
    return Slice(*(value(bound) for bound in (start, stop)), NONE)


@pytest.mark.parametrize(
    ("op", "args", "words"),
    [
        ("Tensor.__add__", (x(B, 3), x(B, 4)), ["axis -1", "(B, 3)", "(B, 4)"]),
        ("Tensor.__matmul__", (x(..., 8), x(4, 2)), ["size 8 at axis 0", "(..., 8)", "(4, 2)"]),
        ("Tensor.view", (x(3, 4), 5, 5), ["(5, 5)", "12 elements", "(3, 4)"]),
        ("torch.cat", ([x(B, 3), x(B, 4)], 0), ["axis 1", "(B, 3)", "(B, 4)"]),
        ("torch.stack", ([x(T), x(multiply(T, 2))],), ["axis 0", "(T,)", "(2*T,)"]),
        (F + "cross_entropy", (x(8, 5), x(4, dtype="int64")), ["axis 0", "(8, 5)", "(4,)"]),
        ("einops.rearrange", (x(B, 7), "b (n 2) -> b n"), ["multiple of 2 at axis 1", "(B, 7)"]),
        *(
            (f"Tensor.{name}", (x(B, 2),), ["needs one element", "(B, 2)"])
            for name in ("item", "backward", "__bool__", "__float__", "__int__")
        ),
    ],
)
def test_a_size_error_gives_the_shapes_and_the_axis(op, args, words):
    found = outcome(op, *args)
    assert (found.result, found.problem.code) == (UNKNOWN, "torch-size")
    assert [each for each in words if each not in found.problem.message] == []


def test_a_layer_says_how_many_features_it_needs():
    found = evaluate_layer("nn.Linear", call(256, 2), FLOAT32, call(x(B, 128)))
    assert found.problem.message == "`nn.Linear` needs 256 features, but `input` has shape (B, 128)"


@pytest.mark.parametrize(
    ("args", "repair", "not_this"),
    [
        ((x(8, dtype="int64"), x(8, 5)), "look swapped", ".long()"),
        ((x(8, 3, 5), x(24, dtype="int64")), "flatten the logits", ".unsqueeze()"),
    ],
)
def test_a_repair_fits_the_mistake(args, repair, not_this):
    message = outcome(F + "cross_entropy", *args).problem.message
    assert repair in message
    assert not_this not in message


@pytest.mark.parametrize(
    ("op", "args", "shape"),
    [
        ("Tensor.view", (x(B, T, C), -1, integer(C)), "(B*T, C)"),
        ("Tensor.view", (x(B, T, C), integer(B), integer(T), 4, -1), "(B, T, 4, C//4)"),
        ("Tensor.__getitem__", (x(B, T), (cut(), cut(1))), "(B, T-1)"),
        ("Tensor.__getitem__", (x(512, 8), cut(stop=integer(T))), "(min(T,512), 8)"),
        (F + "max_pool1d", (x(B, C, T), 3, 2, 1), "(B, C, (T+1)//2)"),
        (F + "linear", (t("float32"), x(4, 8)), "(..., 4)"),
        ("Tensor.transpose_", (x(B, T), 0, 1), "(T, B)"),
    ],
)
def test_symbols_are_spelled_as_a_user_would(op, args, shape):
    assert name_shape(outcome(op, *args).result.shape) == shape


def test_adding_the_first_rows_of_a_table_keeps_the_length():
    rows = outcome("Tensor.__getitem__", x(512, 8), cut(stop=integer(T))).result
    assert outcome("Tensor.__add__", x(B, T, 8), rows).result == x(B, T, 8)


def test_each_call_counts_the_data_anew():
    first, second = (outcome("torch.unique", x(9), return_counts=True).result for _ in range(2))
    values, counts = first.items
    assert values.shape == counts.shape != second.items[0].shape


def test_the_rows_under_a_mask_may_be_none():
    rows = outcome("Tensor.__getitem__", x(9, 4), x(9, dtype="bool")).result
    assert outcome("Tensor.__getitem__", rows, cut(stop=1)).result.shape != (1, 4)


def test_batch_norm_takes_running_statistics_of_any_float_width():
    """Only CUDA has such a kernel."""
    assert outcome(F + "batch_norm", x(2, 3), *[x(3, dtype="float16")] * 2).result == x(2, 3)
    assert outcome(F + "batch_norm", x(2, 3), *[x(3, dtype="int64")] * 2).problem


@pytest.mark.parametrize("layer", ["nn.BatchNorm1d", "nn.InstanceNorm1d"])
def test_under_autocast_a_norm_may_return_float32(layer):
    """It does on MPS."""
    inputs = call(x(2, 3, 4, dtype="float16"), autocast=True)
    assert {"float16", "float32"} <= evaluate_layer(layer, call(3), FLOAT32, inputs).result.dtypes


def test_fields_are_those_of_torch():
    named = {op: result_fields(op) for op in op_names() if result_fields(op)}
    for op, fields in named.items():
        name = op.removeprefix("torch.").removeprefix("Tensor.").replace(".", "_")
        if hasattr(torch.return_types, name):
            assert getattr(torch.return_types, name).__match_args__ == fields, op
    assert len(named) > 40
