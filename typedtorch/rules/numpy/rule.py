"""How the tables state a rule."""

from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias

from typedtorch.rules.arguments import Signature
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.values import Value

Apply: TypeAlias = Callable[[NumpyArguments], Value]


class Rule(NamedTuple):
    signature: Signature
    apply: Apply


RULES: Final[dict[str, Rule]] = {}


def define(names: str, parameters: str, apply: Apply) -> None:
    """State the rule of `names`, where "sum" is `numpy.sum` and ".sum" is `ndarray.sum`.

    A call that passes a parameter which is not listed, such as `out`, has an unknown result.
    """
    stated = Rule(Signature(parameters), apply)
    for name in names.split():
        owner = "ndarray" if name[0] == "." else "" if name[0].isupper() else "numpy."
        RULES[owner + name] = stated


def rule(names: str, parameters: str) -> Callable[[Apply], Apply]:
    """`define`, as a decorator."""

    def register(apply: Apply) -> Apply:
        define(names, parameters, apply)
        return apply

    return register
