"""What the classes of `torch.distributions` sample."""

from typing import Final, NamedTuple

from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.arguments import Arguments, Signature, number_kinds
from typedtorch.rules.ranks import highest_rank
from typedtorch.rules.values import UNKNOWN, Call, TensorValue, Value


class _Sampling(NamedTuple):
    """A sample has the broadcast rank of the parameters plus `added_rank`, None for unknown."""

    parameters: str
    added_rank: int | None = 0
    is_index: bool = False


_SAMPLINGS: Final = {
    name: sampling
    for names, sampling in (
        ("Categorical", _Sampling("probs logits", -1, is_index=True)),
        (
            "Bernoulli ContinuousBernoulli Geometric OneHotCategorical "
            "OneHotCategoricalStraightThrough",
            _Sampling("probs logits"),
        ),
        ("Binomial NegativeBinomial Multinomial", _Sampling("total_count probs logits")),
        ("RelaxedBernoulli RelaxedOneHotCategorical", _Sampling("temperature probs logits")),
        ("Normal LogNormal Cauchy Gumbel Laplace", _Sampling("loc scale")),
        ("LogisticNormal", _Sampling("loc scale", None)),
        ("HalfNormal HalfCauchy", _Sampling("scale")),
        ("Beta Kumaraswamy", _Sampling("concentration1 concentration0")),
        ("Gamma InverseGamma", _Sampling("concentration rate")),
        ("Exponential Poisson", _Sampling("rate")),
        ("Chi2", _Sampling("df")),
        ("Dirichlet", _Sampling("concentration")),
        ("FisherSnedecor", _Sampling("df1 df2")),
        ("GeneralizedPareto", _Sampling("loc scale concentration")),
        ("Pareto", _Sampling("scale alpha")),
        ("StudentT", _Sampling("df loc scale")),
        ("Uniform", _Sampling("low high")),
        ("VonMises", _Sampling("loc concentration")),
        ("Weibull", _Sampling("scale concentration")),
        ("LKJCholesky", _Sampling("dim concentration", 2)),
        ("LowRankMultivariateNormal", _Sampling("loc cov_factor cov_diag", None)),
        (
            "MultivariateNormal",
            _Sampling("loc covariance_matrix precision_matrix scale_tril", None),
        ),
        ("Wishart", _Sampling("df covariance_matrix precision_matrix scale_tril", None)),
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
    dtypes = frozenset({"int64"}) if sampling.is_index else _float_dtypes(call, names)
    return TensorValue(dtypes, None if rank is None or rank < 0 else rank)


def _float_dtypes(call: Arguments, names: tuple[str, ...]) -> DTypes:
    """Numbers take the dtype of the tensors. Classes differ on which of mixed tensors prevails."""
    tensors = [value for _, value in call.operands(names) if not number_kinds(value)]
    dtypes = frozenset().union(*map(call.dtypes_of, tensors)) or {call.state.default_dtype}
    is_exact = len(dtypes) == 1 and dtypes <= FLOATS and not call.state.autocast
    return frozenset(dtypes) if is_exact else FLOATS
