"""Applies a rule to one call: reads the arguments, reports the problem and types the result."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

from mypy.nodes import Context
from mypy.plugin import CheckerPluginInterface
from mypy.types import Type, TypeVarType, UnionType

from typedtorch.dtypes import ALL, DTypes
from typedtorch.mypy_plugin.expression_reader import ExpressionReader
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.merging import merge
from typedtorch.mypy_plugin.reporting import give_verdict
from typedtorch.mypy_plugin.results import Path, ResultWriter, at
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.tensor_types import ANY, OF_FILLED_LISTS
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import UNKNOWN, Call, Outcome, TensorValue, Value

ReadCall = Callable[[ExpressionReader], Call]
Rule = Callable[[Call], Outcome]


def raises(outcome: Outcome) -> bool:
    return outcome.problem is not None and outcome.problem.code != "torch-lossy"


class Judgement:
    def __init__(
        self,
        session: Session,
        api: CheckerPluginInterface,
        context: Context,
        read_call: ReadCall,
        rule: Rule,
        key: Hashable = None,
    ) -> None:
        self.checker = Checker(api)
        self.scope = session.scope(self.checker)
        self._types = session.types
        self._read_call = read_call
        self._rule = rule
        self._states = self.scope.states(context.line)
        self._operands = TypeReader()
        outcome = self._apply(self._operands)
        give_verdict(self.scope, self.checker, context, outcome.problem, key)
        self.result: Value = UNKNOWN if raises(outcome) else outcome.result
        self._depends_on_list = False
        if self._operands.saw_list:
            self._allow_for_empty_list()

    def _allow_for_empty_list(self) -> None:
        default = frozenset(state.default_dtype for state in self._states)
        outcome = self._apply(TypeReader(if_empty=default))
        filled = self.result
        if raises(outcome):
            return
        self.result = either = merge([filled, outcome.result])
        if not isinstance(filled, TensorValue) or not isinstance(either, TensorValue):
            return
        if filled.dtypes in OF_FILLED_LISTS:
            self._depends_on_list = either.dtypes != filled.dtypes
            self.result = TensorValue(filled.dtypes, of_rank(either.rank))

    def _apply(self, operands: TypeReader) -> Outcome:
        outcome = self._apply_in_each_state(operands)
        is_of_size = outcome.problem and outcome.problem.code == "torch-size"
        return Outcome() if is_of_size else outcome

    def _apply_in_each_state(self, operands: TypeReader) -> Outcome:
        call = self._read_call(ExpressionReader(self.scope, self.checker, operands))
        if len(self._states) == 1 and call.state is self._states[0]:
            return self._rule(call)
        outcomes = [self._rule(replace(call, state=state)) for state in self._states]
        running = [outcome for outcome in outcomes if not raises(outcome)]
        if not running:
            return outcomes[0]
        is_lossy = all(outcome.problem for outcome in running)
        return Outcome(merge(o.result for o in running), running[0].problem if is_lossy else None)

    def result_type(self, declared: Type) -> Type:
        return ResultWriter(self._types, self._marker).write(self.result, declared)

    def _marker(self, dtypes: DTypes | None, path: Path) -> Type:
        """Gives a user's TypeVar, union or family back where the op preserves it."""
        if self._depends_on_list:
            return UnionType([self._types.marker(dtypes), ANY])
        for marker, members in self._operands.declared.items():
            if dtypes and len(dtypes) == 1:
                break
            if isinstance(marker, (TypeVarType, UnionType)):
                followed = self._follow(marker, members or ALL, dtypes, path)
                if followed is not None:
                    return followed
            elif dtypes and members and dtypes <= members and self._is_certain():
                return marker
        return self._types.marker(dtypes)

    def _is_certain(self) -> bool:
        return not self._operands.saw_uncertain and not self._states[0].autocast

    def _follow(
        self, marker: Type, members: DTypes, whole: DTypes | None, path: Path
    ) -> Type | None:
        results: dict[str, DTypes | None] = {}
        for member in sorted(members):
            outcome = self._apply(TypeReader({marker: frozenset({member})}))
            if not raises(outcome):
                results[member] = getattr(at(outcome.result, path), "dtypes", None)
        if isinstance(marker, TypeVarType):
            # A rule may know nothing of a rare dtype, which is no reason to lose the TypeVar.
            known = {member: result for member, result in results.items() if result}
            if "float32" in results and "float32" not in known:
                return ANY
            if known and all(result == {member} for member, result in known.items()):
                return marker
            return ANY if all(member in result for member, result in known.items()) else None
        exact = [result for result in results.values() if result and len(result) == 1]
        if len(exact) < len(results) or whole != frozenset().union(*exact):
            return None
        if whole == members:
            return marker
        return UnionType.make_union([self._types.marker(result) for result in dict.fromkeys(exact)])
