"""Dicts whose keys are also attributes: those of EasyDict, Munch, yacs and OmegaConf.

Any code may have changed them since they were made, so only real runs know what they hold.
"""

import ast
import re
from contextlib import suppress
from functools import partial
from typing import Final, cast

from typedtorch.analysis.interpreter import iteration, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.hierarchy import SETTINGS
from typedtorch.analysis.models.python import copying, dicts, files, paths
from typedtorch.analysis.models.pytorch import torch_members
from typedtorch.analysis.models.registry import library, model, raw_model, returns
from typedtorch.analysis.models.settings import settings_files
from typedtorch.analysis.values.atoms import ANY_TEXT, NOTHING, UNKNOWN, Library, Value, is_constant
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.objects import HELD, Instance

_EASY: Final = library("easydict.EasyDict")
_MUNCH: Final = library("munch.Munch")
_NODE: Final = library("yacs.config.CfgNode")
OMEGA: Final = library("omegaconf.DictConfig")
_OMEGA_CONF: Final = "omegaconf.OmegaConf"
_REFERENCE: Final = re.compile(r"\$\{([\w.]+)\}")
# YAML itself takes it for text.
_EXPONENTIAL: Final = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+")
_CHANGE: Final = re.compile(r"OmegaConf\.(merge|update)|\b(cfg|conf\w*)(\.\w+)+ = ")
_MOST_LEVELS: Final = 8


def _table_of(value: Value) -> Dict | None:
    held = value.slots.get(HELD) if type(value) is Instance else value
    return held if isinstance(held, Dict) else None


def _wrap(frame: Frame, cls: Library, value: Value, level: int = 0) -> Value:
    """A copy in which every dict, however deep, is one of `cls`."""
    inner = partial(_wrap, frame, cls, level=level + 1)
    if level > _MOST_LEVELS:
        return UNKNOWN
    if (table := _table_of(value)) is not None:
        settings = Instance(frame.heap, cls, frame.site)
        settings.slots[HELD] = Dict(frame.heap, table.entries.mapped(inner))
        return settings
    if type(value) is List and isinstance(value.items, tuple):
        return List(frame.heap, tuple(map(inner, value.items)))
    if type(value) is str and cls is OMEGA:
        return float(value) if _EXPONENTIAL.fullmatch(value) else value
    return value


def _unwrap(frame: Frame, value: Value, level: int = 0) -> Value:
    if (table := _table_of(value)) is None or level > _MOST_LEVELS:
        return value if table is None else UNKNOWN
    return Dict(frame.heap, table.entries.mapped(partial(_unwrap, frame, level=level + 1)))


@raw_model(SETTINGS, "__init__ update")
def _update(frame: Frame, arguments: Arguments) -> Value:
    settings, source = arguments.get(0), arguments.get(1)
    if type(settings) is not Instance or (table := _table_of(settings)) is None:
        return frame.call_unknown(arguments)
    keywords = arguments.keywords if settings.cls in (_EASY, _MUNCH) else {}
    given = Arguments((() if source is None else source,), keywords, NOTHING, arguments.is_open)
    added = dicts.entries_from(frame, given).mapped(partial(_converted, frame, settings))
    table.replace(frame.heap, dicts.updated(frame.heap, table.entries, added))
    return None


def _converted(frame: Frame, settings: Instance, value: Value) -> Value:
    is_copied = type(value) is Dict or (type(value) is List and settings.cls is not _NODE)
    is_deep = type(settings.cls) is Library and settings.cls is not _MUNCH
    return _wrap(frame, cast(Library, settings.cls), value) if is_copied and is_deep else value


@model(SETTINGS, "__setitem__", on=Instance)
def _set(frame: Frame, settings: Instance, key: Value, value: Value, /) -> None:
    subscripts.set_item(frame, _table_of(settings), key, _converted(frame, settings, value))


@model(SETTINGS, "__getitem__", on=Instance)
def _get(frame: Frame, settings: Instance, key: Value, /) -> Value:
    if not frame.run.is_reached:
        return frame.unknown()
    return subscripts.get_item(frame, _table_of(settings), key)


@model(SETTINGS, "__getattr__", on=Instance)
def _get_attribute(frame: Frame, settings: Instance, name: Value, /) -> Value:
    table = _table_of(settings)
    if table is not None and dicts.has_key(frame, table, name) is True:
        return _get(frame, settings, name)
    return torch_members.attribute_of_unknown(frame, frame.unknown(), str(name))


@model(f"{SETTINGS} {_NODE.name}", "copy clone", on=Instance)
def _copy(frame: Frame, settings: Instance, /) -> Value:
    is_deep = settings.cls in (_NODE, OMEGA)
    return copying.deep_copy(frame, settings) if is_deep else frame.call_unknown((settings,))


def _merge(frame: Frame, target: Value, source: Value, level: int = 0) -> None:
    """Tables are merged key by key, and anything else is replaced."""
    table, added = _table_of(target), _table_of(source)
    if table is None or added is None or not added.entries.is_exact or level > _MOST_LEVELS:
        frame.escape((target,))
        return
    for key, value in added.entries.known.items():
        old = table.entries.known.get(key)
        if _table_of(old) is not None and _table_of(value) is not None:
            _merge(frame, old, value, level + 1)
        else:
            dicts.set_item(frame, table, key, copying.deep_copy(frame, value))


def _load(frame: Frame, cls: Library, path: Value) -> Value:
    text = files.read_file(frame, Arguments((path,))) if _is_path(path) else path
    return _wrap(frame, cls, settings_files.load("yaml", frame, Arguments((text,))))


def _is_path(value: Value) -> bool:
    return type(paths.text_of(value)) is str


def _with_literals(frame: Frame, value: Value) -> Value:
    """yacs reads text such as "(1, 2)" as Python."""
    if (table := _table_of(value)) is not None:
        table.replace(frame.heap, table.entries.mapped(partial(_with_literals, frame)))
    elif type(value) is str:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            literal = ast.literal_eval(value)
            is_flat = type(literal) is tuple and all(map(is_constant, literal))
            return literal if is_flat else settings_files.value_of(frame, literal)
    return value


@model(_NODE.name, "merge_from_file", on=Instance)
def _merge_file(frame: Frame, node: Instance, path: Value, /) -> None:
    _merge(frame, node, _with_literals(frame, _load(frame, _NODE, path)))


@model(_NODE.name, "merge_from_other_cfg", on=Instance)
def _merge_node(frame: Frame, node: Instance, other: Value, /) -> None:
    _merge(frame, node, other)


@model(_NODE.name, "merge_from_list", on=Instance)
def _merge_list(frame: Frame, node: Instance, pairs: Value, /) -> None:
    items = iteration.items_of(frame, pairs)
    if not isinstance(items, tuple) or any(type(key) is not str for key in items[::2]):
        frame.escape((node,))
        return
    for key, value in zip(items[::2], items[1::2], strict=False):
        path, _, last = str(key).rpartition(".")
        subscripts.set_item(frame, _at(frame, node, path), last, _with_literals(frame, value))


def _at(frame: Frame, settings: Value, path: str) -> Value:
    for key in filter(None, path.split(".")):
        table = _table_of(settings)
        settings = UNKNOWN if table is None else table.entries.known.get(key, UNKNOWN)
    return settings


def resolved(frame: Frame, root: Value) -> Value:
    """Fills in OmegaConf's references. One that a later change could affect becomes unknown."""

    def resolve(value: Value, level: int = 0) -> Value:
        if level > _MOST_LEVELS or value == "???":
            return UNKNOWN
        if (table := _table_of(value)) is not None:
            table.replace(frame.heap, table.entries.mapped(partial(resolve, level=level + 1)))
        elif type(value) is List and isinstance(value.items, tuple):
            value.replace(frame.heap, tuple(resolve(each, level + 1) for each in value.items))
        elif type(value) is str and "${" in value:
            match = _REFERENCE.fullmatch(value)
            target = _at(frame, root, match[1]) if match and match[1][0] != "." else UNKNOWN
            is_fixed = is_constant(target) and not _CHANGE.search(frame.code.text)
            return resolve(target, level + 1) if is_fixed else UNKNOWN
        return value

    return resolve(root)


@model(_OMEGA_CONF, "load")
def _load_omega(frame: Frame, path: Value, /) -> Value:
    return resolved(frame, _load(frame, OMEGA, path))


@model(_OMEGA_CONF, "create")
def _create(frame: Frame, source: Value = None, /) -> Value:
    table = Dict(frame.heap, Entries({})) if source is None else _table_of(source)
    return frame.unknown() if table is None else resolved(frame, _wrap(frame, OMEGA, table))


@model(_OMEGA_CONF, "from_cli")
def _from_command_line(frame: Frame) -> Value:
    return _create(frame)


@model(_OMEGA_CONF, "merge")
def merged(frame: Frame, *sources: Value) -> Value:
    result = _create(frame)
    for source in sources:
        _merge(frame, result, _wrap(frame, OMEGA, source))
    return result


@raw_model(_OMEGA_CONF, "to_container")
def _to_container(frame: Frame, arguments: Arguments) -> Value:
    return _unwrap(frame, arguments.get(0, "cfg"))


model("munch", "munchify")(lambda frame, source: _wrap(frame, _MUNCH, source))
returns(_NODE.name, "freeze defrost", None)
returns(_NODE.name, "dump", ANY_TEXT)
returns(_OMEGA_CONF, "set_struct set_readonly resolve save", None)
returns(_OMEGA_CONF, "to_yaml", ANY_TEXT)
