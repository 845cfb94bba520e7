"""The programs of each batch, and their sources from PyPI."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from ..workspace import Library, Workspace
from .sources import DRIVER, Sources

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BATCHES: Final = ("first", "second", "third", "fourth")
# Their programs run on an emulated GPU.
GPU_BATCHES: Final = ("gpu_first", "gpu_second")
_FOLDER: Final = Path(__file__).parent / "batches"


@dataclass(frozen=True)
class Program:
    """One table of a batch's programs.toml."""

    batch: str
    name: str
    field: str
    package: str
    files: Sequence[str] = ()
    scripts: Sequence[str] = ()
    empty: Sequence[str] = ()
    absent: Sequence[str] = ()
    deps: Sequence[str] = ()

    @property
    def driver(self) -> Path:
        return _FOLDER / self.batch / "drivers" / f"{self.name}.py"

    def fetch(self, releases: Workspace) -> Sources:
        release = releases.installed(Library.parse(self.package))
        files = {file: (release / file).read_bytes() for file in self.files}
        files |= {Path(file).name: (release / file).read_bytes() for file in self.scripts}
        files |= dict.fromkeys(self.empty, b"")
        files[DRIVER] = self.driver.read_bytes()
        dependencies = [releases.installed(Library.parse(dep)) for dep in self.deps]
        return Sources(files, self.absent, dependencies, self.batch in GPU_BATCHES)


def load_programs(batch: str) -> list[Program]:
    tables = tomllib.loads((_FOLDER / batch / "programs.toml").read_text(encoding="utf-8"))
    return [Program(batch, name, **table) for name, table in tables.items()]
