"""Decides what each stub keeps. This is where the speed comes from.

Public signatures keep every type that they name. Private ones, and names that a module merely
imported, never make a checker load another module: what they would need for that becomes `Any`.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Final

from typedtorch.stub_generator.graph import closure
from typedtorch.stub_generator.model import (
    ANY,
    UNTYPED_DECORATOR,
    Function,
    Origin,
    Stub,
    Stubs,
    declared_name,
    head_name,
    is_private,
    is_private_module,
    is_within,
    parent_of,
    references,
    split_reference,
    variable,
)

# The compiler and other machinery: their stubs declare only what the rest refers to.
_INTERNAL: Final = (
    *("_decomp", "_dynamo", "_export", "_functorch", "_higher_order_ops", "_inductor", "_lazy"),
    *("_meta_registrations", "_native", "_numpy", "_prims", "_refs", "_strobelight", "_vendor"),
    *("_size_docs", "_storage_docs", "_tensor_docs", "_torch_docs", "_VF"),
    *("onnx._internal", "testing._internal", "utils._filelock", "utils._sympy"),
)
# Private by name, but used directly by many programs.
_DESCRIBED_ANYWAY: Final = frozenset(
    f"torch.{module}"
    for module in (
        "_dynamo",
        "_dynamo.config",
        "_functorch.config",
        "_functorch.deprecated",
        "_inductor.config",
    )
)
_ALWAYS_LOADED: Final = ("builtins", "typing", "torch", "torch.nn")


def is_internal(module: str) -> bool:
    is_inside = any(is_within(module, f"torch.{package}") for package in _INTERNAL)
    return is_inside and module not in _DESCRIBED_ANYWAY


def is_deep_private(module: str) -> bool:
    """Whether it lies inside a private package, and is not one that many programs use."""
    return is_private_module(parent_of(module)) and module not in _DESCRIBED_ANYWAY


def _without_item_type(base: ast.expr) -> ast.expr:
    is_container = (head_name(base) or "").startswith("collections.abc.")
    return base.value if isinstance(base, ast.Subscript) and is_container else base


def _structure(statement: ast.stmt) -> list[ast.expr]:
    """The parts of a declaration that cannot become `Any` without changing what it is."""
    if isinstance(statement, ast.ClassDef):
        inner = [part for member in statement.body for part in _structure(member)]
        keywords = [keyword.value for keyword in statement.keywords]
        bases = map(_without_item_type, statement.bases)
        return [*bases, *keywords, *statement.decorator_list, *inner]
    return []


def _public_parts(statement: ast.stmt) -> Iterator[ast.AST]:
    if not isinstance(statement, ast.ClassDef):
        yield statement
        return
    yield from (*statement.bases, *_structure(statement))
    for member in statement.body:
        if not is_private(declared_name(member) or ""):
            yield from _public_parts(member)


class Selection:
    """Finds the declarations that are needed, and the imports that they justify."""

    def __init__(self, stubs: Stubs, describe: Callable[[str], Stub] | None = None) -> None:
        """With `describe`, it also copies what is needed into the stubs of internal modules."""
        self.stubs = stubs
        self.describe = cache(describe) if describe else None
        self.imports: dict[str, set[str]] = {module: set() for module in stubs}
        self._visited: set[tuple[Origin, bool]] = set()
        self._pending: list[tuple[Origin, bool]] = []
        for stub in stubs.values():
            self._start_from(stub)
        while self._pending:
            if (task := self._pending.pop()) not in self._visited:
                self._visited.add(task)
                self._visit(*task)

    def _start_from(self, stub: Stub) -> None:
        is_public = not is_private_module(stub.name)
        for name in stub.declarations:
            self._pending.append((Origin(stub.name, name), is_public and not is_private(name)))
        self.imports[stub.name].update(stub.star_imports)
        for name, origin in stub.exports.items():
            if origin.name or parent_of(origin.module) != stub.name:
                self.imports[stub.name].add(origin.module)
                self._pending.append((origin, is_public and not is_private(name)))

    def _visit(self, origin: Origin, is_public: bool) -> None:
        if origin.module not in self.stubs:
            return
        declarations = self.stubs[origin.module].declarations
        if found := self._full_stub(origin.module).declarations.get(origin.name):
            declarations[origin.name] = found
        for statement in declarations.get(origin.name, ()):
            parts = _public_parts(statement) if is_public else _structure(statement)
            for target in self._targets(parts):
                self.imports[origin.module].add(target.module)
                self._pending.append((target, is_public and not self._is_private_class(target)))
            for target in self._targets([statement]) if is_internal(origin.module) else ():
                if target.module == origin.module:
                    self._pending.append((target, False))

    def _is_private_class(self, origin: Origin) -> bool:
        if origin.module not in self.stubs or not is_private_module(origin.module):
            return False
        return self._full_stub(origin.module).find_class(origin.name) is not None

    def _full_stub(self, module: str) -> Stub:
        return (
            self.describe(module) if self.describe and is_internal(module) else self.stubs[module]
        )

    def _targets(self, parts: Iterable[ast.AST]) -> list[Origin]:
        names = {reference.id for part in parts for reference in references(part)}
        return sorted({split_reference(name, self.stubs)[0] for name in names})

    def loaded_with(self, *modules: str) -> set[str]:
        return closure(modules, lambda module: self.imports.get(module, ()))


class _Pruner(ast.NodeTransformer):
    def __init__(self, is_available: Callable[[str], bool]) -> None:
        self.is_available = is_available

    def _is_lost(self, node: ast.AST) -> bool:
        name = head_name(node) or ""
        return "." in name and not isinstance(node, ast.Attribute) and not self.is_available(name)

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, Function):
            untyped = ast.Name(UNTYPED_DECORATOR)
            node.decorator_list = [untyped if self._is_lost(d) else d for d in node.decorator_list]
        return ast.Name(ANY) if self._is_lost(node) else self.generic_visit(node)


def prune(stubs: Stubs) -> set[str]:
    """Cut what would load more modules. Returns the modules that `import torch` needs."""
    selection = Selection(stubs)
    core = selection.loaded_with(*_ALWAYS_LOADED)
    for stub in stubs.values():
        _prune(stub, stubs, core | selection.loaded_with(stub.name))
    return core


def _prune(stub: Stub, stubs: Stubs, loaded: set[str]) -> None:
    def is_declared(origin: Origin) -> bool:
        if not is_within(origin.module, "torch"):
            return True
        target = stubs.get(origin.module)
        return target is not None and (not origin.name or origin.name in target.declarations)

    @cache
    def is_available(dotted: str) -> bool:
        origin, _ = split_reference(dotted, stubs)
        return origin.module in loaded and is_declared(origin)

    for name, origin in list(stub.exports.items()):
        if not is_declared(origin):
            stub.declare(name, variable(name))
    for name, origin in list(stub.leaks.items()):
        is_renamed = name != (origin.name or origin.module) and is_private(name)
        if origin.module in loaded and is_declared(origin) and not is_renamed:
            stub.exports[name] = stub.leaks.pop(name)
        else:
            stub.declare(name, variable(name))
    pruner = _Pruner(is_available)
    for statements in stub.declarations.values():
        for statement in statements:
            pruner.visit(statement)
