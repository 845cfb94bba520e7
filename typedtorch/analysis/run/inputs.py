"""Records what an analysis asked of the disk, so that the same questions can be asked again."""

import json
from functools import lru_cache
from hashlib import sha256
from typing import Final, TypeAlias

from typedtorch.analysis.project.ambience import Ambience
from typedtorch.analysis.project.modules import Location
from typedtorch.analysis.project.project import Project
from typedtorch.analysis.project.sources import Unreadable, read_bytes

# For each file, the digest of the answer to each question about it.
Inputs: TypeAlias = dict[str, dict[str, str]]

CONTENT: Final = "content"
# Stands in for a file where a question comes from none in particular.
ANY_FILE: Final = ""
# The answer to a question that got two different ones. It is never current.
_UNSTABLE: Final = "?"


def digest(data: bytes | None) -> str:
    return "" if data is None else sha256(data).hexdigest()[:20]


def merge(inputs: Inputs, more: Inputs) -> None:
    for file, answers in more.items():
        known = inputs.setdefault(file, {})
        for question, answer in answers.items():
            if known.setdefault(question, answer) != answer:
                known[question] = _UNSTABLE


class RecordingProject(Project):
    """A project that remembers its answers while `recorded` is set."""

    recorded: Inputs | None = None

    def find(self, name: str, importer: str) -> Location | None:
        return self._record(importer, f"find {name}", super().find(name, importer))

    def find_relative(self, importer: str, level: int) -> Location | None:
        return self._record(importer, f"relative {level}", super().find_relative(importer, level))

    def find_submodule(self, parent: Location, name: str) -> Location | None:
        found = super().find_submodule(parent, name)
        if self.recorded is None:
            return found
        return self._record(ANY_FILE, f"submodule {json.dumps([name, *parent])}", found)

    def is_in_package(self, file: str) -> bool:
        answer = super().is_in_package(file)
        self._note(file, "package", answer)
        return answer

    def ambience_around(self, file: str) -> Ambience:
        answer = super().ambience_around(file)
        self._note(file, "ambience", answer)
        return answer

    def find_settings(self, path: str, script: str) -> str | None:
        answer = super().find_settings(path, script)
        self._note(script, f"settings {path}", answer)
        return answer

    def find_instructions(self, script: str) -> tuple[str, ...]:
        answer = super().find_instructions(script)
        self._note(script, "instructions", answer)
        return answer

    def imports_of(self, file: str) -> set[str]:
        """The project's modules that its statements name, without the packages above them."""
        chains = (list(self._follow(imported, file)) for imported in self._scan(file).imports)
        return {named for chain in chains if chain and (named := chain[-1].file)}

    def record_read(self, file: str, data: bytes | None) -> None:
        if self.recorded is not None:
            merge(self.recorded, {file: {CONTENT: digest(data)}})

    def answer(self, file: str, question: str) -> str:
        """The digest of today's answer."""
        kind, _, argument = question.partition(" ")
        if kind == CONTENT:
            try:
                return digest(read_bytes(file))
            except Unreadable:
                return digest(None)
        if kind == "find":
            return _digest_of(super().find(argument, file))
        if kind == "ambience":
            return _digest_of(super().ambience_around(file))
        if kind == "settings":
            return _digest_of(super().find_settings(argument, file))
        if kind == "instructions":
            return _digest_of(super().find_instructions(file))
        if kind == "relative":
            return _digest_of(super().find_relative(file, int(argument)))
        if kind == "submodule":
            name, *parent = json.loads(argument)
            return _digest_of(super().find_submodule(Location(*parent), name))
        return _digest_of(super().is_in_package(file))

    def _record(self, file: str, question: str, found: Location | None) -> Location | None:
        self._note(file, question, found)
        return found

    def _note(self, file: str, question: str, answer: object) -> None:
        if self.recorded is not None and question not in self.recorded.setdefault(file, {}):
            self.recorded[file][question] = _digest_of(answer)


@lru_cache(maxsize=1 << 12, typed=True)
def _digest_of(answer: object) -> str:
    return "" if answer is None else digest(ascii(answer).encode())
