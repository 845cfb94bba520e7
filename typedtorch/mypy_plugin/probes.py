"""Invisible statements that give the plugin a hook where mypy has none.

mypy calls a plugin for calls, never for assignments. A probe is a call, added to the syntax tree
in memory, whose hook runs between two of the user's statements and sees the types at that point.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final

from mypy.nodes import (
    Block,
    CallExpr,
    ExpressionStmt,
    FuncItem,
    MypyFile,
    Statement,
    StrExpr,
    TempNode,
)
from mypy.semanal import is_trivial_body
from mypy.types import CallableType, Instance, NoneType

from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.syntax import SIMPLE_STATEMENTS, functions_of, inner_blocks

ENTER: Final = "typedtorch.<enter>"
STEP: Final = "typedtorch.<step>"

Action = Callable[[Checker], None]


class Plan:
    """What to do around which statements, and at the start of which blocks."""

    def __init__(self) -> None:
        self.before: dict[Statement, list[Action]] = defaultdict(list)
        self.after: dict[Statement, list[Action]] = defaultdict(list)
        self.opening: dict[Block, list[Action]] = defaultdict(list)


def _kind(statement: Statement) -> str | None:
    if isinstance(statement, ExpressionStmt) and isinstance(statement.expr, CallExpr):
        callee = statement.expr.callee
        if isinstance(callee, TempNode) and isinstance(callee.type, CallableType):
            return callee.type.name
    return None


def is_probe(statement: Statement) -> bool:
    return _kind(statement) is not None


def _entry_index(body: list[Statement]) -> int | None:
    return next((i for i, statement in enumerate(body[:2]) if _kind(statement) == ENTER), None)


def starts_with(function: FuncItem, probe: object) -> bool:
    return any(getattr(statement, "expr", None) is probe for statement in function.body.body[:2])


def body_of(node: FuncItem | MypyFile) -> list[Statement]:
    return node.defs if isinstance(node, MypyFile) else node.body.body


class Probes:
    def __init__(self, function_class: Instance) -> None:
        self._callees = {
            kind: TempNode(CallableType([], [], [], NoneType(), function_class, name=kind))
            for kind in (ENTER, STEP)
        }

    def make(self, kind: str, line: int) -> tuple[ExpressionStmt, CallExpr]:
        call = CallExpr(self._callees[kind], [], [], [])
        statement = ExpressionStmt(call)
        statement.line = statement.end_line = call.line = call.end_line = line
        return statement, call

    def add_entry(self, body: list[Statement]) -> None:
        if body and _entry_index(body) is None:
            first = body[0]
            has_docstring = isinstance(first, ExpressionStmt) and isinstance(first.expr, StrExpr)
            body.insert(int(has_docstring), self.make(ENTER, first.line)[0])

    def add_entries(self, functions: Iterable[FuncItem]) -> None:
        for function in functions:
            if not is_trivial_body(function.body):
                self.add_entry(function.body.body)

    def install(self, node: FuncItem | MypyFile, plan: Plan) -> dict[CallExpr, list[Action]]:
        """Replaces the steps in a body whose entry probe is being checked right now."""
        body = body_of(node)
        entry = _entry_index(body)
        assert entry is not None
        weaver = _Weaver(self, node, plan)
        opening = plan.opening.get(node.body, []) if isinstance(node, FuncItem) else []
        # In place and behind the entry, because mypy is iterating over this very list.
        body[entry + 1 :] = weaver.weave(body[entry + 1 :], opening)
        return weaver.actions


class _Weaver:
    def __init__(self, probes: Probes, node: FuncItem | MypyFile, plan: Plan) -> None:
        self._probes = probes
        self._node = node
        self._plan = plan
        self.actions: dict[CallExpr, list[Action]] = {}

    def weave(self, body: list[Statement], opening: list[Action]) -> list[Statement]:
        plan = self._plan
        woven: list[Statement] = []
        todo, line = opening, self._node.line
        for statement in body:
            if not isinstance(statement, SIMPLE_STATEMENTS):
                for block in self._blocks_of(statement):
                    block.body = self.weave(block.body, plan.opening.get(block, []))
            elif is_probe(statement):
                continue
            if todo or statement in plan.before:
                woven.append(self._step(todo + plan.before[statement], statement.line))
            woven.append(statement)
            todo, line = plan.after.get(statement, []), statement.end_line or statement.line
        return [*woven, self._step(todo, line)] if todo else woven

    def _step(self, todo: list[Action], line: int) -> Statement:
        statement, call = self._probes.make(STEP, line)
        self.actions[call] = todo
        return statement

    def _blocks_of(self, statement: Statement) -> list[Block]:
        # The functions of a module have entry probes of their own.
        nested = functions_of(statement) if isinstance(self._node, FuncItem) else []
        return inner_blocks(statement) + [f.body for f in nested if not is_trivial_body(f.body)]
