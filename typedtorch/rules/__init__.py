"""The rules of torch's ops, as plain Python: neither torch nor mypy is imported here."""

from typedtorch.rules.engine import evaluate
from typedtorch.rules.forms import has_rule, op_names, parameters

__all__ = ["evaluate", "has_rule", "op_names", "parameters"]
