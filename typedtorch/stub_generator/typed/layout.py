"""Puts typed declarations beside the plain ones, so that each checker sees one of the two."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from typedtorch.stub_generator.deferring import without_plugin


class Views(NamedTuple):
    """What editors see for a name, and what mypy sees without the plugin; None is the plain one."""

    editors: list[ast.stmt]
    mypy: list[ast.stmt] | None


def for_all(statements: list[ast.stmt]) -> Views:
    return Views(statements, statements)


def parse(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def declared_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name
    return None


def declarations(scope: ast.Module | ast.ClassDef) -> dict[str, list[ast.stmt]]:
    found: dict[str, list[ast.stmt]] = {}
    for statement in scope.body:
        if name := declared_name(statement):
            found.setdefault(name, []).append(statement)
    return found


def find_class(module: ast.Module, name: str) -> ast.ClassDef:
    (found,) = declarations(module)[name]
    assert isinstance(found, ast.ClassDef)
    return found


def unless_plugin(typed: list[ast.stmt], plain: list[ast.stmt]) -> ast.If:
    branch = without_plugin(typed, plain)[-1]
    assert isinstance(branch, ast.If)
    branch.test = ast.parse("not _t.TYPEDTORCH_PLUGIN", mode="eval").body
    return branch


def _is_ellipsis(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and ast.unparse(statement) == "..."


def add_views(scope: ast.Module | ast.ClassDef, views: Mapping[str, Views]) -> None:
    """Move the plain declarations of these names, if any, into branches with the typed ones."""
    if not views:
        return
    plain = declarations(scope)
    shared = [name for name, each in views.items() if each.mypy is each.editors]
    split = [name for name in views if name not in shared]
    mypy_only = [name for name in split if views[name].mypy]

    def gather(names: list[str], view: Mapping[str, list[ast.stmt] | None]) -> list[ast.stmt]:
        return [statement for name in names for statement in view.get(name) or ()]

    editors = {name: each.editors for name, each in views.items()}
    scope.body = [line for line in scope.body if declared_name(line) not in views]
    scope.body = [line for line in scope.body if not _is_ellipsis(line)]
    if shared:
        scope.body.append(unless_plugin(gather(shared, editors), gather(shared, plain)))
    if split:
        for_mypy = gather([name for name in split if name not in mypy_only], plain)
        if mypy_only:
            typed = gather(mypy_only, {name: each.mypy for name, each in views.items()})
            for_mypy.append(unless_plugin(typed, gather(mypy_only, plain)))
        branch = unless_plugin(gather(split, editors), for_mypy)
        branch.test = ast.parse("not _t.MYPY", mode="eval").body
        scope.body.append(branch)
