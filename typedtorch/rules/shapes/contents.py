"""The shapes of tensors made from Python data and from ranges."""

import math

from typedtorch.rules.arguments import Arguments, shape_of
from typedtorch.rules.parts import Part, ShapeRule, labelled
from typedtorch.rules.shapes import read_sizes
from typedtorch.rules.shapes.axes import chain, is_open
from typedtorch.rules.shapes.matching import Operand, equal
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, ceil_divide, subtract
from typedtorch.rules.values import NONE, ArrayValue, Items, Many, Scalar, Size, TensorValue, Value


def shape_of_data(call: Arguments, name: str, data: Value, is_nested: bool = False) -> Shape:
    match data:
        case Items(()):
            return (0,)
        case Size(length=length):
            return (length,)
        case Items(items):
            if all(isinstance(item, Scalar) for item in items):
                return (len(items),)
            labels = (f"{name}[{at}]" for at in range(len(items)))
            rows = [
                Operand(label, shape_of_data(call, label, item, is_nested=True))
                for label, item in zip(labels, items, strict=True)
            ]
            # The first row sets the shape. After an empty one, torch reads no further.
            is_checked = 0 not in rows[0].shape and len({len(row.shape) for row in rows}) == 1
            is_checked = is_checked and not any(is_open(row.shape) for row in rows)
            return chain((len(items),), equal(call, rows) if is_checked else rows[0].shape)
        case Many(element):
            row = shape_of_data(call, name, element, is_nested=True)
            return chain((data.length,), row) if data.is_filled or row == () else ANY_SHAPE
        case TensorValue() if is_nested:
            return ()
    return shape_of(data)


def nested(name: str) -> ShapeRule:
    return Part("by the nesting", lambda call: shape_of_data(call, name, call[name]))


@labelled("that of the data, or the sizes")
def legacy(call: Arguments) -> Shape:
    if call["sizes"] != NONE:
        return chain((call.size("data"),), call.sizes("sizes"))
    match call["data"]:
        case Scalar() | Size():
            return read_sizes(call, "data")
        case Many(is_tuple=True) | ArrayValue(is_scalar=True):
            return ANY_SHAPE  # It may be a `Size`.
    return (0,) if call["data"] == NONE else shape_of_data(call, "data", call["data"])


def _count_steps(call: Arguments, is_inclusive: bool) -> Dim:
    first, last = ("start", "end") if call["end"] != NONE else ("", "start")
    given = call.number(first, 0), call.number(last), call.number("step", 1)
    numbers = [each.real for each in given if each is not None and not each.imag]
    if len(numbers) == 3 and all(abs(each) < 2**53 for each in numbers) and numbers[2]:
        steps = (numbers[1] - numbers[0]) / numbers[2]
        # For an integer `dtype`, torch rounds the bounds first.
        is_rounded = call["dtype"] != NONE and any(each % 1 for each in numbers)
        if is_rounded or not 0 <= steps < math.inf:
            return None
        return math.floor(steps) + 1 if is_inclusive else math.ceil(steps)
    span = subtract(call.size(last), call.size(first, 0))
    return None if is_inclusive else ceil_divide(span, call.size("step", 1))


def stepped(*, is_inclusive: bool) -> ShapeRule:
    return Part("one entry for each step", lambda call: (_count_steps(call, is_inclusive),))
