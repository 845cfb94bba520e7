"""The result of `/` as an index. It was an integer in old releases of torch, and is a float now."""

import re
from typing import Final

from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import names_in
from typedtorch.analysis.values.atoms import Value
from typedtorch.analysis.values.tensors import FACTS, Tensor, is_quotient
from typedtorch.dtypes import BOOL, INTS
from typedtorch.rules.values import TensorValue

# Where the index stands among the arguments of each op.
INDEX_POSITIONS: Final = {
    **dict.fromkeys(names_in("Tensor", "__getitem__ __setitem__"), 1),
    **dict.fromkeys(names_in("Tensor torch", "gather index_select"), 2),
}
# Code that says one of these may divide in the old way only where that works.
_CAREFUL: Final = re.compile(r"(?i)__version__|torch_?(?:version|[gl][et]_)|rounding_mode")


def with_float_index(frame: Frame, op: str, arguments: Arguments) -> Arguments:
    """An index that is a quotient on some paths, as in a later round, is taken for one."""
    at, given = INDEX_POSITIONS[op], arguments.positional
    if len(given) <= at or (index := _as_float(frame, given[at])) is given[at]:
        return arguments
    return arguments.with_positional(*given[:at], index, *given[at + 1 :])


def _as_float(frame: Frame, index: Value) -> Value:
    if type(index) is tuple and Tensor in map(type, index):
        return tuple(_as_float(frame, each) for each in index)
    if type(index) is not Tensor or not is_quotient(index) or not (dtypes := index.facts.dtypes):
        return index
    is_here = index.dtype_site is not None and index.dtype_site.file == frame.code.file
    floats = dtypes - INTS - BOOL
    if not is_here or not floats or _CAREFUL.search(frame.code.text):
        return index
    quotient = index.twin(frame.heap)
    quotient.slots[FACTS], quotient.if_filled = TensorValue(floats, index.facts.shape), None
    return quotient
