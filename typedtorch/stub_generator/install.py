"""`typedtorch stubs`: stubs for the user's own torch, with its docstrings."""

import importlib.util
import sys
from pathlib import Path
from typing import Final

from typedtorch.deferred import deferred_modules
from typedtorch.stub_generator.pipeline import (
    describe_torch,
    paused_collector,
    print_stubs,
    torch_version,
)
from typedtorch.stub_generator.printing import Files, ForeignFileError, check_writable, write
from typedtorch.stub_generator.selection import prune
from typedtorch.versions import TESTED_TORCH, release_of

# To win over the stubs that typedtorch installs, mypy needs the first name and pyright the second.
_PACKAGES: Final = ("torch", "torch-stubs")


class StubsError(Exception):
    """The stubs could not be written. The message is one line."""


@paused_collector()
def _generate() -> Files:
    stubs = describe_torch(docstrings=True)
    return print_stubs(stubs, prune(stubs), set(deferred_modules()))


def _generate_for_untested(version: str) -> Files:
    try:
        files = _generate()
    except Exception as error:
        raise StubsError(f"cannot read torch {version}, which is untested: {error!r}") from error
    print(f"torch {version} is untested, so its stubs may be less exact", file=sys.stderr)
    return files


def write_user_stubs(folder: Path = Path("typings")) -> list[Path]:
    """Write the stubs into `folder`, and return the paths of their packages."""
    if importlib.util.find_spec("torch") is None:
        raise StubsError("torch is not installed, and the stubs are written from it")
    packages = [folder / name for name in _PACKAGES]
    try:
        for package in packages:
            check_writable(package)
        version = torch_version()
        is_tested = release_of(version) in TESTED_TORCH
        files = _generate() if is_tested else _generate_for_untested(version)
        for package in packages:
            write(files, package)
    except ForeignFileError as error:
        raise StubsError(f"{error}; move it away or name another folder") from error
    except OSError as error:
        raise StubsError(f"cannot write to {folder}: {error}") from error
    return packages
