"""Under activation checkpointing, gradients and generators end up as they do without it."""

from contextlib import nullcontext
from functools import partial

import pytest
import torch
from random_calls import assert_identical, ramp
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import typedtorch.nn.functional as F
from typedtorch import categorical, seeded, use_generator


def plain(function, *args):
    return function(*args)


def selective(function, *args):
    contexts = partial(create_selective_checkpoint_contexts, [torch.ops.aten.rand_like.default])
    return checkpoint(function, *args, use_reentrant=False, context_fn=contexts)


CHECKPOINTS = {
    "reentrant": partial(checkpoint, use_reentrant=True),
    "non-reentrant": partial(checkpoint, use_reentrant=False),
}


def layer(x, generator=None):
    return F.dropout(F.dropout(x.sin(), generator=generator).exp(), generator=generator) * x


def wrapper_inside(run, x, g):
    return run(lambda x: layer(x, g), x)


def block_inside(run, x, g):
    return run(use_generator(g)(layer), x)


def block_outside(run, x, g):
    with use_generator(g):
        return run(layer, run(layer, x))


def global_state_only(run, x, g):
    return run(layer, x)


def mixed_with_global_state(run, x, g):
    return run(lambda x: layer(layer(layer(x), g)), x)


def two_generators(run, x, g):
    other = seeded(9)
    with use_generator(g):
        return run(lambda x: layer(layer(layer(x), other)), x)


def torchs_own_parameter_in_a_block(run, x, g):
    with use_generator(seeded(9)):
        return run(lambda x: x * torch.rand_like(x, generator=g), x)


def generator_made_inside(run, x, g):
    return run(lambda x: layer(x, seeded(5)), x)


def sampled_indices(run, x, g):
    return run(lambda x: x.sin()[categorical(x, 50, generator=g)].exp(), x)


def other_hooks_inside(run, x, g):
    def offloaded(x):
        with torch.autograd.graph.save_on_cpu():
            mask = F.dropout(torch.ones_like(x), generator=g)
        return mask * x

    return run(offloaded, x)


PROGRAMS = [
    wrapper_inside,
    block_inside,
    block_outside,
    global_state_only,
    mixed_with_global_state,
    two_generators,
    torchs_own_parameter_in_a_block,
    generator_made_inside,
    sampled_indices,
    other_hooks_inside,
]


def outcome(program, run, backward_in_block=False, device="cpu"):
    torch.manual_seed(1)
    generator = seeded(0, device)
    x = ramp(64).to(device).requires_grad_()
    loss = program(run, x, generator).sum()
    for _ in range(2):
        with use_generator(generator) if backward_in_block else nullcontext():
            loss.backward(retain_graph=True)
    return loss, x.grad, generator.get_state(), torch.get_rng_state()


def assert_same_outcome(actual, expected):
    # Checkpointing adds gradients up in another order.
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("backward_in_block", [False, True])
@pytest.mark.parametrize("kind", CHECKPOINTS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_recomputation_repeats_the_draws(program, kind, backward_in_block):
    actual = outcome(program, CHECKPOINTS[kind], backward_in_block)
    assert_same_outcome(actual, outcome(program, plain))


@pytest.mark.parametrize("kind", CHECKPOINTS)
@pytest.mark.parametrize("program", [wrapper_inside, block_outside])
def test_on_each_device(program, kind, device):
    actual = outcome(program, CHECKPOINTS[kind], device=device)
    assert_same_outcome(actual, outcome(program, plain, device=device))


@pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
@pytest.mark.parametrize("inner", CHECKPOINTS)
@pytest.mark.parametrize("outer", CHECKPOINTS)
@pytest.mark.parametrize("program", [wrapper_inside, block_inside, block_outside, two_generators])
def test_nested_checkpoints(program, outer, inner):
    def twice(outer, inner):
        return lambda function, x: outer(lambda x: inner(function, function(x).tanh()).tanh(), x)

    actual = outcome(program, twice(CHECKPOINTS[outer], CHECKPOINTS[inner]))
    assert_same_outcome(actual, outcome(program, twice(plain, plain)))


@pytest.mark.parametrize("block_is_inside", [False, True])
def test_selective_checkpointing(block_is_inside):
    def noisy(x):
        return layer(x * torch.rand_like(x))

    def program(run, x, g):
        if block_is_inside:
            return run(use_generator(g)(noisy), x)
        with use_generator(g):
            return run(noisy, x)

    def gradient(run):
        x = ramp(64).requires_grad_()
        return torch.autograd.grad(program(run, x, seeded(0)).sum(), x)

    assert_identical(gradient(selective), gradient(plain))


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_a_draw_that_only_the_recomputation_makes_is_an_error(kind):
    generators = iter([None, seeded(0)])
    result = CHECKPOINTS[kind](lambda x: layer(x, next(generators)), ramp(8).requires_grad_())
    with pytest.raises(RuntimeError, match="checkpointing cannot replay"):
        result.sum().backward()


def mask_and_gradient(function):
    x = torch.ones(64, requires_grad=True)
    with use_generator(seeded(0)):
        result = function(x)
    return result.detach(), torch.autograd.grad(result.sum(), x)[0]


def drop(x):
    return F.dropout(x)


def test_checkpoint_around_compiled_code():
    compiled = torch.compile(drop, backend="aot_eager")
    assert_identical(*mask_and_gradient(partial(CHECKPOINTS["non-reentrant"], compiled)))


def test_checkpoint_inside_compiled_code():
    def checkpointed(x):
        return checkpoint(drop, x, use_reentrant=False)

    assert_identical(*mask_and_gradient(torch.compile(checkpointed, backend="eager")))
    with pytest.raises(RuntimeError, match=r"checkpointing inside torch\.compile"):
        mask_and_gradient(torch.compile(checkpointed, backend="aot_eager"))
