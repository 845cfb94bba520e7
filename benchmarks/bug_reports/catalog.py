"""The reports of each batch."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Final

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BATCHES: Final = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
)
_FOLDER: Final = Path(__file__).parent / "batches"


@dataclass(frozen=True)
class Report:
    repository: str
    report: str
    commit: str
    kind: str
    file: str
    line: int
    cause: str
    needs: str
    cell: int | None = None
    entry: str = ""
    flags: str = ""

    @property
    def folder(self) -> str:
        return self.repository.replace("/", "+")


def reports_of(batch: str) -> list[Report]:
    listed = tomllib.loads((_FOLDER / f"{batch}.toml").read_text(encoding="utf-8"))
    return [Report(repository, **fields) for repository, fields in listed.items()]
