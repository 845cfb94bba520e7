"""Keeps each file's result for as long as all that it was made from stays the same.

Timestamps are never trusted. A project's cache is one JSON file with a checksum, replaced in one
step, so whatever a run finds there is whole and was true when it was written.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Final

from typedtorch.analysis.run.inputs import (
    ANY_FILE,
    CONTENT,
    Inputs,
    RecordingProject,
    digest,
    merge,
)
from typedtorch.analysis.run.results import Result, from_json, to_json

_PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_CODE_FOLDERS: Final = ("analysis", "rules")


class Cache:
    def __init__(self, folder: str, project: RecordingProject) -> None:
        facts = (
            os.getcwd(),
            project.settings,
            project.torch_version,
            project.ambience,
        )
        self._project = project
        self._path = os.path.join(folder, f"{digest(ascii(facts).encode())}.json")
        self._version = _code_version()
        # Each file's dependencies are a set of bits, numbered by their order in `_inputs`.
        self._inputs, entries = self._load()
        self._entries = {file: (int(bits, 16), data) for file, (bits, data) in entries.items()}
        self._verified: set[str] = set()

    def get(self, files: Iterable[str]) -> dict[str, Result]:
        """The results that are still true."""
        files = [file for file in files if file in self._entries]
        needed = 0
        for file in files:
            needed |= self._entries[file][0]
        self._verify(file for index, file in enumerate(self._inputs) if needed >> index & 1)
        return {file: from_json(self._entries[file][1]) for file in files if file in self._entries}

    def save(self, results: dict[str, Result], inputs: Inputs) -> None:
        inputs = {ANY_FILE: {}, **inputs}
        self._verify(inputs)
        merge(self._inputs, inputs)
        bits = {file: 1 << index for index, file in enumerate(self._inputs)}
        for file, result in results.items():
            dependencies = {file, *result.report.dependencies}
            is_recorded = all(CONTENT in inputs.get(each, ()) for each in dependencies)
            # A fault may come from the machine, such as a lack of memory.
            if is_recorded and not result.report.faults:
                mask = sum(bits[each] for each in dependencies) | bits[ANY_FILE]
                self._entries[file] = mask, to_json(result)
        entries = {file: (f"{mask:x}", data) for file, (mask, data) in self._entries.items()}
        self._write(json.dumps([self._inputs, entries], separators=(",", ":")).encode())

    def _verify(self, files: Iterable[str]) -> None:
        """Drops all that rests on any of these files, if an answer about it has changed."""
        unverified = set(files) - self._verified
        self._verified |= unverified
        changed = 0
        for index, (file, answers) in enumerate(self._inputs.items()):
            if file in unverified and any(
                self._project.answer(file, question) != answer
                for question, answer in answers.items()
            ):
                changed |= 1 << index
                answers.clear()
        if changed:
            self._entries = {
                file: entry for file, entry in self._entries.items() if not entry[0] & changed
            }

    def _load(self) -> tuple[Inputs, dict[str, Any]]:
        with suppress(OSError), open(self._path, "rb") as file:
            header, body = file.readline(), file.read()
            if header == self._header(body):
                inputs, entries = json.loads(body)
                return inputs, entries
        return {}, {}

    def _write(self, body: bytes) -> None:
        """A cache that cannot be written only makes the next run slower."""
        folder = os.path.dirname(self._path)
        draft = f"{self._path}.{os.getpid()}.tmp"
        try:
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
                with open(os.path.join(folder, ".gitignore"), "w") as gitignore:
                    gitignore.write("*\n")
            with open(draft, "wb") as file:
                file.write(self._header(body) + body)
            os.replace(draft, self._path)
        except OSError:
            with suppress(OSError):
                os.remove(draft)

    def _header(self, body: bytes) -> bytes:
        return f"{self._version} {digest(body)}\n".encode()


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
