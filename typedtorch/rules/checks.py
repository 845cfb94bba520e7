"""Checks that several rules share: values that do not fit, and values that are silently lost."""

from math import isfinite
from typing import Final

from typedtorch.dtypes import BOOL, COMPLEX, FLOATS, INTS, DTypes
from typedtorch.rules.accepted import Accepted
from typedtorch.rules.arguments import Arguments, number_kinds
from typedtorch.rules.operands import agree
from typedtorch.rules.parts import Check
from typedtorch.rules.problems import name_dtypes, wrong_dtype
from typedtorch.rules.values import NONE, Items, Many, Scalar, Value

_NARROW_INTS: Final = frozenset({"uint8", "int8", "int16"})
_LARGEST_FLOAT16: Final = 65504


def stores(name: str) -> Check:
    """The argument is cast to the op's dtype without a word."""
    return lambda call, dtypes: warn_of_cast(call, name, call[name], dtypes)


def warn_of_cast(call: Arguments, name: str, value: Value, destination: DTypes) -> None:
    if isinstance(value, Items | Many):
        for item in value.items if isinstance(value, Items) else (value.element,):
            warn_of_cast(call, name, item, destination)
        return
    if value == NONE or not destination <= BOOL | INTS | FLOATS:
        return
    if isinstance(value, Scalar) and isinstance(value.value, float) and value.value.is_integer():
        return
    was_vague = call.is_vague
    source = call.dtypes_of(value)
    call.is_vague = was_vague
    if source <= COMPLEX:
        lost, repair = "the imaginary part", "make the tensor complex, or take `.real`"
    elif source <= FLOATS and destination <= INTS:
        lost, repair = "the fraction", "make the tensor a float one, or round first"
    else:
        return
    call.warn(
        f"{call.op} drops {lost}: {call.describe(name, value)} and is stored as "
        f"{name_dtypes(destination)}; {repair}"
    )


def may_wrap(call: Arguments, dtypes: DTypes) -> None:
    if dtypes <= _NARROW_INTS and not (dtypes == {"uint8"} and call.number("input") == 255):
        call.warn(
            f"{call.op} computes in {name_dtypes(dtypes)} and can wrap around; "
            "widen the tensor first with `.long()` or `.float()`"
        )


def fits(name: str) -> Check:
    """A Python number that must convert to the op's dtype."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        value = call.number(name)
        is_large = isinstance(value, float | int) and _LARGEST_FLOAT16 < abs(value) < 1e300
        if dtypes == {"float16"} and is_large:
            raise wrong_dtype(
                f"{call.op} cannot fit `{name}` into Float16; use `torch.finfo(x.dtype).min` "
                'or `float("-inf")`'
            )
        is_endless = isinstance(value, float) and not isfinite(value)
        if dtypes <= INTS and is_endless:
            raise wrong_dtype(
                f"{call.op} cannot fit {value} into {name_dtypes(dtypes)}; "
                "convert the tensor with `.float()`"
            )

    return check


def matching(names: str) -> Check:
    """Tensors that must have one dtype, though the result does not follow from it."""
    listed = tuple(names.split())

    def check(call: Arguments, dtypes: DTypes) -> None:
        was_vague = call.is_vague
        agree(call, call.operands(listed))
        call.is_vague = was_vague

    return check


def each(names: str, accepted: Accepted) -> Check:
    """Like `needs`, but for Python numbers too."""
    listed = tuple(names.split())

    def check(call: Arguments, dtypes: DTypes) -> None:
        for name, value in call.operands(listed):
            accepted.require(call, name, value)
            is_number = isinstance(value, Scalar) and number_kinds(value)
            if is_number and accepted.refuses(call.dtypes_of(value)):
                raise accepted.rejection(call, call.describe(name, value))

    return check
