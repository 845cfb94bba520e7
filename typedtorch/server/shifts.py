"""Follows a place from one version of a text to another."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Final

from typedtorch.analysis.findings.report import Place

_LAST_WORD: Final = re.compile(rb"[\w\x80-\xff]*$")
_WORD: Final = re.compile(rb"[\w\x80-\xff]")


class Shift:
    def __init__(self, old: str, new: str) -> None:
        self._is_identity = old == new
        self._old, self._new = byte_lines(old), byte_lines(new)
        # The new index of each old line that is still there, though it may have been edited.
        self._moved = {} if self._is_identity else dict(_pair_lines(self._old, self._new))

    def follow(self, place: Place) -> Place | None:
        """None if the code at the place was itself edited."""
        if self._is_identity:
            return place
        if place[1:3] == place[3:]:
            # It stands for its whole line.
            line = self._moved.get(place.line - 1)
            return None if line is None else place._replace(line=line + 1, end_line=line + 1)
        start = self._follow_point(place.line, place.column, is_end=False)
        end = self._follow_point(place.end_line, place.end_column, is_end=True)
        if start is None or end is None:
            return None
        moved = Place(place.file, *start, *max(start, end))
        return (
            moved
            if code_at(self._old, place).split() == code_at(self._new, moved).split()
            else None
        )

    def changed_lines(self) -> range:
        """The lines of the new text from its first difference to its last, numbered from 1."""
        head, tail = _common_ends(self._old, self._new)
        return range(head + 1, max(head + 1, len(self._new) - tail) + 1)

    def _follow_point(self, line: int, column: int, is_end: bool) -> tuple[int, int] | None:
        if (index := self._moved.get(line - 1)) is None:
            return None
        old, new = self._old[line - 1], self._new[index]
        if old == new or column + (not is_end) <= _common_words(old, new):
            return index + 1, column
        if len(old) - column + is_end <= _common_words(old[::-1], new[::-1]):
            return index + 1, column + len(new) - len(old)
        return None


# A few versions are in use at a time, each for many places.
shift_between = lru_cache(maxsize=16)(Shift)


def byte_lines(text: str) -> list[bytes]:
    """A place's columns count the bytes of UTF-8."""
    return text.encode(errors="surrogatepass").split(b"\n")


def code_at(lines: list[bytes], place: Place) -> str:
    spanned = lines[place.line - 1 : place.end_line]
    if not spanned:
        return ""
    spanned[-1] = spanned[-1][: place.end_column]
    return b"\n".join(spanned)[place.column :].decode(errors="replace")


def _pair_lines(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    head, tail = _common_ends(old, new)
    yield from ((index, index) for index in range(head))
    yield from ((len(old) - back, len(new) - back) for back in range(1, tail + 1))
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for _, start, stop, new_start, new_stop in matcher.get_opcodes():
        for offset in range(min(stop - start, new_stop - new_start)):
            yield head + start + offset, head + new_start + offset


def _common_ends(old: list[bytes], new: list[bytes]) -> tuple[int, int]:
    """How many lines are the same at the top, and how many of the rest at the bottom."""
    head = _common_length(old, new)
    return head, _common_length(old[head:][::-1], new[head:][::-1])


def _common_length(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _common_words(old: bytes, new: bytes) -> int:
    """The length of the common start, without a word that goes on: `x` is not the `x` of `xs`."""
    common = old[: _common_length(old, new)]
    if _WORD.match(old, len(common)) or _WORD.match(new, len(common)):
        common = _LAST_WORD.sub(b"", common)
    return len(common)
