"""The iterators of torchtext before 0.12, of whose batches only the device is known."""

from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch import torch_devices
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import UNKNOWN, Repeated, Value, kinds_of, members_of
from typedtorch.analysis.values.containers import ITERATOR, List
from typedtorch.analysis.values.devices import as_device
from typedtorch.analysis.values.objects import HELD, Instance

_ITERATOR: Final = "torchtext.data.<iterator>"
_BATCH: Final = "torchtext.data.<batch>"
_MAKERS: Final = ("Iterator", "BucketIterator", "BPTTIterator")


def _make(frame: Frame, arguments: Arguments) -> Value:
    """It takes a number, as it does no device at all, for the CPU."""
    asked = arguments.get(None, "device") if len(arguments.positional) < 4 else UNKNOWN
    iterator = Instance(frame.heap, library(_ITERATOR), frame.site)
    is_on_cpu = all(each is None or kinds_of(each) for each in members_of(asked))
    iterator.slots[HELD] = torch_devices.default_device(frame) if is_on_cpu else as_device(asked)
    return iterator


def _make_each(frame: Frame, arguments: Arguments) -> Value:
    return Repeated(_make(frame, arguments))


@model(_ITERATOR, "__iter__", on=Instance)
def _batches(frame: Frame, iterator: Instance) -> Value:
    frame.run.training_steps += 1
    batch = Instance(frame.heap, library(_BATCH), iterator.site)
    batch.slots[HELD] = iterator.slots[HELD]
    return List(frame.heap, Repeated(batch), ITERATOR)


@model(_BATCH, "__getattr__", on=Instance)
def _field(frame: Frame, batch: Instance, name: Value, /) -> Value:
    if name in ("batch_size", "dataset", "fields") or not frame.run.follows_devices:
        return frame.unknown()
    device = as_device(batch.slots[HELD])
    return stand_ins.placed(frame.heap, frame.unknown(), device, batch.site, has_axes=True)


for _maker in _MAKERS:
    raw_model("torchtext.data", _maker)(_make)
    raw_model(f"torchtext.data.{_maker}", "splits")(_make_each)
