import os
from importlib.metadata import version

import pytest

from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings

FLOATS = {"float32", "float64", "float16", "bfloat16"}


def project_of(*files, settings=None, search_path=()):
    return Project(map(os.path.abspath, files), settings or Settings(), search_path)


def resolve(name, importer, **options):
    found = project_of(importer, **options).find(name, os.path.abspath(importer))
    return found and os.path.relpath(found.file or found.folder).replace(os.sep, "/")


@pytest.mark.parametrize(
    ("files", "name", "expected"),
    [
        ("run-1/train.py run-1/model.py run-2/model.py model.py", "model", "run-1/model.py"),
        ("tools/deep/train.py model.py", "model", "model.py"),
        ("tests/test_it.py src/net/__init__.py", "net", "src/net/__init__.py"),
        ("code/net/a/b.py code/net/__init__.py", "net", "code/net/__init__.py"),
        ("train.py models/frameworks/vision/net.py", "models", "models"),
        ("train.py data/images.csv", "data", None),
        ("a/train.py a/model/notes.py model.py", "model", "model.py"),
        ("train.py model.py model/__init__.py", "model", "model/__init__.py"),
        ("net/a.py net/__init__.py net/utils.py utils.py", "utils", "utils.py"),
        ("net/a.py net/__init__.py net/utils.py", "utils", "net/utils.py"),
        ("train.py torch.py", "torch", None),
        ("train.py numpy/__init__.py", "numpy", None),
        ("utils/run.py utils/types.py", "types", "utils/types.py"),
        ("train.py utils/types.py", "types", None),
        ("net/a.py net/__init__.py net/types.py", "types", None),
        ("random.py", "random", None),
        ("train.py os.py", "os", None),
        ("train.py code/x.py", "code", None),
        ("train.py __init__.py model.py", "model", "model.py"),
        ("wandb.py", "wandb", None),
    ],
)
def test_finds_what_python_would_import(write, files, name, expected):
    write(dict.fromkeys(files.split(), ""))
    assert resolve(name, files.split()[0]) == expected


def test_an_imported_folder_does_not_hide_the_standard_library(write):
    write({"train.py": "from utils import misc", "utils/misc.py": "", "utils/random.py": ""})
    assert resolve("random", "utils/misc.py") is None


@pytest.mark.parametrize(
    "edit",
    [
        "sys.path.append('../third/party')",
        "sys.path.insert(0, 'third/party')",
        "sys.path += ['third/party']",
        "sys.path = ['third/party'] + sys.path",
        "import sys; sys.path.append(os.path.join(os.path.dirname(__file__), '..', 'third/party'))",
        "sys.path.insert(\n  0,\n  str(Path(__file__).resolve().parents[1] / 'third/party'),\n)",
        "ROOT = dirname(dirname(abspath(__file__)))\nif x: sys.path.append(ROOT + '/third/party')",
        "HERE: Path = Path(__file__).parent\nsys.path.extend([f'{HERE.parent}/third/party'])",
        "def add(path):\n  sys.path.insert(0, path)\nlib = join(pardir_, 1)\nadd('third/party')",
    ],
)
def test_reads_edits_of_sys_path(write, edit):
    write({"tools/train.py": edit + "\n", "third/party/model.py": ""})
    assert resolve("model", "tools/train.py") == "third/party/model.py"


def test_an_edit_in_another_file_and_mypy_path_count(write):
    write({"a.py": "", "conftest.py": "sys.path.append('x')", "x/one.py": "", "y/two.py": ""})
    assert resolve("one", "a.py") == "x/one.py"
    assert resolve("two", "a.py") is None
    assert resolve("two", "a.py", search_path=["y"]) == "y/two.py"


def test_installed_packages_come_last(write):
    write({"train.py": "", "a/train.py": "", "a/pytest.py": ""})
    project = project_of("train.py", "a/train.py")
    installed = project.find("pytest", os.path.abspath("train.py"))
    assert (installed.file, installed.is_installed) == (pytest.__file__, True)
    assert project.find("_pytest", installed.file).is_installed
    assert not project.find("pytest", os.path.abspath("a/train.py")).is_installed
    assert ".".join(map(str, project.torch_version)) == version("torch").rsplit(".", 1)[0]


def test_a_checked_package_is_not_installed_though_its_neighbours_are(write):
    site = "env/lib/site-packages"
    write({f"{site}/net/__init__.py": "", f"{site}/net/a.py": "", f"{site}/other.py": ""})
    file = os.path.abspath(f"{site}/net/a.py")
    project = project_of(file)
    assert [project.find(name, file).is_installed for name in ("net", "other")] == [False, True]
    assert project.is_in_package(file)


def test_relative_imports(write):
    write({"net/__init__.py": "", "net/layers/a.py": "", "net/util.py": ""})
    file = os.path.abspath("net/layers/a.py")
    project = project_of(file)
    assert project.find_relative(file, 1) == (None, os.path.dirname(file), False)
    package = project.find_relative(file, 2)
    assert project.find_submodule(package, "util").file == os.path.abspath("net/util.py")
    assert project.find_submodule(package, "missing") is None
    assert project.find_relative(file, 99) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("with torch.autocast('cuda'): pass", True),
        ("from torch.cuda.amp import GradScaler, autocast as mixed", True),
        ("import os, pytorch_lightning as pl", True),
        ("from transformers import (\n  AutoModel,\n  Trainer,\n)", True),
        ("from transformers import AutoModel", False),
        ("# with autocast(): pass\n'No autocast is used, and we import accelerate later'", False),
    ],
)
def test_autocast_in_a_file_that_is_not_checked(write, text, expected):
    write({"models/net.py": "", "train.py": text})
    assert project_of("models/net.py").ambience.may_autocast is expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("torch.set_default_dtype(torch.double)", {"float32", "float64"}),
        ("torch.set_default_tensor_type('torch.cuda.HalfTensor')", {"float32", "float16"}),
        ("torch.set_default_tensor_type(torch.cuda.FloatTensor)", {"float32"}),
        ("torch.set_default_dtype(torch.half if fast else torch.float)", FLOATS),
        ("torch.set_default_dtype(getattr(torch, name))", FLOATS),
        ("# torch.set_default_dtype(dtype)", {"float32"}),
    ],
)
def test_default_dtypes(write, call, expected):
    write({"a.py": "", "other.py": call})
    beside = project_of("a.py")
    assert tuple(map(set, beside.ambience[1:3])) == (expected, {"float32"})
    assert beside.ambience_around(beside.files[0]).default_dtypes == ("float32",)
    write({"a.py": "from lib.core import x", "other.py": "", "lib/core.py": "from . import setup"})
    write({"lib/setup.py": call})
    assert set(project_of("a.py").ambience.imported_default_dtypes) == expected
