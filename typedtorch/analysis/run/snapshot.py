"""Keeps what a whole run concluded, for as long as nothing that it looked at has changed.

The next run then reads no source file. It compares the stamp of each, which is its size, times and
inode. As in git, a stamp counts only if it is older than the run that took it: a second edit within
the same tick of the file system's clock would leave it as it is.
"""

import os
import time
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from typedtorch.analysis.project.modules import Folders
from typedtorch.analysis.project.project import Footprint
from typedtorch.analysis.run.inputs import digest
from typedtorch.analysis.run.store import Store

# The coarsest file systems count in steps of two seconds.
_TICK_NANOSECONDS: Final = 2 * 10**9


class _Stamp(NamedTuple):
    size: int = -1
    inode: int = 0
    modified: int = 0
    changed: int = 0


class Snapshot:
    def __init__(self, folder: str, request: object) -> None:
        """`request` is all that decides the conclusion and is not on the disk."""
        self._trusted_before = time.time_ns() - _TICK_NANOSECONDS
        self._request = digest(ascii((request, os.getcwd(), os.path.expanduser("~"))).encode())
        self._store = Store(os.path.join(folder, "snapshot"))

    def load(self) -> Any:
        """The conclusion, or None if it may no longer hold."""
        request, stamps, listings, markers, conclusion = self._store.load() or [None] * 5
        folders = Folders()
        is_current = (
            request == self._request
            and all(_stamp(file) == tuple(stamp) for file, stamp in stamps.items())
            and all(_names(folders.listing(folder)) == names for folder, names in listings.items())
            and all(os.path.lexists(path) == exists for path, exists in markers.items())
        )
        return conclusion if is_current else None

    def save(self, conclusion: object, footprint: Footprint) -> None:
        stamps = {file: _stamp(file) for file in footprint.files}
        if all(max(each.modified, each.changed) < self._trusted_before for each in stamps.values()):
            listings = {folder: _names(listing) for folder, listing in footprint.listings.items()}
            self._store.save([self._request, stamps, listings, footprint.markers, conclusion])


def _stamp(file: str) -> _Stamp:
    try:
        status = os.stat(file)
    except OSError:
        return _Stamp()
    return _Stamp(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def _names(listing: Mapping[str, bool]) -> str:
    """No import leads to a hidden folder, such as the one that the run itself makes."""
    shown = (each for each in listing.items() if each[0][0] != "." or each[0].endswith(".py"))
    return digest(ascii(sorted(shown)).encode())
