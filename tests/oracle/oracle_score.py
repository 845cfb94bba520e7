"""Compares what was inferred with what torch did."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from oracle_corpus import admits, map_values, pairs

from typedtorch.dtypes import FAMILIES
from typedtorch.rules import evaluate, evaluate_layer
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    UNKNOWN,
    Items,
    Many,
    Scalar,
    Size,
    TensorValue,
    Text,
)

# Converting a sample can spoil its values or sizes, which is no fault of the dtype.
NOT_FOR_DTYPE = re.compile(
    r"LinAlgError|ZeroDivision|out of (bounds|range)|between 0 and 1|non-negative|"
    r"Expected p_in|self\.size\(-1\)|shape|[Ss]izes?[ (]|unsupported operand|"
    r"only integers, slices|positional argument|between instances|"
    r"invalid combination|must be (a )?Tensor|needs a tensor"
)


class Tally:
    """Counts, and under `faults` the calls behind each count that should be zero or small."""

    def __init__(self):
        self.counts = Counter()
        self.faults = defaultdict(list)

    def _note(self, fault, is_found, case, result):
        if is_found:
            self.faults[fault].append((case, result))

    def share(self, fault, total):
        """The percentage of `total` that is free of the fault."""
        return 100 - 100 * len(self.faults[fault]) / max(self.counts[total], 1)

    def examples(self, fault, limit=10):
        return "\n".join(
            f"{case}\n  inferred {result}" for case, result in self.faults[fault][:limit]
        )


class Score(Tally):
    def add(self, case, result, is_reported):
        """`case` is a `Case` or a program's `Line`."""
        if case.error is None:
            self._add_running(case, result, is_reported)
        elif getattr(case, "runs_on_cuda", False):
            self._note("false errors", is_reported, case, result)
        elif is_dtype_failure(case):
            self.counts["dtype failures"] += 1
            self._note("missed failures", not is_reported, case, result)

    def _add_running(self, case, result, is_reported):
        self.counts["calls that run"] += 1
        self._note("false errors", is_reported, case, result)
        self._note("wrong", not admits(result, case.actual), case, result)
        if getattr(case, "kind", "") in ("autocast", "CUDA autocast", "rare"):
            return
        for inferred, actual in pairs(result, case.actual):
            if isinstance(actual, TensorValue):
                self.counts["results"] += 1
                self._note(
                    "inexact dtypes",
                    getattr(inferred, "dtypes", None) != actual.dtypes,
                    case,
                    result,
                )
                self._note(
                    "inexact ranks", getattr(inferred, "rank", None) != actual.rank, case, result
                )

    def figures(self):
        return {
            "calls that run": f"{self.counts['calls that run']:,}",
            "wrong dtypes or ranks": len(self.faults["wrong"]),
            "errors on calls that run": len(self.faults["false errors"]),
            "dtypes exact": f"{self.share('inexact dtypes', 'results'):.1f}%",
            "ranks exact": f"{self.share('inexact ranks', 'results'):.1f}%",
            "calls that fail for a dtype": f"{self.counts['dtype failures']:,}",
            "of those reported": f"{self.share('missed failures', 'dtype failures'):.1f}%",
        }


def assert_sound(score):
    assert score.counts["calls that run"] > 1000
    assert not score.faults["wrong"], score.examples("wrong")
    assert not score.faults["false errors"], score.examples("false errors")


def is_dtype_failure(case):
    """A sample that ran fails once only its dtypes have changed."""
    return getattr(case, "kind", "") not in ("sample", "rare", "rank") and not NOT_FOR_DTYPE.search(
        case.error
    )


def is_error(outcome):
    return outcome.problem is not None and outcome.problem.code != "torch-lossy"


def judge(case, call):
    return evaluate_layer(case.op, *case.layer, call) if case.layer else evaluate(case.op, call)


def score_known(cases):
    score = Score()
    for case in cases:
        outcome = judge(case, case.call)
        score.add(case, outcome.result, is_error(outcome))
    return score


def score_blurred(cases):
    """Knowing less about a call that runs must never give an error or a wrong type."""
    score = Score()
    for case in cases:
        for call in set(blurrings(case)) if case.error is None else ():
            outcome = judge(case, call)
            score.add(case._replace(call=call), outcome.result, is_error(outcome))
    return score


def family_of(dtypes):
    return next((members for members in FAMILIES.values() if dtypes <= members), dtypes)


def _each_tensor(change):
    return lambda whole: map_values(
        whole, lambda value: change(value) if isinstance(value, TensorValue) else value
    )


def _without_literal(value):
    if isinstance(value, Items) and value.items:
        items = {_without_literal(item) for item in value.items}
        return Many(items.pop() if len(items) == 1 else UNKNOWN, value.is_tuple)
    if isinstance(value, Scalar | Text):
        return replace(value, value=None)
    return Size() if isinstance(value, Size) else value


_UNKNOWN_TENSORS = _each_tensor(lambda tensor: TensorValue())
_BLURS = (
    _UNKNOWN_TENSORS,
    _each_tensor(lambda tensor: replace(tensor, shape=of_rank(None))),
    _each_tensor(lambda tensor: replace(tensor, dtypes=None)),
    _each_tensor(lambda tensor: replace(tensor, dtypes=family_of(tensor.dtypes))),
    _without_literal,
)


def blurrings(case):
    """The call with less known about all of its arguments, or about one."""
    call = case.call
    keywords = [keyword for keyword, _ in call.kwargs]
    arguments = [*call.args, *(value for _, value in call.kwargs)]

    def rebuilt(changed):
        kwargs = tuple(zip(keywords, changed[len(call.args) :], strict=True))
        return replace(call, args=tuple(changed[: len(call.args)]), kwargs=kwargs)

    for blur in _BLURS:
        yield rebuilt([blur(value) for value in arguments])
    is_method = case.op.startswith("Tensor.")
    for at, value in enumerate(arguments):
        blurs = (
            (_UNKNOWN_TENSORS(value),)
            if is_method and not at
            else (_UNKNOWN_TENSORS(value), UNKNOWN)
        )
        for blurred in blurs:
            yield rebuilt([*arguments[:at], blurred, *arguments[at + 1 :]])
    if "__" not in case.op:
        yield replace(call, args=call.args[:1], kwargs=(), is_open=True)
        yield replace(call, args=call.args[:1], is_open=True, starred=UNKNOWN)
