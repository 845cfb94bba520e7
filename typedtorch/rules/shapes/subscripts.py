"""The shape of `x[index]`."""

from types import EllipsisType
from typing import Final, NamedTuple

from typedtorch.dtypes import BOOL, INTS, DTypes
from typedtorch.rules.arguments import Arguments, size_of
from typedtorch.rules.parts import Check, ShapeRule, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.shapes import dim_of
from typedtorch.rules.shapes.axes import (
    chain,
    from_end,
    is_open,
    known,
    numel,
    size_at,
    splice,
    split_last,
    with_leading_ones,
    with_rank,
)
from typedtorch.rules.shapes.contents import shape_of_data
from typedtorch.rules.shapes.matching import (
    Operand,
    broadcast,
    equal,
    operand,
    require_at_least,
    require_equal_ranks,
    require_size,
)
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    BY_DATA,
    Dim,
    Dims,
    Shape,
    add,
    are_equal,
    ceil_divide,
    is_at_most,
    maximum,
    minimum,
    multiply,
    name_shape,
    subtract,
)
from typedtorch.rules.values import (
    ELLIPSIS,
    NONE,
    UNKNOWN,
    ArrayValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    TensorValue,
    Value,
)

MASKS: Final = BOOL | {"uint8"}


class _Step(NamedTuple):
    """What one entry of an index does.

    It `takes` so many axes. Indices and masks also have a shape that they `select`, a `mask` must
    have the sizes that it takes, and `positions` must lie within theirs.
    """

    takes: int
    selects: Shape | None = None
    mask: Dims = ()
    positions: Dims = ()


def entries_of(index: Value) -> tuple[Value, ...] | None:
    """None if the index may be a tuple of unknown length."""
    match index:
        case Items(items, is_tuple=True):
            return items
        case Items(items):
            # torch reads a list that holds anything but numbers as a tuple.
            return (index,) if all(isinstance(item, Scalar) for item in items) else None
        case Many(Scalar(), is_tuple=False):
            return (index,)
        case Many() | Size():
            return None
    return (index,)


def _step(call: Arguments, entry: Value) -> _Step | None:
    match entry:
        case Slice():
            return _Step(1)
        case Scalar(kinds, value) if "bool" in kinds:
            count = int(value) if isinstance(value, bool) else None
            return _Step(0, (count,)) if len(kinds) == 1 else None
        case Scalar():
            return _Step(1, positions=(size_of(entry),))
        case ArrayValue(dtypes, is_scalar=True):
            return _Step(1) if dtypes and dtypes <= INTS else None
        case TensorValue(dtypes, shape) | ArrayValue(dtypes, shape):
            if dtypes and dtypes.isdisjoint(MASKS):
                return _Step(1, shape or None)
            if dtypes and dtypes <= MASKS and not is_open(shape):
                return _Step(len(shape), (BY_DATA,), mask=known(shape))
            return _Step(1, (None,)) if entry.rank == 1 else None
        case Items(items):
            return _listed_step(call, entry) if items else _Step(1, (0,))
        case Many(Scalar(kinds)):
            return _Step(1, (None if "bool" in kinds else entry.length,))
    return _Step(0) if entry in (NONE, ELLIPSIS) else None


def _listed_step(call: Arguments, entry: Items) -> _Step | None:
    numbers = [item for item in entry.items if isinstance(item, Scalar)]
    if len(numbers) < len(entry.items):
        return None
    if all(number.kinds == {"bool"} for number in numbers):
        flags = [number.value for number in numbers]
        return _Step(1, (None if None in flags else flags.count(True),), mask=(len(flags),))
    if all("bool" in number.kinds for number in numbers):
        return _Step(1, (None,))
    return _Step(1, shape_of_data(call, "index", entry), positions=tuple(map(size_of, numbers)))


def _clipped(bound: Value, size: Dim, default: Dim) -> Dim:
    if bound == NONE:
        return default
    position = size_of(bound)
    if is_at_most(0, position):
        return 0 if position == 0 else minimum(position, size)
    return maximum(add(size, position), 0) if is_at_most(position, -1) else None


def slice_length(cut: Slice, size: Dim) -> Dim:
    return _computed_length(cut, size) if cut.length is None else cut.length


def _computed_length(cut: Slice, size: Dim) -> Dim:
    span = maximum(subtract(_clipped(cut.stop, size, size), _clipped(cut.start, size, 0)), 0)
    if cut.stop == NONE and _clipped(cut.start, size, 0) == 0:
        span = size
    elif cut.stop == NONE and is_at_most(start := size_of(cut.start), -1):
        span = minimum(multiply(start, -1), size)
    return span if cut.step == NONE else ceil_divide(span, size_of(cut.step))


def require_position(call: Arguments, axis: int | None, position: Dim) -> None:
    least = -position if isinstance(position, int) and position < 0 else add(position, 1)
    require_at_least(call, operand(call, "input"), axis, least, f"for index {position or 0}")


def _require_enough_axes(entries: tuple[Value, ...], taken: int, rank: int | None) -> None:
    if rank is not None and taken > rank:
        has_bytes = any(isinstance(e, TensorValue) and e.dtypes == MASKS - BOOL for e in entries)
        repair = "; a UInt8 index is a mask, so convert it with `.long()`" if has_bytes else ""
        repair = repair or ("; read a 0-dim tensor with `.item()`" if rank == 0 else "")
        raise wrong_rank(
            f"too many indices: they take rank {taken}, but the tensor has rank {rank}{repair}"
        )


def _least_taken(entry: Value, step: _Step | None) -> int:
    if step:
        return step.takes
    return int(isinstance(entry, TensorValue | ArrayValue) and bool(known(entry.shape)))


def indexed(call: Arguments, entries: tuple[Value, ...]) -> Shape:
    entries = entries if ELLIPSIS in entries else (*entries, ELLIPSIS)
    found = [_step(call, entry) for entry in entries]
    _require_enough_axes(entries, sum(map(_least_taken, entries, found)), call.rank("input"))
    steps = [step for step in found if step]
    if len(steps) < len(entries) or entries.count(ELLIPSIS) > 1:
        return ANY_SHAPE
    whole, gap = operand(call, "input"), entries.index(ELLIPSIS)
    before, after = (sum(step.takes for step in part) for part in (steps[:gap], steps[gap:]))
    front, last = split_last(whole.shape, after)
    first = (None,) * before if is_open(front) else known(front)[:before]
    kept: list[Dim | EllipsisType] = []
    picks: list[Operand] = []
    places = set()
    axis = 0
    for entry, step in zip(entries, steps, strict=True):
        for at in range(-len(step.mask), 0):
            mask = Operand("the mask", step.mask)
            require_size(call, whole, axis + step.takes + at, step.mask[at], source=mask)
        for position in step.positions:
            require_position(call, axis, position)
        if step.selects is not None:
            picks.append(Operand("another index" if picks else "one index", step.selects))
            places.add(len(kept))
        elif isinstance(entry, Slice):
            kept.append(slice_length(entry, (last if axis < 0 else first)[axis]))
        elif entry == NONE:
            kept.append(1)
        elif entry == ELLIPSIS:
            kept += (..., *known(front)[before:]) if is_open(front) else front[before:]
            axis = -after
        axis += step.takes
    if picks:
        selected = broadcast(call, picks)
        if len(places) > 1 and is_open(selected):
            return ANY_SHAPE  # A 0-dim index would count as a number, and so not as a pick.
        # Picks that stand apart put their axes first.
        place = min(places) if len(places) == 1 else 0
        kept[place:place] = selected
    shape: Shape = ()
    for size in kept:
        shape = chain(shape, (size,))
    return shape


def require_storable(call: Arguments, name: str, place: Shape) -> None:
    """A value broadcasts to the place where it is stored, once its leading sizes of 1 are gone."""
    value = operand(call, name)
    for axis in range(-len(known(value.shape)), 0):
        if are_equal(size_at(value.shape, axis), 1) is False:
            size = size_at(with_leading_ones(place, -axis), axis)
            require_size(call, value, axis, size, source=Operand("the indexed part", place))


def index_within(name: str, *, except_at_dim: bool) -> Check:
    """`index` is nowhere larger than another operand of its rank."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        index, found, dim = call.shape("index"), operand(call, name), dim_of(call)
        if 0 in index or call.rank(name) != call.rank("index") or not call.rank(name):
            return
        for axis in range(-len(index), 0):
            if not except_at_dim or from_end(index, dim) not in (None, axis):
                why = f"for `index` of shape {name_shape(index)}"
                require_at_least(call, found, axis, size_at(index, axis), why)

    return check


def require_source_rows(call: Arguments, dtypes: DTypes) -> None:
    """`source` is like the input, with one entry at `dim` for each index."""
    found, source, dim = operand(call, "input"), operand(call, "source"), dim_of(call)
    if dim is not None and known(found.shape) and known(source.shape):
        equal(call, [found, source], free=dim)
        require_size(call, source, dim, numel(call.shape("index")), source=operand(call, "index"))


def fills_view(view: ShapeRule) -> Check:
    """`src` has the shape of a view of the input."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        equal(call, [Operand("the part replaced", view.apply(call)), operand(call, "src")])

    return check


@labelled("as `indices` at `dim` and broadcast elsewhere, or flat without `dim`")
def taken_along(call: Arguments) -> Shape:
    indices, dim = operand(call, "indices"), dim_of(call)
    if call["dim"] == NONE:
        return (numel(indices.shape),)
    if call["dim"] == UNKNOWN or is_open(indices.shape):
        return ANY_SHAPE
    require_equal_ranks(call, "input indices")
    shape = splice(with_rank(call.shape("input"), len(indices.shape)), dim, (1,))
    return broadcast(call, [Operand("`input`, apart from `dim`,", shape), indices])
