"""What everyday NumPy returns, on NumPy 1.26 and 2.x alike. NumPy itself is not imported here."""

from typedtorch.rules.numpy.constants import numpy_constant
from typedtorch.rules.numpy.engine import NUMPY_ATTRIBUTES, evaluate_numpy, has_numpy_rule

__all__ = ["NUMPY_ATTRIBUTES", "evaluate_numpy", "has_numpy_rule", "numpy_constant"]
