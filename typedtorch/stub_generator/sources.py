"""torch's modules as a type checker reads them: which statement or import binds each name."""

import ast
import builtins
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Final

from typedtorch.stub_generator.model import (
    Declarations,
    Function,
    Origin,
    dotted_name,
    head_name,
    parent_of,
)

# Where torch branches on the version of Python, the oldest one's names exist everywhere.
_OLDEST_PYTHON: Final = (3, 10)


def _static_truth(test: ast.expr) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            truth = _static_truth(operand)
            return None if truth is None else not truth
        case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return True
        case ast.Compare(ast.Name("__name__"), [ast.Eq()]):
            return False
        case ast.Compare(ast.Attribute(attr="version_info"), [ast.GtE() | ast.Lt() as op], [bound]):
            return bool(ast.literal_eval(bound) <= _OLDEST_PYTHON) == isinstance(op, ast.GtE)
    return None


def reachable(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a block and of its branches, without entering functions or classes."""
    for statement in block:
        yield statement
        if isinstance(statement, ast.If):
            truth = _static_truth(statement.test)
            yield from reachable([] if truth is False else statement.body)
            yield from reachable([] if truth else statement.orelse)
        elif isinstance(statement, ast.Try):
            handlers = [line for handler in statement.handlers for line in handler.body]
            yield from reachable(statement.body + statement.orelse + handlers + statement.finalbody)
        elif isinstance(statement, ast.With | ast.For | ast.While):
            yield from reachable(statement.body)


def _unpacked(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            yield from _unpacked(element)
    else:
        yield target


def bound_names(statement: ast.stmt) -> list[str]:
    """What a statement defines or assigns, `self.x` included."""
    if isinstance(statement, Function | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.For):
        targets = [statement.target]
    else:
        return []
    return [name for target in targets for one in _unpacked(target) if (name := dotted_name(one))]


def assigned_value(statement: ast.stmt, name: str) -> ast.expr | None:
    if isinstance(statement, ast.AnnAssign):
        return statement.value
    if isinstance(statement, ast.Assign) and name in map(dotted_name, statement.targets):
        return statement.value
    return None


def bindings(block: Iterable[ast.stmt]) -> Declarations:
    found: Declarations = {}
    for statement in reachable(block):
        for name in bound_names(statement):
            found.setdefault(name, []).append(statement)
    return found


def _strings(node: ast.AST) -> list[str]:
    constants = (child.value for child in ast.walk(node) if isinstance(child, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


class Source:
    """One module. As in mypy, the first binding of a name is the one that counts."""

    def __init__(self, library: "Library", name: str) -> None:
        self.library = library
        self.name = name
        self.path = library.paths[name]
        self.is_stub = self.path.suffix == ".pyi"
        self.text = self.path.read_text(encoding="utf-8")
        self.tree = ast.parse(self.text)
        self.definitions: Declarations = {}
        self.imports: dict[str, Origin] = {}
        # Imported as `x as x`, by a star, or as a submodule of this package.
        self.reexported: set[str] = set()
        # Imported under `if TYPE_CHECKING`.
        self.for_annotations: set[str] = set()
        self.star_imports: list[str] = []
        # Name -> the module of the standard library that a star import takes it from.
        self.from_standard_stars: dict[str, str] = {}
        self.all_names: list[str] | None = None

    def read(self) -> None:
        for statement in reachable(self.tree.body):
            if isinstance(statement, ast.Import):
                self._read_import(statement)
            elif isinstance(statement, ast.ImportFrom):
                self._read_import_from(statement)
            elif isinstance(statement, ast.If) and _static_truth(statement.test):
                imports = (line for line in statement.body if isinstance(line, ast.ImportFrom))
                self.for_annotations |= {alias.name for line in imports for alias in line.names}
            elif not self._read_all(statement):
                for name in bound_names(statement):
                    if "." not in name and name not in self.imports:
                        self.definitions.setdefault(name, []).append(statement)

    def __contains__(self, name: str) -> bool:
        return name in self.definitions or name in self.imports

    def is_visible(self, name: str) -> bool:
        """A `.pyi` file hides its imports; a `.py` file shows them."""
        is_shown = name in self.definitions or name in self.reexported
        return is_shown or not self.is_stub or name in (self.all_names or ())

    @cached_property
    def star_names(self) -> list[str]:
        if self.all_names is not None:
            return self.all_names
        names = [*self.definitions, *self.imports]
        return [name for name in names if not name.startswith("_") and self.is_visible(name)]

    def _bind(self, name: str, origin: Origin, *, reexported: bool) -> None:
        if name not in self:
            self.imports[name] = origin
        if reexported and name in self.imports:
            self.reexported.add(name)

    def _read_import(self, statement: ast.Import) -> None:
        for alias in statement.names:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self._bind(alias.asname or module, Origin(module), reexported=alias.asname == module)

    def _read_import_from(self, statement: ast.ImportFrom) -> None:
        written = "." * statement.level + (statement.module or "")
        module = self.library.absolute_import(written, self.name)
        if module == "__future__":
            return
        for alias in statement.names:
            if alias.name != "*":
                origin = Origin(module, alias.name)
                if module == self.name and origin.dotted in self.library.paths:
                    origin = Origin(origin.dotted)
                name = alias.asname or alias.name
                self._bind(name, origin, reexported=alias.asname == alias.name or not origin.name)
            elif module in sys.stdlib_module_names:
                self.star_imports.append(module)
                self.from_standard_stars |= dict.fromkeys(import_module(module).__all__, module)
            elif module in self.library.paths and module not in self.star_imports:
                self.star_imports.append(module)
                for name in self.library[module].star_names:
                    self._bind(name, Origin(module, name), reexported=True)

    def _read_all(self, statement: ast.stmt) -> bool:
        match statement:
            case (
                ast.Assign([ast.Name("__all__")], value)
                | ast.AnnAssign(ast.Name("__all__"), value=value)
                | ast.AugAssign(ast.Name("__all__"), value=value)
            ) if value:
                self.all_names = [*(self.all_names or ()), *_strings(value)]
            case ast.Expr(call) if head_name(call) in ("__all__.append", "__all__.extend"):
                self.all_names = [*(self.all_names or ()), *_strings(call)]
            case _:
                return False
        return True


class Library:
    """An installed torch, whose modules are parsed when first needed."""

    def __init__(self, root: Path) -> None:
        self.paths: dict[str, Path] = {}
        # `.pyi` files come second, so that they replace the `.py` beside them.
        for path in [*sorted(root.rglob("*.py")), *sorted(root.rglob("*.pyi"))]:
            parts = path.relative_to(root.parent).with_suffix("").parts
            if all(part.isidentifier() for part in parts):
                self.paths[".".join(parts).removesuffix(".__init__")] = path
        self.packages = {name for name, path in self.paths.items() if path.stem == "__init__"}
        self.modules = set(self.paths)
        for name in self.paths:
            # A folder without `__init__.py` is a package too.
            while (name := parent_of(name)) and name not in self.modules:
                self.modules.add(name)
                self.packages.add(name)
        self._sources: dict[str, Source] = {}

    def __getitem__(self, module: str) -> Source:
        if module not in self._sources:
            self._sources[module] = source = Source(self, module)
            source.read()
        return self._sources[module]

    def absolute_import(self, written: str, importer: str) -> str:
        return resolve_name(written, importer if importer in self.packages else parent_of(importer))

    def statements(self, origin: Origin | None) -> list[ast.stmt]:
        if origin is None or origin.module not in self.paths:
            return []
        return self[origin.module].definitions.get(origin.name, [])

    def follow(self, origin: Origin, seen: frozenset[Origin] = frozenset()) -> Origin | None:
        """Follow imports and plain aliases to the definition. None if there is none."""
        if not origin.name or origin.module.partition(".")[0] != "torch":
            return origin
        submodule = Origin(origin.dotted) if origin.dotted in self.modules else None
        if origin in seen or origin.module not in self.paths:
            return submodule
        source = self[origin.module]
        if origin.name in source.imports:
            return self.follow(source.imports[origin.name], seen | {origin})
        if origin.name not in source.definitions:
            standard = source.from_standard_stars.get(origin.name)
            return Origin(standard, origin.name) if standard and not submodule else submodule
        return self._aliased(origin, seen | {origin}) or origin

    def _aliased(self, origin: Origin, seen: frozenset[Origin]) -> Origin | None:
        statement = self.statements(origin)[0]
        value = assigned_value(statement, origin.name)
        if isinstance(value, ast.Call) and (head_name(value) or "").endswith("_add_docstr"):
            value = value.args[0]
        dotted = dotted_name(value)
        if isinstance(statement, ast.AnnAssign) and "TypeAlias" not in ast.dump(statement):
            return None
        target, attributes = self.look_up(origin.module, dotted, seen) if dotted else (None, [])
        return None if attributes else target

    def look_up(
        self, module: str, dotted: str, seen: frozenset[Origin] = frozenset()
    ) -> tuple[Origin | None, list[str]]:
        """What `dotted` means inside `module`, and the attributes left after that definition."""
        first, *attributes = dotted.split(".")
        if first in self[module]:
            origin = self.follow(Origin(module, first), seen)
        elif first in self[module].from_standard_stars:
            origin = Origin(self[module].from_standard_stars[first], first)
        else:
            origin = Origin("builtins", first) if hasattr(builtins, first) else None
        while origin and not origin.name and attributes:
            if origin.module.partition(".")[0] != "torch":
                return Origin(".".join([origin.module, *attributes[:-1]]), attributes[-1]), []
            name, *attributes = attributes
            # In `package.name.x`, a submodule wins over a function that shadows it.
            is_submodule = bool(attributes) and f"{origin.module}.{name}" in self.modules
            step = Origin(origin.module, name)
            origin = Origin(step.dotted) if is_submodule else self.follow(step, seen)
        return origin, attributes
