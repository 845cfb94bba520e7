"""Hooks for calling a module: the signature of `forward`, and the rules of built-in layers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Final

from mypy.nodes import CallExpr, Expression, FuncBase, MemberExpr, TypeInfo
from mypy.plugin import AttributeContext, FunctionContext, MethodContext, MethodSigContext
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    NoneType,
    Type,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
)

from typedtorch import rules
from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.mypy_plugin.expression_reader import ExpressionReader, arguments_of
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.judging import Judgement, raises
from typedtorch.mypy_plugin.leniency import relaxed
from typedtorch.mypy_plugin.merging import known_items
from typedtorch.mypy_plugin.origins import Origin, Tracer
from typedtorch.mypy_plugin.results import ResultWriter
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import called_name, has_star_arguments, receiver_of
from typedtorch.mypy_plugin.tensor_types import ANY, MODULE, erase, is_tensor
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    Call,
    DTypeValue,
    Outcome,
    TensorValue,
    Value,
)

_SEQUENTIAL: Final = "nn.Sequential"
_IDENTITY: Final = "nn.Identity"
_UNSEEN: Final = Call(is_open=True)


def builtin_name(cls: TypeInfo) -> str | None:
    """The layer of torch's whose `forward` this class runs."""
    for base in cls.mro:
        if base.fullname.startswith("torch.nn.modules."):
            return f"nn.{base.name}"
        if base.fullname.startswith("torch.") or any(
            _is_part_of_forward(n, base) for n in base.names
        ):
            return None
    return None


def _is_part_of_forward(name: str, cls: TypeInfo) -> bool:
    """`forward`, or one of its helpers such as `_conv_forward`."""
    is_private = name.startswith("_") and not name.startswith("__")
    layers = (base for base in cls.mro[1:] if base.fullname != MODULE)
    return name == "forward" or (is_private and any(name in base.names for base in layers))


def use_forward_signature(session: Session, ctx: MethodSigContext) -> FunctionLike:
    call, module = ctx.context, ctx.type
    if not isinstance(module, Instance) or builtin_name(module.type) in (_IDENTITY, _SEQUENTIAL):
        return ctx.default_signature
    checker = Checker(ctx.api)
    forward = checker.member_type(module, "forward", call)
    if not isinstance(forward, FunctionLike):
        return ctx.default_signature
    if not isinstance(call, CallExpr):
        return forward
    is_one_of_several = _is_either(checker.type_of(call.callee) or module)
    if is_one_of_several and builtin_name(module.type) is None:
        return ctx.default_signature
    if Tracer(session.scope(checker), checker).may_be_other_than(call.callee, module.type):
        return ctx.default_signature
    return relaxed(forward, call, checker) if isinstance(forward, CallableType) else forward


@dataclass(frozen=True, slots=True)
class _Layer:
    name: str
    options: Call = _UNSEEN
    parameters: DTypes | None = None
    is_converted: bool = False
    steps: tuple[_Layer | Value, ...] | None = None  # of a Sequential; a value is a step's result

    def __call__(self, call: Call) -> Outcome:
        if self.name == _SEQUENTIAL:
            return self._run_steps(call)
        parameters = self.parameters
        if self.name.endswith("Loss") and self.is_converted:
            parameters = None
        outcome = rules.evaluate_layer(self.name, self.options, parameters, call)
        if raises(outcome) and parameters == FLOATS:
            # Code out of sight may even have made it complex.
            return rules.evaluate_layer(self.name, self.options, None, call)
        return outcome

    def _run_steps(self, call: Call) -> Outcome:
        if self.steps is None or len(call.args) != 1:
            return Outcome()
        outcome = Outcome(call.args[0])
        for step in self.steps:
            if not isinstance(step, _Layer):
                outcome = Outcome(step)
            elif raises(outcome := step(Call((outcome.result,), state=call.state))):
                break
        return outcome


class _Describer:
    def __init__(self, scope: Scope, checker: Checker) -> None:
        self._scope = scope
        self._checker = checker
        self._tracer = Tracer(scope, checker)

    def describe(self, expression: Expression | None, cls: TypeInfo) -> _Layer | None:
        origin = self._tracer.origin(expression) if expression else None
        return self._layer(cls, origin if origin and origin.cls is cls else None)

    def _layer(self, cls: TypeInfo, origin: Origin | None) -> _Layer | None:
        name = builtin_name(cls)
        if name is None or not (name == _SEQUENTIAL or rules.has_layer_rule(name)):
            return None
        if origin and origin.is_restructured:
            return None
        promised = self._scope.shared.parameter_dtype
        unseen = frozenset({promised}) if promised else None
        if origin is None or not cls.fullname.startswith("torch."):
            return _Layer(name, parameters=unseen, is_converted=True)
        if name == _SEQUENTIAL:
            return _Layer(name, steps=self._steps(origin))
        reader = ExpressionReader(self._scope, self._checker)
        options = reader.read_call(arguments_of(origin.constructor))
        asked = dict(options.kwargs).get("dtype", NONE)
        parameters: DTypes | None
        if origin.cast_to and not origin.is_exposed:
            parameters = origin.cast_to
        elif (
            asked != NONE
            or (options.is_open and options.starred is None)
            or "_weight" in dict(options.kwargs)
        ):
            parameters = asked.dtypes if isinstance(asked, DTypeValue) else unseen
        else:
            parameters = unseen or frozenset(s.default_dtype for s in self._scope.states(0))
        if origin.is_exposed:
            parameters = unseen or (FLOATS if parameters and parameters <= FLOATS else None)
        return _Layer(name, options, parameters, origin.is_exposed or bool(origin.cast_to))

    def _steps(self, origin: Origin) -> tuple[_Layer | Value, ...] | None:
        if has_star_arguments(origin.constructor):
            return None
        return tuple(self._step(step, origin) for step in origin.constructor.args)

    def _step(self, expression: Expression, outer: Origin) -> _Layer | Value:
        origin = self._tracer.origin(expression)
        if origin is None or not origin.cls.has_base(MODULE):
            return UNKNOWN
        # A named layer may be converted through its name after it became a step.
        is_exposed = origin.is_exposed or outer.is_exposed or origin.constructor is not expression
        origin = replace(origin, cast_to=outer.cast_to or origin.cast_to, is_exposed=is_exposed)
        return self._layer(origin.cls, origin) or _declared_result(origin.cls)


def _declared_result(cls: TypeInfo) -> Value:
    forward = cls.get_method("forward")
    signature = get_proper_type(forward.type) if isinstance(forward, FuncBase) else None
    if not isinstance(signature, CallableType):
        return UNKNOWN
    is_generic = signature.variables or cls.is_generic()
    return TypeReader().read(erase(signature.ret_type) if is_generic else signature.ret_type)


def check_call(session: Session, ctx: MethodContext) -> Type:
    call, declared = ctx.context, ctx.default_return_type
    if not isinstance(call, CallExpr) or not isinstance(ctx.type, Instance):
        return declared
    checker = Checker(ctx.api)
    scope = session.scope(checker)
    is_explicit = called_name(call) in ("forward", "__call__")
    module = receiver_of(call) if is_explicit else call.callee
    if module and Tracer(scope, checker).may_be_other_than(module, ctx.type.type):
        return declared
    layer = _Describer(scope, checker).describe(module, ctx.type.type)
    if layer and layer.name == _IDENTITY:
        declared = ctx.arg_types[0][0] if ctx.arg_types and len(ctx.arg_types[0]) == 1 else ANY
    elif layer:
        arguments = arguments_of(call)
        judgement = Judgement(session, ctx.api, call, lambda r: r.read_call(arguments), layer)
        declared = judgement.result_type(declared)
    return ANY if not is_explicit and _is_either(declared) else declared


def _is_either(typ: Type) -> bool:
    """Such as `Output | tuple[Tensor]`: some flag picks the member, and the caller knows which."""
    if not isinstance(get_proper_type(typ), UnionType):
        return False
    members = map(get_proper_type, flatten_nested_unions([typ]))
    kinds = {is_tensor(m) or m for m in members if not isinstance(m, (NoneType, AnyType))}
    return len(kinds) > 1


def type_parameter(session: Session, ctx: AttributeContext) -> Type:
    """The `weight` or `bias` of a built-in layer."""
    member, declared = ctx.context, ctx.default_attr_type
    if ctx.is_lvalue or not isinstance(member, MemberExpr) or not isinstance(ctx.type, Instance):
        return declared
    checker = Checker(ctx.api)
    layer = _Describer(session.scope(checker), checker).describe(member.expr, ctx.type.type)
    if layer is None or layer.name.endswith("Loss"):
        return declared
    writer, value = ResultWriter(session.types), TensorValue(layer.parameters)
    members = (get_proper_type(member) for member in flatten_nested_unions([declared]))
    return UnionType.make_union([writer.write(value, m) if is_tensor(m) else m for m in members])


def type_compiled(ctx: FunctionContext) -> Type:
    """A compiled module takes its calls and attributes from the module that it wraps."""
    compiled = get_proper_type(ctx.arg_types[0][0]) if ctx.arg_types and ctx.arg_types[0] else None
    is_module = isinstance(compiled, Instance) and compiled.type.has_base(MODULE)
    return compiled if compiled and is_module else ctx.default_return_type


def type_sample(session: Session, ctx: MethodContext) -> Type:
    """What `sample` or `rsample` of one of torch's distributions draws."""
    call, receiver = ctx.context, receiver_of(ctx.context)
    if not isinstance(call, CallExpr) or not isinstance(ctx.type, Instance) or receiver is None:
        return ctx.default_return_type
    checker = Checker(ctx.api)
    scope = session.scope(checker)
    reader = ExpressionReader(scope, checker)
    origin = Tracer(scope, checker).origin(receiver)
    options = _UNSEEN
    if origin and origin.cls is ctx.type.type and not isinstance(receiver, MemberExpr):
        options = reader.read_call(arguments_of(origin.constructor))
    states = scope.states(call.line)
    options = replace(options, state=states[0]) if len(states) == 1 else _UNSEEN
    value = rules.sample_value(f"distributions.{ctx.type.type.name}", options)
    if isinstance(value, TensorValue) and call.args:
        shape = known_items(reader.read(call.args[0]))
        rank = None if shape is None or value.rank is None else value.rank + len(shape)
        value = TensorValue(value.dtypes, of_rank(rank))
    return ResultWriter(session.types).write(value, ctx.default_return_type)
