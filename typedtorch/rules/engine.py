"""Applies a rule to a call: picks overloads, and handles in-place forms, `out=` and autocast."""

from dataclasses import replace
from functools import lru_cache, reduce

from typedtorch.rules import arrays, autocast, whole_numbers
from typedtorch.rules.accepted import TRAINABLE
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.forms import Form, forms
from typedtorch.rules.operands import agree
from typedtorch.rules.problems import Rejected, name_dtypes, wrong_dtype, wrong_rank
from typedtorch.rules.promotion import can_cast
from typedtorch.rules.rule import Rule, join
from typedtorch.rules.shapes.matching import Operand, require_expandable
from typedtorch.rules.sizes import ANY_SHAPE, BY_DATA, Dim, fresh_symbol
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    ArrayValue,
    Call,
    Items,
    Many,
    Outcome,
    Scalar,
    TensorValue,
    Value,
)


def evaluate(op: str, call: Call) -> Outcome:
    """What `op` returns for `call`, and what is wrong with the call.

    A size that depends on the data is a new symbol each time, so do not cache the outcome.
    """
    outcome, depends_on_data = _evaluate_once(op, call)
    if not depends_on_data:
        return outcome
    return replace(outcome, result=_with_count(outcome.result, fresh_symbol(may_be_zero=True)))


@lru_cache(maxsize=1 << 13)
def _evaluate_once(op: str, call: Call) -> tuple[Outcome, bool]:
    form = forms().get(op)
    outcome = Outcome() if form is None else evaluate_form(form, call)
    return outcome, _with_count(outcome.result, None) != outcome.result


def _with_count(value: Value, count: Dim) -> Value:
    """Puts `count` in the place of the size that depends on the data."""
    match value:
        case TensorValue(dtypes, shape) if BY_DATA in shape:
            return TensorValue(dtypes, tuple(count if size == BY_DATA else size for size in shape))
        case Items(items, is_tuple):
            return Items(tuple(_with_count(item, count) for item in items), is_tuple)
        case Many(element, is_tuple):
            return Many(_with_count(element, count), is_tuple)
    return value


def evaluate_form(form: Form, call: Call) -> Outcome:
    if not form.is_operator or len(call.args) != 2:
        return _evaluate_overloads(form, call)
    tensor, other = call.args
    if isinstance(other, ArrayValue) and not other.is_scalar:
        outcome = arrays.operate(form, tensor, other)
        if other.shape != ANY_SHAPE:
            return outcome
        # It may also be a NumPy scalar, which torch takes as a number.
        number = ArrayValue(other.dtypes, (), is_scalar=True)
        with_number = evaluate_form(form, replace(call, args=(tensor, number)))
        if outcome.problem and with_number.problem:
            return outcome
        running = [each.result for each in (outcome, with_number) if not each.problem]
        return Outcome(reduce(join, running))
    if other != UNKNOWN and not isinstance(other, TensorValue | Scalar | ArrayValue):
        return Outcome()
    outcome = _evaluate_overloads(
        form, replace(call, args=(other, tensor)) if form.is_reflected else call
    )
    if other != UNKNOWN:
        return outcome
    # The operand may be an array. With one, `@` takes any dtypes and `+=` makes a new tensor.
    return Outcome() if form.name == "matmul" or form.is_in_place else Outcome(outcome.result)


def _evaluate_overloads(form: Form, call: Call) -> Outcome:
    outcomes = [outcome for rule in form.overloads if (outcome := _try(form, rule, call))]
    running = [each for each in outcomes if not each.problem or each.problem.code == "torch-lossy"]
    if len(running) > 1:
        return Outcome(reduce(join, (outcome.result for outcome in running)))
    return next(iter(running + outcomes), Outcome())


def _try(form: Form, rule: Rule, call: Call) -> Outcome | None:
    """None if this overload is not the one called."""
    values = rule.signature.bind(call)
    if values is None:
        return None
    out = values.pop("out", NONE)
    if not form.takes_out:
        out = NONE
    is_cast = call.state.autocast and form.name in autocast.ELIGIBLE and not form.is_in_place
    # `1 / x` is computed as a reciprocal.
    if is_cast or (call.state.autocast and form.is_reflected and form.name == "true_divide"):
        values = {name: autocast.widen(value) for name, value in values.items()}
    arguments = Arguments(form.title, values, call.state)
    if rule.when and rule.when.apply(arguments) is False:
        return None
    try:
        whole_numbers.check_op(form.name, form.title, values)
        result = rule.apply(arguments) if out == NONE else _into_out(rule, arguments, out)
        if form.is_in_place:
            result = _in_place(arguments, arguments[rule.signature.names[0]], result)
        if arguments.flag("requires_grad") and isinstance(result, TensorValue):
            TRAINABLE.require(arguments, "the result", result)
    except Rejected as rejected:
        # Given no elements, many kernels return before they look at dtypes and ranks.
        if rejected.problem.code != "torch-size" and any(map(_is_empty, values.values())):
            return Outcome()
        return Outcome(problem=rejected.problem)
    return Outcome(result, arguments.warning)


def _is_empty(value: Value) -> bool:
    return isinstance(value, TensorValue) and 0 in value.shape


def _in_place(call: Arguments, target: Value, result: Value) -> Value:
    if not isinstance(target, TensorValue) or not isinstance(result, TensorValue):
        return UNKNOWN
    _require_cast(call, result, target, "write the result to a new tensor, or convert first")
    if target.rank is not None and result.rank is not None and result.rank > target.rank:
        raise wrong_rank(
            f"{call.op} cannot write a result of rank {result.rank} into a tensor of rank "
            f"{target.rank}; write the result to a new tensor"
        )
    require_expandable(
        call, Operand("the result", result.shape), Operand("its target", target.shape)
    )
    return target


def _into_out(rule: Rule, call: Arguments, out: Value) -> Value:
    """The result is `out`, resized. Some ops compute in its dtype, and so accept more."""
    try:
        result = rule.apply(call)
    except Rejected:
        if rule.out != "free":
            raise
        return UNKNOWN
    if rule.out != "free" and isinstance(result, TensorValue) and isinstance(out, TensorValue):
        _require_cast(call, result, out, "give `out` the result's dtype")
        if rule.out == "equal":
            agree(call, [("input", result), ("out", out)])
    return _with_dtypes_of(result, out)


def _with_dtypes_of(result: Value, out: Value) -> Value:
    if isinstance(result, TensorValue):
        return TensorValue(out.dtypes if isinstance(out, TensorValue) else None, result.shape)
    if not isinstance(result, Items):
        return UNKNOWN
    is_matched = isinstance(out, Items) and len(out.items) == len(result.items)
    outs = out.items if isinstance(out, Items) and is_matched else (UNKNOWN,) * len(result.items)
    return Items(tuple(map(_with_dtypes_of, result.items, outs)))


def _require_cast(call: Arguments, result: TensorValue, target: TensorValue, repair: str) -> None:
    if result.dtypes and target.dtypes and not can_cast(result.dtypes, target.dtypes):
        raise wrong_dtype(
            f"{call.op} cannot write its {name_dtypes(result.dtypes)} result into a tensor of "
            f"{name_dtypes(target.dtypes)}; {repair}"
        )
