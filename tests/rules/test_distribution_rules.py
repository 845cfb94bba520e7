"""What `sample_value` claims, against real samples."""

import inspect
import itertools

import pytest
import torch
from rule_values import call, t
from torch import distributions

from typedtorch.rules import distribution_member, sample_value
from typedtorch.rules.sizes import join_shapes
from typedtorch.rules.values import UNKNOWN, Size, TensorValue

WRAPPERS = {"Independent", "MixtureSameFamily", "TransformedDistribution"}
ABSTRACT = {"Distribution", "ExponentialFamily"}
NAMES = sorted(
    name
    for name, each in vars(distributions).items()
    if isinstance(each, type) and issubclass(each, distributions.Distribution)
)
DTYPES = (torch.float32, torch.float64, torch.bfloat16, torch.int64, torch.complex64)
REFUSALS = (RuntimeError, ValueError, TypeError, AttributeError, IndexError, AssertionError)


def parameters_of(cls):
    return [
        key
        for key, each in inspect.signature(cls).parameters.items()
        if each.default is each.empty or key in ("logits", "total_count", "covariance_matrix")
    ]


def choices(parameter):
    if parameter in ("total_count", "dim"):
        return [3, torch.full((2,), 3)]
    if parameter in ("covariance_matrix", "cov_factor"):
        return [torch.eye(2, dtype=dtype) for dtype in DTYPES]
    fill = 3 if parameter in ("high", "df") else 1
    shapes = ((), (2,), (2, 2))
    return [float(fill), *(torch.full(s, fill, dtype=d) for s in shapes for d in DTYPES)]


def described(item):
    return t(str(item.dtype).removeprefix("torch."), item.dim()) if torch.is_tensor(item) else item


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(set(NAMES) - WRAPPERS - ABSTRACT))
def test_samples_are_what_the_rule_says(name):
    cls = getattr(distributions, name)
    names = parameters_of(cls)
    exact = 0
    for args in itertools.product(*map(choices, names)):
        options = dict(zip(names, args, strict=True))
        try:
            # Importing torch's compiler, as other tests do, turns validation off by default.
            actual = described(cls(**options, validate_args=True).sample())
        except REFUSALS:
            continue
        known = {key: described(item) for key, item in options.items()}
        for given in (known, dict.fromkeys(known, t()), dict.fromkeys(known, UNKNOWN)):
            claimed = sample_value(f"distributions.{name}", call(**given))
            assert claimed.dtypes is None or actual.dtypes <= claimed.dtypes, options
            assert claimed.rank in (None, actual.rank), options
            exact += claimed.dtypes == actual.dtypes
    assert exact


MEMBERS = {
    **dict.fromkeys(("mean", "stddev", "variance", "mode", "loc", "scale", "probs", "logits")),
    **dict.fromkeys(("batch_shape", "event_shape")),
    "entropy": lambda built: (),
    "sample": lambda built: ((5,),),
    "rsample": lambda built: (),
    "log_prob": lambda built: (built.sample((5,)),),
    "cdf": lambda built: (built.sample(),),
}


def sized(item):
    return TensorValue(described(item).dtypes, tuple(item.shape)) if torch.is_tensor(item) else item


def sized_choices(parameter):
    if parameter in ("total_count", "dim"):
        return [3]
    if parameter in ("covariance_matrix", "cov_factor"):
        return [torch.eye(2), torch.eye(2).expand(3, 2, 2)]
    fill = 3.0 if parameter in ("high", "df") else 0.5
    return [fill, *(torch.full(shape, fill) for shape in ((), (2,), (3, 1), (3, 2)))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(set(NAMES) - WRAPPERS - ABSTRACT))
def test_members_have_the_shapes_that_the_rule_says(name):
    cls, exact = getattr(distributions, name), 0
    names = parameters_of(cls)
    for args, member in itertools.product(itertools.product(*map(sized_choices, names)), MEMBERS):
        options = dict(zip(names, args, strict=True))
        try:
            built = cls(**options, validate_args=True)
            given = MEMBERS[member] and MEMBERS[member](built)
            actual = getattr(built, member) if given is None else getattr(built, member)(*given)
        except REFUSALS:
            continue
        known = call(**{key: sized(item) for key, item in options.items()})
        found = distribution_member(name, known, member, call(*map(sized, given or ())))
        assert found.problem is None, (member, options)
        if isinstance(claimed := found.result, TensorValue | Size):
            real = sized(actual) if torch.is_tensor(actual) else Size(tuple(actual))
            assert join_shapes(claimed.shape, real.shape) == claimed.shape, (member, options)
            if isinstance(claimed, TensorValue) and claimed.dtypes:
                assert real.dtypes <= claimed.dtypes, (member, options)
            exact += claimed == real
    assert exact or name == "LogisticNormal"


@pytest.mark.parametrize("name", sorted(WRAPPERS))
def test_a_class_that_wraps_another_gives_nothing(name):
    assert sample_value(f"distributions.{name}", call(UNKNOWN, UNKNOWN)) == UNKNOWN
