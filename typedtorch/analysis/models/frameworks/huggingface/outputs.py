"""What a model returns: named tensors, of which the first few can also be picked by number."""

from typing import Final

from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import library, model
from typedtorch.analysis.values.atoms import UNKNOWN, Union, Value, without_none
from typedtorch.analysis.values.objects import HELD, OPEN, Instance

_OUTPUT: Final = "transformers.<output>"


def as_output(
    frame: Frame, fields: dict[str, Value], first: tuple[Value, ...], return_dict: Value
) -> Value:
    """The model's configuration may have it add more after the `first`."""
    if return_dict is False:
        return Union((first, (*first, UNKNOWN))) if first else frame.unknown()
    output = Instance(frame.heap, library(_OUTPUT), frame.site)
    output.slots.update({**fields, HELD: first, OPEN: True})
    return output


@model(_OUTPUT, "__getitem__", on=Instance)
def _get_field(frame: Frame, output: Instance, key: Value, /) -> Value:
    first = output.slots.get(HELD)
    if type(key) is str and (field := output.slots.get(key)) is not None:
        return without_none(field)
    if type(first) is tuple and type(key) is int and 0 <= key < len(first):
        return first[key]
    if type(first) is tuple and type(key) is slice and type(key.stop) is int:
        is_known = key.start is None and key.step is None and 0 <= key.stop <= len(first)
        return first[key] if is_known else frame.unknown()
    return frame.unknown()


@model(_OUTPUT, "get", on=Instance)
def _get(frame: Frame, output: Instance, key: Value, /) -> Value:
    return output.slots.get(key, UNKNOWN) if type(key) is str else UNKNOWN


@model(_OUTPUT, "__setitem__", on=Instance)
def _set_field(frame: Frame, output: Instance, key: Value, value: Value, /) -> None:
    for name in list(output.slots):
        frame.heap.write(output, name, True if name == OPEN else UNKNOWN)
