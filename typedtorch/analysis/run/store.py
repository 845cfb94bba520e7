"""One JSON file with a checksum, replaced in one step.

Whatever a run finds there is whole, and was written by the same code as its own.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final

from typedtorch.analysis.run.inputs import digest

_PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_CODE_FOLDERS: Final = ("analysis", "rules")


class Store:
    def __init__(self, path: str) -> None:
        self._path = path
        self._version = _code_version()

    def load(self) -> Any:
        """None if the file is missing, damaged or outdated."""
        with suppress(OSError), open(self._path, "rb") as file:
            header, body = file.readline(), file.read()
            if header == self._header(body):
                return json.loads(body)
        return None

    def save(self, data: object) -> None:
        """A file that cannot be written only makes the next run slower."""
        body = json.dumps(data, separators=(",", ":")).encode()
        draft = f"{self._path}.{os.getpid()}.tmp"
        try:
            make_folder(os.path.dirname(self._path))
            with open(draft, "wb") as file:
                file.write(self._header(body) + body)
            os.replace(draft, self._path)
        except OSError:
            with suppress(OSError):
                os.remove(draft)

    def _header(self, body: bytes) -> bytes:
        return f"{self._version} {digest(body)}\n".encode()


def make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, ".gitignore"), "w") as gitignore:
            gitignore.write("*\n")


def _code_version() -> str:
    parts = [sys.version.encode()]
    for path in sorted(_code_files()):
        with open(path, "rb") as file:
            parts.append(file.read())
    return digest(b"\0".join(parts))


def _code_files() -> Iterator[str]:
    for folder, inner, names in os.walk(_PACKAGE):
        is_top = folder == _PACKAGE
        inner[:] = _CODE_FOLDERS if is_top else [name for name in inner if name != "__pycache__"]
        yield from (os.path.join(folder, name) for name in names if name.endswith(".py"))
