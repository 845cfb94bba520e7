"""Sampling from logits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

import torch
from torch import Generator, Tensor
from torch.compiler import is_compiling
from typing_extensions import TypeVar

from typedtorch.runtime.blocks import generator_for_draw
from typedtorch.runtime.generators import as_integer
from typedtorch.runtime.markers import Float, Int64
from typedtorch.runtime.torch_internals.dispatch import assert_without_reading
from typedtorch.runtime.torch_internals.scripting import never_compiled

if TYPE_CHECKING:
    from torch._typedtorch import UnknownTensor

_Shape = TypeVar("_Shape", bound=tuple[int, ...], default=Any)

# torch's own sampler adds weights up in their dtype, which loses the tail of a long float32 row.
_SHORT_ROW = 4096
_BLOCK = 64
# Drawing by blocks pays from this many logits, and this many outcomes per draw.
_BLOCKS_FROM_SIZE = 40_000
_BLOCKS_FROM_OUTCOMES_PER_DRAW = 1024
_MULTINOMIAL_LIMIT = 2**24
# Probabilities in units of 2**-42 add up exactly, in whatever order a device adds them.
_FIXED_POINT_ONE = 2.0**42
# Elsewhere, as in older MPS kernels, `randint` may hold no more bits than a float32 does.
_DRAW_WIDE_INTEGERS = ("cpu", "cuda")
_DIGIT = 2**21
_WIDE = (torch.float32, torch.float64)


def categorical(
    logits: Tensor[Float, _Shape] | UnknownTensor,
    num_samples: SupportsIndex = 1,
    *,
    generator: Generator | None = None,
) -> Tensor[Int64, _Shape]:
    """Draw `num_samples` indices per row, with replacement, from unnormalised log-probabilities.

    Logits of shape `(outcomes,)` give `(num_samples,)`, and `(rows, outcomes)` give
    `(rows, num_samples)`. An entry of `-inf` is never drawn.
    """
    if TYPE_CHECKING:
        assert isinstance(logits, Tensor)
    count = _checked_count(num_samples)
    outcomes = _checked_outcomes(logits)
    if generator is None:
        return _draw(logits, outcomes, count, None)
    return _draw_from(generator, logits, outcomes, count)


@never_compiled
def _draw_from(generator: Generator, logits: Tensor, outcomes: int, count: int) -> Tensor:
    source = generator_for_draw("categorical", generator, logits.device)
    return _draw(logits, outcomes, count, source)


def _draw(logits: Tensor, outcomes: int, count: int, generator: Generator | None) -> Tensor:
    if logits.requires_grad:
        logits = logits.detach()
    if logits.dtype not in _WIDE:
        logits = logits.float()
    weights = logits.softmax(-1)

    if not weights.is_cpu or is_compiling():
        return _by_inverse_cdf(logits, weights, count, generator)
    try:
        if outcomes <= _SHORT_ROW:
            return _by_multinomial(weights, count, generator)
        if (
            weights.numel() >= _BLOCKS_FROM_SIZE
            and count * _BLOCKS_FROM_OUTCOMES_PER_DRAW <= outcomes < _BLOCK * _MULTINOMIAL_LIMIT
        ):
            return _by_blocks(weights, count, generator)
    except RuntimeError:
        # On the CPU, torch's sampler has looked at every weight, so valid input is not read twice.
        _reject_bad_values(logits)
        raise
    return _by_inverse_cdf(logits, weights, count, generator)


def _by_multinomial(weights: Tensor, count: int, generator: Generator | None) -> Tensor:
    if count > 1:
        return torch.multinomial(weights, count, True, generator=generator)
    # Asked for one sample, torch draws a random number for every outcome.
    return torch.multinomial(weights, 2, True, generator=generator).narrow(-1, 0, 1).contiguous()


def _by_blocks(weights: Tensor, count: int, generator: Generator | None) -> Tensor:
    """Draw a block of outcomes and then one within it, so that no whole row is accumulated."""
    *batch, outcomes = weights.shape
    # Padding the last block instead would copy every weight.
    rest = weights[..., outcomes - outcomes % _BLOCK :].sum(-1, keepdim=True)
    totals = torch.cat([weights.unfold(-1, _BLOCK, _BLOCK).sum(-1), rest], -1)
    blocks = _by_multinomial(totals.double(), count, generator)
    members = torch.arange(_BLOCK, device="cpu").add(blocks.view(-1, 1), alpha=_BLOCK)
    candidates = weights.gather(-1, members.clamp_max(outcomes - 1).view(*batch, -1))
    candidates = candidates.view(-1, _BLOCK).masked_fill_(members >= outcomes, 0)
    return members.gather(1, _by_multinomial(candidates, 1, generator)).view(*batch, count)


def _by_inverse_cdf(
    logits: Tensor, weights: Tensor, count: int, generator: Generator | None
) -> Tensor:
    # One bad logit makes its whole row of weights NaN.
    has_nan = weights.select(-1, 0).isnan().any()
    if is_compiling():
        assert_without_reading(~has_nan, "categorical: a row of logits has NaN, inf or only -inf")
    elif not weights.is_meta and has_nan:
        _reject_bad_values(logits)
    cdf = weights.mul_(_FIXED_POINT_ONE).long().cumsum_(-1)
    points = _random_integers((*cdf.shape[:-1], count), cdf.device, generator)
    return torch.searchsorted(cdf, points.remainder_(cdf[..., -1:]), right=True)


def _random_integers(
    shape: tuple[int, ...], device: torch.device, generator: Generator | None
) -> Tensor:
    """Uniform in a range so much wider than `_FIXED_POINT_ONE` that a remainder is uniform too."""
    # Even `generator=None` selects an overload that cannot be compiled for dynamic shapes.
    source: dict[str, Any] = {} if generator is None else {"generator": generator}
    if device.type in _DRAW_WIDE_INTEGERS:
        return torch.randint(2**62, shape, device=device, **source)
    digits = torch.randint(_DIGIT, (3, *shape), device=device, **source)
    return (digits[0] * _DIGIT + digits[1]) * _DIGIT + digits[2]


def _checked_count(num_samples: SupportsIndex) -> int:
    count = num_samples if type(num_samples) is int else as_integer("num_samples", num_samples)
    if count < 1:
        raise ValueError(f"num_samples must be at least 1, got {count}")
    return count


def _checked_outcomes(logits: Tensor) -> int:
    if not isinstance(logits, Tensor):
        raise TypeError(f"logits must be a tensor, not {type(logits).__name__}")
    if not logits.is_floating_point():
        raise TypeError(f"logits must have a float dtype, not {logits.dtype}")
    shape = logits.shape
    if len(shape) not in (1, 2):
        raise ValueError(f"logits must have rank 1 or 2, got shape {tuple(shape)}")
    if shape[-1] == 0:
        raise ValueError(f"logits have no outcomes to draw: shape {tuple(shape)}")
    return shape[-1]


def _reject_bad_values(logits: Tensor) -> None:
    problems = (
        (logits.isnan().any(-1), "contain NaN"),
        (logits.isposinf().any(-1), "contain +inf"),
        (logits.isneginf().all(-1), "are all -inf, which leaves nothing to draw"),
    )
    for is_bad, problem in problems:
        if is_bad.any():
            where = f" in row {int(is_bad.nonzero()[0])}" if logits.dim() == 2 else ""
            raise ValueError(f"logits{where} {problem}") from None
