"""Indexing and iteration, and functions that pick elements."""

from collections.abc import Sequence
from typing import NamedTuple

from typedtorch.dtypes import BOOL
from typedtorch.rules.arguments import integer
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, as_array, as_sequence, is_integer, size_of
from typedtorch.rules.numpy.rule import rule
from typedtorch.rules.numpy.shapes import (
    MAX_AXIS,
    as_in_torch,
    broadcast,
    for_any_rank,
    same_rank,
    spliced,
)
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import known, padded
from typedtorch.rules.shapes.subscripts import slice_length
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Dims, Shape, subtract
from typedtorch.rules.values import ELLIPSIS, NONE, UNKNOWN, ArrayValue, Items, Many, Slice, Value


class _Advanced(NamedTuple):
    """An integer, or an array of integers or bools, in an index."""

    dims_used: int
    shape: Shape


def _as_advanced(entry: Value) -> _Advanced | None:
    if is_integer(entry):
        return _Advanced(1, ())
    if not isinstance(as_sequence(entry), ArrayValue | Items | Many):
        return None
    array = as_array(entry)
    if not array.dtypes or not array.rank:
        return None
    if array.dtypes == BOOL:
        return _Advanced(array.rank, (None,))
    if "bool" not in array.dtypes:
        return _Advanced(1, array.shape)
    return _Advanced(1, (None,)) if array.rank == 1 else None


def _sliced(size: Dim, entry: Slice) -> Dim:
    if entry.length is not None:
        return entry.length
    """Unlike torch, NumPy can step backwards."""
    parts = (entry.start, entry.stop, entry.step)
    bounds: list[Value] = [part if part == NONE else integer(size_of(part)) for part in parts]
    start, stop, step = bounds
    stride = 1 if step == NONE else size_of(step)
    if not isinstance(stride, int) or stride == 0:
        return None
    if stride < 0:
        start, stop = _mirrored(start), _mirrored(stop)
    return slice_length(Slice(start, stop, integer(abs(stride))), size)


def _mirrored(bound: Value) -> Value:
    """The same place, counted from the other end."""
    return bound if bound == NONE else integer(subtract(-1, size_of(bound)))


def _index(sizes: Dims, entries: Sequence[Value | _Advanced]) -> Shape:
    used = sum(e.dims_used if isinstance(e, _Advanced) else isinstance(e, Slice) for e in entries)
    if used > len(sizes) or entries.count(ELLIPSIS) > 1:
        raise Unsupported
    kept: list[Dim] = []
    picked: list[Shape] = []
    at = first_picked = 0
    for entry in entries if ELLIPSIS in entries else [*entries, ELLIPSIS]:
        if isinstance(entry, _Advanced):
            first_picked = first_picked if picked else len(kept)
            picked.append(entry.shape)
            at += entry.dims_used
        elif isinstance(entry, Slice):
            kept.append(_sliced(sizes[at], entry))
            at += 1
        elif entry == NONE:
            kept.append(1)
        else:
            kept += sizes[at : at + len(sizes) - used]
            at += len(sizes) - used
    # The dims of index arrays stand where the arrays do, or first if anything separates these.
    places = [place for place, entry in enumerate(entries) if isinstance(entry, _Advanced)]
    if places and places[-1] - places[0] >= len(places):
        first_picked = 0
    return (*kept[:first_picked], *broadcast(*picked), *kept[first_picked:])


@rule(".__getitem__", "self key")
def _getitem(call: NumpyArguments) -> Value:
    array, key = call.array("self"), as_sequence(call["key"])
    parts = key.items if isinstance(key, Items) and key.is_tuple else (key,)
    entries = [
        part if isinstance(part, Slice) or part in (NONE, ELLIPSIS) else _as_advanced(part)
        for part in parts
    ]
    known = [entry for entry in entries if entry is not None]
    used = sum(e.dims_used if isinstance(e, _Advanced) else 1 for e in known)
    is_open = isinstance(key, Many) and key.is_tuple
    if is_open or len(known) < len(entries) or (array.rank is None and used > MAX_AXIS):
        return array_or_scalar(array.dtypes, ANY_SHAPE)
    shape = for_any_rank(array.shape, lambda sizes: _index(sizes, known))
    if ELLIPSIS in known:
        return ArrayValue(array.dtypes, shape)
    return array_or_scalar(array.dtypes, shape)


@rule(".__iter__", "self")
def _iterate(call: NumpyArguments) -> Value:
    array = call.array("self")
    return Many(array_or_scalar(array.dtypes, spliced(array.shape, 0)))


@rule("take .take", "a indices axis * mode")
def _take(call: NumpyArguments) -> Value:
    a, picked = call.array("a"), call.converted("indices").shape
    if call["axis"] == NONE:
        return array_or_scalar(a.dtypes, picked)
    if call["axis"] == UNKNOWN or ... in picked or a.shape in ((), ANY_SHAPE):
        return array_or_scalar(a.dtypes, ANY_SHAPE)
    shape = spliced(a.shape, call.one_axis(), *known(picked))
    return array_or_scalar(a.dtypes, shape)


@rule("take_along_axis", "arr indices axis")
def _take_along_axis(call: NumpyArguments) -> Value:
    return ArrayValue(call.array("arr").dtypes, same_rank(call.array("indices").shape))


@rule("delete", "arr obj axis")
@rule("insert", "arr obj values axis")
def _delete(call: NumpyArguments) -> Value:
    arr = call.array("arr")
    if arr.shape in ((), ANY_SHAPE):
        return array_or_scalar(arr.dtypes, ANY_SHAPE)
    if call["axis"] in (NONE, UNKNOWN):
        return ArrayValue(arr.dtypes, (None,) if call["axis"] == NONE else (..., None))
    return ArrayValue(arr.dtypes, spliced(arr.shape, call.one_axis(), None))


@rule("triu tril", "m k")
def _triangle(call: NumpyArguments) -> Value:
    """A vector is repeated to make a square."""
    m = call.converted("m")
    return ArrayValue(m.dtypes, for_any_rank(m.shape, _as_matrices))


def _as_matrices(sizes: Dims) -> Shape:
    if not sizes:
        raise Unsupported
    return sizes * 2 if len(sizes) == 1 else sizes


@rule("diag", "v k")
def _diag(call: NumpyArguments) -> Value:
    """Makes a matrix of a vector, and a vector of a matrix."""
    v, offset = call.converted("v"), call.one_size("k", 0)
    return ArrayValue(v.dtypes, padded(as_in_torch("torch.diag", v.shape, integer(offset)), 1))
