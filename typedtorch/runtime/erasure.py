"""Removes dtypes and shapes from annotations, for tools of torch that know only `Tensor`."""

from __future__ import annotations

import ast
import inspect
from typing import Any, Final, Union, get_args, get_origin

from typedtorch.runtime.tensor_types import TENSOR_CLASSES, is_union, tensor_subscript

_TENSOR_NAMES: Final = frozenset(cls.__name__ for cls in TENSOR_CLASSES)
_UNTESTABLE: Final = "Tensor[...] in isinstance: compare the dtype instead"


def erase(annotation: object) -> object:
    """`list[Tensor[Int64]]` gives `list[Tensor]`. What needs no change gives itself."""
    if subscript := tensor_subscript(annotation):
        return subscript[0]
    arguments = get_args(annotation)
    erased = tuple(map(erase, arguments))
    if all(new is old for new, old in zip(erased, arguments, strict=True)):
        return annotation
    origin: Any = Union if is_union(annotation) else get_origin(annotation)
    return origin[erased if len(erased) > 1 else erased[0]]


def erase_tree(definition: ast.AST, function: Any) -> None:
    """Do the same, in place, to the annotations in the syntax tree of `function`."""
    for node in ast.walk(definition):
        match node:
            case ast.arg() | ast.AnnAssign() if node.annotation:
                node.annotation = _erase_node(node.annotation)
            case ast.FunctionDef() if node.returns:
                node.returns = _erase_node(node.returns)
            case ast.Call(callee, [_, classes]) if _name(callee) == "isinstance":
                if any(_names_dtype(part, function) for part in ast.walk(classes)):
                    # It would be true of every tensor. An unknown type fails only where compiled.
                    node.args[1] = ast.copy_location(ast.Constant(_UNTESTABLE), classes)


def _names_dtype(node: ast.AST, function: Any) -> bool:
    """Whether this is `Tensor[...]`, or a name for a type that holds one."""
    if isinstance(node, ast.Subscript):
        return _is_tensor(node.value)
    value = _look_up(node, function)
    options = value if isinstance(value, tuple) else (value,)
    return any(erase(option) is not option for option in options)


def _look_up(node: ast.AST, function: Any) -> object:
    if isinstance(node, ast.Attribute):
        return inspect.getattr_static(_look_up(node.value, function), node.attr, None)
    if not isinstance(node, ast.Name):
        return None
    function = inspect.unwrap(function)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if node.id in cells:
        return cells[node.id].cell_contents
    return None if node.id in function.__code__.co_varnames else function.__globals__.get(node.id)


def erase_text(annotation: str) -> str:
    """Do the same to a quoted or postponed annotation."""
    if not any(f"{name}[" in annotation for name in _TENSOR_NAMES):
        return annotation
    try:
        return ast.unparse(_erase_node(ast.parse(annotation, mode="eval").body))
    except SyntaxError:  # TorchScript also tries fragments of annotations.
        return annotation


def _erase_node(node: ast.expr) -> ast.expr:
    # TorchScript refuses a union that names `Tensor` twice.
    match node:
        case ast.Subscript(base) if _is_tensor(base):
            return base
        case ast.Subscript(base, ast.Tuple(options) as index) if _name(base) == "Union":
            erased = [_erase_node(option) for option in options]
            index.elts = [
                option
                for position, option in enumerate(erased)
                if not (_is_tensor(option) and any(map(_is_tensor, erased[:position])))
            ]
            return node if len(index.elts) > 1 or len(erased) < 2 else index.elts[0]
        case ast.Subscript(_, index):
            node.slice = _erase_node(index)
        case ast.Tuple(items):
            node.elts = [_erase_node(item) for item in items]
        case ast.BinOp(left, ast.BitOr(), right):
            node.left, node.right = _erase_node(left), _erase_node(right)
            if _is_tensor(node.right) and _offers_tensor(node.left):
                return node.left
    return node


def _offers_tensor(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _offers_tensor(node.left) or _offers_tensor(node.right)
    return _is_tensor(node)


def _is_tensor(node: ast.expr) -> bool:
    return _name(node) in _TENSOR_NAMES


def _name(node: ast.expr) -> str | None:
    """The last part of a dotted name."""
    return getattr(node, "id", None) or getattr(node, "attr", None)
