"""Each mistake gets one message: the op, the argument, what it has and needs, and a repair."""

import pytest
from rule_values import call, dtype, outcome, t

from typedtorch.dtypes import FLOATS, INTS
from typedtorch.rules import evaluate_layer
from typedtorch.rules.values import NONE, UNKNOWN, Many, Scalar, Slice, TensorValue

F = "nn.functional."
ERRORS = [
    (
        "Tensor.mean",
        (t("int64"),),
        "dtype",
        "`mean` needs Float or Complex, but `input` is Int64; convert it with `.float()`",
    ),
    ("torch.multinomial", (t(INTS), 1), "dtype", "`input` is Int;"),
    ("torch.multinomial", (t(None, 3), 1), "rank", "of rank 1 or 2, but it has rank 3"),
    (
        "Tensor.__rsub__",
        (t("bool"), 1),
        "dtype",
        "the right operand is Bool; invert a mask with `~",
    ),
    (
        "Tensor.__invert__",
        (t("float32"),),
        "dtype",
        "`~` needs Bool or Int, but the tensor is Float32",
    ),
    ("Tensor.__iadd__", (t("int64"), 0.5), "dtype", "`+=` cannot write its Float32 result into"),
    ("Tensor.clamp_", (t("int64"), 0, t("float32", 0)), "dtype", "`clamp_` cannot write"),
    ("torch.mm", (t("float64"), t("float32")), "dtype", "convert `input` with `.float()`"),
    ("torch.mm", (t("float32"), t("float16")), "dtype", "convert `mat2` with `.float()`"),
    ("torch.allclose", (t("float32"), t("float64")), "dtype", "needs equal dtypes"),
    ("Tensor.dot", (t(None, 2), t(None, 1)), "rank", "`input` of rank 1, but it has rank 2"),
    ("Tensor.__getitem__", (t(), (Slice(), t("float32"))), "dtype", "`index` is Float32; convert"),
    ("Tensor.__getitem__", (t(None, 1), t("uint8", 3)), "rank", "a UInt8 index is a mask"),
    ("Tensor.__setitem__", (t("float32"), t("bool", 2), t("int64", 2)), "dtype", "`.float()`"),
    ("Tensor.__len__", (t(None, 0),), "rank", "`len` needs a tensor of rank 1 or more"),
    ("Tensor.__iter__", (t(None, 0),), "rank", "iteration needs a tensor of rank 1 or more"),
    ("torch.cat", (Many(t(None, 0)),), "rank", "use `torch.stack`"),
    ("torch.cat", ([t(None, 2), TensorValue(None, (3,))],), "rank", "ranks 1 and 2"),
    ("Tensor.__sub__", (t("bool"), t("bool")), "dtype", "`a & ~b`"),
    ("Tensor.t", (t(None, 3),), "rank", "`.mT`"),
    ("Tensor.__index__", (t("float32"),), "dtype", "convert it with `int()`"),
    ("Tensor.backward", (t("complex64"),), "dtype", "take `.real` or `.abs()`"),
    ("fft.rfft", (t("complex64"),), "dtype", "take `.real` or `.abs()`"),
    ("torch.finfo", (dtype("int64"),), "dtype", "the dtype is Int64; integers have `torch.iinfo`"),
    ("torch.FloatTensor", (t("int64"),), "dtype", "write `data.to(torch.float32)`"),
    (F + "conv2d", (t("float32"), t("int64")), "dtype", "convert `weight` with `.float()`"),
    (F + "conv1d", (t("complex64"), t("float32")), "dtype", "take `.real` or `.abs()` of `input`"),
    (F + "linear", (t("int64"), t(FLOATS)), "dtype", "needs Float, but `input` is Int64; convert"),
    (F + "cross_entropy", (t("int64"), t()), "dtype", "pass the logits"),
    (F + "interpolate", (t(None, 3), 4, NONE, "bilinear"), "rank", "of rank 4, but it has rank 3"),
    (F + "pad", (t(None, 2), (1, 1, 1, 1), "reflect"), "rank", "of rank 3 or 4, but it has rank 2"),
    ("Tensor.sum", (t(None, 2), 2), "rank", "`dim` from -2 to 1 for this tensor, but it is 2"),
    (
        "Tensor.masked_fill",
        (t(), t("float32"), 0),
        "dtype",
        "`mask` is Float32; convert it with `.bool()`",
    ),
    ("Tensor.masked_fill", (t("float16"), t(), -1e9), "dtype", "cannot fit -1e+09 into Float16"),
    ("Tensor.numpy", (t("bfloat16"),), "dtype", "a dtype that NumPy has, but `input` is BFloat16"),
    ("Tensor.backward", (t("int64"),), "dtype", "have no gradient"),
    ("fft.ifft2", (t("bfloat16"),), "dtype", "other than BFloat16"),
    ("torch.istft", (t("float32"), 8), "dtype", "`torch.view_as_complex`"),
    ("nn.Parameter", (t("uint8"),), "dtype", "pass `requires_grad=False`"),
    (
        F + "cross_entropy",
        (t(None, 2), t("float64", 1)),
        "dtype",
        "Int64 class indices, but `target`",
    ),
    (F + "cross_entropy", (t(None, 2), t("int64", 2)), "rank", "`.squeeze(1)`"),
    (F + "binary_cross_entropy", (t("float32"), t("int64")), "dtype", "`target` with `.float()`"),
]
LOSSES = [
    ("Tensor.__setitem__", (t("int64", 1), 0, 0.5), "drops the fraction"),
    (
        "Tensor.__setitem__",
        (t("float32", 1), Slice(), t("complex64", 1)),
        "drops the imaginary part",
    ),
    ("Tensor.fill_", (t("int64", 1), 0.5), "drops the fraction"),
    ("torch.full_like", (t("int64", 1), 0.5), "drops the fraction"),
    ("Tensor.new_tensor", (t("int64", 1), [1, 0.5]), "drops the fraction"),
    ("Tensor.float", (t("complex64", 1),), "drops the imaginary part"),
    ("Tensor.__mul__", (t("uint8", 1), 19), "computes in UInt8 and can wrap"),
    ("Tensor.__sub__", (t("uint8", 1), t("uint8", 1)), "computes in UInt8 and can wrap"),
    (
        F + "mse_loss",
        (t("float32", 2), t("float32", 1)),
        "`input` has rank 2 and `target` has rank 1",
    ),
]
HARMLESS = [
    ("Tensor.copy_", (t("uint8", 1), t("float32", 1))),
    ("Tensor.__sub__", (t("int8", 1), 8)),
    ("Tensor.__add__", (t("uint8", 1), t("uint8", 1))),
    ("Tensor.__iadd__", (t("bool", 1), t("bool", 1))),
    ("Tensor.__imul__", (t("uint8", 1), t("uint8", 1))),
    ("Tensor.fill_", (t("int64", 1), Scalar(frozenset({"float"})))),
    ("Tensor.fill_", (t("int64", 1), 1.0)),
    ("Tensor.__setitem__", (t("int64", 1), 0, UNKNOWN)),
    ("Tensor.__setitem__", (t(), 0, 0.5)),
    ("Tensor.__rsub__", (t("uint8", 1), 255)),
    ("Tensor.__rsub__", (t("uint8", 1), 1)),
    ("Tensor.__mul__", (t("uint8", 1), 255)),
    ("Tensor.__lshift__", (t("uint8", 1), 4)),
    ("Tensor.__mul__", (t("uint8", 1), 0.5)),
    ("Tensor.__mul__", (t(INTS, 1), 2)),
    ("Tensor.to", (t("float32", 1), dtype("int64"))),
    ("nn.Parameter", (t("uint8"), False)),
    (F + "mse_loss", (t("float32", 2), t("float32", 0))),
]


@pytest.mark.parametrize(("op", "args", "code", "words"), ERRORS)
def test_errors_explain_themselves_and_do_not_cascade(op, args, code, words):
    found = outcome(op, *args)
    assert found.problem.code == f"torch-{code}"
    assert words in found.problem.message
    assert found.result == UNKNOWN


@pytest.mark.parametrize(("op", "args", "words"), LOSSES)
def test_lossy_code_is_flagged_and_keeps_its_result(op, args, words):
    found = outcome(op, *args)
    assert found.problem.code == "torch-lossy"
    assert words in found.problem.message
    assert found.result != UNKNOWN


@pytest.mark.parametrize(("op", "args"), HARMLESS)
def test_code_that_loses_nothing_is_not_flagged(op, args):
    assert outcome(op, *args).problem is None


def test_a_layer_is_named_and_its_input_is_what_to_convert():
    found = evaluate_layer("nn.Linear", call(2, 2), frozenset({"float32"}), call(t("float64")))
    assert found.problem.message == (
        "`nn.Linear` needs equal dtypes, but `input` is Float64 and `weight` is Float32; "
        "convert `input` with `.float()`"
    )


def test_a_recurrent_state_has_the_rank_of_the_input():
    state = t("float32", 2)
    inputs = call(t("float32", 3), (state, state))
    found = evaluate_layer("nn.LSTM", call(2, 2), frozenset({"float32"}), inputs)
    assert "`hx[0]` of rank 3, but it has rank 2" in found.problem.message
