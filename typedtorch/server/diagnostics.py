"""Turns messages into diagnostics."""

from typing import Final

from lsprotocol import types

from typedtorch.analysis.findings.report import Place
from typedtorch.analysis.project.sources import Cell
from typedtorch.analysis.run.selection import Message
from typedtorch.server.addresses import Locator
from typedtorch.server.view import View

SOURCE: Final = "typedtorch"
_SEVERITIES: Final = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


def diagnostics_by_uri(view: View, locator: Locator) -> dict[str, list[types.Diagnostic]]:
    by_uri: dict[str, list[types.Diagnostic]] = {}
    for message in view.messages:
        if located := diagnostic_of(message, view, locator):
            by_uri.setdefault(located[0], []).append(located[1])
    return by_uri


def diagnostic_of(
    message: Message, view: View, locator: Locator
) -> tuple[str, types.Diagnostic] | None:
    """With the URI that it belongs to. None if its code has been edited since."""
    main = _locate(message.place, message.text, view, locator)
    if main is None:
        return None
    notes = (_locate(*note, view, locator) for note in message.notes)
    return main.location.uri, types.Diagnostic(
        range=main.location.range,
        message=main.message,
        severity=_SEVERITIES[message.severity],
        code=message.code,
        source=SOURCE,
        related_information=[note for note in notes if note] or None,
    )


def cell_and_line(line: int, cells: tuple[Cell, ...]) -> str:
    """Such as `cell 3:2` in a notebook, and `2` in a file."""
    cell = next((cell for cell in reversed(cells) if cell.first_line <= line), None)
    return f"cell {cell.number}:{line - cell.first_line + 1}" if cell else str(line)


def _locate(
    place: Place, text: str, view: View, locator: Locator
) -> types.DiagnosticRelatedInformation | None:
    analysed = view.texts[place.file]
    if analysed[1] and not locator.is_open(place.file):
        text = f"{cell_and_line(place.line, analysed[1])}: {text}"
    location = locator.locate(place, analysed)
    return types.DiagnosticRelatedInformation(location, text) if location else None
