"""YAML and JSON files of the project, whose values describe one real run."""

import json
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Final

from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import files
from typedtorch.analysis.models.registry import library, raw_model
from typedtorch.analysis.models.settings.command_line import with_gpu
from typedtorch.analysis.values.atoms import UNKNOWN, Value, is_constant
from typedtorch.analysis.values.containers import Dict, Entries, List


def _parse_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError from error


_PARSERS: Final[dict[str, Callable[[str], object]]] = {
    "yaml": _parse_yaml,
    "json": json.loads,
}


@lru_cache(maxsize=32)
def parse(language: str, text: str) -> dict[Any, Any] | None:
    """None unless the text is a table of settings. Do not change the result."""
    try:
        table = _PARSERS[language](text)
    except (ValueError, RecursionError):
        return None
    return table if type(table) is dict else None


def value_of(frame: Frame, data: object) -> Value:
    """Aliases let a short text stand for any number of values, so each one counts."""
    left = budgets.NESTED_ITEMS

    def convert(data: object, key: object = None) -> Value:
        nonlocal left
        left -= 1
        if is_constant(data):
            return with_gpu(key, data, is_switch=False)
        if not isinstance(data, list | dict) or len(data) > budgets.ITEMS or left < 0:
            return UNKNOWN
        if isinstance(data, list):
            return List(frame.heap, tuple(map(convert, data)))
        return Dict(frame.heap, Entries({key: convert(each, key) for key, each in data.items()}))

    return convert(data)


def load(language: str, frame: Frame, arguments: Arguments) -> Value:
    text = files.whole_text(arguments.get(0, "stream"))
    is_plain = arguments.keywords.keys() <= {"stream", "Loader"} and not arguments.is_open
    is_plain &= library("yaml.BaseLoader") not in arguments
    table = parse(language, text) if type(text) is str and is_plain else None
    frame.run.hazards += 1
    return frame.unknown() if table is None else value_of(frame, table)


raw_model("yaml", "load safe_load full_load unsafe_load")(partial(load, "yaml"))
raw_model("json", "load loads")(partial(load, "json"))
