"""Hooks for Python's own functions and operators, where tensors pass through them."""

from __future__ import annotations

from mypy.nodes import (
    CallExpr,
    IntExpr,
    OpExpr,
)
from mypy.plugin import FunctionContext, MethodContext
from mypy.types import Type, get_proper_type

from typedtorch.mypy_plugin.expression_reader import arguments_of
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.ops import check_integers, judge
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import constant_number, slice_bounds
from typedtorch.mypy_plugin.tensor_types import erase, is_tensor


def check_len(session: Session, ctx: FunctionContext) -> Type:
    is_of_tensor = any(is_tensor(get_proper_type(typ)) for typ in ctx.arg_types[0])
    if is_of_tensor and isinstance(ctx.context, CallExpr):
        judge(session, ctx, "Tensor.__len__", arguments_of(ctx.context), ctx.default_return_type)
    return ctx.default_return_type


def check_integer_arguments(session: Session, ctx: FunctionContext | MethodContext) -> Type:
    """`range(n)` and `items[n]` take a tensor only if it holds an integer."""
    given = [e for formal in ctx.args for e in formal if not isinstance(e, IntExpr)]
    if given:
        check_integers(session, ctx, given + [bound for e in given for bound in slice_bounds(e)])
    return ctx.default_return_type


def type_root(session: Session, ctx: MethodContext) -> Type:
    """`d ** 0.5` is `Any` in typeshed, which would make `scores / d ** 0.5` so too."""
    power, checker = ctx.context, Checker(ctx.api)
    if isinstance(power, OpExpr) and isinstance(constant_number(power.right), float):
        other = session.scope(checker).usage.left_operands.get(power)
        if other and is_tensor(checker.type_of(other)):
            return session.types.instance("builtins.float")
    return ctx.default_return_type


def type_accumulated(ctx: FunctionContext) -> Type:
    """`sum` and the like are typed as keeping their items' type, which promotion does not."""
    return erase(ctx.default_return_type)
