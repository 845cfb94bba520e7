"""Where a known dtype or rank stops being reliable: at a test of it, or a change in place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from mypy.nodes import (
    AssertStmt,
    CallExpr,
    ComparisonExpr,
    ConditionalExpr,
    Expression,
    FuncDef,
    IfStmt,
    MatchStmt,
    MemberExpr,
    NameExpr,
    OpExpr,
    TupleExpr,
    UnaryExpr,
    WhileStmt,
)

from typedtorch.dtypes import ALIASES, MARKERS
from typedtorch.mypy_plugin.aliases import Aliases
from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.syntax import (
    argument,
    called_name,
    receiver_of,
    targets_of,
)
from typedtorch.mypy_plugin.usage import Usage

_DTYPE_TESTS: Final = frozenset(
    {"is_floating_point", "is_complex", "is_signed", "is_quantized", "has_dtype"}
)
_DTYPE_READS: Final = _DTYPE_TESTS | {"dtype", "type", "element_size", "itemsize"}
_RANK_READS: Final = frozenset({"dim", "ndim", "ndimension", "shape", "size", "numel", "nelement"})
_TESTED_NAMES: Final = _DTYPE_READS.union(_RANK_READS, MARKERS, ALIASES)
_TESTED_FUNCTIONS: Final = _DTYPE_TESTS.union(MARKERS)
_RESHAPING: Final = frozenset(
    {"unsqueeze_", "squeeze_", "resize_", "resize_as_", "as_strided_", "set_"}
)


@dataclass(frozen=True, slots=True)
class Doubt:
    subject: Expression
    cause: Expression
    dtype: bool
    rank: bool

    @property
    def line(self) -> int:
        return self.cause.line


def lines_that_may_test(usage: Usage) -> list[int]:
    """A quick look, which spares most functions `find_tests`."""
    members = [member for member in usage.all(MemberExpr) if member.name in _TESTED_NAMES]
    names = [name for name in usage.all(NameExpr) if name.name in _TESTED_FUNCTIONS]
    checks = [c for c in usage.calls_of(["isinstance"]) if c.args and _names_a_dtype(c.args[-1])]
    return sorted(expression.line for expression in (*members, *names, *checks))


def find_tests(bindings: Bindings, usage: Usage) -> list[Doubt]:
    """Tests such as `x.dim() == 2`: the code behind one may be meant for other tensors."""
    conditions: list[Expression] = [test.cond for test in usage.all(ConditionalExpr)]
    conditions += usage.all(ComparisonExpr)
    for member in usage.all(MemberExpr):
        if member.name in _DTYPE_TESTS:
            call = usage.parents.get(member)
            is_called = isinstance(call, CallExpr) and call.callee is member
            conditions.append(call if isinstance(call, CallExpr) and is_called else member)
    if bindings.is_of_module:
        conditions = [test for test in conditions if not bindings.function_at(test.line)]
    for statement in bindings.statements:
        if isinstance(statement, IfStmt):
            conditions += statement.expr
        elif isinstance(statement, (WhileStmt, AssertStmt)):
            conditions.append(statement.expr)
        elif isinstance(statement, MatchStmt):
            conditions.append(statement.subject)
    tests = (
        Doubt(subject, condition, dtype=is_dtype, rank=not is_dtype)
        for condition in conditions
        for subject, is_dtype in _inspected(condition, bindings)
    )
    return list(dict.fromkeys(tests))


def _inspected(
    test: Expression, bindings: Bindings, hops: int = 2
) -> Iterator[tuple[Expression, bool]]:
    """Each tensor whose dtype (True) or rank (False) decides the value of `test`."""
    parts: list[Expression] = []
    if isinstance(test, ComparisonExpr):
        parts = test.operands
        if any(_is_dtype_constant(item) for part in parts for item in targets_of(part)):
            yield from ((part, True) for part in parts if not _is_dtype_constant(part))
    elif isinstance(test, OpExpr):
        parts = [test.left, test.right]
    elif isinstance(test, UnaryExpr):
        parts = [test.expr]
    elif isinstance(test, TupleExpr):
        parts = test.items
    elif isinstance(test, NameExpr):
        binding = bindings.reaching(test) if hops else None
        if binding and binding.value:
            yield from _inspected(binding.value, bindings, hops - 1)
    elif isinstance(test, MemberExpr):
        if test.name in _DTYPE_READS or test.name in _RANK_READS:
            yield test.expr, test.name in _DTYPE_READS
            parts = [test.expr]
    elif isinstance(test, CallExpr):
        name, receiver = called_name(test), receiver_of(test)
        if receiver and not test.args:
            parts = [test.callee]
        elif test.args and not receiver:
            if name in _DTYPE_TESTS or (name == "isinstance" and _names_a_dtype(test.args[-1])):
                yield test.args[0], True
            # A helper such as `is_low_precision(x.dtype)`, or `len(x.shape)`.
            parts = [part for part in test.args if not isinstance(part, NameExpr) or name == "len"]
    for part in parts:
        yield from _inspected(part, bindings, hops)


def _is_dtype_constant(expression: Expression) -> bool:
    module, _, name = getattr(expression, "fullname", "").rpartition(".")
    return module in ("torch", "torch._C") and (name in MARKERS or name in ALIASES)


def _names_a_dtype(classes: Expression) -> bool:
    names = (getattr(item, "name", "") for item in targets_of(classes))
    return any(name.endswith("Tensor") and name != "Tensor" for name in names)


def find_changes(bindings: Bindings, usage: Usage, helpers: frozenset[str]) -> list[Doubt]:
    """In-place changes of rank or dtype. `helpers` are functions that change their arguments."""
    changes = [
        Doubt(binding.target.expr, binding.target, dtype=True, rank=True)
        for binding in bindings.of_attribute.get("data", [])
        if isinstance(binding.target, MemberExpr)
    ]
    for call in usage.calls_of(_RESHAPING):
        subject = receiver_of(call) or next(iter(call.args), call)
        changes.append(Doubt(subject, call, dtype=False, rank=True))
    for call in usage.calls_of(helpers | {"swap_tensors"}):
        changes += [Doubt(item, call, dtype=True, rank=True) for item in call.args]
    for call in usage.all(CallExpr):
        if "out" in call.arg_names and (out := argument(call, "out")):
            changes += [Doubt(item, call, dtype=False, rank=True) for item in targets_of(out)]
    return changes


def find_changing_helpers(bindings: Bindings, usage: Usage, aliases: Aliases) -> frozenset[str]:
    helpers = set()
    for change in find_changes(bindings, usage, frozenset()):
        function = bindings.function_at(change.line)
        changed = aliases.of(change.subject)
        if isinstance(function, FuncDef) and any(a.variable in changed for a in function.arguments):
            helpers.add(function.name)
    return frozenset(helpers)
