"""Reads the folders that a file adds to `sys.path`, where they are literal or relative to the file.

Only the statements concerned are parsed, since this runs on every file, also in a cached run.
"""

import ast
import os
import re
from typing import Final

from typedtorch.analysis.project.sources import Unreadable, parse

_EDIT: Final = r"sys\.path(?:\.(?:append|insert|extend)\(|(?:\[[:\d]*\])? *\+?=(?!=))"
_MAX_STATEMENT_LINES: Final = 8
_MAX_NAMES: Final = 64
_SAME_PATH: Final = frozenset(
    {"str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"}
)
_JOINS: Final = frozenset({"join", "joinpath", "Path", "PurePath"})


def added_folders(file: str, text: str) -> list[str]:
    """A relative folder is relative to wherever the program is started."""
    reader = _PathReader(file, text)
    folders = []
    for position, statement in reader.statements(_EDIT):
        found = reader.added_by(statement, position)
        # A helper such as `add_path(folder)` gets its folders from its calls.
        if not found and (helpers := re.findall(r"def (\w+)\(", text[:position])):
            for start, call in reader.statements(rf"{helpers[-1]}\("):
                found += reader.added_by(call, start)
        folders += found
    return folders


class _PathReader:
    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._text = text
        self._names_left = _MAX_NAMES

    def statements(self, start: str) -> list[tuple[int, ast.stmt]]:
        """The statements that begin with the pattern `start`, with their positions."""
        found = []
        for match in re.finditer(rf"(?m)(?:^|[;:])[ \t]*({start})", self._text):
            position = match.start(1)
            lines = self._text[position : position + 2000].split("\n")
            for count in range(1, _MAX_STATEMENT_LINES + 1):
                try:
                    found.append((position, parse("\n".join(lines[:count])).body[0]))
                except Unreadable:
                    continue
                break
        return found

    def added_by(self, statement: ast.stmt, position: int) -> list[str]:
        self._names_left = _MAX_NAMES
        match statement:
            case (
                ast.Expr(ast.Call(args=[*_, added]))
                | ast.Assign(value=added)
                | ast.AugAssign(value=added)
            ):
                try:
                    paths = [self._path(item, position) for item in _items(added)]
                except RecursionError:
                    return []
                return [path for path in paths if path is not None]
        return []

    def _path(self, node: ast.expr, position: int) -> str | None:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name("__file__"):
                return self._file
            case ast.Name(name) if self._names_left:
                self._names_left -= 1
                for start, statement in reversed(self.statements(rf"{name} *[:=]")):
                    if start < position and isinstance(statement, ast.Assign | ast.AnnAssign):
                        return self._path(statement.value, start) if statement.value else None
            case ast.Attribute(attr="pardir"):
                return os.pardir
            case ast.Attribute(attr="sep"):
                return os.sep
            case ast.Attribute(inner, "parent"):
                return _above(self._path(inner, position), 1)
            case ast.Subscript(ast.Attribute(inner, "parents"), ast.Constant(int(index))):
                return _above(self._path(inner, position), index + 1)
            case ast.Subscript(ast.Attribute(ast.Name("sys"), "path"), ast.Constant(0)):
                return os.path.dirname(self._file)
            case ast.BinOp(left, ast.Div(), right):
                return self._joined([left, right], position)
            case ast.BinOp(left, ast.Add(), right):
                return self._concatenated([left, right], position)
            case ast.JoinedStr(parts):
                return self._concatenated(parts, position)
            case ast.FormattedValue(inner):
                return self._path(inner, position)
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments, position)
            case ast.Call(ast.Attribute(receiver, name), arguments):
                is_method = name == "joinpath" or not arguments
                return self._call(name, [receiver] * is_method + arguments, position)
        return None

    def _call(self, name: str, arguments: list[ast.expr], position: int) -> str | None:
        if name in ("getcwd", "cwd"):
            return os.curdir
        if name in _JOINS or name in _SAME_PATH:
            return self._joined(arguments, position)
        if name == "dirname":
            return _above(self._joined(arguments, position), 1)
        return None

    def _joined(self, nodes: list[ast.expr], position: int) -> str | None:
        parts = self._paths(nodes, position)
        return None if parts is None else os.path.join("", *parts)

    def _concatenated(self, nodes: list[ast.expr], position: int) -> str | None:
        parts = self._paths(nodes, position)
        return None if parts is None else "".join(parts)

    def _paths(self, nodes: list[ast.expr], position: int) -> list[str] | None:
        parts = [part for node in nodes if (part := self._path(node, position)) is not None]
        return parts if len(parts) == len(nodes) else None


def _items(node: ast.expr) -> list[ast.expr]:
    """The entries of `[a, b] + sys.path`, or the one folder that is added."""
    match node:
        case ast.List(items) | ast.Tuple(items):
            return items
        case ast.BinOp(ast.List(items), ast.Add(), _) | ast.BinOp(_, ast.Add(), ast.List(items)):
            return items
    return [node]


def _above(path: str | None, levels: int) -> str | None:
    if path is None or levels > _MAX_NAMES:
        return None
    return os.path.normpath(os.path.join(path, *[os.pardir] * levels))
