"""Asks the rule table what one of torch's signatures returns for chosen arguments."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, Signature
from typing import Final, TypeAlias

from typedtorch.dtypes import ALL, COMPLEX, LEGACY_CLASSES, DTypeName
from typedtorch.rules import evaluate
from typedtorch.rules.values import (
    DEVICE,
    NONE,
    UNKNOWN,
    Call,
    DTypeValue,
    Many,
    Scalar,
    ScalarKind,
    TensorValue,
    Text,
    Value,
)
from typedtorch.stub_generator.typed.results import Outputs, ResultForm
from typedtorch.stub_generator.typed.signatures import is_optional, members

Given: TypeAlias = Mapping[str, Value]

# The dtypes that programs use. They are enough to tell whether a parameter matters.
COMMON: Final[tuple[DTypeName, ...]] = (
    *("float32", "int64", "bool", "float64", "float16", "bfloat16", "int32", "uint8"),
    "complex64",
)
# Rules leave open whether most ops run on these. Like an error, that suits any signature.
EXOTIC: Final = ALL - set(LEGACY_CLASSES.values()) - COMPLEX
# An annotation may state sizes, so a result shares its operand's shape type only if it keeps these.
_SHAPES: Final = ((2, 3), (2, 3, 5, 7), (2, 1, 3), (3, 3), (5,), ())

KINDS: Final[tuple[ScalarKind, ...]] = ("bool", "int", "float", "complex")
# How many of KINDS an annotation takes.
_KINDS_TAKEN: Final = {
    "bool": 1,
    **dict.fromkeys(("int", "SymInt", "SupportsIndex"), 2),
    **dict.fromkeys(("float", "SymFloat", "SupportsFloat", "Number"), 3),
    "complex": 4,
}


def number(*kinds: ScalarKind) -> Scalar:
    return Scalar(frozenset(kinds))


_WIDEST: Final[list[tuple[set[str], Value]]] = [
    ({"Tensor"}, TensorValue()),
    ({"dtype"}, DTypeValue()),
    ({"str"}, Text()),
    *(({f"Literal[{flag}]"}, Scalar(frozenset({"bool"}), flag)) for flag in (False, True)),
    ({"DeviceLikeType"}, DEVICE),
    ({"int", "SymInt", "SupportsIndex"}, number("int")),
    ({"size", "symsize", "Size", "Sequence[int | SymInt]"}, Many(number("int"))),
]


def accepted(parameter: Parameter) -> frozenset[str]:
    if parameter.name == "self" and parameter.annotation is Parameter.empty:
        return frozenset({"Tensor"})
    return members(parameter.annotation) - {"None"}


def number_kinds(parameter: Parameter) -> tuple[ScalarKind, ...]:
    return KINDS[: max((_KINDS_TAKEN.get(name, 0) for name in accepted(parameter)), default=0)]


def operand_values(parameter: Parameter) -> list[Value]:
    """Together, these stand for every argument that the annotation admits, None aside."""
    names = accepted(parameter)
    if "Tensor" in names and names - {"Tensor"} <= _KINDS_TAKEN.keys() and len(names) > 1:
        return [TensorValue(), number(*number_kinds(parameter))]
    return [widest(parameter)]


def widest(parameter: Parameter) -> Value:
    """A value that stands for every argument that the annotation admits, None aside."""
    names = accepted(parameter)
    for covered, value in _WIDEST:
        if names <= covered:
            return value
    return number(*number_kinds(parameter)) if names <= _KINDS_TAKEN.keys() else UNKNOWN


def _default(parameter: Parameter) -> Value:
    match ast.parse(parameter.default, mode="eval").body:
        case ast.Constant(None):
            return NONE
        case ast.Constant(str(text)):
            return Text(text)
        case ast.Constant(bool() | int() | float() as value):
            return Scalar(frozenset(k for k in KINDS if k == type(value).__name__), value)
    return widest(parameter)


def outcome(op: str, call: Call) -> Value | None:
    """None if the call raises."""
    found = evaluate(op, call)
    return None if found.problem and found.problem.code != "torch-lossy" else found.result


@dataclass(frozen=True)
class Probe:
    op: str
    signature: Signature
    form: ResultForm

    @cached_property
    def parameters(self) -> list[Parameter]:
        return list(self.signature.parameters.values())

    def outputs(self, given: Given) -> Outputs | None:
        """Other required arguments are as wide as can be. None if the call raises."""
        passed = [each for each in self.parameters if each.name in given or not is_optional(each)]
        # Rules name some parameters in their own way, so whatever can goes by position.
        positional = [each for each in self.parameters if each.kind < each.KEYWORD_ONLY]
        last = max((at for at, each in enumerate(positional) if each in passed), default=-1)
        args = tuple(
            given.get(each.name) or (widest(each) if each in passed else _default(each))
            for each in positional[: last + 1]
        )
        kwargs = tuple(
            (each.name, given.get(each.name) or widest(each))
            for each in passed
            if each.kind == each.KEYWORD_ONLY
        )
        result = outcome(self.op, Call(args, kwargs))
        return None if result is None else self.form.outputs(result)

    def keeps_shape(self, subject: str, calls: Sequence[Given], at: int) -> bool:
        """Whether an output has the shape of the parameter `subject` in all calls that run."""
        found = (
            (shape, self.outputs({**given, subject: TensorValue(None, shape)}))
            for given in calls
            for shape in _SHAPES
        )
        return {outputs[at].shape == shape for shape, outputs in found if outputs} == {True}
