"""One call of an op or a layer, as the models of devices, gradients and silent mistakes see it."""

from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.models.registry import words
from typedtorch.analysis.values.atoms import (
    NOTHING,
    UNKNOWN,
    Library,
    Repeated,
    Union,
    Unknown,
    Value,
    kinds_of,
)
from typedtorch.analysis.values.containers import ITERATOR, List
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.stand_ins import as_operand
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.rules import Form
from typedtorch.rules.devices import Need, needs

CASTS: Final = words("to type type_as float double half bfloat16 long int short byte")
COPIES: Final = words("cpu cuda contiguous detach clone data")
VIEWS: Final = words(
    "view reshape flatten squeeze unsqueeze permute transpose t T expand expand_as repeat"
)
_MOST_LEVELS: Final = 4


class Application:
    """`weights` are those of the layer, and `results` are the new tensors that came out."""

    def __init__(
        self, op: str, form: Form, arguments: Arguments, result: Value, weights: list[Tensor]
    ) -> None:
        self.op = op
        self.name = form.name.removesuffix("_") if form.name[:1] != "_" else form.name
        self.title = form.title
        self.section = form.overloads[0].section
        self.is_method = op.startswith("Tensor.")
        self.is_operator = form.is_operator
        self.is_reflected = form.is_reflected
        self.is_in_place = form.is_in_place or (op[-1] == "_" and op[-2] != "_")
        self.weights = weights
        self.layer: Instance | None = None
        leaves = [leaf for each in arguments for leaf in leaves_of(each)]
        self.tensors = [each for each in map(as_operand, leaves) if type(each) is Tensor] + weights
        self.arguments = arguments
        # Whether there may be a tensor among the operands that is not known as one.
        self.has_unknown = arguments.is_open or not all(map(_is_understood, leaves))
        self.results = [each for each in leaves_of(result) if type(each) is Tensor]
        self.is_factory = (
            self.section in ("Creation", "Random sampling")
            and not self.is_method
            and self.name not in ("complex", "polar", "Parameter")
            and not self.name.endswith("_like")
            and (self.section == "Creation" or self.name.startswith("rand"))
        )
        self.parameters = form.overloads[0].signature.positional

    def option(self, name: str) -> Value:
        """An argument of the function, or the same option of the layer."""
        if self.layer is None:
            position = self.parameters.index(name) if name in self.parameters else None
            return self.arguments.get(position, name)
        return self.layer.slots.get(name, UNKNOWN)

    @property
    def is_plain_data(self) -> bool:
        """Whether a factory's data are only numbers and arrays."""
        data = leaves_of(self.arguments.get(0, "data"))
        return all(kinds_of(each) or type(each) is Array for each in data)

    def bound_operands(self) -> list[tuple[Tensor, Need]]:
        """The tensors whose devices must agree."""
        given = self.arguments
        values = [*given.positional, *[given.more] * (given.more is not NOTHING)]
        values += given.keywords.values()
        are_tensors = tuple(type(each) is Tensor for each in values)
        *of_values, of_weights = needs(self.op, tuple(given.keywords), are_tensors)
        found = [
            (each, need)
            for value, need in zip(values, of_values, strict=True)
            for each in map(as_operand, leaves_of(value))
            if type(each) is Tensor
        ]
        found += ((each, of_weights) for each in self.weights)
        return [(each, need) for each, need in found if need is not Need.ANYWHERE]

    def label(self, tensor: Tensor) -> str:
        """What a message calls the operand."""
        if tensor in self.weights:
            return "the layer"
        for name, value in self.arguments.keywords.items():
            if tensor in map(as_operand, leaves_of(value)):
                return f"`{name}`"
        for at, value in enumerate(map(as_operand, self.arguments.positional)):
            if tensor in leaves_of(value) and self.is_operator:
                return "the other operand" if at else "one operand"
            if tensor in leaves_of(value) and at < len(self.parameters) and not self.weights[:at]:
                return f"`{self.parameters[at]}`" if value is tensor else "one of its tensors"
        return "an operand"


def leaves_of(value: Value, level: int = 0) -> list[Value]:
    if type(value) is List and value.kind != ITERATOR:
        value = value.items
    if level < _MOST_LEVELS and isinstance(value, tuple | Repeated):
        items = value if isinstance(value, tuple) else (value.element,)
        return [leaf for item in items for leaf in leaves_of(item, level + 1)]
    return [value]


def _is_understood(value: Value) -> bool:
    return not isinstance(value, Unknown | Union | List | Library | Instance)
