"""Values that torch's own types leave as `Any`, such as `model(x)` and `x.item()`.

Code may rely on that: `total = 0; total += loss_fn(a, b)` passes under stock mypy. Giving such
a value its true type must not turn that into an error.
"""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    CallExpr,
    Expression,
    FuncBase,
    IndexExpr,
    MemberExpr,
    NameExpr,
    RefExpr,
    TypeInfo,
    Var,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, Type, UnionType, get_proper_type
from mypy.typevars import fill_typevars_with_any

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import (
    called_class,
    called_name,
)
from typedtorch.mypy_plugin.tensor_types import (
    DATA_LOADER,
    MODULE,
    TENSOR,
)

_OPEN_METHODS: Final = frozenset(
    {"item", "tolist", "numpy", "norm", "split", "unflatten", "unique", "unique_consecutive"}
    | {"stft", "istft", "cfloat", "cdouble", "sample", "rsample"}
)
_TAKES_ANYTHING: Final = ("reveal_type", "assert_type", "print", "len")
_OPEN_CLASSES: Final = (TENSOR, "torch.distributions.distribution.Distribution")
_OPEN_FUNCTIONS: Final = (
    "torch.functional.",
    "torch.linalg.",
    "torch.fft.",
    "torch.special.",
    DATA_LOADER,
)


def is_open(scope: Scope, checker: Checker, source: Expression | None) -> bool:
    """Whether the expression has an open value in it. It need not have been checked yet."""
    if source is None:
        return False
    if source in scope.iterated:
        return True
    open_variables = scope.open_variables
    for part in get_subexpressions(source):
        if type(part) is NameExpr:
            if part.node in open_variables:
                return True
        elif type(part) is CallExpr and _is_open_call(checker, part):
            return True
    return False


def _is_open_call(checker: Checker, call: CallExpr) -> bool:
    callee = call.callee
    if isinstance(callee, RefExpr) and callee.fullname.startswith(_OPEN_FUNCTIONS):
        return True
    if isinstance(callee, RefExpr) and isinstance(callee.node, (FuncBase, TypeInfo)):
        return False
    if isinstance(callee, MemberExpr) and callee.name in _OPEN_METHODS:
        receiver = checker.type_of(callee.expr) or _declared_type(callee.expr)
        return callee.name != "split" if receiver is None else _has_base(receiver, _OPEN_CLASSES)
    return _has_base(checker.type_of(callee) or _declared_type(callee), (MODULE,))


def _has_base(typ: Type | None, bases: tuple[str, ...]) -> bool:
    typ = get_proper_type(typ)
    if isinstance(typ, UnionType):
        return any(_has_base(item, bases) for item in typ.items)
    return isinstance(typ, Instance) and any(map(typ.type.has_base, bases))


def _declared_type(expression: Expression) -> Type | None:
    if cls := called_class(expression):
        return fill_typevars_with_any(cls)
    if isinstance(expression, IndexExpr):
        container = get_proper_type(_declared_type(expression.base))
        return container.args[-1] if isinstance(container, Instance) and container.args else None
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


def is_used_as_number(scope: Scope, iterated: Expression) -> bool:
    """Whether the items of a loop or an unpacking go anywhere that might expect an `int`."""
    parents = scope.usage.parents
    for variable in scope.usage.receivers_of_items(iterated):
        for name in scope.usage.reads[variable]:
            parent = parents.get(name)
            if isinstance(parent, CallExpr):
                if called_name(parent) not in _TAKES_ANYTHING:
                    return True
            elif parent is None:
                return True
    return False
