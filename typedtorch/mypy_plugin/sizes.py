"""Floats where torch needs an integer, as in `x.view(n / 2, -1)`, and indices into a shape."""

from __future__ import annotations

from typing import Final

from mypy.nodes import CallExpr, Expression, IndexExpr
from mypy.plugin import FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import CallableType, Type, is_named_instance

from typedtorch.mypy_plugin.expression_reader import ExpressionReader
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.leniency import relaxed
from typedtorch.mypy_plugin.open_values import is_open
from typedtorch.mypy_plugin.reporting import give_verdict
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import called_name, constant_number, receiver_of, targets_of
from typedtorch.mypy_plugin.tensor_types import ANY
from typedtorch.rules.values import Problem, Scalar

# Ops whose positional numbers are all integers.
METHODS: Final = ("view", "reshape", "expand", "repeat", "narrow", "split", "chunk", "topk")
FUNCTIONS: Final = ("zeros", "ones", "empty", "rand", "randn", "randperm", "eye", *METHODS)


def report_float(scope: Scope, checker: Checker, number: Expression, user: str) -> bool:
    if not is_named_instance(checker.type_of(number) or ANY, "builtins.float"):
        return False
    value = ExpressionReader(scope, checker).read(number)
    is_float = isinstance(value, Scalar) and value.kinds == {"float"}
    message = f"{user} needs an integer, but this is a float; divide with `//`, or use `int()`"
    give_verdict(
        scope, checker, number, Problem("torch-dtype", message) if is_float else None, "size"
    )
    return is_float


def check_sizes(session: Session, ctx: FunctionSigContext | MethodSigContext) -> CallableType:
    """Reports a float itself, in place of mypy's list of overloads."""
    call, signature, checker = ctx.context, ctx.default_signature, Checker(ctx.api)
    if not isinstance(call, CallExpr):
        return signature
    scope = session.scope(checker)
    given = (a for a, name in zip(call.args, call.arg_names, strict=True) if not name)
    numbers = [n for a in given for n in targets_of(a) if _may_be_float(n) and checker.peek_type(n)]
    if [n for n in numbers if report_float(scope, checker, n, f"`{called_name(call)}`")]:
        return signature.copy_modified(arg_types=[ANY] * len(signature.arg_types))
    # In `model(x).view(-1, size)`, `size` may be None as far as its annotation goes.
    is_unchecked = is_open(scope, checker, receiver_of(call))
    return relaxed(signature, call, checker) if is_unchecked else signature


def _may_be_float(number: Expression) -> bool:
    return not isinstance(constant_number(number), int)


def check_shape_index(session: Session, ctx: MethodContext) -> Type:
    if isinstance(item := ctx.context, IndexExpr):
        checker = Checker(ctx.api)
        scope = session.scope(checker)
        size, index = scope.size_of(item.base), constant_number(item.index)
        problem = None
        if (
            size
            and size.length is not None
            and isinstance(index, int)
            and not -size.length <= index < size.length
        ):
            problem = Problem(
                "torch-rank", f"the shape of a tensor of rank {size.length} has no index {index}"
            )
        give_verdict(scope, checker, item, problem)
    return ctx.default_return_type
