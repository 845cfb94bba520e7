"""Random sampling: the functions of `numpy.random`, `RandomState` and `Generator`."""

from functools import partial
from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import integer
from typedtorch.rules.numpy.arguments import NumpyArguments
from typedtorch.rules.numpy.data import array_or_scalar, is_integer, size_of
from typedtorch.rules.numpy.dtypes import DEFAULT_INT, FLOAT64, INT64
from typedtorch.rules.numpy.promotion import promote
from typedtorch.rules.numpy.rule import define, rule
from typedtorch.rules.numpy.shapes import broadcast, spliced
from typedtorch.rules.numpy.unsupported import Unsupported
from typedtorch.rules.shapes.axes import size_at
from typedtorch.rules.sizes import ANY_SHAPE, Shape
from typedtorch.rules.values import NONE, UNKNOWN, ArrayValue, Scalar, Value

# The parameters that come before `size`.
_CONTINUOUS: Final = {
    "normal laplace logistic gumbel": "loc scale",
    "uniform": "low high",
    "lognormal": "mean sigma",
    "beta": "a b",
    "gamma": "shape scale",
    "exponential rayleigh": "scale",
    "chisquare standard_t": "df",
    "pareto weibull power": "a",
    "triangular": "left mode right",
    "vonmises": "mu kappa",
    "standard_cauchy": "",
}
_DISCRETE: Final = {
    "binomial negative_binomial": "n p",
    "poisson": "lam",
    "geometric": "p",
    "zipf": "a",
}


def _legacy(names: str) -> str:
    return " ".join(f"random.{name} RandomState.{name}" for name in names.split())


def _everywhere(names: str) -> str:
    return " ".join(f"{_legacy(name)} Generator.{name}" for name in names.split())


def _integers_of(call: NumpyArguments) -> DTypes:
    return INT64 if call.op.startswith("Generator") else DEFAULT_INT


def _size(call: NumpyArguments) -> Shape | None:
    """None if no `size` is given. Where that is unknown, so is whether the result is an array."""
    if call["size"] == UNKNOWN:
        raise Unsupported
    return None if call["size"] == NONE else call.as_shape("size")


def _drawn_shape(call: NumpyArguments, parameters: str) -> Shape | None:
    """None for a single draw."""
    if (size := _size(call)) is not None:
        return size
    shape = broadcast(*(call.converted(name).shape for name in parameters.split()))
    if shape == ANY_SHAPE:
        raise Unsupported
    return shape or None


def _draw_floats(parameters: str, call: NumpyArguments) -> Value:
    shape = _drawn_shape(call, parameters)
    if shape is None:
        return Scalar(frozenset({"float"}))
    return ArrayValue(call.dtype_or(FLOAT64), shape)


def _draw_counts(parameters: str, call: NumpyArguments) -> Value:
    shape = _drawn_shape(call, parameters)
    return integer(None) if shape is None else ArrayValue(_integers_of(call), shape)


for _table, _draw in ((_CONTINUOUS, _draw_floats), (_DISCRETE, _draw_counts)):
    for _names, _parameters in _table.items():
        define(_everywhere(_names), f"{_parameters} size", partial(_draw, _parameters))

_STANDARD: Final = "random standard_normal standard_exponential"
define(_everywhere(_STANDARD), "size dtype", partial(_draw_floats, ""))
define(f"{_legacy('random_sample')} random.sample random.ranf", "size", partial(_draw_floats, ""))


@rule(_legacy("rand randn"), "*sizes")
def _rand(call: NumpyArguments) -> Value:
    """With no sizes at all, the result is a Python float."""
    sizes = tuple(map(size_of, call.written.args))
    if call.written.is_open:
        return ArrayValue(FLOAT64, (..., None)) if sizes else UNKNOWN
    return ArrayValue(FLOAT64, sizes) if sizes else Scalar(frozenset({"float"}))


@rule(_legacy("randint"), "low high size dtype")
@rule("Generator.integers", "low high size dtype endpoint")
def _randint(call: NumpyArguments) -> Value:
    """A single draw is a Python int where the dtype is Python's `int`, `randint`'s default."""
    shape = _drawn_shape(call, "low high")
    if shape is not None:
        return ArrayValue(call.dtype_or(_integers_of(call)), shape or ANY_SHAPE)
    if call["dtype"] != NONE:
        raise Unsupported
    return array_or_scalar(INT64, ()) if call.op.startswith("Generator") else integer(None)


@rule(_legacy("choice"), "a size replace p")
@rule("Generator.choice", "a size replace p * shuffle")
def _choice(call: NumpyArguments) -> Value:
    size, a = _size(call), call.converted("a")
    is_legacy = not call.op.startswith("Generator")
    if is_integer(call["a"]):
        return integer(None) if size is None else ArrayValue(_integers_of(call), size or ANY_SHAPE)
    if a.shape in ((), ANY_SHAPE):
        return ArrayValue(None, size) if is_legacy and size and size != ANY_SHAPE else UNKNOWN
    rows = () if is_legacy else spliced(a.shape, 0)
    if size is None:
        return array_or_scalar(a.dtypes, rows)
    shape = rows if ... in rows else (*size, *rows)
    return array_or_scalar(a.dtypes, shape or ANY_SHAPE)


@rule(_everywhere("permutation"), "x")
def _permutation(call: NumpyArguments) -> Value:
    """An integer stands for its `arange`."""
    x = call.converted("x")
    if is_integer(call["x"]):
        return ArrayValue(promote(DEFAULT_INT, x.dtypes), (size_of(call["x"]),))
    return ArrayValue(None, (..., None)) if x.shape in ((), ANY_SHAPE) else x


def _draw_vectors(name: str, call: NumpyArguments) -> Value:
    """Each draw has an entry for each of `name`. A `Generator` broadcasts `multinomial`."""
    is_counted = name == "pvals"
    size = ANY_SHAPE if call["size"] == UNKNOWN else _size(call)
    parameter = call.converted(name).shape
    if size is None and is_counted and call.op.startswith("Generator"):
        size = broadcast(call.converted("n").shape, spliced(parameter, -1))
    dtypes = _integers_of(call) if is_counted else FLOAT64
    return ArrayValue(dtypes, (*(size or ()), size_at(parameter, -1)))


define(_everywhere("dirichlet"), "alpha size", partial(_draw_vectors, "alpha"))
define(_everywhere("multinomial"), "n pvals size", partial(_draw_vectors, "pvals"))
define(_everywhere("multivariate_normal"), "mean cov size", partial(_draw_vectors, "mean"))
