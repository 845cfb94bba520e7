"""What happens at the probe with which each module starts."""

import os
import sys
from functools import cached_property, partial
from tempfile import TemporaryDirectory

from mypy.nodes import FuncDef, FuncItem, MypyFile
from mypy.options import Options
from mypy.plugin import FunctionContext
from mypy.types import Type

from typedtorch.analysis.facts.fact import decode
from typedtorch.analysis.run.answers import Answer, Answers
from typedtorch.mypy_plugin import findings, modules, stubs
from typedtorch.mypy_plugin.internals import Build, Checker
from typedtorch.mypy_plugin.session import start_session
from typedtorch.mypy_plugin.statements import Statements
from typedtorch.mypy_plugin.tensor_types import TypeBuilder
from typedtorch.mypy_plugin.uses import Uses
from typedtorch.mypy_plugin.variables import Variables
from typedtorch.settings import Settings
from typedtorch.versions import untested_torch_note


class Probes:
    def __init__(self, build: Build, options: Options, settings: Settings, types: TypeBuilder):
        self._build = build
        self._types = types
        self._is_daemon = options.fine_grained_incremental
        self._cache_dir = options.cache_dir
        self._new_session = partial(start_session, build, options, settings)
        self._session: Answers | None = None
        self._update: object = None
        self._entered: dict[str, Checker] = {}
        # For the daemon: each module's path, what it was last told, and its parts with a probe.
        self._told: dict[str, tuple[str, Answer, set[str]]] = {}
        self._refreshed: Answers | None = None

    @property
    def session(self) -> Answers:
        last = self._session
        if last is None or (self._is_daemon and self._update is not self._build.update):
            self._update = self._build.update
            self._session = self._new_session(self._cache_folder)
            note = untested_torch_note(".".join(map(str, self._session.torch_version)))
            if note and last is None and not self._build.is_worker:
                print(f"typedtorch: {note}", file=sys.stderr)
            return self._session
        return last

    @cached_property
    def _cache_folder(self) -> str | None:
        if self._cache_dir != os.devnull:
            return os.path.join(self._cache_dir, "typedtorch")
        if not self._is_daemon:
            return None
        self._scratch = TemporaryDirectory(prefix="typedtorch")
        return self._scratch.name

    def add(self) -> None:
        """The analysis has started by the first module, and runs while mypy is busy with stubs."""
        module = self._build.module_being_analyzed
        if self.session and not module.is_stub and module.fullname not in self._entered:
            self._build.add_probe(module.defs)

    def require_entered(self, module: MypyFile) -> None:
        is_entered = module.fullname in self._entered or module.fullname in self._told
        if module.defs and not is_entered:
            raise RuntimeError(f"mypy did not call it for {module.path}")

    def leave(self, module: MypyFile) -> None:
        if self._build.shows_errors_of(module.fullname, module.path):
            self.require_entered(module)
        if checker := self._entered.get(module.fullname):
            checker.end_rewrites()

    def enter(self, ctx: FunctionContext) -> Type:
        checker = Checker(ctx.api)
        code, module = checker.take_probe(ctx.context), checker.module
        answer = Answer()
        if self._build.shows_errors_of(module.fullname, module.path):
            answer = self.session.of(module.path)
            stubs.require(self._build, self._types, module)
        if not self._is_daemon:
            self._entered[module.fullname] = checker
        elif code is module:
            self._told[module.fullname] = module.path, answer, {module.fullname}
            self._refresh_callers(module)
        if stubs.are_loaded(self._types):
            checker.allow_rewrites(self._build.fail)
            body = code.body.body if isinstance(code, FuncItem) else module.defs
            statements = Statements(body, partial(self._is_entered_with, code))
            for info, assignments, calls in statements.classes:
                modules.read_class(self._types, info, assignments, calls)
            if answer.facts or answer.verdict.failures:
                facts = decode(answer.facts)
                Uses(checker, self._types, facts, answer.verdict).watch(code, statements)
            Variables(checker, statements)
        if code is module:
            findings.report(checker, answer.verdict)
        return ctx.default_return_type

    def _is_entered_with(self, code: MypyFile | FuncItem, function: FuncDef) -> bool:
        """mypy may check a function on its own, or copies of it. Then it gets its own probe."""
        variables = [*getattr(function.type, "variables", ())]
        variables += function.info.defn.type_vars if function.info else ()
        if is_alone := self._is_daemon and isinstance(code, MypyFile):
            self._told[code.fullname][2].add(function.fullname)
        if is_alone or any(getattr(variable, "values", None) for variable in variables):
            self._build.add_function_probe(function)
            return False
        return True

    def _refresh_callers(self, edited: MypyFile) -> None:
        """The daemon does not know that an edit to a function's body may concern its callers."""
        session, last, self._refreshed = self.session, self._refreshed, self.session
        if last is None or last is session:
            return
        outdated = [
            parts
            for name, (path, told, parts) in self._told.items()
            if name in self._build.modules and self._build.shows_errors_of(name, path)
            if os.path.isfile(path) and session.of(path) != told
        ]
        if outdated:
            self._build.recheck(edited, set().union(*outdated))
