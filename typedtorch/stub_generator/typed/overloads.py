"""Turns one of torch's signatures into typed ones that, together, take exactly the same calls."""

from collections.abc import Iterator
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Final, NamedTuple

from typedtorch.dtypes import FAMILIES
from typedtorch.rules.values import TensorValue
from typedtorch.stub_generator.typed import cases
from typedtorch.stub_generator.typed.cases import Case
from typedtorch.stub_generator.typed.plans import Plan, best_plan
from typedtorch.stub_generator.typed.probing import KINDS, Probe, accepted, number, number_kinds
from typedtorch.stub_generator.typed.results import Output
from typedtorch.stub_generator.typed.signatures import (
    annotated,
    is_optional,
    members,
    requiring,
    returning,
    without,
)
from typedtorch.stub_generator.typed.tables import (
    ANY,
    ROWS,
    Cells,
    Tables,
    dtype_cells,
    is_identity,
    marker_for,
)

_FROM_LITERALS: Final = {"torch.tensor", "torch.as_tensor", "torch.asarray"}
_FROM_ARRAYS: Final = {*_FROM_LITERALS, "torch.from_numpy"}

# An annotation also refuses a union with one bad member, and a branch that a test of the dtype
# guards. So stubs leave bad operands to the plugin, except for these.
_CHECKS_INPUT: Final = {"torch.multinomial", "Tensor.multinomial"}


class _Column(NamedTuple):
    """For each output of one case: a type that never changes, or a table for the subject."""

    case: Case | None
    outputs: list[str | Cells]


def untyped(probe: Probe, signature: Signature) -> Signature:
    # Slack here too: mypy answers a call that fits two overloads with Any unless they look alike.
    return returning(signature, probe.form.annotation())


def typed_overloads(probe: Probe, tables: Tables) -> list[Signature]:
    """Empty if the rule adds nothing to the signature."""
    if probe.op in _CHECKS_INPUT:
        probe = _with_checked_input(probe)
    dtype = probe.signature.parameters.get("dtype")
    if not (dtype and is_optional(dtype) and accepted(dtype) == {"dtype"}):
        return _overloads(probe, tables)
    # A variable that may be None, or `**options`, must not reach the overload without a dtype.
    passing = requiring(probe.signature, "dtype")
    found = []
    for signature in passing:
        exact = replace(probe, signature=annotated(signature, {"dtype": "_t.dtype"}))
        plan = Plan(exact, exact.signature.parameters["dtype"])
        if plan.exactness:
            found += _core(plan, _columns(plan), tables)
    omitting = without(probe.signature, ["dtype"])
    rest = _overloads(replace(probe, signature=omitting), tables)
    if not found and not rest:
        return []
    found += [untyped(probe, signature) for signature in passing]
    return found + (rest or [untyped(probe, omitting)])


def _with_checked_input(probe: Probe) -> Probe:
    first = probe.parameters[0].name
    runs = [name for name in FAMILIES if probe.outputs({first: TensorValue(FAMILIES[name])})]
    # `Tensor[DType]` says nothing against the call.
    families = " | ".join(f"_t.{name}" for name in runs)
    annotation = f"_t.Tensor[{families}] | _t.TensorOf[_t.Just[_t.DType]]"
    return replace(probe, signature=annotated(probe.signature, {first: annotation}))


def _overloads(probe: Probe, tables: Tables) -> list[Signature]:
    from_data = list(_from_data(probe, tables)) if probe.op in _FROM_ARRAYS else []
    plan = None if probe.op in _FROM_ARRAYS - _FROM_LITERALS else best_plan(probe)
    if plan is None:
        return from_data and [*from_data, untyped(probe, probe.signature)]
    signature = _reduced(plan)
    core = from_data + _core(plan, _columns(plan), tables)
    if plan.subject and [option.name for option in plan.overriding] == ["out"]:
        # This doubles as the fallback that mypy needs, which saves it a view of its own.
        return [*core, untyped(probe, probe.signature)]
    if from_data or plan.others or _narrows_subject(plan):
        core.append(untyped(probe, signature))
    passing = {
        option.name: [untyped(probe, each) for each in requiring(probe.signature, option.name)]
        for option in plan.overriding
    }
    # `**options` takes the first overload that fits, and may hold any of these. It is hardly ever
    # `out`, and editors show the first overload, so that one goes last.
    last = passing.pop("out", [])
    return [*(each for group in passing.values() for each in group), *core, *last]


def _narrows_subject(plan: Plan) -> bool:
    if plan.subject is None or _is_receiver(plan, plan.subject):
        return False
    return members(plan.subject.annotation) not in ({"Tensor"}, {"dtype"})


def _is_receiver(plan: Plan, parameter: Parameter) -> bool:
    return plan.probe.op.startswith("Tensor.") and parameter == plan.probe.parameters[0]


def _reduced(plan: Plan) -> Signature:
    return without(plan.probe.signature, [each.name for each in plan.overriding])


def _from_data(probe: Probe, tables: Tables) -> Iterator[Signature]:
    data = probe.parameters[0]
    plan = Plan(probe, None, (data,))
    found = list(cases.array_cases())
    if probe.op in _FROM_LITERALS:
        outputs = {kind: probe.outputs({data.name: number(kind)}) for kind in KINDS}
        dtypes = {kind: min(each[0].dtypes or ()) for kind, each in outputs.items() if each}
        found = [*cases.literal_cases(dtypes), *found]
    for guard in cases.unknown_data(with_literals=probe.op in _FROM_LITERALS):
        yield untyped(probe, annotated(_reduced(plan), {data.name: guard}))
    for column in filter(None, (_column(plan, case) for case in found)):
        yield _typed(plan, column, tables)


def _core(plan: Plan, columns: list[_Column], tables: Tables) -> list[Signature]:
    return [*_guards(plan), *(_typed(plan, column, tables) for column in columns)]


def _guards(plan: Plan) -> Iterator[Signature]:
    for other in plan.others:
        if cases.takes_tensor_list(other):
            continue
        guard = cases.UNKNOWN_OPERAND if "Tensor" in accepted(other) else cases.UNKNOWN_NUMBER
        if not number_kinds(other):
            guard = guard.partition(" | ")[0]
        signature = annotated(_reduced(plan), {other.name: guard})
        passing = requiring(signature, other.name) if is_optional(other) else [signature]
        yield from (untyped(plan.probe, each) for each in passing)


def _column(plan: Plan, case: Case | None) -> _Column | None:
    """None if the case always raises."""
    unknown = plan.outputs(plan.given(None, case))
    if unknown is None:
        return None
    outputs: list[str | Cells] = [marker_for(each.dtypes) for each in unknown]
    varying = [at for at, each in enumerate(unknown) if len(each.dtypes or ()) != 1]
    if plan.subject and varying:
        rows = {row: plan.outputs(plan.given(dtypes, case)) for row, dtypes in ROWS.items()}
        family = case.name if case and case.name in FAMILIES else None
        for at in varying:
            cells = dtype_cells(
                {row: each[at].dtypes for row, each in rows.items() if each}, family
            )
            outputs[at] = cells if set(cells.values()) - {ANY} else ANY
    return _Column(case, outputs)


def _columns(plan: Plan) -> list[_Column]:
    """A case that adds nothing to a wider one is left out."""
    found = [column for case in plan.cases if (column := _column(plan, case))]
    outputs = {column.case.name: column.outputs for column in found if column.case}

    def is_redundant(column: _Column) -> bool:
        wider = outputs.get(column.case.wider or "") if column.case else None
        return wider is not None and all(
            own.items() <= other.items()
            if isinstance(own, dict) and isinstance(other, dict)
            else own == other
            for own, other in zip(column.outputs, wider, strict=True)
        )

    kept = [column for column in found if not is_redundant(column)]
    refined = {None, *(column.case.wider for column in kept if column.case)}
    return [column for column in kept if not column.case or column.case.shields in refined]


def _typed(plan: Plan, column: _Column, tables: Tables) -> Signature:
    case, subject = column.case, plan.subject
    annotations = {each.name: _case_annotation(each, case) for each in plan.others if case}
    # A parameter has one annotation, so outputs that follow a second table stay unknown.
    table = next((each for each in column.outputs if isinstance(each, dict)), None)
    ranked = [at for at in range(plan.probe.form.width) if plan.keeps_rank(case, at)]
    variables = Output()
    if subject and (table or ranked):
        words = f"{plan.probe.op.rpartition('.')[2]} {case.name if case else ''}"
        protocol = tables.protocol(table, words) if table and not is_identity(table) else None
        annotation, variables = _subject_annotation(plan, subject, protocol, bool(ranked))
        annotations |= {subject.name: annotation} if annotation else {}
    outputs = []
    for at, output in enumerate(column.outputs):
        if case and case.witness and output == marker_for(frozenset({case.witness})):
            output = f"_t.{cases.witness_of(case.witness)}"
        dtype = output if isinstance(output, str) else variables.dtype if output == table else ANY
        outputs.append(Output(dtype, f"{variables.shape} | _t.Slack" if at in ranked else ""))
    return returning(annotated(_reduced(plan), annotations), plan.probe.form.annotation(outputs))


def _case_annotation(parameter: Parameter, case: Case) -> str:
    return case.annotation + (" | None" if "None" in members(parameter.annotation) else "")


def _subject_annotation(
    plan: Plan, subject: Parameter, protocol: str | None, is_ranked: bool
) -> tuple[str | None, Output]:
    """The subject's annotation, if it needs one, and the type variables that it binds."""
    if _is_receiver(plan, subject) and not protocol:
        return None, Output("_t.DType_co", "_t.Shape_co")
    dtype = f"_t.{protocol}[_t.R]" if protocol else "_t.D"
    variables = Output("_t.R" if protocol else "_t.D", "_t.Shape")
    if "dtype" in accepted(subject):
        return f"_t.dtype[{dtype}]", variables
    arguments = f"{dtype}, _t.Shape" if is_ranked else dtype
    # ty takes exponential time over nested calls if it can solve an argument in many overloads.
    # It does not solve a protocol inside `Tensor`, and leaves these results unknown instead.
    is_solved_by_ty = protocol and (_is_receiver(plan, subject) or not plan.others)
    return f"_t.{'TensorOf' if is_solved_by_ty else 'Tensor'}[{arguments}]", variables
