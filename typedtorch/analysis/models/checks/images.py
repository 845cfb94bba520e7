"""Tensors and arrays that are taken for images, with the wrong axes or the wrong dtype."""

from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import non_tensors
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.rules.problems import either, name_dtypes
from typedtorch.rules.sizes import name_shape

_CHANNELS: Final = (1, 2, 3, 4)
_SHOWN_CHANNELS: Final = (1, 3, 4)


def check_shown(frame: Frame, image: Value) -> None:
    """Matplotlib's `imshow`."""
    if frame.code.uses_torch and isinstance(image, Tensor | Array):
        _require_axes(frame, "`imshow`", image, -1, _SHOWN_CHANNELS)


def check_conversion(frame: Frame, image: Value) -> None:
    """torchvision's `ToPILImage` takes a tensor with its channels first."""
    if isinstance(image, Tensor | Array):
        _require_axes(frame, "`ToPILImage`", image, 0 if type(image) is Tensor else -1, _CHANNELS)


def check_pixels(frame: Frame, pixels: Value) -> None:
    """Pillow's `fromarray`. A single channel has no axis there."""
    title = "`Image.fromarray`"
    if non_tensors.is_surely_tensor(pixels):
        message = f"{title} needs an array, but it is given a tensor; call `.numpy()` first"
        non_tensors.report(frame, message, pixels)
    elif type(pixels) is Array and frame.code.uses_torch and (pixels.facts.rank or 0) > 2:
        dtypes = pixels.facts.dtypes
        if (
            _require_axes(frame, title, pixels, -1, _CHANNELS[1:])
            and dtypes
            and "uint8" not in dtypes
        ):
            found = f"needs UInt8 for colours, but the array is {name_dtypes(dtypes)}"
            repair = "scale it to 255, and use `.astype(np.uint8)`"
            reporting.report(frame, "torch-dtype", f"{title} {found}; {repair}", [pixels])


def check_transformed(frame: Frame, image: Value) -> None:
    """For the transforms that change an image's extent."""
    if type(image) is Array:
        found = "needs an image or a tensor, but it is given a NumPy array"
        non_tensors.report(frame, f"this transform {found}; put `ToTensor` before it", image)


def _require_axes(
    frame: Frame, title: str, image: Tensor | Array, axis: int, channels: tuple[int, ...]
) -> bool:
    """Whether it may be one image, with its channels along `axis`."""
    shape, rank = image.facts.shape, image.facts.rank
    found = f"but it has shape {name_shape(shape)}"
    if rank is not None and rank not in (2, 3):
        message = f"{title} needs one image, of rank 2 or 3, {found}"
        reporting.report(frame, "torch-rank", message, [image])
        return False
    if rank == 3 and type(shape[axis]) is int and shape[axis] not in channels:
        place = "last" if axis else "first"
        message = f"{title} needs {either(channels)} channels on the {place} axis, {found}"
        reporting.report(frame, "torch-size", f"{message}; reorder or squeeze its axes", [image])
        return False
    return True
