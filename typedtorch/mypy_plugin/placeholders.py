"""Empty tensors that stand in for something to come, such as `torch.tensor([])`."""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    CallExpr,
    Expression,
    IndexExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    OpExpr,
    TupleExpr,
)
from mypy.server.subexpr import get_subexpressions

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.syntax import (
    called_fullname,
    called_name,
    constant_number,
    receiver_of,
    slice_bounds,
)

_SIZED: Final = frozenset({"empty", "zeros", "ones", "rand", "randn", "Tensor"})
_FILLED: Final = _SIZED | {"full", "arange", "randint", "randperm", "linspace", "tensor", "eye"}
_MAX_HOPS: Final = 12


def is_placeholder(value: Expression) -> bool:
    return any(map(_makes_empty, get_subexpressions(value)))


def _makes_empty(expression: Expression) -> bool:
    if isinstance(expression, (ListExpr, TupleExpr)):
        return not expression.items
    if isinstance(expression, IndexExpr):
        return any(constant_number(bound) == 0 for bound in slice_bounds(expression.index))
    if (
        not isinstance(expression, CallExpr)
        or called_name(expression).removeprefix("new_") not in _SIZED
    ):
        return False
    sizes = [a for a, name in zip(expression.args, expression.arg_names, strict=True) if not name]
    return not sizes or any(
        constant_number(p) == 0 for size in sizes for p in get_subexpressions(size)
    )


def is_filled(expression: Expression, bindings: Bindings) -> bool:
    """Whether a tensor comes, by its first operands, from a factory that made elements."""
    source: Expression | None = expression
    for _ in range(_MAX_HOPS):
        if source is None or is_placeholder(source):
            break
        if called_fullname(source).startswith("torch.") and called_name(source) in _FILLED:
            return called_name(source) != "tensor" or isinstance(
                _first_operand(source, bindings), ListExpr
            )
        source = _first_operand(source, bindings)
    return False


def _first_operand(expression: Expression, bindings: Bindings) -> Expression | None:
    if isinstance(expression, NameExpr):
        binding = bindings.reaching(expression)
        return binding.value if binding else None
    if isinstance(expression, OpExpr):
        return expression.left
    if isinstance(expression, IndexExpr):
        return expression.base
    if isinstance(expression, CallExpr):
        is_torch = called_fullname(expression).startswith("torch.")
        return next(iter(expression.args), None) if is_torch else receiver_of(expression)
    return expression.expr if isinstance(expression, MemberExpr) else None
