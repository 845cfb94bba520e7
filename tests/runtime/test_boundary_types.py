"""Each checker must report the lines of `boundary_types.py` that are marked, and no others."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("boundary_types.py")
CHECKERS = {
    "mypy": ["mypy", "--config-file=", "--strict"],
    "mypy-plugin": ["typedtorch", "check", "--all", "--strict"],
    "basedpyright": ["basedpyright", "--level=error", "--pythonpath", sys.executable],
    "pyrefly": [
        *("pyrefly", "check", "--preset=default", "--output-format=min-text"),
        *("--python-interpreter-path", sys.executable),
    ],
    "ty": ["ty", "check", "--output-format=concise", "--python", sys.prefix],
}


@pytest.mark.parametrize("command", CHECKERS.values(), ids=CHECKERS)
def test_checker(command, tmp_path):
    source = CASES.read_text()
    (tmp_path / CASES.name).write_text(source)
    result = subprocess.run(
        [sys.executable, "-m", *command, CASES.name], cwd=tmp_path, capture_output=True, text=True
    )
    errors = [line for line in result.stdout.splitlines() if "error" in line.lower()]
    reported = {int(n) for line in errors for n in re.findall(rf"{CASES.name}:(\d+)", line)}
    marked = {n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# refused")}
    assert reported == marked, result.stdout + result.stderr
