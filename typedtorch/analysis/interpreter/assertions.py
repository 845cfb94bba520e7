"""The program's own checks. One that a tensor is sure to fail is a finding."""

import ast
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.words import describe
from typedtorch.analysis.interpreter import conditions, narrowing
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.tensors import Tensor

_CODES: Final = {
    **dict.fromkeys(("dtype", "is_floating_point", "is_complex"), "torch-dtype"),
    **dict.fromkeys(("dim", "ndim", "ndimension"), "torch-rank"),
    **dict.fromkeys(("shape", "size", "numel"), "torch-size"),
}


def execute_assertion(frame: Frame, node: ast.Assert) -> None:
    answer = conditions.decide(frame, node.test)
    if answer is False:
        report_failed_check(frame, node.test)
        raise Raised(library("builtins.AssertionError"))
    if answer is not True:
        frame.run.hazards += 1
        narrowing.narrow(frame, node.test, True)


def report_failed_check(frame: Frame, test: ast.expr) -> None:
    """`test` has just been decided, in the way that raises."""
    code, tensors = "", {}
    for node in ast.walk(test):
        if type(node) is not ast.Attribute or node.attr not in _CODES:
            continue
        if type(tensor := narrowing.peek(frame, node.value)) is Tensor:
            code = code or _CODES[node.attr]
            tensors[f"`{ast.unparse(node.value)}`"] = tensor
    if tensors:
        is_rank = code == "torch-size" and ast.unparse(test).startswith("len(")
        found = " and ".join(f"{name} is {describe(each.facts)}" for name, each in tensors.items())
        frame.node = test
        message = f"this check raises, since {found}"
        reporting.report(frame, "torch-rank" if is_rank else code, message, tensors.values())
