"""Strings. Those that are known are computed with Python's own methods."""

import re
import warnings
from contextlib import suppress
from functools import partial
from string import Formatter
from typing import Any, Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import budgets, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import lists
from typedtorch.analysis.models.registry import raw_model
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_INT,
    ANY_TEXT,
    UNKNOWN,
    Repeated,
    Value,
    is_constant,
    is_text,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import CHOSEN
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.sizes import name_shape

_PIECES: Final = Repeated(ANY_TEXT)
_RESULTS: Final[dict[str, Value]] = {
    name: result
    for names, result in (
        ("lower upper strip lstrip rstrip replace format join title capitalize", ANY_TEXT),
        ("removeprefix removesuffix casefold", ANY_TEXT),
        ("startswith endswith isdigit isalpha isalnum isspace isupper islower isnumeric", ANY_BOOL),
        ("find rfind index rindex count", ANY_INT),
        ("partition rpartition", (ANY_TEXT,) * 3),
        ("split rsplit splitlines", _PIECES),
    )
    for name in names.split()
}
# A width in a format could ask for any amount of memory, and a field could read an attribute.
_RISKY_FORMAT: Final = re.compile(r"\d{4}|\*|\{[^}:]*[.\[]|\{[^}]*\{")
_NAMING_GPU: Final = {("add", "cuda:"), ("mod", "cuda:%d"), ("mod", "cuda:%s"), ("mod", "cuda:%i")}
_SHORT_TEXT: Final = 64
_MOST_REPETITIONS: Final = 3
_REPETITION: Final = re.compile(r"[*+?{]")
_REPEATED_GROUP: Final = re.compile(r"\)[*+{]")


def combine(name: str, left: Value, right: Value) -> Value:
    if name == "add" and type(left) is str and type(right) is str:
        return _bounded(left + right)
    if name == "mul" and type(left) is str and type(right) is int:
        return left * right if len(left) * right <= budgets.TEXT_LENGTH else ANY_TEXT
    if name == "mod" and type(left) is str and _is_known(right) and not _RISKY_FORMAT.search(left):
        with suppress(TypeError, ValueError, OverflowError):
            return _bounded(left % right)
    if type(left) is str and (name, left) in _NAMING_GPU:
        return CHOSEN
    is_sure = name == "mod" or (name == "add" and is_text(left) and is_text(right))
    return ANY_TEXT if is_sure and is_text(left) else UNKNOWN


def check_format(frame: Frame, value: Value) -> None:
    """For a value that is given a format of its own, such as `.3f`."""
    if type(value) is Tensor and value.facts.rank:
        found = f"this one has shape {name_shape(value.facts.shape)}"
        message = f"a format such as `.3f` needs a 0-dim tensor, but {found}; call `.item()` first"
        reporting.report(frame, "torch-rank", message, [value])


def _check_fields(frame: Frame, template: str, arguments: Arguments) -> None:
    with suppress(ValueError):
        fields = (each for each in Formatter().parse(template) if each[1] is not None)
        for at, (_, name, spec, conversion) in enumerate(fields):
            position = at if not name else int(name) if name.isdecimal() else None
            if spec and not conversion:
                check_format(frame, arguments.get(position, name or ""))


def _bounded(text: str) -> Value:
    return text if len(text) <= budgets.TEXT_LENGTH else ANY_TEXT


def _is_known(value: Value) -> bool:
    return is_constant(value) or (type(value) is tuple and all(map(is_constant, value)))


def _call_method(name: str, frame: Frame, arguments: Arguments) -> Value:
    given: list[Any] = list(arguments.positional)
    if name == "join" and len(given) == 2:
        given[1] = iteration.items_of(frame, given[1])
    if name == "format" and Tensor in map(type, arguments) and type(given[0]) is str:
        _check_fields(frame, given[0], arguments.rest())
    result = CHOSEN if name == "format" and _is_gpu_format(given) else _RESULTS[name]
    is_known = all(map(_is_known, (*given, *arguments.keywords.values()))) and not arguments.is_open
    if is_known and given and type(given[0]) is str and _is_cheap(name, given):
        with suppress(TypeError, ValueError, LookupError, OverflowError):
            result = getattr(str, name)(*given, **arguments.keywords)
    if type(result) is list or result is _PIECES:
        items = lists.bounded(frame.heap, tuple(result)) if type(result) is list else _PIECES
        return List(frame.heap, items)
    return _bounded(result) if type(result) is str else result


def _is_gpu_format(given: list[Any]) -> bool:
    return bool(given) and type(given[0]) is str and given[0].startswith("cuda:{")


def _is_cheap(name: str, given: list[Any]) -> bool:
    if name == "replace":
        return len(given[0]) * len(str(given[-1])) <= budgets.TEXT_LENGTH * 10
    return name != "format" or not _RISKY_FORMAT.search(given[0])


def _apply_pattern(name: str, frame: Frame, arguments: Arguments) -> Value:
    """On short texts and patterns that repeat no group, matching cannot take long."""
    texts = [each for each in arguments if type(each) is str and len(each) <= _SHORT_TEXT]
    if not texts or len(texts) < len(list(arguments)) or arguments.keywords or arguments.is_open:
        return frame.call_unknown(arguments.positional[1:2])
    repeats = len(_REPETITION.findall(texts[0]))
    if repeats <= _MOST_REPETITIONS and not _REPEATED_GROUP.search(texts[0]):
        with warnings.catch_warnings(), suppress(re.error, TypeError, IndexError, OverflowError):
            warnings.simplefilter("ignore")
            found = getattr(re, name)(*texts)
            return List(frame.heap, tuple(found)) if type(found) is list else found
    return frame.unknown()


for _name in ("split", "findall", "sub"):
    raw_model("re", _name)(partial(_apply_pattern, _name))
for _name in _RESULTS:
    raw_model("builtins.str", _name)(partial(_call_method, _name))
