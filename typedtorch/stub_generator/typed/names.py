"""Typed source text writes each name that it needs as `_t.name`. This imports those names."""

import ast
import builtins
from collections.abc import Iterator
from typing import Final

from typedtorch.stub_generator.deferring import PLUGIN_FLAG
from typedtorch.stub_generator.linking import import_from
from typedtorch.stub_generator.model import MARKER_MODULE, Origin, declared_name
from typedtorch.stub_generator.typed.layout import unless

# Any other name is a builtin or belongs to the markers' module.
_ORIGINS: Final = {
    **{name: Origin("typing", name) for name in ("Any", "Final", "Generic", "Protocol")},
    **{name: Origin("typing", name) for name in ("Literal", "TypeAlias", "Union", "overload")},
    **{name: Origin("typing_extensions", name) for name in ("Never", "ParamSpec", "Self")},
    **{name: Origin("collections.abc", name) for name in ("Callable", "Iterator")},
    "TypeVar": Origin("typing_extensions", "TypeVar"),
    "Tensor": Origin("torch._tensor", "Tensor"),
    "dtype": Origin("torch._C", "dtype"),
}
# mypy needs these from the markers' module even with the plugin.
_NEEDED_BY_ALL: Final = {PLUGIN_FLAG, "MYPY", "TensorOf"}


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If):
            yield from _statements(statement.body + statement.orelse)
        else:
            yield statement


def bound_names(module: ast.Module, module_name: str) -> dict[str, Origin]:
    """Local name -> where it comes from."""
    found: dict[str, Origin] = {}
    for statement in _statements(module.body):
        if isinstance(statement, ast.ImportFrom | ast.Import):
            source = statement.module if isinstance(statement, ast.ImportFrom) else None
            for alias in statement.names:
                origin = Origin(source, alias.name) if source else Origin(alias.name)
                found.setdefault(alias.asname or alias.name, origin)
        elif name := declared_name(statement):
            found.setdefault(name, Origin(module_name, name))
    return found


class _Linker(ast.NodeTransformer):
    def __init__(self, module: ast.Module, module_name: str) -> None:
        self.bound = bound_names(module, module_name)
        self.members: set[str | None] = set()
        self.added: dict[str, Origin] = {}

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        outer = self.members
        self.members = set(map(declared_name, _statements(node.body)))
        self.generic_visit(node)
        self.members = outer
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not (isinstance(node.value, ast.Name) and node.value.id == "_t"):
            return self.generic_visit(node)
        name = node.attr
        if not hasattr(builtins, name):
            return ast.Name(self._local(name, _ORIGINS.get(name, Origin(MARKER_MODULE, name))))
        if name in self.bound or name in self.members:
            return ast.Name(f"{self._local('builtins', Origin('builtins'))}.{name}")
        return ast.Name(name)

    def _local(self, name: str, origin: Origin) -> str:
        while name in self.members or self.bound.get(name, origin) != origin:
            name = f"{name}_" if name.startswith("_") else f"_{name}"
        if name not in self.bound:
            self.bound[name] = self.added[name] = origin
        return name


def link(module: ast.Module, module_name: str) -> None:
    """Replace each `_t.name` by a name that the module imports without exporting it."""
    linker = _Linker(module, module_name)
    linker.visit(module)
    if not linker.added:
        return
    always: list[ast.stmt] = []
    typed_only: list[ast.stmt] = []
    branch = linker.visit(unless(PLUGIN_FLAG, typed_only, []))
    grouped: dict[tuple[str, bool], list[tuple[str, str | None]]] = {}
    for local, origin in sorted(linker.added.items()):
        name = origin.name or origin.module
        alias = (name, None if local == name else local)
        if origin.name:
            is_for_all = name in _NEEDED_BY_ALL or origin.module != MARKER_MODULE
            grouped.setdefault((origin.module, is_for_all), []).append(alias)
        else:
            always.append(ast.Import([ast.alias(*alias)]))
    for (source, is_for_all), aliases in sorted(grouped.items()):
        (always if is_for_all else typed_only).append(import_from(source, aliases))
    if typed_only:
        always.append(branch)
    at = 1 + max(
        index
        for index, line in enumerate(module.body)
        if isinstance(line, ast.Import | ast.ImportFrom) or declared_name(line) == PLUGIN_FLAG
    )
    module.body[at:at] = always
