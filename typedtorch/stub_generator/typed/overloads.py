"""The overloads of a named op, which people read: few, and with no helper in them.

pyright takes the first overload that fits, and an unknown argument fits every one. So the first
overload that an unknown argument can reach must leave the dtype unknown.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from inspect import Parameter, Signature
from typing import Final

from typedtorch.dtypes import ALL, BOOL, FLOATS, INTS, MARKERS
from typedtorch.stub_generator.typed.claims import (
    BOUNDS,
    KEPT,
    Claim,
    Results,
    best_claim,
    claims_by_number,
)
from typedtorch.stub_generator.typed.probing import Probe, accepted
from typedtorch.stub_generator.typed.results import Output
from typedtorch.stub_generator.typed.signatures import (
    annotated,
    is_optional,
    members,
    requiring,
    returning,
    without,
)

# An annotation also refuses a union with one bad member, and a branch that a test of the dtype
# guards. So stubs leave bad operands to the analysis, except for these.
FLOATS_ONLY: Final = {"torch.multinomial": "input", "Tensor.multinomial": "self"}
_FLOATS: Final = "_t.Tensor[_t.Float] | _t.UnknownTensor"
# Hardly anybody passes these, and `out` decides the dtype. Only the last overload takes them.
_UNUSUAL: Final = ("out", "names")
_OTHER_DTYPES: Final = {"_t.Int | _t.Bool": INTS | BOOL, "_t.Float": FLOATS}


def within_limit(choices: Sequence[Sequence[list[Signature]]], limit: int) -> list[Signature]:
    """Each of torch's signatures has `choices` that say ever more. They take turns to grow."""
    chosen = [each[0] for each in choices]
    for step in range(1, max(map(len, choices))):
        for at, each in enumerate(choices):
            others = sum(map(len, chosen)) - len(chosen[at])
            if step < len(each) and others + len(each[step]) <= limit:
                chosen[at] = each[step]
    return [signature for group in chosen for signature in group]


def ways_to_write(probe: Probe) -> list[list[Signature]]:
    """Sets of overloads that each take the calls of one signature, from the shortest on."""
    plain = probe.signature
    usual = reduce(without, [name for name in _UNUSUAL if _has_option(plain, name)], plain)
    if probe.op in FLOATS_ONLY:
        # One signature gives the plainest error. These ops refuse an `out` of another dtype.
        claim = best_claim(replace(probe, signature=usual))
        assert claim
        return [[_typed(claim, annotated(plain, {FLOATS_ONLY[probe.op]: _FLOATS}))]]
    whole = best_claim(probe)
    if whole and whole.covers_every_call and not _narrows_subject(whole):
        return [[_typed(whole, plain)]]
    with_dtype = _with_dtype(replace(probe, signature=usual))
    *by_position, by_keyword = with_dtype or [plain]
    first = []
    if with_dtype:
        # Not `dtype: None`, which pyright would choose for an unannotated `dtype=None` parameter.
        first, usual = [by_keyword], without(usual, "dtype")
    claimed = _ways_to_claim(replace(probe, signature=usual))
    ways = [[], first, *([*first, *each] for each in claimed)]
    ways.append([*by_position, *ways[-1]])
    return [[*way, plain] for way in ways]


def _has_option(signature: Signature, name: str) -> bool:
    return name in signature.parameters and is_optional(signature.parameters[name])


def _with_dtype(probe: Probe) -> list[Signature]:
    """The overloads for calls that pass the option `dtype`."""
    signature = probe.signature
    if not _has_option(signature, "dtype") or "dtype" not in accepted(
        signature.parameters["dtype"]
    ):
        return []
    found = []
    for passing in requiring(annotated(signature, {"dtype": "_t.dtype"}), "dtype"):
        claim = best_claim(replace(probe, signature=passing), passing.parameters["dtype"])
        if not (claim and claim.subject) or claim.narrowed:
            return []
        found.append(_typed(claim, passing))
    return found


def _ways_to_claim(probe: Probe) -> Iterator[list[Signature]]:
    if claim := best_claim(probe):
        way = [*_guards(claim), _typed(claim, _narrow(claim))]
        yield way
        if claim.subject:
            yield from ([*way, each] for each in _for_other_dtypes(claim))
    elif by_number := claims_by_number(probe):
        name, claims = by_number
        guards = _guards(claims["float"])
        guards.append(annotated(probe.signature, {name: "_t.Tensor | _t.SomeNumber"}))
        yield guards + [
            _typed(each, annotated(_narrow(each), {name: f"_t.{kind}"}))
            for kind, each in claims.items()
        ]


def _for_other_dtypes(claim: Claim) -> list[Signature]:
    """An overload for dtypes outside the claim that all give one dtype, as integers do in `sin`."""
    for annotation, dtypes in _OTHER_DTYPES.items():
        results = claim.results_for(dtypes) if dtypes.isdisjoint(BOUNDS[claim.variable]) else ()
        if results and all(results):
            return [_typed(claim, _narrow(claim), annotation, results)]
    return []


def _guards(claim: Claim) -> list[Signature]:
    """Overloads for what parameters were narrowed away from. They catch unknown arguments."""
    signature, found = claim.probe.signature, []
    for name, narrowed in claim.narrowed.items():
        is_number = narrowed in ("float", "int")
        rest = {name: _narrowed(signature.parameters[name], "Tensor")} if is_number else {}
        found += requiring(annotated(signature, rest), name)
    return found


def _narrow(claim: Claim) -> Signature:
    signature = claim.probe.signature
    parameters = signature.parameters
    return annotated(
        signature, {name: _narrowed(parameters[name], to) for name, to in claim.narrowed.items()}
    )


def _narrowed(parameter: Parameter, to: str) -> str:
    if to == "None":
        return to
    return f"_t.{to}" + " | None" * ("None" in members(parameter.annotation))


def _narrows_subject(claim: Claim) -> bool:
    """Whether the subject also takes what is not a tensor, such as a number or None."""
    subject = claim.subject
    if subject is None or _is_receiver(claim):
        return False
    return members(subject.annotation) not in ({"Tensor"}, {"dtype"})


def _is_receiver(claim: Claim) -> bool:
    return claim.probe.op.startswith("Tensor.") and claim.subject == claim.probe.parameters[0]


def _typed(claim: Claim, signature: Signature, dtype: str = "", results: Results = ()) -> Signature:
    """`dtype` and `results` replace the claim's type variable, and what follows from it."""
    probe, subject, results = claim.probe, claim.subject, results or claim.results
    takes_tensor = subject and "dtype" not in accepted(subject)
    shaped = [
        at
        for at in range(len(results))
        if subject and takes_tensor and not probe.form.is_named_tuple
        if probe.keeps_shape(subject.name, claim.calls, at)
    ]
    given = Output(dtype or f"_t.{claim.variable}", "_t.ShapeT" if shaped else "")
    if _is_receiver(claim) and BOUNDS[claim.variable] == ALL:
        given = Output("_t.DType_co", "_t.Shape_co")
    elif subject:
        annotation = given.tensor() if takes_tensor else f"_t.dtype[{given.dtype}]"
        signature = annotated(signature, {subject.name: annotation})
    outputs = [
        Output(
            given.dtype if each == KEPT else f"_t.{MARKERS[each] if each else 'Any'}",
            given.shape if at in shaped else "",
        )
        for at, each in enumerate(results)
    ]
    return returning(signature, probe.form.annotation(outputs))
