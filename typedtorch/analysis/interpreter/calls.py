"""Calls of every kind of callable, and which of the program's own functions are followed."""

import ast
from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import (
    annotations,
    attributes,
    budgets,
    classes,
    expressions,
    generators,
    iteration,
    memos,
    statements,
)
from typedtorch.analysis.interpreter.arguments import Arguments, bind
from typedtorch.analysis.interpreter.branches import for_each, gather_exits, prefer_gpu
from typedtorch.analysis.interpreter.frames import Flow, Frame, Raised, Run
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.checks import non_tensors
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.pytorch import torch_members
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    NOTHING,
    UNKNOWN,
    DType,
    Library,
    Repeated,
    Size,
    Subscripted,
    Union,
    Unknown,
    Value,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.devices import CHOSEN, is_gpu
from typedtorch.analysis.values.escape import forget_changing
from typedtorch.analysis.values.joins import element_of, join, join_all
from typedtorch.analysis.values.objects import (
    OPEN,
    BoundMethod,
    Class,
    Descriptor,
    Function,
    FunctionNode,
    Instance,
    Native,
    Scope,
)
from typedtorch.analysis.values.tensors import Array, Tensor, is_informative

# Helpers such as `exists` and factories of a few lines are followed whatever they are given.
_SHORT_FUNCTION_LINES: Final = 6
_SHORT_FUNCTION_DEPTH: Final = 2
_MOST_LEVELS: Final = 4


def evaluate_call(frame: Frame, node: ast.Call) -> Value:
    func = node.func
    if type(func) is ast.Attribute:
        receiver = expressions.evaluate(frame, func.value)
        if type(receiver) is Tensor or type(receiver) is Unknown:
            arguments = _evaluate_arguments(frame, node)
            return torch_members.call_member(frame, receiver, func.attr, arguments)
        frame.node = func
        callee = attributes.get_attribute(frame, receiver, func.attr)
        if type(callee) is Unknown and type(receiver) is Instance:
            arguments = _evaluate_arguments(frame, node)
            if func.attr not in receiver.slots and attributes.has_unknown_base(receiver.cls):
                # A method of the unknown base may call any of the program's own.
                forget_changing(frame.heap, receiver)
            return _call_opaque(frame, arguments)
        if type(receiver) is Array:
            arguments = _evaluate_arguments(frame, node)
            non_tensors.check_array_method(frame, receiver, func.attr, arguments)
            frame.node = node
            return call(frame, callee, arguments)
    else:
        callee = expressions.evaluate(frame, func)
    return call(frame, callee, _evaluate_arguments(frame, node))


def _evaluate_arguments(frame: Frame, node: ast.Call) -> Arguments:
    positional: list[Value] = []
    more, count, has_more_keywords = NOTHING, None, False
    for argument in node.args:
        if type(argument) is ast.Starred:
            items = iteration.items_of(frame, expressions.evaluate(frame, argument.value))
            if isinstance(items, tuple) and more is NOTHING:
                positional += items
            else:
                count = (
                    items.length if isinstance(items, Repeated) and len(node.args) == 1 else None
                )
                more = join(frame.heap, more, element_of(frame.heap, items))
        elif more is NOTHING:
            positional.append(expressions.evaluate(frame, argument))
        else:
            more = join(frame.heap, more, expressions.evaluate(frame, argument))
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = expressions.evaluate(frame, keyword.value)
        if keyword.arg is not None:
            keywords[keyword.arg] = value
            continue
        entries = dicts.entries_of(frame, value)
        has_more_keywords |= entries.rest is not NOTHING
        for key, item in entries.known.items():
            keywords[str(key)] = UNKNOWN if key in entries.optional else item
    frame.node = node
    arguments = Arguments(tuple(positional), keywords, more, has_more_keywords)
    arguments.more_count = count
    return arguments


def call_with(frame: Frame, callee: Value, *positional: Value) -> Value:
    return call(frame, callee, Arguments(positional))


def call_method(frame: Frame, receiver: Value, name: str, *positional: Value) -> Value:
    return call_with(frame, attributes.get_attribute(frame, receiver, name), *positional)


def call(frame: Frame, callee: Value, arguments: Arguments) -> Value:
    if type(callee) is Library:
        return libraries.call_library(frame, callee, arguments)
    match callee:
        case BoundMethod():
            return call(frame, callee.callee, arguments.after(callee.receiver))
        case Function() if frame.run.is_reached:
            follow = partial(_call_function, frame, callee, arguments)
            return memos.call(frame, callee, arguments, follow)
        case Function():
            return _call_function(frame, callee, arguments)
        case Instance():
            method = attributes.special_method(frame, callee, "__call__")
            if method is not NOTHING:
                return call(frame, method, arguments)
        case Class():
            return classes.instantiate(frame, callee, arguments)
        case Native():
            return callee.run(frame, arguments)
        case Union():
            members = members_of(without_none(callee))
            return for_each(frame, members, lambda member: call(frame, member, arguments))
        case DType(dtypes=frozenset() as dtypes) if len(dtypes) == 1:
            return call(frame, library(f"numpy.{min(dtypes)}"), arguments)
        case Subscripted():
            return call(frame, callee.base, arguments)
        case Descriptor(kind="staticmethod"):
            return call(frame, callee.function, arguments)
        case Unknown(stand_in=Tensor(device=device) as model) if is_gpu(device):
            # It was moved, and so is a module.
            result = frame.call_unknown(arguments)
            return stand_ins.placed(frame.heap, result, device, model.device_site)
    return _call_opaque(frame, arguments)


def _call_opaque(frame: Frame, arguments: Arguments) -> Value:
    """What a module's `forward` applies to a tensor on a GPU is taken to leave its result there."""
    first = stand_ins.as_operand(arguments.get(0))
    is_in_forward = frame.function is not None and frame.function.name == "forward"
    if type(first) is Tensor and is_gpu(first.device) and is_in_forward:
        return stand_ins.placed(
            frame.heap, frame.call_unknown(arguments), CHOSEN, first.device_site
        )
    return frame.call_unknown(arguments)


def _call_function(frame: Frame, function: Function, arguments: Arguments) -> Value:
    variables = bind(frame.heap, function, arguments)
    if variables is None or type(function.node) is ast.AsyncFunctionDef:
        return frame.call_unknown((function, *arguments))
    axes = annotations.check_arguments(frame, function, variables)
    if not (_is_worth_following(frame, function, arguments) and has_room(frame, function)):
        if function.name == "__init__" and type(instance := arguments.get(0)) is Instance:
            frame.heap.write(instance, OPEN, True)
        frame.escape([function] * (frame.run.follows_all and frame.run.is_reached))
        return annotations.declared_result(frame, function, axes, frame.call_unknown(arguments))
    if function.code.is_generator(function.node):
        return generators.Suspended(frame, function, variables)
    callee = enter(frame.run, frame, function, variables)
    callee.axes = axes
    if frame.run.is_reached:
        return _run_counted(callee, function)
    if function.owner is not None and _is_stub(function.node):
        return annotations.declared_result(frame, function, axes, frame.call_unknown(arguments))
    try:
        return run_body(callee, function)
    except Raised:
        # The receiver may be of a subclass, in which this method does not just raise.
        if function.owner is None:
            raise
        return frame.unknown()


def _is_stub(node: FunctionNode) -> bool:
    """A method that does nothing is there for a subclass to replace."""
    body = () if isinstance(node, ast.Lambda) or node.name == "__init__" else node.body
    return bool(body) and all(
        type(each) is ast.Pass or (type(each) is ast.Expr and type(each.value) is ast.Constant)
        for each in body
    )


def _run_counted(frame: Frame, function: Function) -> Value:
    run, started = frame.run, frame.run.steps
    try:
        return run_body(frame, function)
    finally:
        count, steps = run.costs.get(function.node, (0, 0))
        run.costs[function.node] = count + 1, steps + run.steps - started


def has_room(frame: Frame, function: Function) -> bool:
    run = frame.run
    count, steps = run.costs.get(function.node, (0, 0))
    is_greedy = count >= budgets.GREEDY_CALLS and steps > budgets.GREEDY_STEPS
    if run.steps > run.budget or frame.depth >= budgets.CALL_DEPTH or is_greedy:
        run.is_exhausted = True
        return False
    if function.node not in run.stack:
        return True
    is_decided = run.is_reached and not run.is_guessing
    most = budgets.RECURSION if is_decided else budgets.GUESSED_RECURSION
    return run.stack.count(function.node) < most


def _is_worth_following(frame: Frame, function: Function, arguments: Arguments) -> bool:
    if frame.run.follows_all or function.scope.parent is not None:
        return True
    if frame.function is None and frame.depth == 0:
        return any(map(_has_facts, arguments))
    node = function.node
    if function.name == "__init__":
        return arguments.get(0) is receiver_of(frame)
    is_short = (node.end_lineno or 0) - _last_lines_start(node) < _SHORT_FUNCTION_LINES
    return (is_short and frame.depth < _SHORT_FUNCTION_DEPTH) or any(map(_has_facts, arguments))


def _last_lines_start(node: FunctionNode) -> int:
    """The first line after the signature and the docstring."""
    if isinstance(node, ast.Lambda):
        return node.lineno
    has_docstring = type(node.body[0]) is ast.Expr and len(node.body) > 1
    return node.body[has_docstring].lineno


def _has_facts(value: Value) -> bool:
    if type(value) is List:
        value = value.items
    if type(value) is Repeated:
        return is_informative(value.element)
    return any(map(is_informative, value)) if type(value) is tuple else is_informative(value)


def receiver_of(frame: Frame) -> Value:
    """The first argument of the method under way."""
    if frame.function is None:
        return NOTHING
    signature = frame.function.node.args
    first = next(iter(signature.posonlyargs or signature.args), None)
    scope = frame.scope
    while scope.parent is not None and (first is None or first.arg not in scope.slots):
        scope = scope.parent
    return NOTHING if first is None else scope.slots.get(first.arg, NOTHING)


def enter(run: Run, caller: Frame | None, function: Function, variables: dict[str, Value]) -> Frame:
    if run.is_reached:
        run.log.reached.add(function.node)
    frame = Frame(run, function.code, Scope(run.heap, function.scope, variables), caller, function)
    if caller is not None:
        is_plain = (
            run.is_reached and function.scope.parent is None and function.node not in run.stack
        )
        frame.is_given_tensors = not is_plain or any(map(_holds_tensor, variables.values()))
    return frame


def _holds_tensor(value: Value, level: int = 0) -> bool:
    """The attributes of an instance count as its own state, and not as the caller's."""
    match value:
        case Tensor() | Array() | Size() | DType():
            return True
        case _ if level > _MOST_LEVELS:
            return True
        case tuple():
            parts = value
        case List():
            parts = (value.items,)
        case Repeated():
            parts = (value.element,)
        case Union():
            parts = value.members
        case Dict(entries=entries):
            parts = (*entries.known.values(), entries.rest)
        case _:
            return False
    return any(_holds_tensor(part, level + 1) for part in parts)


def run_body(frame: Frame, function: Function) -> Value:
    run, node = frame.run, function.node
    waiting, horizon = len(run.exits), frame.heap.horizon
    raised: Raised | None = None
    if run.watcher is not None:
        for parameter in annotations.parameters_of(function):
            run.watcher(frame, parameter, frame.scope.slots.get(parameter.arg, UNKNOWN))
    run.stack.append(node)
    try:
        if isinstance(node, ast.Lambda):
            run.steps += 1
            return expressions.evaluate(frame, node.body)
        flow = statements.execute_block(frame, node.body)
    except Raised as error:
        raised, flow = error, Flow.LEFT
    finally:
        run.stack.pop()
    if flow is None:
        frame.results.append(None)
    taken = [each for each in run.exits[waiting:] if each.frame is frame]
    if not gather_exits(frame, taken, flow is not Flow.LEFT, horizon):
        raise raised or Raised(UNKNOWN)
    run.hazards += raised is not None
    result = join_all(frame.heap, frame.results) if frame.results else UNKNOWN
    return result if frame.result_with_gpu is None else prefer_gpu(result, frame.result_with_gpu)


def overrides(instance: Instance, *names: str) -> bool:
    """Whether one of the program's classes gives the instance a method with any of these names."""
    classes = (cls for cls in attributes.order_of(instance.cls) if isinstance(cls, Class))
    return any(name in cls.slots for cls in classes for name in names)


def is_method_like(value: Value) -> bool:
    return isinstance(value, Function | Descriptor | Native)


def may_be_callable(value: Value) -> bool:
    return is_method_like(value) or isinstance(value, Class | BoundMethod | Instance)


def make_function(frame: Frame, node: FunctionNode) -> Function:
    signature, defaults = node.args, {}
    if signature.defaults or signature.kw_defaults:
        positional = (signature.posonlyargs + signature.args)[::-1]
        pairs = (
            *zip(positional, signature.defaults[::-1], strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        )
        defaults = {each.arg: expressions.evaluate(frame, value) for each, value in pairs if value}
    scope = frame.scope
    while isinstance(scope, classes.ClassScope) and scope.parent is not None:
        scope = scope.parent
    function = Function(frame.heap, node, frame.code, scope, defaults)
    function.owner = None if frame.function is None else frame.function.owner
    return function


def decorate(frame: Frame, decorators: list[ast.expr], defined: Value) -> Value:
    """An unknown decorator may turn a function into anything, but is taken to leave a class be."""
    for node in reversed(decorators):
        decorator = expressions.evaluate(frame, node)
        frame.node = node
        result = call_with(frame, decorator, defined)
        defined = defined if type(defined) is Class and type(result) is Unknown else result
    return defined
