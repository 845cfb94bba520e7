"""How an op gets from its operands to the one dtype that it computes in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from typedtorch.dtypes import ALL, BOOL, COMPLEX, INTS, DTypes
from typedtorch.rules import results
from typedtorch.rules.accepted import FLOAT
from typedtorch.rules.arguments import Arguments, number_kinds, rank_of
from typedtorch.rules.parts import Operands, Part, labelled
from typedtorch.rules.problems import Rejected, name_conversion, wrong_dtype
from typedtorch.rules.promotion import HALVES, OPAQUE, Operand, Weight, result_type
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import TensorValue, Value

AUTOCAST_FLOATS: Final = HALVES | {"float32"}


def only(name: str) -> Operands:
    return Part(f"`{name}`", lambda call: call.dtypes(name))


@labelled("Int64")
def default_int(call: Arguments) -> DTypes:
    return frozenset({"int64"})


@labelled("the default float")
def default_float(call: Arguments) -> DTypes:
    return call.state.default_dtypes


def promoted(names: str, *, zero_dim_yields: bool = True) -> Operands:
    """Type promotion. Ops that join tensors, as `cat` does, give 0-dim ones their full say."""
    listed = tuple(names.split())

    def apply(call: Arguments) -> DTypes:
        return promote(call, list(call.operands(listed)), zero_dim_yields=zero_dim_yields)

    return Part(f"{_quoted(listed)}, promoted", apply)


def composed(names: str, floated: str | None = None) -> Operands:
    """Promotion in several steps, which may drop dimensions and turn `floated` ones into floats."""
    listed = tuple(names.split())
    floating = listed if floated is None else floated.split()

    def midway(call: Arguments, name: str, value: Value) -> Value:
        if number_kinds(value):
            return value
        dtypes = call.dtypes_of(value)
        is_floated = name.partition("[")[0] in floating
        return TensorValue(
            results.floated.apply(call, dtypes) if is_floated else dtypes,
            of_rank(rank_of(value) or None),
        )

    def apply(call: Arguments) -> DTypes:
        operands = list(call.operands(listed))
        changed = [(name, midway(call, name, value)) for name, value in operands]
        return promote(call, operands) | promote(call, changed)

    return Part(f"{_quoted(listed)}, promoted", apply)


def promote(
    call: Arguments, operands: Sequence[tuple[str, Value]], *, zero_dim_yields: bool = True
) -> DTypes:
    counts = Counter(
        Operand(call.dtypes_of(value), _weights(value, zero_dim_yields)) for _, value in operands
    )
    if not counts or any(operand.dtypes & OPAQUE for operand in counts):
        call.is_vague = True
    if not counts:
        return ALL
    # A third operand of the same type adds no outcome.
    distinct = tuple(operand for operand, count in counts.items() for _ in range(min(count, 2)))
    if dtypes := result_type(distinct, call.state):
        return dtypes
    found = " and ".join(dict.fromkeys(call.describe(*operand) for operand in operands))
    raise wrong_dtype(f"{call.op} cannot promote its operands: {found}; convert one with `.to()`")


def _weights(value: Value, zero_dim_yields: bool) -> tuple[Weight, ...]:
    if number_kinds(value):
        return (Weight.NUMBER,)
    rank = rank_of(value)
    if rank or not zero_dim_yields:
        return (Weight.DIMENSIONED,)
    return (Weight.ZERO_DIM,) if rank == 0 else (Weight.DIMENSIONED, Weight.ZERO_DIM)


def equal(names: str) -> Operands:
    """Tensors that must have one dtype. Python numbers adapt to it."""
    listed = tuple(names.split())
    return Part(f"{_quoted(listed)}, equal", lambda call: agree(call, call.operands(listed)))


def agree(call: Arguments, operands: Iterable[tuple[str, Value]]) -> DTypes:
    common = ALL
    witness: tuple[str, Value] | None = None
    for name, value in operands:
        if number_kinds(value):
            continue
        dtypes = call.dtypes_of(value)
        if dtypes & OPAQUE:
            continue
        if witness and common.isdisjoint(dtypes):
            raise mismatch(call, witness, (name, value))
        if not common <= dtypes:
            common, witness = common & dtypes, (name, value)
    call.is_vague = witness is None
    return common


def mismatch(call: Arguments, first: tuple[str, Value], second: tuple[str, Value]) -> Rejected:
    kept, converted = (second, first) if _is_better_kept(call, second, first) else (first, second)
    wanted, held = call.dtypes_of(kept[1]), call.dtypes_of(converted[1])
    if wanted >= FLOAT.dtypes:
        return FLOAT.rejection(call, call.describe(*converted), held)
    if held <= COMPLEX and wanted.isdisjoint(COMPLEX):
        repair = f"take `.real` or `.abs()` of {call.mention(converted[0])}"
    else:
        repair = f"convert {call.mention(converted[0])} with {name_conversion(wanted, kept[0])}"
    found = f"{call.describe(*first)} and {call.describe(*second)}"
    return wrong_dtype(f"{call.op} needs equal dtypes, but {found}; {repair}")


def _is_better_kept(call: Arguments, later: tuple[str, Value], earlier: tuple[str, Value]) -> bool:
    """Values suit their destination, integers suit floats, and data suits a layer's weights."""
    if later[0] in ("source", "src", "values", "value") and "query" not in call.values:
        return False
    both = [call.dtypes_of(value) for _, value in (later, earlier)]
    is_integral = [dtypes <= BOOL | INTS for dtypes in both]
    if any(is_integral) and not all(is_integral):
        return is_integral[1]
    if later[0].endswith("weight"):
        return "target" not in call.values
    return both[0] <= AUTOCAST_FLOATS and not both[1] <= AUTOCAST_FLOATS


def _quoted(names: tuple[str, ...]) -> str:
    return " ".join(f"`{name}`" for name in names)
