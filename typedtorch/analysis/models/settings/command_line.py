"""`argparse`. A program is checked with its defaults or a given command; the rest is unknown."""

import argparse
from collections.abc import Mapping
from typing import Any, Final, NoReturn, TypeGuard

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note, Place
from typedtorch.analysis.interpreter import attributes, calls, iteration, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models.python import copying, dicts
from typedtorch.analysis.models.registry import (
    CONSTANTS,
    library,
    model,
    raw_model,
    returns,
)
from typedtorch.analysis.project.commands import BLANK, is_telling
from typedtorch.analysis.values.atoms import (
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Items,
    Library,
    Repeated,
    Value,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.devices import CHOSEN, HAS_GPU
from typedtorch.analysis.values.joins import is_same
from typedtorch.analysis.values.objects import HELD, OPEN, Instance

_PARSER: Final = "argparse.ArgumentParser"
_COMMANDS: Final = "argparse._SubParsersAction"
# For each first flag: all flags, the destination, `nargs`, the value when given, and the type.
_OPTIONS: Final = "<options>"
_COMMON_DEFAULT: Final = "<common default>"
_SUBCOMMANDS: Final = "<subcommands>"
# Set on the options of a command that asks for something else than the defaults.
_DIFFERS: Final = "<differs>"
_WITHOUT_VALUE: Final = ("store_true", "store_false", "store_const", "count", "help", "version")
_TYPES: Final = {"builtins.int": ANY_INT, "builtins.float": ANY_FLOAT, "builtins.str": ANY_TEXT}
_GPU_SWITCHES: Final = ("cuda", "use_cuda", "gpu", "use_gpu")
_MOST_DEFAULTS_NAMED: Final = 6


@raw_model(_PARSER, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    if type(parser := arguments.get(0)) is Instance:
        parser.slots[HELD] = Dict(frame.heap, Entries({}))
        parser.slots[_OPTIONS] = Dict(frame.heap, Entries({}))
        parents = iteration.items_of(frame, arguments.keywords.get("parents", ()))
        is_plain = not arguments.is_open
        _note_common_default(frame, arguments)
        for parent in parents if isinstance(parents, tuple) else (UNKNOWN,):
            is_plain &= _inherit(frame, parser, parent)
        if not is_plain:
            parser.slots[OPEN] = True
    return None


@raw_model(_PARSER, "add_argument_group add_mutually_exclusive_group")
def _note_common_default(frame: Frame, arguments: Arguments) -> Value:
    """A group stands for its parser."""
    if type(parser := arguments.get(0)) is Instance and "argument_default" in arguments.keywords:
        frame.heap.write(parser, _COMMON_DEFAULT, True)
    return parser


def _inherit(frame: Frame, parser: Instance, parent: Value) -> bool:
    """Says whether all of the parent's options are known."""
    if type(parent) is not Instance or not (tables := _tables(parent)):
        return False
    for cell, table in zip((HELD, _OPTIONS), tables, strict=True):
        calls.call_method(frame, parser.slots[cell], "update", table)
    return OPEN not in parent.slots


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
    if _COMMON_DEFAULT in parser.slots and "default" not in settings:
        frame.heap.write(parser, OPEN, True)
        return UNKNOWN
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = settings.get("dest", longest.lstrip("-").replace("-", "_"))
    is_required = settings.get("required", False) is not False or (
        not flags[0].startswith("-") and settings.get("nargs") not in ("?", "*", argparse.REMAINDER)
    )
    # The default of a required option is never used, but shows what is usually given.
    is_required &= settings.get("default") in (None, "")
    when_given = _given_value(frame, settings)
    if is_required or "default" in settings or dicts.has_key(frame, tables[0], name) is not True:
        default = when_given if is_required else _default(frame, settings)
        is_switch = settings.get("action") == "store_true"
        dicts.set_item(frame, tables[0], name, with_gpu(name, default, is_switch))
    action = settings.get("action", "store")
    count = settings.get("nargs") if type(action) is str else "?"
    count = 0 if action in _WITHOUT_VALUE else count
    kind = settings.get("type", library("builtins.str")) if action == "store" else None
    dicts.set_item(frame, tables[1], flags[0], (tuple(flags), name, count, when_given, kind))
    return UNKNOWN


def with_gpu(name: Value, default: Value, is_switch: bool) -> Value:
    """A program is followed as it runs with a GPU, and so with the option that asks for one."""
    if is_switch and name in _GPU_SWITCHES:
        return HAS_GPU
    return CHOSEN if name == "device" and default == "cpu" else default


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
    if settings.get("nargs") == argparse.REMAINDER:
        # A default is never used here, but shows that words are expected.
        return List(frame.heap, () if settings.get("default") is None else Repeated(ANY_TEXT))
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
    commands = Instance(frame.heap, library(_COMMANDS), frame.site)
    commands.slots.update(dest=arguments.get(None, "dest"), choices=Dict(frame.heap, Entries({})))
    attributes.set_attribute(frame, arguments.get(0), _SUBCOMMANDS, commands)
    return commands


@raw_model(_COMMANDS, "add_parser")
def _add_parser(frame: Frame, arguments: Arguments) -> Value:
    parser = calls.call(frame, library(_PARSER), arguments.with_positional())
    choices = attributes.get_attribute(frame, arguments.get(0), "choices")
    subscripts.set_item(frame, choices, arguments.get(1, "name"), parser)
    return parser


@model(_PARSER, "parse_args", on=Instance)
def _parse(frame: Frame, parser: Instance, args: Value = None) -> Value:
    return _make_namespace(frame, parser, args, takes_others=False)


@model(_PARSER, "parse_known_args", on=Instance)
def _parse_known(frame: Frame, parser: Instance, args: Value = None) -> Value:
    namespace = _make_namespace(frame, parser, args, takes_others=True)
    return namespace, List(frame.heap, Repeated(ANY_TEXT))


def _make_namespace(frame: Frame, parser: Instance, args: Value, takes_others: bool) -> Value:
    namespace = Instance(frame.heap, library("argparse.Namespace"), frame.site)
    words = _words(frame, args)
    if not isinstance(words, tuple) or any(type(word) is not str for word in words):
        namespace.slots[OPEN] = True
        return namespace
    try:
        others = _fill(frame, namespace, parser, [str(word) for word in words])
    except argparse.ArgumentError:
        others = ["an option that does not fit"]
    if others and not takes_others:
        if frame.run.command is not None and OPEN not in namespace.slots:
            # The instructions are out of date, or are those of another script.
            raise Raised(library("builtins.SystemExit"))
        attributes.set_unknown_attribute(frame, namespace, NOTHING)
    if (command := frame.run.command) is not None:
        if _DIFFERS not in namespace.slots and not others:
            # The run with the defaults has shown all that this one would.
            raise Raised(library("builtins.SystemExit"))
        place = Place(command.file, command.line, 0, command.line, 0)
        frame.run.assume(Note(place, "when it is run with this command"))
    else:
        note_defaults(frame, namespace.slots)
    return namespace


def _words(frame: Frame, args: Value) -> Items:
    """The command line, which is empty unless the run or the program itself sets one."""
    is_given = args is not None and args is not library("sys.argv")
    if is_given:
        return iteration.items_of(frame, args)
    if (written := frame.run.importer.state.slots.get("sys.argv")) is not None:
        words = iteration.items_of(frame, written)
        return words[1:] if isinstance(words, tuple) else words
    frame.run.log.reads_command_line = True
    return () if frame.run.command is None else frame.run.command.words


def _fill(frame: Frame, namespace: Instance, parser: Instance, words: list[str]) -> list[str]:
    """Sets the parser's options. Gives the words that it does not take."""
    tables = _tables(parser)
    if tables is None or OPEN in parser.slots or not tables[0].entries.is_exact:
        namespace.slots[OPEN] = True
    if tables is None:
        return words
    commands = parser.slots.get(_SUBCOMMANDS)
    options = [each for each in tables[1].entries.known.values() if _is_option(each)]
    given, others = _match(options, words, commands is not None) if words else ({}, [])
    values = {
        name: copying.deep_copy(frame, each) for name, each in tables[0].entries.known.items()
    }
    for at, (_, name, _, when_given, kind) in enumerate(options):
        if (written := given.get(str(at))) is not None:
            value = _converted(frame, written, kind, when_given)
            word = written if type(written) is str else "-"
            if not is_same(value, values.get(name)) and is_telling(str(name), word):
                namespace.slots[_DIFFERS] = True
            values[name] = value
    for name, value in values.items():
        attributes.store(frame, namespace, str(name), value)
    if type(commands) is not Instance:
        return others
    chosen, *rest = given.get(_SUBCOMMANDS) or (UNKNOWN,)
    inner = subscripts.get_item(frame, commands.slots["choices"], chosen)
    if type(inner) is not Instance or chosen is UNKNOWN:
        namespace.slots[OPEN] = True
        return others + rest
    namespace.slots[_DIFFERS] = True
    if type(name := commands.slots["dest"]) is str:
        attributes.store(frame, namespace, name, chosen)
    return others + _fill(frame, namespace, inner, rest)


def _is_option(entry: Value) -> TypeGuard[tuple[Any, ...]]:
    """Where two parsers were joined, an entry may have lost its flags."""
    flags = entry[0] if type(entry) is tuple else None
    return type(flags) is tuple and all(type(flag) is str for flag in flags)


class _Matcher(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def _match(
    options: list[tuple[Any, ...]], words: list[str], has_commands: bool
) -> tuple[dict[str, Any], list[str]]:
    """The words of each option that is given, under its position, and the words left over."""
    matcher = _Matcher(add_help=False, argument_default=argparse.SUPPRESS)
    try:
        for at, (flags, _, count, _, _) in enumerate(options):
            if not flags[0].startswith("-"):
                matcher.add_argument(str(at), nargs=count)
            elif count == 0:
                matcher.add_argument(*flags, dest=str(at), action="store_true")
            else:
                matcher.add_argument(*flags, dest=str(at), nargs=count, const=count == "?" or None)
    except (TypeError, ValueError) as error:
        raise argparse.ArgumentError(None, str(error)) from None
    if has_commands:
        matcher.add_argument(_SUBCOMMANDS, nargs=argparse.PARSER)
    given, others = matcher.parse_known_args(words)
    return vars(given), others


def _converted(frame: Frame, given: str | list[str] | bool, kind: Value, unknown: Value) -> Value:
    words = [given] if isinstance(given, str) else given
    if kind is None or isinstance(words, bool) or any(BLANK in word for word in words):
        return unknown
    items = tuple(calls.call_with(frame, kind, word) for word in words)
    return items[0] if isinstance(given, str) else List(frame.heap, items)


def note_defaults(frame: Frame, defaults: Mapping[str, Value]) -> None:
    named = [f"`{name}={value}`" for name, value in defaults.items() if type(value) is int]
    listed = f", such as {', '.join(named[:_MOST_DEFAULTS_NAMED])}" if named else ""
    frame.run.assume(Note(place_of(frame.site), f"with the command line's defaults{listed}"))


@raw_model(_PARSER, "error exit")
def _leave(frame: Frame, arguments: Arguments) -> Value:
    raise Raised(library("builtins.SystemExit"))


CONSTANTS["argparse.REMAINDER"] = argparse.REMAINDER
returns(_PARSER, "print_help print_usage", None)
