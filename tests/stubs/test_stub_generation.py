"""The generator: on the installed torch, and on small made-up ones."""

import ast
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import PurePosixPath

import pytest
import torch
from stub_checks import EDITOR_COMMANDS, REPOSITORY, TORCH_STUBS, assert_checks_as_marked, run

from typedtorch import versions
from typedtorch.deferred import GENERATED, LIST_FILE
from typedtorch.stub_generator import install, linking, releases
from typedtorch.stub_generator.describe import Describer
from typedtorch.stub_generator.printing import ForeignFileError, unparse, write
from typedtorch.stub_generator.selection import prune
from typedtorch.stub_generator.sources import Library

STAMP = f"TORCH_VERSION: Final = {torch.__version__.removesuffix('+cpu')!r}"

# In a process of its own, because every module that tests have imported would count.
MISSING_NAMES = """
import sys, torch
from mypy import stubtest
from mypy.options import Options

modules = sorted(name for name in sys.modules if name.startswith("torch") and "._" not in name)
modules = [name for name in modules if getattr(sys.modules[name], "__spec__", None)]
modules = [name for name in modules if sys.modules[name].__spec__.name == name]
options = Options()
options.incremental = False
stubtest.build_stubs([name for name in modules if name.split(".")[0] == "torch"], options)
for module in filter(stubtest.get_stub, modules):
    print("checked", module)
    for error in stubtest.test_module(module):
        if isinstance(error.stub_object, stubtest.Missing) and "._" not in error.object_desc:
            print("missing", error.object_desc)
"""


def generated_in(root):
    folders = (root / "stubs").glob("*-stubs")
    paths = [path for folder in folders for path in folder.rglob("*.pyi")]
    paths.append(root / LIST_FILE.relative_to(REPOSITORY))
    return {str(path.relative_to(root)): path.read_text() for path in paths}


@pytest.mark.skipif(
    STAMP not in (TORCH_STUBS / "_typedtorch.pyi").read_text(),
    reason="the shipped stubs come from another build of torch",
)
def test_shipped_stubs_are_what_the_generator_writes(tmp_path):
    finished = run(tmp_path, "typedtorch.stub_generator", "--output", tmp_path)
    assert finished.returncode == 0, finished.stderr
    fresh, shipped = generated_in(tmp_path), generated_in(REPOSITORY)
    differing = sorted(path for path in fresh | shipped if fresh.get(path) != shipped.get(path))
    assert not differing, "run `python -m typedtorch.stub_generator`"


def test_stubtest_misses_no_public_name(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", MISSING_NAMES], cwd=tmp_path, text=True)
    lines = output.splitlines()
    assert "checked torch.nn.functional" in lines
    # `sparse.DType` is `int` at run time and `torch.dtype` for checkers, by torch's own choice.
    assert [line for line in lines if "missing" in line and ".DType." not in line] == []


def test_shipped_stubs_hold_none_of_torchs_prose():
    for function, file in [(torch.add, "_C/_VariableFunctions"), (torch.save, "serialization")]:
        sentence = max(inspect.getdoc(function).splitlines()[:5], key=len)
        assert sentence not in (TORCH_STUBS / f"{file}.pyi").read_text()


def test_user_stubs_have_docstrings_and_check(tmp_path):
    notes = tmp_path / "typings" / "torch" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    finished = run(tmp_path, "typedtorch", "stubs")
    assert (finished.returncode, finished.stderr.count("Warning")) == (0, 0), finished.stderr
    assert notes.read_text() == "mine"
    documented = {
        ("linalg/__init__.pyi", "inv"): torch.linalg.inv,
        ("_tensor.pyi", "view"): torch.Tensor.view,
        ("nn/functional.pyi", "gelu"): torch.nn.functional.gelu,
        ("nn/modules/linear.pyi", "Linear"): torch.nn.Linear,
    }
    for (file, name), value in documented.items():
        tree = ast.parse((notes.parent / file).read_text())
        nodes = (node for node in ast.walk(tree) if getattr(node, "name", "") == name)
        defined = (node for node in nodes if not isinstance(node, ast.alias))
        docstrings = " ".join(ast.get_docstring(node) or "" for node in defined)
        assert inspect.getdoc(value).splitlines()[2].strip() in docstrings
    assert_every_checker_prefers(tmp_path / "typings")


def assert_every_checker_prefers(typings):
    """With the settings that the docs give, although the shipped stubs are installed too."""
    for path in typings.glob("*/nn/functional.pyi"):
        path.write_text(path.read_text(encoding="utf-8") + "OURS: bytes\n", encoding="utf-8")
    folder = typings.parent
    configs = {
        "mypy.ini": "[mypy]\nplugins = typedtorch.mypy_plugin\nmypy_path = typings\n",
        "pyrightconfig.json": "{}",
        "pyrefly.toml": 'search-path = ["typings"]',
        "ty.toml": 'environment.extra-paths = ["typings"]',
    }
    for name, text in configs.items():
        (folder / name).write_text(text)
    source = (
        "import torch\nfrom typing_extensions import reveal_type\n"
        "reveal_type(torch.nn.functional.OURS)  # shows: bytes\n"
        "reveal_type(torch.linalg.inv(torch.eye(2)))  # shows: Float32\n"
    )
    assert_checks_as_marked(folder, "program.py", source)
    for checker, arguments in EDITOR_COMMANDS.items():
        output = run(folder, checker, *arguments, "program.py").stdout
        assert re.search(r"program.py:3:.*bytes", output), output
        assert re.search(r"program.py:4:.*Float32", output), output


def test_user_stubs_refuse_a_foreign_package_at_once(tmp_path, monkeypatch):
    monkeypatch.delattr(install, "describe_torch")
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch" / "__init__.pyi").write_text("mine: int\n")
    with pytest.raises(install.StubsError, match=r"__init__\.pyi was not written by typedtorch"):
        install.write_user_stubs(tmp_path)
    with pytest.raises(install.StubsError, match="cannot write to"):
        install.write_user_stubs(tmp_path / "torch" / "__init__.pyi")


def test_an_unreadable_untested_torch_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "torch_version", lambda: "9.0.0")
    monkeypatch.setattr(install, "describe_torch", lambda **_: {}["torch._C"])
    with pytest.raises(
        install.StubsError, match=r"^cannot read torch 9\.0\.0, which is untested.*$"
    ):
        install.write_user_stubs(tmp_path)


@pytest.mark.parametrize(("version", "is_noted"), [("2.13.1+cpu", False), ("2.1.0", True)])
def test_only_untested_releases_get_a_note(version, is_noted):
    assert (version in (versions.untested_torch_note(version) or "")) == is_noted


def test_writing_touches_only_generated_files(tmp_path):
    write({PurePosixPath("a/old.pyi"): GENERATED, PurePosixPath("kept.pyi"): GENERATED}, tmp_path)
    (tmp_path / "mine.pyi").write_text("mine")
    with pytest.raises(ForeignFileError):
        write(
            {PurePosixPath("first.pyi"): GENERATED, PurePosixPath("mine.pyi"): GENERATED}, tmp_path
        )
    write({PurePosixPath("kept.pyi"): f"{GENERATED}x: int\n"}, tmp_path)
    left = {path.name: path.read_text() for path in tmp_path.rglob("*.pyi")}
    assert left == {"mine.pyi": "mine", "kept.pyi": f"{GENERATED}x: int\n"}


def describe(root, **modules):
    """Stubs for a torch made of the given modules."""
    (root / "torch").mkdir(parents=True)
    for name, source in {"__init__": "", **modules}.items():
        (root / "torch" / f"{name}.py").write_text(textwrap.dedent(source))
    library = Library(root / "torch")
    return {name: Describer(library, docstrings=False).module(name) for name in library.modules}


def lines_of(stubs, module):
    prune(stubs)
    return [line.strip() for line in unparse(linking.link(stubs)[module]).splitlines()]


def test_attributes_get_the_types_that_mypy_infers(tmp_path):
    source = """
        LIMITS = {"a": 1.5}
        class Layer:
            def __init__(self, size: int, name: "str | None" = None, bias=True) -> None:
                '''Prose.'''
                if name is None:
                    name = "layer"
                self.size, self.name, self.bias = size, name, bias
                self.half = size / 2
                self.label = name
                self.twin = Layer(size)
            def int(self):
                self.calls = 0
    """
    lines = lines_of(describe(tmp_path, layers=source), "torch.layers")
    expected = ["LIMITS: dict[str, float]", "half: float", "label: str | Any", "twin: Layer"]
    assert {*expected, "bias: Any", "calls: builtins.int | Any"} <= {*lines}
    assert "Prose" not in "".join(lines)


def test_only_public_signatures_cause_imports(tmp_path):
    user = """
        from torch.heavy import Graph
        from torch.light import Size
        def shape() -> Size: return Size()
        def _trace(size: Size) -> list[Graph]: return []
    """
    stubs = describe(tmp_path, heavy="class Graph: ...", light="class Size: ...", user=user)
    lines = lines_of(stubs, "torch.user")
    assert {
        "def shape() -> Size: ...",
        "def _trace(size: Size) -> list[Any]: ...",
        "Graph: Any",
    } <= {*lines}
    assert "torch.heavy" not in "".join(lines)


def test_a_newer_release_adds_names_and_optional_parameters(tmp_path):
    older = "class A:\n def f(self, x): ...\ndef g(x): ...\ndef removed(): ..."
    newer = "class A:\n def f(self, x, y=1): ...\n def h(self): ...\ndef g(x, required): ..."
    stubs = describe(tmp_path / "older", ops=older)
    added = releases.additions(stubs, describe(tmp_path / "newer", ops=newer))
    releases.apply(stubs, releases.load(releases.dump(added)))
    signatures = [line for line in lines_of(stubs, "torch.ops") if line.startswith("def")]
    expected = ["f(self, x, y=1)", "h(self)", "g(x)", "removed()"]
    assert signatures == [f"def {signature}: ..." for signature in expected]
