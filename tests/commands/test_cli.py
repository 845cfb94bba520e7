import os
import sys
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from typedtorch.cli import main
from typedtorch.stub_generator import install


def test_version(capsys):
    assert main(["--version"]) == 0
    names = ("typedtorch", "torch", "mypy")
    assert capsys.readouterr().out == "".join(f"{name} {version(name)}\n" for name in names)


@pytest.mark.parametrize(
    "args", [[], ["chekc"], ["stubs", "--strict"], ["show", "--all"], ["check", "-n", "two"]]
)
def test_usage_errors(capsys, args):
    with pytest.raises(SystemExit) as raised:
        main(args)
    assert raised.value.code == 2
    assert "usage: typedtorch" in capsys.readouterr().err


@pytest.mark.parametrize(("args", "folder"), [([], "typings"), (["elsewhere"], "elsewhere")])
def test_stubs_says_where_it_wrote(monkeypatch, capsys, args, folder):
    # Writing them for real takes long, and tests/stubs does it.
    monkeypatch.setattr(install, "write_user_stubs", lambda folder: [folder / "torch"])
    assert main(["stubs", *args]) == 0
    assert capsys.readouterr().out == f"Wrote {os.path.join(folder, 'torch')}\n"


def test_stubs_failure_is_one_line(monkeypatch, capsys):
    def refuse(folder):
        raise install.StubsError(f"cannot write to {folder}")

    monkeypatch.setattr(install, "write_user_stubs", refuse)
    assert main(["stubs"]) == 2
    assert capsys.readouterr().err == "typedtorch stubs: error: cannot write to typings\n"


@pytest.mark.parametrize(
    ("module", "cause"), [(None, "not installed"), (SimpleNamespace(__version__="1.8.0"), "1.8.0")]
)
def test_all_says_which_mypy_it_needs(monkeypatch, capsys, module, cause):
    monkeypatch.setitem(sys.modules, "mypy.version", module)
    assert main(["check", "--all", "."]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "--all needs mypy" in line and cause in line
