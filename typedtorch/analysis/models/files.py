"""Open files. Their text is unknown, unless the program itself has just written it."""

from typing import Final

from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import strings
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import ANY_TEXT, UNKNOWN, Value, is_text
from typedtorch.analysis.values.objects import HELD, Instance

_FILE: Final = "builtins.file"
# Followed by a path, it is the cell of the libraries' state that holds the file's text.
_WRITTEN: Final = "<written>"


@raw_model("builtins io", "open")
def _open(frame: Frame, arguments: Arguments) -> Value:
    frame.run.hazards += 1
    path, mode = arguments.get(0, "file"), arguments.get(1, "mode", "r")
    file, state = Instance(frame.heap, library(_FILE), frame.site), frame.run.importer.state
    if type(mode) is not str or "b" in mode:
        file.slots[HELD] = UNKNOWN
    else:
        written = state.slots.get(f"{_WRITTEN}{path}") if type(path) is str else None
        file.slots[HELD] = written if type(written) is str else ANY_TEXT
    if type(path) is str and mode not in ("r", "rt", "rb"):
        file.slots["name"] = path
        frame.heap.write(state, _WRITTEN + path, "" if mode == "w" else ANY_TEXT)
    return file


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
