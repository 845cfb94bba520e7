"""Applies the rules of torch's ops, and reports the calls that they reject."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

from typedtorch import rules
from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import (
    contents,
    device_checks,
    layouts,
    non_tensors,
    numpy_habits,
    quotients,
    ranges,
    silent_mistakes,
    torch_gradients,
)
from typedtorch.analysis.models.pytorch import device_results, torch_generators, torch_state
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.models.pytorch.operands import Reading, result_value, with_filled
from typedtorch.analysis.models.registry import names_in
from typedtorch.analysis.values.atoms import (
    Record,
    Union,
    Unknown,
    Value,
    members_of,
    without_none,
)
from typedtorch.analysis.values.devices import CPU
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, FACTS, Array, Tensor, is_quotient
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.sizes import fresh_symbol
from typedtorch.rules.values import UNKNOWN, ArrayValue, Call, Outcome, TensorValue

Rule: TypeAlias = Callable[[Call], Outcome]

_MOST_COMBINATIONS: Final = 8
# They may return the tensor itself.
_MOVING: Final = frozenset(names_in("Tensor", "to cpu cuda type type_as"))
_ALIASING: Final = _MOVING.union(names_in("Tensor", "contiguous float double half long int bool"))
_COPYING: Final = frozenset(names_in("torch", "tensor as_tensor Tensor"))
_READING_ARRAYS: Final = _COPYING.union(names_in("torch", "from_numpy FloatTensor"))
_CONTENTS: Final = frozenset(names_in("Tensor", "item tolist"))
# In place, they change more than the tensor's contents.
_RESHAPING: Final = (
    "squeeze_",
    "t_",
    "transpose_",
    "resize_",
    "resize_as_",
    "set_",
    "strided_",
    "addbmm_",
)


def op_named(name: str) -> str | None:
    """The rules' name for a dotted name such as "torch.nn.functional.relu"."""
    candidates = name, name.removeprefix("torch."), f"typed{name}"
    return next(filter(rules.has_rule, candidates), None)


def call_method(frame: Frame, tensor: Value, name: str, *positional: Value) -> Value:
    return call_op(frame, f"Tensor.{name}", Arguments((tensor, *positional)))


def check_method(frame: Frame, tensor: Tensor, name: str) -> None:
    hazards = frame.run.hazards
    call_method(frame, tensor, name)
    frame.run.hazards = hazards


def apply_operator(frame: Frame, tensor: Tensor, method: str, other: Value) -> Value:
    result = call_method(frame, tensor, method, other)
    if type(result) is Unknown and type(other) is Unknown:
        return Tensor(frame.heap, ANY_TENSOR, other.cause)
    is_in_place = method.startswith("__i") and method != "__invert__"
    is_unchanged = type(result) is Tensor and result.facts == tensor.facts
    return tensor if is_in_place and is_unchanged else result


def call_op(frame: Frame, op: str, arguments: Arguments) -> Value:
    form = rules.form_of(op)
    if Instance in map(type, arguments.positional) and any(map(_overrides_ops, arguments)):
        return frame.call_unknown(arguments)
    if form and non_tensors.check_operands(frame, op, form, arguments):
        return frame.unknown()
    is_suspect = op in numpy_habits.SUSPECTS or "dtype" in arguments.keywords
    if form and is_suspect and numpy_habits.check(frame, op, form, arguments):
        return frame.unknown()
    if form and op in _READING_ARRAYS:
        layouts.check_strides(frame, form.title, arguments.get(0))
    if op in quotients.INDEX_POSITIONS:
        arguments = quotients.with_float_index(frame, op, arguments)
    elif op in _COPYING:
        arguments = _with_plain_data(frame, arguments)
    result = apply_rule(frame, lambda call: rules.evaluate(op, call), arguments, op in _CONTENTS)
    if frame.run.follows_devices and form:
        follow_effects(frame, Application(op, form, arguments, result, []))
    if "out" in arguments.keywords:
        _resize_out(frame.heap, arguments.keywords["out"], result)
    if type(result) is tuple:
        fields = rules.result_fields(op)
        return Record.of(result, fields) if len(fields) == len(result) else result
    if "out" in arguments.keywords:
        return result
    first = arguments.positional[0] if arguments.positional else None
    if type(first) is not Tensor:
        return result
    if op[-1] == "_" and op[-2] != "_":
        if op.endswith(_RESHAPING):
            unknown = TensorValue(first.facts.dtypes)
            first.change(frame.heap, result.facts if type(result) is Tensor else unknown)
        return first
    if op in _ALIASING and type(result) is Tensor:
        if first.is_parameter and _is_idle(op, first, result):
            return first
        result.aliases, result.is_presumed = (first,), first.is_presumed
    return result


def _overrides_ops(value: Value) -> bool:
    return type(value) is Instance and calls.overrides(value, "__torch_function__")


def _is_idle(op: str, tensor: Tensor, result: Tensor) -> bool:
    """A conversion that changes nothing gives the tensor itself, which stays a parameter."""
    stays = op not in _MOVING or result.device is tensor.device is CPU
    return stays and result.facts == tensor.facts and len(tensor.facts.dtypes or ()) == 1


def _with_plain_data(frame: Frame, arguments: Arguments) -> Arguments:
    """What is known to be no tensor is copied as an array is."""
    data = arguments.get(0)
    if type(data) is Unknown and data.stand_in is None and data.cause in frame.run.plain_data:
        return arguments.rest().after(Array(ArrayValue(), data.cause))
    return arguments


def follow_effects(frame: Frame, applied: Application) -> None:
    """Gradients and meanings depend on the caller, so only real runs follow them."""
    device_checks.check(frame, applied)
    device_results.follow(frame, applied)
    if frame.run.is_reached:
        _mark_constants(applied)
        torch_generators.follow(frame, applied)
        torch_gradients.follow(frame, applied)
        layouts.follow(frame, applied)
        ranges.check(frame, applied)
        silent_mistakes.check(frame, applied)
        contents.follow(applied)
        silent_mistakes.check_result(frame, applied)


def _mark_constants(applied: Application) -> None:
    if applied.name in ("zeros", "ones", "full") or (
        applied.tensors and all(each.is_constant for each in applied.tensors)
    ):
        for result in applied.results:
            result.is_constant = applied.section != "Random sampling"


def _resize_out(heap: Heap, out: Value, result: Value) -> None:
    for each in out if isinstance(out, tuple) else members_of(out):
        if type(each) is Tensor:
            is_whole = each is out and type(result) is Tensor
            shape = result.facts.shape if is_whole and type(result) is Tensor else (...,)
            each.change(heap, TensorValue(each.facts.dtypes, shape))


def apply_rule(
    frame: Frame,
    rule: Rule,
    arguments: Arguments,
    is_free: bool = False,
    notes: Callable[[], Iterable[Note]] = tuple,
) -> Value:
    """It is a mistake if the rule rejects every combination of what the arguments may be."""
    working: list[Value] = []
    failing: list[tuple[Outcome, Reading]] = []
    has_clean_run = False
    state = torch_state.state_of(frame)
    for combination in _combinations(arguments):
        reading = Reading()
        outcome = filled = rule(reading.call(combination, state))
        if reading.has_doubt:
            filled = rule(Reading(if_filled=True).call(combination, state))
        if filled.problem is not None:
            failing.append((filled, reading))
        has_clean_run |= filled.problem is None
        if filled.problem is None or filled.problem.code == "torch-lossy":
            result = filled.result if outcome.result == UNKNOWN != filled.result else None
            value = result_value(frame, result or outcome.result, reading.sources, is_free)
            working.append(value if filled is outcome else with_filled(value, filled.result))
    frame.run.hazards += 1
    if not has_clean_run:
        _report(frame, failing, bool(working), notes())
    if not working:
        return frame.unknown()
    value = working[0] if len(working) == 1 else join_all(frame.heap, working)
    if type(value) is Tensor and not (worth_telling(value.facts.dtypes) or is_quotient(value)):
        _blame_unknown(value, arguments)
    return value


def _report(
    frame: Frame, failing: list[tuple[Outcome, Reading]], may_run: bool, notes: Iterable[Note]
) -> None:
    for outcome, reading in failing:
        problem = outcome.problem
        if problem is not None and (problem.code == "torch-lossy") is may_run:
            return reporting.report(frame, problem.code, problem.message, reading.sources, notes)
    return None


def _blame_unknown(result: Tensor, arguments: Arguments) -> None:
    for argument in arguments:
        if type(argument) is Unknown and argument.cause is not None:
            result.dtype_site = argument.cause
            return


def _combinations(arguments: Arguments) -> Iterator[Arguments] | tuple[Arguments]:
    """The first argument is never None in a call that succeeds."""
    positional, keywords = arguments.positional, arguments.keywords
    if Union not in map(type, positional) and Union not in map(type, keywords.values()):
        return (arguments,)
    given = (*map(without_none, positional[:1]), *positional[1:], *keywords.values())
    choices = list(
        itertools.islice(itertools.product(*map(members_of, given)), _MOST_COMBINATIONS + 1)
    )
    if len(choices) > _MOST_COMBINATIONS:
        return (arguments,)
    return (
        Arguments(
            choice[: len(positional)],
            dict(zip(keywords, choice[len(positional) :], strict=True)),
            arguments.more,
            arguments.has_more_keywords,
        )
        for choice in choices
    )


def name_sizes(frame: Frame, tensor: Tensor) -> None:
    """Gives each unknown size a symbol, so that what is computed from it can be compared."""
    facts = tensor.facts
    if None in facts.shape:
        shape = tuple(fresh_symbol() if size is None else size for size in facts.shape)
        frame.heap.write(tensor, FACTS, TensorValue(facts.dtypes, shape))
