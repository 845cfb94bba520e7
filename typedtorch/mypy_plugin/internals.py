"""Every use of mypy's checker and analyzer beyond the documented plugin API."""

from __future__ import annotations

import gc
from collections.abc import Callable, Hashable
from functools import cache
from typing import TYPE_CHECKING, TypeVar, cast

from mypy.checker_state import checker_state
from mypy.checkexpr import has_uninhabited_component
from mypy.checkmember import analyze_member_access
from mypy.errorcodes import ErrorCode
from mypy.errors import ErrorInfo
from mypy.nodes import Context, Expression, FuncItem, LambdaExpr, MypyFile, NameExpr, Var
from mypy.options import Options
from mypy.plugin import CheckerPluginInterface, TypeAnalyzerPluginInterface
from mypy.types import Instance, ProperType, Type, get_proper_type

if TYPE_CHECKING:
    from mypy.checker import TypeChecker
    from mypy.typeanal import TypeAnalyser

_Key = TypeVar("_Key", bound=Hashable)
_Found = TypeVar("_Found")


def cached_unless(is_daemon: bool, find: Callable[[_Key], _Found]) -> Callable[[_Key], _Found]:
    """Only the daemon sees a class change after it was analyzed."""
    return find if is_daemon else cache(find)


def age_objects() -> None:
    """Spares the collector a walk through trees and types that are going to stay.

    mypy does the same once, after parsing.
    """
    gc.freeze()
    gc.unfreeze()


def set_always_true(options: Options, name: str) -> None:
    if name not in options.always_true:
        # A new list, because the daemon restarts when its snapshot of the old one changes.
        options.always_true = [*options.always_true, name]
        options._per_module_cache = None


def module_being_analyzed(api: TypeAnalyzerPluginInterface) -> Callable[[], MypyFile | None]:
    """One analyzer serves a whole build, so the result stays valid outside the hook."""
    analyzer = cast("TypeAnalyser", api).api
    return lambda: None if is_checking() else getattr(analyzer, "cur_mod_node", None)


def is_checking() -> bool:
    """Types are also analyzed during checking, when a value is expected to be a `TypeForm`."""
    return checker_state.type_checker is not None


def is_whole_alias_target(api: TypeAnalyzerPluginInterface) -> bool:
    """Whether the type being analyzed is all of the right side of `Name = ...`."""
    analyzer = cast("TypeAnalyser", api)
    return analyzer.defining_alias and analyzer.nesting_level == 0


def name_of(variable: Var) -> NameExpr:
    name = NameExpr(variable.name)
    name.node = variable
    return name


class Checker:
    """The state of mypy's type checker at the moment of a hook."""

    __slots__ = ("_checker",)

    def __init__(self, api: CheckerPluginInterface) -> None:
        self._checker = cast("TypeChecker", api)

    @property
    def module(self) -> MypyFile:
        return self._checker.tree

    @property
    def outermost_function(self) -> FuncItem | None:
        return self._checker.scope.top_level_function()

    @property
    def is_unreachable(self) -> bool:
        return self._checker.binder.is_unreachable()

    @property
    def is_provisional(self) -> bool:
        """Whether some types are missing, so that mypy will check this function again."""
        return self._checker.current_node_deferred

    @property
    def expected_type(self) -> ProperType | None:
        return get_proper_type(self._checker.type_context[-1])

    def type_of(self, expression: Expression) -> ProperType | None:
        """The type that mypy last inferred. Unlike the documented way, it checks nothing again."""
        return get_proper_type(self._checker.lookup_type_or_none(expression))

    def peek_type(self, expression: Expression) -> ProperType | None:
        """The type of an argument that mypy has yet to check. Lambdas need their context."""
        if isinstance(expression, LambdaExpr):
            return None
        with self._checker.msg.filter_errors():
            return get_proper_type(self._checker.get_expression_type(expression))

    def narrowed_type(self, expression: Expression) -> Type | None:
        binder = self._checker.binder
        return binder.get(expression) if binder.can_put_directly(expression) else None

    def narrow(self, expression: Expression, narrowed: Type) -> None:
        self._checker.binder.put(expression, narrowed)

    def set_type(self, expression: Expression, typ: Type) -> None:
        self._checker.store_type(expression, typ)

    def assign(self, target: Expression, assigned: Type, declared: Type) -> None:
        self._checker.binder.assign_type(target, assigned, declared)

    def pin_type(self, expression: Expression) -> None:
        """Checks an expression now, and has mypy use that type when it gets there."""
        inferred = self._checker.get_expression_type(expression)
        # Something like `[]` needs the type of its target.
        if not has_uninhabited_component(inferred):
            self._checker.expr_checker.type_overrides[expression] = inferred

    def unpin_type(self, expression: Expression) -> None:
        self._checker.expr_checker.type_overrides.pop(expression, None)

    def member_type(self, owner: Instance, name: str, context: Context) -> ProperType:
        with self._checker.msg.filter_errors():
            member = analyze_member_access(
                name,
                owner,
                context,
                is_lvalue=False,
                is_super=False,
                is_operator=False,
                original_type=owner,
                chk=self._checker,
                in_literal_context=False,
            )
        return get_proper_type(member)

    def report(self, message: str, context: Context, code: ErrorCode) -> ErrorInfo | None:
        """Reports past mypy's filters, which take any error to mean that an overload is unfit."""
        errors = self._checker.errors
        watchers, errors._watchers = errors._watchers, []
        try:
            return self._checker.fail(message, context, code=code)
        finally:
            errors._watchers = watchers

    def withdraw(self, error: ErrorInfo) -> None:
        errors = self._checker.errors
        reported = errors.error_info_map.get(errors.file, [])
        if error in reported:
            reported.remove(error)
            if not reported:
                del errors.error_info_map[errors.file]
