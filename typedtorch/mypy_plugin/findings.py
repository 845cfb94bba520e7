"""Hands a module's findings to mypy."""

import os
from typing import Final

from mypy import errorcodes
from mypy.errorcodes import ErrorCode

from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.run.policy import CODES
from typedtorch.analysis.run.verdicts import Verdict
from typedtorch.mypy_plugin.internals import Checker

ERROR_CODES: Final = {
    code: errorcodes.error_codes.get(code)
    or ErrorCode(code, "See typedtorch's docs/errors.md", "typedtorch", code != "torch-lossy")
    for code in CODES
}


def report(checker: Checker, verdict: Verdict) -> None:
    for place, severity, text, code, notes in verdict.messages:
        said = (_with_place(note, place.file) for note in notes)
        checker.report(place, severity, text, ERROR_CODES[code or "torch-config"], said)
    for line, code in verdict.ignored:
        named = checker.module.ignored_lines.get(line)
        if named is not None and (code in named or not named):
            checker.use_ignore_comment(line, ERROR_CODES[code])


def _with_place(note: Note, file: str) -> str:
    """mypy shows a note on the line of its error, so the text has to say where it points."""
    other, line = note.place[:2]
    if other == file:
        return f"line {line}: {note.text}"
    is_below = other.startswith(os.path.join(os.getcwd(), ""))
    return f"{os.path.relpath(other) if is_below else other}:{line}: {note.text}"
