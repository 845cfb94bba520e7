"""What NumPy's shapes need beyond torch's rules. An unknown axis or size is None.

A shape here keeps its least rank, as in `(..., None)`, since that tells an array from a scalar.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Final, TypeAlias

from typedtorch.rules.arguments import Arguments
from typedtorch.rules.engine import evaluate
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes import matching
from typedtorch.rules.shapes.axes import insert, is_open, known, padded, splice, splice_each
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Dims, Shape, join_shapes
from typedtorch.rules.values import Call, State, TensorValue, Value

Axis: TypeAlias = int | None

# Operations name no axis beyond this, so that `for_any_rank` need only try a few ranks.
MAX_AXIS: Final = 6

# Only names the operands in torch's error messages, which are dropped.
_NO_CALL: Final = Arguments("", {}, State())


def as_axis(size: Dim) -> Axis:
    return size if isinstance(size, int) and abs(size) <= MAX_AXIS else None


def least_rank(shape: Shape) -> int:
    return len(known(shape))


def as_in_torch(op: str, *args: Shape | Value) -> Shape:
    """The shape that a torch op gives. A shape among `args` stands for a tensor."""
    values = (TensorValue(None, arg) if isinstance(arg, tuple) else arg for arg in args)
    result = evaluate(op, Call(tuple(values))).result
    return result.shape if isinstance(result, TensorValue) else ANY_SHAPE


def for_any_rank(shape: Shape, operation: Callable[[Dims], Shape]) -> Shape:
    """Extends an operation on known ranks to a shape with an unknown prefix."""
    if not is_open(shape):
        return operation(known(shape))
    results = []
    for extra in range(MAX_AXIS + 3):
        with suppress(Unsupported):
            results.append(operation((None,) * extra + known(shape)))
    if not results:
        return ANY_SHAPE
    return padded(reduce(join_shapes, results), min(map(least_rank, results)))


def same_rank(shape: Shape, size: Dim = None) -> Shape:
    return for_any_rank(shape, lambda sizes: (size,) * len(sizes))


def spliced(shape: Shape, axis: Axis, *sizes: Dim) -> Shape:
    """Puts any number of sizes in the place of one."""
    return padded(splice(shape, axis, sizes), max(least_rank(shape) - 1, 0) + len(sizes))


def inserted(shape: Shape, axis: Axis, size: Dim) -> Shape:
    return padded(insert(shape, axis, size), least_rank(shape) + 1)


def reduced(shape: Shape, axes: Sequence[Axis], keeps_dims: bool) -> Shape:
    rest = splice_each(shape, axes, (1,) if keeps_dims else ())
    return padded(rest, least_rank(shape) - (0 if keeps_dims else len(axes)))


def broadcast(*shapes: Shape) -> Shape:
    return matching.broadcast(_NO_CALL, [matching.Operand("", shape) for shape in shapes])


def equal(shapes: Sequence[Shape], free: Axis = None) -> Shape:
    """The one shape of arrays that may differ only at axis `free`."""
    return matching.equal(_NO_CALL, [matching.Operand("", shape) for shape in shapes], free)
