"""A snapshot is recalled only while nothing that its run looked at has changed."""

import os
from pathlib import Path

import pytest
from command_samples import AVERAGE, CALLER

from typedtorch.analysis.run import snapshot
from typedtorch.analysis.run.background import Job, Results
from typedtorch.analysis.run.inputs import RecordingProject
from typedtorch.settings import Settings

FOLDER = ".cache/typedtorch"
# The same size as AVERAGE.
SUM = AVERAGE.replace("mean()", "sum( )")


def take(request="request"):
    taken = snapshot.Snapshot(FOLDER, request)
    script = os.path.abspath("app/train.py")
    project = RecordingProject([script], Settings(), (), [os.path.abspath("site-packages")])
    results = Results(Job(project, FOLDER, {}, False, False), [script])
    assert results.of(script).report.findings
    taken.save("conclusion", results.footprint())


def recall(request="request"):
    return snapshot.Snapshot(FOLDER, request).load()


@pytest.fixture
def project(write):
    write({"app/train.py": CALLER, "site-packages/stats.py": f"import torch\n{AVERAGE}"})


def edit_keeping_size_and_time():
    library = Path("site-packages/stats.py")
    before = library.stat()
    while library.stat().st_ctime_ns == before.st_ctime_ns:
        library.write_text(f"import torch\n{SUM}")
        os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "an edit to an installed file": edit_keeping_size_and_time,
    "a file that is gone": lambda: os.remove("app/train.py"),
    "a module that hides another": lambda: Path("app/stats.py").touch(),
    "a new top of the repository": lambda: os.mkdir("app/.git"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_ends_it(project, monkeypatch, change):
    monkeypatch.setattr(snapshot, "_TICK_NANOSECONDS", 0)
    take()
    assert (recall(), recall("another request")) == ("conclusion", None)
    CHANGES[change]()
    assert recall() is None


def test_a_stamp_as_recent_as_the_run_is_not_trusted(project, monkeypatch):
    monkeypatch.setattr(snapshot, "_TICK_NANOSECONDS", 3600 * 10**9)
    take()
    assert recall() is None
