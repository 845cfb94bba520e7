"""Decides tests where that is possible, and otherwise runs both arms."""

import ast
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Final, TypeAlias

from typedtorch.analysis.interpreter import attributes, calls, expressions, narrowing
from typedtorch.analysis.interpreter.branches import Arm, Doubt, branch, choose
from typedtorch.analysis.interpreter.frames import Flow, Frame, Run
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    CONSTANT_TYPES,
    FREE_BOOL,
    NOTHING,
    Device,
    DType,
    Library,
    Number,
    Repeated,
    Union,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import ITERATOR, Dict, List
from typedtorch.analysis.values.devices import HAS_GPU, LACKS_GPU
from typedtorch.analysis.values.objects import BoundMethod, Class, Function, Instance, Native
from typedtorch.analysis.values.tensors import Array, Tensor

Truth: TypeAlias = bool | Doubt

# A test of `requires_grad` tells a parameter, which moves, from a plain tensor, which does not.
DEVICE_WORD: Final = re.compile("cuda|[cg]pu|device|requires_grad", re.IGNORECASE)
_GPU_DOUBTS: Final = {HAS_GPU: Doubt.HAS_GPU, LACKS_GPU: Doubt.LACKS_GPU}
_VALUES: Final = {Doubt.FREE: FREE_BOOL, Doubt.GUESS: ANY_BOOL} | {
    doubt: value for value, doubt in _GPU_DOUBTS.items()
}
_OPPOSITES: Final = {Doubt.HAS_GPU: Doubt.LACKS_GPU, Doubt.LACKS_GPU: Doubt.HAS_GPU}


def truth(frame: Frame, value: Value) -> Truth:
    if type(value) is Unknown:
        return Doubt.GUESS
    if type(value) in CONSTANT_TYPES or isinstance(value, tuple | range):
        return bool(value)
    match value:
        case Number(least=int(least)) if least > 0:
            return True
        case Number():
            # A size that is not known may be 0 or not, whatever else is known of its tensor.
            is_free = value.is_free or value.size is not None
            return _GPU_DOUBTS.get(value) or (Doubt.FREE if is_free else Doubt.GUESS)
        case Tensor():
            torch_ops.check_method(frame, value, "__bool__")
            return Doubt.GUESS if value.is_constant else Doubt.FREE
        case Array():
            return Doubt.FREE
        case Union():
            answers = {truth(frame, member) for member in value.members if not _is_op(member)}
            is_agreed = len(answers) == 1 and not any(map(_is_op, value.members))
            return answers.pop() if is_agreed else Doubt.GUESS
        case List():
            return value.kind == ITERATOR or truth(frame, value.items)
        case Repeated():
            return value.is_filled or Doubt.GUESS
        case Dict(entries=entries):
            return len(entries.known) > len(entries.optional) or (
                False if entries.is_exact else Doubt.GUESS
            )
        case Instance():
            return _truth_of_instance(frame, value)
        case Library():
            return libraries.is_modelled(value) or Doubt.GUESS
        case Function() | Class() | BoundMethod() | Native() | DType():
            return True
    return type(value) is Device or Doubt.GUESS


def _is_op(value: Value) -> bool:
    """Testing a tensor may fail, which says nothing of a union that it is in."""
    return type(value) is Tensor


def _truth_of_instance(frame: Frame, instance: Instance) -> Truth:
    for name in ("__bool__", "__len__"):
        if (method := attributes.special_method(frame, instance, name)) is not NOTHING:
            return truth(frame, calls.call_with(frame, method))
    return Doubt.GUESS if attributes.has_unknown_base(instance.cls) else True


def as_value(answer: Truth) -> Value:
    return answer if isinstance(answer, bool) else _VALUES[answer]


def negate(answer: Truth) -> Truth:
    return not answer if isinstance(answer, bool) else _OPPOSITES.get(answer, answer)


def any_true(answers: list[Truth]) -> Truth:
    if any(answer is True for answer in answers):
        return True
    doubts = {answer for answer in answers if isinstance(answer, Doubt)}
    if len(doubts) > 1:
        return Doubt.GUESS if Doubt.GUESS in doubts else Doubt.FREE
    return doubts.pop() if doubts else False


def all_true(answers: list[Truth]) -> Truth:
    return negate(any_true(list(map(negate, answers))))


def decide(frame: Frame, test: ast.expr) -> Truth:
    if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        return negate(decide(frame, test.operand))
    if type(test) is ast.BoolOp:
        return _decide_operands(frame, test.values, type(test.op) is ast.And)
    value = expressions.evaluate(frame, test)
    frame.node = test
    return truth(frame, value)


def _decide_operands(frame: Frame, operands: list[ast.expr], is_and: bool) -> Truth:
    first = decide(frame, operands[0])
    if len(operands) == 1 or first is (not is_and):
        return first
    if isinstance(first, bool):
        return _decide_operands(frame, operands[1:], is_and)
    answers: list[Truth] = [first]

    def go_on() -> None:
        narrowing.narrow(frame, operands[0], is_and)
        answers.append(_decide_operands(frame, operands[1:], is_and))

    branch(frame, first if is_and else _OPPOSITES.get(first, first), go_on, lambda: None)
    return all_true(answers) if is_and else any_true(answers)


def split(
    frame: Frame, test: ast.expr, if_true: Arm, if_false: Arm, doubt: Doubt | None = None
) -> Flow | None:
    """`doubt`, if given, is taken to be the reason for an undecided test."""
    return split_on(frame, decide(frame, test), test, if_true, if_false, doubt)


def split_on(
    frame: Frame,
    answer: Truth,
    test: ast.expr,
    if_true: Arm,
    if_false: Arm,
    doubt: Doubt | None = None,
) -> Flow | None:
    if isinstance(answer, bool):
        return if_true() if answer else if_false()
    arms = (
        partial(_narrowed, frame, test, True, if_true),
        partial(_narrowed, frame, test, False, if_false),
    )
    with _watching_devices(frame, answer, test):
        return branch(frame, doubt or answer, *arms)


def _watching_devices(frame: Frame, doubt: Doubt, test: ast.expr) -> AbstractContextManager[None]:
    """Only a guess at a test that names a device casts doubt on where the tensors lie."""
    is_followed = doubt is Doubt.GUESS and frame.run.follows_devices
    if is_followed and DEVICE_WORD.search(frame.code.text_of(test)):
        return _guessing_devices(frame.run)
    return nullcontext()


@contextmanager
def _guessing_devices(run: Run) -> Iterator[None]:
    waiting = len(run.exits)
    run.device_guesses += 1
    try:
        yield
    finally:
        run.device_guesses -= 1
        for each in run.exits[waiting:]:
            each.is_device_guess = True


def _narrowed(frame: Frame, test: ast.expr, outcome: bool, arm: Arm) -> Flow | None:
    narrowing.narrow(frame, test, outcome)
    return arm()


def evaluate_conditional(frame: Frame, node: ast.IfExp) -> Value:
    answer = decide(frame, node.test)
    if isinstance(answer, bool):
        return expressions.evaluate(frame, node.body if answer else node.orelse)

    def arm(outcome: bool) -> Value:
        narrowing.narrow(frame, node.test, outcome)
        return expressions.evaluate(frame, node.body if outcome else node.orelse)

    with _watching_devices(frame, answer, node.test):
        return choose(frame, answer, partial(arm, True), partial(arm, False))


def evaluate_boolean(frame: Frame, node: ast.BoolOp, start: int = 0) -> Value:
    operand, is_and = node.values[start], type(node.op) is ast.And
    value = expressions.evaluate(frame, operand)
    if start == len(node.values) - 1:
        return value
    frame.node = operand
    answer = truth(frame, value)
    if isinstance(answer, bool):
        return evaluate_boolean(frame, node, start + 1) if answer is is_and else value

    def go_on() -> Value:
        narrowing.narrow(frame, operand, is_and)
        return evaluate_boolean(frame, node, start + 1)

    doubt = _OPPOSITES.get(answer, answer) if is_and else answer
    return choose(frame, doubt, lambda: narrowing.with_truth(value, not is_and), go_on)
