"""From a type as any checker prints it to the value that the oracle compares."""

import ast
import re
from functools import reduce

import torch
from oracle_mypy import parse_type

from typedtorch.rules.rule import join
from typedtorch.rules.values import UNKNOWN

_UNKNOWN = ("Any", "Unknown", "SomeNumber")


def short_form(printed):
    """One spelling for all checkers: no modules, no slack, and no type arguments left unknown."""
    text = re.sub(r"\b(?:\w+\.)+(?=\w)|[*?]|@\w+|_torch_|, fallback=\w+\[.*?\]", "", printed)
    return ast.unparse(_Shortener().visit(ast.parse(text, mode="eval").body))


def _members(node):
    return [*_members(node.left), *_members(node.right)] if isinstance(node, ast.BinOp) else [node]


def _arguments(node):
    return list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]


def _is_unknown(node):
    return ast.unparse(node) in _UNKNOWN


class _Shortener(ast.NodeTransformer):
    def visit_Name(self, node):
        return (
            ast.Name("Any")
            if _is_unknown(node) or node.id in ("ndarray", "dtype", "list")
            else node
        )

    def visit_BinOp(self, node):
        # mypy's slack goes, so that it cannot excuse a wrong dtype beside it.
        known = {ast.unparse(self.visit(each)) for each in _members(node)} - {"Any"}
        return ast.parse(" | ".join(sorted(known)) or "Any", mode="eval").body

    def visit_Subscript(self, node):
        name, arguments = node.value.id, _arguments(node)
        if name == "Tensor" and any(map(_is_unknown, _members(arguments[0]))):
            arguments[0] = ast.Name("Any")
        arguments = list(map(self.visit, arguments))
        if named_tuple := getattr(torch.return_types, name, None):
            dtypes = [*map(ast.unparse, arguments), *["Any"] * named_tuple.n_fields]
            fields = ", ".join(f"Tensor[{dtype}]" for dtype in dtypes[: named_tuple.n_fields])
            return self.visit(ast.parse(f"tuple[{fields}]", mode="eval").body)
        if name == "ndarray" and (len(arguments) < 2 or _is_unknown(arguments[1])):
            return ast.Name("Any")
        while name in ("Tensor", "Parameter") and arguments and _is_unknown(arguments[-1]):
            arguments.pop()
        inside = ", ".join(map(ast.unparse, arguments)) or ("()" if name == "tuple" else "")
        return ast.parse(f"{name}[{inside}]" if inside else name, mode="eval").body


def alternatives(printed):
    """A value for each member of a union."""
    try:
        short = short_form(printed)
    except SyntaxError:
        return [UNKNOWN]
    members = map(ast.unparse, _members(ast.parse(short, mode="eval").body))
    return [
        parse_type(re.sub(r"(Tensor|Parameter)\[([\w |]+)\]", r"\1[\2, Any]", each))
        for each in members
    ]


def to_value(printed):
    return reduce(join, alternatives(printed))
