"""Runs Pyrefly with its shape-aware torch stubs on some folders, and prints errors as mypy does."""

import argparse
import json
import os
import subprocess
import sys
from typing import Final

from ..workspace import Library, Workspace

# They are released together.
_VERSION: Final = "1.4.0"
_PARTS: Final = ("pyrefly-torch-stubs", "pyrefly-shape-extensions", "pyrefly")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    Workspace.add_option(parser)
    parser.add_argument("folders", nargs="+")
    args = parser.parse_args()
    *stubs, program = (args.cache.installed(Library(name, _VERSION)) for name in _PARTS)
    installed = [*stubs, *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    command = [
        *(program / "bin" / "pyrefly", "check", "--output-format=json", "--preset=default"),
        f"--python-interpreter-path={args.cache.python(with_stubs=False)}",
        *(f"--search-path={folder}" for folder in (".", *installed) if folder),
        *args.folders,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        print(done.stderr, file=sys.stderr)
        return 2
    errors = [each for each in json.loads(done.stdout)["errors"] if each["severity"] == "error"]
    for error in errors:
        place = f"{os.path.relpath(error['path'])}:{error['line']}"
        print(f"{place}: error: {error['description'].splitlines()[0]}  [{error['name']}]")
    return bool(errors)


if __name__ == "__main__":
    sys.exit(main())
