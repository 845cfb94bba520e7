"""Frees dropped modules, which are cycles, at moments when nobody waits."""

import gc
import sys
from typing import Final

# How far memory may grow since the last collection, when the server is idle and when it is not.
_IDLE_GROWTH: Final = 1.05
_BUSY_GROWTH: Final = 1.4
_NEVER: Final = 2**30


class Collector:
    """In a large project a full collection takes a second, which Python would spend mid-edit."""

    def __init__(self) -> None:
        young, middle, _ = gc.get_threshold()
        gc.set_threshold(young, middle, _NEVER)
        self._blocks = sys.getallocatedblocks()

    def is_due(self, is_idle: bool) -> bool:
        growth = _IDLE_GROWTH if is_idle else _BUSY_GROWTH
        return sys.getallocatedblocks() > growth * self._blocks

    def collect(self) -> None:
        gc.collect()
        self._blocks = sys.getallocatedblocks()
