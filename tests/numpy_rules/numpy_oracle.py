"""Runs seeded calls on the installed NumPy and on the rules. As a script, it prints the figures.

usage: python tests/numpy_rules/numpy_oracle.py [DRAWS_PER_CALL]
"""

import copy
import operator
import random
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy_abstraction import admits, blur, describe
from numpy_calls import CALLS
from numpy_samples import Samples

from typedtorch.rules.numpy import NUMPY_ATTRIBUTES, evaluate_numpy
from typedtorch.rules.values import UNKNOWN, ArrayValue, Call, Items

_BUILTINS = {"__len__": len, "__iter__": list, "__int__": int, "__float__": float}
_BLURS = 3
_MIN_RUNS = 3
_MAX_RETRIES = 300


@dataclass
class Report:
    wrong: defaultdict = field(default_factory=lambda: defaultdict(list))
    runs: Counter = field(default_factory=Counter)
    answered: set = field(default_factory=set)
    exact: Counter = field(default_factory=Counter)

    def share(self, aspect):
        """Among the results that are arrays or scalars of numbers, given numbers."""
        return self.exact[aspect] / self.exact["results"]


def full_name(name):
    return f"ndarray{name}" if name[0] == "." else name if name[0].isupper() else f"numpy.{name}"


def real_function(name):
    """None for a name that this version lacks."""
    owner, _, member = name.partition(".")
    if owner != "ndarray":
        generators = {
            "Generator": np.random.default_rng(0),
            "RandomState": np.random.RandomState(0),
        }
        try:
            return operator.attrgetter(member)(generators.get(owner, np))
        except AttributeError:
            return None
    if member in NUMPY_ATTRIBUTES:
        return operator.attrgetter(member)
    if not member.startswith("__"):
        return lambda array, *args, **kwargs: getattr(array, member)(*args, **kwargs)
    if forward := _BUILTINS.get(member) or getattr(operator, member, None):
        return forward
    return lambda array, other: getattr(operator, f"__{member[3:]}")(other, array)


def _draw(template, rng):
    namespace = {"np": np, "__file__": __file__, "collect": lambda *args, **kwargs: (args, kwargs)}
    args, kwargs = eval(template, namespace, Samples(rng))
    return args, {name: value for name, value in kwargs.items() if rng.random() < 0.6}


def _try(name, function, template, rng, report):
    args, kwargs = _draw(template, rng)
    values = tuple(map(describe, args))
    if name.startswith("ndarray.") and not isinstance(values[0], ArrayValue):
        return
    calls = [Call(values, tuple((key, describe(value)) for key, value in kwargs.items()))]
    for _ in range(_BLURS):
        keywords = tuple((key, blur(value, rng)) for key, value in calls[0].kwargs)
        calls.append(Call(tuple(blur(value, rng) for value in values), keywords))
    listed = rng.randint(0, len(values))
    calls.append(Call(values[:listed], calls[0].kwargs, is_open=True, starred=UNKNOWN))
    results = [evaluate_numpy(name, call) for call in calls]
    if _is_too_costly(name, args):
        return
    try:
        real = function(*copy.deepcopy(args), **kwargs)
    except Exception:
        return
    real = tuple(real) if name == "numpy.meshgrid" else real  # It is a list in NumPy 1.
    report.runs[name] += 1
    for call, result in zip(calls, results, strict=True):
        if not admits(result, real):
            report.wrong[name].append(f"{call.args} {call.kwargs}: {result}, but {describe(real)}")
    if results[0] != UNKNOWN:
        report.answered.add(name)
    if all(map(_holds_numbers, values)):
        _count_exact(results[0], describe(real), report.exact)


def _holds_numbers(value):
    if isinstance(value, Items):
        return all(map(_holds_numbers, value.items))
    return not isinstance(value, ArrayValue) or value.dtypes is not None


def _is_too_costly(name, args):
    """Python's own integers, strings and lists have no limit on their size."""
    if name in ("numpy.gcd", "numpy.lcm"):
        return not all(_holds_numbers(describe(arg)) for arg in args)  # On inf, they never end.
    if not any(word in name for word in ("pow", "shift", "mul")):
        return False
    arrays = [np.asarray(arg) for arg in args if not isinstance(arg, list)]
    is_python = len(arrays) < len(args) or any(array.dtype.kind in "OU" for array in arrays)
    return is_python and any(array.dtype.kind in "iu" and (array > 300).any() for array in arrays)


def _count_exact(result, real, exact):
    if isinstance(real, ArrayValue) and real.dtypes:
        known = result if isinstance(result, ArrayValue) else ArrayValue()
        exact["results"] += 1
        for aspect in ("dtypes", "rank", "shape"):
            exact[aspect] += getattr(known, aspect) == getattr(real, aspect)


def run_oracle(draws):
    report = Report()
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for names, written in CALLS.items():
            templates = [compile(f"collect({text})", "<call>", "eval") for text in written]
            for name in map(full_name, names.split()):
                if (function := real_function(name)) is None:
                    continue
                rng = random.Random(f"{name} {written}")
                for template in templates * draws:
                    _try(name, function, template, rng, report)
                for _ in range(_MAX_RETRIES):
                    if report.runs[name] < _MIN_RUNS or name not in report.answered:
                        _try(name, function, rng.choice(templates), rng, report)
    return report


if __name__ == "__main__":
    found = run_oracle(int(sys.argv[1]) if sys.argv[1:] else 200)
    for wrong_name, examples in found.wrong.items():
        print(f"{wrong_name} is wrong {len(examples)} times, as for {min(examples, key=len)}")
    print(f"NumPy {np.__version__}: {found.runs.total()} calls of {len(found.runs)} names")
    print(f"wrong: {sum(map(len, found.wrong.values()))}")
    print(
        "exact:", *(f"{aspect} {found.share(aspect):.1%}" for aspect in ("dtypes", "rank", "shape"))
    )
    sys.exit(bool(found.wrong))
