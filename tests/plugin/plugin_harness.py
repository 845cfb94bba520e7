"""Runs mypy with the plugin, and compares what it says with what the same code does."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass

import torch

from typedtorch.dtypes import FAMILIES, MARKERS

CONFIG = "[mypy]\nplugins = typedtorch.mypy_plugin\n"
MESSAGE = re.compile(r"(?P<file>[^:]+):(?P<line>\d+): (?P<kind>error|note): (?P<text>.*)")


@dataclass(frozen=True)
class Message:
    file: str
    line: int
    kind: str
    text: str

    @property
    def code(self):
        return self.text.rpartition("  [")[2].rstrip("]")


def run_tool(folder, *arguments, tool="mypy"):
    return subprocess.run(
        [sys.executable, "-m", tool, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "TYPEDTORCH_DEBUG": "1"},
        capture_output=True,
        text=True,
        check=False,
    )


def messages_of(finished):
    assert finished.returncode in (0, 1), finished.stdout + finished.stderr
    found = filter(None, map(MESSAGE.fullmatch, finished.stdout.splitlines()))
    return [
        Message(os.path.basename(m["file"]), int(m["line"]), m["kind"], m["text"]) for m in found
    ]


def errors_of(finished):
    return sorted((m.file, m.line, m.code) for m in messages_of(finished) if m.kind == "error")


def revealed_tensors(text):
    """The (dtypes, rank) of each member of a revealed type; None stands for unknown."""
    members = re.findall(r"(?:Tensor|Parameter)\[(.+?), (Any|tuple\[.*?\])\]", text)
    if not members or re.search(r'\] \| Any"|"Any', text):
        return [(None, None)]
    return [(_dtypes(dtype), _rank(shape)) for dtype, shape in members]


def _dtypes(text):
    by_marker = {marker: {name} for name, marker in MARKERS.items()} | FAMILIES
    names = [part.rpartition(".")[2] for part in text.split(" | ")]
    if names[0].startswith("Some"):
        names = [names[0].removeprefix("Some")]
    return set().union(*(by_marker[n] for n in names)) if set(names) <= set(by_marker) else None


def _rank(text):
    return None if text == "Any" or "..." in text else text.count("int")


def describe(tensor):
    assert isinstance(tensor, torch.Tensor)
    return str(tensor.dtype).removeprefix("torch."), tensor.dim()
