"""The private names of torch that annotations and checks rely on.

Each has a test in `tests/runtime/test_annotation_internals.py`.
"""

from __future__ import annotations

import ast
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, KeysView
from importlib.machinery import ModuleSpec
from types import FunctionType
from typing import Any, Final, TypeVar, get_origin

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Eraser = Callable[[object], object]
_CHECKING_CODE: Final = "_typedtorch_checking_code"


def _private(module: str) -> Any:
    # An import statement would make users' type checkers load the module.
    return importlib.import_module(f"torch.{module}")


# An older Dynamo can be told to skip a function, but not the functions that it calls.
CAN_SKIP_CALLEES: Final = hasattr(_private("_C")._dynamo.eval_frame, "set_code_exec_strategy")


def private_generic_classes() -> list[type]:
    """The classes with private names or homes that are generic in the stubs alone."""
    native = _private("_C")
    names = ("Future", "OptionalType", "ScriptDict", "ScriptFunction", "ScriptList", "ScriptMethod")
    # A build without distributed support has no remote references.
    remote = [native._distributed_rpc.PyRRef] if hasattr(native, "_distributed_rpc") else []
    loader_iterator = _private("utils.data.dataloader")._BaseDataLoaderIter
    return [*(getattr(native, name) for name in names), *remote, loader_iterator]


def never_compile_alone(function: _Function) -> _Function:
    """Keep Dynamo out of a call that comes from uncompiled code, as after a graph break."""
    frames = _private("_C")._dynamo.eval_frame
    if CAN_SKIP_CALLEES:
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    else:
        frames.skip_code(function.__code__)
    return function


def run_while_compiling(function: _Function) -> _Function:
    """`torch.compiler.assume_constant_result`, without the second that importing Dynamo takes.

    Dynamo stores the result in the compiled function's module under the function's name, so that
    should be one that nobody else uses.
    """
    vars(function)["_dynamo_marked_constant"] = True
    return never_compile_alone(function)


def mark_as_checking(wrapper: FunctionType) -> None:
    """Have Dynamo trace this wrapper, and TorchScript and torch.fx look through it."""
    attributes = vars(wrapper)
    # Copied from an already compiled function, these would lead Dynamo around the wrapper.
    for name in [name for name in attributes if name.startswith("_torchdynamo")]:
        del attributes[name]
    # Somebody else's wrapper would copy a flag, but has other code.
    attributes[_CHECKING_CODE] = wrapper.__code__


def _unchecked(function: Any) -> Any:
    is_checking = getattr(function, _CHECKING_CODE, None) is function.__code__
    return _unchecked(function.__wrapped__) if is_checking else function


def look_through_checking_wrappers() -> None:
    """TorchScript reads the inner function's source, and torch.fx its parameters.

    Both would then go on to use the wrapper's names.
    """
    script, fx = _private("_jit_internal"), _private("fx._symbolic_trace")
    get_closure, patch_function = script.get_closure, fx._patch_function
    script.get_closure = lambda fn: get_closure(_unchecked(fn))
    fx._patch_function = lambda fn, nargs: patch_function(_unchecked(fn), nargs)


def erase_in_torchscript(
    erase: _Eraser, erase_tree: Callable[[ast.AST, Any], None], erase_text: Callable[[str], str]
) -> None:
    """Show TorchScript annotations without their dtypes, in each form in which it reads them."""
    annotations, frontend = _private("jit.annotations"), _private("jit.frontend")
    internal = _private("_jit_internal")
    convert, build_def = annotations.try_ann_to_type, frontend.build_def
    make_resolver = internal.createResolutionCallbackFromEnv

    def build_erased(ctx: object, py_def: ast.AST, *args: Any, **kwargs: Any) -> Any:
        # The caller is `get_jit_def`, which other modules have imported by name.
        erase_tree(py_def, sys._getframe(1).f_locals["fn"])
        return build_def(ctx, py_def, *args, **kwargs)

    def make_erasing_resolver(lookup_base: object) -> Callable[[str], object]:
        resolve = make_resolver(lookup_base)
        return lambda text: resolve(erase_text(text))

    annotations.try_ann_to_type = lambda ann, *args, **kwargs: convert(erase(ann), *args, **kwargs)
    frontend.build_def = build_erased
    internal.createResolutionCallbackFromEnv = make_erasing_resolver


def erase_in_custom_ops(erase: _Eraser) -> None:
    """Let `torch.library` infer schemas from annotations with dtypes."""
    schemas = _private("_library.infer_schema")

    class ErasingTable(dict[object, str]):
        def __contains__(self, annotation: object) -> bool:
            return super().__contains__(erase(annotation))

        def __getitem__(self, annotation: object) -> str:
            return super().__getitem__(erase(annotation))

        def get(self, annotation: object, default: Any = None) -> Any:
            return super().get(erase(annotation), default)

        def keys(self) -> Any:
            return KeysView(self)

    schemas.SUPPORTED_PARAM_TYPES = ErasingTable(schemas.SUPPORTED_PARAM_TYPES)
    schemas.SUPPORTED_RETURN_TYPES = ErasingTable(schemas.SUPPORTED_RETURN_TYPES)
    # Ops tagged `torch.Tag.out`, which an older torch lacks, bypass the tables.
    if infer_out := getattr(schemas, "_infer_out_return_schema", None):
        schemas._infer_out_return_schema = lambda result, *rest: infer_out(erase(result), *rest)


def trace_isinstance(
    expand: Callable[[object], object | None], is_instance: Callable[[object, Any], bool]
) -> None:
    """Make Dynamo trace `is_instance(value, expand(classes))` for `isinstance(value, classes)`.

    Its own answer comes from the value's class alone, and would be silently wrong. That answer
    stands where `expand` returns None.
    """

    def patch() -> None:
        variable = _private("_dynamo.variables.builtin").BuiltinVariable
        build = _private("_dynamo.variables.builder").SourcelessBuilder.create
        call_isinstance = variable.call_isinstance

        @functools.wraps(call_isinstance)
        def call_traced(self: Any, tx: Any, value: Any, classes: Any) -> Any:
            expanded = classes.is_python_constant() and expand(classes.as_python_constant())
            if not expanded:
                return call_isinstance(self, tx, value, classes)
            return build(tx, is_instance).call_function(tx, [value, build(tx, expanded)], {})

        variable.call_isinstance = call_traced
        variable.call_function_handler_cache.clear()

    _when_imported("torch._dynamo", patch)


def trace_as_types(applies: Callable[[object], bool]) -> None:
    """Make Dynamo treat what `applies` picks as it treats `typing.List`: as a guarded constant.

    By itself it cannot subscript with a global such as `Rank2`, and it would reuse code that was
    compiled for one tensor class or marker when given another.
    """

    def patch() -> None:
        builder = _private("_dynamo.variables.builder")
        is_typing = builder.is_typing
        builder.is_typing = lambda value: is_typing(value) or applies(value)
        guards = _private("_dynamo.guards")
        # In Python 3.10, `tuple[int]` passes for a class, and Dynamo fails to describe it as one.
        if sys.version_info < (3, 11) and (describe := getattr(guards, "_safe_type_repr", None)):
            guards._safe_type_repr = lambda cls: describe(get_origin(cls) or cls)

    _when_imported("torch._dynamo", patch)


def _when_imported(name: str, callback: Callable[[], None]) -> None:
    if name in sys.modules:
        callback()
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


class _ImportWatcher:
    """A finder that calls back once the module `name` has been executed."""

    def __init__(self, name: str, callback: Callable[[], None]) -> None:
        self._name, self._callback = name, callback
        self._is_searching = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        self._loader, spec.loader = spec.loader, self
        found: ModuleSpec = spec
        return found

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._callback()
