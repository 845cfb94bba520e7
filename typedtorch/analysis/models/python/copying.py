"""`copy.copy` and `copy.deepcopy`."""

from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import torch_gradients
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.registry import model
from typedtorch.analysis.values.atoms import Items, Record, Repeated, Union, Value
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.objects import BoundMethod, Instance
from typedtorch.analysis.values.tensors import Tensor


@model("copy", "copy")
def _copy(frame: Frame, value: Value, /) -> Value:
    match value:
        case List():
            return List(frame.heap, value.items, value.kind)
        case Dict():
            return dicts.copy_dict(frame, value)
        case Tensor():
            return value.twin(frame.heap)
        case Instance(is_singleton=False):
            if value.is_module or calls.overrides(value, "__copy__", "__getstate__"):
                return frame.call_unknown((value,))
            copied = Instance(frame.heap, value.cls, frame.site)
            copied.slots.update(value.slots)
            return copied
    return value


@model("copy", "deepcopy")
def deep_copy(frame: Frame, value: Value, /) -> Value:
    if type(value) is Tensor:
        torch_gradients.check_copy(frame, value)
    return _Copier(frame).copy(value)


class _Copier:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._copies: dict[Value, Value] = {}

    def copy(self, value: Value) -> Value:
        match value:
            case Tensor() | List() | Dict() | Instance(is_singleton=False):
                return self._copies.get(value) or self._copy_object(value)
            case Record():
                return Record.of(map(self.copy, value), value.fields, value.cls)
            case tuple() | Repeated():
                return self._copy_items(value)
            case Union():
                return Union(tuple(map(self.copy, value.members)))
            case BoundMethod():
                return BoundMethod(value.callee, self.copy(value.receiver))
        return value

    def _copy_items(self, items: Items) -> Items:
        if isinstance(items, Repeated):
            return Repeated(self.copy(items.element), items.is_filled, items.length)
        return type(items)(map(self.copy, items))

    def _copy_object(self, value: Tensor | List | Dict | Instance) -> Value:
        heap = self._frame.heap
        self._frame.run.steps += 1
        if isinstance(value, Tensor):
            tensor = self._copies[value] = value.twin(heap)
            return tensor
        if isinstance(value, List):
            listed = self._copies[value] = List(heap, (), value.kind)
            listed.replace(heap, self._copy_items(value.items))
            return listed
        if isinstance(value, Dict):
            mapped, old = dicts.copy_dict(self._frame, value), value.entries
            self._copies[value] = mapped
            known = {key: self.copy(item) for key, item in old.known.items()}
            mapped.replace(heap, Entries(known, old.optional, self.copy(old.rest), old.rest_key))
            return mapped
        if calls.overrides(value, "__deepcopy__", "__getstate__"):
            return self._frame.unknown()
        instance = self._copies[value] = Instance(heap, value.cls, value.site, value.is_module)
        instance.slots.update({name: self.copy(item) for name, item in value.slots.items()})
        return instance
