"""Annotations that are promises. Each is also enforced at run time, which says what is a breach."""

import pytest
from analysis_harness import analyze, errors_in, run, untruths, write

HEADER = """\
from typing import Literal
import torch
from beartype import beartype
from jaxtyping import jaxtyped
import jaxtyping as jt
from typedtorch import Float, Int64, Rank2, Tensor, checked, expect
"""
JAXTYPED = "@jaxtyped(typechecker=beartype)"


def codes_and_errors(folder, text):
    path = write(folder, HEADER + text)
    report, real = analyze(path), run(path)
    assert not report.faults
    assert real.errors or untruths(path, report, real) == []
    return [finding.code for finding in errors_in(report)], list(real.errors.values())


def assert_reported_if_refused(folder, text, code, is_kept):
    codes, errors = codes_and_errors(folder, text)
    assert bool(errors) is not is_kept, errors
    assert codes == [code] * len(errors)


@pytest.mark.parametrize(
    ("first", "second", "shapes", "is_kept"),
    [
        ("b n", "n", ((2, 3), (3,)), True),
        ("b n", "n", ((2, 3), (2,)), False),
        ("b n", "n", ((2, 3, 4), (4,)), False),
        ("n n", "", ((3, 3), ()), True),
        ("n n", "", ((2, 3), ()), False),
        ("b 3", "rows=4", ((2, 3), (4,)), True),
        ("b 3", "rows=4", ((2, 3), (5,)), False),
        ("*batch d", "d", ((5, 2, 3), (3,)), True),
        ("*batch d", "d", ((3,), (3,)), True),
        ("*batch d", "d", ((), (3,)), False),
        ("*batch d", "d", ((5, 2, 3), (2,)), False),
        ("*batch d", "*batch", ((5, 2, 3), (5, 2)), True),
        ("*batch d", "*batch", ((5, 2, 3), (5, 4)), False),
        ("*batch d", "*batch", ((5, 2, 3), (2,)), False),
        ("*batch d", "*#batch", ((5, 2, 3), (5, 1)), True),
        ("b ... d", "b d", ((5, 2, 3), (5, 3)), True),
        ("b ... d", "b d", ((5, 2, 3), (2, 3)), False),
        ("b d", "#b d", ((5, 3), (1, 3)), True),
        ("b d", "#b d", ((5, 3), (5, 3)), True),
        ("b d", "#b d", ((5, 3), (2, 3)), False),
        ("#b d", "b d", ((1, 3), (5, 3)), True),
        ("_ d", "_ d", ((5, 3), (2, 3)), True),
        ("_rows d", "_rows d", ((5, 3), (2, 3)), True),
        ("d", "d*2", ((3,), (6,)), True),
        ("d", "d*2", ((3,), (5,)), False),
        ("h w", "h*w+1", ((3, 2), (7,)), True),
        ("h w", "h*w+1", ((3, 2), (6,)), False),
    ],
)
def test_named_axes_bind_at_each_call(first, second, shapes, is_kept, tmp_path):
    text = f"""{JAXTYPED}
def f(x: jt.Float[torch.Tensor, "{first}"], y: jt.Float[torch.Tensor, "{second}"]): pass
f(torch.ones({shapes[0]}), torch.ones({shapes[1]}))
"""
    assert_reported_if_refused(tmp_path, text, "arg-type", is_kept)


@pytest.mark.parametrize("family", ["Float", "Int", "UInt", "Integer", "Bool", "Num", "Inexact"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "bfloat16", "complex64"])
def test_families_of_dtypes_are_those_of_jaxtyping(family, dtype, tmp_path):
    text = f"""{JAXTYPED}
def f(x: jt.{family}[torch.Tensor, "..."]): pass
f(torch.ones(2, dtype=torch.{dtype}))
"""
    codes, errors = codes_and_errors(tmp_path, text)
    assert codes == ["arg-type"] * len(errors)


@pytest.mark.parametrize(
    ("promised", "result", "is_kept"),
    [
        ("b m n", "x.transpose(1, 2)", True),
        ("b n m", "x.transpose(1, 2)", False),
        ("b n*m", "x.flatten(1)", True),
        ("b n m*2", "torch.cat([x, x], -1)", True),
        ("b n m*2", "torch.cat([x, x, x], -1)", False),
        ("b n", "x.sum(-1)", True),
        ("b n", "x.sum(-1, keepdim=True)", False),
        ("b n m", "x > 0", False),
    ],
)
def test_names_are_distinct_inside_a_function(promised, result, is_kept, tmp_path):
    """The analysis sees no call, so the finding must hold for any caller."""
    text = f"""{JAXTYPED}
def f(x: jt.Float[torch.Tensor, "b n m"]) -> jt.Float[torch.Tensor, "{promised}"]:
    return {result}
eval("f(torch.ones(2, 3, 4))")
"""
    assert_reported_if_refused(tmp_path, text, "return-value", is_kept)


BREACHES = pytest.mark.parametrize(
    ("annotation", "value", "is_kept"),
    [
        ("Tensor[Float, tuple[int, Literal[768]]]", "torch.ones(2, 768)", True),
        ("Tensor[Float, tuple[int, Literal[768]]]", "torch.ones(2, 512)", False),
        ("Tensor[Float, tuple[int, Literal[768]]]", "torch.ones(768)", False),
        ("Tensor[Float, Rank2]", "torch.ones(2, 3).half()", True),
        ("Tensor[Float, Rank2]", "torch.ones(2, 3).long()", False),
        ("Tensor[Int64] | None", "None", True),
        ("Tensor[Int64] | None", "torch.ones(2)", False),
        ("Tensor[Int64] | Tensor[Float]", "torch.ones(2)", True),
        ("tuple[Tensor[Int64], Tensor[Float]]", "(torch.arange(2), torch.ones(2))", True),
        ("tuple[Tensor[Int64], Tensor[Float]]", "(torch.ones(2), torch.ones(2))", False),
        ("list[Tensor[Int64]]", "[torch.ones(2)]", False),
    ],
)


@BREACHES
def test_an_argument_is_held_to_its_annotation(annotation, value, is_kept, tmp_path):
    text = f"@checked\ndef f(x: {annotation}): pass\nf({value})\n"
    assert_reported_if_refused(tmp_path, text, "arg-type", is_kept)


@BREACHES
def test_a_result_is_held_to_its_annotation(annotation, value, is_kept, tmp_path):
    text = f"@checked\ndef f(unused) -> {annotation}: return {value}\neval('f(0)')\n"
    assert_reported_if_refused(tmp_path, text, "return-value", is_kept)


@BREACHES
def test_a_variable_is_held_to_its_annotation(annotation, value, is_kept, tmp_path):
    text = f"x: {annotation} = {value}\neval('expect(x, {annotation})')\n"
    assert_reported_if_refused(tmp_path, text, "assignment", is_kept)


def test_a_promise_is_relied_on(tmp_path):
    text = """\
def f(x: Tensor[Float, tuple[int, Literal[768]]]):
    return x @ torch.ones(512, 2)
eval("f(torch.ones(2, 768))")
"""
    assert_reported_if_refused(tmp_path, text, "torch-size", is_kept=False)


def test_a_value_beats_a_hint(tmp_path):
    text = """\
def f(mask: torch.ByteTensor, scale: int) -> float:
    return torch.ones(2).masked_fill(mask, 0) * scale
y = f(torch.ones(2) > 0, 0.5).mean()
"""
    assert codes_and_errors(tmp_path, text) == ([], [])
