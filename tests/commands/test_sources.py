import ast
import sys
import warnings

import pytest
from command_samples import notebook

from typedtorch.analysis.project.sources import (
    MAX_CHARACTERS,
    Unreadable,
    read_source,
    read_text,
)


@pytest.mark.parametrize(
    "data",
    [
        "x = 'é'\r\n".encode("utf-8-sig"),
        "# coding: latin-1\nx = 'é'".encode("latin-1"),
        "y = '\\d' is 1\rx = 'é'".encode(),
    ],
)
def test_reads_what_python_reads_without_warnings(write, data):
    write({"a.py": data})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert read_source("a.py").tree.body[-1].value.value == "é"
    assert caught == []


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.py", "x = 1\nprint 'old'", 2, "print"),
        ("a.py", b"\n\nx = '\xe9'", 3, "utf-8"),
        ("a.py", "# coding: nothing", 1, "nothing"),
        ("a.py", "# coding: hex", 1, "hex"),
        ("a.py", "x = 1\0", 1, "null"),
        ("a.py", "#" * (MAX_CHARACTERS + 1), 1, "limit"),
        ("a.py", "x = " + "(" * 300 + ")" * 300, 1, "nested"),
        ("a.py", "x = 1" + "+1" * 200_000, 1, "nested"),
        ("a.py", "x = " + "-" * 200_000 + "1", 1, "nested"),
        ("a.ipynb", "", 1, "JSON"),
        ("a.ipynb", "[]", 1, "notebook"),
        ("a.ipynb", '{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}', 1, "in R"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_says_why_a_file_is_unreadable(write, name, content, line, cause):
    write({name: content})
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000)
    try:
        with pytest.raises(Unreadable, match=cause) as raised:
            read_source(name)
        assert sys.getrecursionlimit() == 1_000_000
    finally:
        sys.setrecursionlimit(limit)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("%matplotlib inline\n!echo it's \\\n  fine\nx = 1", "pass\npass\nx = 1"),
        ("!echo (\nx = 1", "pass\nx = 1"),
        ("if x:\n    !ls\nfiles = !ls", "if x:\n    pass\nfiles = get_ipython()"),
        ("%%bash\nfor f in *; do ls; done", ""),
        ("%%time\nx = 1", "pass\nx = 1"),
        ("%time x = f()\ny = %time g()", "x = f()\ny = g()"),
        ("x = (7\n  % 2\n  != 1)\n%pwd", "x = 7 % 2 != 1\npass"),
        ("x = '''\n!text\n'''\ntorch.cat?", "x = '\\n!text\\n'\npass"),
        ("pip install torch", "pass"),
        ("  x = await f()", "x = await f()"),
    ],
)
def test_notebook_magics_are_skipped_and_lines_keep_their_place(write, cell, code):
    write({"a.ipynb": notebook(cell, "last = 1")})
    tree = read_source("a.ipynb").tree
    assert ast.dump(tree) == ast.dump(ast.parse(code + "\nlast = 1"))
    last_line = cell.count("\n") + 2
    assert tree.body[-1].lineno == last_line
    assert read_text("a.ipynb")[1] == ((2, 1), (3, last_line))
