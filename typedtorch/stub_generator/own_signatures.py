"""Stubs for typedtorch's own public functions.

Their source imports much of torch that their signatures do not need. Without these stubs,
`import typedtorch` would take a checker twice as long as `import torch`.
"""

import ast
import re
from pathlib import Path
from typing import Final, TypeGuard

import typedtorch
from typedtorch.runtime.exports import ADDITIONS, WRAPPERS
from typedtorch.stub_generator.model import (
    Function,
    assigned_literal,
    declared_name,
    dotted_name,
    set_body,
)
from typedtorch.stub_generator.scopes import literal_or_ellipsis
from typedtorch.stub_generator.sources import reachable

_TYPE_CHANGING: Final = ("overload", "contextmanager", "property")


def _source(module: str) -> ast.Module:
    path = Path(typedtorch.__file__).parent.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return ast.parse(path.read_text(encoding="utf-8"))


def public_names(module: str) -> list[str]:
    if module in WRAPPERS.values():
        return list(assigned_literal(_source(module), "__all__"))
    return [name for name, home in ADDITIONS.items() if home == module]


def _strip(statement: ast.stmt) -> None:
    for node in ast.walk(statement):
        if isinstance(node, Function):
            set_body(node, ast.get_docstring(node, clean=False))
            node.args.defaults = list(map(literal_or_ellipsis, node.args.defaults))
            node.decorator_list = [
                d for d in node.decorator_list if dotted_name(d) in _TYPE_CHANGING
            ]


def _without_implementations(statements: list[ast.stmt]) -> list[ast.stmt]:
    """An overloaded function's docstring moves to its overloads, and its implementation goes."""
    kept: list[ast.stmt] = []
    for statement in statements:
        earlier = [s for s in kept if declared_name(s) == declared_name(statement)]
        if isinstance(statement, Function) and earlier and not statement.decorator_list:
            for overload in earlier:
                assert isinstance(overload, Function)
                overload.body = statement.body
        else:
            kept.append(statement)
    return kept


def _names_in(node: ast.AST) -> set[str]:
    names = {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
    texts = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    # Quoted annotations.
    return names.union(*(re.findall(r"\w+", text) for text in texts if _is_quoted_type(text)))


def _is_quoted_type(text: object) -> TypeGuard[str]:
    return isinstance(text, str) and ("[" in text or text.isidentifier()) and "\n" not in text


def own_stub(module: str) -> ast.Module:
    statements = list(reachable(_source(module).body))
    for statement in statements:
        _strip(statement)
    declarations = _without_implementations([s for s in statements if declared_name(s)])
    needed = set(public_names(module))
    while True:
        kept = [statement for statement in declarations if declared_name(statement) in needed]
        if not (more := set().union(*map(_names_in, kept)) - needed):
            break
        needed |= more
    imports = [line for line in statements if isinstance(line, ast.Import | ast.ImportFrom)]
    for line in imports:
        line.names = [alias for alias in line.names if (alias.asname or alias.name) in needed]
    return ast.Module([*(line for line in imports if line.names), *kept], [])
