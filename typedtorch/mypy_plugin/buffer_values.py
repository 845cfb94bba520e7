"""The dtype and rank of a buffer or parameter that a module sets once and never replaces."""

from __future__ import annotations

from typing import Final

from mypy.nodes import CallExpr, Expression, MemberExpr, StrExpr, TempNode
from mypy.plugin import AttributeContext, MethodContext
from mypy.types import Instance, Type, get_proper_type

from typedtorch.dtypes import COMPLEX, FLOATS
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.placeholders import is_placeholder
from typedtorch.mypy_plugin.results import ResultWriter
from typedtorch.mypy_plugin.scope import ModuleTensor, Scope
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import is_self, receiver_of
from typedtorch.mypy_plugin.tensor_types import is_tensor, says_something
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import TensorValue

_SETTERS: Final = {"register_buffer": 0, "register_parameter": 0, "setattr": 1}


def record(session: Session, ctx: MethodContext) -> Type:
    call, checker = ctx.context, Checker(ctx.api)
    if not isinstance(call, CallExpr) or not isinstance(ctx.type, Instance) or len(call.args) < 2:
        return ctx.default_return_type
    name, value = call.args[:2]
    if isinstance(name, StrExpr) and is_self(receiver_of(call)):
        scope = session.scope(checker)
        stores = scope.module.bindings.of_attribute.get(name.value, [])
        # A bare annotation has a placeholder for its value, and `+=` keeps dtype and rank.
        if all(isinstance(store.value, TempNode) or store.is_augmented for store in stores):
            remember(scope, checker, f"{ctx.type.type.fullname}.{name.value}", value, call)
    return ctx.default_return_type


def remember(
    scope: Scope,
    checker: Checker,
    fullname: str,
    value: Expression,
    registration: CallExpr | None = None,
) -> None:
    scope.shared.tensors.pop(fullname, None)
    tensor = TypeReader().read(checker.type_of(value))
    if not isinstance(tensor, TensorValue) or is_placeholder(value):
        return
    if _is_set_once(scope.module, fullname.rpartition(".")[2], registration):
        # `module.half()` and the like change the width.
        families = (f for f in (FLOATS, COMPLEX) if tensor.dtypes and tensor.dtypes <= f)
        tensor = TensorValue(next(families, tensor.dtypes), of_rank(tensor.rank))
        scope.shared.tensors[fullname] = ModuleTensor(checker.module.fullname, value.line, tensor)


def _is_set_once(module: Scope, name: str, registration: CallExpr | None) -> bool:
    if any(getattr(change.subject, "name", None) == name for change, _ in module.changes):
        return False
    for setter, position in _SETTERS.items():
        for call in module.usage.calls.get(setter, []):
            named = call.args[position : position + 1] if call is not registration else []
            if not all(isinstance(text, StrExpr) and text.value != name for text in named):
                return False
    return True


def refine(session: Session, fullname: str, ctx: AttributeContext) -> Type:
    buffer, declared = session.shared.tensors[fullname], ctx.default_attr_type
    # Only below the registration does every kind of mypy run know of it.
    is_below = Checker(ctx.api).module.fullname == buffer.module and ctx.context.line > buffer.line
    is_bare = is_tensor(get_proper_type(declared)) and not says_something(declared)
    if ctx.is_lvalue or not isinstance(ctx.context, MemberExpr) or not is_below or not is_bare:
        return declared
    return ResultWriter(session.types).write(buffer.value, declared)
