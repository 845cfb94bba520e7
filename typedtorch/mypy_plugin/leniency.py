"""Calls that stock mypy never checks are reported only if the arguments cannot fit at all."""

from __future__ import annotations

from mypy.argmap import map_actuals_to_formals
from mypy.erasetype import erase_typevars
from mypy.nodes import ARG_STAR2, CallExpr
from mypy.subtypes import is_subtype
from mypy.types import CallableType, TupleType, TypedDictType, UnionType

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.syntax import has_star_arguments
from typedtorch.mypy_plugin.tensor_types import ANY


def relaxed(signature: CallableType, call: CallExpr, checker: Checker) -> CallableType:
    """Accepts a union if one member fits, and `**batch` whichever keys it may have."""
    if signature.param_spec():
        return signature
    # Checking a nested call once more would cost time, and it is rarely a union.
    given = [None if isinstance(a, CallExpr) else checker.peek_type(a) for a in call.args]
    if not has_star_arguments(call) and not any(isinstance(typ, UnionType) for typ in given):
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
        if signature.arg_kinds[formal] == ARG_STAR2 and signature.unpack_kwargs:
            continue
        expected = erase_typevars(accepted[formal])
        for index in indices:
            typ = given[index]
            if call.arg_kinds[index].is_star():
                if not isinstance(typ, (TupleType, TypedDictType)):
                    accepted[formal] = ANY
            elif isinstance(typ, UnionType):
                unfit = [item for item in typ.items if not is_subtype(item, expected)]
                if len(unfit) < len(typ.items):
                    accepted[formal] = UnionType.make_union([accepted[formal], *unfit])
    return signature.copy_modified(arg_types=accepted)
