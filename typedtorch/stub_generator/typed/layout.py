"""Puts typed declarations beside the plain ones, so that each checker sees one of the two."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from typedtorch.stub_generator.deferring import PLUGIN_FLAG
from typedtorch.stub_generator.model import Declarations, by_name, declared_name


class Views(NamedTuple):
    """What editors see for a name. mypy sees the plain declaration, unless it has a view too.

    With the plugin, it always sees the plain one.
    """

    editors: list[ast.stmt]
    mypy: list[ast.stmt] | None = None


def parse(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def declarations(scope: ast.Module | ast.ClassDef) -> Declarations:
    return by_name(scope.body)


def find_class(module: ast.Module, name: str) -> ast.ClassDef:
    (found,) = declarations(module)[name]
    assert isinstance(found, ast.ClassDef)
    return found


def unless(flag: str, typed: list[ast.stmt], plain: list[ast.stmt]) -> ast.If:
    """Editors skip `elif False`. mypy reads it when the first branch is ruled out."""
    otherwise: list[ast.stmt] = [ast.If(ast.Constant(False), plain, [])] if plain else []
    return ast.If(ast.parse(f"not _t.{flag}", mode="eval").body, typed, otherwise)


def _is_ellipsis(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and ast.unparse(statement) == "..."


def add_views(scope: ast.Module | ast.ClassDef, views: Mapping[str, Views]) -> None:
    """Move the plain declarations of these names, if any, into branches with the typed ones."""
    if not views:
        return
    plain = declarations(scope)
    editors = [line for each in views.values() for line in each.editors]
    for_mypy = [line for name in views if not views[name].mypy for line in plain.get(name, ())]
    if own := {name: each.mypy for name, each in views.items() if each.mypy}:
        typed = [line for lines in own.values() for line in lines]
        for_mypy.append(unless(PLUGIN_FLAG, typed, [line for name in own for line in plain[name]]))
    kept = (line for line in scope.body if declared_name(line) not in views)
    scope.body = [line for line in kept if not _is_ellipsis(line)]
    scope.body.append(unless("MYPY", editors, for_mypy))
