"""The plugin class, which answers mypy's questions about names and modules."""

import sys
import zlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Final

from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.plugin import AnalyzeTypeContext, Plugin, ReportConfigContext
from mypy.types import FunctionLike, Type, get_proper_type

from typedtorch.deferred import DEFERRED_FUNCTIONS, deferred_modules, mentioned_modules
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.mypy_plugin import faults, foreign_annotations, internals, modules, stubs, ways_out
from typedtorch.mypy_plugin.entering import Probes
from typedtorch.mypy_plugin.internals import PROBE, Build
from typedtorch.mypy_plugin.tensor_types import ANY, CONTAINERS, MODULE, TENSOR, TypeBuilder
from typedtorch.settings import Settings, load_settings

Hook = Callable[[Any], Any]

_ARITHMETIC: Final = [f"__{r}{op}__" for op in ("add", "sub", "mul", "truediv") for r in ("", "r")]
_RELAXING: Final[dict[str, Hook]] = {
    **{f"{TENSOR}.{op}": modules.relax_if_open for op in ("view", "reshape", "expand", "repeat")},
    **{f"{TENSOR}.{operator}": modules.relax_operand for operator in _ARITHMETIC},
}
_LEGACY: Final = {
    f"{home}.{name}": name for home in ("torch._C", "torch.cuda") for name in LEGACY_CLASSES
}


class TorchPlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._types = types = TypeBuilder(self.lookup_fully_qualified)
        self._is_passing_on = False
        self._settings = Settings()
        # Raised from here, it would come with a traceback.
        self._failure: Exception | None = None
        try:
            internals.set_always_true(options, stubs.SWITCH)
            self._settings = load_settings(options.config_file)
        except Exception as error:
            self._failure = error
        # mypy drops its cache, and the daemon restarts, when a plugin's version changes.
        code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
        settings = self._settings if internals.is_in_daemon() else None
        vars(sys.modules[__package__])["__version__"] = f"{settings} {zlib.crc32(code)}"
        hooks: dict[str, Hook] = {
            PROBE: lambda ctx: self._probes.enter(ctx),
            "torch.compile": modules.type_compiled,
            **dict.fromkeys(CONTAINERS, modules.type_container),
            **dict.fromkeys(_LEGACY, lambda _: types.instance(TENSOR)),
        }
        # mypy asks so often that even a method around the table would show.
        guarded = {name: partial(self._guarded, hook, ANY) for name, hook in hooks.items()}
        vars(self)["get_function_hook"] = guarded.get

    @cached_property
    def _build(self) -> Build:
        with faults.outside_any_module():
            if self._failure:
                raise self._failure
            return Build(self)

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self._build, self.options, self._settings, self._types)

    def _guarded(self, hook: Callable[..., Any], fallback: Any, *given: Any) -> Any:
        try:
            return hook(*given)
        except Exception as error:
            self._build.fail(error)
            return fallback

    def _guarded_signature(self, hook: Hook, ctx: Any) -> Any:
        return self._guarded(hook, ctx.default_signature, ctx)

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        assert self._build.modules is modules

    def get_additional_deps(self, file: MypyFile) -> list[tuple[int, str, int]]:
        # This is the first chance to start the analysis. The daemon's waits for its graph.
        with faults.outside_any_module():
            assert self._build and (self.options.fine_grained_incremental or self._probes.session)
        path = Path(file.path)
        # There is no file behind `mypy -c`.
        text = path.read_text("latin-1") if path.is_file() else None
        names = deferred_modules() if text is None else mentioned_modules(text)
        return [(internals.PRI_MED, name, -1) for name in names]

    def report_config_data(self, ctx: ReportConfigContext) -> str | None:
        """If an edit to a callee's body changes the answer, mypy checks the module again."""
        with faults.outside_any_module():
            if not self._build.shows_errors_of(ctx.id, ctx.path):
                return None
            if not ctx.is_check:
                self._probes.require_entered(self._build.modules[ctx.id])
            return self._probes.session.digest(ctx.path)

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        """mypy asks this once it has checked a module, even if it writes no cache."""
        self._guarded(self._probes.leave, None, file)
        return set()

    def get_function_signature_hook(self, fullname: str) -> Hook | None:
        if fullname.startswith("torch.nn.init."):
            return partial(self._guarded_signature, modules.relax_if_open)
        if fullname not in DEFERRED_FUNCTIONS:
            return None
        real = self._types.find(DEFERRED_FUNCTIONS[fullname])
        signature = get_proper_type(getattr(real, "type", None))
        return (lambda _: signature) if isinstance(signature, FunctionLike) else None

    def get_method_signature_hook(self, fullname: str) -> Hook | None:
        if fullname in _RELAXING:
            return partial(self._guarded_signature, _RELAXING[fullname])
        if fullname.endswith(".__call__") and self._is_module_call(fullname):
            return partial(self._guarded_signature, modules.use_forward_signature)
        return None

    def get_method_hook(self, fullname: str) -> Hook | None:
        if fullname.endswith(".__call__") and self._is_module_call(fullname):
            return partial(self._guarded, modules.type_result, ANY)
        if fullname in ways_out.HOOKS:
            return partial(self._guarded, ways_out.HOOKS[fullname], ANY, self._types)
        return None

    def _is_module_call(self, fullname: str) -> bool:
        owner = fullname.removesuffix(".__call__")
        info = self._types.find_class(owner) if "." in owner else None
        home = info and info.get_containing_type_info("__call__")
        return bool(home and home.fullname == MODULE)

    def get_type_analyze_hook(self, fullname: str) -> Hook | None:
        read: Hook
        if fullname == "builtins.str":
            # mypy starts on each module by analyzing the type of its `__name__`.
            self._guarded(self._probes.add, None)
            return None
        if self._is_passing_on:
            self._is_passing_on = False
            return None
        if fullname in foreign_annotations.ANNOTATED:
            read = partial(foreign_annotations.read_jaxtyping, self._types, self._build)
        elif fullname in _LEGACY:
            read = partial(foreign_annotations.read_legacy_class, self._types, _LEGACY[fullname])
        else:
            return None
        if not stubs.are_loaded(self._types):
            return None
        return lambda ctx: self._guarded(read, None, ctx) or self._pass_on(ctx)

    def _pass_on(self, ctx: AnalyzeTypeContext) -> Type:
        """Leaves an annotation to mypy, which first asks the plugins once more."""
        self._is_passing_on = True
        return ctx.api.analyze_type(ctx.type)
