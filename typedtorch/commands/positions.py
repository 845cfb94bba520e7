"""Names a place in the source as a user would look for it."""

import os
import re
from typing import Final, NamedTuple

from typedtorch.analysis.project.sources import is_notebook
from typedtorch.analysis.run.policy import Texts

# What would break a line of output, steer a terminal, or be invalid in XML.
_UNPRINTABLE: Final = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Position(NamedTuple):
    """In a notebook, lines count from the top of the cell."""

    path: str
    cell: int | None
    line: int

    def __str__(self) -> str:
        cell = "" if self.cell is None else f"cell {self.cell}:"
        return f"{printable(self.path)}:{cell}{self.line}"

    def as_json(self) -> dict[str, object]:
        cell = {} if self.cell is None else {"cell": self.cell}
        return {"file": self.path, **cell, "line": self.line}


def position_of(file: str, line: int, texts: Texts) -> Position:
    for cell in reversed(texts.of(file)[1] if is_notebook(file) else ()):
        if cell.first_line <= line:
            return Position(shown_path(file), cell.number, line - cell.first_line + 1)
    return Position(shown_path(file), None, line)


def shown_path(file: str) -> str:
    """Relative to the working folder, unless the two have nothing in common."""
    try:
        shared = os.path.commonpath([file, os.getcwd()])
    except ValueError:  # on another drive
        return file
    is_apart = os.path.dirname(shared) == shared != os.getcwd()
    return file if is_apart else os.path.relpath(file)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
