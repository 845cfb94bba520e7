"""Hooks for torch's functions, and for the methods, operators and properties of tensors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Final

from mypy.nodes import (
    ARG_POS,
    CallExpr,
    ComparisonExpr,
    Context,
    Expression,
    IndexExpr,
    ListExpr,
    MemberExpr,
    OperatorAssignmentStmt,
    OpExpr,
    TupleExpr,
    UnaryExpr,
)
from mypy.operators import normal_from_reverse_op
from mypy.plugin import AttributeContext, FunctionContext, MethodContext
from mypy.types import TupleType, Type, UnionType, get_proper_type

from typedtorch import rules
from typedtorch.dtypes import FLOATS, LEGACY_CLASSES
from typedtorch.mypy_plugin.bindings import Bindings
from typedtorch.mypy_plugin.expression_reader import Argument, ExpressionReader, arguments_of
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.judging import Judgement
from typedtorch.mypy_plugin.merging import elements, known_items
from typedtorch.mypy_plugin.open_values import is_used_as_number
from typedtorch.mypy_plugin.placeholders import is_filled
from typedtorch.mypy_plugin.reporting import CONFIG
from typedtorch.mypy_plugin.results import at, needs_promotion
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.sizes import report_float
from typedtorch.mypy_plugin.syntax import called_name, receiver_of, slice_bounds
from typedtorch.mypy_plugin.tensor_types import ANY, TENSOR, erase, is_tensor
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.sizes import fresh_symbol, of_rank
from typedtorch.rules.values import (
    UNKNOWN,
    Call,
    DTypeValue,
    Items,
    Many,
    Size,
    TensorValue,
    Text,
    Value,
)

_FROM_DATA: Final = ("torch.tensor", "torch.as_tensor", "torch.asarray")
_JOINING: Final = ("torch.cat", "torch.concat", "torch.concatenate")


def positional(*expressions: Expression) -> list[Argument]:
    return [(expression, ARG_POS, None) for expression in expressions]


def _filled(data: Value) -> Value:
    if isinstance(data, (Items, Many)):
        return Items(tuple(map(_filled, elements(data))), data.is_tuple)
    return data


def _marked(tensors: Value, written: list[Expression], bindings: Bindings) -> Value:
    """`cat` lets an empty vector join tensors of any rank, so it asks which vectors are not."""
    if not isinstance(tensors, Items) or len(tensors.items) != len(written):
        return tensors
    items = (
        replace(item, shape=(fresh_symbol(),))
        if isinstance(item, TensorValue) and item.rank == 1 and is_filled(expression, bindings)
        else item
        for item, expression in zip(tensors.items, written, strict=True)
    )
    return replace(tensors, items=tuple(items))


def judge(
    session: Session,
    ctx: FunctionContext | MethodContext | AttributeContext,
    op: str,
    arguments: list[Argument],
    declared: Type,
) -> Type:
    def read_call(reader: ExpressionReader) -> Call:
        is_method = op.startswith("Tensor.")
        call = reader.read_call(arguments, is_method=is_method)
        if is_method and call.args and not isinstance(call.args[0], TensorValue):
            return replace(call, args=(TensorValue(), *call.args[1:]))
        if op in _FROM_DATA and call.args and not reader.types.if_empty:
            data = _filled(call.args[0])
            reader.types.saw_list |= data != call.args[0]
            return replace(call, args=(data, *call.args[1:]))
        if (
            op in _JOINING
            and call.args
            and isinstance(parts := arguments[0][0], (ListExpr, TupleExpr))
        ):
            bindings = session.scope(Checker(ctx.api)).bindings
            return replace(
                call, args=(_marked(call.args[0], parts.items, bindings), *call.args[1:])
            )
        return call

    is_iteration = op == "Tensor.__iter__"  # it shares its node with the call that is iterated over
    judgement = Judgement(
        session, ctx.api, ctx.context, read_call, partial(rules.evaluate, op), is_iteration
    )
    result = judgement.result_type(declared)
    context, value, scope = ctx.context, judgement.result, judgement.scope
    if not isinstance(context, Expression):
        return result
    if is_iteration:
        scope.iterated.add(context)
        # A 0-dim integer serves as an int, which annotations do not say.
        if _may_be_index(at(value, (-1,))) and is_used_as_number(scope, context):
            return declared
    elif isinstance(value, Size):
        scope.sizes[context] = value
    elif op == "Tensor.tolist" and value == UNKNOWN:
        return UnionType([declared, ANY])  # a 0-dim tensor gives a number
    elif op == "Tensor.tolist" and needs_promotion(result, judgement.checker.expected_type):
        return declared
    return result


def _may_be_index(row: Value) -> bool:
    return not isinstance(row, TensorValue) or not (
        row.rank or (row.dtypes and row.dtypes <= FLOATS)
    )


def check_function(session: Session, op: str, ctx: FunctionContext) -> Type:
    call, declared = ctx.context, ctx.default_return_type
    if not isinstance(call, CallExpr):
        return erase(declared)
    if op.removeprefix("torch.") in LEGACY_CLASSES:
        declared = session.types.instance(TENSOR)
    return judge(session, ctx, op, arguments_of(call), declared)


def type_variable(ctx: FunctionContext) -> Type:
    """`Variable(x)` has long been `x` itself."""
    given = [get_proper_type(typ) for formal in ctx.arg_types for typ in formal]
    return given[0] if given and is_tensor(given[0]) else ctx.default_return_type


def check_wrapper(session: Session, op: str, ctx: FunctionContext) -> Type:
    """One of our functions that adds a `generator` to torch's."""
    if not isinstance(ctx.context, CallExpr):
        return ctx.default_return_type
    generators = ctx.args[ctx.callee_arg_names.index("generator")]
    arguments = [a for a in arguments_of(ctx.context) if a[1].is_star() or a[0] not in generators]
    return judge(session, ctx, op, arguments, ctx.default_return_type)


def check_method(session: Session, name: str, ctx: MethodContext) -> Type:
    declared = ctx.default_return_type
    if isinstance(ctx.context, IndexExpr):
        bounds, checker = slice_bounds(ctx.context.index), Checker(ctx.api)
        check_integers(session, ctx, bounds)
        for bound in bounds:
            report_float(session.scope(checker), checker, bound, "a slice")
    name, arguments = _method_arguments(session, name, ctx)
    if not arguments or not rules.has_rule(f"Tensor.{name}"):
        return erase(declared)
    result = judge(session, ctx, f"Tensor.{name}", arguments, declared)
    # mypy requires the type of `x` to survive `x += y`, as it does at run time.
    return ctx.type if isinstance(ctx.context, OperatorAssignmentStmt) else result


def _method_arguments(
    session: Session, name: str, ctx: MethodContext
) -> tuple[str, list[Argument]]:
    """The operands as written, so that a union is judged as a whole and not member by member."""
    context = ctx.context
    given = [expression for formal in ctx.args for expression in formal]
    if isinstance(context, CallExpr) and called_name(context) == name:
        receiver = receiver_of(context) if is_tensor(ctx.type) else None
        return name, positional(*filter(None, [receiver])) + arguments_of(context)
    if name == "__iter__":
        whole = Checker(ctx.api).type_of(context) if isinstance(context, Expression) else None
        is_operand = whole == ctx.type or (isinstance(whole, UnionType) and ctx.type in whole.items)
        return name, positional(context) if is_operand and isinstance(context, Expression) else []
    if isinstance(context, IndexExpr):
        return name, positional(context.base, *given)
    if isinstance(context, UnaryExpr):
        return name, positional(context.expr)
    if isinstance(context, OperatorAssignmentStmt):
        return name, positional(context.lvalue, context.rvalue)
    sides = _sides(context)
    if sides is None or name == "__contains__":
        return name, []
    left, right = sides
    checker = Checker(ctx.api)
    if isinstance(context, ComparisonExpr):
        return name, positional(*((left, right) if right in given else (right, left)))
    if name in normal_from_reverse_op:
        if not is_tensor(checker.type_of(left)):
            return name, positional(right, left)
        name = normal_from_reverse_op[name]
    # mypy reads `x += y` as `x = x + y` when the type of `x` is a union.
    is_in_place = left in session.scope(checker).bindings.stores
    return f"__i{name[2:]}" if is_in_place and name != "__matmul__" else name, positional(*sides)


def _sides(context: Context) -> tuple[Expression, Expression] | None:
    if isinstance(context, OpExpr):
        return context.left, context.right
    if isinstance(context, ComparisonExpr) and len(context.operands) == 2:
        return context.operands[0], context.operands[1]
    return None


def record_size(session: Session, ctx: FunctionContext) -> Type:
    """The length of `torch.Size([2, 3])`."""
    call, checker = ctx.context, Checker(ctx.api)
    if isinstance(call, CallExpr) and call.arg_kinds == [ARG_POS]:
        scope = session.scope(checker)
        items = known_items(ExpressionReader(scope, checker).read(call.args[0]))
        scope.sizes[call] = Size(of_rank(None if items is None else len(items)))
    return ctx.default_return_type


def check_property(session: Session, name: str, ctx: AttributeContext) -> Type:
    if ctx.is_lvalue or not isinstance(ctx.context, MemberExpr) or ctx.context.name != name:
        return erase(ctx.default_attr_type)
    operands = positional(ctx.context.expr)
    return judge(session, ctx, f"Tensor.{name}", operands, ctx.default_attr_type)


def check_requires_grad(session: Session, ctx: AttributeContext) -> Type:
    """`x.requires_grad = True` is `x.requires_grad_(True)`."""
    target = ctx.context
    if ctx.is_lvalue and isinstance(target, MemberExpr):
        stores = session.scope(Checker(ctx.api)).bindings.of_attribute.get(target.name, [])
        for value in (store.value for store in stores if store.target is target and store.value):
            judge(session, ctx, "Tensor.requires_grad_", positional(target.expr, value), ANY)
    return ctx.default_attr_type


def type_named_result(name: str, ctx: AttributeContext) -> Type:
    """A field such as `.indices` has the type of the tuple item that it names."""
    if isinstance(ctx.type, TupleType):
        symbol = ctx.type.partial_fallback.type.get("__match_args__")
        fields = TypeReader().read(symbol.type if symbol else None)
        for field, item in zip(elements(fields), ctx.type.items, strict=False):
            if field == Text(name):
                return item
    return ctx.default_attr_type


def check_default_dtype(session: Session, ctx: FunctionContext) -> Type:
    checker = Checker(ctx.api)
    if ctx.args and ctx.args[0] and not checker.is_provisional:
        argument = ctx.args[0][0]
        value = ExpressionReader(session.scope(checker), checker).read(argument)
        dtypes = value.dtypes if isinstance(value, DTypeValue) else None
        written = getattr(argument, "name", None) or getattr(argument, "value", None)
        if isinstance(written, str) and (legacy := LEGACY_CLASSES.get(written.split(".")[-1])):
            dtypes = frozenset({legacy})
        configured = session.shared.state.default_dtype
        if dtypes and configured not in dtypes and len(dtypes) == 1:
            ctx.api.fail(
                f"The default dtype becomes {min(dtypes)}, but typedtorch assumes {configured}; "
                f"set `default_dtype = {min(dtypes)}` under [typedtorch] in mypy's config",
                ctx.context,
                code=CONFIG,
            )
    return ctx.default_return_type


def check_integers(
    session: Session, ctx: FunctionContext | MethodContext, numbers: list[Expression]
) -> None:
    checker = Checker(ctx.api)
    for number in numbers:
        if is_tensor(checker.type_of(number)):
            read_call = methodcaller("read_call", positional(number))
            rule = partial(rules.evaluate, "Tensor.__index__")
            Judgement(session, ctx.api, number, read_call, rule, key="index")
