"""Checks each function in programs/ with mypy, runs it, and compares the two.

- A line that ends in `# error: <code>` must be reported with that code, and no other line may be.
- A function runs to its end, or raises at its first `torch-dtype` or `torch-rank` line.
- `reveal_type(x)` must admit the real tensor: with `# dtype` exactly its dtype, and with `# exact`
  exactly its rank too.
"""

import ast
import inspect
import re
import runpy
import traceback
from functools import cache
from pathlib import Path

import pytest
from plugin_harness import describe, messages_of, revealed_tensors

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.py"))
FUNCTIONS = [
    pytest.param(path, node, id=f"{path.stem}-{node.name}")
    for path in PROGRAMS
    for node in ast.parse(path.read_text()).body
    if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def messages(check):
    strict = ["--check-untyped-defs", "--strict-equality", "--warn-return-any"]
    # Where a project uses autocast, less is known of every function that takes arguments.
    projects = ([p for p in PROGRAMS if ("autocast" in p.read_text()) is b] for b in (True, False))
    return [message for files in projects for message in messages_of(check(files, *strict))]


def marked_errors(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    return [(n, found[1]) for n, line in lines if (found := re.search(r"# error: (\S+)", line))]


@cache
def load(path):
    return runpy.run_path(str(path))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_exactly_the_marked_lines_are_reported(path, messages):
    errors = [m for m in messages if m.file == path.name and m.kind == "error"]
    marked = marked_errors(path)
    assert [m for m in errors if (m.line, m.code) not in marked] == []
    assert sorted((m.line, m.code) for m in errors) == marked


@pytest.mark.parametrize(("path", "node"), FUNCTIONS)
def test_running_agrees_with_mypy(path, node, messages):
    function = load(path)[node.name]
    seen = []
    inspect.unwrap(function).__globals__["reveal_type"] = lambda value: seen.append(
        (inspect.stack(0)[1].lineno, describe(value))
    )
    raised_at = None
    try:
        function()
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        raised_at = next(f.lineno for f in frames if f.filename == str(path))
    fatal = (
        line
        for line, code in marked_errors(path)
        if node.lineno <= line <= node.end_lineno and code in ("torch-dtype", "torch-rank")
    )
    assert raised_at == next(fatal, None)

    source = path.read_text().splitlines()
    for line, (dtype, rank) in seen:
        notes = [m.text for m in messages if (m.file, m.line, m.kind) == (path.name, line, "note")]
        members = [member for note in notes for member in revealed_tensors(note)]
        context = (line, notes, dtype, rank)
        assert any((d is None or dtype in d) and r in (None, rank) for d, r in members), context
        if "# exact" in source[line - 1]:
            assert members == [({dtype}, rank)], context
        elif "# dtype" in source[line - 1]:
            assert all(d == {dtype} for d, _ in members), context
