"""Pillow's images of bytes."""

from typing import Final, TypeAlias

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import images
from typedtorch.analysis.models.hierarchy import IMAGE
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import Value, dim_of, number_of
from typedtorch.analysis.values.objects import HELD, Instance
from typedtorch.analysis.values.tensors import Array
from typedtorch.rules.shapes.axes import known
from typedtorch.rules.sizes import Dim
from typedtorch.rules.values import ArrayValue

BYTES: Final = frozenset({"uint8"})
_CHANNELS: Final = {"L": 1, "RGB": 3, "RGBA": 4}

# The channels, height and width of an image.
Extent: TypeAlias = tuple[Dim, Dim, Dim]


def image_of(frame: Frame, extent: Extent) -> Instance:
    image = Instance(frame.heap, library(IMAGE), frame.site)
    image.slots[HELD] = tuple(map(number_of, extent))
    return image


def extent_of(value: Value) -> Extent | None:
    held = (
        value.slots.get(HELD) if type(value) is Instance and value.cls is library(IMAGE) else None
    )
    return (dim_of(held[0]), dim_of(held[1]), dim_of(held[2])) if type(held) is tuple else None


def any_image(frame: Frame) -> Instance:
    """Until it is converted, not even the dtype of its pixels is known."""
    frame.run.hazards += 1
    return Instance(frame.heap, library(IMAGE), frame.site)


@raw_model("PIL.Image", "new")
def _new_image(frame: Frame, arguments: Arguments) -> Value:
    blank = _convert(frame, image_of(frame, (None, None, None)), arguments.get(0, "mode"))
    return _resize_image(frame, Arguments((blank, arguments.get(1, "size"))))


@model(IMAGE, "convert", on=Instance)
def _convert(frame: Frame, image: Instance, mode: Value) -> Value:
    _, height, width = extent_of(image) or (None, None, None)
    is_known = type(mode) is str and mode in _CHANNELS
    return image_of(frame, (_CHANNELS[str(mode)], height, width)) if is_known else frame.unknown()


@model("PIL.Image", "fromarray")
def _from_checked_array(frame: Frame, obj: Value, mode: Value = None) -> Value:
    if mode is None:
        images.check_pixels(frame, obj)
    return from_array(frame, obj, mode)


def from_array(frame: Frame, array: Value, mode: Value) -> Value:
    if type(array) is not Array or array.facts.dtypes != BYTES or array.facts.rank not in (2, 3):
        return any_image(frame)
    height, width, channels = (*known(array.facts.shape), 1)[:3]
    is_plain = mode in (None, "L", "RGB")
    return image_of(frame, (channels, height, width)) if is_plain else any_image(frame)


@raw_model(IMAGE, "resize")
def _resize_image(frame: Frame, arguments: Arguments) -> Value:
    image, size = arguments.get(0), arguments.get(1, "size")
    width, height = map(dim_of, size) if type(size) is tuple and len(size) == 2 else (None, None)
    return _resized(frame, image, height, width)


@raw_model(IMAGE, "crop rotate transpose")
def _cut_image(frame: Frame, arguments: Arguments) -> Value:
    return _resized(frame, arguments.get(0), None, None)


def _resized(frame: Frame, image: Value, height: Dim, width: Dim) -> Value:
    extent = extent_of(image)
    return image_of(frame, (extent[0], height, width)) if extent else any_image(frame)


@model(IMAGE, "__array__", on=Instance)
def _as_array(frame: Frame, image: Instance) -> Value:
    if not (extent := extent_of(image)):
        return frame.unknown()
    channels, *sides = extent
    shape = (...,) if channels is None else (*sides,) if channels == 1 else (*sides, channels)
    return Array(ArrayValue(BYTES, shape), frame.site)


raw_model("PIL.Image", "open")(lambda frame, arguments: any_image(frame))
