"""Sorting, searching and sets."""

from typedtorch.dtypes import BOOL
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar
from typedtorch.rules.numpy.dtypes import INT64
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import spliced
from typedtorch.rules.numpy.tables.reduction import along_axis
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.sizes import ANY_SHAPE, Shape
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Items, Many, Value

_INDICES = ArrayValue(INT64, (None,))


def _sorted_shape(call: NumpyArguments, shape: Shape) -> Shape:
    """The default is the last axis; `axis=None` flattens."""
    return along_axis(call, shape) if "axis" in call.values else shape


@rule("sort", "a axis kind")
@rule("partition", "a kth axis")
def _sort(call: NumpyArguments) -> Value:
    a = call.converted("a")
    return ArrayValue(a.dtypes, _sorted_shape(call, a.shape))


@rule("argsort .argsort", "a axis kind")
@rule("argpartition .argpartition", "a kth axis")
def _argsort(call: NumpyArguments) -> Value:
    shape = call.array("a").shape
    return ArrayValue(INT64, ANY_SHAPE if shape in ((), ANY_SHAPE) else _sorted_shape(call, shape))


@rule("searchsorted .searchsorted", "a v side")
@rule("digitize", "v a right")
def _searchsorted(call: NumpyArguments) -> Value:
    call.array("a")
    return array_or_scalar(INT64, call.converted("v").shape)


def nonzero(array: ArrayValue) -> Value:
    return (
        Items((_INDICES,) * max(array.rank, 1)) if array.rank is not None else Many(_INDICES, True)
    )


define("nonzero .nonzero", "a", lambda call: nonzero(call.array("a")))
define("flatnonzero", "a", lambda call: _INDICES)
define("argwhere", "a", lambda call: ArrayValue(INT64, (None, call.array("a").rank)))
define("triu_indices tril_indices", "n k m", lambda call: Items((_INDICES, _INDICES)))


@rule("unique", "ar return_index return_inverse return_counts axis")
def _unique(call: NumpyArguments) -> Value:
    """NumPy 2 gives the inverse the rank of the input, where NumPy 1 flattens it."""
    ar = call.converted("ar")
    shape = (None,) if call["axis"] == NONE else spliced(ar.shape, call.one_axis(), None)
    if call["axis"] == UNKNOWN:
        shape = (..., None)
    inverse = ArrayValue(INT64, ar.shape if ar.rank == 1 else ANY_SHAPE)
    extras = {"return_index": _INDICES, "return_inverse": inverse, "return_counts": _INDICES}
    if any(call.flag(name) is None for name in extras):
        raise Unsupported
    asked = [extra for name, extra in extras.items() if call.flag(name)]
    values = ArrayValue(ar.dtypes, shape)
    return Items((values, *asked)) if asked else values


@rule("isin", "element test_elements * invert")
def _isin(call: NumpyArguments) -> Value:
    return ArrayValue(BOOL, call.converted("element").shape)


@rule("union1d intersect1d", "ar1 ar2")
def _union(call: NumpyArguments) -> Value:
    """Scalars promote by other rules."""
    ar1, ar2 = call.converted("ar1"), call.converted("ar2")
    return ArrayValue(promote(ar1.dtypes, ar2.dtypes) if ar1.rank and ar2.rank else None, (None,))


define("setdiff1d", "ar1 ar2", lambda call: ArrayValue(call.converted("ar1").dtypes, (None,)))
