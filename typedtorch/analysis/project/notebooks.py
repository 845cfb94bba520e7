"""Turns a notebook's code cells into one module, in which each line keeps its place in its cell."""

import json
import re
import textwrap
from typing import Final

from typedtorch.analysis.project.sources import Cell, Unreadable, parse

# Cell magics whose body is Python that runs in the notebook's own namespace.
_PYTHON_CELL_MAGICS: Final = frozenset({"time", "capture", "prun", "debug"})
_CELL_MAGIC: Final = re.compile(r"\s*%%(\w+)")
_TIMED: Final = re.compile(r"(\s*)((?:[\w.,\s]+=\s*)?)%time\s+(?![\s-])(.*)")
_ASSIGNED_MAGIC: Final = re.compile(r"(\s*[\w.,\s()\[\]]+=\s*)[!%].*")
_MAGIC: Final = re.compile(r"\s*(?:[!%?].*|[\w.*]+\?\??\s*)")
# IPython runs these without the leading `%`, too.
_BARE_MAGIC: Final = re.compile(
    r"\s*(?:cd|ls|pip|conda|cat|cp|mv|rm|mkdir|env|run|load_ext|matplotlib|time|timeit)\s+[^\s=].*"
)


def read_notebook(data: bytes) -> tuple[str, tuple[Cell, ...]]:
    lines: list[str] = []
    cells = []
    for number, text in _code_cells(data):
        cells.append(Cell(number, len(lines) + 1))
        lines += python_lines(text)
    return "\n".join(lines) + "\n", tuple(cells)


def _code_cells(data: bytes) -> list[tuple[int, str]]:
    try:
        notebook = json.loads(data)
        metadata = notebook.get("metadata", {})
        language = metadata.get("kernelspec", {}).get("language") or "python"
        if not language.lower().startswith(("python", "ipython")):
            raise Unreadable(1, f"it is a notebook in {language}")
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        return [
            (number, "".join(cell["source"] if "source" in cell else cell["input"]))
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, RecursionError) as error:
        raise Unreadable(1, f"it is not valid JSON: {error}") from None
    except (AttributeError, LookupError, TypeError):
        raise Unreadable(1, "it is not a Jupyter notebook") from None


def python_lines(text: str) -> list[str]:
    lines = textwrap.dedent(re.sub(r"\r\n?", "\n", text)).split("\n")
    magic = _CELL_MAGIC.match(text)
    if magic and magic[1] not in _PYTHON_CELL_MAGICS:
        return [""] * len(lines)
    # Only lines that the parser refuses are magics: `% 2` may well continue an expression.
    while (index := _refused_magic(lines)) is not None:
        last = index
        while lines[last].endswith("\\") and last + 1 < len(lines):
            last += 1
        lines[index : last + 1] = [_without_magic(lines[index]), *[""] * (last - index)]
    return lines


def _refused_magic(lines: list[str]) -> int | None:
    if not any(map(_is_magic, lines)):
        return None
    try:
        parse("\n".join(lines) + "\n")
    except Unreadable as error:
        # An open quote or bracket in a magic is refused only further down.
        before = range(min(error.line, len(lines)))
        return next((index for index in reversed(before) if _is_magic(lines[index])), None)
    return None


def _is_magic(line: str) -> bool:
    return any(pattern.fullmatch(line) for pattern in (_MAGIC, _ASSIGNED_MAGIC, _BARE_MAGIC))


def _without_magic(line: str) -> str:
    if timed := _TIMED.fullmatch(line):
        return "".join(timed.groups())
    if assigned := _ASSIGNED_MAGIC.fullmatch(line):
        return f"{assigned[1]}get_ipython()"
    return line[: len(line) - len(line.lstrip())] + "pass"
