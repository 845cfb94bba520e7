"""Regenerates the stubs that the wheel ships, from the installed torch."""

import argparse
from pathlib import Path

from typedtorch.stub_generator import shipped
from typedtorch.stub_generator.pipeline import describe_torch, paused_collector
from typedtorch.stub_generator.printing import write


@paused_collector()
def main() -> None:
    parser = argparse.ArgumentParser("python -m typedtorch.stub_generator", description=__doc__)
    parser.add_argument(
        "--add-release",
        type=Path,
        metavar="PYTHON",
        help="record what this interpreter's newer torch adds, and list its ops without a rule",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=shipped.REPOSITORY,
        help="write under this folder instead of the repository",
    )
    options = parser.parse_args()
    stubs = describe_torch()
    if options.add_release:
        shipped.record_release(stubs, options.add_release.absolute())
    shipped.apply_newer_releases(stubs)
    for folder, files in shipped.shipped_files(stubs).items():
        write(files, options.output / folder)
    if options.add_release:
        shipped.list_names_needing_rules(options.add_release.absolute())


if __name__ == "__main__":
    main()
