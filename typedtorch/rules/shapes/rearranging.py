"""The shapes that the patterns of einops describe."""

import re
from typing import NamedTuple

from typedtorch.rules.arguments import Arguments, keyword_key
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.shapes.axes import chain, is_open, known, numel, size_at, split_last
from typedtorch.rules.shapes.matching import Operand, require_multiple, require_size
from typedtorch.rules.sizes import Dim, Shape, floor_divide, product


class Group(NamedTuple):
    """One axis of a pattern, made of so many `names`; or a bare `...`, which is not `is_merged`."""

    names: tuple[str, ...]
    is_merged: bool


_ANY_AXES = Group(("...",), is_merged=False)


def read_side(text: str) -> list[Group] | None:
    """None for what is no side of a pattern."""
    name = r"\.\.\.|\w+"
    token = rf"\([\w\s.]*\)|{name}"
    if re.sub(token, "", text).strip():
        return None
    return [
        Group(tuple(re.findall(name, each)), each[0] == "(") for each in re.findall(token, text)
    ]


def _length(call: Arguments, name: str, bound: dict[str, Shape]) -> Dim:
    if name in bound:
        return numel(bound[name])
    return int(name) if name.isdecimal() and len(name) < 19 else call.size(keyword_key(name))


def bind_axes(call: Arguments, found: Operand, side: list[Group]) -> dict[str, Shape]:
    """The sizes that each name on the left of a pattern stands for."""
    gap = side.index(_ANY_AXES) if _ANY_AXES in side else -1
    named, rank = len(side) - (gap >= 0), len(known(found.shape))
    if (rank < named and not is_open(found.shape)) or (rank > named and gap < 0):
        raise wrong_rank(
            f"{call.op} has a pattern for rank {named}{' or more' * (gap >= 0)}, but "
            f"{call.mention(found.name)} has rank {rank}"
        )
    bound: dict[str, Shape] = {}
    for at, group in enumerate(side):
        axis = at if at < gap else at - len(side)
        if at == gap:
            front = split_last(found.shape, named - gap)[0]
            bound["..."] = (..., *known(front)[gap:]) if is_open(front) else front[gap:]
            continue
        lengths = {name: _length(call, name, {}) for name in group.names}
        missing = [name for name, length in lengths.items() if length is None]
        given = product(filter(lambda n: n is not None, (lengths[name] for name in group.names)))
        if missing:
            require_multiple(call, found, axis, given)
        else:
            require_size(call, found, axis, given)
        size = size_at(found.shape, axis)
        if len(missing) == 1:
            lengths[missing[0]] = floor_divide(size, given)
        bound |= {name: (length,) for name, length in lengths.items()}
    return bound


def spell_side(call: Arguments, side: list[Group], bound: dict[str, Shape]) -> Shape:
    shape: Shape = ()
    for group in side:
        if group == _ANY_AXES:
            shape = chain(shape, bound.get("...", (...,)))
        else:
            shape = (*shape, product(_length(call, name, bound) for name in group.names))
    return shape
