"""The rules of torch's ops, as plain Python: neither torch nor mypy is imported here."""

from typedtorch.rules.distributions import distribution_member, sample_value
from typedtorch.rules.engine import evaluate
from typedtorch.rules.fields import result_fields
from typedtorch.rules.forms import Form, form_of, has_rule, op_names, parameters
from typedtorch.rules.layers import (
    build_problem,
    evaluate_layer,
    has_layer_rule,
    layer_attributes,
    layer_form,
    layer_options,
)

__all__ = [
    "Form",
    "build_problem",
    "distribution_member",
    "evaluate",
    "evaluate_layer",
    "form_of",
    "has_layer_rule",
    "has_rule",
    "layer_attributes",
    "layer_form",
    "layer_options",
    "op_names",
    "parameters",
    "result_fields",
    "sample_value",
]
