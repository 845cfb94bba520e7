"""Moves all the tensors of a batch, as trainers and parallel wrappers do."""

from functools import partial
from typing import Final, cast

from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    DEVICE,
    UNKNOWN,
    Device,
    Items,
    Record,
    Repeated,
    Union,
    Unknown,
    Value,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import HELD, Instance
from typedtorch.analysis.values.tensors import Tensor

_MOST_LEVELS: Final = 4


def moved(
    frame: Frame, device: Device, value: Value, opens_objects: bool = True, level: int = 0
) -> Value:
    heap = frame.heap
    move = partial(moved, frame, device, opens_objects=opens_objects, level=level + 1)
    match value:
        case Tensor():
            return torch_ops.call_method(frame, value, "to", device)
        case Unknown():
            return stand_ins.placed(heap, value, device if value.stand_in else DEVICE, frame.site)
        case _ if level > _MOST_LEVELS:
            return UNKNOWN
        case Record():
            return Record.of(map(move, value), value.fields, value.cls)
        case tuple() if type(value) is tuple:
            return tuple(map(move, value))
        case Repeated():
            return Repeated(move(value.element), value.is_filled, value.length)
        case List(kind="builtins.list"):
            return List(heap, cast(Items, move(value.items)))
        case Dict():
            return Dict(heap, value.entries.mapped(move))
        case Union():
            return join_all(heap, map(move, value.members))
        case Instance() if type(held := value.slots.get(HELD)) is Dict:
            mapping = Instance(heap, value.cls, frame.site)
            mapping.slots |= value.slots | {HELD: move(held)}
            return mapping
    # Trainers also look into dataclasses, and call the `to` of any object that has one.
    return frame.call_unknown((value,)) if type(value) is Instance and opens_objects else value
