"""Annotations with their names made absolute."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from typedtorch.stub_generator.model import (
    ANY,
    Declarations,
    Function,
    Origin,
    dotted_name,
    head_name,
)
from typedtorch.stub_generator.sources import Library, bindings

_LONGEST_DEFAULT: Final = 40
# In a few of torch's annotations, its dtype constants hide the builtins that are meant.
_SHADOWED_BUILTINS: Final = {f"torch._C.{n}": f"builtins.{n}" for n in ("bool", "int", "float")}


def typing_name(dotted: str | None) -> str | None:
    """`Literal` for both `typing.Literal` and `typing_extensions.Literal`."""
    module, _, name = (dotted or "").partition(".")
    return name if module in ("typing", "typing_extensions") else None


def literal_or_ellipsis(value: ast.expr) -> ast.expr:
    """Short literals are part of a signature. Anything else is torch's code."""
    match value:
        case ast.Constant(str(text)) if len(text) > _LONGEST_DEFAULT:
            pass
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return value
        case ast.Tuple(items) if all(isinstance(item, ast.Constant) for item in items):
            return value
    return ast.Constant(...)


@dataclass(frozen=True)
class Scope:
    """A module, or the body of a class in it."""

    library: Library
    module: str
    classes: tuple[ast.ClassDef, ...] = ()

    def inside(self, node: ast.ClassDef) -> "Scope":
        return replace(self, classes=(*self.classes, node))

    @property
    def outer(self) -> "Scope":
        return replace(self, classes=self.classes[:-1])

    @property
    def dotted(self) -> str:
        return ".".join([self.module, *(node.name for node in self.classes)])

    @cached_property
    def members(self) -> Declarations:
        return bindings(self.classes[-1].body) if self.classes else {}

    def qualify(self, dotted: str | None) -> str | None:
        if dotted is None:
            return None
        member = self.members.get(dotted.partition(".")[0], [None])[0]
        # A method or field named `device` does not hide the type of that name.
        if isinstance(member, ast.ClassDef) or (
            isinstance(member, ast.Assign | ast.AnnAssign) and not self._find(dotted)[0]
        ):
            return f"{self.dotted}.{dotted}"
        origin, attributes = self._find(dotted)
        return ".".join([origin.dotted, *attributes]) if origin and origin.name else None

    def _find(self, dotted: str) -> tuple[Origin | None, list[str]]:
        return self.library.look_up(self.module, dotted)

    def definition(self, dotted: str | None) -> "tuple[Scope, list[ast.stmt]]":
        """The statements in torch that define a name or class member, and their scope."""
        origin, attributes = self._find(dotted) if dotted else (None, [])
        statements = self.library.statements(origin)
        scope = Scope(self.library, origin.module) if origin and statements else self
        for attribute in attributes:
            if not statements or not isinstance(statements[0], ast.ClassDef):
                return self, []
            scope, statements = scope.inside(statements[0]).inherited(attribute)
        return scope, statements

    def ancestors(self) -> "Iterator[Scope]":
        """The bodies of the base classes that torch defines, depth first."""
        for base in self.classes[-1].bases:
            scope, statements = self.outer.definition(head_name(base))
            node = statements[0] if statements else None
            if isinstance(node, ast.ClassDef) and node is not self.classes[-1]:
                yield (ancestor := scope.inside(node))
                yield from ancestor.ancestors()

    def inherited(self, name: str) -> "tuple[Scope, list[ast.stmt]]":
        for scope in (self, *self.ancestors()):
            if name in scope.members:
                return scope, scope.members[name]
        return self, []

    def is_type(self, node: ast.expr) -> bool:
        """Whether an assigned value makes its name a type alias."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return all(self.is_type(side) or _is_none(side) for side in (node.left, node.right))
        if not isinstance(node, ast.Subscript | ast.Name | ast.Attribute):
            return False
        dotted = self.qualify(head_name(node))
        if dotted and not dotted.startswith("torch."):
            name = dotted.rpartition(".")[2]
            is_class = name[0].isupper() and not name.isupper()
            return is_class or dotted.startswith(("builtins.", "collections.", "typing."))
        scope, statements = self.definition(head_name(node))
        match statements:
            case [ast.ClassDef(), *_]:
                return True
            case [ast.AnnAssign(annotation=annotation), *_]:
                return typing_name(scope.qualify(dotted_name(annotation))) == "TypeAlias"
            case [ast.Assign(value=ast.Call(function)), *_]:
                return typing_name(scope.qualify(dotted_name(function))) in ("TypeVar", "NewType")
            case [ast.Assign(value=value), *_] if len(scope.classes) == 0:
                return scope.is_type(value)
        return False

    def annotation(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Constant(str(text)):
                return self._quoted(text)
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
                return node
            case ast.Name() | ast.Attribute():
                name = self.qualify(dotted_name(node)) or ANY
                return ast.Name(_SHADOWED_BUILTINS.get(name, name))
            case ast.BinOp(left, ast.BitOr(), right):
                return ast.BinOp(self.annotation(left), ast.BitOr(), self.annotation(right))
            case ast.Tuple(items) | ast.List(items):
                return type(node)([self.annotation(item) for item in items])
            case ast.Subscript(value, index):
                return self._subscript(self.qualify(dotted_name(value)), index)
        return ast.Name(ANY)

    def _quoted(self, text: str) -> ast.expr:
        try:
            return self.annotation(ast.parse(f"({text})", mode="eval").body)
        except SyntaxError:
            return ast.Name(ANY)

    def _subscript(self, head: str | None, index: ast.expr) -> ast.expr:
        if head is None:
            return ast.Name(ANY)
        items = index.elts if isinstance(index, ast.Tuple) else [index]
        if typing_name(head) == "Annotated":
            return self.annotation(items[0])
        if typing_name(head) == "Literal":
            values = [v if isinstance(v, ast.Constant) else self.annotation(v) for v in items]
            return ast.Subscript(ast.Name(head), ast.Tuple(values) if values[1:] else values[0])
        return ast.Subscript(ast.Name(head), self.annotation(index))

    def returns(self, function: Function) -> ast.expr | None:
        return self.annotation(function.returns) if function.returns else None


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
