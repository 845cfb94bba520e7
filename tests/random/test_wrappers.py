"""The functions that gain a `generator`."""

import importlib
import inspect
import re
from functools import partial
from pathlib import Path

import pytest
import torch
from random_calls import (
    CALLS,
    assert_draws_like_manual_seed,
    assert_identical,
    call,
    ramp,
    resolve,
)

import typedtorch.nn.functional as F
from typedtorch import seeded, use_generator
from typedtorch.runtime.exports import WRAPPERS

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")

SCRIPTED_AS_TORCHS = {"lstm", "gru", "rnn_relu", "rnn_tanh", "svd_lowrank", "pca_lowrank"}
# Those left out are the ones that fail in torch as well.
SCRIPTABLE = [name for name in CALLS if not name.startswith(("nn.init", "nn.utils", "testing"))]
COMPILABLE = [*(name for name in SCRIPTABLE if name != "lobpcg"), "nn.init.sparse_"]


def after_seeding(function, *args, **kwargs):
    torch.manual_seed(3)
    return function(*args, **kwargs)


def test_every_wrapper_has_a_call():
    wrappers = {
        f"{module}.{name}".removeprefix("torch.")
        for module, source in WRAPPERS.items()
        for name in importlib.import_module(source).__all__
    }
    assert wrappers == CALLS.keys()


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("name", CALLS)
def test_generator_gives_what_manual_seed_gives(name, mode):
    with mode():
        assert_draws_like_manual_seed(
            lambda: call("torch", name), lambda g: call("typedtorch", name, generator=g)
        )


@pytest.mark.parametrize("name", CALLS)
def test_no_generator_is_torch(name):
    expected = after_seeding(call, "torch", name)
    assert_identical(after_seeding(call, "typedtorch", name), expected)
    assert_identical(after_seeding(call, "typedtorch", name, generator=None), expected)


@pytest.mark.parametrize("name", CALLS)
def test_parameters_are_torchs_and_then_generator(name):
    def parameters(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    original, ours = resolve("torch", name), parameters(resolve("typedtorch", name))
    assert ("generator", None) in ours
    if "fractional" in name:
        original = resolve("torch", name.removesuffix("_with_indices") + "_with_indices")
    if inspect.isfunction(original) and name != "nn.init.sparse":
        theirs = [pair for pair in parameters(original) if pair[0] != "generator"]
        assert ours == [*theirs, ("generator", None)]


def test_generator_by_position():
    x = ramp(30)
    assert F.dropout(x, 0.5, True, False, seeded(1)).equal(F.dropout(x, generator=seeded(1)))
    assert F.dropout(x, 0.0, True, False, None).equal(x)


def scripted_caller(name, arguments, extra, directory):
    """A scripted call of the wrapper, and the tensors of `arguments`, which it takes."""
    inputs = []

    def spell(value):
        if isinstance(value, list):
            return f"[{', '.join(map(spell, value))}]"
        if isinstance(value, torch.Tensor):
            inputs.append(value)
            return f"tensors[{len(inputs) - 1}]"
        return repr(value)

    path = directory / "caller.py"
    path.write_text(
        "import typedtorch as torch\n"
        "def caller(tensors: list[torch.Tensor]):\n"
        f"    return torch.{name}({', '.join([*map(spell, arguments), *extra])})\n"
    )
    namespace = {"__name__": "caller"}
    exec(compile(path.read_text(), path, "exec"), namespace)
    return torch.jit.script(namespace["caller"]), inputs


@pytest.mark.parametrize("name", SCRIPTABLE)
def test_torchscript(name, tmp_path):
    extra = [] if name in SCRIPTED_AS_TORCHS else ["generator=None"]
    caller, inputs = scripted_caller(name, CALLS[name](), extra, tmp_path)
    assert_identical(after_seeding(caller, inputs), after_seeding(call, "torch", name))


def test_torchscript_pooling_follows_return_indices():
    def pool(x: torch.Tensor):
        values, indices = F.fractional_max_pool2d(x, 2, 4, return_indices=True)
        return values, indices

    x = ramp(1, 2, 9, 9)
    assert_identical(after_seeding(torch.jit.script(pool), x), after_seeding(pool, x))


def test_torchscript_refuses_a_generator_and_obeys_a_block():
    scripted, x = torch.jit.script(F.dropout), ramp(30)
    with pytest.raises(torch.jit.Error, match="use_generator"):
        scripted(x, generator=seeded(0))
    with use_generator(seeded(0)):
        assert scripted(x).equal(F.dropout(x, generator=seeded(0)))


@pytest.mark.parametrize("name", COMPILABLE)
def test_compiles_to_one_graph(name):
    torch.compiler.reset()
    wrapper = resolve("typedtorch", name)
    compiled = torch.compile(lambda *args: wrapper(*args), fullgraph=True, backend="eager")
    assert_identical(after_seeding(compiled, *CALLS[name]()), after_seeding(call, "torch", name))


@pytest.mark.filterwarnings("ignore:Dynamo does not know")
def test_generator_inside_compiled_code_is_obeyed():
    def with_argument(x, generator):
        return F.dropout(x.sin(), generator=generator).cos()

    def with_block(x, generator):
        with use_generator(generator):
            return torch.nn.functional.dropout(x.sin()).cos()

    x = ramp(50)
    for function in (with_argument, with_block):
        compiled = torch.compile(function, backend="eager")
        for seed in (0, 1):
            assert_draws_like_manual_seed(
                lambda: with_argument(x, None), partial(compiled, x), seed=seed
            )


class Drops(torch.nn.Module):
    def forward(self, x):
        return F.dropout(x, generator=seeded(0))


@pytest.mark.parametrize(
    "trace",
    [
        lambda: torch.fx.symbolic_trace(Drops()),
        lambda: torch.jit.trace(Drops(), ramp(4)),
        lambda: torch.export.export(Drops(), (ramp(4),)),
    ],
    ids=["fx", "jit", "export"],
)
def test_tracers_do_not_drop_the_generator_silently(trace):
    with pytest.raises(RuntimeError, match="traced graph cannot keep the generator"):
        trace()


def test_a_seed_is_not_a_generator():
    with pytest.raises(TypeError, match=r"not int; typedtorch.seeded\(seed\)"):
        F.dropout(ramp(3), generator=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", ["dropout", "scaled_dot_product_attention"])
def test_ops_with_fused_kernels(name, dtype, device):
    x = ramp(2, 2, 16, 16).to(device, dtype).requires_grad_()
    args = (x, 0.25) if name == "dropout" else (x, x, x, None, 0.25)
    assert_draws_like_manual_seed(
        lambda: getattr(torch.nn.functional, name)(*args),
        lambda generator: getattr(F, name)(*args, generator=generator),
        device,
    )


def test_the_manual_lists_every_wrapper():
    manual = (Path(__file__).parents[2] / "docs" / "randomness.md").read_text()
    for name in CALLS:
        module, _, function = name.rpartition(".")
        assert re.search(rf"^\| `{module or 'typedtorch'}` \|.*`{function}`", manual, re.MULTILINE)
