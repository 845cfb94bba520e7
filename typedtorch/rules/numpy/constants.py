"""The attributes of `numpy` that are values."""

import math
from typing import Final

from typedtorch.rules.numpy.dtypes import SCALAR_TYPES
from typedtorch.rules.values import NONE, DTypeValue, Scalar, Value

_FLOATS: Final = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}

CONSTANTS: Final[dict[str, Value]] = {
    "numpy.newaxis": NONE,
    **{f"numpy.{name}": Scalar(frozenset({"float"}), number) for name, number in _FLOATS.items()},
    **{f"numpy.{name}": DTypeValue(dtypes) for name, dtypes in SCALAR_TYPES.items()},
}


def numpy_constant(name: str) -> Value | None:
    """The value of a name such as "numpy.pi" or "numpy.float32"."""
    return CONSTANTS.get(name)
