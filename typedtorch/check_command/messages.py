"""Turns mypy's output lines back into messages, each with its notes and source excerpt."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

_TEXT_LINE: Final = re.compile(
    r"(?P<file>\S.*?)(?::(?P<line>\d+)(?::\d+)*)?: (?P<severity>error|note): "
    r"(?P<text>.*?)(?:  \[(?P<code>[\w-]+)\])?",
    re.DOTALL,
)
# What --show-error-context prints before the first message in a function or class.
_CONTEXT: Final = re.compile(r"At top level:|In (function|class|member) .*:")


@dataclass
class Message:
    file: str | None
    line: int | None
    severity: str
    text: str
    code: str | None
    output: list[str] = field(default_factory=list)
    context: str | None = None

    @property
    def is_reveal(self) -> bool:
        return self.severity == "note" and self.text.startswith("Revealed ")


def parse_messages(lines: Iterable[str]) -> list[Message]:
    messages: list[Message] = []
    context = None
    for line in lines:
        message = _parse_line(line)
        if message.line is None and _CONTEXT.fullmatch(message.text):
            context = line
        elif messages and _continues(messages[-1], message):
            messages[-1].output.append(line)
        else:
            message.context = context
            messages.append(message)
    return messages


def output_lines(messages: Iterable[Message], *, hide_codes: bool) -> list[str]:
    lines: list[str] = []
    context = None
    for message in messages:
        if message.context and message.context != context:
            context = message.context
            lines.append(context)
        first, *rest = message.output
        lines += [first.removesuffix(f"  [{message.code}]") if hide_codes else first, *rest]
    return lines


def _parse_line(line: str) -> Message:
    if line.startswith('{"'):
        data = json.loads(line)
        text = data["message"]
        return Message(data["file"], data["line"], data["severity"], text, data["code"], [line])
    if match := _TEXT_LINE.fullmatch(line):
        number = int(match["line"]) if match["line"] else None
        code = match["code"]
        return Message(match["file"], number, match["severity"], match["text"], code, [line])
    return Message(None, None, "excerpt" if line.startswith(" ") else "error", line, None, [line])


def _continues(previous: Message, message: Message) -> bool:
    if message.severity == "excerpt":
        return True
    same_place = (message.file, message.line) == (previous.file, previous.line)
    return same_place and message.severity == "note" and not message.is_reveal
