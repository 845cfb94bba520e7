"""Exact promotion for binary operators: an overload for each sort of right operand."""

from collections.abc import Iterator
from inspect import Parameter, Signature
from typing import NamedTuple

from typedtorch.dtypes import FAMILIES, MARKERS
from typedtorch.rules.values import TensorValue, Value
from typedtorch.stub_generator.typed.probing import COMMON, Probe, accepted, number, number_kinds
from typedtorch.stub_generator.typed.results import Output
from typedtorch.stub_generator.typed.signatures import annotated, returning
from typedtorch.stub_generator.typed.tables import (
    ANY,
    ROWS,
    Cells,
    Tables,
    dtype_cells,
    family_of,
    is_identity,
    marker_for,
)


class _Case(NamedTuple):
    """`wider` names the later case that takes these operands if this one is left out.
    A case that `shields` a family is only needed before cases for that family's members.
    """

    name: str
    annotation: str
    value: Value
    wider: str | None = None
    shields: str | None = None


def _cases(other: Parameter) -> Iterator[_Case]:
    kinds = number_kinds(other)
    for kind, wider in zip(kinds, (*kinds[1:], None), strict=False):
        yield _Case(f"py {kind}", f"_t.{kind}", number(kind), wider and f"py {wider}")
    if "Tensor" not in accepted(other):
        return
    # SomeFloat is a Float32 too, so it must be caught first.
    for family, dtypes in FAMILIES.items():
        yield _Case(family, f"_t.Tensor[_t.Some{family}]", TensorValue(dtypes), shields=family)
    # Every case costs each call some time, so rarer dtypes count only as members of their family.
    for dtype in COMMON:
        value, marker = TensorValue(frozenset({dtype})), MARKERS[dtype]
        yield _Case(marker, f"_t.Tensor[_t.{marker}]", value, wider=family_of(value.dtypes))
    for family, dtypes in FAMILIES.items():
        yield _Case(family, f"_t.Tensor[_t.{family}]", TensorValue(dtypes))


def _result(probe: Probe, case: _Case) -> str | Cells | None:
    """A type that never changes, or a table for the left operand. None if the case raises."""
    left, right = probe.signature.parameters
    unknown = probe.outputs({left: TensorValue(), right: case.value})
    if unknown is None or len(unknown[0].dtypes or ()) == 1:
        return marker_for(unknown[0].dtypes) if unknown else None
    rows = {row: probe.outputs({left: TensorValue(ROWS[row]), right: case.value}) for row in ROWS}
    family = case.name if case.name in FAMILIES else None
    cells = dtype_cells({row: each[0].dtypes for row, each in rows.items() if each}, family)
    return cells if set(cells.values()) - {ANY} else ANY


def _needed(probe: Probe) -> list[tuple[_Case, str | Cells]]:
    """A case that adds nothing to a wider one is left out."""
    cases = _cases(probe.parameters[1])
    found = [(case, result) for case in cases if (result := _result(probe, case))]
    results = {case.name: result for case, result in found}

    def is_redundant(case: _Case, own: str | Cells) -> bool:
        wider = results.get(case.wider or "")
        if isinstance(own, dict) and isinstance(wider, dict):
            return own.items() <= wider.items()
        return own == wider

    kept = [(case, result) for case, result in found if not is_redundant(case, result)]
    refined = {None, *(case.wider for case, _ in kept)}
    return [(case, result) for case, result in kept if case.shields in refined]


def _typed(probe: Probe, case: _Case, result: str | Cells, tables: Tables) -> Signature:
    left, right = probe.signature.parameters
    annotations = {right: case.annotation}
    is_shaped = probe.keeps_shape(left, [{right: case.value}], 0)
    output = Output(result if isinstance(result, str) else "_t.DType_co", "_t.Shape_co" * is_shaped)
    if isinstance(result, dict) and not is_identity(result):
        protocol = tables.protocol(result, f"{probe.op.rpartition('.')[2]} {case.name}")
        annotations[left] = f"_t.TensorOf[_t.{protocol}[_t.DTypeT]{', _t.ShapeT' * is_shaped}]"
        output = Output("_t.DTypeT", "_t.ShapeT" * is_shaped)
    return returning(annotated(probe.signature, annotations), output.tensor())


def operator_overloads(probe: Probe, tables: Tables) -> list[Signature]:
    # Checkers take the first overload that fits, and an unknown operand fits all.
    unknown = {probe.parameters[1].name: "_t.Tensor[_t.NoDType] | _t.SomeNumber"}
    typed = [_typed(probe, case, result, tables) for case, result in _needed(probe)]
    return [annotated(probe.signature, unknown), *typed, probe.signature]
