"""`typedtorch` in place of `torch`, at run time."""

import functools
import importlib
import operator
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

import pytest
import torch

import typedtorch
import typedtorch.nn.functional as F
from typedtorch import nn
from typedtorch.runtime.exports import ADDITIONS, ALL_WRAPPERS, OVERLAID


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

        from typedtorch.runtime.exports import OVERLAID
        assert overlays == {"torch", *OVERLAID} & modules.keys(), overlays
        for name, module in modules.items():
            assert sys.modules[name] is module
            for attribute, value in before[name].items():
                assert vars(module)[attribute] is value, (name, attribute)
        assert isinstance(torch.nn.utils.weight_norm, types.FunctionType)
    """)


@pytest.mark.parametrize("name", sorted({"torch", *OVERLAID}))
def test_overlays_hold_torchs_own_objects(name):
    original, overlay = importlib.import_module(name), importlib.import_module("typed" + name)
    wrappers = importlib.import_module(ALL_WRAPPERS[name]).__all__ if name in ALL_WRAPPERS else []
    importlib.import_module("torch._dynamo")  # It rebinds names in torch.
    for attribute, value in vars(original).copy().items():
        if attribute.startswith("__"):
            continue
        ours = getattr(overlay, attribute)
        if attribute in wrappers:
            assert ours is not value
        elif ours is not value:
            assert ours is importlib.import_module("typed" + value.__name__), attribute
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


@pytest.mark.parametrize(
    "name",
    [
        "load",
        "__version__",
        "nn.Linear",
        "nn.init",
        "nn.functional.relu",
        "nn.functional.dropout",
        "utils.checkpoint.checkpoint",
    ],
)
def test_patches_on_torch_are_seen_and_do_not_outlive_their_block(name):
    importlib.import_module("torch.utils.checkpoint")
    look_up = functools.partial(operator.attrgetter(name), typedtorch)
    before = look_up()
    with mock.patch(f"torch.{name}") as patch:
        assert look_up() is patch
    assert look_up() is before


def test_patches_that_are_in_place_at_first_use_do_not_outlive_their_block():
    run_fresh("""
        from unittest import mock
        import torch, typedtorch

        patched = "torch.load", "torch.lstm", "torch.nn.functional.fractional_max_pool2d"
        with mock.patch(patched[0]) as load, mock.patch(patched[1]), mock.patch(patched[2]):
            assert typedtorch.load is load
        assert typedtorch.load is torch.load
        pool = typedtorch.nn.functional.fractional_max_pool2d
        assert pool(torch.ones(1, 4, 4), 2, 2, generator=typedtorch.seeded(0)).shape == (1, 2, 2)
    """)


def test_an_assignment_before_first_use_reaches_torch():
    run_fresh("""
        import typedtorch
        typedtorch.load = print
        import torch
        assert torch.load is typedtorch.load is print
    """)


def test_names_that_torch_gains_and_loses(monkeypatch):
    monkeypatch.setitem(vars(torch.nn), "Novel", int)
    monkeypatch.delattr(torch.nn.functional, "relu")
    monkeypatch.delattr(torch.nn.functional, "dropout")
    assert nn.Novel is vars(nn)["Novel"] is int
    assert not hasattr(F, "relu") and not hasattr(F, "dropout")


def test_our_names_stay_out_of_torch():
    with mock.patch("typedtorch.seeded") as patch:
        assert typedtorch.seeded is patch
    assert typedtorch.seeded(3).initial_seed() == 3
    assert importlib.import_module("typedtorch.deferred") is typedtorch.deferred
    assert not {*ADDITIONS, "deferred", "runtime"} & vars(torch).keys()
    assert (typedtorch.__name__, torch.__name__) == ("typedtorch", "torch")


def test_a_function_that_replaces_torchs_gains_the_generator(monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda x: torch.rand_like(x))
    drawn = F.dropout(torch.ones(3), generator=typedtorch.seeded(0))
    assert drawn.equal(torch.rand(3, generator=typedtorch.seeded(0)))


def test_lookups_stay_right_once_python_has_optimised_them():
    assert {F.dropout for _ in range(5000)} == {F.dropout} != {torch.nn.functional.dropout}


def test_reloading():
    run_fresh("""
        import importlib, sys
        import typedtorch

        for _ in range(2):
            assert importlib.reload(typedtorch) is typedtorch
            import torch, typedtorch.nn.functional as F
            assert importlib.reload(F) is F
        del sys.modules["typedtorch"]
        again = importlib.import_module("typedtorch")
        for package in typedtorch, again:
            assert package.manual_seed is torch.manual_seed
            assert package.nn.functional.dropout(torch.ones(1), generator=package.seeded(0)) >= 0
        assert torch.__spec__.name == "torch" and F.__spec__.name == "typedtorch.nn.functional"
    """)


@pytest.mark.parametrize(
    ("torch_source", "message"),
    [(None, "needs torch to run"), ("__version__ = '1.13.1+cu117'", "or newer to run")],
)
@pytest.mark.parametrize("use", ["typedtorch.rand", "import typedtorch.nn"])
def test_a_missing_or_old_torch_gets_one_error(tmp_path, torch_source, message, use):
    if torch_source:
        (tmp_path / "torch.py").write_text(torch_source)
    paths = [str(tmp_path), str(Path(typedtorch.__file__).parents[1])]
    program = f"import sys; sys.path += {paths}; import typedtorch; {use}"
    command = [sys.executable, "-I", "-S", "-c", program]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    assert errors.count("Traceback") == 1 and message in errors.splitlines()[-1]


def test_a_patch_may_call_the_wrapper_that_it_replaces(monkeypatch):
    wrapper = F.dropout
    monkeypatch.setattr(F, "dropout", lambda x, *args: wrapper(x, 0.0) + 1)
    assert nn.Dropout()(torch.zeros(1)).item() == 1


@pytest.mark.parametrize(
    "value",
    [
        typedtorch,
        F,
        F.dropout,
        F.relu,
        typedtorch.lstm,
        nn.init.sparse,
        nn.Linear,
        typedtorch.Float32,
    ],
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
