"""Picks the findings of one file, for a checker that reports on each module by itself."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from typedtorch.analysis.findings.report import Finding, Place
from typedtorch.analysis.run.comments import ANY_CODE, read_comments
from typedtorch.analysis.run.policy import Policy, Texts
from typedtorch.analysis.run.results import Result
from typedtorch.analysis.run.selection import FAILS_HERE, Message, select_errors


class Verdict(NamedTuple):
    messages: tuple[Message, ...] = ()
    # The lines of the statements whose ignore comment silenced a finding, with its code.
    ignored: tuple[tuple[int, str], ...] = ()
    # The code and place of each mistake, silenced or not, that lies in this file itself.
    failures: tuple[tuple[str, Place], ...] = ()


class _Filter(NamedTuple):
    """mypy itself drops the codes that are turned off in the module."""

    silences: Callable[[str, Place], bool]

    def is_enabled(self, code: str, file: str) -> bool:
        return True


def judge(
    file: str, result: Result, policy: Policy, texts: Texts, others: Callable[[str], Result | None]
) -> Verdict:
    """`others` gives the result of another file, if mypy shows its errors."""
    findings = [
        finding
        for finding in result.report.findings
        if _deepest(finding, file) and not _is_reported_deeper(finding, file, others)
    ]
    if not findings:
        return Verdict(tuple(_problems(result)))
    comments = read_comments(file, texts.of(file)[0]).ignored
    own = [(f.code, place) for f in findings for place in f.chain if place.file == file]
    ignored = {
        (line, code)
        for code, place in own
        if not comments.get(place.line, set()).isdisjoint((code, ANY_CODE))
        for line, codes in comments.items()
        if codes is comments[place.line]
    }

    def silences(code: str, place: Place) -> bool:
        return (place.line, code) in ignored if place.file == file else policy.silences(code, place)

    errors = select_errors(findings, {file}, _Filter(silences))
    messages = (*_problems(result), *_each_once(errors, others))
    failures = {(each.code, each.chain[0]) for each in findings if each.chain[0].file == file}
    return Verdict(messages, tuple(sorted(ignored)), tuple(sorted(failures)))


def _each_once(errors: list[Message], others: Callable[[str], Result | None]) -> Iterator[Message]:
    """An op that fails in another of the project's files is one mistake, whichever call led to it.

    mypy shows a text once for each line, so the text has to tell two such ops apart.
    """
    ops: set[tuple[Place, str | None]] = set()
    said: set[tuple[int, str]] = set()
    for error in errors:
        op = next((note.place for note in error.notes if note.text == FAILS_HERE), error.place)
        if op.file != error.place.file and (op, error.code) in ops and others(op.file):
            continue
        if (error.place.line, error.text) in said and op != error.place:
            error = error._replace(text=f"{error.text} ({os.path.basename(op.file)}:{op.line})")
        ops.add((op, error.code))
        said.add((error.place.line, error.text))
        yield error


def _deepest(finding: Finding, file: str) -> Place | None:
    return next((place for place in finding.chain if place.file == file), None)


def _is_reported_deeper(
    finding: Finding, file: str, others: Callable[[str], Result | None]
) -> bool:
    """Whether the same mistake shows without this file's call, in a file that the call leads to."""
    for place in finding.chain:
        if place.file == file:
            break
        result = others(place.file)
        for other in result.report.findings if result else ():
            is_same = (other.code, other.chain[0]) == (finding.code, finding.chain[0])
            if is_same and _deepest(other, place.file) == place:
                return True
    return False


def _problems(result: Result) -> Iterator[Message]:
    """As in `typedtorch check`, a file that was left out is an error, and a function is not."""
    if note := result.report.unreadable:
        text = f"typedtorch could not read this file: {note.text}"
        yield Message(note.place, "error", text, "torch-config")
    for note in result.report.faults:
        part, severity = ("file", "error") if result.has_crashed else ("code", "note")
        text = f"typedtorch failed, and left this {part} unchecked: {note.text}"
        yield Message(note.place, severity, text, "torch-config")
