"""What mypy makes of the shipped stubs, through `torch` and through `typedtorch`."""

import re
import runpy
import shutil

import pytest
from stub_checks import TORCH_STUBS, assert_checks_as_marked, errors, run

from typedtorch.deferred import deferred_modules, mentioned_modules

PLUGIN = ("--config-file", "plugin.ini")

RESOLVES = """\
import torch
from torch import nn
from torch._inductor.codegen.triton import TritonKernel
from torch.jit.annotations import List
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim.lr_scheduler import Optimizer
from torch.utils._python_dispatch import TorchDispatchMode

torch._dynamo.config.cache_size_limit = 8
torch._inductor.config.triton.cudagraphs = True
reveal_type(torch._C._get_tracing_state())  # shows: TracingState
reveal_type(torch.ops.aten.add)  # shows: OpOverloadPacket
reveal_type(torch.utils.checkpoint.checkpoint)  # shows: use_reentrant
reveal_type(torch.utils._pytree.tree_map)  # shows: tree
reveal_type(torch.distributed.fsdp.CPUOffload())  # shows: CPUOffload
reveal_type(torch.ao.quantization.QuantStub())  # shows: QuantStub
reveal_type(torch.fx.Graph())  # shows: torch.fx.graph.Graph
reveal_type(torch.multiprocessing.get_context("spawn"))  # shows: SpawnContext
reveal_type(nn.Linear(2, 2).bias)  # shows: Parameter
reveal_type(nn.LSTM(2, 2).hidden_size)  # shows: int
reveal_type(torch.distributions.Normal(0.0, 1.0).loc)  # shows: Tensor
reveal_type(torch.linalg.svd(torch.eye(2)).Vh)  # shows: Tensor
reveal_type(torch.zeros(2).numpy())  # shows: ndarray
reveal_type(torch.nn.utils.weight_norm(nn.Linear(2, 2)))  # shows: Linear
reveal_type(torch.profiler.ProfilerActivity.CPU)  # shows: ProfilerActivity
with torch.cuda.nvtx.range("step"), torch.random.fork_rng(), torch.no_grad():
    pass

torch.typo  # error: attr-defined
torch.Tensor().typo  # error: attr-defined
torch.nn.functional.typo  # error: attr-defined
torch.linalg.typo  # error: attr-defined
torch.utils.data.Typo  # error: attr-defined
torch.zeros(2).shape = torch.Size([1])  # error: misc
# As under torch's own types, on which ignore comments rest.
None / torch.zeros(2)  # error: arg-type
is_same: bool = nn.Module().size == nn.Module().size
"""

# Valid calls that torch's own annotations refuse, or leave untyped. The test runs them too.
REPAIRED = """\
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Hooked(nn.Module):
    def forward(self, x: Tensor, scale: float) -> Tensor:
        return x * scale

    def __call__(self, x: Tensor) -> Any:
        return super().__call__(x, 2.0)


class Wrapped(Tensor):
    def __add__(self, other: Tensor | complex) -> Tensor:
        return super().__add__(other)

    def __pow__(self, other: Tensor | complex) -> Tensor:
        return super().__pow__(other)


def operators(x: Tensor) -> Tensor:
    x **= 2
    return 1 - x**2 // 1 + 2 / x + x.split(1)[0] + x.norm() + x.unique().sum() + len(x)


def natives(x: Tensor) -> Tensor:
    spectrum = torch.fft.rfft(x, n=2, norm="ortho").abs()
    length = torch.linalg.norm(x, axis=1, keepdims=True) + torch.linalg.pinv(x, 1e-5)
    return spectrum + length + torch.special.xlogy(2, x) + torch.linalg.qr(x, mode="r").R


def refused_by_torch(x: Tensor) -> Tensor:
    pooled, indices = F.max_pool1d_with_indices(x, 2)
    wide = x.double()
    wide = wide.clamp(0, torch.tensor(1.0)).type(torch.DoubleTensor)
    steps = torch.arange(torch.tensor(2)) + torch.unbind_copy(x)[0]
    return F.max_unpool1d(pooled, indices, 2) + wide.mean(axis=1, keepdims=True) + steps


def sized_by(layer: nn.Module) -> Tensor:
    return torch.zeros(1, layer.in_features).view(-1, layer.in_features) * layer.in_features


sized_by(nn.Linear(2, 2))
for function in (Hooked(), operators, natives, refused_by_torch):
    function(torch.ones(2, 2))
"""

# torch leaves these calls untyped. The test runs them, and compares each annotation with its value.
TRAINING = """\
import torch
from torch import Tensor, distributions, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.checkpoint import checkpoint_sequential
from torch.utils.hooks import RemovableHandle

torch.set_printoptions()
has_cuda: bool = torch.backends.cuda.is_built()
has_cudnn: bool = torch.backends.cudnn.is_available()
is_tracing: bool = torch.jit.is_tracing()
table: nn.Embedding = nn.Embedding.from_pretrained(torch.ones(3, 2), freeze=False)
model = nn.Sequential(table, nn.utils.skip_init(nn.Linear, 2, 3).requires_grad_(False))
nn.SyncBatchNorm.convert_sync_batchnorm(model)
average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn())
checkpoint_sequential(model, 1, torch.arange(3), use_reentrant=False)

logits = table(torch.arange(3))
handle: RemovableHandle = logits.register_hook(lambda gradient: gradient)
is_shared: bool = logits.is_shared()
policy = distributions.Categorical(logits=logits)
action: Tensor = policy.sample()
choices: Tensor = policy.enumerate_support()
noise: distributions.Normal = distributions.Normal(0.0, 1.0).expand((3,))
draw: Tensor = noise.icdf(noise.cdf(noise.sample()))
change: Tensor = distributions.TanhTransform().log_abs_det_jacobian(draw, draw.tanh())
loss: Tensor = -(policy.log_prob(action) + policy.entropy() + noise.log_prob(draw)).mean()
loss.backward()
torch.optim.LBFGS(table.parameters(), max_iter=1).step(lambda: 1.0)

size: torch.Size = torch.broadcast_shapes((1,), (2,))
pair = torch.broadcast_tensors(draw, torch.atleast_2d(draw))
torch.autograd.functional.jacobian(torch.sin, pair[0])
"""

FACADE_ONLY = """\
import typedtorch as torch
import typedtorch.nn.functional as F
from typedtorch import Float, Int64, Rank1, Tensor, categorical, nn, seeded

x: Tensor[Float, Rank1] = torch.rand(3)
ids: Tensor[Int64] = categorical(x, 2, generator=seeded(0))
F.dropout(x, generator=seeded(0))
nn.functional.dropout(x, generator=seeded(0))
torch.nn.init.sparse_(torch.rand(2, 2), 0.5, generator=seeded(0))
torch.dropout(x, 0.5, True, generator=seeded(0))
reveal_type(torch.from_blob(b"ab"))  # shows: UInt8

import torch as plain
plain.nn.functional.dropout(x, generator=seeded(0))  # error: call-arg
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checking")
    (folder / "plugin.ini").write_text("[mypy]\nplugins = typedtorch.mypy_plugin\n")
    return folder


@pytest.fixture(params=["plugin", "no plugin"])
def flags(request):
    return PLUGIN if request.param == "plugin" else ("--cache-dir", "plain_cache")


def through_facade(source):
    source = source.replace("import torch\n", "import typedtorch as torch\n")
    # The facade has no stubs for modules inside a private package.
    return re.sub(r"^(from|import) torch(?!\._)", r"\1 typedtorch", source, flags=re.MULTILINE)


def test_names_resolve_and_typos_do_not(folder, flags):
    assert_checks_as_marked(folder, "resolves.py", RESOLVES, *flags)


def test_the_facade_resolves_the_same_names(folder, flags):
    assert_checks_as_marked(folder, "aliased.py", through_facade(RESOLVES), *flags)


def test_the_facade_adds_its_own_names(folder):
    assert_checks_as_marked(folder, "additions.py", FACADE_ONLY, *PLUGIN)


def test_repaired_calls_run_and_check(folder):
    strict = ("--disallow-untyped-calls", "--warn-return-any")
    assert_checks_as_marked(folder, "repaired.py", REPAIRED, *PLUGIN, *strict)
    runpy.run_path(str(folder / "repaired.py"))


def test_a_training_script_passes_strict_and_gets_what_it_is_told(folder, flags):
    assert_checks_as_marked(folder, "training.py", TRAINING, *flags, "--strict")
    names = runpy.run_path(str(folder / "training.py"))
    for name, expected in re.findall(r"^(\w+): ([\w.]+) =", TRAINING, re.MULTILINE):
        assert isinstance(names[name], eval(expected, names)), name


@pytest.mark.parametrize("package", ["torch", "typedtorch"])
def test_an_import_loads_few_modules(folder, package):
    (folder / f"only_{package}.py").write_text(f"import {package}\n")
    log = run(folder, "mypy", *PLUGIN, "--verbose", f"only_{package}.py").stderr
    loaded = set(re.findall(r"Metadata (?:fresh|not found) for ([\w.]+)", log))
    assert "torch.nn.functional" in loaded
    assert not loaded & {"numpy", "sympy", "torch.fx", "torch._dynamo", "torch.ao", "torch.onnx"}
    assert sum(module.startswith("torch") for module in loaded) < 200


def test_the_plain_view_defines_every_name_that_it_uses(tmp_path):
    """The stubs silence their own errors, so an undefined name would quietly become `Any`."""
    shutil.copytree(TORCH_STUBS, tmp_path / "torch")
    for path in (tmp_path / "torch").rglob("*.pyi"):
        path.write_text(path.read_text().replace("# mypy: ignore-errors\n", ""))
    flags = ("--always-true=TYPEDTORCH_PLUGIN", "--ignore-missing-imports", "--no-incremental")
    found = errors(run(tmp_path, "mypy", *flags, "torch").stdout)
    assert found, "torch's own annotations have conflicts, so mypy cannot have read them"
    undefined = {file for file, _, code in found if code == "name-defined"}
    # torch annotates with a class that it loads at run time.
    assert undefined == {"torch/backends/_nnapi/prepare.pyi"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import torch\ntorch.linalg.inv", ["torch.linalg"]),
        ("import torch.distributed as dist\ndist.rpc.rpc_sync", ["torch.distributed.rpc"]),
        ("import typedtorch as torch\ntorch.fft", ["torch.fft", "typedtorch.fft"]),
        ("import torch\nbackend = torch.cuda if gpu else None\nbackend.amp", ["torch.cuda.amp"]),
        ("import torch\n(torch\n    .special.erf)", ["torch.special"]),
        ("import torch.distributed as dist\ntorch.nn.Linear\nself.export()", []),
        ("from torch import cuda as gpu\ngpu.nvtx.range_push", ["torch.cuda.nvtx"]),
        ("import torch.nn.functional  # distributed as is", []),
        ("import torch\nfrom .base import nn\nnn.attention.SDPBackend", ["torch.nn.attention"]),
        ("import torch\nx.numpy()", ["numpy"]),
        ("import torch\nlinalg = 1", []),
        ("import numpy\nnumpy.linalg.inv", []),
    ],
)
def test_modules_are_loaded_on_mention(source, expected):
    assert mentioned_modules(source) == expected


def test_the_facade_leaves_out_deep_private_modules():
    facade = TORCH_STUBS.with_name("typedtorch-stubs")
    assert (facade / "_inductor/config/__init__.pyi").exists()
    assert not list(facade.glob("_inductor/codegen/**/*.pyi"))


def test_every_deferred_module_has_both_stubs():
    for module in deferred_modules():
        path = TORCH_STUBS.joinpath(*module.split(".")[1:])
        facade = TORCH_STUBS.with_name("typedtorch-stubs") / path.relative_to(TORCH_STUBS)
        assert path.with_suffix(".pyi").exists() or (path / "__init__.pyi").exists()
        assert (facade / "__init__.pyi").exists()
