"""The sets of dtypes that ops accept, on CPU or on CUDA.

A set takes in whole families, so a rare dtype such as float8 is given the benefit of the doubt.
"""

from typing import Final, NamedTuple

from typedtorch.dtypes import ALL, BOOL, COMPLEX, FLOATS, INTS, DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.problems import Rejected, wrong_dtype
from typedtorch.rules.promotion import HALVES, OPAQUE, QUANTIZED
from typedtorch.rules.values import State, TensorValue, Value

_TO_FLOAT: Final = "convert it with `.float()`"
_TO_LONG: Final = "convert it with `.long()`"
_TO_BOOL: Final = "convert it with `.bool()`"
_TO_REAL: Final = "take `.real` or `.abs()` first"


class Accepted(NamedTuple):
    label: str
    dtypes: DTypes
    repair: str = _TO_FLOAT
    # Accepted too since torch 2.14.
    lately: DTypes = frozenset()

    def plus(self, label: str, *dtypes: str) -> "Accepted":
        return self._replace(label=label, dtypes=self.dtypes.union(dtypes))

    def repaired_by(self, repair: str) -> "Accepted":
        return self._replace(repair=repair)

    def or_quantized(self) -> "Accepted":
        return self.plus(self.label, *QUANTIZED)

    def or_lately(self, *dtypes: str) -> "Accepted":
        return self._replace(lately=frozenset(dtypes))

    def under(self, state: State) -> "Accepted":
        is_wider = self.lately and state.torch_version >= (2, 14)
        return self.plus(self.label, *self.lately) if is_wider else self

    def refuses(self, dtypes: DTypes) -> bool:
        # A result that an unknown operand leaves open is hardly ever a quantised one.
        is_plain = dtypes.isdisjoint(OPAQUE) or dtypes > OPAQUE
        return bool(dtypes) and dtypes.isdisjoint(self.dtypes) and is_plain

    def rejection(self, call: Arguments, culprit: str, held: DTypes = ALL) -> Rejected:
        """Converting a complex tensor would drop half of it, so that has its own repair."""
        repair = _TO_REAL if held <= COMPLEX and self.repair == _TO_FLOAT else self.repair
        return wrong_dtype(f"{call.op} needs {self.label}, but {culprit}; {repair}")

    def require(self, call: Arguments, name: str, value: Value) -> None:
        dtypes = value.dtypes if isinstance(value, TensorValue) else None
        if dtypes and self.under(call.state).refuses(dtypes):
            raise self.rejection(call, call.describe(name, value), dtypes)


def _exactly(label: str, dtypes: str, repair: str) -> Accepted:
    return Accepted(label, frozenset(dtypes.split()), repair)


ANY: Final = Accepted("any dtype", ALL)
NOT_BOOL: Final = Accepted("a dtype other than Bool", ALL - BOOL, f"{_TO_LONG} or `.float()`")
REAL: Final = Accepted("a real dtype", ALL - COMPLEX, _TO_REAL)
INT_OR_FLOAT: Final = Accepted("Int or Float", INTS | FLOATS | OPAQUE, f"{_TO_LONG} or `.float()`")
FLOAT: Final = Accepted("Float", FLOATS)
FLOAT_OR_COMPLEX: Final = Accepted("Float or Complex", FLOATS | COMPLEX)
FLOAT_OR_INT64: Final = FLOAT.plus("Float or Int64", "int64")
TRAINABLE: Final = Accepted(
    "Float or Complex to track gradients",
    FLOAT_OR_COMPLEX.dtypes,
    "make it a float, or pass `requires_grad=False`",
)
ONLY_COMPLEX: Final = Accepted(
    "Complex", COMPLEX, "build one with `torch.complex` or `torch.view_as_complex`"
)
INT: Final = Accepted("Int", INTS, _TO_LONG)
BOOL_OR_INT: Final = Accepted("Bool or Int", BOOL | INTS, f"{_TO_BOOL} or `.long()`")

NOT_BFLOAT16: Final = Accepted("a dtype other than BFloat16", ALL - {"bfloat16"}).or_lately(
    "bfloat16"
)
FULL_FLOAT: Final = _exactly("Float32 or Float64", "float32 float64", _TO_FLOAT)
FULL_WIDTH: Final = FULL_FLOAT.plus("Float32, Float64 or Complex", "complex64", "complex128")
FULL_WIDTH_REAL: Final = Accepted("Bool, Int, Float32 or Float64", REAL.dtypes - HALVES)
IN_NUMPY: Final = Accepted(
    "a dtype that NumPy has",
    (BOOL | FULL_WIDTH.dtypes | {"float16"})
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
)

INDEX: Final = _exactly("Int64 or Int32 indices", "int64 int32", _TO_LONG)
LONG_INDEX: Final = _exactly("Int64 indices", "int64", _TO_LONG)
PIVOTS: Final = _exactly("Int32 pivots", "int32", "convert it with `.int()`")
MASK: Final = _exactly("a Bool mask", "bool", _TO_BOOL)
ATTENTION_MASK: Final = Accepted("a Bool or Float mask", BOOL | FLOATS, _TO_BOOL)
CONDITION: Final = _exactly("a Bool condition", "bool uint8", _TO_BOOL)
CLASSES: Final = _exactly("Int64 class indices", "int64 uint8", _TO_LONG)
