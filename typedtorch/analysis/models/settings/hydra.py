"""Hydra: the settings that it composes by default, and the objects that it builds from them."""

import os
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import attributes, calls, imports
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import dicts, files
from typedtorch.analysis.models.pytorch import launchers
from typedtorch.analysis.models.pytorch.applications import leaves_of
from typedtorch.analysis.models.registry import library, raw_model
from typedtorch.analysis.models.settings import settings_files, settings_objects
from typedtorch.analysis.values.atoms import UNKNOWN, Value
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.objects import Instance, Native

_SELF: Final = "_self_"
_MOST_LEVELS: Final = 4


@raw_model("hydra", "main")
def _main(frame: Frame, options: Arguments) -> Value:
    folder, name = options.get(0, "config_path"), options.get(1, "config_name")
    start = os.path.dirname(frame.code.file)

    def launch(function: Value, frame: Frame, given: Arguments) -> Value:
        settings: Value = UNKNOWN
        if type(folder) is str and type(name) is str and not given.positional:
            composed = _compose(frame, os.path.join(start, folder), name)
            settings = settings_objects.resolved(frame, composed)
        return calls.call_with(frame, function, given.get(0, default=settings))

    return Native(lambda _, given: Native(partial(launch, given.get(0)), holds=given.positional))


def _compose(frame: Frame, folder: str, name: str, level: int = 0) -> Value:
    """Unknown if a file uses more than plain groups, such as overrides or packages."""
    path = os.path.join(folder, name if name.endswith(".yaml") else f"{name}.yaml")
    text = files.read_file(frame, Arguments((path,)))
    is_plain = type(text) is str and "@package" not in text and level < _MOST_LEVELS
    if (table := settings_files.parse("yaml", text) if is_plain else None) is None:
        return UNKNOWN
    own = {key: value for key, value in table.items() if key not in ("defaults", "hydra")}
    defaults = table.get("defaults", [])
    if type(defaults) is not list:
        return UNKNOWN
    parts: list[Value] = []
    for entry in defaults if _SELF in defaults else (*defaults, _SELF):
        group, option = next(iter(entry.items())) if type(entry) is dict and entry else ("", entry)
        if entry == _SELF:
            parts.append(settings_files.value_of(frame, own))
        elif option is None or str(group).removeprefix("override ").startswith("hydra/"):
            continue
        elif type(option) is not str or "/" in option or not f"_{group}".isidentifier():
            return UNKNOWN
        else:
            part = _compose(frame, os.path.join(folder, group), option, level + 1)
            parts.append(Dict(frame.heap, Entries({group: part})) if group else part)
    return settings_objects.merged(frame, *parts)


@raw_model("hydra.utils", "instantiate call")
def _instantiate(frame: Frame, arguments: Arguments) -> Value:
    entries = dicts.entries_of(frame, arguments.get(0, "config"))
    given = {str(key): value for key, value in entries.known.items()} | arguments.keywords
    target, is_partial = given.pop("_target_", None), given.pop("_partial_", False)
    is_plain = entries.is_exact and not any(key.startswith("_") for key in given)
    if not (is_plain and launchers.is_dotted_name(target)) or type(is_partial) is not bool:
        return frame.call_unknown(arguments)
    for key, value in given.items():
        if type(value) is Instance and value.cls is settings_objects.OMEGA:
            is_built = "_target_" in dicts.entries_of(frame, value).known
            given[key] = _instantiate(frame, Arguments((value,))) if is_built else value
        elif type(value) is List and any(type(each) is Instance for each in leaves_of(value)):
            given[key] = UNKNOWN
    package, _, name = target.rpartition(".")
    callee = attributes.get_attribute(frame, imports.import_by_name(frame, package), name)
    call = Arguments(arguments.positional[1:], given, arguments.more, arguments.has_more_keywords)
    if is_partial:
        return calls.call(frame, library("functools.partial"), call.after(callee))
    return calls.call(frame, callee, call)
