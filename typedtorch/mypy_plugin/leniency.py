"""Calls that stock mypy never checks are reported only if no member of a union argument fits."""

from __future__ import annotations

from mypy.argmap import map_actuals_to_formals
from mypy.erasetype import erase_typevars
from mypy.nodes import ARG_STAR2, CallExpr
from mypy.plugin import MethodSigContext
from mypy.subtypes import is_subtype
from mypy.types import CallableType, FunctionLike, UnionType

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.open_values import is_open
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import receiver_of
from typedtorch.mypy_plugin.tensor_types import ANY


def accepting_unions(signature: CallableType, call: CallExpr, checker: Checker) -> CallableType:
    given = [checker.peek_type(argument) for argument in call.args]
    if not any(isinstance(typ, UnionType) for typ in given):
        return signature
    actuals = map_actuals_to_formals(
        call.arg_kinds,
        call.arg_names,
        signature.arg_kinds,
        signature.arg_names,
        lambda index: given[index] or ANY,
    )
    accepted = list(signature.arg_types)
    for formal, indices in enumerate(actuals):
        expected = erase_typevars(accepted[formal])
        for typ in (given[index] for index in indices if not call.arg_kinds[index].is_star()):
            if isinstance(typ, UnionType) and signature.arg_kinds[formal] != ARG_STAR2:
                unfit = [item for item in typ.items if not is_subtype(item, expected)]
                if len(unfit) < len(typ.items):
                    accepted[formal] = UnionType.make_union([accepted[formal], *unfit])
    return signature.copy_modified(arg_types=accepted)


def relax_for_open_receiver(session: Session, ctx: MethodSigContext) -> FunctionLike:
    """For `model(x).view(-1, size)`, where `size` may be None as far as its annotation goes."""
    call, checker = ctx.context, Checker(ctx.api)
    if isinstance(call, CallExpr) and is_open(session.scope(checker), checker, receiver_of(call)):
        return accepting_unions(ctx.default_signature, call, checker)
    return ctx.default_signature
