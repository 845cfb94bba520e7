"""A program's files, and edits to them that leave every line number as it is."""

import ast
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, TypeAlias

DRIVER: Final = "driver.py"

Files: TypeAlias = dict[str, bytes]
Splice: TypeAlias = tuple[int, int, str]  # byte offsets of the old text, and the new text
Edit: TypeAlias = list[Splice]
Located: TypeAlias = ast.expr | ast.stmt | ast.keyword


@dataclass(frozen=True)
class Sources:
    files: Files
    absent: Sequence[str] = ()  # modules to mock
    dependencies: Sequence[Path] = ()  # folders to put on the import path
    has_gpu: bool = False  # whether it runs with one, real or emulated


class Editor:
    """Describes edits to one file by its syntax nodes."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.nodes = list(ast.walk(ast.parse(source)))
        self._line_starts = [0, *(newline.end() for newline in re.finditer(b"\n", source))]

    def start(self, node: Located) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def end(self, node: Located) -> int:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._line_starts[node.end_lineno - 1] + node.end_col_offset

    def text(self, node: Located) -> str:
        return self.source[self.start(node) : self.end(node)].decode()

    def prepend(self, node: Located, text: str) -> Edit:
        return [(self.start(node), self.start(node), text)]

    def append(self, node: Located, text: str) -> Edit:
        return [(self.end(node), self.end(node), text)]

    def replace(self, node: Located, text: str) -> Edit:
        return [(self.start(node), self.end(node), text)]

    def swap(self, first: Located, second: Located) -> Edit:
        return self.replace(first, self.text(second)) + self.replace(second, self.text(first))

    def rename(self, node: ast.expr, old: str, new: str) -> Edit:
        """Changes the name that `node` ends in."""
        return [(self.end(node) - len(old), self.end(node), new)]

    def drop_method(self, call: ast.Call, name: str) -> Edit:
        return [(self.end(call.func) - len(f".{name}"), self.end(call), "")]

    def drop_item(self, items: Sequence[Located], item: Located) -> Edit:
        """Removes one of several items, with its comma."""
        start, end = self.start(item), self.end(item)
        if start == min(map(self.start, items)):
            return [(start, self.source.index(b",", end) + 1, "")]
        return [(self.source.rindex(b",", 0, start), end, "")]


def apply_edit(source: bytes, edit: Edit) -> bytes:
    for start, end, text in sorted(edit, key=lambda splice: splice[:2], reverse=True):
        source = source[:start] + text.encode() + source[end:]
    return source


def with_edit(files: Files, file: str, edit: Edit) -> Files:
    return files | {file: apply_edit(files[file], edit)}


def write_files(folder: Path, files: Files) -> None:
    """Makes `folder` hold these files and no others."""
    shutil.rmtree(folder, ignore_errors=True)
    for file, source in files.items():
        path = folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
