"""Comprehensions and generator expressions."""

import ast
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from typedtorch.analysis.interpreter import (
    budgets,
    conditions,
    expressions,
    iteration,
    loops,
    targets,
)
from typedtorch.analysis.interpreter.frames import Frame, OutOfSteps
from typedtorch.analysis.models.checks import torch_graphs
from typedtorch.analysis.models.python import dicts, lists
from typedtorch.analysis.values.atoms import NOTHING, Items, Repeated, Value
from typedtorch.analysis.values.containers import Dict, Generator, List
from typedtorch.analysis.values.joins import element_of, is_filled, join_all, summarise
from typedtorch.analysis.values.objects import Scope

_Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class ComprehensionScope(Scope):
    __slots__ = ()


def evaluate_list(frame: Frame, node: ast.ListComp) -> Value:
    return List(frame.heap, _comprehend(frame, node, _outermost(frame, node)))


def evaluate_set(frame: Frame, node: ast.SetComp) -> Value:
    return lists.make_set(frame, _comprehend(frame, node, _outermost(frame, node)))


def evaluate_dict(frame: Frame, node: ast.DictComp) -> Value:
    entries = dicts.rebuilt(frame, _outermost(frame, node), partial(_comprehend, frame, node))
    return Dict(frame.heap, entries)


def evaluate_generator(frame: Frame, node: ast.GeneratorExp) -> Value:
    items, scope, code, function = _outermost(frame, node), frame.scope, frame.code, frame.function

    def start(consumer: Frame) -> Items:
        is_own = consumer.scope is scope
        inner = consumer if is_own else Frame(consumer.run, code, scope, consumer, function)
        consumer_node = consumer.node
        made = _comprehend(inner, node, items)
        consumer.node = consumer_node
        return made

    return Generator(frame.heap, start)


def _outermost(frame: Frame, node: _Comprehension) -> Items:
    return _items(frame, node.generators[0])


def _items(frame: Frame, clause: ast.comprehension) -> Items:
    iterable = expressions.evaluate(frame, clause.iter)
    frame.node = clause.iter
    return iteration.items_of(frame, iterable)


def _comprehend(frame: Frame, node: _Comprehension, items: Items) -> Items:
    def produce() -> Value:
        if isinstance(node, ast.DictComp):
            return expressions.evaluate(frame, node.key), expressions.evaluate(frame, node.value)
        return expressions.evaluate(frame, node.elt)

    outer = frame.scope
    frame.scope = ComprehensionScope(frame.heap, outer, {})
    try:
        return _expand(frame, node.generators, items, produce)
    finally:
        frame.scope = outer


def _expand(
    frame: Frame, clauses: list[ast.comprehension], items: Items, produce: Callable[[], Value]
) -> Items:
    clause, inner_clauses = clauses[0], clauses[1:]

    def accepted(tests: list[ast.expr]) -> Items:
        if not tests:
            if not inner_clauses:
                return (produce(),)
            return _expand(frame, inner_clauses, _items(frame, inner_clauses[0]), produce)
        answer = conditions.decide(frame, tests[0])
        if isinstance(answer, bool):
            return accepted(tests[1:]) if answer else ()
        kept: list[Items] = []
        arm = partial(accepted, tests[1:])
        conditions.split_on(frame, answer, tests[0], lambda: kept.append(arm()), lambda: None)
        return _any_number(element_of(frame.heap, kept[0]) if kept else NOTHING)

    def for_item(item: Value) -> Items:
        targets.assign(frame, clause.target, item)
        return accepted(clause.ifs)

    is_one_each = not clause.ifs and not inner_clauses
    return flat_map(frame, items, for_item, is_one_each)


def flat_map(
    frame: Frame, items: Items, apply: Callable[[Value], Items], is_one_each: bool = False
) -> Items:
    """Joins what `apply` gives for each item. One item stands for all those of a summary."""
    run, heap = frame.run, frame.heap
    if run.steps > run.budget:
        items = summarise(heap, items)
    run.steps += len(items) if isinstance(items, tuple) else 1
    if run.steps > run.limit:
        raise OutOfSteps
    if isinstance(items, Repeated):
        # It runs again only if it changes what the next round would see.
        made: list[Items] = []
        loops.for_items(frame, Repeated(items.element), lambda item: made.append(apply(item)))
        element = join_all(heap, (element_of(heap, part) for part in made))
        torch_graphs.forget(element)
        if is_one_each and element is not NOTHING:
            mapped = Repeated(element, items.is_filled, items.length)
            mapped.usual_length = items.usual_length
            return mapped
        return _any_number(element)
    parts = list(map(apply, items))
    exact = [part for part in parts if isinstance(part, tuple)]
    if len(exact) == len(parts):
        flat = tuple(item for part in exact for item in part)
        return flat if len(flat) <= budgets.ITEMS else summarise(heap, flat)
    element = join_all(heap, (element_of(heap, part) for part in parts))
    return Repeated(element, any(map(is_filled, parts)))


def _any_number(element: Value) -> Items:
    return () if element is NOTHING else Repeated(element)
