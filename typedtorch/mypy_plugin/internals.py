"""Every use of mypy beyond its plugin API. Whatever is changed belongs to the module in hand.

The API has no hook for a module, for a name or for an assignment. So a probe, which is a call that
the program does not have, is put at the start of each module. Its hook gets the checker, reports
the module's findings, and asks to be called for the expressions that it wants to type.
"""

import gc
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final, cast

from mypy import nodes
from mypy.argmap import map_actuals_to_formals as map_actuals_to_formals
from mypy.build import PRI_MED as PRI_MED
from mypy.build import BuildManager, is_silent_import_module
from mypy.checker import TypeChecker
from mypy.checkmember import analyze_member_access
from mypy.erasetype import erase_typevars as erase_typevars
from mypy.errorcodes import ErrorCode
from mypy.messages import collect_all_named_types as collect_all_named_types
from mypy.modulefinder import BuildSource
from mypy.nodes import Context, Expression, FuncItem, MypyFile, Statement, TempNode, Var
from mypy.options import Options
from mypy.plugin import CheckerPluginInterface, Plugin, TypeAnalyzerPluginInterface
from mypy.semanal import is_trivial_body
from mypy.server.subexpr import get_subexpressions as get_subexpressions
from mypy.subtypes import is_subtype as is_subtype
from mypy.typeanal import TypeAnalyser
from mypy.typeops import tuple_fallback as tuple_fallback
from mypy.types import CallableType, NoneType, ProperType, Type, UnionType, get_proper_type

from typedtorch.analysis.findings.report import Place
from typedtorch.mypy_plugin import faults

PROBE: Final = "typedtorch.<probe>"

# It is given mypy's own type of an expression, and gives the type to use.
Rewrite = Callable[[Type], Type]
# It gives the type that the expression's surroundings expect.
Expectation = Callable[[], Type | None]


class Build:
    """One run of mypy, or all the runs of a daemon."""

    def __init__(self, plugin: Plugin) -> None:
        (self._manager,) = (
            each
            for each in gc.get_referrers(plugin.options)
            if type(each) is BuildManager and plugin in each.plugin._plugins
        )
        self.modules = self._manager.modules
        self.unsaved_texts = self._find_unsaved_texts()
        self._analyzer = self._manager.semantic_analyzer
        self._updates = 0
        self.is_worker = self._manager.parallel_worker
        self.search_path = self._manager.search_paths.mypy_path
        self.installed_path = self._manager.search_paths.package_path

    @property
    def sources(self) -> dict[str, str]:
        """The path of each module that mypy was asked to check."""
        named = self._manager.source_set.source_modules
        return {module: path or "<string>" for module, path in named.items()}

    def _find_unsaved_texts(self) -> dict[str, str]:
        """What is checked in place of a file, as with `-c` and `--shadow-file`."""
        shadows = self._manager.shadow_map.items()
        texts = {path: self._manager.fscache.read(shadow).decode() for path, shadow in shadows}
        if self._manager.source_set.source_text_present:
            given = (each for each in gc.get_objects() if type(each) is BuildSource)
            texts |= {each.path or "<string>": each.text for each in given if each.text}
        return texts

    def shows_errors_of(self, module: str, path: str) -> bool:
        if path.endswith(".pyi"):
            return False
        if (options := self._manager.options.clone_for_module(module)).ignore_errors:
            return False
        if path in self._manager.source_set.source_paths or path == "<string>":
            return True
        is_silent = is_silent_import_module(self._manager, os.path.abspath(path))
        return options.follow_imports != "silent" and not is_silent and not os.path.isdir(path)

    @property
    def update(self) -> object:
        """Another object after each of the daemon's updates."""
        return self._manager.fscache.stat_or_none(__file__)

    @property
    def module_being_analyzed(self) -> MypyFile:
        return self._analyzer.cur_mod_node

    def add_probe(self, body: list[Statement]) -> None:
        if body and not _is_probe(body[0]):
            function = self._analyzer.named_type("builtins.function")
            callee = TempNode(CallableType([], [], [], NoneType(), function, name=PROBE))
            probe = nodes.ExpressionStmt(nodes.CallExpr(callee, [], [], []))
            probe.line = probe.expr.line = body[0].line
            body.insert(0, probe)

    def add_function_probe(self, function: nodes.FuncDef) -> None:
        if not is_trivial_body(function.body):
            self.add_probe(function.body.body)

    def recheck(self, module: MypyFile, targets: Iterable[str]) -> None:
        """Has the daemon check these modules and functions again, after the edited `module`."""
        self._updates += 1
        name = f"__typedtorch_{self._updates}"
        variable = Var(name, NoneType())
        variable._fullname = f"{module.fullname}.{name}"
        module.names[name] = nodes.SymbolTableNode(nodes.GDEF, variable, module_hidden=True)
        module.plugin_deps[f"<{variable.fullname}>"] = set(targets)

    def stop(self, message: str, line: int = -1, code: ErrorCode | None = None) -> None:
        """Ends the run with this error, which no comment or setting can hide."""
        self._manager.errors.report(line, -1, message, code, blocker=True)

    def fail(self, error: Exception) -> None:
        if not self._manager.errors.is_blockers():
            self.stop(faults.describe(error))


def _is_probe(statement: Statement) -> bool:
    callee = getattr(getattr(statement, "expr", None), "callee", None)
    return isinstance(callee, TempNode) and getattr(callee.type, "name", None) == PROBE


def is_whole_alias_target(api: TypeAnalyzerPluginInterface) -> bool:
    """Whether the type being analyzed is all of the right side of `Name = ...`."""
    analyzer = cast(TypeAnalyser, api)
    return analyzer.defining_alias and analyzer.nesting_level == 0


def is_in_daemon() -> bool:
    """The options do not say so when `dmypy run` loads the plugin again, to compare versions."""
    return "mypy.dmypy_server" in sys.modules


def set_always_true(options: Options, name: str) -> None:
    if name not in options.always_true:
        # A new list, because the daemon restarts when its snapshot of the old one changes.
        options.always_true = [*options.always_true, name]
        options._per_module_cache = None


class _Overrides(dict[Expression, Type | None]):
    """mypy asks this table for an expression's type before it infers one. None means ours."""

    def __init__(self, checker: TypeChecker, on_fault: Callable[[Exception], None]) -> None:
        self._checker = checker
        self._on_fault = on_fault
        self.sources: defaultdict[Var | None, list[Expression]] = defaultdict(list)
        self.open_sources: dict[Expression, bool] = {}
        self.rewrites: dict[Expression, list[Rewrite]] = {}
        self.expectations: dict[Expression, Expectation] = {}

    def __getitem__(self, node: Expression) -> Type:
        if (pinned := self.pop(node)) is not None:
            self[node] = pinned
            return pinned
        checker = self._checker
        try:
            expected = self.expectations[node]() if node in self.expectations else None
            if type(get_proper_type(expected)) is UnionType and not checker.simple_rvalue(node):
                infer = checker.infer_rvalue_with_fallback_context
                typ = infer(expected, node, expected, None, None, True)
            else:
                typ = checker.expr_checker.accept(node, expected, always_allow_any=bool(expected))
            for rewrite in self.rewrites[node]:
                typ = rewrite(typ)
        except Exception as error:
            self._on_fault(error)
            typ = NoneType()
        self[node] = None
        checker.store_type(node, typ)
        return typ

    def __delitem__(self, node: Expression) -> None:
        """mypy pins a type for a while as it tries the members of a union."""
        self.pop(node)
        if node in self.rewrites:
            self[node] = None


class Checker:
    """mypy's type checker for one module."""

    def __init__(self, api: CheckerPluginInterface) -> None:
        self._checker = cast(TypeChecker, api)
        self.module = self._checker.tree

    def take_probe(self, probe: Context) -> MypyFile | FuncItem:
        """The module or function that starts with the probe."""
        function = self._checker.scope.current_function()
        if function is None:
            if not self._checker.options.fine_grained_incremental:
                # A new list, since mypy is going through the old one. mypyc must not see the probe.
                self.module.defs = [each for each in self.module.defs if not _is_probe(each)]
            return self.module
        # mypy checks a copy of the function for each value of a restricted TypeVar.
        copies = (f for f in function.expanded if getattr(f.body.body[0], "expr", None) is probe)
        return next(copies, function)

    def allow_rewrites(self, on_fault: Callable[[Exception], None]) -> None:
        expressions = self._checker.expr_checker
        if not isinstance(expressions.type_overrides, _Overrides):
            expressions.type_overrides = _Overrides(self._checker, on_fault)  # type: ignore[assignment]
        self.open_sources.clear()  # The daemon checks the same expressions with other types.
        trial, answer = TempNode(NoneType()), NoneType()
        self.rewrite(trial, lambda _: answer)
        if expressions.accept(trial) is not answer:
            raise RuntimeError("mypy does not ask for the types of expressions")

    def end_rewrites(self) -> None:
        """They would keep the module's syntax tree alive after mypy has let go of it."""
        self._checker.expr_checker.type_overrides = {}

    def rewrite(
        self, node: Expression, rewrite: Rewrite, expected: Expectation | None = None
    ) -> None:
        """mypy does not tell us what type it expects there, so `expected` has to."""
        overrides = cast(_Overrides, self._checker.expr_checker.type_overrides)
        overrides[node] = None
        overrides.rewrites.setdefault(node, []).append(rewrite)
        if expected:
            overrides.expectations[node] = expected

    @property
    def sources(self) -> dict[Var | None, list[Expression]]:
        """What is assigned to each variable. It is kept as long as the checker."""
        return getattr(self._checker.expr_checker.type_overrides, "sources", {})

    @property
    def open_sources(self) -> dict[Expression, bool]:
        """Whether each source that was asked about has an open value in it."""
        return getattr(self._checker.expr_checker.type_overrides, "open_sources", {})

    def open_from(self, variable: Var | None, place: Context) -> None:
        """After this place, the variable counts as open."""
        stand_in = TempNode(NoneType(), context=place)
        self.sources[variable].append(stand_in)
        self.open_sources[stand_in] = True

    @property
    def functions(self) -> list[FuncItem]:
        """Those around the code that is being checked, innermost first."""
        return [each for each in self._checker.scope.stack[::-1] if isinstance(each, FuncItem)]

    @property
    def is_provisional(self) -> bool:
        """Whether some types are missing, so that mypy will check this function again."""
        return self._checker.current_node_deferred

    def type_of(self, node: Expression) -> ProperType | None:
        """The type that mypy last inferred. Unlike the documented way, it checks nothing again."""
        return get_proper_type(self._checker.lookup_type_or_none(node))

    def peek_type(self, node: Expression) -> ProperType:
        """The type of an argument that mypy has yet to check."""
        with self._checker.msg.filter_errors():
            return get_proper_type(self._checker.get_expression_type(node))

    def expected_type(self) -> ProperType | None:
        return get_proper_type(self._checker.type_context[-1])

    def narrow(self, target: Expression, typ: Type) -> None:
        self._checker.binder.put(target, typ)

    def inherited_type(self, variable: Var, value: Expression) -> Type | None:
        return self._checker.get_variable_type_context(variable, value)

    def member_type(self, owner: Type, name: str, context: Context) -> ProperType:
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

    def report(
        self, place: Place, severity: str, text: str, code: ErrorCode, notes: Iterable[str] = ()
    ) -> None:
        _, line, column, end_line, end_column = place
        report = self._checker.errors.report
        first = report(
            line, column, text, code, severity=severity, end_line=end_line, end_column=end_column
        )
        for note in notes:
            report(line, column, note, severity="note", parent_error=first)

    def use_ignore_comment(self, line: int, code: ErrorCode) -> None:
        errors = self._checker.errors
        if errors.is_error_code_enabled(code):
            errors.used_ignored_lines[errors.file][line].append(code.code)
