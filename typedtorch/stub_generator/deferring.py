"""Hides imports from mypy when the plugin is on: see `typedtorch.deferred`."""

import ast
from collections.abc import Container
from typing import Final

from typedtorch.stub_generator.linking import import_from
from typedtorch.stub_generator.model import MARKER_MODULE, Stubs, assignment, is_within

PLUGIN_FLAG: Final = "TYPEDTORCH_PLUGIN"
# Programs reach these through a star import of `nn` or `optim` too, and then never say "torch".
_EVERYDAY: Final = ("torch.nn.functional", "torch.nn.init", "torch.nn.utils", "torch.optim")


def deferrable(stubs: Stubs, core: set[str]) -> list[str]:
    """The submodules that their package imports only so that they are its attributes."""
    return sorted(
        origin.module
        for stub in stubs.values()
        for name, origin in stub.exports.items()
        if not origin.name and origin.module == f"{stub.name}.{name}"
        if origin.module not in core and list(stub.exports.values()).count(origin) == 1
        if not any(is_within(origin.module, everyday) for everyday in _EVERYDAY)
    )


def without_plugin(statements: list[ast.stmt], otherwise: list[ast.stmt]) -> list[ast.stmt]:
    # Editors skip `elif False`. mypy reads it when the first branch is ruled out.
    fallback: list[ast.stmt] = [ast.If(ast.Constant(False), otherwise, [])] if otherwise else []
    return [
        import_from(MARKER_MODULE, [(PLUGIN_FLAG, None)]),
        ast.If(ast.UnaryOp(ast.Not(), ast.Name(PLUGIN_FLAG)), statements, fallback),
    ]


def defer_imports(name: str, module: ast.Module, deferred: Container[str], *, numpy: bool) -> None:
    """Defer a package's imports of its own submodules and, if asked, those of NumPy."""
    imports = [line for line in module.body if isinstance(line, ast.ImportFrom | ast.Import)]
    later: list[ast.stmt] = []
    stand_ins: list[ast.stmt] = []
    for line in imports:
        package = line.module if isinstance(line, ast.ImportFrom) else None
        moved = [
            alias
            for alias in line.names
            if (package == name and f"{name}.{alias.name}" in deferred)
            or (numpy and is_within(package or alias.name, "numpy"))
        ]
        if moved:
            later.append(ast.ImportFrom(package, moved, 0) if package else ast.Import(moved))
            line.names = [alias for alias in line.names if alias not in moved]
        if not is_within(package or "", "torch"):
            stand_ins += [
                s for a in moved for s in assignment(a.asname or a.name, ast.Name("_Any"))
            ]
    if stand_ins:
        stand_ins.insert(0, import_from("typing", [("Any", "_Any")]))
    if later:
        end = module.body.index(imports[-1]) + 1
        kept = [line for line in module.body[:end] if line not in imports or line.names]
        module.body = [*kept, *without_plugin(later, stand_ins), *module.body[end:]]
