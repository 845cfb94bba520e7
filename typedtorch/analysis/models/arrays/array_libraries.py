"""OpenCV, scikit-image, scikit-learn and Matplotlib: the arrays that they give and take."""

from functools import partial
from typing import Final, cast

from typedtorch.analysis.interpreter import calls
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.arrays import tables
from typedtorch.analysis.models.checks import device_checks, images
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import UNKNOWN, Union, Value, dim_of, without_none
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.tensors import Array
from typedtorch.dtypes import BOOL
from typedtorch.rules.sizes import Dim
from typedtorch.rules.values import ArrayValue

_DATA_KEYWORDS: Final = ("c", "y_true", "y_pred", "y_score")
_BYTES: Final = frozenset({"uint8"})
_NARROW: Final = ("float16", "float32")
# The channels that a way of reading, or a conversion of colours, gives. A grey image has no axis.
_READINGS: Final[dict[Value, tuple[int, ...]]] = {
    **dict.fromkeys((1, library("cv2.IMREAD_COLOR")), (3,)),
    **dict.fromkeys((0, library("cv2.IMREAD_GRAYSCALE")), ()),
}
_CONVERSIONS: Final[dict[Value, tuple[int, ...]]] = {
    **{library(f"cv2.COLOR_{name}"): (3,) for name in ("BGR2RGB", "RGB2BGR", "GRAY2RGB")},
    **{library(f"cv2.COLOR_{name}"): () for name in ("BGR2GRAY", "RGB2GRAY")},
}
_METRICS: Final = """accuracy_score f1_score precision_score recall_score roc_auc_score roc_curve
    confusion_matrix classification_report average_precision_score mean_squared_error
    mean_absolute_error r2_score"""


def _sizes(image: Array) -> list[Dim]:
    """Empty unless it has the rank of an image."""
    sizes = [size for size in image.facts.shape if size is not ...]
    return sizes if image.facts.rank in (2, 3) else []


def _look_up(table: dict[Value, tuple[int, ...]], key: Value) -> tuple[int, ...] | None:
    return next((found for known, found in table.items() if known is key), None)


@model("cv2", "imread")
def _read_image(frame: Frame, filename: Value, flags: Value = 1) -> Value:
    """A file that cannot be read gives None, so a test for that is not decided."""
    if (channels := _look_up(_READINGS, flags)) is None:
        return frame.unknown()
    return Union((Array(ArrayValue(_BYTES, (None, None, *channels)), frame.site), None))


@raw_model("cv2", "resize")
def _resize(frame: Frame, arguments: Arguments) -> Value:
    """One channel loses its axis, and a size of (0, 0) leaves it to the factors."""
    image, size = without_none(arguments.get(0, "src")), arguments.get(1, "dsize")
    if type(image) is not Array:
        return frame.unknown()
    sides = [dim_of(each) or None for each in size] if type(size) is tuple else []
    width, height = sides if len(sides) == 2 else (None, None)
    channels = [size for size in _sizes(image)[2:] if size != 1]
    is_ranked = _sizes(image) and all(type(size) is int for size in channels)
    shape = (height, width, *channels) if is_ranked else (...,)
    return Array(ArrayValue(image.facts.dtypes, shape), image.dtype_site)


@model("cv2", "cvtColor")
def _convert_colours(frame: Frame, src: Value, code: Value) -> Value:
    image, channels = without_none(src), _look_up(_CONVERSIONS, code)
    if type(image) is not Array or channels is None:
        return frame.unknown()
    height, width, *_ = _sizes(image) or (None, None)
    return Array(ArrayValue(image.facts.dtypes, (height, width, *channels)), image.dtype_site)


@raw_model("sklearn.model_selection", "train_test_split")
def _split(frame: Frame, arguments: Arguments) -> Value:
    def part(whole: Value) -> Value:
        if type(whole) is not Array:
            return calls.call_method(frame, whole, "copy") if tables.is_table(whole) else UNKNOWN
        shape = (None, *whole.facts.shape[1:]) if whole.facts.rank else (...,)
        return Array(ArrayValue(whole.facts.dtypes, shape), whole.dtype_site)

    if arguments.is_open:
        return frame.unknown()
    return List(frame.heap, tuple(part(each) for each in arguments.positional for _ in range(2)))


def _as_floats(frame: Frame, image: Value, sizes: list[Dim]) -> Value:
    """scikit-image computes in float64, unless the image has narrower floats."""
    if type(image) is not Array or not (dtypes := image.facts.dtypes) or dtypes & BOOL:
        return frame.unknown()
    widths = frozenset("float32" if each in _NARROW else "float64" for each in dtypes)
    return Array(ArrayValue(widths, tuple(sizes) or (...,)), frame.site)


@raw_model("skimage.transform", "resize")
def _resample(frame: Frame, arguments: Arguments) -> Value:
    image, size = without_none(arguments.get(0, "image")), arguments.get(1, "output_shape")
    if arguments.get(2, "order") in (0, UNKNOWN) or type(image) is not Array:
        return frame.unknown()
    is_plane = type(size) is tuple and len(size) == 2 and _sizes(image)
    sides = [*map(dim_of, cast(tuple[Value, ...], size)), *_sizes(image)[2:]] if is_plane else []
    return _as_floats(frame, image, sides)


@model("skimage.color", "rgb2gray")
def _to_grey(frame: Frame, rgb: Value) -> Value:
    image = without_none(rgb)
    is_one = type(image) is Array and image.facts.rank == 3
    return _as_floats(frame, image, _sizes(cast(Array, image))[:2] if is_one else [])


def _read_as_arrays(name: str, frame: Frame, arguments: Arguments) -> Value:
    named = (value for key, value in arguments.keywords.items() if key in _DATA_KEYWORDS)
    device_checks.require_convertible(frame, f"`{name}`", (*arguments.positional[:2], *named))
    if name == "imshow":
        images.check_shown(frame, arguments.get(0, "X"))
    return frame.unknown()


for _package, _names in (
    ("matplotlib.pyplot", "plot imshow scatter hist"),
    ("sklearn.metrics", _METRICS),
):
    for _name in _names.split():
        raw_model(_package, _name)(partial(_read_as_arrays, _name))
