"""From modules to files."""

import ast
import os
import re
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import Final, TypeAlias

from typedtorch.deferred import GENERATED

Files: TypeAlias = dict[PurePosixPath, str]

_EMPTY_BODY: Final = re.compile(r"^( *(?:async def|def|class) .*:)\n +\.\.\.$", re.MULTILINE)
_BLANK_BETWEEN_SIGNATURES: Final = re.compile(r": \.\.\.\n\n(?= *(?:def |@))")
# torch's own annotations do not pass a type check, and plugin-less mypy sees both views at once.
_PREAMBLE: Final = f"{GENERATED}# mypy: ignore-errors\n"


class ForeignFileError(Exception):
    """A file that typedtorch did not write is in the way."""


def unparse(module: ast.Module) -> str:
    text = _EMPTY_BODY.sub(r"\1 ...", ast.unparse(ast.fix_missing_locations(module)))
    return _BLANK_BETWEEN_SIGNATURES.sub(": ...\n", text)


def print_modules(modules: dict[str, ast.Module], packages: Container[str]) -> Files:
    """Paths are relative to the folder of the top-level package."""
    files: Files = {}
    for name, module in modules.items():
        path = PurePosixPath(*name.split(".")[1:], "__init__" if name in packages else "")
        files[path.with_suffix(".pyi")] = f"{_PREAMBLE}{unparse(module)}\n"
    return files


def _is_generated(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline().rstrip() == GENERATED.rstrip().encode()


def check_writable(folder: Path) -> None:
    """Fail early, where `write` would fail only after all the work."""
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()
    _refuse_foreign([folder / "__init__.pyi"])


def _refuse_foreign(paths: Iterable[Path]) -> None:
    for path in sorted(paths):
        if os.path.lexists(path) and not _is_generated(path):
            raise ForeignFileError(f"{path} was not written by typedtorch")


def write(files: Files, folder: Path) -> None:
    """Make the generated files in `folder` equal to `files`, and touch nothing else."""
    generated = set(filter(_is_generated, folder.rglob("*")))
    wanted = {folder / path: text for path, text in files.items()}
    _refuse_foreign(wanted.keys() - generated)
    for path, text in wanted.items():
        if path not in generated or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
    for path in generated - wanted.keys():
        path.unlink()
