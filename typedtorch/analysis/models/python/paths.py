"""Paths, as far as they lead to the project's files of settings."""

import os
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import library, model, raw_model, returns
from typedtorch.analysis.values.atoms import ANY_BOOL, ANY_TEXT, Value
from typedtorch.analysis.values.objects import HELD, Instance

_PATH: Final = "pathlib.Path"
SETTINGS_ENDINGS: Final = (".yaml", ".yml", ".json", ".conf")


def text_of(path: Value) -> Value:
    return path.slots[HELD] if type(path) is Instance and path.cls is library(_PATH) else path


def find_settings(frame: Frame, path: Value) -> str | None:
    """Settings describe one real run, so a function on its own does not see them."""
    text, run = text_of(path), frame.run
    is_wanted = run.is_reached and run.follows_all and not frame.code.is_installed
    if type(text) is not str or not text.endswith(SETTINGS_ENDINGS) or not is_wanted:
        return None
    return run.importer.project.find_settings(text, frame.script)


def _compute(name: str, frame: Frame, arguments: Arguments) -> Value:
    parts = [text for each in arguments.positional if type(text := text_of(each)) is str]
    is_single = len(parts) == 1 or (name == "join" and parts)
    if not is_single or len(parts) < len(list(arguments)) or arguments.is_open:
        return (ANY_TEXT, ANY_TEXT) if name.startswith("split") else ANY_TEXT
    if name in ("abspath", "realpath", "expanduser"):
        # The working folder and the home folder are unknown.
        is_known = os.path.isabs(parts[0]) or (name == "expanduser" and "~" not in parts[0])
        return os.path.normpath(parts[0]) if is_known else ANY_TEXT
    return getattr(os.path, name)(*parts)


@model("os.path", "exists isfile")
@model(_PATH, "exists is_file")
def _exists(frame: Frame, path: Value, /) -> Value:
    return True if find_settings(frame, path) else ANY_BOOL


def _make(name: str, frame: Frame, arguments: Arguments) -> Value:
    if type(text := _compute(name, frame, arguments)) is not str:
        return frame.unknown()
    path = Instance(frame.heap, library(_PATH), frame.site)
    path.slots[HELD] = os.path.normpath(text)
    return path


@model(_PATH, "suffix", kind="property")
def _suffix(frame: Frame, path: Value, /) -> Value:
    return os.path.splitext(text)[1] if type(text := text_of(path)) is str else ANY_TEXT


for _name in [
    "join",
    "dirname",
    "basename",
    "split",
    "splitext",
    "normpath",
    "abspath",
    "realpath",
    "expanduser",
]:
    raw_model("os.path", _name)(partial(_compute, _name))
raw_model("pathlib", "Path")(partial(_make, "join"))
raw_model(_PATH, "__truediv__ joinpath")(partial(_make, "join"))
raw_model(_PATH, "resolve absolute")(partial(_make, "abspath"))
raw_model(_PATH, "parent", kind="property")(partial(_make, "dirname"))
returns("os.path", "isdir", ANY_BOOL)
