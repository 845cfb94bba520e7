"""A `ModuleList` or `ModuleDict` whose modules are all of one class gives that class."""

from __future__ import annotations

from typing import Final

from mypy.nodes import (
    CallExpr,
    DictExpr,
    DictionaryComprehension,
    Expression,
    GeneratorExpr,
    ListComprehension,
    ListExpr,
    TupleExpr,
)
from mypy.plugin import FunctionContext
from mypy.server.subexpr import get_subexpressions
from mypy.subtypes import is_subtype
from mypy.types import Instance, Type, UnionType, get_proper_type

from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.tensor_types import ANY, MODULE

CONTAINERS: Final = (
    "torch.nn.modules.container.ModuleList",
    "torch.nn.modules.container.ModuleDict",
)


def type_container(ctx: FunctionContext) -> Type:
    container, call = get_proper_type(ctx.default_return_type), ctx.context
    if not isinstance(container, Instance) or not container.args or not isinstance(call, CallExpr):
        return container
    checker = Checker(ctx.api)
    modules = (
        {checker.type_of(module) for module in _modules_in(call.args[0])} if call.args else set()
    )
    module = modules.pop() if len(modules) == 1 else None
    if not isinstance(module, Instance) or not module.type.has_base(MODULE):
        return container
    refined = container.copy_modified(args=[module])
    expected = checker.expected_type
    if expected and holds_one_class(expected) and not is_subtype(refined, expected):
        return container.copy_modified(args=[ANY])
    return refined


def _modules_in(display: Expression) -> list[Expression]:
    if isinstance(display, (ListExpr, TupleExpr)):
        return display.items
    if isinstance(display, DictExpr):
        return [value for _, value in display.items]
    if isinstance(display, ListComprehension):
        return [display.generator.left_expr]
    if isinstance(display, GeneratorExpr):
        return [display.left_expr]
    return [display.value] if isinstance(display, DictionaryComprehension) else []


def holds_one_class(typ: Type) -> bool:
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return any(map(holds_one_class, proper.items))
    if (
        not isinstance(proper, Instance)
        or proper.type.fullname not in CONTAINERS
        or not proper.args
    ):
        return False
    module = get_proper_type(proper.args[0])
    return isinstance(module, Instance) and module.type.fullname != MODULE


def of_any_modules(typ: Type) -> Type:
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType):
        return UnionType.make_union([of_any_modules(item) for item in proper.items])
    if isinstance(proper, Instance) and holds_one_class(proper):
        return proper.copy_modified(args=[proper.type.defn.type_vars[0].default])
    return typ


def widened_item(checker: Checker, binding: Binding, declared: Type) -> Type | None:
    """`Module`, for a variable that has a narrower class only because a container gave it."""
    module, source = get_proper_type(declared), binding.source
    if not isinstance(module, Instance) or not module.type.has_base(MODULE) or source is None:
        return None
    types = (checker.type_of(part) for part in get_subexpressions(source))
    if not any(typ and holds_one_class(typ) for typ in types):
        return None
    return Instance(next(base for base in module.type.mro if base.fullname == MODULE), [])
