"""Which generator each draw on an accelerator is given, seen with fake tensors and no GPU."""

import subprocess
import sys
from contextlib import nullcontext
from unittest import mock

import pytest
import torch
from random_calls import assert_draws_like_manual_seed
from torch._subclasses import FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from typedtorch import nn, seeded, use_generator
from typedtorch.nn.utils import prune


def generator_on(name, seed):
    """A CPU generator that claims another device, which a build without CUDA cannot make."""

    class Elsewhere(torch.Generator):
        device = torch.device(name)

    generator = Elsewhere()
    generator.manual_seed(seed)
    return generator


class Draws(TorchDispatchMode):
    """The name, device and generator's seed of each random op."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs)
        if torch.Tag.nondeterministic_seeded in op.tags:
            seed = kwargs["generator"].initial_seed()
            self.seen.append((op.overloadpacket.__name__, str(result.device), seed))
        return result


class NoIndexing(TorchFunctionMode):
    """Indexing a fake CUDA tensor needs a build with CUDA."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        is_indexing = func.__name__ in ("__getitem__", "__setitem__")
        return args[0] if is_indexing else func(*args, **kwargs or {})


@pytest.fixture
def draws():
    with FakeTensorMode(), NoIndexing(), Draws() as mode:
        yield mode.seen


def test_sparse_draws_everything_on_the_tensors_device(draws):
    nn.init.sparse_(torch.empty(4, 2, device="cuda"), 0.5, generator=generator_on("cuda", 7))
    assert draws == [("normal_", "cuda:0", 7), *[("randperm", "cuda:0", 7)] * 2]


@pytest.mark.parametrize("where", ["cpu", "cuda:0"])
def test_random_structured_takes_a_generator_on_either_device(draws, where):
    module = torch.nn.Module()
    module.weight = torch.nn.Parameter(torch.empty(4, 2, device="cuda"), requires_grad=False)
    prune.random_structured(module, "weight", 0.5, 0, generator=generator_on(where, 7))
    assert draws == [("rand", where, 7)]


def test_one_generator_for_each_gpu(draws, monkeypatch):
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    with use_generator(generator_on("cuda:0", 10), generator_on("cuda:1", 11), seeded(12)):
        for device in ("cuda:1", "cuda:0", "cpu", "cuda"):
            torch.rand(2, device=device)
        with pytest.raises(RuntimeError, match=r"on cuda:2, but .* cuda:0 and cuda:1 and cpu"):
            torch.rand(2, device="cuda:2")
    assert [seed for _, _, seed in draws] == [11, 10, 12, 11]


def test_a_lone_generator_serves_every_gpu(draws):
    with use_generator(generator_on("cuda:0", 10)):
        torch.rand(2, device="cuda:1")
    assert draws == [("rand", "cuda:1", 10)]


def test_dtensor_on_the_cpu():
    # In a process of its own, which the process group is set up in. It has no peers or sockets.
    result = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def check_dtensor():
    from torch.distributed import tensor as dtensor
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
    layout = {
        "device_mesh": torch.distributed.init_device_mesh("cpu", (2,)),
        "placements": [dtensor.Shard(0)],
    }
    x = dtensor.ones(32, **layout)

    def draw(generator=None):
        with use_generator(generator):
            # `native_dropout` is what dropout calls on a GPU.
            drawn = torch.randn_like(x), torch.native_dropout(x, 0.5, True)[0], nn.Dropout()(x)
        return [tensor.to_local() for tensor in drawn]

    assert_draws_like_manual_seed(draw, draw)
    # torch gives the shards different numbers only on a GPU, through this object.
    dtensor._random._rng_tracker = mock.MagicMock(
        **{"_distribute_region.return_value": nullcontext()}
    )
    with pytest.raises(RuntimeError, match="randn_like on an empty"), use_generator(seeded(0)):
        dtensor.randn(32, **layout)


if __name__ == "__main__":
    check_dtensor()
