"""The sorts of argument that get an overload each, when one table of dtypes cannot say it all."""

from collections.abc import Iterator
from inspect import Parameter
from typing import Final, NamedTuple

from typedtorch.dtypes import FAMILIES, MARKERS, DTypeName
from typedtorch.rules.values import ArrayValue, Items, ScalarKind, TensorValue, Value
from typedtorch.stub_generator.typed.probing import accepted, number, number_kinds
from typedtorch.stub_generator.typed.tables import family_of

# Every case costs each call some time, so rarer dtypes count only as members of their family.
COMMON: Final[tuple[DTypeName, ...]] = (
    *("float32", "int64", "bool", "float64", "float16", "bfloat16", "int32", "uint8"),
    "complex64",
)
_TENSOR_LISTS: Final = {"list[Tensor]", "tuple[Tensor, ...]"}

# Checkers take the first overload that fits, and an unknown argument fits all. So this goes first.
UNKNOWN_OPERAND: Final = "_t.Tensor[_t.NoDType] | _t.SomeNumber"
UNKNOWN_NUMBER: Final = "_t.SomeNumber"


class Case(NamedTuple):
    """`wider` names the later case that takes these arguments if this one is left out.
    A case that `shields` a family is only needed before cases for that family's members.

    `witness` is the dtype of a list whose annotation holds a type variable. That variable stays
    at its default, the dtype's marker, unless an element of unknown type binds it.
    """

    name: str
    annotation: str
    value: Value
    wider: str | None = None
    shields: str | None = None
    witness: DTypeName | None = None


def takes_tensor_list(parameter: Parameter) -> bool:
    return accepted(parameter) == _TENSOR_LISTS


def cases_of(parameter: Parameter) -> list[Case]:
    if takes_tensor_list(parameter):
        return list(map(_tensor_list, COMMON))
    kinds = number_kinds(parameter)
    numbers = [
        Case(f"py {kind}", f"_t.{kind}", number(kind), wider and f"py {wider}")
        for kind, wider in zip(kinds, (*kinds[1:], None), strict=False)
    ]
    return [*numbers, *_tensors()] if "Tensor" in accepted(parameter) else numbers


def _tensors() -> Iterator[Case]:
    # SomeFloat is a Float32 too, so it must be caught first.
    for family, dtypes in FAMILIES.items():
        yield Case(family, f"_t.Tensor[_t.Some{family}]", TensorValue(dtypes), shields=family)
    for dtype in COMMON:
        value, marker = TensorValue(frozenset({dtype})), MARKERS[dtype]
        yield Case(marker, f"_t.Tensor[_t.{marker}]", value, wider=family_of(value.dtypes))
    for family, dtypes in FAMILIES.items():
        yield Case(family, f"_t.Tensor[_t.{family}]", TensorValue(dtypes))


def witness_of(dtype: DTypeName) -> str:
    return f"{MARKERS[dtype]}IfKnown"


def _tensor_list(dtype: DTypeName) -> Case:
    element = (
        f"_t.TensorOf[_t.Just[_t.{MARKERS[dtype]}]] | _t.Tensor[_t.NoDType[_t.{witness_of(dtype)}]]"
    )
    value = Items((TensorValue(frozenset({dtype})),) * 2)
    return Case(MARKERS[dtype], f"_t.ListOf[{element}]", value, witness=dtype)


def _nestings(item: str) -> list[str]:
    # An overload each: with two sequences in one union, pyright refuses `[[1.0, 2]]` altogether.
    return [f"{item} | _t.Sequence[{item}]", f"_t.Sequence[_t.Sequence[{item}]]"]


def unknown_data(*, with_literals: bool) -> list[str]:
    """Guards for data. They catch empty lists too, and NumPy's floats, which pass for Python's."""
    return ["_t.UnknownArray", *(_nestings("_t.UnknownItem") if with_literals else ())]


def literal_cases(dtypes: dict[ScalarKind, DTypeName]) -> Iterator[Case]:
    """Numbers, alone or in lists. `dtypes` tells what each kind of number becomes."""
    for kind, dtype in dtypes.items():
        for annotation in _nestings(f"_t.{kind} | _t.NoDType[_t.{witness_of(dtype)}]"):
            yield Case(f"py {kind}", annotation, Items((number(kind),)), witness=dtype)


def numpy_scalar(dtype: DTypeName) -> str:
    return f"_t.numpy.{dtype}{'_' if dtype == 'bool' else ''}"


def array_cases() -> Iterator[Case]:
    for dtype in COMMON:
        if dtype != "bfloat16":
            annotation = f"_t.NDArray[{numpy_scalar(dtype)}]"
            yield Case(MARKERS[dtype], annotation, ArrayValue(frozenset({dtype})))
