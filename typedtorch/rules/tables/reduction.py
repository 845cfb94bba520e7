"""Reductions, scans, sorting and counting."""

from typing import Final

from typedtorch.dtypes import ALL, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    FLOAT,
    FLOAT_OR_COMPLEX,
    FULL_FLOAT,
    INT,
    INT_OR_FLOAT,
    LONG_INDEX,
    NOT_BOOL,
    REAL,
)
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching, unless_zero_dim, widens_input
from typedtorch.rules.conditions import given, is_a, is_tensor, no
from typedtorch.rules.operands import equal, promoted
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import axes
from typedtorch.rules.shapes.matching import Operand, operand, require_at_least, require_expandable
from typedtorch.rules.shapes.patterns import fits, match
from typedtorch.rules.shapes.signals import count_bins
from typedtorch.rules.sizes import ANY_SHAPE, BY_DATA, Shape, add
from typedtorch.rules.values import UNKNOWN, Items, Scalar, TensorValue, Value

section("Reductions")

_WITH_INDICES: Final = (results.same, results.int64)
_REDUCES: Final = "input dim keepdim"

define("sum nansum prod", f"{_REDUCES} * dtype", returns=results.summed, shape=shapes.reduced)
define("mean", f"{_REDUCES} * dtype", accepts=FLOAT_OR_COMPLEX.or_quantized(), shape=shapes.reduced)
define("nanmean", f"{_REDUCES} * dtype", accepts=FLOAT_OR_COMPLEX, shape=shapes.reduced)
define("logsumexp special.logsumexp", _REDUCES, returns=results.floated, shape=shapes.reduced)
define("amax amin", _REDUCES, accepts=REAL, shape=shapes.reduced)
define("aminmax", _REDUCES, accepts=REAL, returns=(results.same,) * 2, shape=shapes.reduced)
define("argmax argmin", _REDUCES, accepts=INT_OR_FLOAT, returns=results.int64, shape=shapes.reduced)
define("count_nonzero", "input *dim", returns=results.int64, shape=shapes.reduced)
define(
    "hash_tensor",
    f"{_REDUCES} mode",
    accepts=REAL,
    returns=results.fixed("uint64"),
    shape=shapes.reduced,
)
define(
    "all any",
    _REDUCES,
    returns=results.mapped("Bool, UInt8 stays", dict.fromkeys(ALL - {"uint8"}, "bool")),
    shape=shapes.reduced,
)


def _require_summable(call: Arguments, dtypes: DTypes) -> None:
    require_expandable(call, Operand("size", call.sizes("size")), operand(call, "input"))


define(
    "Tensor.sum_to_size",
    "input *size",
    returns=results.any_of(results.summed, results.same),
    checks=[_require_summable],
    shape=shapes.sized,
)

define("max min", accepts=REAL, shape=shapes.scalar)
define(
    "max min",
    "input other",
    when=is_tensor("other"),
    of=promoted("input other"),
    accepts=REAL,
    shape=shapes.broadcast("input other"),
)
define(
    "max min",
    _REDUCES,
    when=is_a("dim", Scalar, "int"),
    accepts=REAL,
    returns=_WITH_INDICES,
    shape=shapes.reduced,
)
define("median nanmedian", accepts=INT_OR_FLOAT, shape=shapes.scalar)
define(
    "median nanmedian",
    _REDUCES,
    when=given("dim"),
    accepts=INT_OR_FLOAT,
    returns=_WITH_INDICES,
    shape=shapes.reduced,
)
define(
    "mode",
    _REDUCES,
    checks=[unless_zero_dim(REAL)],
    returns=_WITH_INDICES,
    shape=shapes.reduced_last,
)


def _require_k_entries(call: Arguments, dtypes: DTypes) -> None:
    dim = shapes.dim_of(call, default=-1)
    require_at_least(call, operand(call, "input"), dim, call.size("k"), "for `k`")


define(
    "kthvalue",
    "input k dim keepdim",
    checks=[unless_zero_dim(INT_OR_FLOAT), _require_k_entries],
    returns=_WITH_INDICES,
    shape=shapes.reduced_last,
)


@labelled("reduced")
def _spread(call: Arguments) -> Shape:
    """In `std(x, True)`, the second argument is `unbiased`."""
    dim = call["dim"]
    if isinstance(dim, Scalar) and "bool" in dim.kinds:
        return () if dim.kinds == {"bool"} else ANY_SHAPE
    return shapes.reduced.apply(call)


for _names, _returns in (
    ("std var", results.real),
    ("torch.std_mean torch.var_mean", (results.real, results.same)),
):
    define(
        _names,
        "input dim unbiased keepdim * correction",
        accepts=FLOAT_OR_COMPLEX.or_quantized(),
        returns=_returns,
        shape=_spread,
    )


@labelled("as `q`, then reduced")
def _quantiles(call: Arguments) -> Shape:
    return axes.chain(call.shape("q"), shapes.reduced.apply(call))


define(
    "quantile nanquantile",
    "input q dim keepdim * interpolation",
    of=equal("input q"),
    accepts=FULL_FLOAT,
    takes_ranks={"q": (0, 1)},
    shape=_quantiles,
)

for _names, _parameters in (
    ("torch.norm", "input p dim keepdim out dtype"),
    ("Tensor.norm", "input p dim keepdim dtype"),
    ("linalg.norm linalg.vector_norm", "input ord dim keepdim * dtype"),
    ("torch.frobenius_norm", _REDUCES),
):
    define(
        _names,
        _parameters,
        accepts=FLOAT_OR_COMPLEX,
        checks=[widens_input],
        returns=results.real,
        shape=shapes.reduced,
    )
define(
    "dist",
    "input other p",
    of=promoted("input other"),
    accepts=FLOAT_OR_COMPLEX,
    needs={"input": NOT_BOOL, "other": NOT_BOOL},
    checks=[shapes.holds(shapes.broadcast("input other"))],
    returns=results.real,
    shape=shapes.scalar,
)

section("Scans, sorting and counting")

define("cumsum cumprod", "input dim * dtype", returns=results.summed, shape=shapes.same_along_dim)
define("logcumsumexp", "input dim", accepts=FLOAT_OR_COMPLEX, shape=shapes.same_along_dim)
define(
    "cummax cummin",
    "input dim",
    checks=[unless_zero_dim(REAL)],
    returns=_WITH_INDICES,
    shape=shapes.same_along_dim,
)
define(
    "Tensor.cumsum_ Tensor.cumprod_",
    "input dim * dtype",
    checks=[unless_zero_dim(NOT_BOOL), matching("input dtype")],
    shape=shapes.same_along_dim,
)
define("sort", "input dim ...", accepts=REAL, returns=_WITH_INDICES, shape=shapes.same_along_dim)
define("argsort", "input dim ...", accepts=REAL, returns=results.int64, shape=shapes.same_along_dim)
define("msort", accepts=REAL)
define(
    "topk",
    "input k dim=-1 ...",
    accepts=INT_OR_FLOAT,
    checks=[_require_k_entries],
    returns=_WITH_INDICES,
    shape=shapes.resized("`k`", lambda call, dim, size: call.size("k")),
)
define(
    "softmax log_softmax special.softmax special.log_softmax",
    "input dim dtype",
    accepts=FLOAT,
    shape=shapes.same_along_dim,
)
define(
    "F.softmax F.log_softmax F.softmin",
    "input dim _stacklevel dtype",
    accepts=FLOAT,
    shape=shapes.same_along_dim,
)
define(
    "torch.bucketize",
    "input boundaries * out_int32 right",
    of=promoted("input boundaries"),
    accepts=INT_OR_FLOAT,
    takes_ranks={"boundaries": (1,)},
    returns=results.positions,
)


def _require_sorted_rows(call: Arguments, dtypes: DTypes) -> None:
    if (call.rank("sorted_sequence") or 0) > 1:
        match(call, "sorted_sequence: * _, input: * _")


define(
    "torch.searchsorted",
    "sorted_sequence input * self out_int32 right side sorter",
    of=promoted("sorted_sequence input self"),
    accepts=INT_OR_FLOAT,
    needs={"sorter": LONG_INDEX},
    checks=[shapes.holds(shapes.equal("sorted_sequence sorter")), _require_sorted_rows],
    returns=results.positions,
    shape=shapes.same,
)


@computed("unique", "input sorted return_inverse return_counts dim")
@computed("unique_consecutive", "input return_inverse return_counts dim")
def _unique(call: Arguments) -> Value:
    """The values; with `return_inverse` or `return_counts`, Int64 tensors as well."""
    REAL.require(call, "input", call["input"])
    shape, dim = call.shape("input"), shapes.dim_of(call)
    inverse, counts = call.flag("return_inverse"), call.flag("return_counts")
    if inverse is None or counts is None:
        return UNKNOWN
    found, positions = {
        True: (axes.splice(shape, dim, (BY_DATA,)), (axes.size_at(shape, dim),)),
        False: ((BY_DATA,), shape),
        None: (ANY_SHAPE, ANY_SHAPE),
    }[call.is_given("dim")]
    values, indices = tensor(call, call.dtypes("input"), found), frozenset({"int64"})
    extras = [TensorValue(indices, positions)] * inverse
    extras += [TensorValue(indices, (BY_DATA,))] * counts
    return Items((values, *extras)) if extras else values


define(
    "bincount",
    "input weights minlength",
    when=no(given("weights")),
    accepts=INT,
    returns=results.int64,
    checks=[fits("input: _")],
    shape=shapes.vector_by_data,
)
define(
    "bincount",
    "input weights minlength",
    when=given("weights"),
    of=promoted("weights"),
    needs={"input": INT},
    returns=results.mapped("Float64, Float32 stays", dict.fromkeys(ALL - {"float32"}, "float64")),
    checks=[fits("input: n, weights: n")],
    shape=shapes.vector_by_data,
)
define("histc", "input bins=100 ...", accepts=INT_OR_FLOAT, shape="-> bins")


define(
    "histogram",
    "input bins=100 * range weight density",
    of=equal("input bins weight"),
    accepts=FLOAT,
    checks=[shapes.as_many("weight", "input")],
    returns=(results.same,) * 2,
    shape=(
        Part("the bins", lambda call: (count_bins(call["bins"]),)),
        Part("their edges", lambda call: (add(count_bins(call["bins"]), 1),)),
    ),
)
