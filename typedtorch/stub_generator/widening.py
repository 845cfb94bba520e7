"""Calls to ordinary ops that run, but that torch's own signatures refuse."""

import ast
import copy
from fnmatch import fnmatchcase
from typing import Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import (
    Declarations,
    Function,
    ellipsis,
    parameters,
    union,
)

# (functions, parameters) -> what else they take.
_ALSO_ACCEPTED: Final = {
    ("max_unpool?d *max_pool?d_with_indices", "kernel_size stride padding dilation"): "int",
    ("*max_pool?d_with_indices", "output_size"): "int",
    ("adaptive_max_pool[23]d*", "output_size"): "Sequence[int | None]",
    ("ctc_loss", "input_lengths target_lengths"): "Sequence[int]",
    ("split", "split_size_or_sections"): "Sequence[int]",
    ("type", "dtype"): "type[Tensor]",
    ("__eq__ __ne__", "other"): "torch._typedtorch.NumPyValue",
    ("set_", "source"): "Tensor",
    ("arange", "start end step"): "Tensor",
    ("clamp clamp_ clip clip_", "min max"): "Tensor",
}
# torch takes NumPy's `axis` and `keepdims` everywhere. Programs use them with these ops.
_WITH_NUMPY_NAMES: Final = """
    all amax amin any argmax argmin cat concat logsumexp max mean min prod stack std sum var
"""


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def _accept_more_types(function: Function) -> None:
    for (functions, names), extra in _ALSO_ACCEPTED.items():
        for parameter in parameters(function) if _matches(function.name, functions) else ():
            declared = parameter.annotation
            # An overload for `None` alone has a result of its own.
            is_open = declared and not isinstance(declared, ast.Constant)
            if declared and is_open and _matches(parameter.arg, names):
                parameter.annotation = union([declared, fragments.parse_type(extra)])


def _add_keyword(function: Function, name: str, annotation: ast.expr | None) -> None:
    if all(parameter.arg != name for parameter in parameters(function)):
        function.args.kwonlyargs.append(ast.arg(name, copy.deepcopy(annotation)))
        function.args.kw_defaults.append(ellipsis())


def _accept_numpy_names(function: Function) -> list[Function]:
    """Returns one more overload where `dim` is required, since `axis` must then be."""
    declared = {parameter.arg: parameter for parameter in parameters(function)}
    if "keepdim" in declared:
        _add_keyword(function, "keepdims", declared["keepdim"].annotation)
    args = function.args
    if "dim" not in declared or "axis" in declared:
        return []
    if declared["dim"] not in args.args[: len(args.args) - len(args.defaults)]:
        _add_keyword(function, "axis", declared["dim"].annotation)
        return []
    twin = copy.deepcopy(function)
    twin.args.args[args.args.index(declared["dim"])].arg = "axis"
    return [twin]


def widen(declarations: Declarations) -> None:
    for name, statements in declarations.items():
        functions = [statement for statement in statements if isinstance(statement, Function)]
        twins: list[Function] = []
        for function in functions:
            _accept_more_types(function)
            if _matches(name, _WITH_NUMPY_NAMES):
                twins += _accept_numpy_names(function)
        # A single signature gives better messages than two, and is kept.
        statements += twins if len(functions) > 1 else []
