"""Unknown values whose device is known, such as a loader's batch or the result of `.to(device)`."""

from typedtorch.analysis.values.atoms import DEVICE, Device, Site, Unknown, Value
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.tensors import ANY_TENSOR, LOCATION, Tensor


def placed(
    heap: Heap, value: Unknown, device: Device, site: Site | None, has_axes: bool = False
) -> Unknown:
    if device is DEVICE:
        return unplaced(value)
    stand_in = Tensor(heap, ANY_TENSOR, value.cause)
    stand_in.is_no_scalar = has_axes
    stand_in.slots[LOCATION], stand_in.device_site = device, site
    return Unknown(value.cause, stand_in)


def unplaced(value: Unknown) -> Unknown:
    return value if value.stand_in is None else Unknown(value.cause)


def part_of(heap: Heap, whole: Unknown, is_field: bool) -> Unknown:
    """A field of a batch is batched too, but any other part may be one row."""
    if (stand_in := whole.stand_in) is None:
        return whole
    has_axes = is_field and stand_in.is_no_scalar
    part = placed(heap, whole, stand_in.device, stand_in.device_site, has_axes)
    if part.stand_in is not None:
        part.stand_in.aliases = (stand_in,)
    return part


def is_whole_batch(value: Unknown) -> bool:
    return value.stand_in is not None and not value.stand_in.aliases


def forget_place(heap: Heap, value: Unknown) -> None:
    """Its tensors may have been replaced, and so may those of whatever holds it."""
    if value.stand_in is not None:
        value.stand_in.move(heap, DEVICE)


def as_operand(value: Value) -> Value:
    return (value.stand_in or value) if type(value) is Unknown else value


def join_places(first: Unknown, second: Value) -> Unknown:
    other = as_operand(second)
    is_alike = first.stand_in and type(other) is Tensor and other.device is first.stand_in.device
    return first if is_alike or second is None else unplaced(first)
