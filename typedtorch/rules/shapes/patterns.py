"""Shape rules in the notation of a manual: "input: ... m k, other: ... k n -> ... m n".

An axis is a name, which stands for one size wherever it appears, `_` for any size, or a formula
over names and integer parameters. A formula holds no spaces. Before the axes may stand `...` for
batch axes that broadcast, `*` for batch axes that are equal, or `batch?` for one that is optional.
In a result, `_` is an unknown size and `*name` lists the sizes in a parameter.
"""

import ast
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules import sizes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Check, Part, ShapeRule
from typedtorch.rules.shapes import matching
from typedtorch.rules.shapes.axes import chain, size_at
from typedtorch.rules.shapes.matching import Operand, from_rank, require_rank, require_size
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape

_BATCHES: Final = ("...", "*", "batch?")
# Axes whose names read well after a number, as in "needs 3 channels".
_NOUNS: Final = ("features", "channels", "classes", "samples")
_OPERATIONS: Final[Mapping[object, Callable[[Dim, Dim], Dim]]] = {
    ast.Add: sizes.add,
    ast.Sub: sizes.subtract,
    ast.Mult: sizes.multiply,
    ast.FloorDiv: sizes.floor_divide,
    "min": sizes.minimum,
    "max": sizes.maximum,
}


@cache
def _parse(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def _compute(node: ast.expr, call: Arguments, bound: Mapping[str, Dim]) -> Dim:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.Name(name):
            return bound[name] if name in bound else call.size(name)
        case ast.Subscript(ast.Name(name), index):
            return size_at(call.sizes(name), ast.literal_eval(index))
        case ast.BinOp(left, operator, right):
            key: object = type(operator)
        case ast.Call(ast.Name(key), [left, right]):
            pass
        case _:
            raise ValueError(f"not a formula for a size: {ast.unparse(node)}")
    return _OPERATIONS[key](_compute(left, call, bound), _compute(right, call, bound))


def spell(call: Arguments, axes: str, bound: Mapping[str, Dim], batch: Shape = ANY_SHAPE) -> Shape:
    """The shape that a pattern's result stands for."""
    shape: Shape = ()
    for axis in axes.split():
        if axis in _BATCHES:
            shape = chain(shape, batch)
        elif axis[0] == "*":
            shape = chain(shape, call.sizes(axis[1:]))
        else:
            shape = (*shape, _compute(_parse(axis), call, bound))
    return shape


@cache
def _read_operands(text: str) -> list[tuple[str, str, list[str]]]:
    """The name, the kind of batch and the other axes of each operand."""
    found = []
    for entry in text.split(", ") if text else ():
        name, *axes = entry.split()
        batch = axes.pop(0) if axes and axes[0] in _BATCHES else ""
        found.append((name.rstrip(":"), batch, axes))
    return found


def match(call: Arguments, text: str) -> tuple[dict[str, Dim], Shape]:
    """Checks the operands. Returns the size of each named axis, and the batch axes."""
    bound: dict[str, Dim] = {}
    sources: dict[str, Operand] = {}
    batched: list[Operand] = []
    formulas: list[tuple[Operand, int, str]] = []
    entries = _read_operands(text)
    for name, batch, axes in entries:
        count = len(axes)
        allowed = {"": (count,), "batch?": (count, count + 1)}.get(batch) or from_rank(count)
        require_rank(call, name, allowed)
    for name, batch, axes in entries:
        for found in matching.operands(call, (name,), len(axes)):
            batched += [found] if batch else []
            for at, axis in enumerate(axes, start=-len(axes)):
                if not axis.isidentifier():
                    formulas.append((found, at, axis))
                elif axis != "_":
                    wanted = bound[axis] if axis in bound else call.size(axis)
                    noun = axis if axis in _NOUNS else ""
                    bound[axis] = require_size(call, found, at, wanted, noun, sources.get(axis))
                    if bound[axis] != wanted:
                        sources[axis] = found
    for found, at, formula in formulas:
        require_size(call, found, at, _compute(_parse(formula), call, bound))
    if not batched:
        return bound, ANY_SHAPE
    broadcasts = any(batch == "..." for _, batch, _ in entries)
    return bound, (matching.broadcast if broadcasts else matching.equal)(call, batched)


def _result(operands: str, axes: str, call: Arguments) -> Shape:
    return spell(call, axes, *match(call, operands))


def pattern(text: str) -> ShapeRule:
    operands, _, axes = text.partition("->")
    label = f"`{text.strip()}`" if axes else f"`{text.strip()} ()`"
    return Part(label, partial(_result, operands.strip(), axes))


def patterns(text: str) -> tuple[ShapeRule, ...]:
    """One rule for each of the results, which commas separate."""
    operands, _, results = text.partition("->")
    first, *others = results.split(", ")
    later = (Part(f"`{axes}`", pattern(f"{operands}-> {axes}").apply) for axes in others)
    return pattern(f"{operands}->{first}"), *later


def fits(text: str) -> Check:
    """Operands whose sizes must agree, though the result does not follow from them."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        match(call, text)

    return check
