"""`==`, `<`, `is` and `in`."""

import ast
import operator
from typing import Final, cast

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import (
    attributes,
    calls,
    conditions,
    expressions,
    iteration,
)
from typedtorch.analysis.interpreter.branches import Doubt, for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.python import dicts, numbers
from typedtorch.analysis.models.pytorch import torch_devices, torch_ops
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    NOTHING,
    UNKNOWN,
    Device,
    DType,
    Library,
    Number,
    Repeated,
    Union,
    Unknown,
    Value,
    is_constant,
    is_text,
    kinds_of,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import Dict, List, is_key
from typedtorch.analysis.values.devices import GPU_COUNT, HAS_GPU, LACKS_GPU, as_device
from typedtorch.analysis.values.objects import Class, Function, Instance
from typedtorch.analysis.values.tensors import Array, Tensor

_METHODS: Final[dict[type, str]] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_MIRRORED: Final = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def evaluate_comparison(frame: Frame, node: ast.Compare) -> Value:
    left, results = expressions.evaluate(frame, node.left), []
    for op, operand in zip(node.ops, node.comparators, strict=True):
        right = expressions.evaluate(frame, operand)
        frame.node = node
        if operand is not node.comparators[-1] and _lacks_parentheses(frame, operand, left, right):
            return frame.unknown()
        results.append(_compare(frame, op, left, right))
        if results[-1] is False:
            break
        left = right
    if len(results) == 1:
        return results[0]
    answers = [conditions.truth(frame, result) for result in results]
    return conditions.as_value(conditions.all_true(answers))


def _lacks_parentheses(frame: Frame, middle: ast.expr, left: Value, right: Value) -> bool:
    """Python reads `a < b & c < d` as `a < (b & c) and (b & c) < d`, which no mask survives."""
    if type(middle) is not ast.BinOp or not isinstance(middle.op, ast.BitAnd | ast.BitOr):
        return False
    tensors = [each for each in (left, right) if type(each) is Tensor]
    if not tensors or any(set(each.facts.shape) <= {1} for each in tensors):
        return False
    symbol = "&" if type(middle.op) is ast.BitAnd else "|"
    message = (
        f"`{symbol}` binds tighter than the comparisons around it, so a whole tensor is used as a "
        "truth value; put each comparison in parentheses"
    )
    reporting.report(frame, "torch-size", message)
    return True


def _compare(frame: Frame, op: ast.cmpop, left: Value, right: Value) -> Value:
    if type(op) in _METHODS:
        return compare(frame, _METHODS[type(op)], left, right)
    is_identity = isinstance(op, ast.Is | ast.IsNot)
    answer = is_identical(left, right) if is_identity else contains(frame, right, left)
    is_negated = isinstance(op, ast.IsNot | ast.NotIn)
    return conditions.as_value(conditions.negate(answer) if is_negated else answer)


def compare(frame: Frame, name: str, left: Value, right: Value) -> Value:
    """`name` is that of the special method, such as "lt"."""
    is_equality = name in ("eq", "ne")
    if type(right) is Union and type(left) is not Union:
        left, right, name = right, left, _MIRRORED[name]
    if type(left) is Union:
        members = members_of(left if is_equality else without_none(left))
        return for_each(frame, members, lambda member: compare(frame, name, member, right))
    if is_equality and (left is None or right is None) and Array not in (type(left), type(right)):
        answer = is_identical(left, right)
    elif type(left) is Tensor:
        return torch_ops.apply_operator(frame, left, f"__{name}__", right)
    elif type(right) is Tensor and not (type(left) is Array and not left.facts.is_scalar):
        return torch_ops.apply_operator(frame, right, f"__{_MIRRORED[name]}__", left)
    elif left is GPU_COUNT and type(right) is int:
        without, with_one = (numbers.compare(name, count, right) for count in (0, 1))
        return with_one if with_one is without else HAS_GPU if with_one else LACKS_GPU
    elif kinds_of(numbers.as_number(left)) and kinds_of(numbers.as_number(right)):
        return numbers.compare(name, numbers.as_number(left), numbers.as_number(right))
    elif type(left) is Array:
        return numpy_ops.call_method(frame, left, f"__{name}__", right)
    elif type(right) is Array:
        return numpy_ops.call_method(frame, right, f"__{_MIRRORED[name]}__", left)
    elif type(left) is Unknown or type(right) is Unknown:
        unknown, other = (left, right) if type(left) is Unknown else (cast(Unknown, right), left)
        return unknown if kinds_of(other) else stand_ins.unplaced(unknown)
    elif is_equality:
        answer = equals(frame, left, right)
    else:
        return _order(name, left, right)
    return conditions.as_value(answer if name == "eq" else conditions.negate(answer))


def _order(name: str, left: Value, right: Value) -> Value:
    if type(left) is type(right) is str:
        return getattr(operator, name)(left, right)
    if isinstance(left, tuple) and isinstance(right, tuple):
        is_known = all(type(item) is int for item in (*left, *right))
        return getattr(operator, name)(left, right) if is_known else ANY_BOOL
    return UNKNOWN


def equals(frame: Frame, left: Value, right: Value) -> "conditions.Truth":
    if is_constant(left) and is_constant(right):
        return left == right
    if kinds_of(left) and kinds_of(right):
        return conditions.truth(frame, numbers.compare("eq", left, right))
    if left is None or right is None:
        return is_identical(left, right)
    if type(left) is DType or type(right) is DType:
        # A dtype of NumPy equals its name and its class too.
        return is_identical(left, right) if type(left) is type(right) else Doubt.GUESS
    if isinstance(left, tuple) and isinstance(right, tuple):
        pairs = zip(left, right, strict=False)
        return len(left) == len(right) and conditions.all_true([equals(frame, *p) for p in pairs])
    if type(left) is List and type(right) is List and left.kind == right.kind == "builtins.list":
        return left is right or equals(frame, left.items, right.items)
    if type(left) is Device or type(right) is Device:
        device, other = (left, right) if type(left) is Device else (right, left)
        return conditions.truth(frame, torch_devices.is_named(as_device(device), other))
    families = _family(left), _family(right)
    if None not in families and families[0] != families[1]:
        return False
    if is_key(left) and is_key(right):
        return is_identical(left, right)
    return Doubt.GUESS


def _family(value: Value) -> str | None:
    """Values of two families are never equal."""
    if is_text(value):
        return "text"
    if kinds_of(value):
        return "number"
    if isinstance(value, tuple):
        return "tuple"
    return "container" if isinstance(value, List | Dict) else None


def is_identical(left: Value, right: Value) -> "conditions.Truth":
    if type(left) is Union or type(right) is Union:
        answers = {is_identical(a, b) for a in members_of(left) for b in members_of(right)}
        return answers.pop() if len(answers) == 1 else Doubt.GUESS
    if _is_opaque(left) or _is_opaque(right):
        return (left is right and type(left) is Library) or Doubt.GUESS
    if left is None or right is None:
        return left is right
    if type(left) is DType and type(right) is DType:
        if not left.dtypes or not right.dtypes or not left.dtypes.isdisjoint(right.dtypes):
            return (left == right and len(left.dtypes or ()) == 1) or Doubt.GUESS
        return False
    if type(left) is bool and type(right) is bool:
        return left is right
    if Number in (type(left), type(right)):
        kinds, other_kinds = kinds_of(left), kinds_of(right)
        return bool(kinds and other_kinds and kinds & other_kinds) and Doubt.GUESS
    if Device in (type(left), type(right)):
        return Doubt.GUESS
    if type(left) is not type(right):
        return (is_text(left) and is_text(right)) and Doubt.GUESS
    if isinstance(left, Library | Class | Function):
        return left is right
    if type(left) is Instance and type(right) is Instance and not (left.aliases or right.aliases):
        return left is right
    return Doubt.GUESS


def _is_opaque(value: Value) -> bool:
    return type(value) is Unknown or (type(value) is Library and not libraries.is_modelled(value))


def contains(frame: Frame, container: Value, item: Value) -> "conditions.Truth":
    match container:
        case str() if type(item) is str:
            return item in container
        case range() if type(item) is int:
            return item in container
        case Dict():
            return dicts.has_key(frame, container, item)
        case tuple() | List():
            items = iteration.members_in(frame, container)
            if isinstance(items, Repeated):
                return equals(frame, item, items.element) is not False and Doubt.GUESS
            return conditions.any_true([equals(frame, item, each) for each in items])
        case Instance():
            method = attributes.special_method(frame, container, "__contains__")
            if method is not NOTHING:
                return conditions.truth(frame, calls.call_with(frame, method, item))
    return Doubt.GUESS
