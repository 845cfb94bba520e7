"""`typedtorch` in place of `torch`, at run time."""

import importlib
import pickle
import subprocess
import sys
import textwrap
from unittest import mock

import pytest
import torch

import typedtorch
import typedtorch.nn.functional as F
from typedtorch import nn
from typedtorch.runtime.exports import ADDITIONS, WRAPPERS


def run_fresh(program):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_tools_do_not_import_torch():
    run_fresh("""
        import inspect, runpy, sys
        import typedtorch, typedtorch.mypy_plugin, typedtorch.rules
        from typedtorch import cli, dtypes
        inspect.unwrap(typedtorch), repr(typedtorch)
        sys.argv = ["typedtorch", "--help"]
        try:
            runpy.run_module("typedtorch", run_name="__main__")
        except SystemExit as exit:
            assert not exit.code
        assert "torch" not in sys.modules
    """)


@pytest.mark.parametrize(
    "line", ["from typedtorch import Float32", "from typedtorch.utils.data import DataLoader"]
)
def test_first_use_installs_subscription_and_little_else(line):
    run_fresh(f"""
        {line}
        import sys
        assert sys.modules["torch"].Tensor[sys.modules["typedtorch.runtime.markers"].Float32]
        for module in ("torch._dynamo", "mypy", "typedtorch.rules", "typedtorch.runtime.sampling"):
            assert module not in sys.modules, module
    """)


def test_aliasing_neither_alters_nor_reruns_torch():
    run_fresh("""
        import importlib, sys, types
        import torch, torch.nn.utils.prune
        from typedtorch.runtime.subscription import install

        install()  # It changes what it must; aliasing must change nothing more.

        modules = {name: m for name, m in sys.modules.items() if name.split(".")[0] == "torch"}
        before = {name: dict(vars(module)) for name, module in modules.items()}
        overlays = set()
        for name, module in modules.items():
            if importlib.import_module("typed" + name) is not module:
                overlays.add(name)

        from typedtorch.runtime.exports import WRAPPERS
        assert overlays == {*WRAPPERS, "torch.nn"}, overlays
        for name, module in modules.items():
            assert sys.modules[name] is module
            for attribute, value in before[name].items():
                assert vars(module)[attribute] is value, (name, attribute)
        assert isinstance(torch.nn.utils.weight_norm, types.FunctionType)
    """)


@pytest.mark.parametrize("name", sorted({*WRAPPERS, "torch.nn"}))
def test_overlays_hold_torchs_own_objects(name):
    original, overlay = importlib.import_module(name), importlib.import_module("typed" + name)
    wrappers = importlib.import_module(WRAPPERS[name]).__all__ if name in WRAPPERS else []
    importlib.import_module("torch._dynamo")  # It rebinds names in torch.
    for attribute, value in vars(original).copy().items():
        if attribute.startswith("__"):
            continue
        ours = getattr(overlay, attribute)
        if attribute in wrappers:
            assert ours is not value
        elif ours is not value:
            assert ours is sys.modules["typed" + value.__name__], attribute
    assert set(dir(overlay)) >= {name for name in dir(original) if not name.startswith("__")}


def test_import_forms():
    import typedtorch._C._nn as native
    import typedtorch.utils.benchmark.utils.common as not_loaded_by_torch
    from typedtorch.nn.utils import prune, weight_norm
    from typedtorch.utils.data import DataLoader

    assert typedtorch.Tensor is torch.Tensor
    assert typedtorch.nn.functional is F
    assert native is torch._C._nn
    assert not_loaded_by_torch is sys.modules["torch.utils.benchmark.utils.common"]
    assert prune is sys.modules["typedtorch.nn.utils.prune"]
    assert weight_norm is torch.nn.utils.weight_norm
    assert DataLoader is torch.utils.data.DataLoader
    assert typedtorch.__version__ == torch.__version__


def test_no_name_of_ours_hides_one_of_torchs():
    own_modules = {"check_command", "cli", "dtypes", "mypy_plugin", "rules", "runtime"}
    assert not {*ADDITIONS, *own_modules} & set(dir(torch))


@pytest.mark.parametrize("name", ["typedtorch.nothing", "typedtorch.nn.nothing"])
def test_typos_are_errors(name):
    with pytest.raises(ModuleNotFoundError, match=name):
        importlib.import_module(name)
    parent, _, attribute = name.rpartition(".")
    assert not hasattr(sys.modules[parent], attribute)


def test_star_imports_and_dir():
    namespace = {}
    exec("from typedtorch import *; from typedtorch.nn.functional import *", namespace)
    assert {*torch.__all__, *ADDITIONS, "relu"} <= namespace.keys()
    assert namespace["dropout"] is F.dropout
    assert set(ADDITIONS) <= set(dir(typedtorch))


@pytest.mark.parametrize(
    "name", ["nn.init.kaiming_uniform_", "nn.functional.dropout", "manual_seed"]
)
def test_patches_reach_torch_and_are_undone(name):
    def both():
        return [eval(f"{package}.{name}") for package in ("typedtorch", "torch")]

    before = both()
    with mock.patch(f"typedtorch.{name}") as patch:
        assert both() == [patch, patch]
    assert both() == before


def test_a_patch_may_call_the_wrapper_that_it_replaces(monkeypatch):
    wrapper = F.dropout
    monkeypatch.setattr(F, "dropout", lambda x, *args: wrapper(x, 0.0) + 1)
    assert nn.Dropout()(torch.zeros(1)).item() == 1


@pytest.mark.parametrize(
    "value", [F.dropout, F.relu, typedtorch.lstm, nn.init.sparse, nn.Linear, typedtorch.Float32]
)
def test_pickle_by_reference(value):
    assert pickle.loads(pickle.dumps(value)) is value


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, x: typedtorch.Tensor) -> typedtorch.Tensor:
        hidden = F.dropout(typedtorch.nn.functional.relu(self.layer(x)), 0.5, self.training)
        return typedtorch.linalg.vector_norm(hidden).to(typedtorch.float64)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "convert",
    [
        lambda model, x: typedtorch.jit.script(model),
        lambda model, x: typedtorch.jit.trace(model, x),
        lambda model, x: typedtorch.compile(model, fullgraph=True, backend="aot_eager"),
        lambda model, x: typedtorch.export.export(model, (x,), strict=True).module(),
        lambda model, x: typedtorch.export.export(model, (x,), strict=False).module(),
        lambda model, x: pickle.loads(pickle.dumps(typedtorch.fx.symbolic_trace(model))),
        lambda model, x: pickle.loads(pickle.dumps(model)),
    ],
    ids=["script", "trace", "compile", "strict export", "export", "fx", "pickle"],
)
def test_compilers(convert):
    model, x = Model().eval(), torch.randn(2, 4)
    torch.testing.assert_close(convert(model, x)(x), model(x))
