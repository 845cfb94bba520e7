"""Finds out which of a signature's parameters decide the dtype of its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import DTypeValue, TensorValue, Value
from typedtorch.stub_generator.typed.cases import Case, cases_of, takes_tensor_list
from typedtorch.stub_generator.typed.probing import (
    Given,
    Probe,
    accepted,
    number,
    number_kinds,
    widest,
)
from typedtorch.stub_generator.typed.results import Outputs
from typedtorch.stub_generator.typed.signatures import is_optional

# Enough dtypes to tell whether a parameter matters.
_SAMPLES: Final = tuple(
    frozenset({dtype}) for dtype in ("float32", "int64", "bool", "float16", "complex64")
)


def _dtypes(outputs: Outputs) -> list[DTypes | None]:
    return [output.dtypes for output in outputs]


@dataclass(frozen=True)
class Plan:
    """The result is a function of the `subject`'s dtype, for each case of the `others`."""

    probe: Probe
    subject: Parameter | None = None
    others: tuple[Parameter, ...] = ()

    @cached_property
    def cases(self) -> Sequence[Case | None]:
        return min(map(cases_of, self.others), key=len) if self.others else [None]

    def given(self, dtypes: DTypes | None, case: Case | None, rank: int | None = None) -> Given:
        given: dict[str, Value] = {each.name: case.value for each in self.others if case}
        if self.subject:
            is_dtype = "dtype" in accepted(self.subject)
            given[self.subject.name] = (
                DTypeValue(dtypes) if is_dtype else TensorValue(dtypes, of_rank(rank))
            )
        return given

    @cached_property
    def _samples(self) -> list[tuple[Given, Outputs | None]]:
        calls = [
            self.given(dtypes, case)
            for dtypes in (_SAMPLES if self.subject else _SAMPLES[:1])
            for case in self.cases
            if not (case and isinstance(case.value, TensorValue) and case.value.dtypes != dtypes)
        ]
        return [(given, self.probe.outputs(given)) for given in calls]

    @cached_property
    def exactness(self) -> float:
        """The share of sampled outputs that have a single dtype."""
        found = [each for _, outputs in self._samples for each in _dtypes(outputs or ())]
        return sum(len(each or ()) == 1 for each in found) / len(found) if found else 0

    @cached_property
    def _options(self) -> list[Parameter]:
        parameters = self.probe.parameters
        return [each for each in parameters if is_optional(each) and each not in self.others]

    @cached_property
    def overriding(self) -> list[Parameter]:
        """Optional parameters, such as `out`, that can change the dtype when they are passed."""

        def changes(option: Parameter, given: Given, before: Outputs) -> bool:
            after = self.probe.outputs({**given, option.name: widest(option)})
            return after is not None and _dtypes(after) != _dtypes(before)

        return [
            option
            for option in self._options
            if any(before and changes(option, given, before) for given, before in self._samples)
        ]

    @cached_property
    def harmless(self) -> Given:
        return {each.name: widest(each) for each in self._options if each not in self.overriding}

    def outputs(self, given: Given) -> Outputs | None:
        """None only if no harmless option, such as dropout's `training`, makes the call run."""
        return self.probe.outputs(given) or self.probe.outputs({**self.harmless, **given})

    def keeps_rank(self, case: Case | None, at: int) -> bool:
        if not self.subject or "dtype" in accepted(self.subject):
            return False
        found = (
            (rank, self.probe.outputs({**self.given(None, case, rank), **option}))
            for option in ({}, *({name: value} for name, value in self.harmless.items()))
            for rank in (2, 4, 1, 0)
        )
        verdicts = {outputs[at].rank == rank for rank, outputs in found if outputs}
        return verdicts == {True}


def _is_number(parameter: Parameter) -> bool:
    return "float" in number_kinds(parameter) and "Tensor" not in accepted(parameter)


def _deciding_numbers(plan: Plan) -> tuple[Parameter, ...]:
    """The numbers that promote together, as the bounds of `clamp` do."""
    numbers = [each for each in plan.probe.parameters if _is_number(each)]
    ints = {
        **plan.given(frozenset({"int64"}), None),
        **{each.name: number("int") for each in numbers},
    }
    before = plan.probe.outputs(ints)
    return tuple(
        each
        for each in numbers
        if (after := plan.probe.outputs({**ints, each.name: widest(each)}))
        and before
        and _dtypes(after) != _dtypes(before)
    )


def _candidates(probe: Probe) -> Iterator[Plan]:
    required = [
        each
        for each in probe.parameters
        if not is_optional(each) and each.kind != each.VAR_POSITIONAL
    ]
    subjects = [each for each in required if accepted(each) & {"Tensor", "dtype", "Any"}]
    simple = [Plan(probe, subject) for subject in (None, *subjects)]
    yield from simple
    for plan in simple:
        if numbers := _deciding_numbers(plan):
            yield Plan(probe, plan.subject, numbers)
    for subject in subjects:
        for other in required:
            if other != subject and cases_of(other) and not takes_tensor_list(other):
                yield Plan(probe, subject, (other,))
    yield from (Plan(probe, None, (each,)) for each in required if takes_tensor_list(each))


def best_plan(probe: Probe) -> Plan | None:
    """The simplest of the plans that know most; None if the rule tells nothing here."""

    def merit(plan: Plan) -> tuple[float, bool]:
        return plan.exactness, bool(plan.exactness) and not any(map(_is_number, plan.overriding))

    best = None
    for plan in _candidates(probe):
        if plan.exactness and (best is None or merit(plan) > merit(best)):
            best = plan
            if merit(plan) == (1, True):
                break
    return best
