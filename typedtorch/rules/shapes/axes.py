"""Reading and changing the axes of a shape, whose first sizes may be unknown."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import cast

from typedtorch.rules.sizes import (
    ANY_SHAPE,
    MAX_RANK,
    Dim,
    Dims,
    Shape,
    of_rank,
    product,
    rank_of_shape,
)


def is_open(shape: Shape) -> bool:
    return bool(shape) and shape[0] is ...


def known(shape: Shape) -> Dims:
    """The sizes after the unknown prefix, if there is one."""
    return cast(Dims, shape[1:] if shape and shape[0] is ... else shape)


def tidy(shape: Shape) -> Shape:
    """An unknown prefix takes in the unknown sizes that follow it."""
    if len(shape) > 1 and shape[0] is ... and shape[1] is None:
        return (..., *dropwhile(lambda size: size is None, shape[1:]))
    return shape


def chain(front: Shape, back: Shape) -> Shape:
    return back if is_open(back) else front + back


def padded(shape: Shape, count: int) -> Shape:
    """Spells out the last `count` sizes of a shape that has at least so many."""
    missing = count + 1 - len(shape)
    return (..., *(None,) * missing, *shape[1:]) if missing > 0 and is_open(shape) else shape


def with_rank(shape: Shape, rank: int) -> Dims:
    return split_last(shape, rank)[1]


def split_last(shape: Shape, count: int) -> tuple[Shape, Dims]:
    sizes = known(shape)
    if len(sizes) < count:
        return ANY_SHAPE if is_open(shape) else (), (None,) * (count - len(sizes)) + sizes
    return shape[: len(shape) - count], sizes[len(sizes) - count :]


def with_leading_ones(shape: Shape, rank: int) -> Shape:
    return padded(shape, rank) if is_open(shape) else (1,) * (rank - len(shape)) + shape


def numel(shape: Shape) -> Dim:
    return None if is_open(shape) else product(known(shape))


def from_end(shape: Shape, dim: int | None) -> int | None:
    """The negative index of an axis; None if it cannot be located."""
    rank = rank_of_shape(shape)
    if dim is None or not -(rank or MAX_RANK) <= dim < (rank or 0) or rank == 0:
        return None
    return dim if dim < 0 else dim - len(shape)


def size_at(shape: Shape, dim: int | None) -> Dim:
    """A 0-dim tensor counts as having one axis, of size 1."""
    axis = from_end(shape, dim)
    if axis is None:
        return None if shape else 1
    return split_last(shape, -axis)[1][0]


def splice(shape: Shape, dim: int | None, sizes: Dims) -> Shape:
    """Puts `sizes` in the place of one axis. A 0-dim tensor has none, and stays as it is."""
    if not shape or (shape == ANY_SHAPE and dim == -1):
        return shape
    axis = from_end(shape, dim)
    if axis is not None:
        front, back = split_last(shape, -axis)
        return front + sizes + back[1:]
    if not is_open(shape):
        return sizes if len(shape) == 1 else of_rank(len(shape) - 1 + len(sizes))
    return ANY_SHAPE if dim is None or dim < 0 else (..., *known(shape)[dim + 1 :])


def splice_each(shape: Shape, dims: Sequence[int | None], sizes: Dims) -> Shape:
    axes = [from_end(shape, dim) or dim for dim in dims]
    if None in axes:
        axes = [None] * len(axes)
    # This order leaves the axes that are still to come where they are.
    for axis in sorted(axes, key=lambda axis: (axis is not None and axis >= 0, -abs(axis or 0))):
        shape = splice(shape, axis, sizes)
    return shape


def insert(shape: Shape, dim: int | None, size: Dim) -> Shape:
    """`dim` is the new axis's place in the result."""
    axis = from_end((*shape, None), dim)
    if axis is not None:
        front, back = split_last(shape, -axis - 1)
        return (*front, size, *back)
    if not is_open(shape):
        return of_rank(len(shape) + 1)
    return ANY_SHAPE if dim is None or dim < 0 else (..., *known(shape)[dim:])


def move(shape: Shape, moves: Iterable[tuple[int | None, int | None]]) -> Shape:
    """Moves each source axis to its destination. The others keep their order."""
    pairs = list(moves)
    axes = {from_end(shape, to): from_end(shape, source) for source, to in pairs}
    places = {to: source for to, source in axes.items() if to and source}
    if None in axes or len(set(places.values())) < len(axes):
        return splice_each(shape, [dim for pair in pairs for dim in pair], (None,))
    count = -min((*places, *places.values()), default=0)
    front, sizes = split_last(shape, count)
    others = (sizes[axis] for axis in range(-count, 0) if axis not in places.values())
    return front + tuple(
        sizes[places[to]] if to in places else next(others) for to in range(-count, 0)
    )
