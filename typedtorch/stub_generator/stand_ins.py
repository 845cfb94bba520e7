"""What torch takes in place of a number: NumPy's scalars, and 0-dim tensors.

An attribute that a module's class does not declare is typed `Tensor | Module`, whatever it holds.
So that it may be a size or an operand, a module stands in too, as a `DynamicObject`, which fits
all that has `__getattr__`. To name `Module` itself would clash with its subclasses' operators.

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
_PROTOCOLS: Final = ("DynamicObject", "NumPyScalar", "NumPyValue")
_NUMBERS: Final = ("Number", "_Number", "SymInt")
_SCALARS: Final = "NumPyScalar | Tensor[Any, tuple[()]]"
_OTHER_OPERANDS: Final = "NumPyValue | DynamicObject"
# These take any object anyway, and give a bool for it.
_COMPARING: Final = ("__eq__", "__ne__")
_INDEXING: Final = "__getitem__ __setitem__"
_OPERATORS: Final = """
    add sub mul matmul truediv floordiv mod pow and or xor lshift rshift lt le gt ge
"""
_OPERATOR_METHODS: Final = " ".join(f"__{op}__ __r{op}__ __i{op}__" for op in _OPERATORS.split())
# torch wraps these, so mypy refuses an operand as [arg-type], which ignore comments then name.
_WRAPPED: Final = ("__pow__", "__rtruediv__")

# (functions, parameters) -> what else they take.
_ALSO_ACCEPTED: Final = {
    (_OPERATOR_METHODS, "other"): _OTHER_OPERANDS,
    (_INDEXING, "indices"): f"{_OTHER_OPERANDS} | tuple[_Index | {_OTHER_OPERANDS}, ...]",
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
        body.insert(0, import_from(MARKER_MODULE, [(each, None) for each in _PROTOCOLS]))
        for function in _plain_functions(body):
            others = [] if function.name in _COMPARING else [_parse("DynamicObject")]
            for parameter in parameters(function):
                if parameter.annotation:
                    widened = _with_scalars(parameter.annotation, others)
                    members = [widened, *extras[function.name, parameter.arg]]
                    if parameter.arg == "indices" and function.name in _INDEXING.split():
                        members.insert(0, _parse(f"tuple[{_COMMON_INDEX}, ...] | {_COMMON_INDEX}"))
                    parameter.annotation = union(members)
    tensor = modules["torch._tensor"]
    tensor.body.insert(0, import_from("typing", [("ClassVar", None)]))
    wrapped = {each for each in _plain_functions(tensor.body) if each.name in _WRAPPED}
    _Unnaming(wrapped).visit(tensor)


class _Unnaming(ast.NodeTransformer):
    """Declares operators as callable attributes, which is what mypy makes of a wrapped one."""

    def __init__(self, operators: set[Function]) -> None:
        self._operators = operators

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        if node not in self._operators:
            return node
        _, operand = parameters(node)
        assert operand.annotation and not node.decorator_list, node.name
        signature = f"Callable[[Tensor, {ast.unparse(operand.annotation)}], Tensor]"
        return ast.parse(f"{node.name}: ClassVar[{signature}]").body[0]


def _plain_functions(body: list[ast.stmt]) -> Iterator[Function]:
    for statement in body:
        match statement:
            case ast.FunctionDef():
                yield statement
            case ast.ClassDef("Tensor") | ast.If(ast.Constant(False)):
                yield from _plain_functions(statement.body)
            case ast.If():
                yield from _plain_functions(statement.orelse)


def _with_scalars(annotation: ast.expr, others: list[ast.expr]) -> ast.expr:
    members = [
        ast.Subscript(member.value, _with_scalars(member.slice, others))
        if isinstance(member, ast.Subscript) and ast.unparse(member.value) == "Sequence"
        else member
        for member in union_members(annotation)
    ]
    names = set(map(ast.unparse, members))
    if names.isdisjoint(_NUMBERS):
        return union(members)
    return union([*members, _parse("NumPyScalar" if "Tensor" in names else _SCALARS), *others])


def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
