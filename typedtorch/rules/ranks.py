"""Rank rules: how many dimensions a result has."""

from collections.abc import Callable
from typing import Final

from typedtorch.rules.accepted import BOOL_OR_INT, Accepted
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.parts import Part, Rank, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.values import NONE, Items, Scalar

_SIZES: Final = Accepted("integer sizes", BOOL_OR_INT.dtypes, "convert it with `int()`")


def fixed(rank: int) -> Rank:
    return Part(str(rank), lambda call: rank)


def derived(label: str, change: Callable[[int], int | None], name: str = "input") -> Rank:
    """A function of one operand's rank."""

    def apply(call: Arguments) -> int | None:
        rank = call.rank(name)
        return None if rank is None else change(rank)

    return Part(label, apply)


def like(name: str, change: int = 0) -> Rank:
    label = "same" if name == "input" else f"as `{name}`"
    return derived(f"{label} {change:+}" if change else label, lambda rank: rank + change, name)


def length_of(name: str) -> Rank:
    def apply(call: Arguments) -> int | None:
        for size in call.operands((name,)):
            _SIZES.require(call, *size)
        return call.count(name)

    return Part(f"length of `{name}`", apply)


def broadcast(names: str, change: int = 0) -> Rank:
    listed = tuple(names.split())

    def apply(call: Arguments) -> int | None:
        highest = highest_rank(call, listed)
        return None if highest is None else highest + change

    return Part(f"broadcast {change:+}" if change else "broadcast", apply)


def highest_rank(call: Arguments, names: tuple[str, ...]) -> int | None:
    ranks = [rank_of(value) for _, value in call.operands(names)]
    return None if None in ranks else max(filter(None, ranks), default=0)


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


def along(*dims: str, change: int = 0) -> Rank:
    """The input's rank, plus `change`, for an op that names some of its dimensions."""
    unchecked = like("input", change)

    def apply(call: Arguments) -> int | None:
        for dim in dims:
            check_dim(call, call.rank("input"), dim)
        return unchecked.apply(call)

    return Part(unchecked.label, apply)


def reduce(call: Arguments, rank: int | None, default_count: int | None = None) -> int | None:
    """What `dim` and `keepdim` leave. Without `dim`, `default_count` dimensions go, or all."""
    check_dim(call, rank)
    keeps = call.flag("keepdim")
    if keeps or rank == 0:
        return rank
    if keeps is None:
        return None
    if call["dim"] == NONE and default_count is None:
        return 0
    count = default_count if call["dim"] == NONE else call.count("dim")
    # Ops disagree on whether an empty `dim` means all dimensions or none.
    return None if rank is None or not count else max(rank - count, 0)


def reduced_over(names: str = "input", default_count: int | None = None) -> Rank:
    listed = tuple(names.split())
    return Part("reduced", lambda call: reduce(call, highest_rank(call, listed), default_count))


@labelled("unknown")
def unknown(call: Arguments) -> int | None:
    return None


same: Final = like("input")
same_along_dim: Final = along("dim")
scalar: Final = fixed(0)
vector: Final = fixed(1)
matrix: Final = fixed(2)
reduced: Final = reduced_over()
reduced_last: Final = reduced_over(default_count=1)
sized: Final = length_of("size")
