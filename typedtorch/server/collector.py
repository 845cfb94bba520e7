"""Frees dropped modules, which are cycles, at moments when nobody waits."""

import gc
import sys
from functools import cache
from typing import Final

# How far memory may grow since the last collection, when the server is idle and when it is not.
_IDLE_GROWTH: Final = 1.05
_BUSY_GROWTH: Final = 1.4
_NEVER: Final = 2**30
_MAX_CACHE_ENTRIES: Final = 1_000
_CACHE: Final = type(cache(id))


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
        _trim_caches()
        gc.collect()
        self._blocks = sys.getallocatedblocks()


def _trim_caches() -> None:
    """Each run has symbols of its own, so the rules' caches fill with calls that never recur."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("typedtorch.") else ():
            if type(value) is _CACHE:
                usage = value.cache_info()
                if usage.maxsize and usage.currsize > _MAX_CACHE_ENTRIES:
                    value.cache_clear()
