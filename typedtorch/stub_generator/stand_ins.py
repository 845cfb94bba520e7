"""What torch takes in place of a number: NumPy's scalars, and 0-dim tensors.

Only mypy's signatures of ops learn of these. In an editor they would crowd out the parameters.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Final

from typedtorch.stub_generator.linking import import_from
from typedtorch.stub_generator.model import (
    MARKER_MODULE,
    Function,
    parameters,
    union,
    union_members,
)

_MODULES: Final = ("torch._tensor", "torch._C._VariableFunctions")
_NUMBERS: Final = ("Number", "_Number", "SymInt")
_SCALARS: Final = "NumPyScalar | Tensor[Any, tuple[()]]"
_INDEXING: Final = "__getitem__ __setitem__"
_OPERATORS: Final = """
    add sub mul matmul truediv floordiv mod pow and or xor lshift rshift lt le gt ge
"""

# (functions, parameters) -> what else they take.
_ALSO_ACCEPTED: Final = {
    (" ".join(f"__{op}__ __r{op}__ __i{op}__" for op in _OPERATORS.split()), "other"): "NumPyValue",
    (_INDEXING, "indices"): "NumPyValue | tuple[_Index | NumPyValue, ...]",
    ("__setitem__ copy_ div div_ true_divide true_divide_", "input other value"): "complex",
    ("copy_", "other"): "NumPyScalar",
    ("multiply divide subtract", "input"): "complex | NumPyScalar",
}
# mypy tries a union's members in turn, and torch's own index type starts with slow protocols.
_COMMON_INDEX: Final = "slice | builtins.int | None | Tensor | EllipsisType"


def accept_stand_ins(modules: dict[str, ast.Module]) -> None:
    extras = defaultdict(list)
    for (functions, names), extra in _ALSO_ACCEPTED.items():
        for key in product(functions.split(), names.split()):
            extras[key].append(_parse(extra))
    modules["torch._tensor"].body.insert(0, import_from("types", [("EllipsisType", None)]))
    for name in _MODULES:
        body = modules[name].body
        body.insert(0, import_from(MARKER_MODULE, [("NumPyScalar", None), ("NumPyValue", None)]))
        for function in _plain_functions(body):
            for parameter in parameters(function):
                if parameter.annotation:
                    widened = _with_scalars(parameter.annotation)
                    members = [widened, *extras[function.name, parameter.arg]]
                    if parameter.arg == "indices" and function.name in _INDEXING.split():
                        members.insert(0, _parse(f"tuple[{_COMMON_INDEX}, ...] | {_COMMON_INDEX}"))
                    parameter.annotation = union(members)


def _plain_functions(body: list[ast.stmt]) -> Iterator[Function]:
    for statement in body:
        match statement:
            case ast.FunctionDef():
                yield statement
            case ast.ClassDef("Tensor") | ast.If(ast.Constant(False)):
                yield from _plain_functions(statement.body)
            case ast.If():
                yield from _plain_functions(statement.orelse)


def _with_scalars(annotation: ast.expr) -> ast.expr:
    members = [
        ast.Subscript(member.value, _with_scalars(member.slice))
        if isinstance(member, ast.Subscript) and ast.unparse(member.value) == "Sequence"
        else member
        for member in union_members(annotation)
    ]
    names = set(map(ast.unparse, members))
    if names.isdisjoint(_NUMBERS):
        return union(members)
    return union([*members, _parse("NumPyScalar" if "Tensor" in names else _SCALARS)])


def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
