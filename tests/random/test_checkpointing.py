"""Under activation checkpointing, gradients and generators end up as they do without it."""

from contextlib import nullcontext
from functools import partial

import pytest
import torch
from random_calls import assert_identical, ramp
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import typedtorch.nn.functional as F
from typedtorch import categorical, seeded, use_generator
from typedtorch.utils import checkpoint as ours


def plain(function, *args):
    return function(*args)


def selective(function, *args):
    contexts = partial(create_selective_checkpoint_contexts, [torch.ops.aten.rand_like.default])
    return checkpoint(function, *args, use_reentrant=False, context_fn=contexts)


CHECKPOINTS = {
    "reentrant": partial(checkpoint, use_reentrant=True),
    "non-reentrant": partial(checkpoint, use_reentrant=False),
}
OUR_CHECKPOINTS = {
    "our reentrant": partial(ours.checkpoint, use_reentrant=True),
    "our non-reentrant": partial(ours.checkpoint, use_reentrant=False),
}
ALL_CHECKPOINTS = CHECKPOINTS | OUR_CHECKPOINTS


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
        return run(lambda x: x * torch.rand(x.shape, generator=g), x)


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


def global_generator_by_name(run, x, g):
    return run(lambda x: layer(layer(x, torch.default_generator)), x)


PROGRAMS = [
    global_generator_by_name,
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
@pytest.mark.parametrize("kind", ALL_CHECKPOINTS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_recomputation_repeats_the_draws(program, kind, backward_in_block):
    actual = outcome(program, ALL_CHECKPOINTS[kind], backward_in_block)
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


def noise(x, g):
    return x * torch.rand(x.shape, generator=g, device=x.device)


def in_a_block(function):
    return lambda x, g: use_generator(seeded(9))(function)(x, g)


GIVEN_A_GENERATOR = {
    "function": noise,
    "method": lambda x, g: x * torch.empty_like(x).normal_(generator=g),
    "by position": lambda x, g: x * torch.poisson(torch.full_like(x, 3), g),
    "initialiser": lambda x, g: x * torch.nn.init.trunc_normal_(torch.empty_like(x), generator=g),
    "among other draws": lambda x, g: noise(layer(noise(layer(noise(x, g), g), None)), g),
    "global": lambda x, g: layer(noise(x, torch.default_generator)),
    "seeded inside": lambda x, g: noise(x, g.manual_seed(5)),
    "in a block": in_a_block(lambda x, g: layer(noise(x, g))),
}


@pytest.mark.parametrize("backward_in_block", [False, True])
@pytest.mark.parametrize("kind", OUR_CHECKPOINTS)
@pytest.mark.parametrize("name", GIVEN_A_GENERATOR)
def test_torchs_own_ops_given_a_generator(name, kind, backward_in_block):
    def program(run, x, g):
        return run(GIVEN_A_GENERATOR[name], run(GIVEN_A_GENERATOR[name], x, g), g)

    actual = outcome(program, OUR_CHECKPOINTS[kind], backward_in_block)
    assert_same_outcome(actual, outcome(program, plain))


@pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
@pytest.mark.parametrize("inner", ALL_CHECKPOINTS)
@pytest.mark.parametrize("outer", OUR_CHECKPOINTS)
@pytest.mark.parametrize("name", ["function", "seeded inside"])
def test_checkpoints_nested_in_ours(name, outer, inner):
    def program(runs, x, g):
        return runs[0](lambda x: noise(runs[1](GIVEN_A_GENERATOR[name], noise(x, g), g), g), x)

    actual = outcome(program, (OUR_CHECKPOINTS[outer], ALL_CHECKPOINTS[inner]))
    assert_same_outcome(actual, outcome(program, (plain, plain)))


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpoint_sequential(use_reentrant):
    def program(segments, x, g):
        steps = [partial(noise, g=g), torch.nn.Tanh()] * 3
        return ours.checkpoint_sequential(steps, segments, x, use_reentrant=use_reentrant)

    assert_same_outcome(outcome(program, 3), outcome(program, 1))


def test_a_replacement_of_torchs_checkpoint_replays_too(monkeypatch):
    monkeypatch.setattr("torch.utils.checkpoint.checkpoint", CHECKPOINTS["non-reentrant"])

    def program(run, x, g):
        return run(noise, x, g)

    assert_same_outcome(outcome(program, ours.checkpoint), outcome(program, plain))


@pytest.mark.parametrize("kind", OUR_CHECKPOINTS)
@pytest.mark.parametrize("compiled", ["inside", "outside"])
def test_a_generator_given_to_torch_in_compiled_code(compiled, kind):
    def program(run, x, g):
        torch.compiler.reset()
        if compiled == "inside":
            return run(torch.compile(lambda x: noise(x.sin(), g).cos(), backend="eager"), x)
        return torch.compile(lambda x: run(noise, x.sin(), g).cos(), backend="eager")(x)

    assert_same_outcome(outcome(program, OUR_CHECKPOINTS[kind]), outcome(program, plain))


def test_our_checkpoint_compiles_to_torchs():
    def backend(graph, inputs):
        assert "tag_activation_checkpoint" in graph.code
        return graph

    def checkpointed(x):
        return ours.checkpoint(torch.nn.functional.gelu, x, use_reentrant=False)

    x = ramp(8).requires_grad_()
    assert torch.compile(checkpointed, backend=backend, fullgraph=True)(x).equal(F.gelu(x))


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
