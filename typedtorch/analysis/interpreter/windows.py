"""Slices such as `x[i : i + k]`, whose length is known though their bounds are not."""

import ast
from typing import Final

from typedtorch.analysis.interpreter import narrowing
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import ANY_INT, Value, dim_of, kinds_of, number_of
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import INTS
from typedtorch.rules import sizes
from typedtorch.rules.sizes import Dim

_ARITHMETIC: Final = {ast.Add: sizes.add, ast.Sub: sizes.subtract, ast.Mult: sizes.multiply}


def with_symbols(frame: Frame, node: ast.Slice, cut: slice) -> slice:
    """The same slice, with symbols for bounds that differ by a known amount."""
    if node.lower is None or node.upper is None or dim_of(cut.start) is not None:
        return cut
    if not (_is_integer(cut.start) and _is_integer(cut.stop)):
        return cut
    symbols: dict[str, Dim] = {}
    start, stop = (_polynomial(frame, bound, symbols) for bound in (node.lower, node.upper))
    if type(sizes.subtract(stop, start)) is not int:
        return cut
    return slice(number_of(start), number_of(stop), cut.step)


def _is_integer(value: Value) -> bool:
    if isinstance(value, Tensor | Array):
        dtypes = value.facts.dtypes
        return value.facts.rank == 0 and dtypes is not None and dtypes <= INTS
    return kinds_of(value) == ANY_INT.kinds


def _polynomial(frame: Frame, node: ast.expr, symbols: dict[str, Dim]) -> Dim:
    match node:
        case ast.Constant(number):
            return dim_of(number)
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
            operands = (_polynomial(frame, each, symbols) for each in (left, right))
            return _ARITHMETIC[type(operator)](*operands)
        case ast.Name() | ast.Attribute():
            known = dim_of(narrowing.peek(frame, node))
            symbol = sizes.fresh_symbol(may_be_zero=True)
            return symbols.setdefault(ast.unparse(node), symbol) if known is None else known
    return None
