"""A stub before it is printed.

Until `linking` gives them local names, references are absolute: `Tensor` is the single node
`ast.Name("torch._tensor.Tensor")`. A declaration can therefore move to any module.
"""

import ast
import copy
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
# Name -> the statements that declare it: several for overloads and for property setters.
Declarations: TypeAlias = dict[str, list[ast.stmt]]

ANY: Final = "typing.Any"
TENSOR: Final = "torch._tensor.Tensor"
MARKER_MODULE: Final = "torch._typedtorch"
UNTYPED_DECORATOR: Final = f"{MARKER_MODULE}.untyped"

_Node = TypeVar("_Node", bound=ast.AST)


class Origin(NamedTuple):
    """Where a name is defined. Without `name`, it is the module itself."""

    module: str
    name: str = ""

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


@dataclass
class Stub:
    name: str
    is_package: bool
    declarations: Declarations = field(default_factory=dict)
    # Imports that are part of the module's interface.
    exports: dict[str, Origin] = field(default_factory=dict)
    # Imports that the module made for its own use. Checkers let users reach them too.
    leaks: dict[str, Origin] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    all_names: list[str] | None = None
    docstring: str | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.declarations or name in self.exports or name in self.leaks

    @property
    def has_foreign_names(self) -> bool:
        """Whether a star brings in another library's names, which differ between its versions."""
        return not all(is_within(module, "torch") for module in self.star_imports)

    def declare(self, name: str, statements: list[ast.stmt]) -> None:
        self.exports.pop(name, None)
        self.leaks.pop(name, None)
        self.declarations[name] = statements

    def find_class(self, name: str) -> ast.ClassDef | None:
        first = self.declarations.get(name, [None])[0]
        return first if isinstance(first, ast.ClassDef) else None


Stubs: TypeAlias = dict[str, Stub]


def is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def is_private_module(module: str) -> bool:
    return any(map(is_private, module.split(".")))


def is_within(module: str, package: str) -> bool:
    return module == package or module.startswith(f"{package}.")


def parent_of(module: str) -> str:
    return module.rpartition(".")[0]


def split_reference(dotted: str, torch_modules: Container[str]) -> tuple[Origin, list[str]]:
    """Split `module.Class.Inner` into the origin of `Class` and the attributes after it."""
    parts = dotted.split(".")
    end = 1
    if parts[0] == "torch":
        while end < len(parts) - 1 and ".".join(parts[: end + 1]) in torch_modules:
            end += 1
    else:
        # Other libraries are not read, so go by convention: only classes are capitalised.
        while end < len(parts) - 1 and not parts[end].lstrip("_")[:1].isupper():
            end += 1
    return Origin(".".join(parts[:end]), parts[end]), parts[end + 1 :]


def dotted_name(node: ast.AST | None) -> str | None:
    """`a.b.c` as text, if the expression is nothing but that."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted_name(node.value)):
        return f"{owner}.{node.attr}"
    return None


def head_name(node: ast.AST | None) -> str | None:
    """The `f` of `f`, `f(...)` and `f[...]`."""
    if isinstance(node, ast.Call):
        return dotted_name(node.func)
    return dotted_name(node.value if isinstance(node, ast.Subscript) else node)


def references(node: ast.AST) -> Iterator[ast.Name]:
    return (name for name in ast.walk(node) if isinstance(name, ast.Name) and "." in name.id)


def ellipsis() -> ast.Constant:
    return ast.Constant(...)


def generic(name: str, *arguments: ast.expr) -> ast.expr:
    index = arguments[0] if len(arguments) == 1 else ast.Tuple(list(arguments))
    return ast.Subscript(ast.Name(name), index)


def union_members(annotation: ast.expr) -> list[ast.expr]:
    match annotation:
        case ast.BinOp(left, _, right):
            return union_members(left) + union_members(right)
        case ast.Subscript(ast.Name("typing.Optional"), member):
            return [*union_members(member), ast.Constant(None)]
        case ast.Subscript(ast.Name("typing.Union"), ast.Tuple(members)):
            return members
    return [annotation]


def union(types: Iterable[ast.expr]) -> ast.expr:
    members = (member for annotation in types for member in union_members(annotation))
    result, *others = {ast.dump(member): member for member in members}.values()
    for member in others:
        result = ast.BinOp(result, ast.BitOr(), member)
    return result


def variable(
    name: str, annotation: ast.expr | None = None, value: ast.expr | None = None
) -> list[ast.stmt]:
    return [ast.AnnAssign(ast.Name(name), annotation or ast.Name(ANY), value, simple=1)]


def assignment(name: str, value: ast.expr) -> list[ast.stmt]:
    return [ast.Assign([ast.Name(name)], value, lineno=0)]


def assigned_literal(module: ast.Module, name: str) -> Any:
    (statement,) = by_name(module.body)[name]
    assert isinstance(statement, ast.Assign)
    return ast.literal_eval(statement.value)


def declared_name(statement: ast.stmt) -> str | None:
    if isinstance(statement, Function | ast.ClassDef):
        return statement.name
    if isinstance(statement, ast.AnnAssign):
        return dotted_name(statement.target)
    return dotted_name(statement.targets[0]) if isinstance(statement, ast.Assign) else None


def by_name(statements: Iterable[ast.stmt]) -> Declarations:
    declarations: Declarations = {}
    for statement in statements:
        if name := declared_name(statement):
            declarations.setdefault(name, []).append(statement)
    return declarations


def set_body(
    node: Function | ast.ClassDef, docstring: str | None, members: Declarations | None = None
) -> None:
    node.body = [ast.Expr(ast.Constant(docstring))] if docstring else []
    node.body += [statement for group in (members or {}).values() for statement in group]
    node.body = node.body or [ast.Expr(ellipsis())]


def update_members(node: ast.ClassDef, members: Declarations) -> None:
    set_body(node, ast.get_docstring(node, clean=False), by_name(node.body) | members)


def renamed(functions: Iterable[ast.stmt], name: str) -> list[ast.stmt]:
    copies = copy.deepcopy(list(functions))
    for function in copies:
        assert isinstance(function, Function)
        function.name = name
    return copies


def parameters(function: Function) -> list[ast.arg]:
    args = function.args
    everything = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    return [parameter for parameter in everything if parameter]


def is_annotated(function: Function) -> bool:
    return bool(function.returns) or any(p.annotation for p in parameters(function))


class _ReferenceRewriter(ast.NodeTransformer):
    def __init__(self, rewrite: Callable[[str], str]) -> None:
        self.rewrite = rewrite

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = dotted_name(node)
        is_accessor = node.attr in ("setter", "deleter")
        return node if is_accessor or not dotted else ast.Name(self.rewrite(dotted))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_target = isinstance(getattr(node, "ctx", None), ast.Store)
        return node if is_target else ast.Name(self.rewrite(node.id))


def rewrite_names(node: _Node, rewrite: Callable[[str], str]) -> _Node:
    """Turn each dotted name in freshly parsed code into one reference."""
    rewritten: _Node = _ReferenceRewriter(rewrite).visit(node)
    return rewritten
