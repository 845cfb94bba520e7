"""The generator's own steps."""

import ast
from inspect import Parameter, Signature

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from typedtorch.stub_generator.typed.layout import parse
from typedtorch.stub_generator.typed.ops import op_views
from typedtorch.stub_generator.typed.signatures import requiring, without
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
    omitting = binds(without(signature, [name]), *call)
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
    ("name", "result"), [("relu", "_t.D"), ("argmax", "_t.Int64"), ("exp", "_t.R")]
)
def test_a_unary_op_keeps_one_signature(name, result):
    (function,) = typed_view(f"def {name}(input: Tensor) -> Tensor: ...")
    assert ast.unparse(function.returns).startswith(f"_t.Tensor[{result}")


def test_an_op_without_a_rule_is_left_alone():
    assert typed_view("def no_such_op(input: Tensor) -> Tensor: ...") == []


def test_an_existing_docstring_is_kept():
    text = 'def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:\n    "From torch."'
    assert {ast.get_docstring(each) for each in typed_view(text)} == {"From torch."}
