"""What rules conclude from families, unknowns and hidden arguments."""

import pytest
from rule_values import call, dtype, outcome, t, value

from typedtorch.dtypes import ALL, BOOL, FLOATS, INTS
from typedtorch.rules import evaluate, evaluate_layer
from typedtorch.rules.values import (
    UNKNOWN,
    Call,
    Items,
    Many,
    Outcome,
    Scalar,
    State,
    TensorValue,
)

INT = Scalar(frozenset({"int"}))
FLOAT32 = frozenset({"float32"})
HALF_OR_SINGLE = "float16 bfloat16 float32"


@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("Tensor.__eq__", (t(), t("float32", 1)), t("bool")),
        ("Tensor.long", (t(),), t("int64")),
        ("Tensor.sum", (t(),), t(None, 0)),
        ("Tensor.view", (t(), INT, INT), t(None, 2)),
        ("Tensor.softmax", (t(), 0), t(FLOATS)),
        ("Tensor.__add__", (t("float32", 1), t()), t(ALL - INTS - BOOL)),
        ("Tensor.__add__", (t("int32", 1), t()), t()),
        ("Tensor.__add__", (t("float32", 1), t("float64")), t("float32 float64")),
        ("Tensor.__mul__", (t(INTS, 2), 0.5), t("float32", 2)),
        ("Tensor.sin", (t(FLOATS, 2),), t(FLOATS, 2)),
        ("Tensor.mean", (t(INTS | FLOAT32, 2),), t("float32", 0)),
        ("Tensor.sum", (t("int32", 3), UNKNOWN), t("int64")),
        ("Tensor.sum", (t("int32", 3), 0, UNKNOWN), t("int64")),
        ("Tensor.to", (t("int32", 3), UNKNOWN), t(None, 3)),
        ("Tensor.view", (t("int32", 3), UNKNOWN), t()),
        ("Tensor.max", (t("int32", 3), UNKNOWN), UNKNOWN),
        ("Tensor.__getitem__", (t("int32", 3), UNKNOWN), t("int32")),
        ("Tensor.__getitem__", (t("int32", 3), t(INTS, 2)), t("int32")),
        ("Tensor.__getitem__", (t("int32", 3), t(INTS | BOOL, 1)), t("int32", 3)),
        ("torch.tensor", (Many(INT),), t("int64 float32", 1)),
        ("torch.cat", ([t("float32", 1), t("float32")],), t("float32")),
        ("torch.cat", ([t("float32", 2), t("float32")],), t("float32", 2)),
    ],
)
def test_what_is_certain_is_kept_and_nothing_else(op, args, expected):
    assert outcome(op, *args) == Outcome(expected)


def test_hidden_keywords_may_set_the_dtype_but_hidden_sizes_cannot():
    assert evaluate("torch.zeros", Call(is_open=True)).result == t()
    assert evaluate("torch.zeros", Call(is_open=True, starred=INT)).result == t("float32")
    assert evaluate("torch.sin", Call((t("float32", 1),), is_open=True)).result == t(None, 1)


def test_an_argument_that_the_rule_does_not_know_gives_nothing():
    assert outcome("torch.add", t("int64", 1), 2, t("float32", 1)) == Outcome()
    assert outcome("torch.mean", t("int64", 1), added_in_a_later_torch=1) == Outcome()


def test_the_default_dtype_is_a_setting():
    halved = Call((t("int64", 1), value(2)), state=State(frozenset({"float64"})))
    assert evaluate("Tensor.__truediv__", halved).result == t("float64", 1)


def test_autocast_lets_eligible_ops_mix_float_widths():
    mixed = t("float32", 2), t("bfloat16", 2)
    assert outcome("torch.mm", *mixed, autocast=True) == Outcome(t(HALF_OR_SINGLE, 2))
    assert outcome("torch.add", *mixed, autocast=True) == Outcome(t("float32", 2))
    assert outcome("Tensor.addmm_", mixed[0], *mixed, autocast=True).problem
    assert outcome("torch.mm", mixed[0], t("float64", 2), autocast=True).problem
    assert outcome("torch.sum", mixed[1], dtype=dtype("float16"), autocast=True).result == t(
        "float16", 0
    )


def test_a_converted_layer_takes_any_float_but_no_integers():
    def linear(dtypes):
        return evaluate_layer("nn.Linear", Call(is_open=True), None, call(t(dtypes, 2)))

    assert linear("float64") == Outcome(t("float64", 2))
    assert linear("int64").problem.code == "torch-dtype"


def test_a_losses_weight_only_counts_while_nothing_converted_it():
    options, inputs = call(weight=t("float64", 1)), call(t("float32", 2), t("int64", 1))
    assert evaluate_layer("nn.CrossEntropyLoss", options, FLOAT32, inputs).problem
    assert not evaluate_layer("nn.CrossEntropyLoss", options, None, inputs).problem


def test_hidden_options_may_remove_a_layers_weights_or_change_its_result():
    hidden, double = Call(is_open=True), call(t("float64", 4))
    assert evaluate_layer("nn.LayerNorm", call(4), FLOAT32, double).problem
    assert not evaluate_layer("nn.LayerNorm", hidden, FLOAT32, double).problem
    assert evaluate_layer("nn.MaxPool2d", hidden, FLOAT32, double) == Outcome()


def test_a_recurrent_layer_may_be_given_a_packed_sequence():
    result = evaluate_layer("nn.GRU", call(2, 2), FLOAT32, call(UNKNOWN)).result
    assert result == Items((UNKNOWN, TensorValue(FLOAT32, (..., 2))))
