"""The hooks behind the probes."""

from __future__ import annotations

from typing import Final

from mypy.nodes import CallExpr, FuncItem, MypyFile
from mypy.plugin import FunctionContext
from mypy.types import Type, UninhabitedType

from typedtorch.mypy_plugin import flow
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.probes import starts_with
from typedtorch.mypy_plugin.reporting import CONFIG
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import imports

# The stubs show torch's plain signatures when mypy takes this name to be true.
STUB_SWITCH: Final = "TYPEDTORCH_PLUGIN"


def has_our_stubs(session: Session) -> bool:
    return session.types.find(f"torch.{STUB_SWITCH}") is not None


def prepare_module(session: Session, module: MypyFile) -> None:
    """Runs before the module is analyzed. Its entry probe will add all the other probes."""
    session.forget()
    if not module.is_stub:
        session.probes.add_entry(module.defs)


def enter(session: Session, ctx: FunctionContext) -> Type:
    checker = Checker(ctx.api)
    function = checker.outermost_function
    if not has_our_stubs(session):
        _report_foreign_stubs(session, checker.module, ctx)
        return ctx.default_return_type
    probes = session.probes
    if function is None:
        scope = session.enter_module(checker)
        probes.add_entries(flow.functions_to_enter(scope))
    else:
        # mypy checks a copy of the function for each value of a restricted TypeVar.
        copies: list[FuncItem] = [f for f in function.expanded if starts_with(f, ctx.context)]
        scope = session.enter_function(checker, copies[-1] if copies else function)
    scope.probes = probes.install(scope.node, flow.plan_probes(scope))
    # mypy's search for undefined names takes a call with no type to be one that never returns.
    for probe in scope.probes:
        checker.set_type(probe, ctx.default_return_type)
    return ctx.default_return_type


def step(session: Session, ctx: FunctionContext) -> Type:
    checker = Checker(ctx.api)
    if checker.is_unreachable:
        # What never returns is not reported as unreachable.
        return UninhabitedType()
    if isinstance(ctx.context, CallExpr):
        for action in session.scope(checker).probes.get(ctx.context, ()):
            action(checker)
    return ctx.default_return_type


def _report_foreign_stubs(session: Session, module: MypyFile, ctx: FunctionContext) -> None:
    torch = session.types.find_module("torch")
    statement = imports(module, "torch") or imports(module, "typedtorch")
    # Its names are empty until it is analyzed, which this module need not wait for.
    if torch and torch.names and statement:
        ctx.api.fail(
            f"Dtypes are not checked: torch's types come from {torch.path}, which is not "
            "typedtorch's torch-stubs. Uninstall any other torch stubs (pyrefly-torch-stubs, "
            "types-torch), then reinstall typedtorch with pip's --force-reinstall --no-deps",
            statement,
            code=CONFIG,
        )
