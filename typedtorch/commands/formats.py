"""Writes messages as text, as JSON in mypy's format, for GitHub Actions, and as JUnit XML."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Final

from typedtorch.analysis.findings.report import Place
from typedtorch.analysis.run.policy import Texts
from typedtorch.analysis.run.selection import Message
from typedtorch.commands.positions import position_of, printable, shown_path

_COLORS: Final = {"error": "1;31", "warning": "1;33", "note": "34", "success": "1;32"}


def wants_color() -> bool:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return sys.stdout.isatty() and not is_refused


def colored(text: str, kind: str, use_color: bool) -> str:
    return f"\033[{_COLORS[kind]}m{text}\033[0m" if use_color else text


def text_lines(
    message: Message, texts: Texts, *, pretty: bool = False, use_color: bool = False
) -> Iterator[str]:
    for part in _parts(message):
        position = position_of(part.place.file, part.place.line, texts)
        severity = colored(f"{part.severity}:", part.severity, use_color)
        code = f"  [{part.code}]" if part.code else ""
        yield f"{position}: {severity} {printable(part.text)}{code}"
        if pretty and part.severity == "error":
            yield from _excerpt(part.place, texts)


def json_lines(message: Message, texts: Texts) -> Iterator[str]:
    for part in _parts(message):
        place = part.place
        position = position_of(place.file, place.line, texts)
        yield json.dumps(
            position.as_json()
            | {
                "column": place.column,
                "end_line": position.line + place.end_line - place.line,
                "end_column": place.end_column,
                "message": part.text,
                "hint": None,
                "code": message.code or "misc",
                # mypy has no warnings.
                "severity": "error" if part.severity == "error" else "note",
            }
        )


def github_line(message: Message, texts: Texts) -> str:
    """A workflow command, which GitHub shows on the line in a pull request."""
    place = message.place
    position = position_of(place.file, place.line, texts)
    properties: dict[str, object] = {"file": position.path.replace(os.sep, "/")}
    if position.cell is None:
        properties |= {"line": place.line, "endLine": place.end_line}
    properties["title"] = f"typedtorch ({message.code})" if message.code else "typedtorch"
    # The log shows only the text, so that names the place too.
    text = _escape("\n".join(text_lines(message, texts)), "%\n")
    level = "notice" if message.severity == "note" else message.severity
    escaped = (_escape(f"{name}={value}", "%\r\n:,") for name, value in properties.items())
    return f"::{level} {','.join(escaped)}::{text}"


def junit_xml(messages: Iterable[Message], texts: Texts, seconds: float) -> bytes:
    """One test case for each file with an error or a warning. A warning marks it as skipped."""
    from xml.etree import ElementTree

    by_file: dict[str, list[Message]] = {}
    for message in messages:
        if message.severity != "note":
            by_file.setdefault(printable(shown_path(message.place.file)), []).append(message)
    suite = ElementTree.Element("testsuite", name="typedtorch", errors="0", time=f"{seconds:.3f}")
    for path, group in by_file.items():
        case = ElementTree.SubElement(
            suite, "testcase", classname="typedtorch", name=path, file=path
        )
        tag = "failure" if any(message.severity == "error" for message in group) else "skipped"
        result = ElementTree.SubElement(case, tag, message=printable(group[0].text))
        result.text = "\n".join(line for message in group for line in text_lines(message, texts))
    if not by_file:
        ElementTree.SubElement(suite, "testcase", classname="typedtorch", name="typedtorch")
    for name, path in {"tests": "*", "failures": "*/failure", "skipped": "*/skipped"}.items():
        suite.set(name, str(len(suite.findall(path))))
    xml: bytes = ElementTree.tostring(suite, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _parts(message: Message) -> list[Message]:
    return [message, *(Message(place, "note", text) for place, text in message.notes)]


def _excerpt(place: Place, texts: Texts) -> list[str]:
    lines = texts.of(place.file)[0].split("\n")[place.line - 1 : place.line]
    if not lines or not lines[0].strip():
        return []
    # Columns count the bytes of UTF-8.
    line = lines[0].rstrip().encode(errors="replace")

    def shown(end: int | None) -> str:
        return printable(line[:end].decode(errors="replace").lstrip().expandtabs(4))

    start = len(shown(place.column))
    end = len(shown(place.end_column if place.end_line == place.line else None))
    return [f"    {shown(None)}", f"    {' ' * start}^{'~' * (end - start - 1)}"]


def _escape(text: str, special: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in special})
