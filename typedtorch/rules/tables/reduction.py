"""Reductions, scans, sorting and counting."""

from typing import Final

from typedtorch.dtypes import ALL
from typedtorch.rules import ranks, results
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
from typedtorch.rules.parts import labelled
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import UNKNOWN, Items, Scalar, TensorValue, Value

section("Reductions")

_WITH_INDICES: Final = (results.same, results.int64)
_REDUCES: Final = "input dim keepdim"

define("sum nansum prod", f"{_REDUCES} * dtype", returns=results.summed, rank=ranks.reduced)
define("mean", f"{_REDUCES} * dtype", accepts=FLOAT_OR_COMPLEX.or_quantized(), rank=ranks.reduced)
define("nanmean", f"{_REDUCES} * dtype", accepts=FLOAT_OR_COMPLEX, rank=ranks.reduced)
define("logsumexp special.logsumexp", _REDUCES, returns=results.floated, rank=ranks.reduced)
define("amax amin", _REDUCES, accepts=REAL, rank=ranks.reduced)
define("aminmax", _REDUCES, accepts=REAL, returns=(results.same,) * 2, rank=ranks.reduced)
define("argmax argmin", _REDUCES, accepts=INT_OR_FLOAT, returns=results.int64, rank=ranks.reduced)
define("count_nonzero", "input *dim", returns=results.int64, rank=ranks.reduced)
define(
    "hash_tensor",
    f"{_REDUCES} mode",
    accepts=REAL,
    returns=results.fixed("uint64"),
    rank=ranks.reduced,
)
define(
    "all any",
    _REDUCES,
    returns=results.mapped("Bool, UInt8 stays", dict.fromkeys(ALL - {"uint8"}, "bool")),
    rank=ranks.reduced,
)
define(
    "Tensor.sum_to_size",
    "input *size",
    returns=results.any_of(results.summed, results.same),
    rank=ranks.sized,
)

define("max min", accepts=REAL, rank=ranks.scalar)
define(
    "max min",
    "input other",
    when=is_tensor("other"),
    of=promoted("input other"),
    accepts=REAL,
    rank=ranks.broadcast("input other"),
)
define(
    "max min",
    _REDUCES,
    when=is_a("dim", Scalar, "int"),
    accepts=REAL,
    returns=_WITH_INDICES,
    rank=ranks.reduced,
)
define("median nanmedian", accepts=INT_OR_FLOAT, rank=ranks.scalar)
define(
    "median nanmedian",
    _REDUCES,
    when=given("dim"),
    accepts=INT_OR_FLOAT,
    returns=_WITH_INDICES,
    rank=ranks.reduced,
)
define(
    "mode", _REDUCES, checks=[unless_zero_dim(REAL)], returns=_WITH_INDICES, rank=ranks.reduced_last
)
define(
    "kthvalue",
    "input k dim keepdim",
    checks=[unless_zero_dim(INT_OR_FLOAT)],
    returns=_WITH_INDICES,
    rank=ranks.reduced_last,
)


@labelled("reduced")
def _spread(call: Arguments) -> int | None:
    """In `std(x, True)`, the second argument is `unbiased`."""
    dim = call["dim"]
    if isinstance(dim, Scalar) and "bool" in dim.kinds:
        return 0 if dim.kinds == {"bool"} else None
    return ranks.reduced.apply(call)


for _names, _returns in (
    ("std var", results.real),
    ("torch.std_mean torch.var_mean", (results.real, results.same)),
):
    define(
        _names,
        "input dim unbiased keepdim * correction",
        accepts=FLOAT_OR_COMPLEX.or_quantized(),
        returns=_returns,
        rank=_spread,
    )


@labelled("reduced, +1 for a vector `q`")
def _quantiles(call: Arguments) -> int | None:
    rank, added = ranks.reduced.apply(call), call.rank("q")
    return None if rank is None or added is None else rank + added


define(
    "quantile nanquantile",
    "input q dim keepdim * interpolation",
    of=equal("input q"),
    accepts=FULL_FLOAT,
    takes_ranks={"q": (0, 1)},
    rank=_quantiles,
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
        rank=ranks.reduced,
    )
define(
    "dist",
    "input other p",
    of=promoted("input other"),
    accepts=FLOAT_OR_COMPLEX,
    needs={"input": NOT_BOOL, "other": NOT_BOOL},
    returns=results.real,
    rank=ranks.scalar,
)

section("Scans, sorting and counting")

define("cumsum cumprod", "input dim * dtype", returns=results.summed, rank=ranks.same_along_dim)
define("logcumsumexp", "input dim", accepts=FLOAT_OR_COMPLEX, rank=ranks.same_along_dim)
define(
    "cummax cummin",
    "input dim",
    checks=[unless_zero_dim(REAL)],
    returns=_WITH_INDICES,
    rank=ranks.same_along_dim,
)
define(
    "Tensor.cumsum_ Tensor.cumprod_",
    "input dim * dtype",
    checks=[unless_zero_dim(NOT_BOOL), matching("input dtype")],
    rank=ranks.same_along_dim,
)
define("sort", "input dim ...", accepts=REAL, returns=_WITH_INDICES, rank=ranks.same_along_dim)
define("argsort", "input dim ...", accepts=REAL, returns=results.int64, rank=ranks.same_along_dim)
define("msort", accepts=REAL)
define(
    "topk",
    "input k dim ...",
    accepts=INT_OR_FLOAT,
    returns=_WITH_INDICES,
    rank=ranks.same_along_dim,
)
define(
    "softmax log_softmax special.softmax special.log_softmax",
    "input dim dtype",
    accepts=FLOAT,
    rank=ranks.same_along_dim,
)
define(
    "F.softmax F.log_softmax F.softmin",
    "input dim _stacklevel dtype",
    accepts=FLOAT,
    rank=ranks.same_along_dim,
)
define(
    "torch.bucketize",
    "input boundaries * out_int32 right",
    of=promoted("input boundaries"),
    accepts=INT_OR_FLOAT,
    takes_ranks={"boundaries": (1,)},
    returns=results.positions,
)
define(
    "torch.searchsorted",
    "sorted_sequence input * self out_int32 right side sorter",
    of=promoted("sorted_sequence input self"),
    accepts=INT_OR_FLOAT,
    needs={"sorter": LONG_INDEX},
    returns=results.positions,
    rank=ranks.same,
)


@computed("unique", "input sorted return_inverse return_counts dim")
@computed("unique_consecutive", "input return_inverse return_counts dim")
def _unique(call: Arguments) -> Value:
    """The values; with `return_inverse` or `return_counts`, Int64 tensors as well."""
    REAL.require(call, "input", call["input"])
    has_dim, rank = call.is_given("dim"), call.rank("input")
    inverse, counts = call.flag("return_inverse"), call.flag("return_counts")
    if inverse is None or counts is None:
        return UNKNOWN
    values_rank, inverse_rank = {True: (rank, 1), False: (1, rank), None: (None, None)}[has_dim]
    values, indices = tensor(call, call.dtypes("input"), values_rank), frozenset({"int64"})
    extras = [TensorValue(indices, of_rank(inverse_rank))] * inverse + [
        TensorValue(indices, of_rank(1))
    ] * counts
    return Items((values, *extras)) if extras else values


define(
    "bincount",
    "input weights minlength",
    when=no(given("weights")),
    accepts=INT,
    takes_ranks={"input": (1,)},
    returns=results.int64,
    rank=ranks.vector,
)
define(
    "bincount",
    "input weights minlength",
    when=given("weights"),
    of=promoted("weights"),
    needs={"input": INT},
    takes_ranks={"input": (1,)},
    returns=results.mapped("Float64, Float32 stays", dict.fromkeys(ALL - {"float32"}, "float64")),
    rank=ranks.vector,
)
define("histc", "input ...", accepts=INT_OR_FLOAT, rank=ranks.vector)
define(
    "histogram",
    "input bins * range weight density",
    of=equal("input bins weight"),
    accepts=FLOAT,
    returns=(results.same,) * 2,
    rank=ranks.vector,
)
