"""Devices. A program is followed as it runs where there is a GPU.

What it picks with `"cuda" if available else "cpu"` is the chosen device: no CPU on such a machine,
though it is the CPU on others.
"""

from functools import cache
from typing import Final

from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_INT,
    DEVICE,
    Device,
    Library,
    Number,
    Value,
)
from typedtorch.dtypes import LEGACY_CLASSES

CPU: Final = Device("cpu")
CHOSEN: Final = Device("chosen")
# The answers to `torch.cuda.is_available()` and to its negation.
HAS_GPU: Final = Number(ANY_BOOL.kinds, is_free=True)
LACKS_GPU: Final = Number(ANY_BOOL.kinds, is_free=True)
# The answer to `torch.cuda.device_count()`. A program is followed as it runs with one GPU.
GPU_COUNT: Final = Number(ANY_INT.kinds)

_PACKAGES: Final = {"torch": CPU, "torch.cuda": CHOSEN}
_ACCELERATORS: Final = ("cuda", "mps", "xpu")


def as_device(value: Value) -> Device:
    if type(value) is Device:
        return value
    if type(value) is int and value >= 0:
        return _named(f"cuda:{value}")
    if type(value) is Number and value.kinds == ANY_INT.kinds:
        return CHOSEN
    return _named(value) if type(value) is str and len(value) < 16 else DEVICE


@cache
def _named(name: str) -> Device:
    kind = name.partition(":")[0]
    return CPU if kind == "cpu" else Device(name) if kind in _ACCELERATORS else DEVICE


def is_gpu(device: Value) -> bool:
    return type(device) is Device and device is not CPU and device is not DEVICE


def are_apart(first: Device, second: Device) -> bool:
    if first is second or DEVICE in (first, second):
        return False
    return CPU in (first, second) or all(":" in str(each.name) for each in (first, second))


def join_devices(first: Device, second: Device) -> Device:
    return first if first is second else CHOSEN if is_gpu(first) and is_gpu(second) else DEVICE


def name_device(device: Device) -> str:
    return "the CPU" if device is CPU else "the GPU" if device is CHOSEN else f"`{device.name}`"


def device_of_class(value: Value) -> Device:
    """That of a class such as `torch.cuda.FloatTensor`, or of its name."""
    name = value.name if type(value) is Library else value if type(value) is str else ""
    package, _, last = name.rpartition(".")
    return _PACKAGES.get(package, DEVICE) if last in LEGACY_CLASSES else DEVICE
