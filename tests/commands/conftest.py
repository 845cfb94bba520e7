import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from typedtorch.cli import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    def places(self, severity="error"):
        """`file:line` of each message."""
        parts = (line.partition(f": {severity}: ") for line in self.out.splitlines())
        return [place.replace(os.sep, "/") for place, found, _ in parts if found]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a new repository, which is the working folder."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MYPY_CACHE_DIR", raising=False)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def run(write, capsys):
    """Runs a command in this process."""

    def run(*words):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture
def spawn(write):
    """Runs a command in a new process."""

    def spawn(*words, flags=()):
        command = [sys.executable, *flags, "-m", "typedtorch", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        return Finished(done.returncode, done.stdout, done.stderr)

    return spawn
