"""Compares inferred shapes with torch's, with sizes known, symbolic or hidden."""

import re
from dataclasses import replace

from oracle_corpus import admits, map_values, pairs
from oracle_score import Score, is_error, judge
from oracle_symbols import as_number, symbol_for

from typedtorch.rules.sizes import multiply
from typedtorch.rules.values import UNKNOWN, Scalar, TensorValue

# The size of their results depends on what the tensors hold.
BY_DATA = re.compile(r"\.(nonzero|argwhere|unique.*|masked_select|bincount)$")
# A changed size can spoil the values in a tensor, which is no fault of the size.
FOR_VALUES = re.compile(
    r"LinAlgError|[Ii]ndex.* out of (bounds|range)|out of range (in self|for tensor of size)|"
    r"tried to access index|Target \d+ is out of bounds|invalid multinomial|Class values|"
    r"ones in mask|pivots? given|monotonic"
)
OF_SIZES = re.compile(r"[Ss]ize|[Ss]hape|out of range$|channels|divisible|length")


class SizeScore(Score):
    def add(self, case, result, is_reported):
        if case.error is None:
            self.counts["calls that run"] += 1
            self._note("false errors", is_reported, case, result)
            result = with_numbers(result)
            self._note("wrong", not admits(result, case.actual), case, result)
            for inferred, actual in () if BY_DATA.search(case.op) else pairs(result, case.actual):
                if isinstance(actual, TensorValue):
                    self.counts["results"] += 1
                    is_exact = getattr(inferred, "shape", None) == actual.shape
                    self._note("inexact shapes", not is_exact, case, result)
        elif is_size_failure(case):
            self.counts["size failures"] += 1
            self._note("missed failures", not is_reported, case, result)

    def figures(self):
        return {
            "calls that run": f"{self.counts['calls that run']:,}",
            "wrong shapes": len(self.faults["wrong"]),
            "errors on calls that run": len(self.faults["false errors"]),
            "shapes exact": f"{self.share('inexact shapes', 'results'):.1f}%",
            "calls that fail for a size": f"{self.counts['size failures']:,}",
            "of those reported": f"{self.share('missed failures', 'size failures'):.1f}%",
        }


def is_size_failure(case):
    """A sample that ran fails once a size has changed. An integer need not be a size."""
    if FOR_VALUES.search(case.error):
        return False
    return case.kind != "integer" or bool(OF_SIZES.search(case.error))


def with_numbers(value):
    def change(leaf):
        if isinstance(leaf, Scalar):
            return replace(leaf, value=as_number(leaf.value))
        return _each_shape(lambda shape: tuple(map(as_number, shape)))(leaf)

    return map_values(value, change)


def score_sizes(cases):
    score = SizeScore()
    for case in cases:
        outcome = judge(case, case.call)
        score.add(case, outcome.result, is_error(outcome))
    return score


def _each_shape(change):
    return lambda v: replace(v, shape=change(v.shape)) if hasattr(v, "shape") else v


def _each_size(change):
    return _each_shape(lambda shape: tuple(s and change(s, at) for at, s in enumerate(shape)))


_SYMBOLIC_SIZES = _each_size(lambda size, at: symbol_for(size))


def symbolic(value):
    """Equal sizes get one symbol, also where they are passed as integers."""
    if isinstance(value, Scalar) and type(value.value) is int and value.value > 1:
        return replace(value, value=symbol_for(value.value))
    return _SYMBOLIC_SIZES(value)


def _hidden(kept):
    """An empty tensor stays in sight, since kernels skip their checks for it."""
    return _each_shape(
        lambda shape: shape if 0 in shape else (..., *shape[max(len(shape) - kept, 0) :])
    )


VEILS = (
    symbolic,
    _SYMBOLIC_SIZES,
    _each_size(lambda size, at: symbol_for(size, at)),
    _each_size(lambda size, at: size if at else symbol_for(size)),
    _each_size(lambda size, at: size if size % 2 else multiply(symbol_for(size // 2), 2)),
    _each_size(lambda size, at: None),
    _each_size(lambda size, at: None if at % 2 else size),
    *map(_hidden, (0, 1, 2, 3, 9)),
)


def veiled(call, veil, only=None):
    """The call with all of its arguments changed, or with the one at a position."""
    arguments = [*call.args, *(value for _, value in call.kwargs)]
    changed = [map_values(v, veil) if only in (None, at) else v for at, v in enumerate(arguments)]
    kwargs = zip((key for key, _ in call.kwargs), changed[len(call.args) :], strict=True)
    return replace(call, args=tuple(changed[: len(call.args)]), kwargs=tuple(kwargs))


def score_symbolic(cases):
    """Every size of every tensor is a symbol, while integer arguments stay numbers."""
    return score_sizes(
        case._replace(call=veiled(case.call, _SYMBOLIC_SIZES)) for case in cases if not case.error
    )


def veilings(case):
    places = (None, *range(min(len(case.call.args), 3) if len(case.call.args) > 1 else 0))
    found = {(veiled(case.call, veil, at), case.layer) for veil in VEILS for at in places}
    if case.layer:
        options, weights = case.layer
        found.add((veiled(case.call, symbolic), (veiled(options, symbolic), weights)))
        found.add((case.call, (replace(options, args=(), kwargs=(), is_open=True), weights)))
        for at in range(len(options.args) + len(options.kwargs)):
            found.add((case.call, (veiled(options, lambda value: UNKNOWN, at), weights)))
    return [case._replace(call=call, layer=layer) for call, layer in found]


def score_veiled(cases):
    """Knowing less of the sizes in a call that runs must never give an error or a wrong shape."""
    score = SizeScore()
    for case in cases:
        for each in veilings(case) if case.error is None else ():
            outcome = judge(each, each.call)
            score.add(each, outcome.result, is_error(outcome))
    return score
