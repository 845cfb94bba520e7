"""The program's own checks. One that a tensor is sure to fail is a finding."""

import ast
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.words import describe
from typedtorch.analysis.interpreter import calls, conditions, narrowing
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.relevance import is_test_file
from typedtorch.analysis.values.atoms import UNKNOWN
from typedtorch.analysis.values.devices import GPU_COUNT
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, Tensor

_CODES: Final = {
    **dict.fromkeys(("dtype", "is_floating_point", "is_complex"), "torch-dtype"),
    **dict.fromkeys(("dim", "ndim", "ndimension"), "torch-rank"),
    **dict.fromkeys(("shape", "size", "numel"), "torch-size"),
}


def execute_assertion(frame: Frame, node: ast.Assert) -> None:
    answer = conditions.decide(frame, node.test)
    if answer is False and not is_excused(frame, node.test):
        report_failed_check(frame, node.test)
        raise Raised(library("builtins.AssertionError"))
    if not isinstance(answer, bool):
        frame.run.hazards += 1
        narrowing.narrow(frame, node.test, True)


def is_excused(frame: Frame, test: ast.expr) -> bool:
    """Whether a check fails for want of more GPUs, or of an option, which is then forgotten."""
    names = (node for node in ast.walk(test) if isinstance(node, ast.Name | ast.Attribute))
    if "device_count" in ast.unparse(test) or any(
        narrowing.peek(frame, each) is GPU_COUNT for each in names
    ):
        return True
    options = [
        (owner, node.attr)
        for node in (ast.walk(test) if frame.run.assumptions else ())
        if type(node) is ast.Attribute
        and type(owner := narrowing.peek(frame, node.value)) is Instance
        and owner.cls is library("argparse.Namespace")
        and not owner.slots.get(node.attr)
    ]
    for cell in options:
        frame.heap.write(*cell, UNKNOWN)
    return bool(options)


def report_failed_check(frame: Frame, test: ast.expr) -> None:
    """`test` has just been decided, in the way that raises."""
    if frame.run.expected and is_test_file(frame.script):
        return
    code, tensors = "", {}
    for node in ast.walk(test):
        if type(node) is not ast.Attribute or node.attr not in _CODES:
            continue
        if type(tensor := narrowing.peek(frame, node.value)) is Tensor:
            code = code or _CODES[node.attr]
            tensors[f"`{ast.unparse(node.value)}`"] = tensor
    if not tensors:
        _report_unequal_sizes(frame, test)
    else:
        is_rank = code == "torch-size" and ast.unparse(test).startswith("len(")
        found = " and ".join(f"{name} is {describe(each.facts)}" for name, each in tensors.items())
        frame.node = test
        is_general = all(each.facts == ANY_TENSOR for each in tensors.values())
        message = f"this check raises{' for every tensor' if is_general else f', since {found}'}"
        reporting.report(frame, "torch-rank" if is_rank else code, message, tensors.values())


def _report_unequal_sizes(frame: Frame, test: ast.expr) -> None:
    """A module's own check that two sizes agree, or that one divides the other."""
    receiver = calls.receiver_of(frame)
    is_in_module = type(receiver) is Instance and receiver.is_module and frame.run.is_reached
    nodes = list(ast.walk(test))
    operators = {type(op) for node in nodes if type(node) is ast.Compare for op in node.ops}
    named = {
        ast.unparse(node): narrowing.peek(frame, node)
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute)
    }
    sizes = {name: value for name, value in named.items() if type(value) is int and value > 0}
    if is_in_module and len(sizes) > 1 and operators and operators <= {ast.Eq, ast.NotEq}:
        found = " and ".join(f"`{name}` is {size}" for name, size in sizes.items())
        frame.node = test
        reporting.report(frame, "torch-size", f"this check raises, since {found}")
