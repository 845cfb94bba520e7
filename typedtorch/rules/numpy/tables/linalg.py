"""Products, linear algebra and Fourier transforms."""

from collections.abc import Callable
from functools import partial
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.numpy.arguments import NumpyArguments, is_plain_data
from typedtorch.rules.numpy.data import array_or_scalar, as_array
from typedtorch.rules.numpy.dtypes import (
    AVERAGED,
    FLOAT64,
    NUMBERS,
    REAL,
    SUMMED,
    each,
    either,
    one_of,
)
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import as_in_torch, for_any_rank, spliced
from typedtorch.rules.numpy.tables.reduction import reduced_shape
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import numel, padded, size_at
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Dims, Shape, add, floor_divide, minimum
from typedtorch.rules.values import NONE, ArrayValue, Items, Value

_COMPLEX128: Final = one_of("complex128")
# NumPy 1 transforms in double precision, and NumPy 2 in that of the input.
_TRANSFORMED: Final = dict.fromkeys(("bool", *NUMBERS), _COMPLEX128) | dict.fromkeys(
    ("float16", "float32", "complex64"), one_of("complex64 complex128")
)


def _product(shape: Callable[[Shape, Shape], Shape], left: Value, right: Value) -> Value:
    if not is_plain_data(left) or not is_plain_data(right):
        raise Unsupported
    a, b = as_array(left), as_array(right)
    return array_or_scalar(promote(a.dtypes, b.dtypes), shape(a.shape, b.shape))


def _dot_shape(left: Shape, right: Shape) -> Shape:
    """Unlike `matmul`, it keeps the leading dims of both operands."""

    def dot(a: Dims, b: Dims) -> Shape:
        return (*a[:-1], *b[:-2], *(b[-1:] if len(b) > 1 else ())) if a and b else a + b

    return for_any_rank(left, lambda a: for_any_rank(right, partial(dot, a)))


matmul: Final = partial(_product, partial(as_in_torch, "torch.matmul"))
_inner: Final = partial(_product, partial(as_in_torch, "torch.inner"))
define("matmul", "a b", lambda call: matmul(call["a"], call["b"]))
define("inner", "a b", lambda call: _inner(call["a"], call["b"]))
define("dot .dot", "a b", lambda call: _product(_dot_shape, call["a"], call["b"]))


@rule("outer", "a b")
def _outer(call: NumpyArguments) -> Value:
    a, b = call.converted("a"), call.converted("b")
    return ArrayValue(promote(a.dtypes, b.dtypes), (numel(a.shape), numel(b.shape)))


@rule("convolve correlate", "a v mode")
def _convolve(call: NumpyArguments) -> Value:
    return ArrayValue(promote(call.converted("a").dtypes, call.converted("v").dtypes), (None,))


@rule("einsum", "subscripts a b c d")
def _einsum(call: NumpyArguments) -> Value:
    """NumPy 1 promotes an operand of rank 0 by its value, so each must have a label."""
    terms = (call.text("subscripts") or "").partition("->")[0].split(",")
    operands = [call.converted(name) for name in "abcd" if name in call.values]
    if not operands or not all(term.strip(". ") for term in terms):
        raise Unsupported
    shape = as_in_torch("torch.einsum", call["subscripts"], *(each.shape for each in operands))
    return array_or_scalar(promote(*(operand.dtypes for operand in operands)), shape)


@rule("trace .trace", "a")
def _trace(call: NumpyArguments) -> Value:
    a = call.array("a")
    return array_or_scalar(each(a.dtypes, SUMMED), ANY_SHAPE if a.rank is None else a.shape[2:])


@rule("linalg.norm", "x ord axis keepdims")
def _norm(call: NumpyArguments) -> Value:
    """NumPy 1 widens a scalar when it takes a root other than the square root."""
    x = call.converted("x")
    dtypes, shape = each(x.dtypes, AVERAGED | REAL), reduced_shape(call, x.shape)
    if call["ord"] != NONE and shape in ((), ANY_SHAPE) and call.integer("ord") not in (1, 2):
        dtypes = either(dtypes, FLOAT64)
    return array_or_scalar(dtypes, shape)


def _matrices(call: NumpyArguments) -> tuple[DTypes | None, Shape, Dim, Dim]:
    """The dtype that LAPACK works in, the batch, and the rows and columns of `a`."""
    a = call.array("a")
    shape = padded(a.shape, 2)
    return each(a.dtypes, AVERAGED), shape[:-2], size_at(shape, -2), size_at(shape, -1)


@rule("linalg.inv linalg.cholesky linalg.pinv", "a")
def _inverse(call: NumpyArguments) -> Value:
    """`pinv` keeps the dtype of an empty matrix."""
    dtypes, batch, rows, columns = _matrices(call)
    if call.op.endswith("pinv"):
        dtypes = either(dtypes, call.array("a").dtypes)
    return ArrayValue(dtypes, (*batch, columns, rows))


@rule("linalg.det", "a")
def _det(call: NumpyArguments) -> Value:
    dtypes, batch, _, _ = _matrices(call)
    return array_or_scalar(dtypes, batch)


@rule("linalg.eigh", "a")
def _eigh(call: NumpyArguments) -> Value:
    dtypes, batch, side, _ = _matrices(call)
    values = ArrayValue(each(dtypes, REAL), (*batch, side))
    return Items((values, ArrayValue(dtypes, (*batch, side, side))))


@rule("linalg.svd", "a full_matrices")
def _svd(call: NumpyArguments) -> Value:
    dtypes, batch, rows, columns = _matrices(call)
    least = minimum(rows, columns)
    is_full = call.flag("full_matrices", True)
    left, right = {True: (rows, columns), False: (least, least), None: (None, None)}[is_full]
    values = ArrayValue(each(dtypes, REAL), (*batch, least))
    u, vh = ArrayValue(dtypes, (*batch, rows, left)), ArrayValue(dtypes, (*batch, right, columns))
    return Items((u, values, vh))


@rule("linalg.solve", "a b")
def _solve(call: NumpyArguments) -> Value:
    """Versions differ on how they read `b` for a batch of matrices."""
    dtypes, batch, _, _ = _matrices(call)
    b = call.array("b")
    return ArrayValue(promote(dtypes, each(b.dtypes, AVERAGED)), (..., None) if batch else b.shape)


@rule("cov corrcoef", "m * rowvar")
def _cov(call: NumpyArguments) -> Value:
    """A single variable gives a result of rank 0."""
    m, by_row = call.converted("m"), call.flag("rowvar", True)
    is_table = m.rank == 2 and all(isinstance(size, int) and size > 1 for size in m.shape)
    count = None if by_row is None else size_at(m.shape, 0 if by_row else 1)
    dtypes = either(promote(m.dtypes, FLOAT64), FLOAT64)
    return array_or_scalar(dtypes, (count, count) if is_table else ANY_SHAPE)


@rule("fft.fft fft.ifft fft.rfft", "a n axis norm")
def _fft(call: NumpyArguments) -> Value:
    a, axis = call.array("a"), call.one_axis(default=-1)
    length = call.one_size("n", size_at(a.shape, axis))
    if call.op.endswith("rfft"):
        length = add(floor_divide(length, 2), 1)
    return ArrayValue(each(a.dtypes, _TRANSFORMED), spliced(a.shape, axis, length))


@rule("fft.fft2 fft.ifft2 fft.fftn fft.ifftn", "a * axes norm")
def _fftn(call: NumpyArguments) -> Value:
    a = call.array("a")
    if not a.rank:
        raise Unsupported  # With no axis to transform, the input comes back.
    return ArrayValue(each(a.dtypes, _TRANSFORMED), a.shape)


@rule("fft.fftshift fft.ifftshift", "x axes")
def _fftshift(call: NumpyArguments) -> Value:
    return ArrayValue(call.converted("x").dtypes, call.converted("x").shape)
