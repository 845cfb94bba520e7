"""Rules out, from syntax and signatures, the assignments that cannot involve a known dtype.

Most statements of a large library are of that kind, and need no probe.
"""

from __future__ import annotations

from mypy.nodes import (
    BytesExpr,
    CallExpr,
    DictExpr,
    Expression,
    FloatExpr,
    FuncDef,
    IntExpr,
    ListExpr,
    NameExpr,
    RefExpr,
    StrExpr,
    TupleExpr,
    TypeInfo,
    UnaryExpr,
    Var,
)
from mypy.types import CallableType

from typedtorch.mypy_plugin.bindings import Binding, Bindings
from typedtorch.mypy_plugin.syntax import called_class
from typedtorch.mypy_plugin.tensor_types import MODULE, says_something


def is_plain_definition(binding: Binding, bindings: Bindings) -> bool:
    """Whether this is a name's first value, and has nothing in it for the plugin to keep."""
    is_first = isinstance(binding.target, RefExpr) and binding.target.is_inferred_def
    return is_first and binding.value is not None and _is_plain(binding.value, bindings)


def _is_plain(value: Expression, bindings: Bindings) -> bool:
    if isinstance(value, (IntExpr, FloatExpr, StrExpr, BytesExpr)):
        return True
    if isinstance(value, CallExpr):
        return _gives_plain(value, bindings)
    if isinstance(value, NameExpr) and isinstance(variable := value.node, Var):
        if not variable.is_argument:
            return value.name in ("True", "False", "None")
        is_bare = variable.type is not None and not says_something(variable.type)
        return is_bare and len(bindings.of_variable.get(variable, ())) == 1
    if isinstance(value, RefExpr):
        return isinstance(value.node, (TypeInfo, FuncDef))
    if isinstance(value, UnaryExpr):
        return _is_plain(value.expr, bindings)
    if isinstance(value, (TupleExpr, ListExpr)):
        return _are_plain(value.items, bindings)
    if isinstance(value, DictExpr):
        return _are_plain([part for item in value.items for part in item if part], bindings)
    return False


def _are_plain(parts: list[Expression], bindings: Bindings) -> bool:
    """An empty container gets its type later."""
    return bool(parts) and all(_is_plain(part, bindings) for part in parts)


def _gives_plain(call: CallExpr, bindings: Bindings) -> bool:
    if cls := called_class(call):
        if cls.fullname == "builtins.dict":
            return _are_plain(call.args, bindings)
        return not cls.type_vars and (not cls.fullname.startswith("torch.") or cls.has_base(MODULE))
    function = call.callee.node if isinstance(call.callee, RefExpr) else None
    if not isinstance(function, FuncDef) or function.fullname.startswith(("torch.", "typedtorch.")):
        return False
    signature = function.type
    if not isinstance(signature, CallableType):
        return True
    return not signature.variables and not says_something(signature.ret_type)
