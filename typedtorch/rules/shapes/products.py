"""The shapes of matrix products and contractions."""

import re

from typedtorch.rules.arguments import Arguments, size_of
from typedtorch.rules.parts import Part, ShapeRule, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.shapes import axes, reduce
from typedtorch.rules.shapes.axes import chain, is_open, known, size_at, split_last
from typedtorch.rules.shapes.matching import (
    Operand,
    broadcast,
    operand,
    operands,
    require_expandable,
    require_size,
)
from typedtorch.rules.shapes.patterns import pattern
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Shape,
    are_equal,
    join_shapes,
    of_rank,
    rank_of_shape,
)
from typedtorch.rules.values import Items


def _multiply(call: Arguments, left: Operand, right: Operand) -> Shape:
    inner = size_at(left.shape, -1)
    if len(known(right.shape)) < 2:
        if is_open(right.shape):
            return ANY_SHAPE
        require_size(call, right, -1, inner, source=left)
        return split_last(left.shape, 1)[0]
    require_size(call, right, -2, inner, source=left)
    batch, (_, columns) = split_last(right.shape, 2)
    if batch == () or left.shape == (inner,):
        return (*(batch or split_last(left.shape, 1)[0]), columns)
    as_matrix = broadcast(call, [left._replace(trailing=2), right._replace(trailing=2)])
    shape = (*as_matrix, size_at(left.shape, -2), columns)
    return shape if len(known(left.shape)) > 1 else join_shapes(shape, (*batch, columns))


@labelled("`input: ... m k, other: ... k n -> ... m n`, where a vector has no `m` or `n`")
def matmul(call: Arguments) -> Shape:
    return _multiply(call, operand(call, "input"), operand(call, "other"))


@labelled("that of the product")
def chained(call: Arguments) -> Shape:
    found = operands(call, ("tensors",))
    if not isinstance(call["tensors"], Items) or not found or not all(each.shape for each in found):
        return ANY_SHAPE
    shape = found[0].shape
    for each in found[1:]:
        shape = _multiply(call, Operand("the product so far", shape), each)
    return shape


def added_to(text: str) -> ShapeRule:
    """A product, to whose shape `input` broadcasts."""
    product = pattern(text)

    def apply(call: Arguments) -> Shape:
        shape = product.apply(call)
        if call.number("beta", 1):
            require_expandable(call, operand(call, "input"), Operand("the product", shape))
        return shape

    return Part(product.label, apply)


@labelled("both shapes, less their last sizes")
def inner(call: Arguments) -> Shape:
    left, right = operand(call, "input"), operand(call, "other")
    if not left.shape or not right.shape:
        return left.shape or right.shape
    if not known(left.shape) or not known(right.shape):
        return ANY_SHAPE
    require_size(call, right, -1, size_at(left.shape, -1), source=left)
    return chain(left.shape[:-1], right.shape[:-1])


@labelled("both shapes, less the axes summed")
def tensordot(call: Arguments) -> Shape:
    left, right, count = operand(call, "a"), operand(call, "b"), call.integer("dims", 2)
    pairs: list[tuple[Dim, Dim]]
    match call["dims"]:
        case Items((Items(first), Items(second))):
            pairs = list(zip(map(size_of, first), map(size_of, second), strict=False))
        case _ if count is not None and count < 64:
            pairs = [(at - count, at) for at in range(count)]
        case _:
            return ANY_SHAPE
    ones, others = (
        [d if isinstance(d, int) else None for d in (p[at] for p in pairs)] for at in (0, 1)
    )
    for one, other in zip(ones, others, strict=True):
        _require_broadcastable(call, left, one, right, other)
    return chain(axes.splice_each(left.shape, ones, ()), axes.splice_each(right.shape, others, ()))


def _require_broadcastable(
    call: Arguments, first: Operand, one: int | None, second: Operand, other: int | None
) -> None:
    sizes = size_at(first.shape, one), size_at(second.shape, other)
    if all(are_equal(size, 1) is False for size in sizes):
        require_size(call, second, other, sizes[0], source=first)


@labelled("broadcast, with 3 at `dim`")
def cross(call: Arguments) -> Shape:
    found = operands(call, ("input", "other"))
    for each in found:
        require_size(call, each, call.integer("dim"), 3)
    return broadcast(call, found)


@labelled("broadcast, less `dim`")
def vecdot(call: Arguments) -> Shape:
    shape = broadcast(call, operands(call, ("x", "y")))
    # For two vectors, `dim` is not read.
    if rank_of_shape(shape) == 1:
        return ()
    may_be_vectors = is_open(shape) and len(known(shape)) < 2
    return ANY_SHAPE if may_be_vectors else reduce(call, shape, (-1,))


def einsum(
    call: Arguments, terms: list[list[str]], output: list[str], found: list[Operand]
) -> Shape:
    """Terms list their labels, with "..." for batch axes. Sizes of 1 broadcast."""
    if len(terms) != len(found):
        return ANY_SHAPE if "..." in output else of_rank(len(output))
    places: dict[str, list[tuple[Operand, int]]] = {}
    batches = []
    for term, each in zip(terms, found, strict=True):
        named, shape = len(term) - term.count("..."), each.shape
        is_short = not is_open(shape) and len(shape) < named
        if is_short or ("..." not in term and len(known(shape)) > named):
            written = (
                "" if all(len(label) == 1 for label in term if label != "...") else " "
            ).join(term)
            raise wrong_rank(
                f'{call.op} has "{written}" for `{each.name}`, but it has rank {len(known(shape))}'
            )
        gap = term.index("...") if "..." in term else -1
        for at, label in enumerate(term):
            if at != gap:
                places.setdefault(label, []).append((each, at if at < gap else at - len(term)))
        if gap >= 0:
            front = split_last(shape, named - gap)[0]
            batch = (..., *known(front)[gap:]) if is_open(front) else front[gap:]
            batches.append(Operand(f"`...` of `{each.name}`", batch))
    sizes: dict[str, Shape] = {"...": broadcast(call, batches)}
    for label, uses in places.items():
        for at, use in enumerate(uses):
            for earlier in uses[:at]:
                _require_broadcastable(call, *earlier, *use)
        sizes[label] = broadcast(call, [Operand(e.name, (size_at(e.shape, d),)) for e, d in uses])
    shape = ()
    for label in output:
        shape = chain(shape, sizes.get(label, (None,)))
    return shape


def split_labels(term: str) -> list[str]:
    return re.findall(r"\.\.\.|.", term)
