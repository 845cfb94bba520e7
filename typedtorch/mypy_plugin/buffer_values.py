"""The dtype and rank of a buffer that a module registers once and never replaces."""

from __future__ import annotations

from typing import Final

from mypy.nodes import CallExpr, Expression, IntExpr, ListExpr, MemberExpr, StrExpr, TempNode
from mypy.plugin import AttributeContext, MethodContext
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, Type, get_proper_type

from typedtorch.dtypes import COMPLEX, FLOATS
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.results import ResultWriter
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.session import Buffer, Session
from typedtorch.mypy_plugin.syntax import called_name, is_self, receiver_of
from typedtorch.mypy_plugin.tensor_types import is_tensor, says_something
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.values import TensorValue

_SETTERS: Final = ("register_buffer", "setattr")


def record(session: Session, ctx: MethodContext) -> Type:
    call, checker = ctx.context, Checker(ctx.api)
    if not isinstance(call, CallExpr) or not isinstance(ctx.type, Instance) or len(call.args) < 2:
        return ctx.default_return_type
    name, value = call.args[:2]
    if isinstance(name, StrExpr) and is_self(receiver_of(call)):
        key = f"{ctx.type.type.fullname}.{name.value}"
        session.buffers.pop(key, None)
        tensor = TypeReader().read(checker.type_of(value))
        is_lasting = _is_set_once(session.scope(checker).module, name.value, call)
        if isinstance(tensor, TensorValue) and is_lasting and not _is_placeholder(value):
            # `module.half()` and the like change the width.
            families = (f for f in (FLOATS, COMPLEX) if tensor.dtypes and tensor.dtypes <= f)
            tensor = TensorValue(next(families, tensor.dtypes), tensor.rank)
            session.buffers[key] = Buffer(checker.module.fullname, call.line, tensor)
    return ctx.default_return_type


def _is_set_once(module: Scope, name: str, registration: CallExpr) -> bool:
    stores = module.bindings.of_attribute.get(name, [])
    # A bare annotation has a placeholder for its value, and `+=` keeps dtype and rank.
    if not all(isinstance(store.value, TempNode) or store.is_augmented for store in stores):
        return False
    if any(getattr(change.subject, "name", None) == name for change, _ in module.changes):
        return False
    for call in module.usage.all(CallExpr):
        if called_name(call) in _SETTERS and call is not registration:
            named = call.args[called_name(call) == "setattr" :][:1]
            if not all(isinstance(text, StrExpr) and text.value != name for text in named):
                return False
    return True


def _is_placeholder(value: Expression) -> bool:
    """Such as `torch.empty(0)` or `torch.tensor([])`, which other code is meant to replace."""
    for part in get_subexpressions(value):
        if isinstance(part, ListExpr) and not part.items:
            return True
        if isinstance(part, CallExpr) and called_name(part) in ("empty", "zeros", "Tensor"):
            sizes = [a for a, name in zip(part.args, part.arg_names, strict=True) if not name]
            if all(isinstance(size, IntExpr) and size.value == 0 for size in sizes):
                return True
    return False


def refine(session: Session, fullname: str, ctx: AttributeContext) -> Type:
    buffer, declared = session.buffers[fullname], ctx.default_attr_type
    # Only below the registration does every kind of mypy run know of it.
    is_below = Checker(ctx.api).module.fullname == buffer.module and ctx.context.line > buffer.line
    is_bare = is_tensor(get_proper_type(declared)) and not says_something(declared)
    if ctx.is_lvalue or not isinstance(ctx.context, MemberExpr) or not is_below or not is_bare:
        return declared
    return ResultWriter(session.types).write(buffer.value, declared)
