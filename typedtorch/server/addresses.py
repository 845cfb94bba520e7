"""Translates between the editor's URIs and positions, and the analysis' paths and places."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Final
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from typedtorch.analysis.findings.report import Place
from typedtorch.analysis.project.sources import Text
from typedtorch.server.buffers import Document, Documents
from typedtorch.server.shifts import byte_lines, shift_between

_TOP: Final = types.Range(types.Position(0, 0), types.Position(0, 0))


class Paths:
    """The analysis knows a workspace folder by its real path, and the editor perhaps by a link."""

    def __init__(self, folder_uris: Sequence[str]) -> None:
        named = [os.path.normpath(path) for path in map(_local_path, folder_uris) if path]
        self._links = {folder: os.path.realpath(folder) for folder in named}
        self.folders = list(self._links.values())

    def path_of(self, uri: str, suffix: str) -> str:
        """What has no file yet is taken to lie in the working folder, with this suffix."""
        if (path := _local_path(uri)) is None:
            return os.path.abspath(quote(uri, safe="") + suffix)
        return _moved(os.path.normpath(path), self._links)

    def uri_of(self, path: str) -> str:
        return Path(_moved(path, {real: link for link, real in self._links.items()})).as_uri()


class Locator:
    """Finds places in the documents as they are now, which may be ahead of the analysis."""

    def __init__(self, paths: Paths, documents: Documents, codec: PositionCodec) -> None:
        self._paths, self._documents, self._codec = paths, documents, codec
        self._lines: dict[str, list[bytes]] = {}

    def is_open(self, file: str) -> bool:
        return file in self._documents

    def locate(self, place: Place, analysed: Text) -> types.Location | None:
        """None if the code there has been edited. A closed notebook has no positions."""
        text, cells = analysed
        if document := self._documents.get(place.file):
            moved = shift_between(text, document.text).follow(place)
            return moved and self.in_document(moved, document)
        span = _TOP if cells else self._range(place, text, 1)
        return types.Location(self._paths.uri_of(place.file), span)

    def in_document(self, place: Place, document: Document) -> types.Location | None:
        for buffer, first_line in reversed(list(document.first_lines())):
            if first_line <= place.line:
                return types.Location(buffer.uri, self._range(place, document.text, first_line))
        return None

    def point_at(self, uri: str, position: types.Position) -> Place | None:
        """An empty place in the text of the document that holds the buffer."""
        for path, document in self._documents.items():
            for buffer, first_line in document.first_lines():
                if buffer.uri == uri:
                    lines = buffer.text.split("\n")
                    index = min(position.line, len(lines) - 1)
                    column = len(byte_lines(self._before(lines[index], position.character))[0])
                    return Place(path, first_line + index, column, first_line + index, column)
        return None

    def lines_at(self, uri: str, span: types.Range) -> Place | None:
        start, end = self.point_at(uri, span.start), self.point_at(uri, span.end)
        return start and end and Place(start.file, start.line, 0, end.line, 0)

    def _before(self, line: str, units: int) -> str:
        for index, character in enumerate(line):
            if (units := units - self._codec.client_num_units(character)) < 0:
                return line[:index]
        return line

    def _range(self, place: Place, text: str, first_line: int) -> types.Range:
        if place.file not in self._lines:
            self._lines[place.file] = byte_lines(text)
        lines = self._lines[place.file]

        def position(line: int, column: int) -> types.Position:
            before = b"".join(lines[line - 1 : line])[:column].decode(errors="replace")
            return types.Position(max(0, line - first_line), self._codec.client_num_units(before))

        return types.Range(
            position(place.line, place.column), position(place.end_line, place.end_column)
        )


def _local_path(uri: str) -> str | None:
    return to_fs_path(uri) if uri.startswith("file:") else None


def _moved(path: str, folders: dict[str, str]) -> str:
    for old, new in folders.items():
        if Path(path).is_relative_to(old):
            return str(new / Path(path).relative_to(old))
    return path
