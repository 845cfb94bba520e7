"""The programs of each batch, and their sources from PyPI."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from ..workspace import Library, Workspace
from .sources import DRIVER, Sources

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BATCHES: Final = ("first", "second", "third", "fourth")
# Their programs run on a GPU, which is emulated where there is none.
GPU_BATCHES: Final = ("gpu_first", "gpu_second")
_FOLDER: Final = Path(__file__).parent / "batches"


@dataclass(frozen=True)
class Program:
    """One table of a batch's programs.toml."""

    batch: str
    name: str
    field: str
    package: str
    driver: str
    files: Sequence[str] = ()
    scripts: Sequence[str] = ()
    empty: Sequence[str] = ()
    absent: Sequence[str] = ()
    deps: Sequence[str] = ()

    def fetch(self, releases: Workspace) -> Sources:
        release = releases.installed(Library.parse(self.package))
        files = {file: (release / file).read_bytes() for file in self.files}
        files |= {Path(file).name: (release / file).read_bytes() for file in self.scripts}
        files |= dict.fromkeys(self.empty, b"")
        files[DRIVER] = self.driver.encode()
        dependencies = [releases.installed(Library.parse(dep)) for dep in self.deps]
        return Sources(files, self.absent, dependencies, self.batch in GPU_BATCHES)


def load_programs(batch: str) -> list[Program]:
    tables = tomllib.loads((_FOLDER / batch / "programs.toml").read_text(encoding="utf-8"))
    return [_read_program(batch, name, table) for name, table in tables.items()]


def _read_program(batch: str, name: str, table: Mapping[str, Any]) -> Program:
    path = _FOLDER / batch / "drivers" / f"{name}.py"
    if "twin" not in table:
        return Program(batch, name, driver=path.read_text(encoding="utf-8"), **table)
    twin = {each.name: each for other in BATCHES for each in load_programs(other)}[table["twin"]]
    driver = path.read_text(encoding="utf-8") if path.exists() else twin.driver
    for old, new in table.get("edits", {}).items():
        if old not in driver:
            raise ValueError(f"the driver of {name} has no {old!r} to replace")
        driver = driver.replace(old, new)
    return replace(twin, batch=batch, name=name, driver=driver)
