"""The generator's own steps."""

import ast
import re
from inspect import Parameter, Signature

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from typedtorch.stub_generator.typed.layout import parse
from typedtorch.stub_generator.typed.merging import merged
from typedtorch.stub_generator.typed.ops import op_views
from typedtorch.stub_generator.typed.signatures import read_signature, requiring, without
from typedtorch.stub_generator.typed.tables import Tables

NAMES = "abcde"


def binds(signature, positional, keywords):
    try:
        return signature.bind(*range(positional), **dict.fromkeys(keywords)).arguments
    except TypeError:
        return None


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.data())
def test_splitting_on_a_parameter_keeps_every_call_and_adds_none(data):
    required, by_position = data.draw(st.integers(0, 3)), data.draw(st.integers(3, 5))
    signature = Signature(
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if at < by_position else Parameter.KEYWORD_ONLY,
            default=Parameter.empty if at < required else None,
        )
        for at, name in enumerate(NAMES)
    )
    name = data.draw(st.sampled_from(NAMES[required:]))
    count = data.draw(st.integers(0, 5))
    call = count, data.draw(st.sets(st.sampled_from([*NAMES[count:], "a"])))
    bound = binds(signature, *call)
    passing = [binds(each, *call) for each in requiring(signature, name)]
    omitting = binds(without(signature, name), *call)
    if bound is not None and name in bound:
        assert bound in passing
        assert omitting is None
    else:
        assert omitting == bound
        assert passing == [None] * len(passing)


def typed_view(text):
    module = ast.Module(parse(text), [])
    views = op_views(module, "torch", {}, Tables())
    return [line for each in views.values() for line in each.editors]


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("relu", ["DTypeT"]),
        ("argmax", ["Int64"]),
        ("abs", ["RealT", "Any"]),
        ("exp", ["FloatOrComplexT", "Float32", "Any"]),
    ],
)
def test_a_unary_op_has_an_overload_for_each_thing_to_say(name, results):
    functions = typed_view(f"def {name}(input: Tensor) -> Tensor: ...")
    printed = (ast.unparse(each.returns).replace("_t.", "") for each in functions)
    assert [re.match(r"Tensor\[?(\w*)", each)[1] or "Any" for each in printed] == results


def signatures(*texts):
    return [read_signature(*parse(f"def f({text}) -> Tensor: ...")) for text in texts]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["a: Tensor", "a: int, *, b: int"], ["a: Tensor | int, *, b: int = ..."]),
        (["a: int", "a: int, dim: int"], ["a: int, dim: int = ..."]),
        (["dim: int = 0", "axis: int"], ["dim: int = 0, *, axis: int = ..."]),
        (
            ["size: Size, *, dtype: dtype", "*size: int, dtype: dtype"],
            ["size: Size | int, *sizes: int, dtype: dtype"],
        ),
        (["dim: int", "axis: int"],) * 2,
        (["a: Tensor", "a: Tensor, b: Tensor"],) * 2,
        (["high: int", "low: int, high: int"],) * 2,
    ],
)
def test_only_like_signatures_are_merged(given, expected):
    assert merged(signatures(*given)) == signatures(*expected)


def test_an_op_without_a_rule_is_left_alone():
    assert typed_view("def no_such_op(input: Tensor) -> Tensor: ...") == []


def test_an_existing_docstring_is_kept():
    text = 'def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:\n    "From torch."'
    assert {ast.get_docstring(each) for each in typed_view(text)} == {"From torch."}
