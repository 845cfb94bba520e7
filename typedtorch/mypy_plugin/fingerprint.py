"""Identifies the plugin's code, so that mypy's cache does not outlive an upgrade."""

import zlib
from pathlib import Path


def fingerprint() -> int:
    package = Path(__file__).parent.parent
    checksum = 0
    for folder in ("rules", "mypy_plugin"):
        for path in sorted((package / folder).rglob("*.py")):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum
