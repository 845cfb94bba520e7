"""`categorical` and `multinomial` draw from the distributions that they are given."""

import math

import numpy as np
import pytest
import torch
from random_calls import assert_draws_like_manual_seed, ramp

from typedtorch import categorical, multinomial, seeded

INF, NAN = math.inf, math.nan
DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
ROWS = [[0.1, 0.2, 0.3, 0.4], [0.0, 0.7, 0.2, 0.1]]
# The tolerance of 0.01 is nine standard errors, and eight after rounding logits to bfloat16.
DRAWS = 200_000
# Rows, outcomes and draws that lead to each of the ways of sampling.
METHODS = {
    "short, one draw": (3, 5, 1),
    "short": (3, 5, 7),
    "blocks, one draw": (3, 20_001, 1),
    "blocks": (3, 20_001, 7),
    "inverse cdf": (3, 5000, 700),
}


def assert_distributed_as(samples, weights):
    weights = torch.tensor(weights, dtype=torch.float64)
    samples, values = samples.cpu().flatten(), torch.arange(len(weights))
    assert samples.dtype == torch.int64
    frequencies = samples.bincount(minlength=len(weights)) / len(samples)
    assert (frequencies - weights).abs().max() < 0.01
    assert not frequencies[weights == 0].any()
    mean = (weights * values).sum()
    assert samples.double().mean().item() == pytest.approx(mean.item(), abs=0.02)
    variance = (weights * (values - mean) ** 2).sum()
    assert samples.double().var().item() == pytest.approx(variance.item(), abs=0.02)


SAMPLERS = {
    "multinomial": lambda p, count, g: multinomial(p, count, count > 1, generator=g),
    "categorical": lambda p, count, g: categorical(p.log(), count, generator=g),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_frequencies(sampler, dtype, device):
    sample, generator = SAMPLERS[sampler], seeded(0, device)
    weights = torch.tensor(ROWS, dtype=dtype, device=device)
    together = sample(weights, DRAWS, generator)
    for row, expected, drawn in zip(weights, ROWS, together, strict=True):
        assert_distributed_as(drawn, expected)
        assert_distributed_as(sample(row, DRAWS, generator), expected)
        assert_distributed_as(sample(row.expand(DRAWS, -1), 1, generator), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_multinomial_without_replacement_never_repeats(dtype, device):
    weights = torch.tensor(ROWS, dtype=dtype, device=device).repeat(10_000, 1)
    samples = multinomial(weights, 3, generator=seeded(0, device))
    assert samples.sort().values.diff().all()
    assert samples[1::2].all()


@pytest.mark.parametrize(
    ("outcomes", "count", "rows", "calls"), [(5000, DRAWS, 1, 1), (2**18 + 3, 256, 4, 200)]
)
def test_frequencies_in_long_rows(outcomes, count, rows, calls, device):
    places = torch.tensor([0, 63, 64, outcomes - 1], device=device)
    logits = torch.full((rows, outcomes), -INF, device=device)
    logits[:, places] = torch.tensor(ROWS[0], device=device).log()
    generator = seeded(0, device)
    samples = torch.cat([categorical(logits, count, generator=generator) for _ in range(calls)])
    assert torch.isin(samples, places).all()
    assert_distributed_as(torch.searchsorted(places, samples), ROWS[0])


def test_a_long_thin_tail_keeps_its_share(device):
    # Each tail weight is too small to change a float32 running sum.
    logits = torch.full((2**21,), math.log(1e-8), device=device)
    logits[0] = 0
    share = 1 - 1 / (1 + 2**21 * 1e-8)
    for count, calls in ((80_000, 1), (2000, 40)):
        generator = seeded(0, device)
        drawn = torch.cat([categorical(logits, count, generator=generator) for _ in range(calls)])
        assert drawn.ne(0).double().mean() == pytest.approx(share, abs=0.004)


@pytest.mark.parametrize("count", [5000, 50_000])
def test_more_outcomes_than_multinomial_allows(count, device):
    outcomes = 2**24 + 2**22
    logits = torch.zeros(outcomes, dtype=torch.bfloat16, device=device)
    samples = categorical(logits, count, generator=seeded(0, device))
    beyond = samples[samples >= 2**24]
    assert len(beyond) / count == pytest.approx(0.2, abs=0.04)
    assert (beyond % 2).double().mean() == pytest.approx(0.5, abs=0.1)
    assert samples.max() < outcomes


@pytest.mark.parametrize("dtype", DTYPES)
def test_huge_logits(dtype, device):
    most = torch.finfo(dtype).max
    rows = [[most, -most, most, -INF], [-most, -INF, -most, -INF]]
    logits = torch.tensor(rows, dtype=dtype, device=device)
    for samples in categorical(logits, DRAWS, generator=seeded(0, device)):
        assert_distributed_as(samples, [0.5, 0, 0.5, 0])


@pytest.mark.parametrize(("rows", "outcomes", "count"), METHODS.values(), ids=METHODS)
class TestEachMethod:
    def test_shapes_and_inputs_left_alone(self, rows, outcomes, count, device):
        logits = ramp(outcomes, rows).to(device).t().requires_grad_()
        for given in (logits, logits[:0], logits[0], logits.flatten()):
            samples = categorical(given, np.int64(count))
            assert (samples.shape, samples.dtype) == ((*given.shape[:-1], count), torch.int64)
            assert samples.is_contiguous()
        assert logits.cpu().equal(ramp(outcomes, rows).t())

    def test_rows_stay_apart(self, rows, outcomes, count, device):
        only = torch.tensor([[outcomes - 1], [0], [outcomes // 2]], device=device)
        logits = torch.full((rows, outcomes), -INF, device=device).scatter(1, only, 0.0)
        assert categorical(logits, count).eq(only).all()

    def test_generator(self, rows, outcomes, count, device):
        logits = ramp(rows, outcomes).to(device)
        assert_draws_like_manual_seed(
            lambda: categorical(logits, count),
            lambda generator: categorical(logits, count, generator=generator),
            device,
        )

    @pytest.mark.parametrize(
        ("where", "value", "message"),
        [(-1, NAN, "contain NaN"), (-1, INF, r"contain \+inf"), (..., -INF, "are all -inf")],
    )
    def test_bad_values(self, rows, outcomes, count, where, value, message, device):
        logits = ramp(rows, outcomes).to(device)
        logits[1, where] = value
        with pytest.raises(ValueError, match=f"logits in row 1 {message}"):
            categorical(logits, count)
        with pytest.raises(ValueError, match=f"logits {message}"):
            categorical(logits[1].half(), count)


@pytest.mark.parametrize(
    ("logits", "count", "error", "message"),
    [
        (torch.tensor(1.0), 1, ValueError, "rank 1 or 2"),
        (torch.ones(2, 2, 2), 1, ValueError, "rank 1 or 2"),
        (torch.arange(3), 1, TypeError, "float dtype, not torch.int64"),
        (torch.ones(3, dtype=torch.complex64), 1, TypeError, "float dtype"),
        ([0.5, 0.5], 1, TypeError, "must be a tensor"),
        (torch.ones(2, 0), 1, ValueError, "no outcomes"),
        (torch.ones(3), 0, ValueError, "at least 1"),
        (torch.ones(3), 2.0, TypeError, "num_samples must be an integer"),
        (torch.ones(3), True, TypeError, "num_samples must be an integer"),
    ],
)
def test_bad_arguments(logits, count, error, message):
    with pytest.raises(error, match=message):
        categorical(logits, count)


def test_one_sample_by_default():
    drawn = categorical(ramp(9, 5), generator=seeded(0))
    assert drawn.equal(categorical(ramp(9, 5), 1, generator=seeded(0)))


def test_frequencies_where_randint_is_as_narrow_as_a_float(monkeypatch):
    def randint(high, *args, original=torch.randint, **kwargs):
        assert high <= 2**24
        return original(high, *args, **kwargs)

    monkeypatch.setattr("typedtorch.runtime.sampling._DRAW_WIDE_INTEGERS", ())
    monkeypatch.setattr(torch, "randint", randint)
    logits = torch.tensor([*ROWS[1], *[0] * 5000]).log()
    assert_distributed_as(categorical(logits, DRAWS, generator=seeded(0)), ROWS[1])


def test_a_generator_gives_the_same_draws_in_compiled_code():
    def sample(logits, generator):
        return categorical(logits * 2, 20, generator=generator)

    compiled = torch.compile(sample, backend="eager")
    assert compiled(ramp(5), seeded(0)).equal(sample(ramp(5), seeded(0)))


def test_compiles_to_one_graph():
    compiled = torch.compile(categorical, fullgraph=True, dynamic=True, backend="aot_eager")
    torch.manual_seed(0)
    assert_distributed_as(compiled(torch.tensor(ROWS[1]).log(), DRAWS), ROWS[1])
    with pytest.raises(RuntimeError, match="NaN"):
        compiled(torch.full((4,), NAN), DRAWS)
