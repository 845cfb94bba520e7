"""The shapes of views, and of other ops that rearrange one tensor."""

import math
import re
from functools import reduce
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Part, ShapeRule, labelled
from typedtorch.rules.problems import wrong_rank, wrong_size
from typedtorch.rules.shapes import axes, dim_of, read_sizes, resized
from typedtorch.rules.shapes.axes import is_open, known, numel, size_at, splice
from typedtorch.rules.shapes.matching import (
    Operand,
    check_dim,
    has_shape,
    operand,
    require_at_least,
    require_expandable,
    require_multiple,
    require_size,
    unify,
)
from typedtorch.rules.shapes.subscripts import require_position, slice_length
from typedtorch.rules.shapes.windows import count_windows
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    MAX_RANK,
    Dim,
    Shape,
    add,
    are_equal,
    floor_divide,
    fresh_symbol,
    is_at_most,
    join_shapes,
    maximum,
    minimum,
    multiply,
    name_shape,
    name_size,
    of_rank,
    product,
    subtract,
)
from typedtorch.rules.values import NONE, Slice

# These stand for the product of the unknown sizes on each side of a reshaping.
_BEFORE: Final = fresh_symbol()
_AFTER: Final = fresh_symbol()


def _count_elements(shape: Shape, unknown: Dim) -> Dim:
    sizes = [size for size in known(shape) if size not in (None, -1)]
    return product(sizes if len(sizes) == len(shape) else [*sizes, unknown])


def regroup(call: Arguments, held: Shape, sizes: Shape) -> Shape:
    """Spreads the elements of `held`, which is all or a part of `input`, over `sizes`."""
    differs = are_equal(_count_elements(held, _BEFORE), _count_elements(sizes, _AFTER)) is False
    if differs or sizes.count(-1) > 1:
        count = name_size(numel(held))
        raise wrong_size(
            f"{call.op} cannot make shape {name_shape(sizes)} from "
            f"{'its' if count == '?' else count} elements: "
            f"{has_shape(call, operand(call, 'input'))}"
        )
    given = tuple(size for size in sizes if size not in (None, -1))
    total, part = numel(held), numel(given) if len(given) == len(sizes) - 1 else None
    left = floor_divide(total, part)
    return tuple(left if size in (None, -1) else size for size in sizes)


def reshaped(name: str) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        if call[name] == NONE:
            return retyped(call, "dtype")
        return regroup(call, call.shape("input"), read_sizes(call, name, least=-1))

    return Part(f"`{name}`, of as many elements", apply)


@labelled("as `other`, of as many elements")
def reshaped_as(call: Arguments) -> Shape:
    return regroup(call, call.shape("input"), call.shape("other"))


def _bits(dtypes: DTypes) -> int | None:
    """Dtypes of fewer than eight bits still take a byte."""
    found = {max(int(re.findall(r"\d+|$", dtype)[0] or 8), 8) for dtype in dtypes}
    return found.pop() if len(found) == 1 else None


def retyped(call: Arguments, name: str) -> Shape:
    """The same bytes, read as another dtype."""
    was_vague = call.is_vague
    before, after = _bits(call.dtypes("input")), _bits(call.dtypes(name))
    call.is_vague = was_vague
    shape = call.shape("input")
    if shape and before and after:
        require_multiple(call, operand(call, "input"), -1, max(after // before, 1))
    return splice(shape, -1, (floor_divide(multiply(size_at(shape, -1), before), after),))


def _require_size_for_each_axis(call: Arguments, sizes: Shape) -> None:
    rank = len(known(call.shape("input")))
    if not is_open(sizes) and len(sizes) < rank:
        raise wrong_rank(
            f"{call.op} needs a size for each of the {rank} dimensions of `input`, "
            f"but got {len(sizes)}"
        )


@labelled("`size`, where -1 keeps a size")
def expanded(call: Arguments) -> Shape:
    sizes = read_sizes(call, "size", least=-1)
    _require_size_for_each_axis(call, sizes)
    held = axes.with_rank(call.shape("input"), len(known(sizes)))
    result = tuple(
        old if new == -1 or (new is None and are_equal(old, 1) is False) else new
        for old, new in zip(held, known(sizes), strict=True)
    )
    shape = (..., *result) if is_open(sizes) else result
    require_expandable(call, operand(call, "input"), Operand("size", shape))
    return shape


@labelled("as `other`")
def expanded_as(call: Arguments) -> Shape:
    require_expandable(call, operand(call, "input"), operand(call, "other"))
    return call.shape("other")


def multiply_shapes(first: Shape, second: Shape) -> Shape:
    """Size by size, from the last."""
    count = max(len(known(first)), len(known(second)))
    columns = (known(axes.with_leading_ones(shape, count)) for shape in (first, second))
    sizes = tuple(map(multiply, *columns))
    return (..., *sizes) if is_open(first) or is_open(second) else sizes


@labelled("each size times its `repeats`")
def repeated(call: Arguments) -> Shape:
    repeats = read_sizes(call, "repeats")
    _require_size_for_each_axis(call, repeats)
    shape = multiply_shapes(call.shape("input"), repeats)
    return shape if is_open(repeats) else known(shape)


@labelled("each size times its `dims`")
def tiled(call: Arguments) -> Shape:
    return multiply_shapes(call.shape("input"), read_sizes(call, "dims"))


@labelled("with the axes from `start_dim` to `end_dim` merged")
def flattened(call: Arguments) -> Shape:
    shape, rank = call.shape("input"), call.rank("input")
    start, end = dim_of(call, "start_dim", 0), dim_of(call, "end_dim", -1)
    if rank in (0, 1):
        return (numel(shape),)
    first, last = axes.from_end(shape, start), axes.from_end(shape, end)
    if last is None or start is None or start > MAX_RANK:
        return ANY_SHAPE
    merged, kept = axes.split_last(shape, -last - 1)
    if first is None:
        return (None,) * (max(start, 0) + 1) + kept
    if first > last:
        raise wrong_rank(f"{call.op} needs `start_dim` before `end_dim`, but got {start} and {end}")
    front, sizes = axes.split_last(merged, last - first + 1)
    return (*front, product(sizes), *kept)


@labelled("with `sizes` in the place of `dim`")
def unflattened(call: Arguments) -> Shape:
    shape, dim = call.shape("input"), dim_of(call)
    sizes = regroup(call, (size_at(shape, dim),), call.sizes("sizes"))
    return ANY_SHAPE if is_open(sizes) else splice(shape, dim, known(sizes))


@labelled("with 1 at `dim`")
def unsqueezed(call: Arguments) -> Shape:
    rank = call.rank("input")
    check_dim(call, None if rank is None else rank + 1)
    return axes.insert(call.shape("input"), call.integer("dim"), 1)


@labelled("less the sizes of 1, at `dim` or anywhere")
def squeezed(call: Arguments) -> Shape:
    shape = call.shape("input")
    check_dim(call, call.rank("input"))
    dims = range(-len(known(shape)), 0) if call["dim"] == NONE else call.integers("dim")
    if dims is None or None in dims:
        return shape if all(s is not ... and are_equal(s, 1) is False for s in shape) else ANY_SHAPE
    sizes = {axes.from_end(shape, dim) or dim: are_equal(size_at(shape, dim), 1) for dim in dims}
    ones = [dim for dim, is_one in sizes.items() if is_one]
    doubtful = [dim for dim, is_one in sizes.items() if is_one is None]
    # Only the sizes after the last axis that may go keep their places.
    outcomes = (axes.splice_each(shape, ones + more, ()) for more in ([], *([d] for d in doubtful)))
    if len(doubtful) < 2:
        return reduce(join_shapes, outcomes)
    rest = axes.splice_each(shape, ones + doubtful, ())
    return reduce(join_shapes, outcomes, rest)


@labelled("in the order of `dims`")
def permuted(call: Arguments) -> Shape:
    dims, shape = call.integers("dims"), call.shape("input")
    if dims is None:
        return of_rank(call.rank("input"))
    if len(known(shape)) > len(dims) or call.rank("input") not in (None, len(dims)):
        raise wrong_rank(
            f"{call.op} lists {len(dims)} dimensions, but `input` has rank {len(known(shape))}"
        )
    check_dim(call, len(dims), "dims")
    return tuple(size_at(axes.with_rank(shape, len(dims)), dim) for dim in dims)


def swapped(first: str, second: str) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        one, other = dim_of(call, first), dim_of(call, second)
        return axes.move(call.shape("input"), [(one, other), (other, one)])

    return Part(f"with `{first}` and `{second}` swapped", apply)


@labelled("with `source` moved to `destination`")
def moved(call: Arguments) -> Shape:
    for name in ("source", "destination"):
        dim_of(call, name)
    sources, destinations = call.integers("source"), call.integers("destination")
    if sources is None or destinations is None:
        return of_rank(call.rank("input"))
    return axes.move(call.shape("input"), zip(sources, destinations, strict=False))


@labelled("reversed")
def reversed_axes(call: Arguments) -> Shape:
    shape = call.shape("input")
    return ANY_SHAPE if is_open(shape) else shape[::-1]


@labelled("with the last two swapped")
def transposed(call: Arguments) -> Shape:
    shape = call.shape("input")
    return axes.move(shape, [(-1, -2)]) if len(shape) > 1 else shape


@labelled("reversed")
def reversed_matrix(call: Arguments) -> Shape:
    shape = call.shape("input")
    return known(shape)[::-1] if len(known(shape)) == 2 else reversed_axes.apply(call)


@labelled("with `dims` swapped for an odd `k`")
def rotated(call: Arguments) -> Shape:
    turns, dims = call.integer("k", 1), (0, 1) if call["dims"] == NONE else call.integers("dims")
    if turns is None or dims is None:
        return of_rank(call.rank("input"))
    return axes.move(call.shape("input"), zip(dims, dims[::-1] if turns % 2 else (), strict=False))


def _narrow(call: Arguments, dim: int | None, size: Dim) -> Dim:
    start, length = call.size("start"), call.size("length")
    end = add(start, length) if is_at_most(0, start) else length
    require_at_least(call, operand(call, "input"), dim, end, "for `start` and `length`")
    return length


narrowed: Final = resized("`length`", _narrow)
sliced: Final = resized(
    "the slice's length",
    lambda call, dim, size: slice_length(Slice(call["start"], call["end"], call["step"]), size),
)


@labelled("less `dim`")
def selected(call: Arguments) -> Shape:
    dim = dim_of(call)
    require_position(call, dim, call.size("index"))
    return splice(call.shape("input"), dim, ())


@labelled("with the number of windows at `dimension`, and `size` last")
def unfolded(call: Arguments) -> Shape:
    dim, size = dim_of(call, "dimension"), call.size("size")
    count = count_windows(call, dim, size, call.size("step"))
    return (*splice(call.shape("input"), dim, (count,)), size)


def _diagonal_length(rows: Dim, columns: Dim, offset: int | None) -> Dim:
    if offset is None:
        return None
    return maximum(minimum(add(rows, min(offset, 0)), subtract(columns, max(offset, 0))), 0)


@labelled("less `dim1` and `dim2`, with the diagonal last")
def diagonal(call: Arguments) -> Shape:
    shape, dims = call.shape("input"), (dim_of(call, "dim1"), dim_of(call, "dim2"))
    length = _diagonal_length(
        size_at(shape, dims[0]), size_at(shape, dims[1]), call.integer("offset")
    )
    return (*axes.splice_each(shape, dims, ()), length)


def _side(call: Arguments, length: Dim, name: str) -> Dim:
    offset = call.integer(name, 0)
    return None if offset is None else add(length, abs(offset))


@labelled("a square matrix for a vector, and a diagonal for a matrix")
def diag(call: Arguments) -> Shape:
    match call.shape("input"):
        case shape if is_open(shape):
            return ANY_SHAPE
        case shape if len(shape) == 1:
            return (_side(call, numel(shape), "diagonal"),) * 2
    rows, columns = axes.with_rank(call.shape("input"), 2)
    return (_diagonal_length(rows, columns, call.integer("diagonal", 0)),)


@labelled("with a square at `dim1` and `dim2` for the last axis")
def embedded_diagonal(call: Arguments) -> Shape:
    batch, (length,) = axes.split_last(call.shape("input"), 1)
    side = _side(call, length, "offset")
    return axes.move((*batch, side, side), [(-2, call.integer("dim1")), (-1, call.integer("dim2"))])


@labelled("a square matrix")
def flat_diagonal(call: Arguments) -> Shape:
    return (_side(call, numel(call.shape("input")), "offset"),) * 2


@labelled("one row of `r` for each combination")
def combinations(call: Arguments) -> Shape:
    size, length = numel(call.shape("input")), call.integer("r")
    if length is None or length < 1:
        return ANY_SHAPE if length is None else (0,)
    repeats = call.flag("with_replacement")
    if not isinstance(size, int) or repeats is None or not 0 <= size < 2**63 or length > MAX_RANK:
        return (None, length)
    return (math.comb(size + (length - 1) * repeats, length), length)


def _interleave(call: Arguments, dim: int | None, size: Dim) -> Dim:
    repeats = operand(call, "repeats")
    if call["repeats"] != NONE and are_equal(numel(repeats.shape), 1) is False:
        require_size(call, repeats, -1, size, source=operand(call, "input"))
    return unify(multiply(size, call.size("repeats")), call.size("output_size"))


interleaved: Final = resized("`repeats` times the size", _interleave)


@labelled("a vector of `repeats` times the elements")
def interleaved_flat(call: Arguments) -> Shape:
    return (_interleave(call, None, numel(call.shape("input"))),)
