"""Finds what is simple to say of a result: its dtype is fixed, or is that of one operand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from typing import Final, TypeAlias

from typedtorch.dtypes import ALL, BOOL, COMPLEX, FLOATS, INTS, DTypeName, DTypes
from typedtorch.rules.values import DTypeValue, TensorValue, Value
from typedtorch.stub_generator.typed.probing import (
    COMMON,
    EXOTIC,
    KINDS,
    Given,
    Probe,
    accepted,
    number,
    number_kinds,
    operand_values,
)
from typedtorch.stub_generator.typed.signatures import is_optional, members

# Type variable -> its bound, the widest first.
BOUNDS: Final[dict[str, DTypes]] = {
    "DTypeT": ALL,
    "RealT": FLOATS | INTS | BOOL,
    "FloatOrComplexT": FLOATS | COMPLEX,
    "FloatT": FLOATS,
    "BoolT": BOOL,
}
KEPT: Final = "kept"
# For each output: its dtype, KEPT for the subject's, or None if there is nothing to say.
Results: TypeAlias = tuple[DTypeName | None, ...]

_NOTHING: Final[Given] = {}
_NUMBERS: Final[Given] = {"float": number(*KINDS[:3]), "int": number(*KINDS[:2])}


@dataclass(frozen=True)
class Claim:
    """The `results` hold if the `subject` has a dtype within the bound of `variable`, and the
    parameters in `narrowed` get only "float", "int" or their default. `calls` stand for such calls.
    """

    probe: Probe
    subject: Parameter | None
    variable: str
    results: Results
    narrowed: Mapping[str, str]
    calls: Sequence[Given]

    @property
    def covers_every_call(self) -> bool:
        return not self.narrowed and BOUNDS[self.variable] == ALL

    def results_for(self, dtypes: DTypes) -> Results:
        """The fixed dtypes that the same calls give for other dtypes of the subject."""
        return _results(self.probe, self.subject, dtypes, self.calls, may_keep=False)


def _results(
    probe: Probe,
    subject: Parameter | None,
    dtypes: DTypes,
    calls: Iterable[Given],
    *,
    may_keep: bool = True,
) -> Results:
    """What holds in every call that runs. Empty if none runs."""
    rows = []
    for given in calls:
        for dtype in sorted(dtypes) if subject else [""]:
            outputs = probe.outputs({**given, **_passing(subject, dtype)})
            if outputs and (dtype not in EXOTIC or all(each.dtypes for each in outputs)):
                rows.append([(dtype, each.dtypes or ALL) for each in outputs])
    return tuple(_agreement(column, may_keep) for column in zip(*rows, strict=True))


def _passing(subject: Parameter | None, dtype: DTypeName) -> Given:
    if subject is None:
        return {}
    kind = DTypeValue if "dtype" in accepted(subject) else TensorValue
    return {subject.name: kind(frozenset({dtype}))}


def _agreement(column: Sequence[tuple[DTypeName, DTypes]], may_keep: bool) -> DTypeName | None:
    if may_keep and all(result == {given} for given, result in column):
        return KEPT
    seen = frozenset().union(*(result for _, result in column))
    return min(seen) if len(seen) == 1 else None


def _is_operand(parameter: Parameter) -> bool:
    return "float" in number_kinds(parameter)


def _choices(parameter: Parameter) -> Iterator[tuple[str, list[Value]]]:
    """What a parameter may be narrowed to, the widest first, with values that stand for it."""
    yield "", operand_values(parameter)
    if _is_operand(parameter):
        yield from ((name, [value]) for name, value in _NUMBERS.items())
    elif is_optional(parameter) and "None" in members(parameter.annotation):
        yield "None", []
    elif parameter.default in ("False", "True"):
        yield f"Literal[{parameter.default}]", []


def _claim(
    probe: Probe,
    subject: Parameter | None = None,
    variable: str = "DTypeT",
    fixed: Results = (),
    pinned: Given = _NOTHING,
) -> Claim | None:
    """Starts from the narrowest call, and widens each parameter as far as the results hold.

    `fixed` are the results that hold whatever the subject is. `pinned` arguments do not vary.
    """
    others = [each for each in probe.parameters if each != subject and each.name not in pinned]
    operands = [each for each in others if _is_operand(each) and not is_optional(each)]
    required: Sequence[Given] = [{**pinned, **{each.name: _NUMBERS["int"] for each in operands}}]
    common = BOUNDS[variable].intersection(COMMON)

    def results_of(calls: Sequence[Given], dtypes: DTypes = common) -> Results:
        found = _results(probe, subject, dtypes, calls)
        if not subject:
            return found
        # A tensor of unknown dtype takes this overload too, so only `fixed` dtypes may be named.
        pairs = zip(fixed, found, strict=False)
        return tuple(always or (KEPT if each == KEPT else None) for always, each in pairs)

    # The common dtypes rule most claims out, and are quicker.
    for dtypes in (common, BOUNDS[variable]):
        results = results_of(required, dtypes)
        if not (KEPT in results if subject else any(results)):
            return None
    narrowed, optional = {}, []
    for parameter in (*operands, *filter(is_optional, others)):
        for name, values in _choices(parameter):
            calls = [{**given, parameter.name: value} for given in required for value in values]
            if _agrees(results_of(calls), results):
                narrowed[parameter.name] = name
                break
        else:
            return None
        if parameter in operands:
            required = calls
        else:
            optional += calls
    narrowed = {parameter: name for parameter, name in narrowed.items() if name}
    return Claim(probe, subject, variable, results, narrowed, [*required, *optional])


def _agrees(found: Results, claimed: Results) -> bool:
    return all(one in (other, None) for one, other in zip(claimed, found, strict=False))


def best_claim(probe: Probe, subject: Parameter | None = None) -> Claim | None:
    """The claim that covers most. With `subject`, only that parameter's dtype is tried."""
    general = _claim(probe)
    is_general = general and general.covers_every_call
    fixed = general.results if general and is_general else (None,) * probe.form.width
    if all(fixed):
        return general
    candidates = [
        each
        for each in probe.parameters
        if accepted(each) & {"Tensor", "dtype", "Any"}
        if not is_optional(each) and each.kind != each.VAR_POSITIONAL
    ]
    for variable in BOUNDS:
        for each in [subject] if subject else candidates:
            if claim := _claim(probe, each, variable, fixed):
                return claim
    return general


def claims_by_number(probe: Probe) -> tuple[str, dict[str, Claim]] | None:
    """For an op such as `full`: the one number that decides, and a claim for each kind of it."""
    match [each.name for each in probe.parameters if _is_operand(each) and not is_optional(each)]:
        case [name]:
            found = {kind: _claim(probe, pinned={name: number(kind)}) for kind in KINDS[:3]}
            claims: dict[str, Claim] = {kind: each for kind, each in found.items() if each}
            return (name, claims) if claims.keys() == found.keys() else None
    return None
