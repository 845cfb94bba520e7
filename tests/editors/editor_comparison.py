"""Compares what checkers infer without the plugin with what real torch returns.

Run it for the figures: python tests/editors/editor_comparison.py [--calls N] [--programs N]
"""

import argparse
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "oracle"))

import oracle_corpus
from editor_checkers import CHECKERS, EDITORS, check, stock_python
from editor_types import to_value
from oracle_score import Score

from typedtorch.dtypes import FAMILIES, MARKERS
from typedtorch.rules.values import UNKNOWN, ArrayValue

_OPERAND = re.compile(r"(x\d+): Tensor\[T\.(\w+), (tuple\[.*?\])\]")
_FAMILY = {MARKERS[dtype]: name for name, dtypes in FAMILIES.items() for dtype in dtypes}
_VAGUE = ("Tensor", "Tensor", "Any", "Tensor[T.DType]", "Tensor[T.{family}]", "Tensor[T.{some}]")


def sample_calls(cases, count, seed=0):
    """Calls that run, spread evenly over the ops."""
    by_op = defaultdict(list)
    for case in oracle_corpus.spelled(cases):
        # torch declares no arithmetic with an array, so there NumPy's stubs give the type.
        has_array = "__" in case.op and any(isinstance(x, ArrayValue) for x in case.operands)
        if case.error is None and not has_array:
            by_op[case.op].append(case)
    shuffler = random.Random(seed)
    for group in by_op.values():
        shuffler.shuffle(group)
    ranked = [(at, shuffler.random(), case) for g in by_op.values() for at, case in enumerate(g)]
    return [case for *_, case in sorted(ranked, key=lambda entry: entry[:2])[:count]]


def blur(source, seed=0):
    """Declares about half of the operands, and one of each call at least, in a vaguer way."""
    chooser = random.Random(seed)

    def blur_line(line):
        names = [found[1] for found in _OPERAND.finditer(line)]
        chosen = {*chooser.sample(names, min(len(names), 1))}
        chosen |= {name for name in names if chooser.random() < 0.3}

        def declare(found):
            name, marker = found[1], found[2]
            if name not in chosen:
                return f"{name}: Tensor[T.{marker}]"
            family = _FAMILY.get(marker)
            vague = chooser.choice(_VAGUE)
            some = f"Some{family}" if family else marker
            return f"{name}: {vague.format(family=family or marker, some=some)}"

        return _OPERAND.sub(declare, line)

    text = "\n".join(map(blur_line, source.splitlines()))
    return text.replace("typedtorch.runtime.markers as T", "torch._typedtorch as T") + "\n"


def _score(checker, source, subjects, tensor_lines):
    report, score = check(checker, source), Score()
    for line, subject in subjects.items():
        result = to_value(report.revealed[line])
        score.add(subject, result, line in report.errors)
        if result == UNKNOWN and line in tensor_lines:
            score.faults["lost"].append((subject, report.revealed[line]))
    return score


def _beside_stock(items):
    """A module, the lines that torch's own types accept, and those of them that give a tensor."""
    source, subjects = oracle_corpus.module_text(items)
    reports = [check(each, _OPERAND.sub(r"\1: Tensor", source), stock_python()) for each in EDITORS]
    accepted = {
        line: subject
        for line, subject in subjects.items()
        if subject.error is None and not any(line in report.errors for report in reports)
        if oracle_corpus.admits(to_value(reports[0].revealed[line]), subject.actual)
    }
    tensors = {line for line in accepted if all(r.revealed[line] == "Tensor" for r in reports)}
    return source, accepted, tensors


def compare(calls, programs):
    """Work -> checker -> `Score`. Calls that torch's own types refuse or mistype are left out.

    The fault "lost" is a result that torch's types know as a tensor, and ours do not.
    """
    source, subjects, tensors = _beside_stock(calls)
    vague = blur(source)
    # With an operand declared as Any, torch's own types can give Any too, as in `min(x, other)`.
    declared = vague.splitlines()
    opaque = {at for at in tensors if ": Any" in declared[at - 2]}
    modules = {
        "known operands": (source, subjects, tensors),
        "vague operands": (vague, subjects, tensors - opaque),
        "random programs": _beside_stock(programs),
    }
    return {
        work: {each: _score(each, *module) for each in CHECKERS} for work, module in modules.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=4_000)
    parser.add_argument("--programs", type=int, default=300)
    options = parser.parse_args()
    calls = sample_calls(oracle_corpus.calls(1), options.calls)
    print("| Work | Checker | Results | Wrong | Errors | Exact |\n" + "|---" * 6 + "|")
    for work, scores in compare(calls, oracle_corpus.programs(options.programs)).items():
        for checker, score in scores.items():
            counts = (len(score.faults[fault]) for fault in ("wrong", "false errors"))
            exact = f"{score.share('inexact dtypes', 'results'):.1f}%"
            cells = (work, checker, f"{score.counts['calls that run']:,}", *counts, exact)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
