"""Traces a module, dataset or distribution back to the constructor call that made it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final

from mypy.nodes import (
    CallExpr,
    Expression,
    ExpressionStmt,
    MemberExpr,
    NameExpr,
    ReturnStmt,
    TypeInfo,
    Var,
)
from mypy.types import Instance, get_proper_type

from typedtorch.dtypes import DTypes
from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.expression_reader import ExpressionReader, arguments_of
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.module_classes import is_made_in_several_ways
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import (
    called_class,
    called_fullname,
    called_name,
    is_self,
    receiver_of,
    start,
    variable_of,
)
from typedtorch.rules.values import DEVICE, DTypeValue, Scalar, TensorValue, Text

_MAX_HOPS: Final = 12
_MAX_USES: Final = 100
_CASTS: Final = {"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16"}
_RETURNS_SELF: Final = frozenset(
    {"eval", "train", "cpu", "cuda", "xpu", "requires_grad_", "share_memory", "to", *_CASTS}
)
_HARMLESS: Final = frozenset(
    {"forward", "parameters", "state_dict", "zero_grad", "training", "reset_parameters"}
    | {"in_features", "out_features", "weight", "bias"}
)


@dataclass(frozen=True, slots=True)
class Origin:
    constructor: CallExpr
    cls: TypeInfo
    cast_to: DTypes | None = None
    # Whether code that cannot be seen from here may have converted it.
    is_exposed: bool = False
    is_restructured: bool = False


class Tracer:
    def __init__(self, scope: Scope, checker: Checker) -> None:
        self._scope = scope
        self._checker = checker

    def origin(self, expression: Expression, hops: int = _MAX_HOPS) -> Origin | None:
        if hops == 0:
            return None
        if isinstance(expression, NameExpr):
            return self._of_variable(expression, hops)
        if isinstance(expression, MemberExpr):
            return self._of_attribute(expression, hops)
        if not isinstance(expression, CallExpr):
            return None
        if cls := called_class(expression):
            return Origin(expression, cls)
        if called_fullname(expression) == "torch.compile" and expression.args:
            return self.origin(expression.args[0], hops - 1)
        receiver = receiver_of(expression)
        if receiver is None or called_name(expression) not in _RETURNS_SELF:
            return None
        origin = self.origin(receiver, hops - 1)
        if origin is None or not self._converts(expression):
            return origin
        dtypes = self._target_dtypes(expression)
        return replace(origin, cast_to=dtypes, is_exposed=origin.is_exposed or not dtypes)

    def may_be_other_than(self, expression: Expression, cls: TypeInfo) -> bool:
        """Whether the name is given objects of several classes, of which mypy keeps the first."""
        stores: list[Binding] = []
        if isinstance(expression, MemberExpr):
            stores, owner = self._stores_of(expression), self._class_of(expression.expr)
            if not stores and owner:  # it is set in another file
                return is_made_in_several_ways(owner, expression.name)
        elif (variable := variable_of(expression)) and variable.is_inferred:
            stores = self._scope.owner_of(variable).bindings.of_variable.get(variable, [])
        is_narrowed = isinstance(expression, NameExpr) and self._checker.narrowed_type(expression)
        if len(stores) <= 1 or is_narrowed:
            return False
        classes = (called_class(store.value) for store in stores)
        return any(other and not other.has_base(cls.fullname) for other in classes)

    def _stores_of(self, member: MemberExpr) -> list[Binding]:
        module, owner = self._scope.module, self._class_of(member.expr)
        if (key := (member.name, owner)) not in module.stores_by_class:
            stores = module.bindings.of_attribute.get(member.name, [])
            module.stores_by_class[key] = [s for s in stores if owner and _may_be_of(s, owner)]
        return module.stores_by_class[key]

    def _class_of(self, expression: Expression) -> TypeInfo | None:
        typ = self._checker.type_of(expression)
        typ = get_proper_type(getattr(typ, "upper_bound", typ))
        return typ.type if isinstance(typ, Instance) else None

    def _converts(self, call: CallExpr) -> bool:
        if called_name(call) != "to":
            return called_name(call) in _CASTS
        reader = ExpressionReader(self._scope, self._checker)
        return not all(
            name in ("device", "non_blocking", "memory_format")
            or (value := reader.read(expression)) == DEVICE
            or isinstance(value, (Text, Scalar))
            for expression, _, name in arguments_of(call)
        )

    def _target_dtypes(self, call: CallExpr) -> DTypes | None:
        if cast := _CASTS.get(called_name(call)):
            return frozenset({cast})
        reader = ExpressionReader(self._scope, self._checker)
        values = map(reader.read, call.args)
        return next((v.dtypes for v in values if isinstance(v, (DTypeValue, TensorValue))), None)

    def _of_variable(self, name: NameExpr, hops: int) -> Origin | None:
        variable = variable_of(name)
        if variable is None:
            return None
        owner = self._scope.owner_of(variable)
        binding = owner.bindings.reaching(name)
        origin = self.origin(binding.value, hops - 1) if binding and binding.value else None
        if origin is None or binding is None:
            return None
        if len(owner.usage.uses_other_than_calls(variable)) > _MAX_USES:
            return replace(origin, is_exposed=True, is_restructured=True)
        for use in self._uses_before(owner, variable, binding, name):
            dtypes = self._cast_by(owner, use, binding) if start(use) < start(name) else None
            if dtypes and owner.bindings.function_at(name.line) is binding.place.function:
                origin = replace(origin, cast_to=dtypes)
            else:
                origin = self._after_use(owner, use, origin)
        return origin

    def _cast_by(self, owner: Scope, use: Expression, binding: Binding) -> DTypes | None:
        """The dtype after a statement such as `model.double()` in the block of the binding."""
        parents = owner.usage.parents
        method = parents.get(use)
        call = parents.get(method) if isinstance(method, MemberExpr) else None
        if not isinstance(call, CallExpr) or called_name(call) not in _RETURNS_SELF:
            return None
        statement = parents.get(call)
        is_certain = (
            isinstance(statement, ExpressionStmt)
            and owner.bindings.places[statement] is binding.place
        )
        return self._target_dtypes(call) if is_certain else None

    def _uses_before(
        self, owner: Scope, variable: Var, binding: Binding, name: NameExpr
    ) -> list[NameExpr]:
        """The other uses of the variable that may run between its binding and this one."""
        uses = owner.usage.uses_other_than_calls(variable)
        function = binding.place.function
        if not uses or owner.bindings.function_at(name.line) is not function:
            return uses
        limit = owner.bindings.end_of_loop_around(name.line)
        return [
            use
            for use in uses
            if use is not name
            and (
                owner.bindings.function_at(use.line) is not function
                or (
                    start(use) >= binding.position
                    and (start(use) < start(name) or use.line <= limit)
                )
            )
        ]

    def _after_use(self, owner: Scope, use: Expression, origin: Origin) -> Origin:
        parents = owner.usage.parents
        parent = parents.get(use)
        if isinstance(parent, CallExpr) and parent.callee is use:
            return origin
        if isinstance(parent, (ExpressionStmt, ReturnStmt)):
            return origin
        if isinstance(parent, CallExpr) and called_fullname(parent) == "builtins.print":
            return origin
        if isinstance(parent, MemberExpr):
            call = parents.get(parent)
            if parent.name in _RETURNS_SELF and isinstance(call, CallExpr):
                if not self._converts(call):
                    return self._after_use(owner, call, origin)
            elif parent.name in _HARMLESS and not self._is_stored_to(owner, parent):
                return origin
        return replace(
            origin,
            is_exposed=True,
            is_restructured=origin.is_restructured or use in owner.usage.restructured,
        )

    def _is_stored_to(self, owner: Scope, member: MemberExpr) -> bool:
        if member.name == "parameters" and owner.bindings.of_attribute.get("data"):
            return True
        parent = owner.usage.parents.get(member)
        return member in owner.bindings.stores or (
            isinstance(parent, MemberExpr) and parent in owner.bindings.stores
        )

    def _of_attribute(self, member: MemberExpr, hops: int) -> Origin | None:
        module = self._scope.module
        stores = self._stores_of(member)
        if len(stores) != 1 or stores[0].value is None or not _is_on_self(stores[0]):
            return None
        value = stores[0].value
        # The names in another function's expression mean nothing in this scope.
        origin = self.origin(value, hops - 1) if isinstance(value, CallExpr) else None
        if origin is None:
            return None
        is_restructured = member.name in module.usage.restructured_attributes
        return replace(origin, is_exposed=True, is_restructured=is_restructured)


def _is_on_self(store: Binding) -> bool:
    return isinstance(store.target, MemberExpr) and is_self(store.target.expr)


def _may_be_of(store: Binding, cls: TypeInfo) -> bool:
    home = store.place.enclosing_class
    return not (home and _is_on_self(store)) or home in cls.mro or cls in home.mro
