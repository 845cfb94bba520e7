"""Shape rules. Those that many ops share are here, and those of one family in its own module."""

from collections.abc import Callable
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.accepted import BOOL_OR_INT, Accepted
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Check, Part, ShapeRule
from typedtorch.rules.problems import wrong_size
from typedtorch.rules.shapes import axes, matching
from typedtorch.rules.shapes.matching import check_dim, operand, operands
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    BY_DATA,
    Dim,
    Shape,
    are_equal,
    exceeds,
    name_shape,
    of_rank,
    rank_of_shape,
)
from typedtorch.rules.values import NONE

_SIZES: Final = Accepted("integer sizes", BOOL_OR_INT.dtypes, "convert it with `int()`")


def like(name: str) -> ShapeRule:
    return Part("same" if name == "input" else f"as `{name}`", lambda call: call.shape(name))


def read_sizes(call: Arguments, name: str, least: int = 0) -> Shape:
    """The sizes that an argument lists. With a `least` of -1, one may be left to the op."""
    for size in call.operands((name,)):
        _SIZES.require(call, *size)
    sizes = call.sizes(name)
    if any(exceeds(least, size) for size in axes.known(sizes)):
        raise wrong_size(f"{call.op} cannot take a negative size, but got {name_shape(sizes)}")
    return sizes


def listed(name: str) -> ShapeRule:
    return Part(f"`{name}`", lambda call: read_sizes(call, name))


def broadcast(names: str) -> ShapeRule:
    each = names.split()
    return Part("broadcast", lambda call: matching.broadcast(call, operands(call, each)))


def equal(names: str) -> ShapeRule:
    each = names.split()

    def apply(call: Arguments) -> Shape:
        found = operands(call, each)
        return matching.equal(call, found) if found else ANY_SHAPE

    return Part("equal", apply)


def holds(rule: ShapeRule) -> Check:
    """A rule's demands on the operands, for an op whose result has another shape."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        rule.apply(call)

    return check


def expands(names: str, target: str = "input") -> Check:
    """Operands that broadcast to the shape of `target`."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        for found in operands(call, names.split()):
            matching.require_expandable(call, found, operand(call, target))

    return check


def equal_ranks(names: str) -> Check:
    return lambda call, dtypes: matching.require_equal_ranks(call, names)


def as_many(name: str, source: str) -> Check:
    """An operand that has as many elements as `source`, in any shape."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        found, model = operand(call, name), operand(call, source)
        if are_equal(axes.numel(found.shape), axes.numel(model.shape)) is False:
            raise matching.misfit(call, "as many elements", found, model)

    return check


def dim_of(call: Arguments, name: str = "dim", default: int | None = None) -> int | None:
    """An argument that names an axis of `input`."""
    check_dim(call, call.rank("input"), name)
    return call.integer(name, default)


def along(*dims: str) -> ShapeRule:
    """The input's shape, for an op that names some of its axes."""

    def apply(call: Arguments) -> Shape:
        for dim in dims:
            dim_of(call, dim)
        return call.shape("input")

    return Part("same", apply)


def resized(label: str, resize: Callable[[Arguments, int | None, Dim], Dim]) -> ShapeRule:
    """The input's shape, with a size at `dim` that follows from that axis and its size."""

    def apply(call: Arguments) -> Shape:
        shape, dim = call.shape("input"), dim_of(call)
        return axes.splice(shape, dim, (resize(call, dim, axes.size_at(shape, dim)),))

    return Part(f"same, with {label} at `dim`", apply)


def reduce(call: Arguments, shape: Shape, default: tuple[int, ...] | None = None) -> Shape:
    """What `dim` and `keepdim` leave. Without `dim`, the `default` axes go, or all."""
    rank, keeps = rank_of_shape(shape), call.flag("keepdim")
    check_dim(call, rank)
    if rank == 0 or keeps is None:
        return () if rank == 0 else ANY_SHAPE
    if call["dim"] == NONE and default is None:
        return () if not keeps else ANY_SHAPE if rank is None else (1,) * rank
    dims = default if call["dim"] == NONE else call.integers("dim")
    if not dims:
        # Ops disagree on whether an empty `dim` means all dimensions or none.
        return of_rank(rank) if keeps else ANY_SHAPE
    return axes.splice_each(shape, dims, (1,) if keeps else ())


def reduced_over(names: str = "input", default: tuple[int, ...] | None = None) -> ShapeRule:
    whole = broadcast(names)
    return Part("reduced", lambda call: reduce(call, whole.apply(call), default))


same: Final = like("input")
same_along_dim: Final = along("dim")
same_rank: Final[ShapeRule] = Part("the same rank", lambda call: of_rank(call.rank("input")))
unknown: Final[ShapeRule] = Part("unknown", lambda call: ANY_SHAPE)
scalar: Final[ShapeRule] = Part("`()`", lambda call: ())
vector: Final[ShapeRule] = Part("a vector", lambda call: (None,))
vector_by_data: Final[ShapeRule] = Part(
    "a vector, whose size the data decide", lambda call: (BY_DATA,)
)
matrix: Final[ShapeRule] = Part("a matrix", lambda call: (None, None))
reduced: Final = reduced_over()
reduced_last: Final = reduced_over(default=(-1,))
sized: Final = listed("size")
