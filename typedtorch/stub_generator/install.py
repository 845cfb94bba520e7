"""`typedtorch stubs`: stubs for the user's own torch, with its docstrings."""

import sys
from pathlib import Path

from typedtorch.deferred import deferred_modules
from typedtorch.stub_generator.pipeline import describe_torch, print_stubs, torch_version
from typedtorch.stub_generator.printing import ForeignFileError, write
from typedtorch.stub_generator.selection import prune
from typedtorch.versions import TESTED_TORCH, release_of


class StubsError(Exception):
    """The stubs could not be written. The message is one line."""


def write_user_stubs(folder: Path = Path("typings")) -> Path:
    """Write the package `torch` into `folder`, and return its path."""
    version = torch_version()
    is_tested = release_of(version) in TESTED_TORCH
    if not is_tested:
        print(
            f"typedtorch: torch {version} is untested, so its stubs may be less exact",
            file=sys.stderr,
        )
    try:
        stubs = describe_torch(docstrings=True)
        files = print_stubs(stubs, prune(stubs), set(deferred_modules()))
    except Exception as error:
        if is_tested:
            raise
        raise StubsError(f"cannot read torch {version}, which is untested: {error!r}") from error
    package = folder / "torch"
    try:
        write(files, package)
    except ForeignFileError as error:
        raise StubsError(f"{error}; move it away or name another folder") from error
    except OSError as error:
        raise StubsError(f"cannot write to {package}: {error}") from error
    return package
