"""From one of torch's modules to its declarations."""

import ast
import copy
import re
from collections import Counter
from dataclasses import dataclass
from typing import Final

from typedtorch.stub_generator.functions import (
    call_with_literals,
    describe_function,
    plain_decorator,
)
from typedtorch.stub_generator.inference import Inference, loosened
from typedtorch.stub_generator.model import (
    ANY,
    Declarations,
    Function,
    Origin,
    Stub,
    assignment,
    dotted_name,
    ellipsis,
    generic,
    head_name,
    is_annotated,
    parameters,
    parent_of,
    renamed,
    set_body,
    variable,
)
from typedtorch.stub_generator.scopes import Scope, literal_or_ellipsis, typing_name
from typedtorch.stub_generator.sources import Library, Source, assigned_value, bindings, reachable

# Calls that define a type. Their first argument is its name.
_TYPE_FACTORIES: Final = frozenset(
    {"TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "NamedTuple", "TypedDict", "TypeAliasType"}
)
_FIELD_FACTORIES: Final = frozenset({"collections.namedtuple", "enum.Enum"})
_CLASS_DECORATORS: Final = frozenset(
    {"dataclass", "total_ordering", "final", "runtime_checkable", "deprecated"}
)
_SKIPPED: Final = frozenset({"__slots__", "__module__", "__doc__", "__name__", "__path__"})


@dataclass(frozen=True)
class Describer:
    library: Library
    docstrings: bool

    def module(self, name: str) -> Stub:
        stub = Stub(name, is_package=name in self.library.packages)
        if name not in self.library.paths:
            return stub
        source = self.library[name]
        stub.star_imports = source.star_imports
        if source.all_names is not None and not stub.has_foreign_names:
            stub.all_names = list(dict.fromkeys(source.all_names))
        stub.docstring = self._docstring(source.tree)
        scope = Scope(self.library, name)
        mentions = Counter(re.findall(r"\w+", source.text)) if source.imports else Counter()
        for symbol in filter(source.is_visible, [*source.imports, *source.definitions]):
            origin = self.library.follow(Origin(name, symbol))
            if symbol in _SKIPPED:
                continue
            if origin is None:
                stub.declare(symbol, variable(symbol))
            elif origin == Origin(name, symbol):
                stub.declare(symbol, self._declaration(scope, symbol, source.definitions[symbol]))
            elif _is_export(source, symbol, origin, is_used=mentions[symbol] > 1):
                stub.exports[symbol] = origin
            else:
                stub.leaks[symbol] = origin
        for symbol in stub.all_names or ():
            if symbol not in stub and f"{name}.{symbol}" in self.library.modules:
                stub.exports[symbol] = Origin(f"{name}.{symbol}")
        return stub

    def _docstring(self, node: ast.Module | ast.ClassDef) -> str | None:
        return ast.get_docstring(node, clean=False) if self.docstrings else None

    def _declaration(self, scope: Scope, name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
        first = statements[0]
        if isinstance(first, Function):
            return describe_function(scope, statements, docstrings=self.docstrings)
        if isinstance(first, ast.ClassDef):
            return [self._class(scope, first)]
        value = assigned_value(first, name)
        if isinstance(first, ast.AnnAssign):
            return _annotated_variable(scope, name, first)
        if isinstance(value, ast.Call) and (factory := _type_factory(scope, value)):
            return assignment(name, factory)
        if value and scope.is_type(value):
            return assignment(name, scope.annotation(value))
        if scope.classes and (methods := self._aliased_method(scope, dotted_name(value))):
            return renamed(methods, name)
        annotation = Inference(scope).of_statement(first, name)
        is_override = scope.classes and any(name in base.members for base in scope.ancestors())
        if is_override and isinstance(annotation, ast.Subscript) and not head_name(value):
            # The type of a literal's items comes from the base class, and may be wider.
            annotation = annotation.value
        return variable(name, annotation)

    def _aliased_method(self, scope: Scope, name: str | None) -> list[ast.stmt]:
        home, found = (
            (scope, scope.members[name]) if name in scope.members else scope.definition(name)
        )
        if not home.classes or not found or not isinstance(found[0], Function):
            return []
        return describe_function(
            home, found[:1] if _is_property(found) else found, docstrings=False
        )

    def _class(self, outer: Scope, source: ast.ClassDef) -> ast.ClassDef:
        scope = outer.inside(source)
        node = copy.copy(source)
        node.bases = [_base(outer, base) for base in source.bases]
        node.keywords = [ast.keyword(k.arg, outer.annotation(k.value)) for k in source.keywords]
        node.decorator_list = []
        for decorator in source.decorator_list:
            name = outer.qualify(head_name(decorator)) or ""
            if name.rpartition(".")[2] in _CLASS_DECORATORS and not name.startswith("torch."):
                node.decorator_list.append(plain_decorator(name, decorator))
        set_body(node, self._docstring(source), self._members(scope, node))
        return node

    def _members(self, scope: Scope, node: ast.ClassDef) -> Declarations:
        bases = [
            owner.outer.qualify(head_name(base)) or ""
            for owner in (scope, *scope.ancestors())
            for base in owner.classes[-1].bases
        ]
        is_enum = any(base.startswith("enum.") and "Meta" not in base for base in bases)
        is_dataclass = "dataclasses.dataclass" in map(head_name, node.decorator_list)
        members: Declarations = {}
        for name, statements in scope.members.items():
            if name in _SKIPPED or "." in name:
                continue
            value = assigned_value(statements[0], name)
            if is_enum and value and not name.startswith("__"):
                members[name] = assignment(name, _enum_value(scope, value))
                continue
            members[name] = self._declaration(scope, name, statements)
            match statements[0], members[name]:
                case ast.Assign(), [ast.AnnAssign() as declared] if is_dataclass:
                    declared.annotation = generic("typing.ClassVar", declared.annotation)
        if "Protocol" not in (typing_name(head_name(base)) for base in node.bases):
            for name, annotation in _instance_attributes(scope).items():
                members[name] = variable(name, annotation, _not_a_field() if is_dataclass else None)
        return members


def _is_export(source: Source, name: str, origin: Origin, *, is_used: bool) -> bool:
    if name in source.definitions or name in source.reexported or name in (source.all_names or ()):
        return True
    if origin.module.partition(".")[0] != "torch" or origin == Origin("torch"):
        return False
    package = source.name if source.name in source.library.packages else None
    is_from_own_package = package is not None and origin.module.startswith(f"{package}.")
    is_submodule = not origin.name and parent_of(origin.module) == package
    if not origin.name or name.startswith("_"):
        return is_submodule
    return not is_used or (is_from_own_package and name not in source.for_annotations)


def _is_property(statements: list[ast.stmt]) -> bool:
    first = statements[0]
    return isinstance(first, Function) and "property" in map(dotted_name, first.decorator_list)


def _not_a_field() -> ast.expr:
    return ast.Call(ast.Name("dataclasses.field"), [], [ast.keyword("init", ast.Constant(False))])


def _enum_value(scope: Scope, value: ast.expr) -> ast.expr:
    is_auto = scope.qualify(head_name(value)) == "enum.auto"
    return ast.Call(ast.Name("enum.auto"), [], []) if is_auto else literal_or_ellipsis(value)


def _base(scope: Scope, base: ast.expr) -> ast.expr:
    factory = _type_factory(scope, base) if isinstance(base, ast.Call) else None
    return factory or scope.annotation(base)


def _type_factory(scope: Scope, call: ast.Call) -> ast.expr | None:
    name = scope.qualify(dotted_name(call.func))
    if name is None or not call.args or not isinstance(call.args[0], ast.Constant):
        return None
    if name in _FIELD_FACTORIES:
        has_names = any(isinstance(n, ast.Name) for arg in call.args for n in ast.walk(arg))
        keywords = [k for k in call.keywords if k.arg == "defaults" and not head_name(k.value)]
        return None if has_names else ast.Call(ast.Name(name), call.args, keywords)
    if typing_name(name) not in _TYPE_FACTORIES:
        return None

    def argument(node: ast.expr) -> ast.expr:
        match node:
            case ast.Dict(keys, values):
                return ast.Dict(keys, list(map(scope.annotation, values)))
            case ast.List(fields) if typing_name(name) == "NamedTuple":
                pairs = [field.elts for field in fields if isinstance(field, ast.Tuple)]
                return ast.List([ast.Tuple([key, scope.annotation(kind)]) for key, kind in pairs])
        return scope.annotation(node)

    keywords = [ast.keyword(k.arg, argument(k.value)) for k in call.keywords]
    return ast.Call(ast.Name(name), [call.args[0], *map(argument, call.args[1:])], keywords)


def _annotated_variable(scope: Scope, name: str, statement: ast.AnnAssign) -> list[ast.stmt]:
    annotation, value = scope.annotation(statement.annotation), statement.value
    form = typing_name(dotted_name(annotation))
    if form == "TypeAlias" and value:
        return variable(name, annotation, scope.annotation(value))
    if form in ("Final", "ClassVar"):
        if form == "Final" and isinstance(value, ast.Constant):
            return variable(name, annotation, value)
        inferred = Inference(scope).of_statement(statement, name) or ast.Name(ANY)
        annotation = generic(f"typing.{form}", inferred)
    if not scope.classes or value is None:
        return variable(name, annotation)
    if isinstance(value, ast.Call) and scope.qualify(head_name(value)) == "dataclasses.field":
        # Which options are given decides the constructor's signature.
        return variable(name, annotation, call_with_literals("dataclasses.field", value))
    return variable(name, annotation, ellipsis())


def _assigned_to_self(scope: Scope) -> dict[str, tuple[Function, ast.stmt, str]]:
    """Attribute -> the method and statement that first assign it, and how it is spelled there."""
    found: dict[str, tuple[Function, ast.stmt, str]] = {}
    methods = [s for group in scope.members.values() for s in group if isinstance(s, Function)]
    for method in sorted(methods, key=lambda method: method.name != "__init__"):
        if "staticmethod" in map(dotted_name, method.decorator_list) or not parameters(method):
            continue
        for spelling, (statement, *_) in bindings(method.body).items():
            owner, _, name = spelling.rpartition(".")
            if owner == parameters(method)[0].arg:
                found.setdefault(name, (method, statement, spelling))
    return found


def _may_be_absent(method: Function, name: str) -> bool:
    """Whether the method can leave a parameter, such as `bias`, set to None."""
    for statement in reachable(method.body):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="register_parameter"), [key, value])):
                if (ast.unparse(key), ast.unparse(value)) == (repr(name), "None"):
                    return True
    return False


def _instance_attributes(scope: Scope) -> dict[str, ast.expr | None]:
    own = _assigned_to_self(scope)
    ancestors = list(scope.ancestors()) if own else []
    inherited = {name for base in ancestors for name in (*base.members, *_assigned_to_self(base))}
    attributes: dict[str, ast.expr | None] = {}
    for name, (method, statement, spelling) in own.items():
        is_declared = isinstance(statement, ast.AnnAssign)
        if (
            name in scope.members
            or name.startswith("__")
            or (name in inherited and not is_declared)
        ):
            continue
        annotation = Inference(scope, method).of_statement(statement, spelling)
        # Without `check_untyped_defs`, mypy infers nothing in an unannotated method.
        is_trusted = is_declared or (is_annotated(method) and not _may_be_absent(method, name))
        attributes[name] = annotation if is_trusted or not annotation else loosened(annotation)
    return attributes
