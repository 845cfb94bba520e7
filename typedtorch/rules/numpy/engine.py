"""Finds the rule of a name and applies it to a call."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Final

from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.rule import RULES, Rule
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.problems import Rejected
from typedtorch.rules.values import UNKNOWN, ArrayValue, Call, Value

NUMPY_ATTRIBUTES: Final = frozenset({"T", "dtype", "imag", "ndim", "real", "shape", "size"})

_TABLES: Final = (
    *("creation", "conversion", "sampling", "pointwise", "operators", "reduction"),
    *("indexing", "shaping", "joining", "sorting", "linalg"),
)


@cache
def rules() -> dict[str, Rule]:
    """The tables load on first use."""
    for table in _TABLES:
        import_module(f"typedtorch.rules.numpy.tables.{table}")
    return RULES


def has_numpy_rule(name: str) -> bool:
    return name in rules()


@lru_cache(maxsize=1 << 14)
def evaluate_numpy(name: str, call: Call) -> Value:
    """What a call returns if it does not raise; UNKNOWN for any call that no rule describes.

    Names are as in "numpy.zeros", "numpy.random.rand", "Generator.normal" and "ndarray.astype".
    An array's methods, attributes and operators take the array first; generators are left out.
    """
    rule = rules().get(name)
    if rule is None:
        return UNKNOWN
    is_method = name.startswith("ndarray.")
    if is_method and not (call.args and isinstance(call.args[0], ArrayValue)):
        return UNKNOWN
    signature = rule.signature
    if call.is_open and (call.starred is None or not signature.variadic):
        return UNKNOWN
    values = signature.bind(call)
    if values is None or any(keyword not in signature.names for keyword, _ in call.kwargs):
        return UNKNOWN
    try:
        return rule.apply(NumpyArguments(name, values, call))
    except (Rejected, Unsupported):
        return UNKNOWN
