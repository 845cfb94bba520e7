"""What the classes of `torch.distributions` sample."""

from typing import Final, Literal, NamedTuple

from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.arguments import Arguments, Signature, number_kinds
from typedtorch.rules.ranks import highest_rank
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import UNKNOWN, Call, TensorValue, Value


class _Sampling(NamedTuple):
    """A sample has the broadcast rank of the parameters plus `added_rank`, None for unknown.

    Its `dtype` is int64 for an "index", some float for a "float", and that of the parameters, even
    if they are integers or complex, for "any".
    """

    parameters: str
    added_rank: int | None = 0
    dtype: Literal["index", "float", "any"] = "float"


_SAMPLINGS: Final = {
    name: sampling
    for names, sampling in (
        ("Categorical", _Sampling("probs logits", -1, dtype="index")),
        (
            "Bernoulli ContinuousBernoulli Geometric OneHotCategorical "
            "OneHotCategoricalStraightThrough",
            _Sampling("probs logits"),
        ),
        ("Binomial NegativeBinomial Multinomial", _Sampling("total_count probs logits")),
        (
            "RelaxedBernoulli RelaxedOneHotCategorical",
            _Sampling("temperature probs logits", dtype="any"),
        ),
        ("Normal LogNormal", _Sampling("loc scale", dtype="any")),
        ("Cauchy Gumbel Laplace", _Sampling("loc scale")),
        ("LogisticNormal", _Sampling("loc scale", None, "any")),
        ("HalfNormal HalfCauchy", _Sampling("scale")),
        ("Beta Kumaraswamy", _Sampling("concentration1 concentration0")),
        ("Gamma InverseGamma", _Sampling("concentration rate")),
        ("Exponential Poisson", _Sampling("rate")),
        ("Chi2", _Sampling("df")),
        ("Dirichlet", _Sampling("concentration")),
        ("FisherSnedecor", _Sampling("df1 df2")),
        ("GeneralizedPareto", _Sampling("loc scale concentration", dtype="any")),
        ("Pareto", _Sampling("scale alpha")),
        ("StudentT", _Sampling("df loc scale")),
        ("Uniform", _Sampling("low high")),
        ("VonMises", _Sampling("loc concentration", dtype="any")),
        ("Weibull", _Sampling("scale concentration")),
        ("LKJCholesky", _Sampling("dim concentration", 2)),
        ("LowRankMultivariateNormal", _Sampling("loc cov_factor cov_diag", None, "any")),
        (
            "MultivariateNormal",
            _Sampling("loc covariance_matrix precision_matrix scale_tril", None, "any"),
        ),
        ("Wishart", _Sampling("df covariance_matrix precision_matrix scale_tril", None, "any")),
    )
    for name in names.split()
}


def sample_value(name: str, options: Call) -> Value:
    """What `sample()` returns for a class such as "distributions.Normal", built with `options`.

    A `sample_shape` adds its length to the rank. Classes that wrap another give UNKNOWN.
    """
    sampling = _SAMPLINGS.get(name.removeprefix("distributions."))
    values = Signature(f"{sampling.parameters} ...").bind(options) if sampling else None
    if sampling is None or values is None:
        return UNKNOWN
    call, names = Arguments(name, values, options.state), tuple(sampling.parameters.split())
    rank = highest_rank(call, names)
    rank = None if rank is None or sampling.added_rank is None else rank + sampling.added_rank
    return TensorValue(
        _dtypes(call, names, sampling), of_rank(None if rank is None or rank < 0 else rank)
    )


def _dtypes(call: Arguments, names: tuple[str, ...], sampling: _Sampling) -> DTypes | None:
    """Numbers take the dtype of the tensors. Classes differ on which of mixed tensors prevails."""
    if sampling.dtype == "index":
        return frozenset({"int64"})
    default = frozenset({call.state.default_dtype})
    given = dict(call.operands(names))
    tensors = {name: value for name, value in given.items() if not number_kinds(value)}
    dtypes = frozenset().union(*map(call.dtypes_of, tensors.values())) or default
    if "temperature" in tensors and len(tensors) < len(given):
        dtypes |= default
    if not dtypes <= FLOATS:
        return FLOATS if sampling.dtype == "float" else None
    return dtypes if len(dtypes) == 1 and not call.state.autocast else FLOATS
