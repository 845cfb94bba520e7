"""Assignments, and the names, attributes and items that they set."""

import ast
from typing import Any

from typedtorch.analysis.findings import observing
from typedtorch.analysis.interpreter import (
    annotations,
    attributes,
    expressions,
    hints,
    iteration,
    operators,
    subscripts,
)
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values.atoms import NOTHING, Number, Value
from typedtorch.analysis.values.objects import Scope


def execute_assignment(frame: Frame, node: ast.Assign) -> None:
    value = expressions.evaluate(frame, node.value)
    for target in node.targets:
        assign(frame, target, value, node.lineno)


def execute_annotated_assignment(frame: Frame, node: ast.AnnAssign) -> None:
    declared = annotations.evaluate_annotation(frame, node.annotation)
    is_name = isinstance(node.target, ast.Name)
    if isinstance(node.target, ast.Name) and hints.holds_promise(declared):
        frame.declared = {**(frame.declared or {}), node.target.id: declared}
    if node.value is not None:
        value = expressions.evaluate(frame, node.value)
        frame.node = node
        if not is_name:
            value = annotations.check_variable(frame, node.target, declared, value)
        assign(frame, node.target, value, node.lineno)


def execute_type_alias(frame: Frame, node: Any) -> None:
    set_name(frame, node.name.id, annotations.evaluate_annotation(frame, node.value))


def execute_augmented_assignment(frame: Frame, node: ast.AugAssign) -> None:
    def update(old: Value) -> Value:
        operand = expressions.evaluate(frame, node.value)
        frame.node = node
        return operators.apply_binary(frame, node.op, old, operand, is_in_place=True)

    target = node.target
    if isinstance(target, ast.Name):
        set_name(frame, target.id, update(expressions.evaluate(frame, target)))
        return
    owner = expressions.evaluate(frame, target.value)
    if isinstance(target, ast.Attribute):
        frame.node = target
        value = update(attributes.get_attribute(frame, owner, target.attr))
        attributes.set_attribute(frame, owner, target.attr, value)
    else:
        index = expressions.evaluate(frame, target.slice)
        frame.node = target
        subscripts.set_item(frame, owner, index, update(subscripts.get_item(frame, owner, index)))


def execute_deletion(frame: Frame, node: ast.Delete) -> None:
    pending = list(node.targets)
    for target in pending:
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        else:
            assign(frame, target, NOTHING)


def assign(frame: Frame, target: ast.expr, value: Value, line: int = 0) -> None:
    """Assigning NOTHING deletes. What a statement assigns to a name is observed at its `line`."""
    if frame.run.watcher is not None and type(target) in (ast.Name, ast.Attribute):
        frame.run.watcher(frame, target, value)
    if type(target) is ast.Name:
        if frame.declared and line and target.id in frame.declared:
            frame.node = target
            value = annotations.check_variable(frame, target, frame.declared[target.id], value)
        if type(value) is Number and value.size is not None and target.id != "_":
            value.size.christen(target.id)
        elif line:
            observing.observe(frame, line, target.id, value)
        set_name(frame, target.id, value)
    elif type(target) is ast.Attribute:
        owner = expressions.evaluate(frame, target.value)
        frame.node = target
        attributes.set_attribute(frame, owner, target.attr, value)
    elif type(target) is ast.Subscript:
        owner = expressions.evaluate(frame, target.value)
        index = expressions.evaluate(frame, target.slice)
        frame.node = target
        subscripts.set_item(frame, owner, index, value)
    elif isinstance(target, ast.Tuple | ast.List):
        parts = target.elts
        star = next((at for at, part in enumerate(parts) if type(part) is ast.Starred), None)
        frame.node = target
        for part, item in zip(parts, iteration.unpack(frame, value, len(parts), star), strict=True):
            assign(frame, part.value if type(part) is ast.Starred else part, item, line)


def set_name(frame: Frame, name: str, value: Value) -> None:
    scope: Scope = frame.scope
    if frame.outer_names is not None:
        scope = frame.outer_names.get(name, scope)
    if name in scope.slots and scope.heap is frame.heap:
        scope.rebound.add(name)
    frame.heap.write(scope, name, value)
