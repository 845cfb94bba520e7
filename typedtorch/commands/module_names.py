"""Renames modules in folders without `__init__.py`, where mypy's own naming would stop it.

mypy calls both `a/train.py` and `b/train.py` "train", and it calls `models/net.py` "net" even if
the project imports "models.net". Treating such a folder as a namespace package mends both.
"""

import re
from pathlib import Path
from typing import Final

from mypy.modulefinder import BuildSource

# As text or as JSON.
_NAMING_ERROR: Final = re.compile(
    r'(?:\{"file": ")?(.+?)(?:", "line": .*"message": "|(?::\d+)*: error: )'
    "(?:Source file found twice|No parent module)"
)


def rename_duplicates(sources: list[BuildSource]) -> None:
    while (duplicate := _find_duplicate(sources)) and _make_package(duplicate, sources):
        pass


def rename_after(messages: list[str], sources: list[BuildSource]) -> bool:
    """Renames the modules that mypy stopped at. True if another try may get further."""
    files = {Path(match[1]).resolve() for match in map(_NAMING_ERROR.match, messages) if match}
    return bool(files) and any(
        source.path and Path(source.path).resolve() in files and _make_package(source, sources)
        for source in sources
    )


def _find_duplicate(sources: list[BuildSource]) -> BuildSource | None:
    """Of two files with one module name, the one that lies deeper."""
    seen: dict[str, BuildSource] = {}
    for source in sources:
        first = seen.setdefault(source.module, source)
        if first.base_dir != source.base_dir:
            return max(source, first, key=lambda each: len(Path(each.base_dir or "").parts))
    return None


def _make_package(member: BuildSource, sources: list[BuildSource]) -> bool:
    """Moves the top of `member`'s module name one folder up, unless it is the working folder."""
    base_dir = member.base_dir
    if base_dir is None or Path.cwd().is_relative_to(base_dir):
        return False
    folder = Path(base_dir)
    for source in sources:
        if source.base_dir == base_dir:
            source.module = f"{folder.name.replace('.', '_')}.{source.module}"
            source.base_dir = str(folder.parent)
    return True
