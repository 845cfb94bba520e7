"""What the outcome of an undecided test says about the variables and tensors in it."""

import ast
from collections.abc import Callable
from typing import Final

from typedtorch.analysis.interpreter import classes, expressions
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.interpreter.hints import dtypes_named
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    NOTHING,
    DType,
    Library,
    Number,
    Union,
    Unknown,
    Value,
    is_constant,
    union_of,
)
from typedtorch.analysis.values.heap import Cell, read
from typedtorch.analysis.values.objects import Instance, Scope
from typedtorch.analysis.values.tensors import ANY_TENSOR, FACTS, Tensor
from typedtorch.dtypes import ALL, COMPLEX, FLOATS, DTypes
from typedtorch.rules.sizes import Shape
from typedtorch.rules.values import TensorValue

_FAMILY_TESTS: Final = {"is_floating_point": FLOATS, "is_complex": COMPLEX}


def narrow(frame: Frame, test: ast.expr, outcome: bool) -> None:
    match test:
        case ast.Compare(left, [operator], [right]):
            is_negated = isinstance(operator, ast.IsNot | ast.NotEq)
            if is_negated or isinstance(operator, ast.Is | ast.Eq):
                _narrow_equality(frame, left, right, outcome is not is_negated)
        case ast.Name() | ast.NamedExpr():
            _narrow_cell(frame, test, lambda value: with_truth(value, outcome))
        case ast.Attribute(ast.Attribute(tensor, "dtype"), name) if name in _FAMILY_TESTS:
            _narrow_dtype(frame, tensor, _FAMILY_TESTS[name], outcome)
        case ast.Attribute():
            _narrow_cell(frame, test, lambda value: with_truth(value, outcome))
        case ast.UnaryOp(ast.Not(), operand):
            narrow(frame, operand, not outcome)
        case ast.BoolOp(operator, operands) if isinstance(operator, ast.And) is outcome:
            for operand in operands:
                narrow(frame, operand, outcome)
        case ast.Call(ast.Name("isinstance"), [subject, wanted]) if _is_plain(wanted):
            _narrow_class(frame, subject, expressions.evaluate(frame, wanted), outcome)
        case ast.Call(ast.Name("has_dtype") | ast.Attribute(_, "has_dtype"), [subject, wanted]):
            if _is_plain(wanted) and (dtypes := dtypes_named(expressions.evaluate(frame, wanted))):
                _narrow_dtype(frame, subject, dtypes, outcome)
        case ast.Call(ast.Attribute(_, "is_tensor"), [subject]):
            _narrow_class(frame, subject, classes.TENSOR, outcome)
        case ast.Call(ast.Attribute(receiver, name), given) if name in _FAMILY_TESTS:
            _narrow_dtype(frame, given[0] if given else receiver, _FAMILY_TESTS[name], outcome)


def settle_flags(frame: Frame, guard: ast.expr) -> None:
    """A Bool tensor that has passed a guard which raises may no longer go either way."""
    match guard:
        case ast.BoolOp(_, operands):
            for operand in operands:
                settle_flags(frame, operand)
        case ast.UnaryOp(ast.Not(), operand):
            settle_flags(frame, operand)
        case _ if type(flag := peek(frame, guard)) is Tensor:
            flag.is_constant = True


def with_truth(value: Value, outcome: bool) -> Value:
    if type(value) is Number and value.kinds == ANY_BOOL.kinds:
        return outcome
    return _keep(value, lambda member: not is_constant(member) or bool(member) is outcome)


def _keep(value: Value, fits: Callable[[Value], bool]) -> Value:
    kept = union_of(filter(fits, value.members)) if type(value) is Union else NOTHING
    return value if kept is NOTHING else kept


def _narrow_equality(frame: Frame, left: ast.expr, right: ast.expr, holds: bool) -> None:
    match left, right:
        case _, ast.Constant(None):
            _narrow_cell(frame, left, lambda value: _keep(value, lambda m: (m is None) is holds))
        case ast.Attribute(tensor, "dtype"), _ if _is_plain(right):
            dtype = expressions.evaluate(frame, right)
            if type(dtype) is DType and dtype.dtypes and len(dtype.dtypes) == 1:
                _narrow_dtype(frame, tensor, dtype.dtypes, holds)
        case (
            ast.Attribute(tensor, "ndim")
            | ast.Call(ast.Attribute(tensor, "dim" | "ndimension"), [])
            | ast.Call(ast.Name("len"), [ast.Attribute(tensor, "shape")]),
            ast.Constant(int(rank)),
        ) if holds:
            if type(value := peek(frame, tensor)) is Tensor:
                assume_rank(frame, value, rank)


def assume_rank(frame: Frame, tensor: Tensor, rank: int) -> None:
    facts = tensor.facts
    if facts.rank is None and len(facts.shape) - 1 <= rank <= 64:
        last = facts.shape[1:]
        shape: Shape = (*[None] * (rank - len(last)), *last)
        frame.heap.write(tensor, FACTS, TensorValue(facts.dtypes, shape))


def _narrow_dtype(frame: Frame, node: ast.expr, dtypes: DTypes, holds: bool) -> None:
    tensor = peek(frame, node)
    if type(tensor) is not Tensor:
        return
    facts = tensor.facts
    if holds or facts.dtypes:
        kept = (facts.dtypes or ALL) & dtypes if holds else (facts.dtypes or ALL) - dtypes
        frame.heap.write(tensor, FACTS, TensorValue(kept or None, facts.shape))


def _narrow_class(frame: Frame, subject: ast.expr, wanted: Value, holds: bool) -> None:
    def narrowed(value: Value) -> Value:
        if holds and type(value) is Unknown and type(wanted) is Library:
            return (
                Tensor(frame.heap, ANY_TENSOR, value.cause) if wanted is classes.TENSOR else value
            )
        return _keep(value, lambda member: classes.is_instance(member, wanted) is not (not holds))

    _narrow_cell(frame, subject, narrowed)


def _narrow_cell(frame: Frame, node: ast.expr, narrowed: Callable[[Value], Value]) -> None:
    if (cell := _cell_of(frame, node)) and (new := narrowed(old := read(cell))) is not old:
        frame.heap.write(*cell, new)


def _cell_of(frame: Frame, node: ast.expr) -> Cell | None:
    if type(node) is ast.NamedExpr:
        node = node.target
    if type(node) is ast.Name:
        scope: Scope | None = frame.scope
        while scope is not None and node.id not in scope.slots:
            scope = scope.parent
        return None if scope is None else (scope, node.id)
    if type(node) is ast.Attribute and type(owner := peek(frame, node.value)) is Instance:
        return (owner, node.attr) if node.attr in owner.slots else None
    return None


def peek(frame: Frame, node: ast.expr) -> Value:
    cell = _cell_of(frame, node)
    return NOTHING if cell is None else read(cell)


def _is_plain(node: ast.expr) -> bool:
    """Whether evaluating it a second time does no harm."""
    if type(node) is ast.Tuple:
        return all(map(_is_plain, node.elts))
    return type(node) is ast.Name or (type(node) is ast.Attribute and _is_plain(node.value))
