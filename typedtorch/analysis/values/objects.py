"""Scopes, functions, classes and their instances."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Final, TypeAlias

from typedtorch.analysis.values.atoms import Library, Site, Value
from typedtorch.analysis.values.heap import Heap, Owner

if TYPE_CHECKING:
    from typedtorch.analysis.interpreter.code import Code

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# Our own cells have names that no program can spell. This one says that there may be more names.
OPEN: Final = "<open>"
# Followed by a name, it says that the attribute was set on some paths only.
UNSURE: Final = "<unsure>"
# The list or dict inside an instance that behaves like one.
HELD: Final = "<held>"


class Scope(Owner):
    """The variables of a module, a call, a class body or a comprehension."""

    __slots__ = ("parent", "rebound")

    def __init__(self, heap: Heap, parent: Scope | None, slots: dict[str, Value]) -> None:
        self.heap = heap
        self.born = heap.clock
        self.slots = slots
        self.parent = parent
        # The names that have had more than one value.
        self.rebound: set[str] = set()


class Function(Owner):
    """`owner` is the class whose body holds it, directly if it `is_method`."""

    __slots__ = ("code", "defaults", "is_method", "node", "owner", "scope")

    def __init__(
        self, heap: Heap, node: FunctionNode, code: Code, scope: Scope, defaults: dict[str, Value]
    ) -> None:
        super().__init__(heap, {})
        self.node = node
        self.code = code
        self.scope = scope
        self.defaults = defaults
        self.owner: Class | None = None
        self.is_method = False

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")


class Class(Owner):
    """`order` is the method resolution order. `has_unknown_base` says that it is incomplete."""

    __slots__ = (
        "annotated",
        "base_names",
        "code",
        "has_unknown_base",
        "is_module",
        "name",
        "order",
        "scope",
    )

    def __init__(self, heap: Heap, name: str, code: Code, scope: Scope) -> None:
        super().__init__(heap, {})
        self.scope = scope
        self.name = name
        self.code = code
        self.order: tuple[Class | Library, ...] = (self,)
        self.has_unknown_base = False
        # The names of the libraries' classes that it derives from, known or not.
        self.base_names: tuple[str, ...] = ()
        self.is_module = False
        # The annotated names of its body, from which dataclasses and named tuples are made.
        self.annotated: dict[str, ast.expr] = {}


class Instance(Owner):
    """An object, made at `site`. A singleton, such as an enum member, equals only itself."""

    __slots__ = ("aliases", "cls", "is_module", "is_singleton", "site")

    def __init__(
        self, heap: Heap, cls: Class | Library, site: Site | None, is_module: bool = False
    ) -> None:
        super().__init__(heap, {})
        self.cls = cls
        self.site = site
        self.is_module = is_module
        self.is_singleton = False
        # The instances that this one may be.
        self.aliases: tuple[Instance, ...] = ()


class BoundMethod:
    __slots__ = ("callee", "receiver")

    def __init__(self, callee: Value, receiver: Value) -> None:
        self.callee = callee
        self.receiver = receiver


class Descriptor:
    """A `staticmethod`, `classmethod`, `property` or `cached_property`."""

    __slots__ = ("function", "kind", "setter")

    def __init__(self, kind: str, function: Value, setter: Value = None) -> None:
        self.kind = kind
        self.function = function
        self.setter = setter


class Super:
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class | Library, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver


class Native:
    """A callable that a model makes, such as a `partial`. `run` takes a frame and the arguments.

    If it `binds`, it becomes a method in a class body, as a function does. What it `holds` escapes
    along with it.
    """

    __slots__ = ("binds", "holds", "run")

    def __init__(
        self, run: Callable[..., Value], binds: bool = False, holds: tuple[Value, ...] = ()
    ) -> None:
        self.holds = holds
        self.run = run
        self.binds = binds
