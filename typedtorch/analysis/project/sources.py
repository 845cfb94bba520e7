"""Reads and parses a Python file or a notebook, without running any of it."""

import ast
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import decode_source
from typing import Final, NamedTuple, TypeAlias

MAX_CHARACTERS: Final = 4_000_000
# Python compiles what is nested some 3,000 deep under its default recursion limit.
_PARSER_RECURSION_LIMIT: Final = 1000

# Given a file and its content, which is None if it could not be read.
Watcher: TypeAlias = Callable[[str, bytes | None], None]
_watchers: Final[list[Watcher]] = []


class Unreadable(Exception):
    """A file that cannot be checked, because of its syntax, encoding, size or nesting."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line = line
        self.reason = reason


class Cell(NamedTuple):
    """A code cell. Its number counts all cells of the notebook, from 1."""

    number: int
    first_line: int


# A file's code, and for a notebook where each cell starts in it.
Text: TypeAlias = tuple[str, tuple[Cell, ...]]
_unsaved: Final[list[Mapping[str, Text]]] = []


class Source(NamedTuple):
    path: str
    text: str
    tree: ast.Module


def read_source(path: str) -> Source:
    text, _ = read_text(path)
    return Source(path, text, parse(text))


def read_text(path: str) -> Text:
    if unsaved := next((texts[path] for texts in reversed(_unsaved) if path in texts), None):
        text, cells = unsaved
    elif is_notebook(path):
        from typedtorch.analysis.project.notebooks import read_notebook

        text, cells = read_notebook(read_bytes(path))
    else:
        text, cells = _decode(read_bytes(path)), ()
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(1, f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    return text, cells


def read_bytes(path: str) -> bytes:
    data = None
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise Unreadable(1, error.strerror or str(error)) from None
    finally:
        for watch in _watchers:
            watch(path, data)
    return data


@contextmanager
def watching_reads(watch: Watcher) -> Iterator[None]:
    """Shows `watch` each file as it is read, so that a cache knows what a result was made from."""
    _watchers.append(watch)
    try:
        yield
    finally:
        _watchers.remove(watch)


@contextmanager
def reading_unsaved(texts: Mapping[str, Text]) -> Iterator[None]:
    """Reads these texts, such as an editor's buffers, in place of their files."""
    _unsaved.append(texts)
    try:
        yield
    finally:
        _unsaved.pop()


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def parse(text: str) -> ast.Module:
    # A caller that allows deep recursion would let the parser overflow the C stack.
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_stack_depth() + _PARSER_RECURSION_LIMIT)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sys.version_info < (3, 11) and len(text) > 20_000:
                # Here only the compiler checks the depth, and `ast.parse` crashes.
                compile(text, "<source>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
            return ast.parse(text)
    except SyntaxError as error:
        raise Unreadable(error.lineno or 1, error.msg) from None
    except ValueError as error:
        raise Unreadable(1, str(error)) from None
    except (RecursionError, MemoryError):
        raise Unreadable(1, "it is nested more deeply than Python can compile") from None
    finally:
        sys.setrecursionlimit(limit)


def _decode(data: bytes) -> str:
    try:
        return decode_source(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, f"it is not valid {error.encoding}") from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Unreadable(1, str(error)) from None


def _stack_depth() -> int:
    depth, frame = 1, sys._getframe()
    while frame.f_back:
        depth, frame = depth + 1, frame.f_back
    return depth
