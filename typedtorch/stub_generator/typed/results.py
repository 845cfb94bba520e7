"""The tensors inside a return annotation, and how to write that annotation with their dtypes."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from typedtorch.rules.promotion import is_one_kind
from typedtorch.rules.rule import join
from typedtorch.rules.values import Items, Many, TensorValue, Value
from typedtorch.stub_generator.typed.signatures import members

Outputs: TypeAlias = tuple[TensorValue, ...]


class Output(NamedTuple):
    """Type arguments, as source text."""

    dtype: str = "_t.Any"
    shape: str = ""

    def tensor(self) -> str:
        if self == Output():
            return "_t.Tensor"
        return f"_t.Tensor[{', '.join(filter(None, self))}]"


class ResultForm(NamedTuple):
    """`template` has a slot for each of `width` outputs; a variadic one repeats its only output."""

    template: str
    width: int = 1
    is_variadic: bool = False
    is_named_tuple: bool = False

    def outputs(self, result: Value) -> Outputs:
        values: Sequence[Value] = (result,)
        if isinstance(result, Many) and self.is_variadic:
            values = (result.element,)
        elif isinstance(result, Items) and result.items and self.template != "{}":
            values = (reduce(join, result.items),) if self.is_variadic else result.items
        if len(values) != self.width:
            return (TensorValue(),) * self.width
        return tuple(map(_as_stated, values))

    def annotation(self, outputs: Sequence[Output] = ()) -> str:
        outputs = outputs or [Output()] * self.width
        slots = (each.dtype if self.is_named_tuple else each.tensor() for each in outputs)
        return self.template.format(*slots)


def result_form(annotation: object, named_tuples: Mapping[str, int]) -> ResultForm | None:
    """Lists are left out: they are invariant, so a dtype there would refuse a later `append`."""
    if annotation in named_tuples:
        width = named_tuples[str(annotation)]
        return ResultForm(f"{annotation}[{_slots(width)}]", width, is_named_tuple=True)
    text = " | ".join(members(annotation))
    if re.fullmatch(r"tuple\[Tensor(, Tensor)+\]", text):
        return ResultForm(f"tuple[{_slots(text.count('Tensor'))}]", text.count("Tensor"))
    return {
        "Tensor": ResultForm("{}"),
        "tuple[Tensor, ...]": ResultForm("tuple[{}, ...]", is_variadic=True),
        "Iterator[Any]": ResultForm("_t.Iterator[{}]", is_variadic=True),
    }.get(text)


def _as_stated(value: Value) -> TensorValue:
    """No type stands for dtypes of several kinds."""
    if not isinstance(value, TensorValue):
        return TensorValue()
    return value if value.dtypes and is_one_kind(value.dtypes) else TensorValue(None, value.shape)


def _slots(width: int) -> str:
    return ", ".join(["{}"] * width)
