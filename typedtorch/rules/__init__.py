"""The rules of torch's ops, as plain Python: neither torch nor mypy is imported here."""

from typedtorch.rules.distributions import sample_value
from typedtorch.rules.engine import evaluate
from typedtorch.rules.forms import has_rule, op_names, parameters
from typedtorch.rules.layers import evaluate_layer, has_layer_rule

__all__ = [
    "evaluate",
    "evaluate_layer",
    "has_layer_rule",
    "has_rule",
    "op_names",
    "parameters",
    "sample_value",
]
