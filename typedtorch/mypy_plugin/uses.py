"""Gives an expression its dtype and rank where they can meet an annotation or are asked for.

Everywhere else mypy sees torch's plain types, which costs nothing and draws no new error.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Final

from mypy import nodes
from mypy.nodes import CallExpr, Context, Expression, FuncItem, MypyFile
from mypy.types import CallableType, Instance, Type

from typedtorch.analysis.facts.fact import Fact, Span
from typedtorch.analysis.run.verdicts import Verdict
from typedtorch.mypy_plugin.fact_types import Refiner
from typedtorch.mypy_plugin.internals import Checker, get_subexpressions
from typedtorch.mypy_plugin.statements import Statements, is_definition, items_of
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    MODULE,
    TENSOR,
    TypeBuilder,
    erase,
    has_markers,
    has_tensor,
    is_any,
    is_instance,
)
from typedtorch.mypy_plugin.variables import is_annotated, may_be, variable_of

_STEPS: Final = {CallExpr, nodes.OpExpr, nodes.MemberExpr, nodes.IndexExpr}
_USING: Final = {*_STEPS, nodes.RevealExpr, nodes.AssertTypeExpr}
# Some of these mistakes also conflict with torch's signatures.
_SHARED: Final = ("torch-dtype", "torch-rank", "torch-size", "torch-grad")


def span_of(node: Context) -> Span:
    return node.line, node.column, node.end_line or 0, node.end_column or 0


class Uses:
    def __init__(
        self, checker: Checker, types: TypeBuilder, facts: dict[Span, Fact], verdict: Verdict
    ) -> None:
        self._checker = checker
        self._types = types
        self._facts = facts
        # mypy is kept from reporting these mistakes a second time.
        self._failing = {place[1:] for code, place in verdict.failures if code in _SHARED}
        self._lines = {span[0] for span in (*facts, *self._failing)}
        self._conflicting_lines = {
            line
            for code, place in verdict.failures
            if not code.startswith("torch-")
            for line in range(place.line, place.end_line + 1)
        }

    def watch(self, code: MypyFile | FuncItem, statements: Statements) -> None:
        for node in [each for each in get_subexpressions(code) if type(each) in _USING]:
            if self._lines.isdisjoint(range(node.line, (node.end_line or node.line) + 1)):
                continue
            if isinstance(node, CallExpr):
                self._watch_call(node)
            elif isinstance(node, nodes.RevealExpr | nodes.AssertTypeExpr) and node.expr:
                for leaf, fact in self._facts_in(node.expr):
                    self._checker.rewrite(leaf, partial(self._refined, leaf, fact))
            elif isinstance(node, nodes.OpExpr):
                self._use(node.right, partial(self._is_generic_in_markers, node.left))
                self._excuse(node, node.left, node.right)
            elif isinstance(node, nodes.MemberExpr):
                self._excuse(node, node.expr)
            elif isinstance(node, nodes.IndexExpr):
                self._excuse(node, node.base)
        for function, value in statements.returned:
            self._use(value, partial(_returns_tensor, function))
        for target, source, how in statements.assignments:
            # In `x[i] = y` the target is `x`, which only starts where the failing step does.
            if any(span[:2] == span_of(target)[:2] for span in self._failing):
                self._checker.rewrite(source, lambda _: ANY)
            if how == "declared" or (how != "in" and not is_definition(target)):
                self._use(source, partial(self._is_declared_with_markers, target, how))

    def _watch_call(self, call: CallExpr) -> None:
        fact = self._facts.get(span_of(call))
        if fact and fact.kind in ("number", "array"):
            self._checker.rewrite(call, partial(self._at_use, call, fact, lambda: True))
        # torch's own ops have a marker only where the analysis applies a rule.
        is_op = getattr(call.callee, "fullname", "").startswith("torch.")
        for argument in () if is_op else call.args:
            self._use(argument, partial(self._takes_markers, call))
        method = [call.callee] if isinstance(call.callee, nodes.MemberExpr) else []
        self._excuse(call, *method, *call.args)

    def _excuse(self, step: Expression, *operands: Expression) -> None:
        for operand in operands if span_of(step) in self._failing else ():
            self._checker.rewrite(operand, lambda _: ANY)

    def _use(self, value: Expression, is_wanted: Callable[[], bool]) -> None:
        """A list is invariant, so only the items of one that is written out are refined."""
        for leaf, fact in self._facts_in(value):
            if fact.kind in ("tensor", "dtype", "tuple", "repeated"):
                self._checker.rewrite(leaf, partial(self._at_use, leaf, fact, is_wanted))

    def _facts_in(self, value: Expression) -> Iterator[tuple[Expression, Fact]]:
        return ((leaf, fact) for leaf in _leaves(value) if (fact := self._facts.get(span_of(leaf))))

    def _at_use(
        self, node: Expression, fact: Fact, is_wanted: Callable[[], bool], typ: Type
    ) -> Type:
        if node.line in self._conflicting_lines:
            return erase(typ)
        # Code may rely on `Any`, as when it returns a tuple for a list, or has ruled out None.
        is_left_open = is_any(typ) and (fact.kind != "tensor" or fact.is_optional)
        return typ if is_left_open or not is_wanted() else self._refined(node, fact, typ)

    def _refined(self, node: Expression, fact: Fact, typ: Type) -> Type:
        variable = variable_of(node) if isinstance(node, nodes.NameExpr) else None
        if variable and is_annotated(variable) and not variable.is_final:
            return typ
        is_parameter = bool(variable and variable.is_argument)
        return Refiner(self._types, self._checker.functions, is_parameter).refine(typ, fact)

    def _takes_markers(self, call: CallExpr) -> bool:
        callee = self._checker.type_of(call.callee)
        if isinstance(callee, Instance):
            method = "forward" if callee.type.has_base(MODULE) else "__call__"
            callee = self._checker.member_type(callee, method, call)
        receiver = self._checker.type_of(getattr(call.callee, "expr", call))
        return not may_be(receiver, TENSOR) and has_markers(callee)

    def _is_generic_in_markers(self, operand: Expression) -> bool:
        typ = self._checker.type_of(operand)
        return not is_instance(typ, TENSOR) and has_markers(typ)

    def _is_declared_with_markers(self, target: Expression, how: str) -> bool:
        variable = variable_of(target)
        if variable and not is_annotated(variable) and how not in ("grow", "merge"):
            return False
        return has_markers(variable.type if variable else self._checker.type_of(target))


def _returns_tensor(function: FuncItem | None) -> bool:
    if function is None or not isinstance(function.type, CallableType):
        return False
    result = function.type.ret_type
    return has_markers(result) or has_tensor(result)


def _leaves(value: Expression) -> list[Expression]:
    """The expressions that a display or a conditional expression is made of."""
    if isinstance(value, nodes.ConditionalExpr):
        return _leaves(value.if_expr) + _leaves(value.else_expr)
    return [leaf for item in items_of(value) for leaf in _leaves(item)] or [value]
