"""Shapes under NumPy's operations. An unknown axis or size is None."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from typing import Final, TypeAlias

from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Shape,
    floor_divide,
    join_shapes,
    multiply,
    of_rank,
)

Axis: TypeAlias = int | None
Sizes: TypeAlias = tuple[Dim, ...]

# Operations name no axis beyond this, so that `for_any_rank` need only try a few ranks.
MAX_AXIS: Final = 6


def as_axis(size: Dim) -> Axis:
    return size if isinstance(size, int) and abs(size) <= MAX_AXIS else None


def known_sizes(shape: Shape) -> Sizes:
    """The sizes after any unknown prefix."""
    return tuple(size for size in shape if size is not ...)


def at_least(shape: Shape, rank: int, fill: Dim = None) -> Shape:
    """Adds leading sizes of `fill` up to `rank`."""
    sizes = known_sizes(shape)
    missing = rank - len(sizes)
    return (..., *(None,) * missing, *sizes) if ... in shape else (fill,) * missing + sizes


def for_any_rank(shape: Shape, operation: Callable[[Sizes], Shape]) -> Shape:
    """Extends an operation on known ranks to a shape with an unknown prefix."""
    sizes = known_sizes(shape)
    if ... not in shape:
        return operation(sizes)
    results = []
    for extra in range(MAX_AXIS + 3):
        with suppress(Unsupported):
            results.append(operation((None,) * extra + sizes))
    if not results:
        return ANY_SHAPE
    return at_least(reduce(join_shapes, results), min(len(known_sizes(r)) for r in results))


def position(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Unsupported
    return axis % rank


def size_at(shape: Shape, axis: Axis) -> Dim:
    sizes = known_sizes(shape)
    if axis is None or (axis >= 0 and ... in shape) or not -len(sizes) <= axis < len(sizes):
        return None
    return sizes[axis]


def element_count(shape: Shape) -> Dim:
    factors: Sizes = (1, *known_sizes(shape))
    return None if ... in shape else reduce(multiply, factors)


def replaced(shape: Shape, axis: Axis, by: Callable[[Dim], Sizes]) -> Shape:
    """Puts any number of sizes in the place of one."""

    def replace(sizes: Sizes) -> Shape:
        if axis is None:
            return of_rank(max(len(sizes) - 1, 0) + len(by(None)))
        at = position(axis, len(sizes))
        return (*sizes[:at], *by(sizes[at]), *sizes[at + 1 :])

    return for_any_rank(shape, replace)


def resized(shape: Shape, axis: Axis, size: Dim) -> Shape:
    return replaced(shape, axis, lambda _: (size,))


def inserted(shape: Shape, axis: Axis, size: Dim) -> Shape:
    def insert(sizes: Sizes) -> Shape:
        if axis is None:
            return of_rank(len(sizes) + 1)
        at = position(axis, len(sizes) + 1)
        return (*sizes[:at], size, *sizes[at:])

    return for_any_rank(shape, insert)


def reduced(shape: Shape, axes: Sequence[Axis], keeps_dims: bool) -> Shape:
    def drop(sizes: Sizes) -> Shape:
        if not sizes:
            return ()  # Some functions let a scalar have an axis 0.
        if None in axes:
            return of_rank(len(sizes) if keeps_dims else max(len(sizes) - len(axes), 0))
        dropped = {position(axis, len(sizes)) for axis in axes if axis is not None}
        if keeps_dims:
            return tuple(1 if at in dropped else size for at, size in enumerate(sizes))
        return tuple(size for at, size in enumerate(sizes) if at not in dropped)

    return for_any_rank(shape, drop)


def same_rank(shape: Shape, size: Dim = None) -> Shape:
    return for_any_rank(shape, lambda sizes: (size,) * len(sizes))


def _stretch(a: Dim, b: Dim) -> Dim:
    if a == b or 1 in (a, b):
        return b if a == 1 else a
    return a if isinstance(a, int) else b if isinstance(b, int) else None


def broadcast(*shapes: Shape) -> Shape:
    rank = max((len(known_sizes(shape)) for shape in shapes), default=0)
    rows = [known_sizes(at_least(shape, rank, fill=1)) for shape in shapes]
    sizes = tuple(reduce(_stretch, column) for column in zip_longest(*rows))
    return (..., *sizes) if any(... in shape for shape in shapes) else sizes


def reshaped(shape: Shape, wanted: Shape) -> Shape:
    """Any negative size stands for the one that is left over."""
    is_open = [isinstance(size, int) and size < 0 for size in wanted]
    others = tuple(size for size, skip in zip(wanted, is_open, strict=True) if not skip)
    rest = floor_divide(element_count(shape), element_count(others))
    return tuple(rest if fill else size for size, fill in zip(wanted, is_open, strict=True))


def agreed(shapes: Sequence[Sizes]) -> Sizes:
    """The best known of each size, for shapes that must be equal."""
    return tuple(
        min(column, key=lambda size: (size is None, not isinstance(size, int)))
        for column in zip(*shapes, strict=False)
    )


def for_one_rank(shapes: Sequence[Shape], operation: Callable[[list[Sizes]], Shape]) -> Shape:
    """Like `for_any_rank`, for shapes that must have one rank."""

    def fit(model: Sizes) -> Shape:
        rank = len(model)
        fitted = [known_sizes(at_least(s, rank) if ... in s else s) for s in shapes]
        if any(len(sizes) != rank for sizes in fitted):
            raise Unsupported
        return operation(fitted)

    return for_any_rank(max(shapes, key=lambda shape: (... not in shape, len(shape))), fit)
