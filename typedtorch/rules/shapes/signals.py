"""The shapes of Fourier transforms, differences, integrals and statistics."""

from typing import Literal

from typedtorch.dtypes import COMPLEX
from typedtorch.rules.arguments import Arguments, rank_of, shape_of, size_of
from typedtorch.rules.parts import Part, ShapeRule, labelled
from typedtorch.rules.shapes import axes, dim_of
from typedtorch.rules.shapes.axes import size_at, splice
from typedtorch.rules.shapes.matching import (
    broadcast,
    check_dim,
    equal,
    operand,
    operands,
    require_size,
)
from typedtorch.rules.shapes.pieces import repeat
from typedtorch.rules.shapes.windows import count_windows
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    MAX_RANK,
    Dim,
    Dims,
    Shape,
    add,
    are_equal,
    floor_divide,
    maximum,
    multiply,
    of_rank,
    rank_of_shape,
    subtract,
    total,
)
from typedtorch.rules.values import NONE, Items, Value


def transformed(suffix: str, one_sided: Literal["input", "result"] | None = None) -> ShapeRule:
    """A transform over one axis, or with the `suffix` "2" or "n", over two or all."""

    def apply(call: Arguments) -> Shape:
        shape, name = call.shape("input"), "s" if suffix else "n"
        count = {"": 1, "2": 2}.get(suffix) or (
            call.rank("input") if call[name] == NONE else call.count(name)
        )
        along = "dim" if call["axis"] == NONE else "axis"
        check_dim(call, call.rank("input"), along)
        dims = call.integers(along) if call[along] != NONE else tuple(range(-(count or 0), 0))
        if not dims or None in dims:
            return of_rank(call.rank("input"))
        lengths = (
            (-1,) * len(dims) if call[name] == NONE else axes.with_rank(call.sizes(name), len(dims))
        )
        for dim, length in zip(dims, lengths, strict=True):
            size, side = size_at(shape, dim), one_sided if dim == dims[-1] else None
            if length == -1:
                length = multiply(subtract(size, 1), 2) if side == "input" else size
            shape = splice(
                shape, dim, (add(floor_divide(length, 2), 1) if side == "result" else length,)
            )
        return shape

    half = f"; the last axis of the {one_sided} holds one half" if one_sided else ""
    return Part(f"same, or the lengths asked for{half}", apply)


def _hop(call: Arguments) -> Dim:
    return call.size("hop_length", floor_divide(call.size("n_fft"), 4))


def _margin(call: Arguments) -> Dim:
    """What `center` adds at each end."""
    is_centered = call.flag("center", default=True)
    return (
        None if is_centered is None else floor_divide(call.size("n_fft"), 2) if is_centered else 0
    )


def _require_window(call: Arguments) -> None:
    for window in operands(call, ("window",)):
        require_size(call, window, -1, call.size("win_length", call.size("n_fft")))


def spectrogram(last: Dims) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        _require_window(call)
        length = call.size("n_fft")
        held = [getattr(value, "dtypes", None) for _, value in call.operands(("input", "window"))]
        is_real = all(dtypes and dtypes.isdisjoint(COMPLEX) for dtypes in held)
        is_halved = call.flag("onesided") if call["onesided"] != NONE else is_real or None
        bins = (
            None if is_halved is None else add(floor_divide(length, 2), 1) if is_halved else length
        )
        frames = count_windows(call, -1, length, _hop(call), _margin(call))
        frames = frames if call.flag("align_to_window") is False else None
        return (*axes.split_last(call.shape("input"), 1)[0], bins, frames, *last)

    return Part(f"the batch, frequencies and frames{', then 2' if last else ''}", apply)


@labelled("the batch, then the samples")
def waveform(call: Arguments) -> Shape:
    _require_window(call)
    batch, (_, frames) = axes.split_last(call.shape("input"), 2)
    covered = add(call.size("n_fft"), multiply(_hop(call), subtract(frames, 1)))
    return (*batch, call.size("length", subtract(covered, multiply(_margin(call), 2))))


@labelled("same, with `n` fewer at `dim` than with `prepend` and `append`")
def differences(call: Arguments) -> Shape:
    order = call.integer("n", 1)
    if order == 0:
        return call.shape("input")
    dim = call.integer("dim", -1) if order is None else dim_of(call, default=-1)
    found = [operand(call, "input"), *operands(call, ("prepend", "append"))]
    if order is None or dim is None:
        return splice(call.shape("input"), dim, (None,))
    length = total(size_at(each.shape, dim) for each in found)
    return splice(equal(call, found, free=dim), dim, (maximum(subtract(length, order), 0),))


@labelled("same, for each `dim`")
def gradients(call: Arguments) -> Shape | list[Shape]:
    shape = call.shape("input")
    count = call.rank("input") if call["dim"] == NONE else call.count("dim")
    # Coordinates of another length broadcast against the inner entry of an axis of size 3.
    if any(each.shape for each in operands(call, ("spacing",))):
        shape = tuple(
            size if size is ... or are_equal(size, 3) is False else None for size in shape
        )
    return repeat(shape, count)


def integrated(*, is_cumulative: bool) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        found, dim = operands(call, ("y", "x")), call.integer("dim", -1)
        if call.rank("x") == 1:
            # A vector `x` lies along `dim`.
            require_size(call, found[-1], 0, size_at(call.shape("y"), dim), source=found[0])
            found = found[:1]
        if len({rank_of_shape(each.shape) for each in found}) > 1 and (dim is None or dim >= 0):
            return ANY_SHAPE
        # `dim` is counted in `y`, also where `x` has more axes.
        if len(found) > 1 and (call.rank("x") or MAX_RANK) > len(axes.known(call.shape("y"))):
            return ANY_SHAPE
        steps = [
            each._replace(
                shape=splice(each.shape, dim, (maximum(subtract(size_at(each.shape, dim), 1), 0),))
            )
            for each in found
        ]
        shape = broadcast(call, steps)
        return shape if is_cumulative else splice(shape, dim, ())

    return Part(f"broadcast, {'with one fewer at' if is_cumulative else 'less'} `dim`", apply)


def count_bins(bins: Value) -> Dim:
    """`bins` is their number, or their edges."""
    return subtract(axes.numel(shape_of(bins)), 1) if rank_of(bins) else size_of(bins)


def bins_of_each_axis(call: Arguments) -> Dims | None:
    if not isinstance(bins := call["bins"], Items):
        return None
    require_size(call, operand(call, "input"), -1, len(bins.items), "coordinates")
    return tuple(map(count_bins, bins.items))


@labelled("a square for the rows, or `()` for one")
def covariances(call: Arguments) -> Shape:
    found = operand(call, "input")
    for weights in operands(call, ("fweights", "aweights")):
        require_size(call, weights, -1, size_at(found.shape, -1), source=found)
    rows = size_at(axes.with_leading_ones(found.shape, 2), -2)
    return {True: (), False: (rows, rows), None: ANY_SHAPE}[are_equal(rows, 1)]
