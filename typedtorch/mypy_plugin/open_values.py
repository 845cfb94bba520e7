"""Values that torch's own types leave as `Any`, such as `model(x)` and `x.item()`.

Code may rely on that: `total = 0; total += loss_fn(a, b)` passes under stock mypy. So an
assignment of such a value, or over one, is let through, and a variable that it does not fit
becomes `Any`.
"""

from __future__ import annotations

from typing import Final

from mypy.nodes import CallExpr, Expression, ForStmt, IndexExpr, MemberExpr, NameExpr, Var
from mypy.server.subexpr import get_subexpressions
from mypy.subtypes import is_subtype
from mypy.types import AnyType, Instance, PartialType, Type, UnionType, get_proper_type

from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import called_fullname, called_name, receiver_of, variable_of
from typedtorch.mypy_plugin.tensor_types import ANY, DATA_LOADER, MODULE, erase
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.values import Scalar

_OPEN_METHODS: Final = frozenset(
    {"item", "tolist", "numpy", "norm", "split", "unflatten", "unique", "unique_consecutive"}
    | {"stft", "istft", "cfloat", "cdouble", "sample", "rsample"}
)
_OPEN_FUNCTIONS: Final = (
    "torch.functional.",
    "torch.linalg.",
    "torch.fft.",
    "torch.special.",
    DATA_LOADER,
)


def is_open(scope: Scope, source: Expression | None) -> bool:
    """Whether the expression has an open value in it. It need not have been checked yet."""
    if source is None:
        return False
    if source not in scope.openness:
        parts = get_subexpressions(source)
        calls = any(_is_open_call(scope, part) for part in parts if isinstance(part, CallExpr))
        scope.openness[source] = calls, {v for v in map(variable_of, parts) if v}
    has_open_call, variables = scope.openness[source]
    return (
        has_open_call or source in scope.iterated or not variables.isdisjoint(scope.open_variables)
    )


def _is_open_call(scope: Scope, call: CallExpr) -> bool:
    if receiver_of(call) and called_name(call) in _OPEN_METHODS:
        return True
    if called_fullname(call).startswith(_OPEN_FUNCTIONS):
        return True
    return isinstance(call.callee, (CallExpr, IndexExpr)) or _is_module(_declared_type(call.callee))


def _is_module(typ: Type | None) -> bool:
    typ = get_proper_type(typ)
    if isinstance(typ, UnionType):
        return any(map(_is_module, typ.items))
    return isinstance(typ, Instance) and typ.type.has_base(MODULE)


def _declared_type(expression: Expression) -> Type | None:
    variable = declaration_of(expression)
    return variable.type if variable else None


def declaration_of(expression: Expression) -> Var | None:
    """The variable behind `a` or `a.b.c`, going by declared types."""
    if isinstance(expression, (NameExpr, MemberExpr)) and isinstance(expression.node, Var):
        return expression.node
    if not isinstance(expression, MemberExpr):
        return None
    if expression.def_var:
        return expression.def_var
    owner = get_proper_type(_declared_type(expression.expr))
    owner = get_proper_type(getattr(owner, "upper_bound", owner))
    symbol = owner.type.get(expression.name) if isinstance(owner, Instance) else None
    return symbol.node if symbol and isinstance(symbol.node, Var) else None


class Reassignment:
    """Adds `Any` to the target's declared type for the length of one assignment."""

    def __init__(self, scope: Scope, binding: Binding) -> None:
        self._scope = scope
        self._binding = binding
        self._restore: tuple[Var, Type] | None = None

    def begin(self, checker: Checker) -> None:
        target = self._binding.target
        variable = declaration_of(target)
        declared = variable.type if variable else None
        if not variable or not declared or isinstance(declared, (PartialType, AnyType)):
            return
        if not self._scope.is_reassignable(variable):
            return
        if variable in self._scope.open_variables or is_open(self._scope, self._binding.source):
            checker.narrow(target, checker.narrowed_type(target) or declared)
            self._restore = variable, declared
            variable.type = UnionType([erase(declared), ANY])

    def end(self, checker: Checker) -> None:
        if self._restore is None:
            return
        (variable, declared), self._restore = self._restore, None
        variable.type = declared
        target = self._binding.target
        assigned = checker.narrowed_type(target) or ANY
        if is_subtype(assigned, erase(declared)):
            return
        are_numbers = all(isinstance(TypeReader().read(t), Scalar) for t in (assigned, declared))
        checker.narrow(target, assigned if are_numbers else ANY)
        if isinstance(target, NameExpr) and self._scope.owner_of(variable) is self._scope:
            variable.type = assigned if are_numbers else ANY


def is_used_as_number(scope: Scope, iterated: Expression) -> bool:
    """Whether the items of a loop or an unpacking go anywhere that might expect an `int`."""
    parents = scope.usage.parents
    for variable in scope.usage.receivers_of_items(iterated):
        for name in scope.usage.reads[variable]:
            parent = parents.get(name)
            if not isinstance(parent, (MemberExpr, IndexExpr, ForStmt)) and not (
                isinstance(parent, CallExpr) and _takes_tensors(parent)
            ):
                return True
    return False


def _takes_tensors(call: CallExpr) -> bool:
    return called_name(call) in ("reveal_type", "assert_type", "print", "len")
