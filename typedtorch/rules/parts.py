"""The pieces that a rule is made of. Each has a label, which the reference page prints."""

from collections.abc import Callable
from typing import Generic, TypeAlias, TypeVar

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.sizes import Shape

Function = TypeVar("Function")
Function_co = TypeVar("Function_co", covariant=True)


class Part(Generic[Function_co]):
    def __init__(self, label: str, apply: Function_co) -> None:
        self.label = label
        self.apply = apply


def labelled(label: str) -> Callable[[Function], Part[Function]]:
    return lambda apply: Part(label, apply)


# Finds the dtype that the op computes in.
Operands: TypeAlias = Part[Callable[[Arguments], DTypes]]
# Maps that dtype to the result's.
Result: TypeAlias = Part[Callable[[Arguments, DTypes], DTypes]]
# Finds the result's shape.
ShapeRule: TypeAlias = Part[Callable[[Arguments], Shape]]
# Finds the shapes in a tuple of results: a list if their number is known, or else one for all.
Pieces: TypeAlias = Part[Callable[[Arguments], Shape | list[Shape]]]
# Says whether an overload applies; None for maybe.
Condition: TypeAlias = Part[Callable[[Arguments], bool | None]]
# Rejects the call or warns about it, given the dtype that the op computes in.
Check: TypeAlias = Callable[[Arguments, DTypes], None]
