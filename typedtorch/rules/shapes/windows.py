"""The arithmetic of convolution, pooling, padding and resampling."""

import math
from collections.abc import Callable

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Check, Part, ShapeRule, labelled
from typedtorch.rules.problems import wrong_size
from typedtorch.rules.shapes import axes
from typedtorch.rules.shapes.axes import is_open, known, size_at, split_last
from typedtorch.rules.shapes.matching import (
    Operand,
    equal,
    from_rank,
    operand,
    operands,
    require_at_least,
    require_multiple,
    require_rank,
    require_size,
)
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Dims,
    Shape,
    add,
    ceil_divide,
    floor_divide,
    is_at_most,
    multiply,
    of_rank,
    product,
    subtract,
)
from typedtorch.rules.values import NONE, UNKNOWN, Items, Scalar, Text, Value


def per_axis(call: Arguments, name: str, count: int, default: Dims | Dim = None) -> Dims:
    """An option that is one number for all axes, or one for each."""
    sizes = call.sizes(name)
    if call[name] == NONE or not sizes:
        return default if isinstance(default, tuple) else (default,) * count
    if is_open(sizes) or len(sizes) not in (1, count):
        return (None,) * count
    return known(sizes) * (count // len(sizes))


def _spans(call: Arguments, kernel: Dims) -> Dims:
    dilations = per_axis(call, "dilation", len(kernel), 1)
    return tuple(
        add(multiply(d, subtract(k, 1)), 1) for d, k in zip(dilations, kernel, strict=True)
    )


def count_windows(
    call: Arguments,
    axis: int | None,
    span: Dim,
    stride: Dim,
    padding: Dim = 0,
    rounds_up: bool | None = False,
    found: Operand | None = None,
) -> Dim:
    found = found or operand(call, "input")
    size, least = size_at(found.shape, axis), subtract(span, multiply(padding, 2))
    if rounds_up is False or stride == 1:
        require_at_least(call, found, axis, least, "to hold one window")
        return add(floor_divide(subtract(size, least), stride), 1)
    if rounds_up is None:
        return None
    require_at_least(call, found, axis, subtract(add(least, 1), stride), "to hold one window")
    last = ceil_divide(subtract(size, least), stride)
    # A last window that would start in the padding is dropped.
    start, end = multiply(last, stride), add(size, padding)
    return (
        last if is_at_most(end, start) else add(last, 1) if is_at_most(add(start, 1), end) else None
    )


def _slide(call: Arguments, kernel: Dims, stride: Dims | Dim, found: Operand | None = None) -> Dims:
    count = len(kernel)
    options = zip(
        range(-count, 0),
        _spans(call, kernel),
        per_axis(call, "stride", count, stride),
        per_axis(call, "padding", count, 0),
        strict=True,
    )
    return tuple(count_windows(call, *each, call.flag("ceil_mode"), found) for each in options)


def _unslide(call: Arguments, sizes: Dims, kernel: Dims, stride: Dims | Dim) -> Dims:
    """The sizes that give so many windows, or those that `output_size` asks for."""
    count = len(kernel)
    if call["output_size"] != NONE:
        return split_last(call.sizes("output_size"), count)[1]
    options = zip(
        sizes,
        _spans(call, kernel),
        per_axis(call, "stride", count, stride),
        per_axis(call, "padding", count, 0),
        per_axis(call, "output_padding", count, 0),
        strict=True,
    )
    return tuple(
        add(add(multiply(subtract(size, 1), step), span), subtract(extra, multiply(padding, 2)))
        for size, span, step, padding, extra in options
    )


def convolve(call: Arguments, count: int, is_transposed: bool) -> Shape:
    require_rank(call, "weight", (count + 2,))
    images, weight = operand(call, "input"), operand(call, "weight")
    first, second, *kernel = axes.with_rank(weight.shape, count + 2)
    grouped = multiply(second, call.size("groups", 1))
    taken, made = (first, grouped) if is_transposed else (grouped, first)
    require_size(call, images, -count - 1, taken, "channels", weight)
    require_multiple(call, weight, 0, call.size("groups", 1))
    for bias in operands(call, ("bias",)):
        made = require_size(call, bias, -1, made, "channels", weight)
    batch, (_, *sizes) = split_last(images.shape, count + 1)
    if is_transposed:
        return (*batch, made, *_unslide(call, tuple(sizes), tuple(kernel), 1))
    if not isinstance(padding := call["padding"], Text):
        return (*batch, made, *_slide(call, tuple(kernel), 1))
    if padding.value == "valid":
        call.values["padding"] = NONE
        return (*batch, made, *_slide(call, tuple(kernel), 1))
    return (*batch, made, *(sizes if padding.value else (None,) * count))


def convolved(count: int, *, is_transposed: bool) -> ShapeRule:
    label = "the sizes that give so many windows" if is_transposed else "the number of windows"
    return Part(
        f"the output channels, then {label}", lambda call: convolve(call, count, is_transposed)
    )


@labelled("as a convolution, or a transposed one")
def convolved_either_way(call: Arguments) -> Shape:
    rank, is_transposed = call.rank("weight"), call.flag("transposed")
    if rank is None or rank < 3 or is_transposed is None:
        return of_rank(call.rank("input"))
    return convolve(call, rank - 2, is_transposed)


def _spatial(label: str, count: int, resize: Callable[[Arguments, Dims], Dims]) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        require_rank(call, "input", from_rank(count))
        front, sizes = split_last(call.shape("input"), count)
        return front + resize(call, sizes)

    return Part(f"same, with {label} last", apply)


def pooled(count: int) -> ShapeRule:
    def resize(call: Arguments, sizes: Dims) -> Dims:
        kernel = per_axis(call, "kernel_size", count)
        return _slide(call, kernel, kernel)

    return _spatial("the number of windows", count, resize)


def unpooled(count: int) -> ShapeRule:
    def resize(call: Arguments, sizes: Dims) -> Dims:
        equal(call, [operand(call, "input"), operand(call, "indices")])
        kernel = per_axis(call, "kernel_size", count)
        return _unslide(call, sizes, kernel, kernel)

    return _spatial("the sizes before pooling", count, resize)


def _each(value: Value, count: int) -> tuple[Value, ...]:
    if isinstance(value, Items) and len(value.items) == count:
        return value.items
    return (value if isinstance(value, Scalar) else UNKNOWN,) * count


def _scale(size: Dim, factor: Value) -> Dim:
    number = factor.value if isinstance(factor, Scalar) else None
    if not isinstance(number, int | float) or not 0 < number < 2**31:
        return None
    if isinstance(size, int):
        return math.floor(size * number) if size < 2**53 else None
    numerator, denominator = number.as_integer_ratio()
    return floor_divide(multiply(size, numerator), denominator)


def _fit_or_scale(call: Arguments, sizes: Dims, wanted: str, factors: str) -> Dims:
    count = len(sizes)
    if call[wanted] == NONE:
        return tuple(map(_scale, sizes, _each(call[factors], count)))
    # A size of None keeps the input's.
    asked = zip(sizes, per_axis(call, wanted, count), _each(call[wanted], count), strict=True)
    return tuple(old if entry == NONE else new for old, new, entry in asked)


def adaptable(count: int) -> Check:
    """An average of planes or volumes down to one element is a mean, which takes other ranks."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        sizes = (call.size("output_size"), *known(call.sizes("output_size")))
        if count == 1 or any(type(size) is int and size > 1 for size in sizes):
            require_rank(call, "input", (count + 1, count + 2))
        elif isinstance(call["output_size"], Items):
            require_rank(call, "input", from_rank(count + 1))

    return check


def adapted(count: int) -> ShapeRule:
    return _spatial(
        "`output_size`",
        count,
        lambda call, sizes: _fit_or_scale(call, sizes, "output_size", "output_ratio"),
    )


@labelled("batch and channels, then `size` or the sizes times `scale_factor`")
def interpolated(call: Arguments) -> Shape:
    shape = call.shape("input")
    if is_open(shape):
        # At least the last axis is resampled.
        return (..., *_fit_or_scale(call, (size_at(shape, -1),), "size", "scale_factor"))
    return shape[:2] + _fit_or_scale(call, known(shape)[2:], "size", "scale_factor")


@labelled("same, with `pad` added from the last axis on")
def padded(call: Arguments) -> Shape:
    found, pad = operand(call, "input"), call.sizes("pad")
    if is_open(pad):
        return of_rank(call.rank("input"))
    if len(pad) % 2:
        raise wrong_size(f"{call.op} needs two amounts for each axis, but `pad` has {len(pad)}")
    front, sizes = split_last(found.shape, len(pad) // 2)
    margin = {"reflect": 1, "circular": 0}.get(call.text("mode") or "")
    result = list(sizes)
    for at, amount in enumerate(known(pad)):
        axis = -1 - at // 2
        require_at_least(call, found, axis, add(amount, margin), "for this padding")
        result[axis] = add(result[axis], amount)
    return (*front, *(None if isinstance(size, int) and size < 0 else size for size in result))


@labelled("channels times the kernel's elements, then the number of windows")
def unfolded(call: Arguments) -> Shape:
    batch, (channels, _, _) = split_last(call.shape("input"), 3)
    kernel = per_axis(call, "kernel_size", 2)
    return (*batch, product((channels, *kernel)), product(_slide(call, kernel, 1)))


@labelled("channels, then `output_size`")
def folded(call: Arguments) -> Shape:
    found, kernel = operand(call, "input"), per_axis(call, "kernel_size", 2)
    image = per_axis(call, "output_size", 2)
    require_multiple(call, found, -2, product(kernel))
    windows = product(_slide(call, kernel, 1, Operand("output_size", image)))
    require_size(call, found, -1, windows, "windows")
    batch, (stacked, _) = split_last(found.shape, 2)
    return (*batch, floor_divide(stacked, product(kernel)), *image)


@labelled("batch and channels, then the sizes of `grid`")
def sampled(call: Arguments) -> Shape:
    images, grid = operand(call, "input"), operand(call, "grid")
    rank = call.rank("input") or call.rank("grid")
    if rank is None or rank < 4:
        return ANY_SHAPE
    require_rank(call, "grid", (rank,))
    sizes, points = axes.with_rank(images.shape, rank), axes.with_rank(grid.shape, rank)
    require_size(call, grid, -1, rank - 2, "coordinates")
    return (require_size(call, grid, -rank, sizes[0], source=images), sizes[1], *points[1:-1])


@labelled("the batch and spatial sizes in `size`, then the coordinates")
def affine_grid(call: Arguments) -> Shape:
    size, theta = call.sizes("size"), operand(call, "theta")
    if is_open(size) or len(size) < 3:
        return ANY_SHAPE
    count = len(size) - 2
    batch = require_size(call, theta, -3, size_at(size, 0))
    for axis, wanted in ((-2, count), (-1, count + 1)):
        require_size(call, theta, axis, wanted)
    return (batch, *size[2:], count)
