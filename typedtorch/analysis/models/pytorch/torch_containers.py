"""`nn.Sequential`, whose layers are its attributes, and the lists and dicts of modules."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import attributes, calls, classes, iteration, loops, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt, choose
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.pytorch import torch_modules
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import (
    ANY_ITEMS,
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Items,
    Repeated,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.joins import element_of, join_all
from typedtorch.analysis.values.objects import HELD, OPEN, UNSURE, Instance

_SEQUENTIAL: Final = "torch.nn.Sequential"
_LISTS: Final = "torch.nn.ModuleList torch.nn.ParameterList"
_DICTS: Final = "torch.nn.ModuleDict torch.nn.ParameterDict"


def _named_layers(sequential: Instance) -> dict[str, Value]:
    """An attribute whose value is unknown may be a layer too."""
    return {
        name: value
        for name, value in sequential.slots.items()
        if name[0] != "<"
        and name != "training"
        and (name.isdecimal() or type(value) is Unknown or torch_modules.is_module(value))
    }


def _layers(frame: Frame, sequential: Instance) -> Items:
    named, slots = _named_layers(sequential), sequential.slots
    if type(unnamed := slots.get(HELD)) is List:
        return Repeated(
            join_all(frame.heap, (*named.values(), element_of(frame.heap, unnamed.items)))
        )
    if OPEN in slots:
        return ANY_ITEMS
    is_sure = all(
        UNSURE + name not in slots and (name.isdecimal() or type(value) is not Unknown)
        for name, value in named.items()
    )
    return tuple(named.values()) if is_sure else Repeated(join_all(frame.heap, named.values()))


@raw_model(_SEQUENTIAL, "__init__")
def _initialise_sequential(frame: Frame, arguments: Arguments) -> Value:
    sequential, *layers = arguments.positional or (None,)
    if type(sequential) is not Instance:
        return frame.call_unknown(arguments)
    if len(layers) == 1 and isinstance(layers[0], Dict):
        entries = layers[0].entries
        for name, layer in entries.known.items():
            torch_modules.add_module(
                frame, sequential, name if entries.is_exact else UNKNOWN, layer
            )
        more = entries.rest
    else:
        for at, layer in enumerate(layers):
            attributes.store(frame, sequential, str(at), layer)
        is_opaque = len(layers) == 1 and type(layers[0]) is Unknown
        more = UNKNOWN if is_opaque else arguments.more
    if more is not NOTHING:
        torch_modules.add_module(frame, sequential, UNKNOWN, more)
    return None


@model(_SEQUENTIAL, "forward", on=Instance)
def _forward(frame: Frame, sequential: Instance, input: Value) -> Value:
    slots = sequential.slots
    if HELD in slots or OPEN in slots:
        # Which layer follows which is a guess, and so is whether any comes twice.
        frame.run.guesses += 1
        try:
            return loops.fold(frame, _layers(frame, sequential), partial(_feed, frame), input)
        finally:
            frame.run.guesses -= 1
    value = input
    for name, layer in _named_layers(sequential).items():
        if UNSURE + name in slots:
            value = _perhaps_feed(frame, value, layer)
        else:
            value = _feed(frame, value, layer)
    return value


def _feed(frame: Frame, value: Value, layer: Value) -> Value:
    return calls.call_with(frame, layer, value)


def _perhaps_feed(frame: Frame, value: Value, layer: Value) -> Value:
    frame.run.guesses += 1
    try:
        return choose(frame, Doubt.GUESS, lambda: _feed(frame, value, layer), lambda: value)
    finally:
        frame.run.guesses -= 1


@model(_SEQUENTIAL, "append", on=Instance)
def _append(frame: Frame, sequential: Instance, module: Value) -> Value:
    layers = _layers(frame, sequential)
    name = str(len(layers)) if isinstance(layers, tuple) else ANY_TEXT
    torch_modules.add_module(frame, sequential, name, module)
    return sequential


@model(_SEQUENTIAL, "extend __iadd__", on=Instance)
def _extend(frame: Frame, sequential: Instance, modules: Value, /) -> Value:
    added = iteration.items_of(frame, modules)
    if isinstance(added, Repeated):
        torch_modules.add_module(frame, sequential, ANY_TEXT, added.element)
    for module in added if isinstance(added, tuple) else ():
        _append(frame, sequential, module)
    return sequential


@model(_SEQUENTIAL, "__getitem__", on=Instance)
def _get_layer(frame: Frame, sequential: Instance, index: Value, /) -> Value:
    found = subscripts.get_item(frame, _layers(frame, sequential), index)
    if type(index) is not slice:
        return found
    return _extend(frame, classes.allocate(frame, library(_SEQUENTIAL)), found)


@model(_SEQUENTIAL, "__setitem__", on=Instance)
def _set_layer(frame: Frame, sequential: Instance, index: Value, module: Value, /) -> None:
    is_exact = isinstance(_layers(frame, sequential), tuple)
    name = subscripts.get_item(frame, tuple(_named_layers(sequential)), index)
    torch_modules.add_module(frame, sequential, name if is_exact else ANY_TEXT, module)


@raw_model(_SEQUENTIAL, "insert pop __delitem__ __imul__")
def _reorder(frame: Frame, arguments: Arguments) -> Value:
    if type(sequential := arguments.get(0)) is Instance:
        torch_modules.add_module(frame, sequential, ANY_TEXT, UNKNOWN)
    return frame.call_unknown(arguments)


model(_SEQUENTIAL, "__iter__", on=Instance)(
    lambda frame, sequential: iteration.iterator(frame, _layers(frame, sequential))
)
model(_SEQUENTIAL, "__len__", on=Instance)(
    lambda frame, sequential: iteration.length_of(frame, _layers(frame, sequential))
)


@raw_model(_LISTS, "__init__")
def _initialise_list(frame: Frame, arguments: Arguments) -> Value:
    given = arguments.get(1, "modules") or arguments.get(None, "values") or ()
    if type(owner := arguments.get(0)) is Instance:
        frame.heap.write(owner, HELD, calls.call_with(frame, library("builtins.list"), given))
    return None


@raw_model(_DICTS, "__init__")
def _initialise_dict(frame: Frame, arguments: Arguments) -> Value:
    given = arguments.get(1, "modules") or arguments.get(None, "parameters") or ()
    if type(owner := arguments.get(0)) is Instance:
        frame.heap.write(
            owner, HELD, Dict(frame.heap, dicts.entries_from(frame, Arguments((given,))))
        )
    return None


def _delegate(method: str, frame: Frame, arguments: Arguments) -> Value:
    """Applies the method of a list or dict to the one that the container holds."""
    owner = arguments.get(0)
    if type(owner) is not Instance or not isinstance(held := owner.slots.get(HELD), List | Dict):
        return frame.call_unknown(arguments)
    result = calls.call(frame, library(method), arguments.rest().after(held))
    if method.endswith(("append", "extend")):
        return owner
    if type(result) is List and method == "builtins.list.__getitem__":
        return calls.call_with(frame, library("torch.nn.ModuleList"), result)
    return result


@model(_DICTS, "__getattr__", on=Instance)
def _get_by_attribute(frame: Frame, owner: Instance, name: Value, /) -> Value:
    return subscripts.get_item(frame, owner.slots.get(HELD, UNKNOWN), name)


@model(_LISTS, "__getattr__", on=Instance)
def _get_by_number(frame: Frame, owner: Instance, name: Value, /) -> Value:
    if type(name) is not str or not name.isdecimal():
        return frame.unknown()
    return subscripts.get_item(frame, owner.slots.get(HELD, UNKNOWN), int(name))


_ITEM_METHODS: Final = "pop __delitem__ __getitem__ __setitem__ __len__ __iter__"
for _owners, _held, _names in (
    (_LISTS, "list", f"append extend insert {_ITEM_METHODS}"),
    (_DICTS, "dict", f"keys values items update clear get __contains__ {_ITEM_METHODS}"),
):
    for _name in _names.split():
        raw_model(_owners, _name)(partial(_delegate, f"builtins.{_held}.{_name}"))
raw_model(_LISTS, "__iadd__")(partial(_delegate, "builtins.list.extend"))
