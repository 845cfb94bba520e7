"""The generated files that the wheel ships."""

import os
import subprocess
from pathlib import Path, PurePosixPath
from typing import Final

from typedtorch.deferred import GENERATED, LIST_FILE
from typedtorch.stub_generator import releases
from typedtorch.stub_generator.deferring import deferrable
from typedtorch.stub_generator.facade import facade_files
from typedtorch.stub_generator.model import Stubs
from typedtorch.stub_generator.pipeline import print_stubs, torch_version
from typedtorch.stub_generator.printing import Files
from typedtorch.stub_generator.selection import prune
from typedtorch.versions import release_of

REPOSITORY: Final = Path(__file__).parents[2]
_RULE_CENSUS: Final = REPOSITORY / "tests" / "oracle" / "oracle_names.py"

_DESCRIBE: Final = """
from typedtorch.stub_generator import pipeline, releases
print(pipeline.torch_version())
with pipeline.paused_collector():
    print(releases.dump(pipeline.describe_torch()))
"""


def _numbers(release: str) -> list[int]:
    return list(map(int, release.split(".")))


def record_release(stubs: Stubs, python: Path) -> None:
    """Store what the torch of another interpreter adds to the installed one."""
    command = [str(python), "-X", "utf8", "-c", _DESCRIBE]
    output = subprocess.check_output(command, cwd=REPOSITORY, encoding="utf-8")
    version, _, described = output.partition("\n")
    added = releases.additions(stubs, releases.load(described))
    releases.additions_file(release_of(version)).write_text(releases.dump(added), encoding="utf-8")


def list_names_needing_rules(python: Path) -> None:
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    subprocess.run([str(python), str(_RULE_CENSUS)], env=environment, check=False)


def apply_newer_releases(stubs: Stubs) -> None:
    files = {path.stem.partition("-")[2]: path for path in releases.DATA.glob("torch-*.txt")}
    for release in sorted(files, key=_numbers):
        if _numbers(release) > _numbers(release_of(torch_version())):
            releases.apply(stubs, releases.load(files[release].read_text(encoding="utf-8")))


def shipped_files(stubs: Stubs) -> dict[Path, Files]:
    """Folder, relative to the repository -> the generated files in it."""
    core = prune(stubs)
    deferred = deferrable(stubs, core)
    facade = facade_files(stubs, set(deferred))
    return {
        Path("stubs/typedtorch-stubs"): facade,
        Path("stubs/torch-stubs"): print_stubs(stubs, core, set(deferred)),
        LIST_FILE.parent.relative_to(REPOSITORY): {
            PurePosixPath(LIST_FILE.name): GENERATED + "".join(f"{name}\n" for name in deferred)
        },
    }
