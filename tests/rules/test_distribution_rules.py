"""What `sample_value` claims, against real samples."""

import inspect
import itertools

import pytest
import torch
from rule_values import call, t
from torch import distributions

from typedtorch.rules import sample_value
from typedtorch.rules.values import UNKNOWN

WRAPPERS = {"Independent", "MixtureSameFamily", "TransformedDistribution"}
ABSTRACT = {"Distribution", "ExponentialFamily"}
NAMES = sorted(
    name
    for name, each in vars(distributions).items()
    if isinstance(each, type) and issubclass(each, distributions.Distribution)
)
DTYPES = (torch.float32, torch.float64, torch.bfloat16, torch.int64, torch.complex64)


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
    names = [
        key
        for key, each in inspect.signature(cls).parameters.items()
        if each.default is each.empty or key in ("logits", "total_count", "covariance_matrix")
    ]
    exact = 0
    for args in itertools.product(*map(choices, names)):
        options = dict(zip(names, args, strict=True))
        try:
            # Importing torch's compiler, as other tests do, turns validation off by default.
            actual = described(cls(**options, validate_args=True).sample())
        except (RuntimeError, ValueError, TypeError, AttributeError, IndexError, AssertionError):
            continue
        known = {key: described(item) for key, item in options.items()}
        for given in (known, dict.fromkeys(known, t()), dict.fromkeys(known, UNKNOWN)):
            claimed = sample_value(f"distributions.{name}", call(**given))
            assert claimed.dtypes is None or actual.dtypes <= claimed.dtypes, options
            assert claimed.rank in (None, actual.rank), options
            exact += claimed.dtypes == actual.dtypes
    assert exact


@pytest.mark.parametrize("name", sorted(WRAPPERS))
def test_a_class_that_wraps_another_gives_nothing(name):
    assert sample_value(f"distributions.{name}", call(UNKNOWN, UNKNOWN)) == UNKNOWN
