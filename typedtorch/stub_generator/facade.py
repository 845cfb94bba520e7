"""What checkers read for `import typedtorch.x`: a partial stub package that re-exports torch."""

import ast
from collections.abc import Container
from typing import Final

from typedtorch.deferred import DEFERRED_FUNCTIONS
from typedtorch.runtime.exports import ADDITIONS, WRAPPERS
from typedtorch.stub_generator.deferring import without_plugin
from typedtorch.stub_generator.linking import import_from, star_names
from typedtorch.stub_generator.model import (
    MARKER_MODULE,
    Origin,
    Stub,
    Stubs,
    assignment,
    is_within,
)
from typedtorch.stub_generator.own_signatures import own_stub, public_names
from typedtorch.stub_generator.printing import Files, print_modules
from typedtorch.stub_generator.selection import is_deep_private

# `typedtorch/__init__.py` is written by hand, and imports everything from this module.
_TOP_LEVEL: Final = "torch._facade"
_ANYTHING_ELSE: Final = "from typing import Any\ndef __getattr__(name: str) -> Any: ..."
_STAND_IN: Final = "def {}(*args: object, **kwargs: object) -> Tensor: ..."


def _reexport(module: str, names: list[str]) -> list[ast.stmt]:
    return [import_from(module, [(name, name) for name in names])] if names else []


def _submodule_imports(package: str, names: list[str]) -> list[ast.stmt]:
    """A submodule is torch's own, unless it leads to functions that take a generator."""
    ours = [n for n in names if any(is_within(module, f"{package}.{n}") for module in WRAPPERS)]
    lines = [ast.Import([ast.alias(f"typed{package}.{name}", name)]) for name in ours]
    if package != "torch":
        return _reexport(f"typed{package}", ours) + _reexport(package, sorted({*names} - {*ours}))
    return [*lines, *_reexport(package, sorted({*names} - {*ours}))]


def _facade_of(stub: Stub, deferred: Container[str]) -> ast.Module:
    submodules = [n for n, origin in stub.exports.items() if origin == Origin(f"{stub.name}.{n}")]
    later = [name for name in submodules if f"{stub.name}.{name}" in deferred]
    own = public_names(WRAPPERS[stub.name]) if stub.name in WRAPPERS else []
    others = {*stub.declarations, *stub.exports} - {*star_names(stub), *submodules, *own}
    replaced = _reexport(WRAPPERS[stub.name], own) if own else []
    replaced += _submodule_imports(stub.name, sorted({*submodules} - {*later}))
    # mypy keeps a name's first binding, and the other checkers its last.
    is_ambiguous = any(is_within(module, stub.name) for module in WRAPPERS)
    body = [*replaced * is_ambiguous, import_from(stub.name, [("*", None)]), *replaced]
    body += _reexport(stub.name, sorted(others - {"__getattr__"}))
    if later:
        body += without_plugin(_submodule_imports(stub.name, sorted(later)), [])
    if "__getattr__" in others:
        body += ast.parse(_ANYTHING_ELSE).body
    return ast.Module(body, [])


def _top_level(stub: Stub, deferred: Container[str]) -> ast.Module:
    module = _facade_of(stub, deferred)
    for home in dict.fromkeys(ADDITIONS.values()):
        later = [n for n in public_names(home) if f"{home}.{n}" in DEFERRED_FUNCTIONS.values()]
        module.body += _reexport(home, [name for name in public_names(home) if name not in later])
        if later:
            stand_ins = ast.parse("\n".join(map(_STAND_IN.format, later))).body
            module.body += without_plugin(_reexport(home, later), stand_ins)
    names = sorted({*stub.declarations, *stub.exports, *ADDITIONS})
    module.body += assignment("__all__", ast.List(list(map(ast.Constant, names))))
    return module


def _entry_for_jedi() -> ast.Module:
    """Jedi needs an `__init__.pyi`, and behind a chain of stars it would find torch's names."""
    home = f"typed{_TOP_LEVEL}"
    replaced = _reexport(home, ["nn", *public_names(WRAPPERS["torch"])])
    return ast.Module([import_from(home, [("*", None)]), *replaced], [])


def facade_files(stubs: Stubs, deferred: Container[str]) -> Files:
    modules = {
        name: _facade_of(stub, deferred)
        for name, stub in stubs.items()
        if name not in ("torch", MARKER_MODULE) and not is_deep_private(name)
    }
    modules[_TOP_LEVEL] = _top_level(stubs["torch"], deferred)
    modules["torch"] = _entry_for_jedi()
    # pyright warns about a stub that has no source file, unless it is a package.
    packages = set(modules)
    homes = {*ADDITIONS.values(), *WRAPPERS.values()} - {ADDITIONS["DType"]}
    return print_modules(modules | {home: own_stub(home) for home in homes}, packages)
