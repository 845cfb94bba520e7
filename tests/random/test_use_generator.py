"""`seeded` and `use_generator`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from random_calls import assert_draws_like_manual_seed, assert_identical, ramp
from torch import distributions as D
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import is_in_torch_dispatch_mode
from torch.utils._pytree import tree_map
from torch.utils.data import DataLoader, Dataset, random_split
from torch.utils.flop_counter import FlopCounterMode

import typedtorch.nn.functional as F
from typedtorch import categorical, seeded, use_generator


def in_block(function):
    def run(generator):
        with use_generator(generator):
            return function()

    return run


def assert_block_is_like_manual_seed(function, device="cpu"):
    assert_draws_like_manual_seed(function, in_block(function), device)


@pytest.mark.parametrize("seed", [0, 1, -1, 2**64 - 1, np.int64(7)])
def test_seeded_is_manual_seed(seed, device):
    torch.manual_seed(seed)
    expected = torch.rand(4, device=device)
    assert torch.rand(4, device=device, generator=seeded(seed, device)).equal(expected)


@pytest.mark.parametrize(
    ("seed", "error"), [(None, TypeError), (1.5, TypeError), (True, TypeError), (2**64, ValueError)]
)
def test_bad_seeds(seed, error):
    with pytest.raises(error, match="seed must"):
        seeded(seed)


@torch.library.custom_op(
    "typedtorch_tests::fused_noise", mutates_args=(), tags=[torch.Tag.nondeterministic_seeded]
)
def fused_noise(x: torch.Tensor) -> torch.Tensor:
    """A random kernel that takes no generator, like fused attention."""
    return x + torch.rand_like(x)


def jagged():
    return torch.nested.nested_tensor([ramp(2, 8), ramp(3, 8)], layout=torch.jagged)


class Shard(torch.Tensor):
    """Like DTensor, it has rules for only some ops, and itself works on the global state."""

    def __new__(cls, local):
        shard = torch.Tensor._make_wrapper_subclass(cls, local.shape, dtype=local.dtype)
        shard.local = local
        return shard

    @classmethod
    def __torch_dispatch__(cls, op, types, args, kwargs):
        assert op in (torch.ops.aten.randn_like.default, torch.ops.aten.native_dropout.default)
        torch.manual_seed(torch.initial_seed() + 5)
        return tree_map(cls, op(args[0].local, *args[1:], **kwargs))


PROGRAMS = {
    "linear": lambda: nn.Linear(5, 3),
    "embedding": lambda: nn.Embedding(5, 3),
    "transformer": lambda: nn.TransformerEncoderLayer(8, 2, 16)(ramp(3, 2, 8)),
    "lstm": lambda: nn.LSTM(3, 3, 2, dropout=0.5)(ramp(4, 2, 3)),
    "rrelu": lambda: nn.RReLU()(ramp(9)),
    "factories": lambda: [
        torch.rand(3),
        torch.randn(3),
        torch.randperm(9),
        torch.randint(2, 9, ()),
    ],
    "like": lambda: [
        torch.randn_like(ramp(3)),
        torch.randint_like(ramp(3), 9),
        torch.randint_like(ramp(3), torch.tensor(9)),
        torch.randint_like(ramp(3), 2, 9),
    ],
    "out": lambda: [
        make(3, out=torch.empty(3)) for make in (torch.rand, torch.randn, torch.randperm)
    ],
    "in place": lambda: [ramp(3).random_(2, 9), ramp(3).uniform_(2, 3), ramp(3).geometric_(0.2)],
    "normal": lambda: D.Normal(0.0, 1.0).rsample((3,)),
    "categorical": lambda: D.Categorical(logits=ramp(5)).sample((9,)),
    "gamma": lambda: [D.Gamma(2.0, 1.0).sample(), D.Dirichlet(torch.ones(3)).sample()],
    "counts": lambda: [D.Poisson(4.0).sample(), D.Binomial(9, torch.tensor(0.3)).sample()],
    "our categorical": lambda: categorical(ramp(5), 9),
    "random_split": lambda: [part.indices for part in random_split(range(9), [4, 5])],
    "loader": lambda: list(DataLoader(range(9), batch_size=3, shuffle=True)),
    "vmap": lambda: torch.vmap(nn.Dropout(), randomness="different")(ramp(3, 8)),
    "jagged": lambda: nn.Dropout()(jagged()).values(),
    "jagged like": lambda: [
        make(jagged()).values() for make in (torch.rand_like, torch.randn_like)
    ],
    "subclass": lambda: [
        torch.randn_like(Shard(ramp(9))).local,
        torch.native_dropout(Shard(ramp(9)), 0.5, True)[0].local,
    ],
    "nested": lambda: nn.Dropout()(torch.nested.nested_tensor([ramp(4), ramp(9)])).unbind(),
    "fused": lambda: fused_noise(ramp(4)),
}


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("name", PROGRAMS)
def test_block_gives_what_manual_seed_gives(name, mode):
    with mode():
        assert_block_is_like_manual_seed(PROGRAMS[name])


@pytest.mark.parametrize("p", [0.0, 1.0])
def test_native_dropout_at_the_extremes(p):
    with use_generator(seeded(0)):
        result = torch.native_dropout(ramp(9), p, True)
    assert_identical(result, torch.native_dropout(ramp(9), p, True))


@pytest.mark.parametrize("inner", [lambda: seeded(2), lambda: torch.manual_seed(2)])
def test_blocks_nest(inner):
    with use_generator(seeded(1)):
        first = torch.rand(2)
        with use_generator(inner()):
            nested = fused_noise(torch.rand(2) * 0)
            with use_generator(None):
                still_nested = torch.rand(2)
        explicit = torch.rand(2, generator=seeded(3))
        second = torch.rand(2)
    assert torch.cat([first, second]).equal(torch.rand(4, generator=seeded(1)))
    assert torch.cat([nested, still_nested]).equal(torch.rand(6, generator=seeded(2))[2:])
    assert explicit.equal(torch.rand(2, generator=seeded(3)))


def test_exceptions_end_the_block():
    generator = seeded(0)
    with pytest.raises(RuntimeError, match="probability"), use_generator(generator):
        torch.multinomial(-torch.ones(3), 1)
    state = generator.get_state()
    torch.rand(3)
    assert generator.get_state().equal(state)
    assert_block_is_like_manual_seed(lambda: torch.rand(3))


def test_other_dispatch_modes_inside_and_outside():
    def counted():
        with FlopCounterMode(display=False):
            return F.dropout(ramp(9))

    assert_block_is_like_manual_seed(counted)
    with FlopCounterMode(display=False):
        assert_block_is_like_manual_seed(lambda: F.dropout(ramp(9)))


def test_threads_keep_their_own_streams():
    x, steps = ramp(1, 2, 8, 8), 40
    barrier = threading.Barrier(3, timeout=60)

    def stream(generator, wait=barrier.wait):
        results = []
        with use_generator(generator):
            for _ in range(steps):
                wait()
                results += [*torch.native_dropout(x, 0.5, True), torch.rand(3), nn.Dropout()(x)]
                results += [F.scaled_dot_product_attention(x, x, x, None, p) for p in (0.0, 0.5)]
        return results

    expected = [stream(seeded(seed), wait=lambda: None) for seed in (1, 2, 3)]
    torch.manual_seed(3)
    with ThreadPoolExecutor(3) as pool:
        assert_identical(list(pool.map(stream, [seeded(1), seeded(2), None])), expected)
    assert not is_in_torch_dispatch_mode()


def test_kernels_that_draw_nothing_leave_the_global_state_alone(monkeypatch):
    monkeypatch.delattr(torch, "set_rng_state")
    x = ramp(1, 2, 8, 8).requires_grad_()
    generator = seeded(0)
    with use_generator(generator):
        F.scaled_dot_product_attention(x, x, x).sum().backward()
        nn.Linear(3, 3, device="meta")
    assert generator.get_state().equal(seeded(0).get_state())


class Noise(Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return torch.rand(3)


@pytest.mark.filterwarnings("ignore:.*(fork|worker)")
def test_forked_workers_do_not_repeat_each_other():
    loader = DataLoader(Noise(), num_workers=2, multiprocessing_context="fork")
    assert_block_is_like_manual_seed(lambda: list(loader))


@pytest.mark.parametrize(
    "draw",
    [
        lambda x, g: F.gumbel_softmax(x, generator=g),
        lambda x, g: categorical(x, 1, generator=g),
        lambda x, g: in_block(lambda: torch.rand(3, device=x.device))(g),
    ],
)
def test_generator_on_the_wrong_device(draw):
    generator = seeded(0)
    with (
        FakeTensorMode(),
        pytest.raises(RuntimeError, match="on cuda, but the generator is on cpu"),
    ):
        draw(torch.empty(3, device="cuda"), generator)


def test_one_generator_for_each_device(device):
    generators = {name: seeded(0, name) for name in {"cpu", device}}
    with use_generator(*generators.values()):
        drawn = {name: torch.rand(3, device=name) for name in generators}
    for name, values in drawn.items():
        assert values.equal(torch.rand(3, device=name, generator=seeded(0, name)))
    with pytest.raises(ValueError, match="two generators"), use_generator(seeded(0), seeded(1)):
        pass


def test_a_compiled_function_stays_compiled():
    graphs, runs = [], []

    def backend(graph, inputs):
        graphs.append(graph)
        return lambda *args: runs.append(graph) or graph(*args)

    compiled = torch.compile(lambda x: F.dropout(x) + 1, backend=backend, fullgraph=True)
    with use_generator(seeded(0)):
        compiled(ramp(9))
    compiled(ramp(9))
    assert_block_is_like_manual_seed(lambda: compiled(ramp(9)))
    assert (len(graphs), len(runs)) == (1, 4)


def test_block_around_compiled_code_with_a_graph_break():
    def noisy(x):
        x = F.dropout(x)
        torch._dynamo.graph_break()
        return x + torch.compiler.disable(torch.rand)(9)

    compiled = torch.compile(noisy, backend="aot_eager")
    assert_block_is_like_manual_seed(lambda: compiled(ramp(9)))


def test_block_reaches_into_control_flow_ops():
    def branch():
        return torch.cond(torch.tensor(True), torch.rand_like, torch.zeros_like, (ramp(3),))

    assert_block_is_like_manual_seed(branch)
