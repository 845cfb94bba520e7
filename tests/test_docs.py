"""Type-checks and runs the Python blocks of the manual, and the programs in examples/.

A line that must be reported ends in `# error: CODE`. A block with such a line is not run.
"""

import json
import multiprocessing
import re
import runpy
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXPECTED_ERROR = re.compile(r"# error: ([\w-]+)$")
PYTHON_BLOCK = re.compile(r"^( *)```py(?:thon)?\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
SESSION = re.compile(
    r"```python\n([^`]*)```\n\n```console\n\$ (typedtorch .*sample\.py)\n((?s:.*?))```\n"
)


def read(path):
    return path.read_text(encoding="utf-8")


def python_blocks(page):
    text = read(page)
    for match in PYTHON_BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield f"{page.stem.replace('-', '_')}_line_{line}.py", textwrap.dedent(match[2])


def expected_errors(source):
    matches = enumerate(map(EXPECTED_ERROR.search, source.splitlines()), start=1)
    return [(number, match[1]) for number, match in matches if match]


BLOCKS = dict(block for page in PAGES for block in python_blocks(page))
PROGRAMS = BLOCKS | {path.name: read(path) for path in sorted(ROOT.glob("examples/*.py"))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, source in PROGRAMS.items():
        if "# error: torch-lossy" in source:
            source += "# mypy: enable-error-code=torch-lossy\n"
        (folder / name).write_text(source, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def reported(folder):
    command = [sys.executable, "-m", "typedtorch", "check", "--all", "--output=json", *PROGRAMS]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, ""), result.stdout
    errors = defaultdict(list)
    for message in map(json.loads, result.stdout.splitlines()):
        if message["severity"] == "error":
            errors[message["file"]].append(message)
    return errors


@pytest.mark.parametrize("name", PROGRAMS)
def test_exactly_the_marked_lines_are_reported(reported, name):
    found = [(error["line"], error["code"]) for error in reported[name]]
    assert found == expected_errors(PROGRAMS[name]), reported[name]


@pytest.mark.parametrize("name", [name for name in BLOCKS if not expected_errors(BLOCKS[name])])
def test_block_runs(folder, name):
    # A process for each block, since one may change torch's global state; torch is imported once.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    process = context.Process(target=runpy.run_path, args=(str(folder / name), None, "__main__"))
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages_show_real_output(page, tmp_path):
    """A console block that checks `sample.py` shows the output for the Python block before it."""
    for source, command, output in SESSION.findall(read(page)):
        (tmp_path / "sample.py").write_text(source, encoding="utf-8")
        words = [sys.executable, "-m", *command.split()]
        assert subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout == output


def test_readme_shows_a_session():
    assert SESSION.search(read(ROOT / "README.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    readme = read(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
