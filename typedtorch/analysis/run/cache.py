"""Keeps each file's result for as long as all that it was made from has the same content."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from typedtorch.analysis.run.inputs import (
    ANY_FILE,
    CONTENT,
    Inputs,
    RecordingProject,
    digest,
    merge,
)
from typedtorch.analysis.run.results import Result, from_json, to_json
from typedtorch.analysis.run.store import Store


class Cache:
    def __init__(self, folder: str, project: RecordingProject) -> None:
        facts = (
            os.getcwd(),
            project.settings,
            project.torch_version,
            project.ambience,
        )
        self._project = project
        self._store = Store(os.path.join(folder, f"{digest(ascii(facts).encode())}.json"))
        stored: Sequence[Any] = self._store.load() or ({}, {})
        # Each file's dependencies are a set of bits, numbered by their order in `_inputs`.
        self._inputs: Inputs = stored[0]
        self._entries = {file: (int(bits, 16), data) for file, (bits, data) in stored[1].items()}
        self._verified: set[str] = set()

    def get(self, files: Iterable[str]) -> dict[str, Result]:
        """The results that are still true."""
        files = [file for file in files if file in self._entries]
        needed = 0
        for file in files:
            needed |= self._entries[file][0]
        self._verify(file for index, file in enumerate(self._inputs) if needed >> index & 1)
        return {file: from_json(self._entries[file][1]) for file in files if file in self._entries}

    def files_read(self) -> list[str]:
        """The files whose content has been compared with that in the cache."""
        return [file for file in self._verified if CONTENT in self._inputs.get(file, ())]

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
        self._store.save([self._inputs, entries])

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
