"""Abseil, click, Fire and tyro. A program is checked as it runs with its defaults."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import annotations, calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.registry import library, model, raw_model, words
from typedtorch.analysis.models.settings.command_line import note_defaults, with_gpu
from typedtorch.analysis.values.atoms import ANY_TEXT, UNKNOWN, Value, is_constant
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.joins import concatenate
from typedtorch.analysis.values.objects import Class, Function, Instance, Native

_FLAGS: Final = "absl.flags.FLAGS"
# The options that decorators have given to a function.
_OPTIONS: Final = "<options>"
# With any other, such as a callback or `multiple`, the function may get something else.
_PLAIN_OPTIONS: Final = words("default type help show_default is_flag required metavar")
_PLAIN_TYPES: Final = tuple(library(f"builtins.{name}") for name in ("int", "float", "str"))


@raw_model(
    "absl.flags", "DEFINE_integer DEFINE_float DEFINE_string DEFINE_enum DEFINE_bool DEFINE_boolean"
)
def _define_flag(frame: Frame, arguments: Arguments) -> Value:
    """A flag without a default has to be given, so it is unknown."""
    name, default = arguments.get(0, "name"), arguments.get(1, "default")
    if type(name) is str and frame.run.follows_all:
        value = UNKNOWN if default is None else with_gpu(name, default, default is False)
        frame.heap.write(frame.run.importer.state, f"{_FLAGS}.<default>{name}", value)
    return UNKNOWN


@model("absl.app", "run")
def _run_app(frame: Frame, main: Value) -> Value:
    state, prefix = frame.run.importer.state, f"{_FLAGS}.<default>"
    cells = (cell for cell in list(state.slots) if cell.startswith(prefix))
    defaults = {cell.removeprefix(prefix): state.slots[cell] for cell in cells}
    for name, value in defaults.items():
        libraries.patch(frame, library(_FLAGS), name, value)
    note_defaults(frame, defaults)
    return calls.call_with(frame, main, List(frame.heap, (ANY_TEXT,)))


@raw_model("click", "option argument")
def _add_option(frame: Frame, option: Arguments) -> Value:
    def decorate(frame: Frame, given: Arguments) -> Value:
        if type(function := given.get(0)) is Function:
            earlier = iteration.items_of(frame, function.slots.get(_OPTIONS, ()))
            options = concatenate(frame.heap, earlier, (_name_and_default(frame, option),))
            frame.heap.write(function, _OPTIONS, options)
        return function

    return Native(decorate)


def _name_and_default(frame: Frame, option: Arguments) -> tuple[Value, Value]:
    names, settings = [each for each in option.positional if type(each) is str], option.keywords
    if not names:
        return UNKNOWN, UNKNOWN
    spelled = min(names, key=lambda each: (not each.isidentifier(), not each.startswith("--")))
    name = spelled.partition("/")[0].lstrip("-").replace("-", "_").lower()
    is_switch = settings.get("is_flag") is True or "/" in spelled
    default, kind = settings.get("default", False if is_switch else UNKNOWN), settings.get("type")
    if not settings.keys() <= _PLAIN_OPTIONS or not is_constant(default):
        return name, UNKNOWN
    if kind is not None and default is not None:
        default = calls.call_with(frame, kind, default) if kind in _PLAIN_TYPES else UNKNOWN
    return name, with_gpu(name, default, is_switch)


@raw_model("click", "command")
def _command(frame: Frame, options: Arguments) -> Value:
    def launch(function: Value, frame: Frame, given: Arguments) -> Value:
        listed = function.slots.get(_OPTIONS, ()) if type(function) is Function else UNKNOWN
        entries = dicts.entries_from_pairs(frame, iteration.items_of(frame, listed))
        if list(given) or not entries.is_exact:
            return frame.call_unknown((function, *given))
        defaults = {str(name): value for name, value in entries.known.items()}
        note_defaults(frame, defaults)
        return calls.call(frame, function, Arguments((), defaults))

    return Native(lambda _, given: Native(partial(launch, given.get(0)), holds=given.positional))


@model("fire", "Fire")
@model("tyro", "cli")
def _call_with_defaults(frame: Frame, target: Value, /) -> Value:
    """What has no default is unknown."""
    if type(target) is Function:
        names = [each.arg for each in annotations.parameters_of(target)]
        note_defaults(frame, target.defaults)
        given = {name: target.defaults.get(name, UNKNOWN) for name in names}
        return calls.call(frame, target, Arguments((), given))
    if type(target) is Class and target.annotated:
        settings = calls.call_with(frame, target)
        note_defaults(frame, settings.slots if type(settings) is Instance else {})
        return settings
    return frame.call_unknown((target,))
