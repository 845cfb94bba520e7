"""Evaluates expressions."""

import ast
from collections.abc import Callable
from typing import Any, Final

from typedtorch.analysis.interpreter import (
    attributes,
    budgets,
    calls,
    comparisons,
    comprehensions,
    conditions,
    generators,
    imports,
    iteration,
    operators,
    subscripts,
    targets,
    windows,
)
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import dicts, lists, strings
from typedtorch.analysis.values.atoms import ANY_TEXT, NOTHING, UNKNOWN, Deferred, Items, Value
from typedtorch.analysis.values.containers import Dict, Entries, List, is_key
from typedtorch.analysis.values.devices import CHOSEN
from typedtorch.analysis.values.joins import concatenate, summarise
from typedtorch.analysis.values.objects import Scope


def evaluate(frame: Frame, node: ast.expr) -> Value:
    value = frame.scope.slots.get(node.id, NOTHING) if type(node) is ast.Name else NOTHING
    if value is NOTHING or isinstance(value, Deferred):
        value = node.value if type(node) is ast.Constant else _EXPRESSIONS[type(node)](frame, node)
    if frame.run.watcher is not None:
        frame.run.watcher(frame, node, value)
    return value


def look_up_name(frame: Frame, node: ast.Name) -> Value:
    name = node.id
    scope: Scope = frame.scope
    while (value := scope.slots.get(name, NOTHING)) is NOTHING:
        if scope.parent is None:
            break
        scope = scope.parent
    if frame.run.outer_reads is not None:
        frame.run.outer_reads[scope, name] = value
    if value is NOTHING:
        return imports.find_elsewhere(frame, scope, name)
    return imports.resolve(frame, value) if isinstance(value, Deferred) else value


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    owner = evaluate(frame, node.value)
    frame.node = node
    return attributes.get_attribute(frame, owner, node.attr)


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    owner, index = evaluate(frame, node.value), evaluate(frame, node.slice)
    frame.node = node
    return subscripts.get_item(frame, owner, index)


def _slice(frame: Frame, node: ast.Slice) -> Value:
    bounds = node.lower, node.upper, node.step
    cut = slice(*(None if bound is None else evaluate(frame, bound) for bound in bounds))
    return windows.with_symbols(frame, node, cut)


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right = evaluate(frame, node.left), evaluate(frame, node.right)
    frame.node = node
    return operators.apply_binary(frame, node.op, left, right)


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if type(node.op) is ast.Not:
        return conditions.as_value(conditions.decide(frame, node))
    operand = evaluate(frame, node.operand)
    frame.node = node
    return operators.apply_unary(frame, node.op, operand)


def _entry(frame: Frame, node: ast.expr) -> Value:
    """A library's table of its classes is not worth reading the module of each."""
    run = frame.run
    is_in_table = frame.function is None and not (run.follows_all or run.ambience.may_promise)
    if (
        is_in_table
        and type(node) is ast.Name
        and isinstance(frame.scope.slots.get(node.id), Deferred)
    ):
        return UNKNOWN
    return evaluate(frame, node)


def _listed(frame: Frame, nodes: list[ast.expr]) -> Items:
    items: Items = ()
    plain: list[Value] = []
    for node in nodes:
        if type(node) is ast.Starred:
            starred = evaluate(frame, node.value)
            frame.node = node
            items = concatenate(frame.heap, items, tuple(plain))
            items, plain = concatenate(frame.heap, items, iteration.items_of(frame, starred)), []
        else:
            plain.append(_entry(frame, node))
    items = concatenate(frame.heap, items, tuple(plain))
    is_long = isinstance(items, tuple) and len(items) > budgets.ITEMS
    return summarise(frame.heap, items) if is_long else items


def _tuple(frame: Frame, node: ast.Tuple) -> Value:
    """Tuples of tuples may double in size with each statement."""
    items = _listed(frame, node.elts)
    nested = [items] if type(items) is tuple and tuple in map(type, items) else []
    for each in nested:
        nested += (item for item in each if type(item) is tuple)
        if len(nested) > budgets.NESTED_ITEMS:
            return frame.call_unknown((items,))
    return items


def _dict(frame: Frame, node: ast.Dict) -> Value:
    entries = Entries({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = NOTHING if key_node is None else evaluate(frame, key_node)
        value = _entry(frame, value_node)
        if key is NOTHING:
            entries = dicts.updated(frame.heap, entries, dicts.entries_of(frame, value))
        elif is_key(key) and not entries.optional:
            entries.known[key] = value
        else:
            entries = dicts.stored(frame.heap, entries, key, value)
    return Dict(frame.heap, entries)


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [evaluate(frame, part) for part in node.values]
    texts = [part for part in parts if type(part) is str]
    is_known = len(texts) == len(parts) and sum(map(len, texts)) <= budgets.TEXT_LENGTH
    return "".join(texts) if is_known else CHOSEN if texts == ["cuda:"] else ANY_TEXT


def _field(frame: Frame, node: ast.FormattedValue) -> Value:
    value = evaluate(frame, node.value)
    if node.conversion == -1 and getattr(node.format_spec, "values", None):
        frame.node = node.value
        strings.check_format(frame, value)
    is_plain = node.conversion == -1 and node.format_spec is None and type(value) in (str, int)
    return str(value) if is_plain else ANY_TEXT


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    value, scope = evaluate(frame, node.value), frame.scope
    while isinstance(frame.scope, comprehensions.ComprehensionScope) and frame.scope.parent:
        frame.scope = frame.scope.parent
    targets.set_name(frame, node.target.id, value)
    frame.scope = scope
    return value


def _await(frame: Frame, node: ast.Await) -> Value:
    evaluate(frame, node.value)
    return UNKNOWN


class _Expressions(dict[type, Callable[[Frame, Any], Value]]):
    """Filled on first use, when the modules that import this one are complete."""

    def __missing__(self, kind: type) -> Callable[[Frame, Any], Value]:
        self.update(
            {
                ast.Name: look_up_name,
                ast.Attribute: _attribute,
                ast.Subscript: _subscript,
                ast.Slice: _slice,
                ast.Call: calls.evaluate_call,
                ast.BinOp: _binary,
                ast.UnaryOp: _unary,
                ast.Compare: comparisons.evaluate_comparison,
                ast.BoolOp: conditions.evaluate_boolean,
                ast.IfExp: conditions.evaluate_conditional,
                ast.Tuple: _tuple,
                ast.List: lambda frame, node: List(frame.heap, _listed(frame, node.elts)),
                ast.Set: lambda frame, node: lists.make_set(frame, _listed(frame, node.elts)),
                ast.Dict: _dict,
                ast.ListComp: comprehensions.evaluate_list,
                ast.SetComp: comprehensions.evaluate_set,
                ast.DictComp: comprehensions.evaluate_dict,
                ast.GeneratorExp: comprehensions.evaluate_generator,
                ast.Lambda: calls.make_function,
                ast.JoinedStr: _formatted,
                ast.FormattedValue: _field,
                ast.NamedExpr: _named,
                ast.Yield: generators.evaluate_yield,
                ast.YieldFrom: generators.evaluate_yield_from,
                ast.Await: _await,
            }
        )
        return self.setdefault(kind, lambda frame, node: UNKNOWN)


_EXPRESSIONS: Final = _Expressions()
