"""Runs the checker that is being measured, and reads what it says."""

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, NamedTuple, TypeAlias, TypedDict

from .sources import Files, write_files

_MESSAGE: Final = re.compile(
    r"^(?P<copy>\w+)/(?P<site>\S+?:\d+)(?::\d+)*: (?P<severity>error|note): "
    r"(?P<text>.*?(?: \[(?P<code>[\w-]+)\])?)$",
    re.MULTILINE,
)


class CheckerStopped(Exception):
    pass


class MessageKey(NamedTuple):
    """What makes a message the same one in two copies of a program."""

    site: str
    severity: str
    subject: str  # the error code, or else the text


Messages: TypeAlias = dict[MessageKey, str]


class Claim(TypedDict):
    """One line of `show --output json`."""

    dtypes: list[str] | None
    shape: list[int | str | None] | None
    device: str | None


@dataclass(frozen=True)
class Checker:
    command: Sequence[str]
    mypy_cache: Path
    dependencies: Sequence[Path] = ()  # it sees these as installed packages, as it would for a user

    def check(self, copies: dict[str, Files], folder: Path) -> dict[str, Messages]:
        """Checks all copies of a program in one run."""
        files: Files = {}
        for copy, own_files in copies.items():
            files |= _as_package(own_files, copy)
        write_files(folder, files)
        messages: defaultdict[str, Messages] = defaultdict(dict)
        for found in _MESSAGE.finditer(self._run([*self.command, *copies], folder)):
            copy, site, severity, text, code = found.groups()
            key = MessageKey(site, severity, code or re.sub(rf"\b{copy}[./]\b", "", text))
            messages[copy][key] = f"{site}: {severity}: {text}"
        return messages

    def show(self, files: Files, folder: Path) -> dict[str, list[Claim]] | None:
        """The claims by "file:line:name", or None if the command has no `check` to replace."""
        if "check" not in self.command:
            return None
        write_files(folder, files)
        at = self.command.index("check")
        command = [*self.command[:at], "show", "--output", "json", *self.command[at + 1 :], "."]
        claims: defaultdict[str, list[Claim]] = defaultdict(list)
        for line in self._run(command, folder).splitlines():
            if line.startswith("{"):
                claim = json.loads(line)
                file = os.path.relpath(folder / claim["file"], folder)
                claims[f"{file}:{claim['line']}:{claim['name']}"].append(claim)
        return claims

    def _run(self, command: Sequence[str], folder: Path) -> str:
        import_path = [*map(str, self.dependencies), os.environ.get("PYTHONPATH")]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            "MYPY_CACHE_DIR": str(self.mypy_cache),
        }
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            output = (done.stdout + done.stderr).strip()[-600:]
            raise CheckerStopped(f"the checker stopped with status {done.returncode}: {output}")
        return done.stdout


def _as_package(files: Files, package: str) -> Files:
    """Makes a program import itself through `package`, so that its copies do not mix."""
    own = "|".join({re.split("[/.]", file)[0] for file in files})
    named_import = re.compile(rf"(?m)^([ \t]*(?:from|import(?= \S+ as )) )(?=(?:{own})\b)".encode())
    plain_import = re.compile(rf"(?m)^([ \t]*)import (({own})\b[\w.]*)".encode())

    def redirect(source: bytes) -> bytes:
        source = named_import.sub(rf"\1{package}.".encode(), source)
        return plain_import.sub(
            rf"\1import {package}.\2; from {package} import \3".encode(), source
        )

    files = {"__init__.py": b""} | files
    return {f"{package}/{file}": redirect(source) for file, source in files.items()}
