"""`x[i]`, `x[i] = v`, and the ops that read or write by index or mask."""

import math
from typing import Final

from typedtorch.dtypes import INTS, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    BOOL_OR_INT,
    CONDITION,
    INDEX,
    INT,
    LONG_INDEX,
    MASK,
    Accepted,
)
from typedtorch.rules.arguments import Arguments, integer, size_of
from typedtorch.rules.checks import fills, matching, stores
from typedtorch.rules.conditions import given, is_set, no
from typedtorch.rules.operands import agree, equal, promoted
from typedtorch.rules.parts import Check, Part, ShapeRule, labelled
from typedtorch.rules.problems import wrong_dtype, wrong_rank, wrong_size
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import axes, pieces, subscripts, views
from typedtorch.rules.shapes.matching import from_rank, require_one_element
from typedtorch.rules.sizes import ANY_SHAPE, BY_DATA, Shape, Symbolic, are_equal, product
from typedtorch.rules.values import (
    NONE,
    Items,
    Many,
    Scalar,
    Slice,
    TensorValue,
    Value,
)
from typedtorch.rules.whole_numbers import require_ints

section("Indexing")

_HALF: Final = frozenset({"float16"})
_SUBSCRIPT: Final = Accepted(
    "Int64 or Int32 indices or a Bool mask",
    subscripts.MASKS | INDEX.dtypes,
    "convert it with `.long()` or `.bool()`",
)
_ZERO_DIM_SUBSCRIPT: Final = _SUBSCRIPT.plus(_SUBSCRIPT.label, *INTS)
_COORDINATES: Final[ShapeRule] = Part(
    "one row of coordinates for each element found",
    lambda call: (call.size("size", BY_DATA), call.rank("input")),
)
_INTEGER: Final = BOOL_OR_INT.repaired_by("convert it with `int()`")


@labelled("by the index")
def _indexed(call: Arguments) -> Shape:
    entries = subscripts.entries_of(call["index"])
    for entry in entries or ():
        if isinstance(entry, Slice):
            bounds = {"start": entry.start, "stop": entry.stop, "step": entry.step}
            require_ints("a slice", bounds, bounds)
            if type(step := size_of(entry.step)) is int and step < 0:
                raise wrong_size("a tensor's slice needs a positive step; use `.flip()`")
        is_dimensioned = isinstance(entry, TensorValue) and entry.rank
        (_SUBSCRIPT if is_dimensioned else _ZERO_DIM_SUBSCRIPT).require(call, "index", entry)
    return ANY_SHAPE if entries is None else subscripts.indexed(call, entries)


define("Tensor.__getitem__", "input index", shape=_indexed)


def _may_be_lone(shape: Shape) -> bool:
    """A matrix, or what a mask has picked, is taken to have several elements at times."""
    sizes = [size for size in axes.known(shape) if size != 1]
    is_picked = any(isinstance(size, Symbolic) and size.depends_on_data for size in sizes)
    return len(sizes) < 2 and not is_picked and are_equal(product(sizes), 1) is not False


def _require_stored_dtype(call: Arguments, entries: tuple[Value, ...], name: str) -> None:
    picks = [
        entry
        for entry in entries
        if isinstance(entry, Items | Many) or (isinstance(entry, TensorValue) and entry.rank)
    ]
    value = call[name]
    if picks and isinstance(value, TensorValue):
        # A value of one element under a lone mask is filled in, and so cast.
        pick = picks[0].items[0] if isinstance(picks[0], Items) and picks[0].items else picks[0]
        held = call.dtypes_of(pick)
        if not _may_be_lone(value.shape) or len(picks) > 1 or held.isdisjoint(subscripts.MASKS):
            agree(call, [("the tensor", call["input"]), (name, value)])


@computed("Tensor.__setitem__", "input index value")
def _setitem(call: Arguments) -> Value:
    """Under tensor or list indices `value` must have the tensor's dtype; otherwise it is cast."""
    place = _indexed.apply(call)
    _require_stored_dtype(call, subscripts.entries_of(call["index"]) or (), "value")
    fills("value")(call, call.dtypes("input"))
    subscripts.require_storable(call, "value", place)
    return NONE


def _require_rows(call: Arguments) -> Shape:
    shape = call.shape("input")
    if not shape:
        raise wrong_rank(
            f"{call.op} needs a tensor of rank 1 or more, but it has rank 0; "
            "use `.item()` or `.reshape(-1)`"
        )
    return shape


@computed("Tensor.__len__")
def _length(call: Arguments) -> Value:
    """The first size; needs rank 1 or more."""
    return integer(axes.size_at(_require_rows(call), 0))


@computed("Tensor.__index__")
def _as_index(call: Arguments) -> Value:
    """An int, for a slice bound, `range` or a list index; needs one element of Bool or Int."""
    _INTEGER.require(call, "the tensor", call["input"])
    require_one_element(call, "use `.tolist()`")
    return Scalar(frozenset({"int"}))


@computed("Tensor.__iter__")
def _rows(call: Arguments) -> Value:
    """Rows of the same dtype, one rank lower; needs rank 1 or more."""
    return Many(tensor(call, call.dtypes("input"), axes.splice(_require_rows(call), 0, ())))


def _same_rank(first: str, second: str) -> Check:
    def check(call: Arguments, dtypes: DTypes) -> None:
        one, other = call.rank(first), call.rank(second)
        is_tensor = isinstance(call[second], TensorValue)
        if is_tensor and one is not None and other is not None and max(one, 1) != max(other, 1):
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
    checks=[_INDEX_LIKE_INPUT, subscripts.index_within("input", except_at_dim=True)],
    shape=shapes.like("index"),
)
define(
    "index_select",
    "input dim index",
    needs={"index": INDEX},
    takes_ranks={"index": (0, 1)},
    shape=shapes.resized(
        "the length of `index`", lambda call, dim, size: axes.numel(call.shape("index"))
    ),
)
define("take", "input index", needs={"index": LONG_INDEX}, shape=shapes.like("index"))
define(
    "take_along_dim",
    "input indices dim",
    needs={"indices": LONG_INDEX},
    shape=subscripts.taken_along,
)
define(
    "masked_select",
    "input mask",
    needs={"mask": MASK},
    checks=[shapes.holds(shapes.broadcast("input mask"))],
    shape=shapes.vector_by_data,
)

define(
    "scatter scatter_add scatter_reduce",
    "input dim index src * value ...",
    of=equal("input src"),
    needs={"index": INDEX},
    checks=[
        _INDEX_LIKE_INPUT,
        _same_rank("index", "src"),
        fills("src"),
        fills("value"),
        subscripts.index_within("input", except_at_dim=True),
        subscripts.index_within("src", except_at_dim=False),
    ],
    shape=shapes.same_along_dim,
    out="equal",
)
for _names, _index in (("index_add index_reduce", INDEX), ("index_copy", LONG_INDEX)):
    define(
        _names,
        "input dim index source ...",
        of=equal("input source"),
        needs={"index": _index},
        takes_ranks={"index": (0, 1)},
        checks=[subscripts.require_source_rows],
        shape=shapes.same_along_dim,
    )
define(
    "index_fill",
    "input dim index value",
    needs={"index": LONG_INDEX},
    takes_ranks={"index": (0, 1), "value": (0,)},
    checks=[fills("value")],
    shape=shapes.same_along_dim,
)


def _require_put_values(call: Arguments, dtypes: DTypes) -> None:
    if call.flag("accumulate"):
        matching("input values")(call, dtypes)
    entries = tuple(entry for _, entry in call.operands(("indices",)))
    _require_stored_dtype(call, entries if isinstance(call["indices"], Items) else (), "values")
    if isinstance(call["indices"], Items) and len(entries) == call.count("indices"):
        subscripts.require_storable(call, "values", subscripts.indexed(call, entries))


define(
    "index_put",
    "input indices values accumulate",
    needs={"indices": _SUBSCRIPT},
    checks=[_require_put_values],
)
define(
    "put",
    "input index source accumulate",
    of=equal("input source"),
    needs={"index": LONG_INDEX},
    checks=[shapes.as_many("source", "index")],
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
    shape=shapes.broadcast("input mask"),
)
define(
    "masked_scatter",
    "input mask source",
    of=equal("input source"),
    needs={"mask": MASK},
    shape=shapes.broadcast("input mask"),
)
define("fill", "input value", takes_ranks={"value": (0,)}, checks=[fills("value")])
define("zero_")
define(
    "Tensor.fill_diagonal_",
    "input fill_value wrap",
    takes_ranks={"input": from_rank(2)},
    checks=[stores("fill_value")],
)
for _name, _parameters, _view in (
    ("select", "dim index", views.selected),
    ("slice", "dim=0 start end step", views.sliced),
    ("diagonal", "offset=0 dim1=0 dim2=1", views.diagonal),
    ("as_strided", "size ...", shapes.sized),
):
    define(
        f"{_name}_scatter",
        f"input src {_parameters}",
        checks=[stores("src"), subscripts.fills_view(_view)],
    )

for _name, _parameters in (("torch", "condition input other"), ("Tensor", "input condition other")):
    define(
        f"{_name}.where",
        _parameters,
        when=given("other"),
        of=promoted("input other"),
        needs={"condition": CONDITION},
        shape=shapes.broadcast("condition input other"),
    )


@computed("torch.where", when=no(given("other")), parameters="condition")
@computed("nonzero", "input * as_tuple", when=is_set("as_tuple"))
def _coordinates(call: Arguments) -> Value:
    """A tuple of Int64 vectors, one for each dimension."""
    rank = call.rank("input" if "input" in call.values else "condition")
    vector = TensorValue(frozenset({"int64"}), (BY_DATA,))
    return Many(vector, is_tuple=True) if rank is None else Items((vector,) * max(rank, 1))


define(
    "nonzero",
    "input * as_tuple",
    when=no(is_set("as_tuple")),
    returns=results.int64,
    shape=_COORDINATES,
)
define("argwhere", returns=results.int64, shape=_COORDINATES)
define("nonzero_static", "input * size fill_value", returns=results.int64, shape=_COORDINATES)
define(
    "torch.unravel_index",
    "indices shape",
    accepts=INT,
    returns=results.int64,
    pieces=Part(
        "as `indices`, for each entry of `shape`",
        lambda call: pieces.repeat(call.shape("indices"), call.count("shape")),
    ),
)
