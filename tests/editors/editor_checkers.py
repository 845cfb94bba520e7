"""Runs the checkers that load no plugin on one module, and reads what they say."""

import json
import re
import subprocess
import sys
import tempfile
import venv
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

EDITORS = ("basedpyright", "pyrefly", "ty")
CHECKERS = (*EDITORS, "mypy")
# mypy with torch's own signatures, as the plugin has it see them.
PLAIN = "plain mypy"

_CONFIGS = {
    "pyrightconfig.json": json.dumps(
        {"typeCheckingMode": "standard", "reportUnusedExpression": False}
    ),
    "pyrefly.toml": "",
    "mypy.ini": "[mypy]\ncheck_untyped_defs = True\n",
}
_LINE = re.compile(r"(?P<before>.*?)program\.py:(?P<line>\d+)[-:\d]* (?P<text>.*)")
_REVEALED = re.compile(r'(?:Revealed type is|[Rr]evealed type:|Type of ".*" is) (.*)')
_CACHE = tempfile.TemporaryDirectory()


class Report(NamedTuple):
    """Both map a line number to text."""

    revealed: dict[int, str]
    errors: dict[int, list[str]]


@cache
def stock_python():
    """An interpreter that sees torch and NumPy, but not the stubs."""
    folder = Path(_CACHE.name, "stock")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ("torch", "numpy"):
        (packages / name).symlink_to(Path(find_spec(name).origin).parent)
    return folder / "bin" / "python"


def _arguments(checker, python):
    mypy = ["mypy", "--python-executable", python, "--cache-dir", Path(_CACHE.name, checker)]
    return {
        "basedpyright": ["basedpyright", "--pythonpath", python],
        "pyrefly": [
            *("pyrefly", "check", "--python-interpreter-path", python),
            *("--output-format", "min-text"),
        ],
        "ty": ["ty", "check", "--python", python, "--output-format", "concise"],
        "mypy": mypy,
        PLAIN: [*mypy, "--always-true", "TYPEDTORCH_PLUGIN"],
    }[checker]


def _two_lines_each(source):
    """pyright loses diagnostics after `x = f(x); reveal_type(x)`, so that takes two lines."""
    parts = (line.partition("; reveal_type(") for line in source.splitlines())
    return "".join(f"{first}\n{rest and f'    reveal_type({rest}'}\n" for first, _, rest in parts)


def check(checker, source, python=sys.executable):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**_CONFIGS, "program.py": _two_lines_each(source)}.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", *_arguments(checker, python), "program.py"]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300
        )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    report = Report({}, defaultdict(list))
    for found in filter(None, map(_LINE.match, done.stdout.splitlines())):
        line, text = (int(found["line"]) + 1) // 2, found["text"]
        if revealed := _REVEALED.search(text):
            report.revealed[line] = revealed[1].removesuffix(" [reveal-type]").strip('"`')
        elif "ERROR" in found["before"] or re.match(r"(- )?error", text):
            report.errors[line].append(text)
    return report
