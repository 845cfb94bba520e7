"""Result rules: from the dtype that an op computes in to the dtype that it returns."""

from collections.abc import Mapping
from typing import Final

from typedtorch.dtypes import ALL, BOOL, COMPLEX, INTS, DTypeName, DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Part, Result, labelled
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.promotion import HALVES, REAL_PART, as_complex

_INTEGRAL: Final = BOOL | INTS


def fixed(*dtypes: DTypeName) -> Result:
    result = frozenset(dtypes)
    return Part(name_dtypes(result), lambda call, dtypes: result)


def mapped(label: str, changes: Mapping[DTypeName, DTypeName]) -> Result:
    return Part(label, lambda call, dtypes: frozenset(changes.get(each, each) for each in dtypes))


def chained(first: Result, second: Result) -> Result:
    return Part(
        second.label if first.label == "same" else f"{first.label}, {second.label}",
        lambda call, dtypes: second.apply(call, first.apply(call, dtypes)),
    )


def any_of(first: Result, second: Result) -> Result:
    """For results that depend on the device or on sizes."""
    return Part(
        f"{first.label} or {second.label}",
        lambda call, dtypes: first.apply(call, dtypes) | second.apply(call, dtypes),
    )


@labelled("same")
def same(call: Arguments, dtypes: DTypes) -> DTypes:
    return dtypes


@labelled("unknown")
def unknown(call: Arguments, dtypes: DTypes) -> DTypes:
    return ALL


@labelled("floated")
def floated(call: Arguments, dtypes: DTypes) -> DTypes:
    """Bools and integers become the default float, as in `sin` and `/`."""
    if dtypes.isdisjoint(_INTEGRAL):
        return dtypes
    return dtypes - _INTEGRAL | call.state.default_dtypes


@labelled("summed")
def summed(call: Arguments, dtypes: DTypes) -> DTypes:
    """Bools and integers add up in int64, unless `dtype=` says otherwise."""
    if call.is_given("dtype") is not False or dtypes.isdisjoint(_INTEGRAL):
        return dtypes
    return dtypes - _INTEGRAL | {"int64"}


@labelled("same")
def of_a_product(call: Arguments, dtypes: DTypes) -> DTypes:
    """The op ends in a matrix product, which autocast may narrow."""
    return dtypes | HALVES if call.state.autocast and "float32" in dtypes else dtypes


@labelled("Int64, or Int32 with `out_int32`")
def positions(call: Arguments, dtypes: DTypes) -> DTypes:
    narrow = call.flag("out_int32")
    return frozenset({"int32", "int64"} if narrow is None else {"int32" if narrow else "int64"})


boolean: Final = fixed("bool")
int32: Final = fixed("int32")
int64: Final = fixed("int64")
real: Final = mapped("real", REAL_PART)
floated_real: Final = chained(floated, real)
bool_to_int64: Final = mapped("same, Bool to Int64", {"bool": "int64"})
# The statistics that a normalisation saves.
statistics: Final = any_of(same, mapped("Float32 for halves", dict.fromkeys(HALVES, "float32")))


@labelled("complex")
def complexified(call: Arguments, dtypes: DTypes) -> DTypes:
    reached = (as_complex(each, call.state) for each in floated.apply(call, dtypes))
    return frozenset(filter(None, reached)) or COMPLEX
