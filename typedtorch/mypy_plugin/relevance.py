"""Rules out, from syntax and signatures, the assignments that cannot involve a known dtype.

Most statements of a large library are of that kind, and need no probe.
"""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    BytesExpr,
    CallExpr,
    ConditionalExpr,
    DictExpr,
    Expression,
    FloatExpr,
    FuncDef,
    IntExpr,
    ListExpr,
    MemberExpr,
    NameExpr,
    OpExpr,
    RefExpr,
    StrExpr,
    TupleExpr,
    TypeInfo,
    UnaryExpr,
    Var,
)
from mypy.types import AnyType, CallableType, Type, TypeType, is_named_instance

from typedtorch.mypy_plugin.bindings import Binding, Bindings
from typedtorch.mypy_plugin.syntax import called_class, called_fullname
from typedtorch.mypy_plugin.tensor_types import MODULE, says_something

_KEYWORDS: Final = ("True", "False", "None")
_NUMBERS: Final = ("builtins.int", "builtins.float", "builtins.bool")


def needs_probe(binding: Binding, bindings: Bindings) -> bool:
    target = binding.target
    assert isinstance(target, (NameExpr, MemberExpr))
    if target.is_inferred_def:
        return not _gets_plain(binding, bindings)
    if not isinstance(variable := target.node, Var) or isinstance(target, MemberExpr):
        stores = bindings.of_attribute.get(target.name, ())
        return len(stores) != 1 or not _gets_plain(binding, bindings)
    # No assignment narrows a parameter that has no annotation.
    is_untyped = variable.is_argument and isinstance(variable.type, AnyType)
    return not is_untyped or variable.is_inferred


def _gets_plain(binding: Binding, bindings: Bindings) -> bool:
    if binding.value:
        return _is_plain(binding.value, bindings)
    return called_fullname(binding.source) == "builtins.range"


def _is_plain(value: Expression, bindings: Bindings) -> bool:
    if isinstance(value, (IntExpr, FloatExpr, StrExpr, BytesExpr)):
        return True
    if isinstance(value, CallExpr):
        return _gives_plain(value, bindings)
    if isinstance(value, NameExpr) and isinstance(variable := value.node, Var):
        return value.name in _KEYWORDS or _fixed_type(variable, bindings) is not None
    if isinstance(value, RefExpr):
        return isinstance(value.node, (TypeInfo, FuncDef))
    if isinstance(value, UnaryExpr):
        return _is_plain(value.expr, bindings)
    if isinstance(value, ConditionalExpr):
        return _is_plain(value.if_expr, bindings) and _is_plain(value.else_expr, bindings)
    if isinstance(value, OpExpr):
        return _is_number(value, bindings)
    if isinstance(value, (TupleExpr, ListExpr)):
        return _are_plain(value.items, bindings)
    if isinstance(value, DictExpr):
        return _are_plain([part for item in value.items for part in item if part], bindings)
    return False


def _is_number(value: Expression, bindings: Bindings) -> bool:
    while isinstance(value, OpExpr):
        if not _is_number(value.right, bindings):
            return False
        value = value.left
    if isinstance(value, NameExpr) and isinstance(variable := value.node, Var):
        declared = _fixed_type(variable, bindings)
        return declared is not None and is_named_instance(declared, _NUMBERS)
    return isinstance(value, (IntExpr, FloatExpr))


def _fixed_type(variable: Var, bindings: Bindings) -> Type | None:
    """The type of a parameter that is never assigned to, and has no dtype in it."""
    if not variable.is_argument or len(bindings.of_variable.get(variable, ())) != 1:
        return None
    return None if variable.type is None or says_something(variable.type) else variable.type


def _are_plain(parts: list[Expression], bindings: Bindings) -> bool:
    """An empty container gets its type later."""
    return bool(parts) and all(_is_plain(part, bindings) for part in parts)


def _gives_plain(call: CallExpr, bindings: Bindings) -> bool:
    if cls := called_class(call):
        if cls.fullname == "builtins.dict":
            return _are_plain(call.args, bindings)
        return not cls.type_vars and (not cls.fullname.startswith("torch.") or cls.has_base(MODULE))
    function = call.callee.node if isinstance(call.callee, RefExpr) else None
    if isinstance(function, Var):
        # A class or factory that was passed in, as in `norm_layer(width)`.
        return isinstance(_fixed_type(function, bindings), (AnyType, TypeType))
    if not isinstance(function, FuncDef) or function.fullname.startswith(("torch.", "typedtorch.")):
        return False
    signature = function.type
    if not isinstance(signature, CallableType):
        return True
    return not signature.variables and not says_something(signature.ret_type)
