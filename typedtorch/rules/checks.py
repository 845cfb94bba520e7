"""Checks that several rules share: values that do not fit, and values that are silently lost."""

from typing import Final

from typedtorch.dtypes import BOOL, COMPLEX, FLOATS, INTS, DTypeName, DTypes
from typedtorch.rules.accepted import Accepted
from typedtorch.rules.arguments import Arguments, number_kinds
from typedtorch.rules.operands import agree
from typedtorch.rules.parts import Check
from typedtorch.rules.problems import name_dtypes, wrong_dtype
from typedtorch.rules.promotion import promote_types
from typedtorch.rules.values import NONE, Items, Many, Scalar, TensorValue, Value

_BYTES: Final = frozenset({"uint8"})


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
    if (
        isinstance(value, Scalar)
        and "complex" not in value.kinds
        and not _has_fraction(value.value)
    ):
        return
    was_vague = call.is_vague
    source = call.dtypes_of(value)
    call.is_vague = was_vague
    if source <= COMPLEX:
        lost, repair = "the imaginary part", "make the tensor complex, or take `.real`"
    elif isinstance(value, Scalar) and source <= FLOATS and destination <= INTS:
        lost, repair = (
            "the fraction",
            "make the tensor a float one, or convert the value first if this is meant",
        )
    else:
        return
    call.warn(
        f"{call.op} drops {lost}: {call.describe(name, value)} and is stored as "
        f"{name_dtypes(destination)}; {repair}"
    )


def _has_fraction(number: object) -> bool:
    return isinstance(number, float) and not number.is_integer()


def may_wrap(call: Arguments, dtypes: DTypes) -> None:
    # `1 - mask`, `255 - image` and `mask * 255` are idioms that stay in range.
    is_idiom = call.number("input") in (1, 255) or call.number("other") == 255
    if dtypes == _BYTES and not is_idiom:
        call.warn(
            f"{call.op} computes in {name_dtypes(dtypes)} and can wrap around; "
            "widen the tensor first with `.long()` or `.float()`"
        )


def fills(name: str) -> Check:
    """The argument is cast too, but a Python number must fit."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        value = call.number(name)
        is_imaginary = isinstance(value, complex) and value.imag != 0
        if value is not None and dtypes and not any(_fits(value, dtype) for dtype in dtypes):
            raise wrong_dtype(
                f"{call.op} cannot fit {value} into {name_dtypes(dtypes)}; "
                f"convert the tensor with `.{'cfloat' if is_imaginary else 'float'}()`"
            )
        warn_of_cast(call, name, call[name], dtypes)

    return check


def _fits(value: complex, dtype: DTypeName) -> bool:
    if isinstance(value, complex):
        return value.imag == 0 or dtype not in INTS | FLOATS
    if dtype not in INTS:
        return True
    # An unsigned dtype wraps negative ints around, but no negative float.
    if dtype[0] == "u" and isinstance(value, float) and value < 0:
        return False
    bits = int(dtype.lstrip("uint")) - (dtype[0] == "i")
    return bool(-(2**bits) - 1 < value < 2**bits)


def widens_input(call: Arguments, dtypes: DTypes) -> None:
    """The `dtype=` of a norm may not narrow its input."""
    source = call["input"]
    held = source.dtypes if isinstance(source, TensorValue) and call["dtype"] != NONE else None
    pairs = ((one, other) for one in held or () for other in dtypes)
    if held and held <= FLOATS and all(promote_types(*pair) != pair[1] for pair in pairs):
        raise wrong_dtype(
            f"{call.op} cannot narrow {name_dtypes(held)} to `dtype` {name_dtypes(dtypes)}; "
            "convert the result instead"
        )


def matching(names: str) -> Check:
    """Tensors that must have one dtype, though the result does not follow from it."""
    listed = tuple(names.split())

    def check(call: Arguments, dtypes: DTypes) -> None:
        was_vague = call.is_vague
        agree(call, call.operands(listed))
        call.is_vague = was_vague

    return check


def unless_zero_dim(accepted: Accepted) -> Check:
    """For ops that return a 0-dim input as it is, before they look for a kernel."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        if call.rank("input"):
            accepted.require(call, "input", call["input"])

    return check


def whole_numbers(names: str) -> Check:
    """Python numbers that scale a tensor, and so cannot be of a higher kind than it."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        for name in names.split():
            if dtypes <= BOOL | INTS and isinstance(call.number(name), float | complex):
                raise wrong_dtype(
                    f"{call.op} needs an int `{name}` for {name_dtypes(dtypes)} tensors; "
                    "convert them with `.float()`"
                )

    return check


def require_hidden_state(call: Arguments, dtypes: DTypes) -> None:
    """The first state has the input's dtype. An LSTM's second meets no weights, and is promoted."""
    agree(call, list(call.operands(("input", "hx")))[:2])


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
