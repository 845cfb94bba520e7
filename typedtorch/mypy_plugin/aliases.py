"""Which variables may hold the same tensor object."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from mypy.nodes import (
    CallExpr,
    ConditionalExpr,
    DictExpr,
    Expression,
    IndexExpr,
    ListExpr,
    NameExpr,
    TupleExpr,
    Var,
)

from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.syntax import (
    called_fullname,
    called_name,
    receiver_of,
    root_of,
    variable_of,
)

# These return the receiver itself when there is nothing to do.
_MAY_RETURN_SELF: Final = frozenset(
    {"to", "type", "type_as", "cpu", "cuda", "contiguous", "flatten", "as_tensor", "asarray"}
    | {"float", "double", "half", "bfloat16", "long", "int", "bool", "byte", "short", "char"}
)


class Aliases:
    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings

    def of(self, subject: Expression) -> set[Var]:
        groups = [self._groups.get(variable, {variable}) for variable in _may_be(subject)]
        return groups[0] if len(groups) == 1 else set[Var]().union(*groups)

    @cached_property
    def _groups(self) -> dict[Var, set[Var]]:
        groups: dict[Var, set[Var]] = {}
        for variable, bindings in self._bindings.of_variable.items():
            sources = (b.source for b in bindings if b.source and not b.is_augmented)
            for other in (other for source in sources for other in _may_be(source)):
                pair = (groups.setdefault(v, {v}) for v in (variable, other))
                smaller, larger = sorted(pair, key=len)
                if smaller is not larger:
                    larger |= smaller
                    groups.update(dict.fromkeys(smaller, larger))
        return groups


def _may_be(expression: Expression) -> Iterator[Var]:
    parts: list[Expression] = []
    if isinstance(expression, NameExpr):
        variable = variable_of(expression)
        if variable and not variable.is_self:
            yield variable
    elif isinstance(expression, (TupleExpr, ListExpr)):
        parts = expression.items
    elif isinstance(expression, DictExpr):
        parts = [value for _, value in expression.items]
    elif isinstance(expression, ConditionalExpr):
        parts = [expression.if_expr, expression.else_expr]
    elif isinstance(expression, IndexExpr):
        parts = [root_of(expression)]
    elif isinstance(expression, CallExpr):
        name, receiver = called_name(expression), receiver_of(expression)
        if name in _MAY_RETURN_SELF or name.endswith("_"):
            parts = [receiver] if receiver else expression.args[:1]
        elif not receiver and not called_fullname(expression).startswith("torch."):
            parts = expression.args
    for part in parts:
        yield from _may_be(part)
