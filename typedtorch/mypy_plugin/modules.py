"""The types of torch's modules: calls, buffers, containers and `torch.compile`."""

from collections import defaultdict
from typing import Final

from mypy import nodes
from mypy.nodes import CallExpr, Expression, MemberExpr, StrExpr, TypeInfo, Var
from mypy.plugin import FunctionContext, FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    NoneType,
    TupleType,
    Type,
    TypedDictType,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
)

from typedtorch.mypy_plugin.internals import (
    Checker,
    erase_typevars,
    is_subtype,
    map_actuals_to_formals,
    tuple_fallback,
)
from typedtorch.mypy_plugin.statements import Assignment, items_of, name_of, parts_of
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    MODULE,
    TENSOR,
    TypeBuilder,
    holds_one_class,
    instances_in,
    is_any,
    is_instance,
)
from typedtorch.mypy_plugin.variables import is_open

_REGISTERING: Final = ("register_buffer", "register_parameter")
_IDENTITY: Final = "torch.nn.modules.linear.Identity"
# The key under which a class remembers the attributes that it fills with several kinds of module.
_MIXED: Final = "typedtorch.mixed"
# Checking a nested call once more would cost time, and a lambda needs its context.
_UNSEEN: Final = CallExpr, nodes.LambdaExpr, nodes.IntExpr, nodes.UnaryExpr, nodes.OpExpr


def read_class(
    types: TypeBuilder, info: TypeInfo, assignments: list[Assignment], calls: list[CallExpr]
) -> None:
    """Declares the attributes that `register_buffer` and `register_parameter` make."""
    if not info or not info.has_base(MODULE):
        return
    makers: defaultdict[str, set[str]] = defaultdict(set)
    for target, source, how in assignments:
        for part in parts_of(target) if how not in ("grow", "merge") else ():
            if _is_on_self(part):
                makers[name_of(part)].add(name_of(getattr(source, "callee", None)))
    info.metadata[_MIXED] = {name: True for name, made in makers.items() if len(made - {""}) > 1}
    registered: defaultdict[str, bool] = defaultdict(bool)
    for call in calls:
        if name_of(call.callee) in _REGISTERING and _is_on_self(call.callee) and call.args[1:]:
            name, value = call.args[:2]
            arms = [getattr(value, arm, value) for arm in ("if_expr", "else_expr")]
            if isinstance(name, StrExpr):
                registered[name.value] |= "None" in map(name_of, arms)
    tensor = types.instance(TENSOR)
    for attribute, may_be_none in registered.items():
        # mypy itself declares an attribute that is assigned to.
        if attribute not in makers and info.get(attribute) is None:
            variable = Var(attribute, UnionType([tensor, ANY]) if may_be_none else tensor)
            variable.info, variable._fullname = info, f"{info.fullname}.{attribute}"
            symbol = nodes.SymbolTableNode(nodes.MDEF, variable, plugin_generated=True)
            symbol.implicit = True
            info.names[attribute] = symbol
    for member, symbol in info.names.items():
        if isinstance(symbol.node, nodes.Decorator) and symbol.node.func.is_property:
            # mypy would not let a read-only property stand in for a base's buffer.
            inherited = (base.names[member] for base in info.mro if member in base.names)
            symbol.node.func.is_property = not any(each.plugin_generated for each in inherited)


def _is_on_self(expression: Expression) -> bool:
    return isinstance(expression, MemberExpr) and name_of(expression.expr) == "self"


def use_forward_signature(ctx: MethodSigContext) -> FunctionLike:
    call, module, checker = ctx.context, ctx.type, Checker(ctx.api)
    if not isinstance(module, Instance) or module.type.fullname == _IDENTITY:
        return ctx.default_signature
    forward = checker.member_type(module, "forward", call)
    if not isinstance(forward, FunctionLike):
        return ctx.default_signature
    if not isinstance(call, CallExpr):
        return forward
    callee = checker.type_of(call.callee) or module
    is_one_of_several = _is_either(callee) and any(
        not each.type.fullname.startswith("torch.") for each in instances_in(callee)
    )
    if is_one_of_several or _is_mixed(checker, call.callee):
        return ctx.default_signature
    return _relaxed(forward, call, checker) if isinstance(forward, CallableType) else forward


def _is_mixed(checker: Checker, callee: Expression) -> bool:
    """Whether it is, or is part of, an attribute that holds one of several kinds of module."""
    if not isinstance(callee, MemberExpr):
        return False
    owner = checker.type_of(callee.expr)
    owner = get_proper_type(getattr(owner, "upper_bound", owner))
    classes = owner.type.mro if isinstance(owner, Instance) else []
    is_mixed = any(callee.name in base.metadata.get(_MIXED, ()) for base in classes)
    return is_mixed or _is_mixed(checker, callee.expr)


def _relaxed(signature: CallableType, call: CallExpr, checker: Checker) -> CallableType:
    """Accepts a union if one member fits, a tuple that may have the right length, and `**batch`.

    Stock mypy never checks these calls, so they are reported only if they cannot fit at all.
    """
    if signature.param_spec():
        return signature
    given, kinds = [_peek(checker, argument) for argument in call.args], call.arg_kinds
    if not any(kind.is_star() for kind in kinds) and not any(map(_is_vague, given)):
        return signature
    actuals = map_actuals_to_formals(
        kinds, call.arg_names, signature.arg_kinds, signature.arg_names, given.__getitem__
    )
    accepted = list(signature.arg_types)
    for formal, indices in enumerate(actuals):
        if signature.arg_kinds[formal] == nodes.ARG_STAR2 and signature.unpack_kwargs:
            continue
        expected = erase_typevars(accepted[formal])
        for index in indices:
            typ = given[index]
            if kinds[index].is_star():
                if not isinstance(typ, TupleType | TypedDictType):
                    accepted[formal] = ANY
            elif _is_vague(typ):
                members = flatten_nested_unions([typ])
                if any(_may_fit(member, expected) for member in members):
                    unfit = [member for member in members if not is_subtype(member, expected)]
                    accepted[formal] = UnionType.make_union([accepted[formal], *unfit])
    return signature.copy_modified(arg_types=accepted)


def _is_vague(typ: Type) -> bool:
    return type(typ) is UnionType or is_instance(typ, "builtins.tuple")


def _may_fit(typ: Type, expected: Type) -> bool:
    """A `tuple[int, ...]`, such as a shape, may well be a pair."""
    options = map(get_proper_type, flatten_nested_unions([expected]))
    of_any_length = [tuple_fallback(t) for t in options if type(t) is TupleType and _is_vague(typ)]
    return any(is_subtype(typ, each) for each in (expected, *of_any_length))


def _peek(checker: Checker, argument: Expression) -> Type:
    typ = ANY if isinstance(argument, _UNSEEN) else checker.peek_type(argument)
    # An attribute that its class only ever sets to None is filled in from outside.
    is_unset = type(typ) is NoneType and type(argument) is MemberExpr
    return UnionType([typ, ANY]) if is_unset else typ


def relax_if_open(ctx: FunctionSigContext | MethodSigContext) -> FunctionLike:
    """In `model(x).view(-1, size)`, `size` may be None as far as its annotation goes."""
    call, signature, checker = ctx.context, ctx.default_signature, Checker(ctx.api)
    if not isinstance(call, CallExpr):
        return signature
    if type(ctx) is MethodSigContext and len(call.args) > 1 and not signature.is_var_arg:
        return signature
    relaxed = _relaxed(signature, call, checker)
    return relaxed if relaxed is not signature and is_open(checker, call) else signature


def relax_operand(ctx: MethodSigContext) -> FunctionLike:
    """In `model(x) + residual`, `residual` may be None as far as mypy can tell."""
    operation, checker = ctx.context, Checker(ctx.api)
    if type(operation) is not nodes.OpExpr:
        return ctx.default_signature
    for typ in map(checker.type_of, (operation.left, operation.right)):
        if type(typ) is UnionType and NoneType() in typ.items and is_open(checker, operation):
            return ctx.default_signature.copy_modified(arg_types=[ANY])
    return ctx.default_signature


def type_result(ctx: MethodContext) -> Type:
    if is_instance(ctx.type, _IDENTITY) and ctx.type.type.fullname == _IDENTITY:
        return ctx.arg_types[0][0] if list(map(len, ctx.arg_types[:1])) == [1] else ANY
    result = ctx.default_return_type
    # mypy narrows a variable to our `Any`, as to torch's, and not to that of a missing annotation.
    return ANY if is_any(result) or _is_either(result) else result


def _is_either(typ: Type) -> bool:
    """Such as `Output | tuple[Tensor]`: some flag picks the member, and the caller knows which."""
    if not isinstance(get_proper_type(typ), UnionType):
        return False
    members = map(get_proper_type, flatten_nested_unions([typ]))
    present = (each for each in members if not isinstance(each, NoneType | AnyType))
    return len({is_instance(each, TENSOR) or each for each in present}) > 1


def type_compiled(ctx: FunctionContext) -> Type:
    """A compiled module takes its calls and attributes from the module that it wraps."""
    given = get_proper_type(ctx.arg_types[0][0]) if ctx.arg_types and ctx.arg_types[0] else None
    return given if is_instance(given, MODULE) else ctx.default_return_type


def type_container(ctx: FunctionContext) -> Type:
    """A `ModuleList` or `ModuleDict` whose modules are all of one class gives that class."""
    container = get_proper_type(ctx.default_return_type)
    displays = [display for formal in ctx.args for display in formal]
    if not isinstance(container, Instance) or not container.args or not displays:
        return container
    checker = Checker(ctx.api)
    if holds_one_class(checker.expected_type()):  # A subclass may fill it with another class.
        return container.copy_modified(args=[ANY])
    classes = set(map(checker.type_of, items_of(displays[0])))
    module = classes.pop() if len(classes) == 1 else None
    return container.copy_modified(args=[module]) if is_instance(module, MODULE) else container
