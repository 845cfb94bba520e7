"""What is installed: the release of torch, and the plugin's own code."""

import sys
import zlib
from pathlib import Path

from mypy.modulefinder import get_search_dirs
from mypy.options import Options

from typedtorch.rules.values import State
from typedtorch.versions import release_of, untested_torch_note


def torch_release(options: Options) -> tuple[int, int]:
    """The torch of the environment being checked. An untested one gets a line on stderr."""
    paths, site_packages = get_search_dirs(options.python_executable)
    for folder in (*paths, *site_packages):
        for metadata in Path(folder).glob("torch-[0-9]*.[0-9]*.dist-info"):
            version = metadata.stem.removeprefix("torch-")
            if note := untested_torch_note(version):
                print(f"typedtorch: {note}", file=sys.stderr)
            major, minor = release_of(version).split(".")
            return int(major), int(minor)
    return State().torch_version


def fingerprint() -> int:
    """Changes with the plugin's code, so that mypy's cache does not outlive an upgrade."""
    package = Path(__file__).parent.parent
    checksum = 0
    for folder in ("rules", "mypy_plugin"):
        for path in sorted((package / folder).rglob("*.py")):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum
