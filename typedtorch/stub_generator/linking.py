"""From a stub with absolute references to a module with imports."""

import ast
from collections.abc import Iterable
from typing import Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import (
    Origin,
    Stub,
    Stubs,
    assignment,
    by_name,
    is_private,
    is_private_module,
    parent_of,
    references,
    split_reference,
)

_ANYTHING_ELSE: Final = "def __getattr__(name: str) -> Any: ..."


def star_names(stub: Stub) -> list[str]:
    """What `from module import *` binds."""
    names = [*stub.declarations, *stub.exports]
    if stub.all_names is None:
        return [name for name in names if not name.startswith("_")]
    return [name for name in stub.all_names if name in stub]


def import_from(module: str, names: Iterable[tuple[str, str | None]]) -> ast.stmt:
    return ast.ImportFrom(module, [ast.alias(name, local) for name, local in names], 0)


def allow_any_other_name(stub: Stub) -> None:
    fragments.merge(stub, fragments.parse(_ANYTHING_ELSE, stub.name))


def bind_submodules(stubs: Stubs, submodules: set[str]) -> None:
    """Make `package.submodule` resolve without an import wherever it does in stock mypy."""
    for stub in stubs.values():
        if stub.is_package and is_private_module(stub.name):
            # Such a submodule is `Any` until something imports it, and so costs nothing.
            allow_any_other_name(stub)
            stub.exports = {
                name: origin
                for name, origin in stub.exports.items()
                if origin != Origin(f"{stub.name}.{name}")
            }
    for module in sorted(submodules):
        package, _, name = module.rpartition(".")
        if not is_private_module(package) and name not in stubs[package]:
            stubs[package].exports[name] = Origin(module)


class _Linker:
    def __init__(self, stub: Stub, stubs: Stubs) -> None:
        self.stub = stub
        self.stubs = stubs
        # Local name -> what it is imported as, for names that are not exported.
        self.hidden: dict[str, Origin] = {}

    def link(self) -> ast.Module:
        stub = self.stub
        stars = list(filter(self._can_star, stub.star_imports))
        starred = {
            name: self.stubs[module].exports.get(name, Origin(module, name))
            for module in reversed(stars)
            if module in self.stubs
            for name in star_names(self.stubs[module])
        }
        same_name, aliases = {}, []
        for name, origin in stub.exports.items():
            if name == (origin.name or origin.module.rpartition(".")[2]):
                same_name[name] = origin
            else:
                # In a stub, `import a as b` does not export `b`.
                aliases += assignment(name, ast.Name(self._local_name(origin, frozenset())))
        body = [statement for group in stub.declarations.values() for statement in group]
        for statement in body:
            self._localise(statement, frozenset())
        exports = {
            name: origin for name, origin in same_name.items() if starred.get(name) != origin
        }
        head: list[ast.stmt] = [ast.Expr(ast.Constant(stub.docstring))] if stub.docstring else []
        head += self._imports(exports | self.hidden)
        head += [import_from(module, [("*", None)]) for module in stars]
        if stub.all_names is not None:
            head += assignment("__all__", ast.List(list(map(ast.Constant, star_names(stub)))))
        return ast.Module([*head, *body, *aliases], [])

    def _can_star(self, module: str) -> bool:
        """A star costs mypy far less than a list of names, but wins over later definitions."""
        if module not in self.stubs:
            return True
        public = (name for name in star_names(self.stubs[module]) if not is_private(name))
        return all(name in self.stub.exports for name in public)

    def _imports(self, origins: dict[str, Origin]) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        by_module: dict[str, list[tuple[str, str | None]]] = {}
        for local, origin in sorted(origins.items(), key=lambda item: (item[1], item[0])):
            name = origin.name or origin.module.rpartition(".")[2]
            as_name = None if local == name and local in self.hidden else local
            if origin.name or (parent_of(origin.module) and local == name):
                module = origin.module if origin.name else parent_of(origin.module)
                by_module.setdefault(module, []).append((name, as_name))
            else:
                statements.append(ast.Import([ast.alias(origin.module, as_name)]))
        return statements + [import_from(module, by_module[module]) for module in sorted(by_module)]

    def _localise(self, statement: ast.stmt, shadowed: frozenset[str], owner: str = "") -> None:
        parts: list[ast.AST] = [statement]
        if isinstance(statement, ast.ClassDef):
            parts = [*statement.bases, *statement.keywords, *statement.decorator_list]
            members = frozenset(by_name(statement.body))
            for member in statement.body:
                self._localise(member, shadowed | members, f"{self.stub.name}.{statement.name}.")
        for reference in (reference for part in parts for reference in list(references(part))):
            origin, attributes = split_reference(reference.id, self.stubs)
            is_sibling = owner and reference.id.startswith(owner)
            prefix = [] if is_sibling else [self._local_name(origin, shadowed)]
            reference.id = ".".join([*prefix, *attributes])

    def _local_name(self, origin: Origin, shadowed: frozenset[str]) -> str:
        name = origin.name or origin.module.rpartition(".")[2]
        is_bound = origin.module == self.stub.name or self.stub.exports.get(name) == origin
        if is_bound and name not in shadowed:
            return name
        if origin.module == "builtins" and origin.name:
            is_taken = name in shadowed or name in self.stub or name in self.hidden
            return f"{self._local_name(Origin('builtins'), shadowed)}.{name}" if is_taken else name
        while name in shadowed or name in self.stub or self._hide(name, origin) != origin:
            name = f"_{name}" if name[0] != "_" else f"{name}_"
        return name

    def _hide(self, name: str, origin: Origin) -> Origin:
        return self.hidden.setdefault(name, origin)


def link(stubs: Stubs) -> dict[str, ast.Module]:
    """This renames the references in `stubs` itself, so it comes last."""
    return {name: _Linker(stub, stubs).link() for name, stub in stubs.items()}
