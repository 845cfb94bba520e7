"""Arithmetic operators, on every kind of value."""

import ast
from typing import Final

from typedtorch.analysis.interpreter import attributes, budgets, calls, iteration, subscripts
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.checks import non_tensors
from typedtorch.analysis.models.python import dicts, lists, numbers, strings
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    NOTHING,
    UNKNOWN,
    Items,
    Library,
    OpenSize,
    Record,
    Repeated,
    Size,
    Subscripted,
    Union,
    Unknown,
    Value,
    dim_of,
    is_text,
    kinds_of,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.joins import concatenate, element_of
from typedtorch.analysis.values.objects import Class, Instance
from typedtorch.analysis.values.tensors import Array, Tensor

_BINARY: Final[dict[type, str]] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
}
_UNARY: Final[dict[type, str]] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


def apply_binary(
    frame: Frame, op: ast.operator, left: Value, right: Value, is_in_place: bool = False
) -> Value:
    return binary(frame, _BINARY[type(op)], left, right, is_in_place)


def binary(frame: Frame, name: str, left: Value, right: Value, is_in_place: bool = False) -> Value:
    """`name` is that of the special method, such as "add"."""
    if type(left) is Union:
        members = members_of(without_none(left))
        return for_each(frame, members, lambda each: binary(frame, name, each, right, is_in_place))
    if type(right) is Union:
        members = members_of(without_none(right))
        return for_each(frame, members, lambda each: binary(frame, name, left, each, is_in_place))
    if Record in (type(left), type(right)) and (
        name not in ("add", "mul", "mod") or Tensor in (type(left), type(right))
    ):
        non_tensors.check_arithmetic(frame, left if type(left) is Record else right)
    if (left is None or right is None) and type(node := frame.node) is ast.BinOp:
        non_tensors.check_missing(frame, "arithmetic", node.left if left is None else node.right)
    method = f"__i{name}__" if is_in_place and name != "matmul" else f"__{name}__"
    if type(left) is Tensor:
        return torch_ops.apply_operator(frame, left, method, right)
    if type(left) is Instance and (result := _by_method(frame, left, right, method, name)):
        return result[0]
    if type(left) is List and type(right) is Tensor and method == "__iadd__":
        return _combine_containers(frame, name, left, right, is_in_place)
    if type(right) is Tensor and not (type(left) is Array and not left.facts.is_scalar):
        return torch_ops.apply_operator(frame, right, f"__r{name}__", left)
    if type(left) is Array:
        return numpy_ops.call_method(frame, left, method, right)
    if type(right) is Array and not (name == "mul" and isinstance(left, List | tuple)):
        return numpy_ops.call_method(frame, right, f"__r{name}__", left)
    if kinds_of(left) and kinds_of(right):
        return numbers.combine(name, left, right)
    if type(right) is Instance and (result := _by_method(frame, right, left, f"__r{name}__")):
        return result[0]
    if is_text(left) or is_text(right):
        return strings.combine(name, left, right)
    frame.run.hazards += 1
    if type(left) is Unknown:
        return left if kinds_of(right) else stand_ins.unplaced(left)
    return _combine_containers(frame, name, left, right, is_in_place)


def _by_method(frame: Frame, owner: Instance, other: Value, *names: str) -> list[Value]:
    """The result in a list, which is empty if the instance has no such method."""
    for name in names:
        special = name if name.startswith("__") else f"__{name}__"
        if (method := attributes.special_method(frame, owner, special)) is not NOTHING:
            return [calls.call_with(frame, method, other)]
    return []


def _combine_containers(
    frame: Frame, name: str, left: Value, right: Value, is_in_place: bool
) -> Value:
    heap = frame.heap
    if name == "mul" and kinds_of(left):
        left, right = right, left
    if name == "mul" and type(left) is OpenSize and left.tensor is None:
        # The `size()` of an unknown object may be a number, such as a count of workers.
        return UNKNOWN
    if isinstance(left, List):
        if left.kind != "builtins.list":
            frame.escape([left] * is_in_place)
            return lists.combine_sets(frame, name, left, right)
        if not is_in_place and name == "add" and not isinstance(right, List | Unknown):
            return UNKNOWN
        items = _combine_items(frame, name, left.items, right)
        if items is None or not is_in_place:
            return UNKNOWN if items is None or type(right) is Unknown else List(heap, items)
        left.replace(heap, items)
        return left
    if name == "add" and type(left) is OpenSize and isinstance(right, tuple):
        return OpenSize((*left.shape, *map(dim_of, right)))
    if isinstance(left, tuple | Repeated | OpenSize) and type(right) is not Unknown:
        items = _combine_items(frame, name, iteration.items_of(frame, left), right)
        if isinstance(items, tuple) and Size in (type(left), type(right)):
            return Size(items)
        return UNKNOWN if items is None else items
    if name == "or" and isinstance(left, Dict):
        entries = dicts.updated(heap, left.entries, dicts.entries_of(frame, right))
        if not is_in_place:
            return Dict(heap, entries)
        left.replace(heap, entries)
        return left
    if name == "or" and all(map(_is_type, (left, right))):
        return Subscripted(library("typing.Union"), (left, right))
    return stand_ins.unplaced(right) if type(right) is Unknown else UNKNOWN


def _is_type(value: Value) -> bool:
    return value is None or isinstance(value, Library | Subscripted | Class)


def _combine_items(frame: Frame, name: str, items: Items, other: Value) -> Items | None:
    heap = frame.heap
    if name == "add":
        joined = concatenate(heap, items, iteration.items_of(frame, other))
        return lists.bounded(heap, joined)
    if name != "mul":
        return None
    times = subscripts.as_index(frame, other) if kinds_of(other) else numbers.as_number(other)
    if type(times) is not int or not isinstance(items, tuple):
        length = dim_of(times) if isinstance(items, tuple) and len(items) == 1 else None
        return Repeated(element_of(heap, items), length=length) if items else ()
    if len(items) * times <= budgets.ITEMS:
        return items * max(times, 0) if items else ()
    return Repeated(element_of(heap, items), length=len(items) * times)


def apply_unary(frame: Frame, op: ast.unaryop, operand: Value) -> Value:
    return unary(frame, _UNARY[type(op)], operand)


def unary(frame: Frame, name: str, operand: Value) -> Value:
    match operand:
        case Tensor():
            return torch_ops.call_method(frame, operand, f"__{name}__")
        case Array():
            return numpy_ops.call_method(frame, operand, f"__{name}__")
        case Union():
            members = members_of(without_none(operand))
            return for_each(frame, members, lambda member: unary(frame, name, member))
        case Unknown():
            return operand
        case Instance():
            method = attributes.special_method(frame, operand, f"__{name}__")
            return UNKNOWN if method is NOTHING else calls.call_with(frame, method)
    return numbers.transform(name, operand) if kinds_of(operand) else UNKNOWN
