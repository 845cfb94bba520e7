"""Decides which of mypy's messages are about dtypes and ranks."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import Final

from typedtorch.check_command.messages import Message
from typedtorch.dtypes import FAMILIES, MARKERS

_NAMES: Final = ("DType", *MARKERS.values(), *FAMILIES, *(f"Some{name}" for name in FAMILIES))
_MARKER: Final = rf"\b(?:{'|'.join(_NAMES)})\b"
_RANKED: Final = r"\b(?:Tensor|Parameter|Buffer)\[[\w.| ]+, tuple\[(?:\(\)|int(?:, int)*)\]"

# Other libraries have a `Float` or an `Int64` too, so a marker counts only where it must be ours.
_OUR_TYPES: Final = re.compile(
    "|".join(
        (
            rf"\b(?:Tensor|Parameter|Buffer|dtype)\[[\w.| ]*{_MARKER}",
            rf'{_RANKED}.*"[;,] (?:expected|variable has type) "[^"]*{_RANKED}',
            rf'^Value of type variable .* cannot be "[\w.| ]*{_MARKER}',
            r'^Type argument .* of "(?:Tensor|Parameter)" must be',
            r"\b_typedtorch\.",
            # Without these modules nothing is checked, which must not look like success.
            r'^Cannot find .* module named "(?:typed)?torch"',
        )
    )
)
_WANTED_TYPE: Final = re.compile(r'[;,] (?:expected|(?:variable|target) has type) (?:type )?(".*)')
_TYPE_VARIABLE: Final = r"\b(?:Tensor|Parameter|Buffer|dtype)\[(?!Any\b)"
_BLOCKING_CODES: Final = (None, "syntax", "misc")


def is_relevant(message: Message) -> bool:
    if (message.code or "").startswith("torch-") or message.is_reveal:
        return True
    if message.severity == "note":
        return message.text.startswith("typedtorch")
    wanted = _WANTED_TYPE.search(message.text)
    if wanted and not re.search(f"{_MARKER}|{_RANKED}|{_TYPE_VARIABLE}", wanted[1]):
        # A tensor where, say, a float is declared: its dtype is in the message by chance.
        return False
    return bool(_OUR_TYPES.search(message.text)) or _names_imported_marker(message)


def explain_blocker(messages: list[Message]) -> list[Message]:
    """Of the messages that mypy stopped with, those that may have stopped it."""
    causes = [
        message
        for message in messages
        if is_relevant(message) or (message.severity == "error" and message.code in _BLOCKING_CODES)
    ]
    return causes or messages


def _names_imported_marker(message: Message) -> bool:
    """Covers the user's own generic classes, such as `Batch[Float32]`."""
    quoted = " ".join(message.text.split('"')[1::2])
    named = set(re.findall(_MARKER, quoted))
    return bool(named and message.file and named & _imported_from_typedtorch(message.file))


@cache
def _imported_from_typedtorch(file: str) -> set[str]:
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError):  # `-c`, or syntax newer than this Python
        return set()
    return {
        alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module == "typedtorch"
        for alias in node.names
    }
