"""Regenerates the stubs that the wheel ships, from the installed torch."""

import argparse
import gc
from pathlib import Path

from typedtorch.stub_generator import shipped
from typedtorch.stub_generator.pipeline import describe_torch
from typedtorch.stub_generator.printing import write


def main() -> None:
    parser = argparse.ArgumentParser("python -m typedtorch.stub_generator", description=__doc__)
    parser.add_argument(
        "--add-release",
        type=Path,
        metavar="PYTHON",
        help="first record what the newer torch of this interpreter adds",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=shipped.REPOSITORY,
        help="write under this folder instead of the repository",
    )
    options = parser.parse_args()
    # Millions of syntax nodes live to the end, and collecting would double the time.
    gc.disable()
    stubs = describe_torch()
    if options.add_release:
        shipped.record_release(stubs, options.add_release.absolute())
    shipped.apply_newer_releases(stubs)
    for folder, files in shipped.shipped_files(stubs).items():
        write(files, options.output / folder)


if __name__ == "__main__":
    main()
