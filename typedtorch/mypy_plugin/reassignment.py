"""What has to happen around a statement that assigns to an existing variable."""

from __future__ import annotations

from mypy.nodes import Expression, NameExpr, Var
from mypy.server.subexpr import get_subexpressions
from mypy.subtypes import is_subtype
from mypy.types import AnyType, PartialType, Type, UnionType, get_proper_type, is_named_instance

from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.numpy_types import NDARRAY
from typedtorch.mypy_plugin.open_values import declaration_of, is_open
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import variable_of
from typedtorch.mypy_plugin.tensor_types import ANY, erase, is_tensor, says_something
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.values import Items, Scalar


class Reassignment:
    """Lets an open value be assigned, or assigned over, and drops a type that has gone stale."""

    def __init__(self, scope: Scope, binding: Binding) -> None:
        self._scope = scope
        self._binding = binding
        self._widened: tuple[Var, Type] | None = None
        self._is_unchecked = False
        self._before: Type | None = None

    def begin(self, checker: Checker) -> None:
        scope, target = self._scope, self._binding.target
        variable = declaration_of(target)
        declared = variable.type if variable else None
        if not variable or not declared or isinstance(declared, (PartialType, AnyType)):
            return
        if not scope.is_reassignable(variable):
            return
        current = checker.narrowed_type(target) or declared
        if variable in scope.open_variables or is_open(scope, checker, self._binding.source):
            checker.narrow(target, current)
            self._widened = variable, erase(declared)
            # The union gives the value its context, but has mypy check it twice.
            self._is_unchecked = self._binding.value is not None and is_tensor(declared)
            variable.type = ANY if self._is_unchecked else UnionType([erase(declared), ANY])
        elif isinstance(target, NameExpr) and says_something(current):
            checker.narrow(target, current)
            self._before = current
            # It may have been bound where there is no probe, as by `:=` or `case`.
            variable.type = erase(declared)

    def end(self, checker: Checker) -> None:
        widened, before, self._widened, self._before = self._widened, self._before, None, None
        target = self._binding.target
        source = self._binding.source if self._binding.is_augmented else None
        if widened:
            self._restore(checker, *widened)
        elif before and source and is_named_instance(checker.type_of(source) or ANY, NDARRAY):
            # With an array, `x += a` is `x = x + a`.
            checker.narrow(target, erase(before))
        elif before and checker.narrowed_type(target) is before:
            # mypy refused the assignment, unless it was an operation in place.
            is_in_place = not isinstance(TypeReader().read(before), Items)
            if not (self._binding.is_augmented and is_in_place):
                checker.narrow(target, erase(before))

    def _restore(self, checker: Checker, variable: Var, declared: Type) -> None:
        variable.type = declared
        target, value = self._binding.target, self._binding.value
        found = checker.narrowed_type(target)
        if self._is_unchecked and value:
            found = checker.type_of(value)
            checker.set_type(target, declared)
        assigned = get_proper_type(found) or ANY
        if is_subtype(assigned, declared):
            if self._is_unchecked or isinstance(assigned, AnyType):
                checker.assign(target, assigned, declared)
        else:
            are_numbers = all(
                isinstance(TypeReader().read(t), Scalar) for t in (assigned, declared)
            )
            widest = assigned if are_numbers else ANY
            checker.narrow(target, widest)
            if isinstance(target, NameExpr) and self._scope.owner_of(variable) is self._scope:
                variable.type = widest


class Swap:
    """In `a, b = b, a`, mypy would read the second `a` after it has assigned the first."""

    def __init__(self, bindings: list[Binding]) -> None:
        self.late_values: list[Expression] = []
        assigned: set[Var | None] = set()
        for binding in bindings:
            read = get_subexpressions(binding.value) if binding.value and assigned else []
            if binding.value and any(variable_of(part) in assigned for part in read):
                self.late_values.append(binding.value)
            assigned |= {variable_of(binding.target)} - {None}

    def begin(self, checker: Checker) -> None:
        for value in self.late_values:
            checker.pin_type(value)

    def end(self, checker: Checker) -> None:
        for value in self.late_values:
            checker.unpin_type(value)
