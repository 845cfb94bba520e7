"""The order in which the analysis takes the files when mypy runs beside it."""

import os

from typedtorch.analysis.run.inputs import RecordingProject
from typedtorch.analysis.run.ordering import in_checking_order
from typedtorch.settings import Settings

SOURCES = {
    "app/__init__.py": "from . import first",
    "app/base.py": "from .leaf import x",
    "app/first.py": "from app.second import y\nfrom .base import z",
    "app/leaf.py": "import os\nimport app.leaf",
    "app/second.py": "import app.first",
}


def test_imported_files_come_first_and_no_cycle_loses_one(write):
    write(SOURCES)
    files = list(map(os.path.abspath, SOURCES))
    ordered = in_checking_order(files, RecordingProject(files, Settings()).imports_of)
    names = [os.path.basename(file).removesuffix(".py") for file in ordered]
    assert names == ["leaf", "base", "second", "first", "__init__"]
