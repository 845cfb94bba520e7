"""Open files. Their text is unknown, unless it is the project's settings or was just written."""

from typing import Final

from typedtorch.analysis.findings.report import Note, Place
from typedtorch.analysis.interpreter import budgets, calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import paths, strings
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.project.sources import Unreadable, read_bytes
from typedtorch.analysis.values.atoms import ANY_TEXT, UNKNOWN, Value, is_text
from typedtorch.analysis.values.objects import HELD, Instance

_FILE: Final = "builtins.file"
# Followed by a path, it is the cell of the libraries' state that holds the file's text.
_WRITTEN: Final = "<written>"
_TEXT: Final = "<whole text>"


@raw_model("builtins io codecs pathlib.Path", "open")
def _open(frame: Frame, arguments: Arguments) -> Value:
    frame.run.hazards += 1
    path, mode = paths.text_of(arguments.get(0, "file")), arguments.get(1, "mode", "r")
    file, state = Instance(frame.heap, library(_FILE), frame.site), frame.run.importer.state
    text = state.slots.get(f"{_WRITTEN}{path}") if type(path) is str else None
    if text is None and mode in ("r", "rt", "rb"):
        text = _read_settings(frame, path)
    file.slots[_TEXT] = text if type(text) is str else ANY_TEXT
    file.slots[HELD] = file.slots[_TEXT] if type(mode) is str and "b" not in mode else UNKNOWN
    if type(path) is str and mode not in ("r", "rt", "rb"):
        file.slots["name"] = path
        frame.heap.write(state, _WRITTEN + path, "" if mode == "w" else ANY_TEXT)
    return file


def _read_settings(frame: Frame, path: Value) -> str | None:
    if (file := paths.find_settings(frame, path)) is None:
        return None
    frame.run.log.dependencies.add(file)
    try:
        data = read_bytes(file)
        text = data.decode().replace("\r\n", "\n")
    except (Unreadable, UnicodeDecodeError):
        return None
    if len(data) > budgets.SETTINGS_BYTES:
        return None
    frame.run.assume(Note(Place(file, 1, 0, 1, 0), "with these settings"))
    return text


def whole_text(source: Value) -> Value:
    """What a parser is given, be it a file or its text."""
    return source.slots.get(_TEXT) if type(source) is Instance else source


@raw_model("pathlib.Path", "read_text")
def read_file(frame: Frame, arguments: Arguments) -> Value:
    return whole_text(_open(frame, Arguments(arguments.positional[:1])))


@model(_FILE, "write", on=Instance)
def _write(frame: Frame, file: Instance, text: Value, /) -> Value:
    state, cell = frame.run.importer.state, f"{_WRITTEN}{file.slots.get('name')}"
    if cell in state.slots:
        added = text if is_text(text) else ANY_TEXT
        frame.heap.write(state, cell, strings.combine("add", state.slots[cell], added))
    return UNKNOWN


@model(_FILE, "read", on=Instance)
def _read(frame: Frame, file: Instance, size: Value = None, /) -> Value:
    """A file that seems empty was written by code that is not followed."""
    text = file.slots.get(HELD, UNKNOWN)
    rest = UNKNOWN if text is UNKNOWN else ANY_TEXT
    frame.heap.write(file, HELD, rest)
    return text if size is None and text != "" else rest


@model(_FILE, "readline", on=Instance)
def _read_line(frame: Frame, file: Instance, /) -> Value:
    return _read(frame, file, UNKNOWN)


@model(_FILE, "readlines __iter__", on=Instance)
def _read_lines(frame: Frame, file: Instance, /) -> Value:
    return calls.call_method(frame, _read(frame, file), "splitlines", True)


@model(_FILE, "writelines", on=Instance)
def _write_lines(frame: Frame, file: Instance, lines: Value, /) -> None:
    _write(frame, file, calls.call_method(frame, "", "join", lines))


passes_on(_FILE, "__enter__")
returns(_FILE, "close flush", None)
