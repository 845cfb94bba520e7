"""The editor's open documents, and the code that is analysed for them."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from typedtorch.analysis.project.notebooks import python_lines
from typedtorch.analysis.project.sources import (
    Cell,
    Text,
    Unreadable,
    is_notebook,
    parse,
    read_text,
)


class Buffer(NamedTuple):
    """A file or a code cell, as the editor holds it. Its lines end in line feeds."""

    uri: str
    version: int | None
    text: str


class Document(NamedTuple):
    """An open file, which is one buffer, or an open notebook."""

    buffers: tuple[Buffer, ...]

    @property
    def text(self) -> str:
        return "\n".join(buffer.text for buffer in self.buffers)

    def first_lines(self) -> Iterator[tuple[Buffer, int]]:
        """Each buffer, and the line of `text` that it starts on."""
        lengths = (buffer.text.count("\n") + 1 for buffer in self.buffers)
        return zip(self.buffers, accumulate(lengths, initial=1), strict=False)


# By the path under which each is analysed.
Documents: TypeAlias = Mapping[str, Document]


class _Version(NamedTuple):
    typed: str
    # The latest code that parsed, if any has.
    good: str | None
    is_broken: bool


class LastGood:
    """Holds each buffer's latest version that parsed, so that half-typed code loses nothing."""

    def __init__(self) -> None:
        # What stands in for each open file.
        self.texts: dict[str, Text] = {}
        self.broken: set[str] = set()
        self._versions: dict[str, _Version] = {}

    def update(self, documents: Documents) -> None:
        self.texts.clear()
        self._versions = {
            buffer.uri: self._next_version(path, buffer)
            for path, document in documents.items()
            for buffer in document.buffers
        }
        self.broken = set()
        for path, document in documents.items():
            versions = [self._versions[buffer.uri] for buffer in document.buffers]
            self.texts[path] = _join_cells(versions) if is_notebook(path) else _file(*versions)
            if any(version.is_broken for version in versions):
                self.broken.add(path)

    def _next_version(self, path: str, buffer: Buffer) -> _Version:
        last = self._versions.get(buffer.uri)
        if last and last.typed == buffer.text:
            return last
        code = "\n".join(python_lines(buffer.text)) if is_notebook(path) else buffer.text
        if _parses(code):
            return _Version(buffer.text, code, False)
        return _Version(buffer.text, last.good if last else _saved_code(path), True)


def _file(version: _Version) -> Text:
    return version.typed if version.good is None else version.good, ()


def _join_cells(versions: list[_Version]) -> Text:
    """A cell that has never parsed cannot have run, so it is left blank."""
    codes = ["\n" * each.typed.count("\n") if each.good is None else each.good for each in versions]
    starts = accumulate((code.count("\n") + 1 for code in codes[:-1]), initial=1)
    return "\n".join(codes), tuple(Cell(*each) for each in enumerate(starts, 1))


def _saved_code(path: str) -> str | None:
    """The last good version of a file that was already broken when the editor opened it."""
    try:
        text, cells = read_text(path)
    except Unreadable:
        return None
    return text if not cells and _parses(text) else None


def _parses(code: str) -> bool:
    try:
        parse(code)
    except Unreadable:
        return False
    return True
