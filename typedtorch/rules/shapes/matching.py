"""What shapes must have in common, and the errors that say so."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from typedtorch.rules.arguments import Arguments, shape_of
from typedtorch.rules.problems import Rejected, either, wrong_rank, wrong_size
from typedtorch.rules.shapes.axes import (
    is_open,
    known,
    padded,
    size_at,
    split_last,
    tidy,
    with_rank,
)
from typedtorch.rules.sizes import (
    MAX_RANK,
    Dim,
    Shape,
    are_equal,
    exceeds,
    is_capped,
    modulo,
    name_shape,
    name_size,
)
from typedtorch.rules.values import Items, Many, Scalar, TensorValue

_HELD_BY_LAYERS: Final = ("weight", "bias", "running_mean", "running_var")


class Operand(NamedTuple):
    """An argument's shape. Its `trailing` axes take no part in a comparison of whole shapes."""

    name: str
    shape: Shape
    trailing: int = 0

    @property
    def leading(self) -> Shape:
        return split_last(self.shape, self.trailing)[0] if self.trailing else self.shape


def operand(call: Arguments, name: str, trailing: int = 0) -> Operand:
    return Operand(name, call.shape(name), trailing)


def operands(call: Arguments, names: Sequence[str], trailing: int = 0) -> list[Operand]:
    """Those that are present, with lists of tensors spread out."""
    return [
        Operand(name, call.refined.get(name, shape_of(value)), trailing)
        for name, value in call.operands(tuple(names))
    ]


def has_shape(call: Arguments, found: Operand) -> str:
    return f"{call.mention(found.name)} has shape {name_shape(tidy(found.shape))}"


def _at_axis(found: Operand, axis: int) -> str:
    return f" at axis {axis if axis >= 0 or is_open(found.shape) else axis + len(found.shape)}"


def misfit(call: Arguments, need: str, found: Operand, source: Operand | None = None) -> Rejected:
    """`source` is the operand that sets the need. A layer's own weights go without saying."""
    if source and not (call.op.startswith("`nn.") and source.name in _HELD_BY_LAYERS):
        need += f" to match {call.mention(source.name)} of shape {name_shape(tidy(source.shape))}"
    return wrong_size(f"{call.op} needs {need}, but {has_shape(call, found)}")


def unify(a: Dim, b: Dim) -> Dim:
    """The more telling of two sizes that must be equal."""
    return b if a is None or isinstance(b, int) else a


def require_size(
    call: Arguments,
    found: Operand,
    axis: int | None,
    wanted: Dim,
    noun: str = "",
    source: Operand | None = None,
) -> Dim:
    """Returns what is then known of the size. `noun` is what it counts, such as "channels"."""
    size = size_at(found.shape, axis)
    if axis is not None and are_equal(size, wanted) is False:
        need = f"{name_size(wanted)} {noun}" if noun else f"size {name_size(wanted)}"
        raise misfit(
            call, need if noun and axis == -1 else need + _at_axis(found, axis), found, source
        )
    return unify(wanted, size)


def require_at_least(
    call: Arguments, found: Operand, axis: int | None, least: Dim, why: str
) -> None:
    if axis is not None and exceeds(least, size_at(found.shape, axis)):
        raise misfit(call, f"size {name_size(least)} or more{_at_axis(found, axis)} {why}", found)


def require_multiple(call: Arguments, found: Operand, axis: int | None, factor: Dim) -> None:
    if axis is not None and modulo(size_at(found.shape, axis), factor):
        raise misfit(call, f"a multiple of {name_size(factor)}{_at_axis(found, axis)}", found)


def require_one_element(call: Arguments, repair: str) -> None:
    found = operand(call, "input")
    if not all(map(_may_be_one, known(found.shape))):
        raise wrong_size(f"{call.op} needs one element, but {has_shape(call, found)}; {repair}")


def broadcast(call: Arguments, found: Sequence[Operand]) -> Shape:
    shapes = [each.leading for each in found]
    if len(distinct := set(shapes) - {()}) < 2:
        return distinct.pop() if distinct else ()
    count = max(len(known(shape)) for shape in shapes)
    columns = [padded(shape, count) for shape in shapes]
    sizes: list[Dim] = []
    for axis in range(-count, 0):
        size: Dim = 1
        witness = found[0]
        for each, shape in zip(found, columns, strict=True):
            other = known(shape)[axis] if len(shape) >= -axis else 1
            if other == 1 or other == size or is_capped(other, size):
                continue
            if (
                size == 1
                or is_capped(size, other)
                or (_may_be_one(size) and not _may_be_one(other))
            ):
                size, witness = other, each
            elif _may_be_one(size):
                size = None
            elif not _may_be_one(other):
                if are_equal(size, other) is False:
                    raise wrong_size(
                        f"{call.op} cannot broadcast size {name_size(size)} against "
                        f"{name_size(other)} at axis {axis - each.trailing}: "
                        f"{has_shape(call, witness)} and {has_shape(call, each)}"
                    )
                size = unify(size, other)
        sizes.append(size)
    return (..., *sizes) if any(map(is_open, shapes)) else tuple(sizes)


def _may_be_one(size: Dim) -> bool:
    return are_equal(size, 1) is not False


def require_expandable(call: Arguments, found: Operand, target: Operand) -> None:
    """One shape broadcasts to another, which cannot grow."""
    sizes, goal = known(found.leading), target.leading
    if not is_open(goal) and len(sizes) > len(goal):
        raise wrong_rank(
            f"{call.op} cannot broadcast {call.mention(found.name)} to rank {len(goal)}: "
            f"{has_shape(call, found)} and {has_shape(call, target)}"
        )
    for axis in range(-len(sizes), 0):
        if not _may_be_one(sizes[axis]):
            require_size(call, found, axis - found.trailing, size_at(goal, axis), source=target)


def equal(call: Arguments, found: Sequence[Operand], free: int | None = None) -> Shape:
    """The one shape of all operands. They may differ at axis `free`, which comes back unknown."""
    shapes = [each.leading for each in found]
    count = max(len(known(shape)) for shape in shapes)
    widest = max(found, key=lambda each: len(known(each.leading)))
    for each, shape in zip(found, shapes, strict=True):
        if len(shape) < count and not is_open(shape):
            raise wrong_rank(
                f"{call.op} needs matching ranks, but {has_shape(call, widest)} and "
                f"{has_shape(call, each)}; match them with `.squeeze()` or `.unsqueeze()`"
            )
    is_ranked = not all(map(is_open, shapes))
    sizes: list[Dim] = []
    for axis in range(-count, 0):
        size: Dim = None
        witness = found[0]
        place = axis + count
        is_free = free is not None and (free in (axis, place) or (not is_ranked and place < free))
        for each in () if is_free else found:
            if (told := require_size(call, each, axis - each.trailing, size, "", witness)) != size:
                size, witness = told, each
        sizes.append(size)
    return tuple(sizes) if is_ranked else (..., *sizes)


def from_rank(least: int) -> range:
    return range(least, MAX_RANK + 1)


def name_ranks(allowed: Sequence[int]) -> str:
    if isinstance(allowed, range):
        return f"{allowed[0]} or more"
    return either(allowed) if MAX_RANK not in allowed else f"{allowed[0]}, {allowed[1]} or more"


def require_rank(call: Arguments, name: str, allowed: Sequence[int]) -> None:
    """From here on, an operand of unknown rank is read as having such a rank."""
    for label, value in call.operands((name,)):
        if not isinstance(value, TensorValue):
            continue
        least = len(known(value.shape))
        if least > allowed[-1] or (value.rank is not None and least not in allowed):
            repair = (
                "add a dimension with `.unsqueeze()`"
                if least < allowed[-1]
                else "remove a dimension with `.squeeze()` or `.flatten()`"
            )
            raise wrong_rank(
                f"{call.op} needs {call.mention(label)} of rank {name_ranks(allowed)}, "
                f"but it has rank {least}{' or more' * (value.rank is None)}; {repair}"
            )
    shape = call.shape(name)
    if name in call.values and is_open(shape) and not isinstance(call[name], Items | Many):
        least = max(len(known(shape)), allowed[0])
        is_decided = least == allowed[-1]
        call.refined[name] = with_rank(shape, least) if is_decided else padded(shape, least)


def require_equal_ranks(call: Arguments, names: str) -> None:
    ranks = {name: rank for name in names.split() if (rank := call.rank(name)) is not None}
    for (first, one), (second, other) in pairwise(ranks.items()):
        if one != other:
            raise wrong_rank(
                f"{call.op} needs equal ranks, but `{first}` has rank {one} and `{second}` has "
                f"rank {other}; match them with `.squeeze()` or `.unsqueeze()`"
            )


def check_dim(call: Arguments, rank: int | None, name: str = "dim") -> None:
    """A 0-dim tensor counts as having one dimension here."""
    if rank is None:
        return
    value, bound = call[name], max(rank, 1)
    for dim in value.items if isinstance(value, Items) else (value,):
        number = dim.value if isinstance(dim, Scalar) else None
        if isinstance(number, int) and not -bound <= number < bound:
            raise wrong_rank(
                f"{call.op} needs `{name}` from {-bound} to {bound - 1} for this tensor, "
                f"but it is {number}"
            )
