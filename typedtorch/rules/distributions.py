"""What the classes of `torch.distributions` sample, and what their other members give."""

from functools import lru_cache
from typing import Final, Literal, NamedTuple

from typedtorch.dtypes import COMPLEX, FLOATS, DTypes
from typedtorch.rules.arguments import Arguments, Signature, number_kinds
from typedtorch.rules.problems import Rejected
from typedtorch.rules.shapes.axes import chain, is_open, tidy
from typedtorch.rules.shapes.matching import Operand, broadcast, operand
from typedtorch.rules.shapes.patterns import match, spell
from typedtorch.rules.sizes import ANY_SHAPE
from typedtorch.rules.values import NONE, UNKNOWN, Call, Outcome, Size, TensorValue, Value


class _Family(NamedTuple):
    """`axes` is a pattern for the parameters, which by default all broadcast to the batch shape.

    `event` names the axes of one draw, which are unknown for None. The `dtype` of a sample is int64
    for an "index", some float for a "float", and that of the parameters, even if they are integers
    or complex, for "any".
    """

    parameters: str
    dtype: Literal["index", "float", "any"] = "float"
    axes: str = ""
    event: str | None = ""


_CLASSES: Final = "probs: ... k, logits: ... k"
_MATRICES: Final = "covariance_matrix precision_matrix scale_tril"
_SQUARES: Final = ", ".join(f"{name}: ... k k" for name in _MATRICES.split())
_FAMILIES: Final = {
    name: family
    for names, family in (
        ("Categorical", _Family("probs logits", "index", _CLASSES)),
        ("Bernoulli ContinuousBernoulli Geometric", _Family("probs logits")),
        (
            "OneHotCategorical OneHotCategoricalStraightThrough",
            _Family("probs logits", "float", _CLASSES, "k"),
        ),
        ("Binomial NegativeBinomial", _Family("total_count probs logits")),
        ("Multinomial", _Family("total_count probs logits", "float", _CLASSES, "k")),
        ("RelaxedBernoulli", _Family("temperature probs logits", "any")),
        ("RelaxedOneHotCategorical", _Family("temperature probs logits", "any", _CLASSES, "k")),
        ("Normal LogNormal", _Family("loc scale", "any")),
        ("Cauchy Gumbel Laplace", _Family("loc scale")),
        ("LogisticNormal", _Family("loc scale", "any", event=None)),
        ("HalfNormal HalfCauchy", _Family("scale")),
        ("Beta Kumaraswamy", _Family("concentration1 concentration0")),
        ("Gamma InverseGamma", _Family("concentration rate")),
        ("Exponential Poisson", _Family("rate")),
        ("Chi2", _Family("df")),
        ("Dirichlet", _Family("concentration", "float", "concentration: ... k", "k")),
        ("FisherSnedecor", _Family("df1 df2")),
        ("GeneralizedPareto", _Family("loc scale concentration", "any")),
        ("Pareto", _Family("scale alpha")),
        ("StudentT", _Family("df loc scale")),
        ("Uniform", _Family("low high")),
        ("VonMises", _Family("loc concentration", "any")),
        ("Weibull", _Family("scale concentration")),
        ("LKJCholesky", _Family("dim concentration", "float", "concentration: ...", "dim dim")),
        (
            "LowRankMultivariateNormal",
            _Family(
                "loc cov_factor cov_diag",
                "any",
                "loc: ... k, cov_factor: ... k _, cov_diag: ... k",
                "k",
            ),
        ),
        ("MultivariateNormal", _Family(f"loc {_MATRICES}", "any", f"loc: ... k, {_SQUARES}", "k")),
        ("Wishart", _Family(f"df {_MATRICES}", "any", f"df: ..., {_SQUARES}", "k k")),
    )
    for name in names.split()
}
_SUMMARIES: Final = ("mean", "stddev", "variance", "mode")
_PARAMETERS: Final = ("loc", "scale", "probs", "logits")
_SIGNATURES: Final = {
    **dict.fromkeys(("sample", "rsample"), "sample_shape"),
    **dict.fromkeys(("log_prob", "cdf"), "value"),
    **dict.fromkeys(("entropy", "batch_shape", "event_shape", *_SUMMARIES, *_PARAMETERS), ""),
}


def sample_value(name: str, options: Call) -> Value:
    """What `sample()` returns for a class such as "distributions.Normal", built with `options`."""
    return distribution_member(name, options, "sample", Call()).result


@lru_cache(maxsize=1 << 12)
def distribution_member(name: str, options: Call, member: str, call: Call) -> Outcome:
    """What a method returns for `call`, which has no receiver, or what an attribute holds.

    Other members, and classes that wrap another, give UNKNOWN.
    """
    name = name.removeprefix("distributions.")
    family = _FAMILIES.get(name)
    if family is None or member not in _SIGNATURES:
        return Outcome()
    built = Signature(f"{family.parameters} ...").bind(options)
    given = Signature(_SIGNATURES[member]).bind(call)
    if built is None or given is None:
        return Outcome()
    try:
        return Outcome(
            _member(Arguments(f"`{name}`", built | given, options.state), family, member)
        )
    except Rejected as rejected:
        # Parameters that do not fit may go unnoticed until something is computed from them.
        return Outcome(problem=rejected.problem if _SIGNATURES[member] else None)


def _member(call: Arguments, family: _Family, member: str) -> Value:
    names = tuple(family.parameters.split())
    bound, batch = match(call, family.axes or ", ".join(f"{name}: ..." for name in names))
    if family.event is None or (call["temperature"] != NONE and call.rank("temperature") != 0):
        batch = event = ANY_SHAPE
    else:
        batch = () if names[0] == "dim" and call["concentration"] == NONE else batch
        event = spell(call, family.event, bound)
    if member in ("batch_shape", "event_shape"):
        return Size(tidy(batch if member == "batch_shape" else event))
    is_drawn = member in ("sample", "rsample")
    if family.dtype == "index" and (is_drawn or member == "mode"):
        dtypes: DTypes | None = frozenset({"int64"})
    else:
        dtypes = _dtypes(call, names, family) if is_drawn else _computed_dtypes(call, names, family)
    shape = chain(batch, event)
    if call["sample_shape"] != NONE:
        shape = chain(call.sizes("sample_shape"), shape)
    elif member in ("log_prob", "cdf"):
        found = [Operand("the batch", batch), operand(call, "value", len(event))]
        shape = ANY_SHAPE if is_open(event) else broadcast(call, found)
    elif member == "entropy":
        shape = batch
    elif member in _PARAMETERS:
        if member not in names:
            return UNKNOWN
        shape = (*batch, bound.get("k")) if family.dtype == "index" else shape
    return TensorValue(dtypes, tidy(shape))


def _computed_dtypes(call: Arguments, names: tuple[str, ...], family: _Family) -> DTypes | None:
    """Parameters, and a value, of one float dtype give that dtype."""
    dtypes = _dtypes(call, names, family._replace(dtype="any"))
    if dtypes is None or call["value"] == NONE or family.dtype == "index":
        return dtypes
    held = call.dtypes("value")
    return dtypes if held == dtypes else None if held <= COMPLEX else FLOATS


def _dtypes(call: Arguments, names: tuple[str, ...], family: _Family) -> DTypes | None:
    """Numbers take the dtype of the tensors. Classes differ on which of mixed tensors prevails."""
    default = call.state.default_dtypes
    given = dict(call.operands(names))
    tensors = {name: value for name, value in given.items() if not number_kinds(value)}
    dtypes = frozenset().union(*map(call.dtypes_of, tensors.values())) or default
    if "temperature" in tensors and len(tensors) < len(given):
        dtypes |= default
    if not dtypes <= FLOATS:
        return FLOATS if family.dtype == "float" else None
    return dtypes if len(dtypes) == 1 and not call.state.autocast else FLOATS
