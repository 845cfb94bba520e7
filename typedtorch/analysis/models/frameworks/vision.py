"""torchvision's datasets and transforms.

Its models are read from their source, where it is installed.
"""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple, TypeAlias

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import calls, iteration, loops
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt, choose
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.arrays.pillow import (
    BYTES,
    Extent,
    any_image,
    extent_of,
    from_array,
    image_of,
)
from typedtorch.analysis.models.checks import images, non_tensors
from typedtorch.analysis.models.pytorch import torch_state
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import (
    FREE_INT,
    UNKNOWN,
    Repeated,
    Value,
    dim_of,
    number_of,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.devices import CPU
from typedtorch.analysis.values.objects import HELD, Instance, Native
from typedtorch.analysis.values.tensors import FACTS, LOCATION, REQUIRES_GRAD, Array, Tensor
from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.shapes.axes import known
from typedtorch.rules.sizes import Dim, add, name_shape
from typedtorch.rules.values import TensorValue

_TRANSFORMS: Final = "torchvision.transforms"
_DATASET: Final = "torchvision.datasets.VisionDataset"


_Transform: TypeAlias = Callable[[Frame, Arguments, Value], Value]


class _Collection(NamedTuple):
    extent: Extent
    training_count: int | None = None
    # Where `transform` stands among the constructor's arguments.
    position: int = 2


_COLLECTIONS: Final = {
    **dict.fromkeys(("MNIST", "FashionMNIST", "KMNIST"), _Collection((1, 28, 28), 60_000)),
    **dict.fromkeys(("CIFAR10", "CIFAR100"), _Collection((3, 32, 32), 50_000)),
    "SVHN": _Collection((3, 32, 32)),
    "ImageFolder": _Collection((3, None, None), position=1),
}
_TEST_COUNT: Final = 10_000


def _load_collection(collection: _Collection, frame: Frame, arguments: Arguments) -> Value:
    dataset, at = Instance(frame.heap, library(_DATASET), frame.site), collection.position
    has_own_loader = arguments.get(3, "loader") is not None and at == 1
    is_training = arguments.get(1, "train", True) if collection.training_count else None
    count = collection.training_count if is_training is True else None
    count = _TEST_COUNT if is_training is False else count
    dataset.slots.update(
        transform=arguments.get(at, "transform"),
        target_transform=arguments.get(at + 1, "target_transform"),
    )
    image = UNKNOWN if has_own_loader else image_of(frame, collection.extent)
    dataset.slots[HELD] = image, number_of(count)
    return dataset


def _held_by(dataset: Instance) -> tuple[Value, ...]:
    """The image and the count, unless the program has replaced the data."""
    held, is_edited = (
        dataset.slots.get(HELD, UNKNOWN),
        {"data", "targets", "samples", "loader"} & {*dataset.slots},
    )
    return held if type(held) is tuple and not is_edited else (UNKNOWN, UNKNOWN)


@model(_DATASET, "__getitem__", on=Instance)
def _get_sample(frame: Frame, dataset: Instance, index: Value, /) -> Value:
    steps = (dataset.slots[name] for name in ("transform", "target_transform"))
    pairs = zip(steps, (_held_by(dataset)[0], FREE_INT), strict=True)
    return tuple(
        each if step is None else calls.call_with(frame, step, each) for step, each in pairs
    )


@model(_DATASET, "__len__", on=Instance)
def _count_samples(frame: Frame, dataset: Instance) -> Value:
    return _held_by(dataset)[1]


def _define(names: str) -> Callable[[_Transform], _Transform]:
    """Registers transforms, by a function of their options and their input."""

    def register(apply: _Transform) -> _Transform:
        def build(frame: Frame, options: Arguments) -> Value:
            return Native(lambda frame, given: apply(frame, options, given.get(0)))

        raw_model(_TRANSFORMS, names)(build)
        return apply

    return register


@model(_TRANSFORMS, "Compose")
def _compose(frame: Frame, transforms: Value) -> Value:
    steps = Instance(frame.heap, library(f"{_TRANSFORMS}.Compose"), frame.site)
    steps.slots["transforms"] = transforms
    return steps


@model(f"{_TRANSFORMS}.Compose", "__call__", on=Instance)
def _apply_steps(frame: Frame, composed: Instance, image: Value, /) -> Value:
    steps = iteration.items_of(frame, composed.slots.get("transforms", UNKNOWN))
    if isinstance(steps, Repeated):
        return frame.unknown()
    return loops.fold(frame, steps, lambda image, step: calls.call_with(frame, step, image), image)


@_define("Lambda")
def _apply_function(frame: Frame, options: Arguments, image: Value) -> Value:
    return calls.call_with(frame, options.get(0, "lambd"), image)


def _as_tensor(frame: Frame, dtypes: DTypes | None, extent: Extent | None) -> Tensor:
    tensor = Tensor(frame.heap, TensorValue(dtypes, extent or (None,) * 3), frame.site, frame.site)
    tensor.slots |= {LOCATION: CPU, REQUIRES_GRAD: False}
    tensor.device_site = frame.site
    return tensor


@_define("ToTensor")
def _to_tensor(frame: Frame, options: Arguments, image: Value) -> Value:
    """Bytes become floats, and any other dtype stays."""
    default = torch_state.default_dtypes(frame)
    if type(image) is Tensor and not image.is_presumed:
        message = "`ToTensor` needs an image or an array, but it is given a tensor; leave it out"
        reporting.report(frame, "torch-dtype", message)
    if type(image) is not Array:
        extent = extent_of(image)
        return _as_tensor(frame, default if extent else None, extent)
    dtypes, sizes = image.facts.dtypes, known(image.facts.shape)
    dtypes = dtypes and (dtypes - BYTES) | (default if dtypes & BYTES else frozenset())
    height, width, channels = (*sizes, 1)[:3] if image.facts.rank in (2, 3) else (None,) * 3
    return _as_tensor(frame, dtypes, (channels, height, width))


@_define("PILToTensor")
def _to_bytes(frame: Frame, options: Arguments, image: Value) -> Value:
    extent = extent_of(image)
    return _as_tensor(frame, BYTES if extent else None, extent)


@_define("Normalize")
def _normalise(frame: Frame, options: Arguments, image: Value) -> Value:
    if non_tensors.is_image(image):
        message = "`Normalize` needs a tensor, but it is given an image; put `ToTensor` before it"
        reporting.report(frame, "torch-dtype", message)
    if type(image) is not Tensor:
        return Tensor(frame.heap, TensorValue(FLOATS), frame.site)
    dtypes, shape = image.facts.dtypes, image.facts.shape
    mean = options.get(0, "mean")
    count = iteration.length_of(frame, mean) if isinstance(mean, tuple | List) else 1
    if dtypes and dtypes.isdisjoint(FLOATS):
        found = f"needs Float, but the image is {name_dtypes(dtypes)}"
        reporting.report(frame, "torch-dtype", f"`Normalize` {found}; use `ToTensor`", [image])
    elif image.facts.rank is not None and image.facts.rank < 3:
        found = f"needs rank 3 or more, but the image has shape {name_shape(shape)}"
        reporting.report(frame, "torch-rank", f"`Normalize` {found}; add its channels", [image])
    elif len(shape) >= 3 and type(shape[-3]) is type(count) is int and count not in (1, shape[-3]):
        found = f"has {count} means, but the image has shape {name_shape(shape)}"
        reporting.report(frame, "torch-size", f"`Normalize` {found}", [image])
    return image


def _resized(frame: Frame, image: Value, height: Dim, width: Dim, channels: Dim = None) -> Value:
    images.check_transformed(frame, image)
    if extent := extent_of(image):
        return image_of(frame, (channels or extent[0], height, width))
    if type(image) is not Tensor or (image.facts.rank or 0) < 3:
        return frame.unknown()
    *batch, own_channels, _, _ = image.facts.shape
    resized = image.twin(frame.heap)
    resized.slots[FACTS] = TensorValue(
        image.facts.dtypes, (*batch, channels or own_channels, height, width)
    )
    resized.if_filled, resized.shape_site = None, frame.site
    return resized


def _sides(image: Value) -> tuple[Dim, ...]:
    if type(image) is Tensor and (image.facts.rank or 0) >= 2:
        return tuple(size for size in image.facts.shape[-2:] if size is not ...)
    return (extent_of(image) or (None,) * 3)[1:]


def _asked_sides(frame: Frame, size: Value) -> list[Dim]:
    items = iteration.items_of(frame, size) if isinstance(size, tuple | List) else (size,)
    return (
        list(map(dim_of, items)) if isinstance(items, tuple) and 0 < len(items) < 3 else [None] * 2
    )


@_define("CenterCrop RandomCrop RandomResizedCrop RandomSizedCrop")
def _crop(frame: Frame, options: Arguments, image: Value) -> Value:
    sides = _asked_sides(frame, options.get(0, "size"))
    return _resized(frame, image, sides[0], sides[-1])


@_define("Resize Scale")
def _resize(frame: Frame, options: Arguments, image: Value) -> Value:
    """One number is the length of the shorter side."""
    sides, (height, width) = _asked_sides(frame, options.get(0, "size")), _sides(image)
    is_square = height is not None and height == width and options.get(2, "max_size") is None
    sides = sides if len(sides) == 2 or is_square else [None]
    return _resized(frame, image, sides[0], sides[-1])


@_define("Grayscale")
def _to_grey(frame: Frame, options: Arguments, image: Value) -> Value:
    channels, (height, width) = dim_of(options.get(0, "num_output_channels", 1)), _sides(image)
    return _resized(frame, image, height, width, channels) if channels else frame.unknown()


@_define("Pad")
def _pad(frame: Frame, options: Arguments, image: Value) -> Value:
    padding = options.get(0, "padding")
    height, width = (
        add(side, 2 * padding) if type(padding) is int else None for side in _sides(image)
    )
    return _resized(frame, image, height, width)


@_define("ToPILImage")
def _to_image(frame: Frame, options: Arguments, image: Value) -> Value:
    """Only floats in a tensor, and bytes, become an image of bytes."""
    images.check_conversion(frame, image)
    if type(image) is not Tensor:
        return from_array(frame, image, options.get(0, "mode"))
    dtypes, sizes = image.facts.dtypes, known(image.facts.shape)
    is_plain = dtypes and dtypes <= FLOATS | BYTES and options.get(0, "mode") is None
    if not is_plain or image.facts.rank not in (2, 3):
        return any_image(frame)
    channels, height, width = (1, *sizes)[-3:]
    return image_of(frame, (channels, height, width))


@_define("RandomApply")
def _apply_perhaps(frame: Frame, options: Arguments, image: Value) -> Value:
    steps = _compose(frame, options.get(0, "transforms"))
    return choose(frame, Doubt.FREE, lambda: calls.call_with(frame, steps, image), lambda: image)


@_define("RandomRotation")
def _rotate(frame: Frame, options: Arguments, image: Value) -> Value:
    keeps_size = options.get(2, "expand", False) is False
    return _keep(frame, options, image) if keeps_size else _resized(frame, image, None, None)


@_define(
    """RandomHorizontalFlip RandomVerticalFlip ColorJitter RandomAffine RandomPerspective
    RandomGrayscale GaussianBlur RandomErasing RandAugment AutoAugment TrivialAugmentWide"""
)
def _keep(frame: Frame, options: Arguments, image: Value) -> Value:
    return image if isinstance(image, Tensor) or extent_of(image) else frame.unknown()


def _apply_at_once(apply: _Transform, frame: Frame, arguments: Arguments) -> Value:
    return apply(frame, arguments.rest(), arguments.get(0)) if arguments.positional else UNKNOWN


for _names, _apply in (
    ("to_tensor", _to_tensor),
    ("pil_to_tensor", _to_bytes),
    ("to_pil_image", _to_image),
    ("normalize", _normalise),
    ("pad", _pad),
    ("hflip vflip", _keep),
):
    raw_model(f"{_TRANSFORMS}.functional", _names)(partial(_apply_at_once, _apply))
for _name, _collection in _COLLECTIONS.items():
    raw_model("torchvision.datasets", _name)(partial(_load_collection, _collection))
