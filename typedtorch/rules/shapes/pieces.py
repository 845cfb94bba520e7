"""The shapes of tensors that are joined, and of the pieces of one that is split."""

from collections.abc import Callable, Sequence
from typing import Final

from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Part, Pieces, ShapeRule, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.shapes import axes, dim_of
from typedtorch.rules.shapes.axes import is_open, known, size_at, splice
from typedtorch.rules.shapes.matching import (
    Operand,
    check_dim,
    equal,
    operand,
    operands,
    require_multiple,
    require_size,
)
from typedtorch.rules.shapes.subscripts import slice_length
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Shape,
    add,
    ceil_divide,
    floor_divide,
    is_at_most,
    modulo,
    multiply,
    rank_of_shape,
    total,
)
from typedtorch.rules.values import NONE, Items, Many, Scalar, Slice, Value

# More pieces than this are told as a sequence of unknown length.
_MAX_PIECES: Final = 256


def listed_tensors(call: Arguments, name: str = "tensors") -> list[Operand]:
    found = operands(call, (name,)) if isinstance(call[name], Items | Many) else []
    return found or [Operand(name, ANY_SHAPE)]


def length_of(sequence: Value) -> Dim:
    if isinstance(sequence, Items):
        return len(sequence.items)
    return sequence.length if isinstance(sequence, Many) else None


def _require_one_rank(call: Arguments, found: Sequence[Operand]) -> int | None:
    ranks = sorted({len(each.shape) for each in found if not is_open(each.shape)})
    if len(ranks) > 1:
        raise wrong_rank(
            f"{call.op} needs tensors of one rank, but got ranks {ranks[0]} and {ranks[-1]}; "
            "add a dimension with `.unsqueeze()`"
        )
    return ranks[0] if ranks else None


def _may_be_skipped(shape: Shape) -> bool:
    """An empty vector joins a tensor of any rank, along any dimension."""
    sizes = known(shape)
    return not sizes or (len(sizes) == 1 and not is_at_most(1, sizes[0]))


def concatenate(call: Arguments, found: Sequence[Operand], dim: int | None) -> Shape:
    filled = [each for each in found if not _may_be_skipped(each.shape)]
    rank = _require_one_rank(call, filled)
    check_dim(call, rank)
    if not filled and any(is_open(each.shape) for each in found):
        return ANY_SHAPE
    if dim is None:
        return (None,) * (rank or 1) if rank or not filled else ANY_SHAPE
    shape = equal(call, filled, free=dim) if filled else (None,)
    length: Dim = 0 if isinstance(call["tensors"], Items) else None
    for each in found:
        if each.shape != (0,):
            aligned = axes.with_rank(each.shape, rank) if rank else each.shape
            length = add(length, size_at(aligned, dim) if known(each.shape) else None)
    if isinstance(listed := call["tensors"], Many) and filled:
        # A symbol may stand for another size in each of them.
        each_length = size_at(filled[0].shape, dim)
        length = multiply(listed.length, each_length) if isinstance(each_length, int) else None
    return splice(shape, dim, (length,))


@labelled("equal, but summed along `dim`")
def concatenated(call: Arguments) -> Shape:
    found = listed_tensors(call)
    if any(each.shape == () for each in found):
        raise wrong_rank(
            f"{call.op} needs tensors of rank 1 or more, but `tensors` holds rank 0; "
            "use `torch.stack`"
        )
    return concatenate(call, found, call.integer("dim", 0))


def stack(call: Arguments, name: str, dim: int | None) -> Shape:
    found = listed_tensors(call, name)
    rank = _require_one_rank(call, found)
    check_dim(call, None if rank is None else rank + 1)
    return axes.insert(equal(call, found), dim, length_of(call[name]))


@labelled("equal, with their number at `dim`")
def stacked(call: Arguments) -> Shape:
    return stack(call, "tensors", call.integer("dim", 0))


def at_least(shape: Shape, rank: int) -> Shape:
    """As `atleast_1d`, `atleast_2d` and `atleast_3d` make it."""
    if is_open(shape):
        return shape if rank < 3 or len(known(shape)) >= 3 else ANY_SHAPE
    if rank == 3 and len(shape) < 3:
        return (*axes.with_leading_ones(shape, 2), 1)
    return axes.with_leading_ones(shape, rank)


def as_column(shape: Shape) -> Shape:
    if is_open(shape):
        return shape if len(known(shape)) > 1 else ANY_SHAPE
    return shape + (1,) * (2 - len(shape))


def joined_along(dim: int, label: str, prepare: Callable[[Shape], Shape]) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        found = [each._replace(shape=prepare(each.shape)) for each in listed_tensors(call)]
        first = rank_of_shape(found[0].shape)
        # `hstack` goes by its first tensor, and joins vectors along the axis that they have.
        return concatenate(call, found, dim if dim != 1 else first and min(first - 1, 1))

    return Part(f"{label}, summed along axis {dim}", apply)


def repeat(piece: Shape, count: Dim) -> Shape | list[Shape]:
    return [piece] * count if isinstance(count, int) and count <= _MAX_PIECES else piece


def _cut(call: Arguments, dim: int | None, lengths: Sequence[Dim] | None) -> Shape | list[Shape]:
    shape = call.shape("input")
    if lengths is None:
        return splice(shape, dim, (None,))
    return [splice(shape, dim, (length,)) for length in lengths]


def _cut_by_length(call: Arguments, dim: int | None, length: Dim) -> Shape | list[Shape]:
    size = size_at(call.shape("input"), dim)
    count, rest = floor_divide(size, length), modulo(size, length)
    if size == 0:
        return _cut(call, dim, [0])
    if isinstance(count, int) and 0 <= count <= _MAX_PIECES and rest is not None:
        return _cut(call, dim, [length] * count + [rest] * (rest != 0))
    return splice(call.shape("input"), dim, (length if rest == 0 or length == 1 else None,))


def split_by(name: str) -> Pieces:
    def apply(call: Arguments) -> Shape | list[Shape]:
        dim, lengths = dim_of(call, default=0), call.sizes(name)
        if isinstance(call[name], Scalar):
            return _cut_by_length(call, dim, call.size(name))
        if is_open(lengths) or call.rank(name) is not None:
            return _cut(call, dim, None)
        require_size(call, operand(call, "input"), dim, total(known(lengths)))
        return _cut(call, dim, known(lengths))

    return Part(f"pieces of `{name}` along `dim`", apply)


@labelled("up to `chunks` pieces along `dim`")
def chunked(call: Arguments) -> Shape | list[Shape]:
    dim, chunks = dim_of(call, default=0), call.integer("chunks")
    size = size_at(call.shape("input"), dim)
    if chunks == 1 or (size == 0 and chunks and chunks <= _MAX_PIECES):
        return _cut(call, dim, [size] * chunks)
    return _cut_by_length(call, dim, ceil_divide(size, chunks))


def _cut_into_sections(call: Arguments, dim: int | None) -> Shape | list[Shape]:
    name = next((name for name in ("sections", "indices") if call[name] != NONE), "sections")
    size, sections, count = size_at(call.shape("input"), dim), call[name], call.integer(name)
    if isinstance(sections, Items):
        bounds = zip((NONE, *sections.items), (*sections.items, NONE), strict=True)
        return _cut(call, dim, [slice_length(Slice(*pair, NONE), size) for pair in bounds])
    if count is None or not 0 < count <= _MAX_PIECES:
        return _cut(call, dim, None)
    return _cut(call, dim, [floor_divide(add(size, count - 1 - at), count) for at in range(count)])


@labelled("`sections` along `dim`")
def sectioned(call: Arguments) -> Shape | list[Shape]:
    return _cut_into_sections(call, dim_of(call, default=0))


def sectioned_evenly(axis: int) -> Pieces:
    def apply(call: Arguments) -> Shape | list[Shape]:
        dim = 0 if call.rank("input") == 1 else axis
        require_multiple(call, operand(call, "input"), dim, call.size("sections"))
        return _cut_into_sections(call, dim)

    return Part(f"`sections` along axis {axis}", apply)


@labelled("one for each entry of `dim`, less that axis")
def unbound(call: Arguments) -> Shape | list[Shape]:
    shape, dim = call.shape("input"), dim_of(call, default=0)
    count, piece = size_at(shape, dim), splice(shape, dim, ())
    return repeat(piece, count)
