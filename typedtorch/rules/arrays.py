"""Operators between a tensor and a NumPy array, which torch hands over to NumPy."""

from typing import Final

from typedtorch.dtypes import BOOL, COMPLEX, FLOATS, INTS, DTypeName
from typedtorch.rules.accepted import BOOL_OR_INT, IN_NUMPY, REAL
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.forms import Form
from typedtorch.rules.problems import Rejected
from typedtorch.rules.promotion import promote_types
from typedtorch.rules.shapes.axes import tidy
from typedtorch.rules.shapes.matching import Operand, broadcast
from typedtorch.rules.sizes import ANY_SHAPE
from typedtorch.rules.values import ArrayValue, Outcome, State, TensorValue, Value

_COMPARISONS: Final = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})
# NumPy, unlike torch, widens a float until it holds the integers that it meets.
_HELD_BY: Final = {"int16": "float32", "uint16": "float32"} | dict.fromkeys(
    ("int32", "uint32", "int64", "uint64"), "float64"
)
# These have no loop for bools, which then count as int8.
_NOT_LOGICAL: Final = ("floor_divide", "remainder", "pow", "bitwise_left", "bitwise_right")


def operate(form: Form, tensor: Value, array: ArrayValue) -> Outcome:
    """Even an augmented assignment makes a new tensor, of the promoted dtype."""
    if form.name in _COMPARISONS or not isinstance(tensor, TensorValue):
        return Outcome()
    call = Arguments(f"{form.title} with a NumPy array", {"input": tensor, "array": array}, State())
    try:
        IN_NUMPY.require(call, "input", tensor)
        if form.name.startswith("bitwise"):
            BOOL_OR_INT.require(call, "input", tensor)
            BOOL_OR_INT.require(call, "array", TensorValue(array.dtypes))
        if form.name in ("floor_divide", "remainder"):
            REAL.require(call, "input", tensor)
        both = [Operand("input", tensor.shape), Operand("array", array.shape)]
        shape = ANY_SHAPE if form.name == "matmul" else broadcast(call, both)
    except Rejected as rejected:
        return Outcome(problem=rejected.problem)
    held = (tensor.dtypes or frozenset()) & IN_NUMPY.dtypes
    found = {_result(form.name, left, right) for left in held for right in array.dtypes or ()}
    dtypes = frozenset(filter(None, found)) if found and None not in found else None
    return Outcome(TensorValue(dtypes, tidy(shape)))


def _result(name: str, left: DTypeName, right: DTypeName) -> DTypeName | None:
    if {left, right} & (FLOATS | COMPLEX):
        left, right = _HELD_BY.get(left, left), _HELD_BY.get(right, right)
    dtype = promote_types(left, right)
    if name == "true_divide" and dtype in BOOL | INTS:
        return "float64"
    if dtype in BOOL:
        # torch takes a boolean result back as uint8.
        return "int8" if name.startswith(_NOT_LOGICAL) else "uint8"
    return dtype
