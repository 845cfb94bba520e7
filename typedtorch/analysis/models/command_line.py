"""`argparse`. A program is checked as it runs with its defaults; what is required is unknown."""

from typing import Final

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import attributes, calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models import copying, dicts
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    UNKNOWN,
    Items,
    Library,
    Repeated,
    Value,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.devices import CHOSEN, HAS_GPU
from typedtorch.analysis.values.objects import HELD, OPEN, Instance

_PARSER: Final = "argparse.ArgumentParser"
# For each destination, its flags and what it holds when one of them is given.
_OPTIONS: Final = "<options>"
_TYPES: Final = {"builtins.int": ANY_INT, "builtins.float": ANY_FLOAT, "builtins.str": ANY_TEXT}
_GPU_SWITCHES: Final = ("cuda", "use_cuda", "gpu", "use_gpu")
_MOST_DEFAULTS_NAMED: Final = 6


@raw_model(_PARSER, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    if type(parser := arguments.get(0)) is Instance:
        parser.slots[HELD] = Dict(frame.heap, Entries({}))
        parser.slots[_OPTIONS] = Dict(frame.heap, Entries({}))
        if {"parents", "argument_default"} & arguments.keywords.keys() or arguments.is_open:
            parser.slots[OPEN] = True
    return None


def _tables(parser: Instance) -> tuple[Dict, Dict] | None:
    defaults, options = parser.slots.get(HELD), parser.slots.get(_OPTIONS)
    return (defaults, options) if type(defaults) is Dict and type(options) is Dict else None


@raw_model(_PARSER, "add_argument")
def _add_argument(frame: Frame, arguments: Arguments) -> Value:
    parser, *given = arguments.positional or (None,)
    if type(parser) is not Instance or not (tables := _tables(parser)):
        return UNKNOWN
    flags, settings = [flag for flag in given if type(flag) is str], arguments.keywords
    if not flags or len(flags) < len(given) or arguments.is_open:
        frame.heap.write(parser, OPEN, True)
        return UNKNOWN
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = settings.get("dest", longest.lstrip("-").replace("-", "_"))
    is_required = settings.get("required", False) is not False or (
        not flags[0].startswith("-") and settings.get("nargs") not in ("?", "*")
    )
    when_given = _given_value(frame, settings)
    if is_required or "default" in settings or dicts.has_key(frame, tables[0], name) is not True:
        default = when_given if is_required else _default(frame, settings)
        # A program is followed as it runs with a GPU, and so with the flag that asks for one.
        is_gpu_switch = name in _GPU_SWITCHES and settings.get("action") == "store_true"
        default = CHOSEN if name == "device" and default == "cpu" else default
        dicts.set_item(frame, tables[0], name, HAS_GPU if is_gpu_switch else default)
    for flag in flags:
        dicts.set_item(frame, tables[1], flag, (name, when_given, settings.get("type")))
    return UNKNOWN


def _given_value(frame: Frame, settings: dict[str, Value]) -> Value:
    action, kind = settings.get("action", "store"), settings.get("type", library("builtins.str"))
    if action in ("store_true", "store_false"):
        return action == "store_true"
    value = _TYPES.get(kind.name, UNKNOWN) if type(kind) is Library else UNKNOWN
    if action != "store" or settings.get("nargs") == "?":
        return UNKNOWN
    return value if settings.get("nargs") is None else List(frame.heap, Repeated(value))


def _default(frame: Frame, settings: dict[str, Value]) -> Value:
    action = settings.get("action")
    unstated = action == "store_false" if action in ("store_true", "store_false") else None
    default = settings.get("default", UNKNOWN if settings.get("nargs") == "*" else unstated)
    if type(default) is Library and default.name == "argparse.SUPPRESS":
        return UNKNOWN
    is_parsed = (type(default) is str or default is ANY_TEXT) and "type" in settings
    return calls.call_with(frame, settings["type"], default) if is_parsed else default


@model(_PARSER, "set_defaults", on=Instance)
def _set_defaults(frame: Frame, parser: Instance, /, **defaults: Value) -> None:
    for name, value in defaults.items() if (tables := _tables(parser)) else ():
        assert tables
        dicts.set_item(frame, tables[0], name, value)


@raw_model(_PARSER, "add_subparsers")
def _add_subparsers(frame: Frame, arguments: Arguments) -> Value:
    if type(parser := arguments.get(0)) is Instance:
        frame.heap.write(parser, OPEN, True)
    return UNKNOWN


@model(_PARSER, "parse_args", on=Instance)
def _parse(frame: Frame, parser: Instance, args: Value = None) -> Value:
    namespace = Instance(frame.heap, library("argparse.Namespace"), frame.site)
    tables = _tables(parser)
    words = _words(frame, args)
    if tables is None or OPEN in parser.slots or not tables[0].entries.is_exact:
        namespace.slots[OPEN] = True
    if tables is None or not isinstance(words, tuple) or any(type(w) is not str for w in words):
        namespace.slots[OPEN] = True
        return namespace
    values = dict(tables[0].entries.known)
    _note_defaults(frame, values)
    values |= _read_words(frame, tables[1].entries.known, [str(word) for word in words], values)
    for name, value in values.items():
        attributes.store(frame, namespace, str(name), copying.deep_copy(frame, value))
    return namespace


def _words(frame: Frame, args: Value) -> Items:
    """The command line, which is empty unless the program writes one itself."""
    if type(args) is Library and args.name == "sys.argv":
        return ()
    if args is not None:
        return iteration.items_of(frame, args)
    written = frame.run.importer.state.slots.get("sys.argv")
    words = () if written is None else iteration.items_of(frame, written)
    return words[1:] if isinstance(words, tuple) else words


def _read_words(
    frame: Frame, options: dict[Value, Value], words: list[str], defaults: dict[Value, Value]
) -> dict[Value, Value]:
    values: dict[Value, Value] = {}
    for word, following in zip(words, (*words[1:], None), strict=False):
        flag, has_value, attached = word.partition("=")
        match options.get(flag):
            case (name, value, kind):
                text = attached if has_value else following
                is_plain = text is not None and any(value is each for each in _TYPES.values())
                converter = kind or library("builtins.str")
                values[name] = calls.call_with(frame, converter, text) if is_plain else value
            case _ if flag.startswith("--"):
                # It may be short for any option.
                return dict.fromkeys(defaults, UNKNOWN)
    return values


def _note_defaults(frame: Frame, defaults: dict[Value, Value]) -> None:
    named = [f"`{name}={value}`" for name, value in defaults.items() if type(value) is int]
    listed = f", such as {', '.join(named[:_MOST_DEFAULTS_NAMED])}" if named else ""
    note = Note(place_of(frame.site), f"with the command line's defaults{listed}")
    if note not in frame.run.assumptions:
        frame.run.assumptions.append(note)


@model(_PARSER, "parse_known_args", on=Instance)
def _parse_known(frame: Frame, parser: Instance, args: Value = None) -> Value:
    return _parse(frame, parser, args), List(frame.heap, Repeated(ANY_TEXT))


@raw_model(_PARSER, "error exit")
def _leave(frame: Frame, arguments: Arguments) -> Value:
    raise Raised(library("builtins.SystemExit"))


passes_on(_PARSER, "add_argument_group add_mutually_exclusive_group")
returns(_PARSER, "print_help print_usage", None)
