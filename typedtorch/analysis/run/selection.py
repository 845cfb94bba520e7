"""Turns findings into messages: one for each mistake, in the files that are being checked."""

from collections.abc import Container, Iterable
from typing import Final, NamedTuple, Protocol

from typedtorch.analysis.findings.report import Finding, Note, Place

FAILS_HERE: Final = "it fails here"
_MAX_CALLS: Final = 4


class Message(NamedTuple):
    place: Place
    severity: str
    text: str
    code: str | None = None
    notes: tuple[Note, ...] = ()


class Filter(Protocol):
    def is_enabled(self, code: str, file: str) -> bool:
        """Whether errors with this code are reported in this file."""

    def silences(self, code: str, place: Place) -> bool:
        """Whether errors with this code are unwanted if they come by way of this place."""


def select_errors(
    findings: Iterable[Finding], checked: Container[str], wanted: Filter
) -> list[Message]:
    """The result does not depend on the order of `findings`."""
    errors: dict[tuple[Place, Place, str], Message] = {}
    for finding in sorted(set(findings), key=lambda each: (len(each.chain), each.chain, each)):
        code, chain = finding.code, finding.chain
        index = next((i for i, place in enumerate(chain) if place.file in checked), None)
        if index is None or (mistake := (chain[index], chain[0], code)) in errors:
            continue
        # One call may be wrong on purpose, as in a test, while another is a real mistake.
        if wanted.is_enabled(code, chain[index].file) and not any(
            wanted.silences(code, place) for place in chain
        ):
            notes = finding.notes + _chain_notes(chain, index)
            errors[mistake] = Message(chain[index], "error", finding.message, code, notes)
    return [errors[mistake] for mistake in sorted(errors)]


def select_reveals(reveals: Iterable[Note], wanted: Filter) -> list[Message]:
    code = "misc"  # as in mypy
    return [
        Message(place, "note", text)
        for place, text in dict.fromkeys(reveals)
        if wanted.is_enabled(code, place.file) and not wanted.silences(code, place)
    ]


def _chain_notes(chain: tuple[Place, ...], index: int) -> tuple[Note, ...]:
    inner = [Note(chain[0], FAILS_HERE)] if index else []
    # Recursion and nested calls on one line would repeat a line.
    lines: dict[tuple[str, int], Place] = {}
    for place in chain[index:]:
        lines.setdefault((place.file, place.line), place)
    calls = [Note(place, "reached from this call") for place in lines.values()][1:]
    if len(calls) > _MAX_CALLS + 1:
        text = f"reached from this call, through {len(calls) - _MAX_CALLS} others"
        calls[_MAX_CALLS - 1 :] = [Note(calls[-1].place, text)]
    return (*inner, *calls)
