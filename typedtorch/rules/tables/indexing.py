"""`x[i]`, `x[i] = v`, and the ops that read or write by index or mask."""

import math
from typing import Final, NamedTuple

from typedtorch.dtypes import BOOL, INTS, DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import (
    BOOL_OR_INT,
    CONDITION,
    INDEX,
    INT,
    LONG_INDEX,
    MASK,
    Accepted,
)
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import fills, matching, stores
from typedtorch.rules.conditions import given, is_set, no
from typedtorch.rules.operands import agree, equal, promoted
from typedtorch.rules.parts import Check, Part
from typedtorch.rules.problems import wrong_dtype, wrong_rank
from typedtorch.rules.rule import computed, define, from_rank, section, tensor
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    ELLIPSIS,
    NONE,
    ArrayValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    TensorValue,
    Value,
)

section("Indexing")

_HALF: Final = frozenset({"float16"})
_BYTES: Final = frozenset({"uint8"})
_MASKS: Final = BOOL | _BYTES
_SUBSCRIPT: Final = Accepted(
    "Int64 or Int32 indices or a Bool mask",
    _MASKS | INDEX.dtypes,
    "convert it with `.long()` or `.bool()`",
)
_ZERO_DIM_SUBSCRIPT: Final = _SUBSCRIPT.plus(_SUBSCRIPT.label, *INTS)
_INTEGER: Final = BOOL_OR_INT.repaired_by("convert it with `int()`")


class _Step(NamedTuple):
    """What one entry of an index does: dimensions used up, put back, and of its own."""

    takes: int
    keeps: int = 0
    selects: int = 0


_PLAIN_STEPS: Final[dict[Value, _Step]] = {
    NONE: _Step(0, 1),
    ELLIPSIS: _Step(0),
}


def _entries(index: Value) -> tuple[Value, ...] | None:
    """None if the index may be a tuple of unknown length."""
    match index:
        case Items(items, is_tuple=True):
            return items
        case Items(items):
            # torch reads a list that holds anything but numbers as a tuple.
            return (index,) if all(isinstance(item, Scalar) for item in items) else None
        case Many() | Size():
            return None
    return (index,)


def _steps(entry: Value) -> set[_Step]:
    """Everything that an entry may do; nothing if that is unknown."""
    match entry:
        case Scalar(kinds):
            return {_Step(0, 0, 1) if kind == "bool" else _Step(1) for kind in kinds}
        case ArrayValue(dtypes, is_scalar=True):
            return {_Step(1)} if dtypes and dtypes <= INTS else set()
        case TensorValue(dtypes, rank=int(rank)) | ArrayValue(dtypes, rank=int(rank)):
            as_mask = {_Step(rank, 0, 1)} if not dtypes or dtypes & _MASKS else set()
            return as_mask if dtypes and dtypes <= _MASKS else as_mask | {_Step(1, 0, rank)}
        case Items(items) if all(isinstance(item, Scalar) for item in items):
            return {_Step(1, 0, 1)}
        case Slice():
            return {_Step(1, 1)}
        case Many(Scalar()):
            return {_Step(1, 0, 1)}
    return {_PLAIN_STEPS[entry]} if entry in _PLAIN_STEPS else set()


def _indexed_rank(call: Arguments) -> int | None:
    entries, rank = _entries(call["index"]), call.rank("input")
    for entry in entries or ():
        is_dimensioned = isinstance(entry, TensorValue) and entry.rank
        (_SUBSCRIPT if is_dimensioned else _ZERO_DIM_SUBSCRIPT).require(call, "index", entry)
    if entries is None or rank is None:
        return None
    options = [_steps(entry) for entry in entries]
    taken = sum(min((step.takes for step in steps), default=0) for steps in options)
    if taken > rank:
        has_bytes = any(isinstance(e, TensorValue) and e.dtypes == _BYTES for e in entries)
        repair = "; a UInt8 index is a mask, so convert it with `.long()`" if has_bytes else ""
        repair = repair or ("; read a 0-dim tensor with `.item()`" if rank == 0 else "")
        raise wrong_rank(
            f"too many indices: they take rank {taken}, but the tensor has rank {rank}{repair}"
        )
    if any(len(steps) != 1 for steps in options):
        return None
    steps = [step for only_step in options for step in only_step]
    selected = max((step.selects for step in steps), default=0)
    return rank - taken + sum(step.keeps for step in steps) + selected


define("Tensor.__getitem__", "input index", rank=Part("by the index", _indexed_rank))


def _require_stored_dtype(call: Arguments, entries: tuple[Value, ...], name: str) -> None:
    picks = [
        entry
        for entry in entries
        if isinstance(entry, Items | Many) or (isinstance(entry, TensorValue) and entry.rank)
    ]
    value = call[name]
    if picks and isinstance(value, TensorValue):
        # A 0-dim value under a lone mask is filled in, and so cast.
        pick = picks[0].items[0] if isinstance(picks[0], Items) and picks[0].items else picks[0]
        held = call.dtypes_of(pick)
        if value.rank or len(picks) > 1 or held.isdisjoint(_MASKS):
            agree(call, [("the tensor", call["input"]), (name, value)])


@computed("Tensor.__setitem__", "input index value")
def _setitem(call: Arguments) -> Value:
    """Under tensor or list indices `value` must have the tensor's dtype; otherwise it is cast."""
    _indexed_rank(call)
    _require_stored_dtype(call, _entries(call["index"]) or (), "value")
    fills("value")(call, call.dtypes("input"))
    return NONE


def _require_rows(call: Arguments) -> int | None:
    rank = call.rank("input")
    if rank == 0:
        raise wrong_rank(
            f"{call.op} needs a tensor of rank 1 or more, but it has rank 0; "
            "use `.item()` or `.reshape(-1)`"
        )
    return rank


@computed("Tensor.__len__")
def _length(call: Arguments) -> Value:
    """An int; needs rank 1 or more."""
    _require_rows(call)
    return Scalar(frozenset({"int"}))


@computed("Tensor.__index__")
def _as_index(call: Arguments) -> Value:
    """An int, for a slice bound, `range` or a list index; needs Bool or Int."""
    _INTEGER.require(call, "the tensor", call["input"])
    return Scalar(frozenset({"int"}))


@computed("Tensor.__iter__")
def _rows(call: Arguments) -> Value:
    """Rows of the same dtype, one rank lower; needs rank 1 or more."""
    rank = _require_rows(call)
    return Many(tensor(call, call.dtypes("input"), None if rank is None else rank - 1))


def _same_rank(first: str, second: str) -> Check:
    def check(call: Arguments, dtypes: DTypes) -> None:
        one, other = call.rank(first), call.rank(second)
        if one is not None and other is not None and max(one, 1) != max(other, 1):
            raise wrong_rank(
                f"{call.op} needs equal ranks, but `{first}` has rank {one} and `{second}` has "
                f"rank {other}; add a dimension with `.unsqueeze()`"
            )

    return check


_INDEX_LIKE_INPUT: Final = _same_rank("input", "index")

define(
    "gather",
    "input dim index * sparse_grad",
    needs={"index": INDEX},
    checks=[_INDEX_LIKE_INPUT],
    rank=ranks.like("index"),
)
define(
    "index_select",
    "input dim index",
    needs={"index": INDEX},
    takes_ranks={"index": (0, 1)},
    rank=ranks.same_along_dim,
)
define("take", "input index", needs={"index": LONG_INDEX}, rank=ranks.like("index"))
for _when, _rank in ((given("dim"), ranks.like("indices")), (no(given("dim")), ranks.vector)):
    define(
        "take_along_dim", "input indices dim", when=_when, needs={"indices": LONG_INDEX}, rank=_rank
    )
define("masked_select", "input mask", needs={"mask": MASK}, rank=ranks.vector)

define(
    "scatter scatter_add scatter_reduce",
    "input dim index src * value ...",
    of=equal("input src"),
    needs={"index": INDEX},
    checks=[_INDEX_LIKE_INPUT, fills("src"), fills("value")],
    rank=ranks.same_along_dim,
    out="equal",
)
for _names, _index in (("index_add index_reduce", INDEX), ("index_copy", LONG_INDEX)):
    define(
        _names,
        "input dim index source ...",
        of=equal("input source"),
        needs={"index": _index},
        takes_ranks={"index": (0, 1)},
        rank=ranks.same_along_dim,
    )
define(
    "index_fill",
    "input dim index value",
    needs={"index": LONG_INDEX},
    takes_ranks={"index": (0, 1), "value": (0,)},
    checks=[fills("value")],
    rank=ranks.same_along_dim,
)


def _require_put_values(call: Arguments, dtypes: DTypes) -> None:
    if call.flag("accumulate"):
        matching("input values")(call, dtypes)
    entries = tuple(entry for _, entry in call.operands(("indices",)))
    _require_stored_dtype(call, entries if isinstance(call["indices"], Items) else (), "values")


define(
    "index_put",
    "input indices values accumulate",
    needs={"indices": _SUBSCRIPT},
    checks=[_require_put_values],
)
define(
    "put", "input index source accumulate", of=equal("input source"), needs={"index": LONG_INDEX}
)


def _require_half_range(call: Arguments, dtypes: DTypes) -> None:
    value = call.number("value")
    if dtypes == _HALF and isinstance(value, int | float) and 65504 < abs(value) < math.inf:
        raise wrong_dtype(
            f"{call.op} cannot fit {value:g} into Float16; "
            'use `torch.finfo(torch.float16).min` or `float("-inf")`'
        )


define(
    "masked_fill",
    "input mask value",
    needs={"mask": MASK},
    takes_ranks={"value": (0,)},
    checks=[fills("value"), _require_half_range],
    rank=ranks.broadcast("input mask"),
)
define(
    "masked_scatter",
    "input mask source",
    of=equal("input source"),
    needs={"mask": MASK},
    rank=ranks.broadcast("input mask"),
)
define("fill", "input value", takes_ranks={"value": (0,)}, checks=[fills("value")])
define("zero_")
define(
    "Tensor.fill_diagonal_",
    "input fill_value wrap",
    takes_ranks={"input": from_rank(2)},
    checks=[stores("fill_value")],
)
define(
    "select_scatter slice_scatter diagonal_scatter as_strided_scatter",
    "input src ...",
    checks=[stores("src")],
)

for _name, _parameters in (("torch", "condition input other"), ("Tensor", "input condition other")):
    define(
        f"{_name}.where",
        _parameters,
        when=given("other"),
        of=promoted("input other"),
        needs={"condition": CONDITION},
        rank=ranks.broadcast("condition input other"),
    )


@computed("torch.where", when=no(given("other")), parameters="condition")
@computed("nonzero", "input * as_tuple", when=is_set("as_tuple"))
def _coordinates(call: Arguments) -> Value:
    """A tuple of Int64 vectors, one for each dimension."""
    rank = call.rank("input" if "input" in call.values else "condition")
    vector = TensorValue(frozenset({"int64"}), of_rank(1))
    return Many(vector, is_tuple=True) if rank is None else Items((vector,) * max(rank, 1))


define(
    "nonzero",
    "input * as_tuple",
    when=no(is_set("as_tuple")),
    returns=results.int64,
    rank=ranks.matrix,
)
define("argwhere nonzero_static", "input ...", returns=results.int64, rank=ranks.matrix)
define(
    "torch.unravel_index",
    "indices shape",
    accepts=INT,
    returns=results.int64,
    is_list=True,
)
