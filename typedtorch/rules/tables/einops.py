"""The functions of einops. A pattern that is not spelled out leaves the shape unknown."""

from collections.abc import Callable
from typing import Final

from typedtorch.dtypes import ALL, BOOL, DTypes
from typedtorch.rules import results
from typedtorch.rules.accepted import FLOAT
from typedtorch.rules.arguments import Arguments, sizes_of
from typedtorch.rules.operands import promoted
from typedtorch.rules.rule import computed, section, tensor
from typedtorch.rules.shapes import axes, matching, pieces, rearranging
from typedtorch.rules.shapes.matching import Operand
from typedtorch.rules.shapes.rearranging import Group
from typedtorch.rules.sizes import ANY_SHAPE, MAX_RANK, Shape
from typedtorch.rules.tables.blas import contract
from typedtorch.rules.values import UNKNOWN, ArrayValue, Items, Many, Size, TensorValue, Text, Value

section("einops")

_STACKED: Final = promoted("tensor", zero_dim_yields=False)


def _holds_tensors(call: Arguments, name: str) -> bool:
    """Anything else may be an array of another library."""
    return {type(value) for _, value in call.operands((name,))} == {TensorValue}


def _sides(call: Arguments) -> tuple[list[Group], list[Group]] | None:
    left, arrow, right = (call.text("pattern") or "").partition("->")
    source, result = rearranging.read_side(left), rearranging.read_side(right)
    return (source, result) if arrow and source is not None and result is not None else None


def _shape(call: Arguments) -> Shape:
    is_list = isinstance(call["tensor"], Items | Many)
    found = Operand("tensor", pieces.stack(call, "tensor", 0) if is_list else call.shape("tensor"))
    if (sides := _sides(call)) is None:
        return ANY_SHAPE
    return rearranging.spell_side(call, sides[1], rearranging.bind_axes(call, found, sides[0]))


def _stacked(call: Arguments) -> DTypes:
    return (
        call.dtypes("tensor") if isinstance(call["tensor"], TensorValue) else _STACKED.apply(call)
    )


@computed("einops.rearrange einops.repeat", "tensor pattern **")
def _rearrange(call: Arguments) -> Value:
    """The same dtype, in the shape on the right of the pattern; a list is stacked first."""
    if isinstance(array := call["tensor"], ArrayValue) and not array.is_scalar:
        return ArrayValue(array.dtypes, axes.tidy(_shape(call)))
    return tensor(call, _stacked(call), _shape(call)) if _holds_tensors(call, "tensor") else UNKNOWN


_REDUCTIONS: Final[dict[str | None, Callable[[Arguments, DTypes], DTypes]]] = {
    **dict.fromkeys(("min", "max", "mean"), results.same.apply),
    **dict.fromkeys(("sum", "prod"), results.summed.apply),
    **dict.fromkeys(("any", "all"), lambda call, dtypes: BOOL | (dtypes & {"uint8"})),
}


@computed("einops.reduce", "tensor pattern reduction **")
def _reduce(call: Arguments) -> Value:
    """The dtype of that reduction, in the shape on the right of the pattern."""
    if not _holds_tensors(call, "tensor"):
        return UNKNOWN
    shape, dtypes, sides = _shape(call), _stacked(call), _sides(call)
    reduction = _REDUCTIONS.get(call.text("reduction"))
    if reduction is None or sides is None:
        return tensor(call, ALL, shape)
    before, after = ({name for group in side for name in group.names} for side in sides)
    # With no axis to reduce, einops calls no reduction.
    if before - after <= {"1", "..."}:
        return tensor(call, dtypes | reduction(call, dtypes), shape)
    if call.text("reduction") == "mean":
        FLOAT.require(call, "tensor", call["tensor"])
    return tensor(call, reduction(call, dtypes), shape)


@computed("einops.einsum", "*operands")
def _einsum(call: Arguments) -> Value:
    """As `torch.einsum`, with words for labels and the pattern last."""
    match call["operands"]:
        case Items((*operands, Text(pattern))):
            call.values["operands"] = Items(tuple(operands))
        case _:
            return UNKNOWN
    if not _holds_tensors(call, "operands"):
        return UNKNOWN
    inputs, arrow, output = (pattern or "").replace("...", " ... ").partition("->")
    if not arrow:
        return TensorValue()
    return contract(call, [term.split() for term in inputs.split(",")], output.split())


def _around_star(call: Arguments) -> tuple[int, int] | None:
    """How many axes a packing pattern names before its star, and after it."""
    names = (call.text("pattern") or "").split()
    return (names.index("*"), len(names) - names.index("*") - 1) if "*" in names else None


@computed("einops.pack", "tensors pattern")
def _pack(call: Arguments) -> Value:
    """The tensors joined along the axes at the star, and the sizes that each had there."""
    if not _holds_tensors(call, "tensors") or not isinstance(call["tensors"], Items | Many):
        return UNKNOWN
    dtypes, counts = promoted("tensors", zero_dim_yields=False).apply(call), _around_star(call)
    if counts is None:
        return Items((tensor(call, dtypes), Many(Size())))
    before, after = counts
    matching.require_rank(call, "tensors", matching.from_rank(min(before + after, MAX_RANK)))
    flattened, starred = [], []
    for each in matching.operands(call, ("tensors",)):
        front, last = axes.split_last(each.shape, after)
        first = tuple(axes.size_at(each.shape, axis) for axis in range(before))
        starred.append(ANY_SHAPE if axes.is_open(front) else front[before:])
        flattened.append(Operand(each.name, (*first, axes.numel(starred[-1]), *last)))
    packed = tensor(call, dtypes, pieces.concatenate(call, flattened, before))
    if isinstance(call["tensors"], Many):
        return Items((packed, Many(Size(starred[0]))))
    return Items((packed, Items(tuple(map(Size, starred)), is_tuple=False)))


@computed("einops.unpack", "tensor packed_shapes pattern")
def _unpack(call: Arguments) -> Value:
    """A list of tensors, each with its own sizes in the place of the star."""
    if not isinstance(call["tensor"], TensorValue):
        return UNKNOWN
    dtypes, counts, listed = call.dtypes("tensor"), _around_star(call), call["packed_shapes"]
    if counts is None or not isinstance(listed, Items):
        return Many(tensor(call, dtypes))
    before, after = counts
    matching.require_rank(call, "tensor", (before + 1 + after,))
    shape, found = call.shape("tensor"), []
    for item in listed.items:
        sizes = tuple(None if size == -1 else size for size in sizes_of(item))
        found.append(tensor(call, dtypes, axes.chain(shape[:before], sizes) + shape[before + 1 :]))
    return Items(tuple(found), is_tuple=False)
