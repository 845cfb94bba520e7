"""Generators, each of which draws only on its own kind of device."""

from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch import torch_devices
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model
from typedtorch.analysis.values.atoms import DEVICE, Device, Value
from typedtorch.analysis.values.devices import CPU, as_device, is_gpu, name_device
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import LOCATION

_GENERATOR: Final = library("torch.Generator")
# A cell of the libraries' state. Only a GPU in it is relied on.
_DEFAULT_DEVICE: Final = "<default device>"


def _make(frame: Frame, device: Value) -> Value:
    generator = Instance(frame.heap, _GENERATOR, frame.site)
    generator.slots[LOCATION] = generator.slots["device"] = as_device(device)
    return generator


raw_model("torch", "Generator")(lambda frame, given: _make(frame, given.get(0, "device", CPU)))
raw_model("torch", "seeded")(lambda frame, given: _make(frame, given.get(1, "device", CPU)))
passes_on("torch.Generator", "manual_seed")


@model("torch", "set_default_device")
def set_default_device(frame: Frame, device: Value) -> None:
    state = frame.run.importer.state
    # The paths that set none must not seem to agree with this one.
    state.slots.setdefault(_DEFAULT_DEVICE, CPU)
    frame.heap.write(state, _DEFAULT_DEVICE, as_device(device))


def follow(frame: Frame, applied: Application) -> None:
    generator = applied.arguments.keywords.get("generator")
    if generator is not None and applied.section == "Random sampling" and applied.results:
        drawn = (
            applied.tensors[0] if applied.is_in_place and applied.tensors else applied.results[0]
        )
        _require_kind(frame, applied.title, generator, drawn.device)


def check_sampling(frame: Frame, title: str, generator: Value, is_shuffled: bool) -> None:
    """Loaders and splits draw on the default device, with a CPU generator unless given one."""
    default = as_device(frame.run.importer.state.slots.get(_DEFAULT_DEVICE))
    if not is_gpu(default):
        default = torch_devices.default_device(frame)
    if generator is not None:
        _require_kind(frame, title, generator, default)
    elif is_shuffled and is_gpu(default) and _is_checked(frame):
        found = f"shuffles on the default device, {name_device(default)}, with a CPU generator"
        message = f"{title} {found}; pass `generator=torch.Generator(device)`"
        reporting.report(frame, "torch-device", message)


def _require_kind(frame: Frame, title: str, generator: Value, device: Device) -> None:
    if type(generator) is not Instance or generator.cls is not _GENERATOR or not _is_checked(frame):
        return
    own = as_device(generator.slots.get(LOCATION))
    if DEVICE not in (own, device) and is_gpu(own) != is_gpu(device) and generator.site:
        found = f"draws on {name_device(device)}, but `generator` is on {name_device(own)}"
        repair = "torch.Generator(device)" if is_gpu(device) else "torch.Generator()"
        note = Note(place_of(generator.site), f"this puts it on {name_device(own)}")
        message = f"{title} {found}; make it with `{repair}`"
        reporting.report(frame, "torch-device", message, notes=[note])


def _is_checked(frame: Frame) -> bool:
    return frame.run.is_reached and frame.run.checks_devices
