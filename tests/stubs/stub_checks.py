"""Runs checkers on source text, away from the repository so that they see what users see."""

import re
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
TORCH_STUBS = REPOSITORY / "stubs" / "torch-stubs"
EDITOR_COMMANDS = {
    "basedpyright": ["--pythonpath", sys.executable],
    "pyrefly": ["check", "--python-interpreter-path", sys.executable, "--output-format=min-text"],
    "ty": ["check", "--python", sys.executable, "--output-format=concise"],
}

_ERROR = re.compile(r"^(\S+):(\d+): error: .*\[([\w-]+)\]$", re.MULTILINE)
_REVEALED = re.compile(r'^\S+:(\d+): note: Revealed type is "(.*)"$', re.MULTILINE)


def run(folder, *arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def errors(output):
    return [(file, int(line), code) for file, line, code in _ERROR.findall(output)]


def _marked(source, mark):
    lines = enumerate(source.splitlines(), start=1)
    return {at: line.partition(mark)[2] for at, line in lines if mark in line}


def assert_checks_as_marked(folder, name, source, *flags):
    """Lines end in `# error: CODE` or `# shows: PART OF THE REVEALED TYPE`. No other line fails."""
    (folder / name).write_text(source)
    finished = run(folder, "mypy", *flags, name)
    assert finished.returncode in (0, 1), finished.stdout + finished.stderr
    reported = {line: code for _, line, code in errors(finished.stdout)}
    assert reported == _marked(source, "# error: "), finished.stdout
    revealed = {int(line): text for line, text in _REVEALED.findall(finished.stdout)}
    for line, expected in _marked(source, "# shows: ").items():
        assert expected in revealed[line], source.splitlines()[line - 1]
