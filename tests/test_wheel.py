"""Builds the wheel, installs it into a new environment, and uses it away from the checkout."""

import importlib.metadata
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]

BUGS = {
    "returns_indices.py": """\
from typedtorch import Float, Tensor, multinomial

def pick(p: Tensor[Float]) -> Tensor[Float]:
    return multinomial(p, 2)
""",
    "integer_weights.py": """\
import typedtorch as torch

counts = torch.tensor([1, 2, 3])
print(torch.multinomial(counts, 2))
""",
    "mean_of_indices.py": """\
import torch

def average(p):
    return torch.multinomial(p, 2).mean()
""",
}
REPAIRED = """\
import torch
import typedtorch
from typedtorch import Float, Int64, Tensor, multinomial

def pick(p: Tensor[Float]) -> Tensor[Int64]:
    return multinomial(p, 2)

def average(p):
    return torch.multinomial(p, 2).float().mean()

weights = typedtorch.tensor([1, 0, 3]).float()
assert sorted(typedtorch.multinomial(weights, 2).tolist()) == [0, 2]
assert pick(weights).dtype == torch.int64
assert average(weights) == 1
print(typedtorch.__file__)
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", dist, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    (wheel,) = dist.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def environment(tmp_path_factory, wheel):
    root = tmp_path_factory.mktemp("environment")
    venv.create(root, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", root / "bin" / "python")
    installed = run(*pip, "install", "--no-index", "--no-deps", wheel, cwd=root)
    assert installed.returncode == 0, installed.stderr
    # Borrows torch and mypy. Python skips the .pth files there, so the checkout stays out of sight.
    (site_packages,) = root.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return root


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for name, source in (BUGS | {"repaired.py": REPAIRED}).items():
        (project / name).write_text(source)
    return project


def test_wheel_holds_the_package_and_every_stub(wheel):
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = {
        path.relative_to(base).as_posix()
        for base, pattern in [(ROOT, "typedtorch/**/*"), (ROOT / "stubs", "**/*")]
        for path in base.glob(pattern)
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert shipped == sources
    assert {"typedtorch/py.typed", "torch-stubs/py.typed", "typedtorch-stubs/py.typed"} <= shipped


def test_installing_replaces_neither_torch_nor_mypy(wheel):
    (distribution,) = importlib.metadata.distributions(path=[str(wheel)])
    requirements = map(Requirement, distribution.requires)
    installed = {r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})}
    assert installed and not installed & {"torch", "mypy"}


def test_writing_stubs_without_torch_gets_one_line(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from typedtorch.cli import main; main()"
    result = run(sys.executable, "-c", program, "stubs", cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert "torch is not installed" in line


def test_bugs_are_reported_and_their_repairs_pass(environment, project):
    command = (environment / "bin" / "typedtorch", "check")
    result = run(*command, *BUGS, cwd=project)
    assert result.returncode == 1, result.stderr
    assert sorted(re.findall(r"^(\S+): error: .*\[(\S+)\]$", result.stdout, re.MULTILINE)) == [
        ("integer_weights.py:4", "torch-dtype"),
        ("mean_of_indices.py:4", "torch-dtype"),
        ("returns_indices.py:4", "return-value"),
    ]
    result = run(*command, "--all", "repaired.py", cwd=project)
    assert (result.returncode, result.stdout) == (0, "Success: no issues found in 1 source file\n")


def test_repairs_run(environment, project):
    result = run(environment / "bin" / "python", "repaired.py", cwd=project)
    assert result.returncode == 0, result.stderr
    assert Path(result.stdout.strip()).is_relative_to(environment)
