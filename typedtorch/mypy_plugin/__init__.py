"""The mypy plugin. Enable it with `plugins = typedtorch.mypy_plugin`."""

import re
import sys
from typing import Final

from mypy.plugin import Plugin

OLDEST_MYPY: Final = (2, 0)
NEWEST_MYPY: Final = (2, 5)


def plugin(version: str) -> type[Plugin]:
    """mypy's entry point."""
    release = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    tested = " to ".join(".".join(map(str, bound)) for bound in (OLDEST_MYPY, NEWEST_MYPY))
    untested = f"typedtorch: mypy {version} is untested (tested: {tested})"
    try:
        from typedtorch.mypy_plugin.routing import TorchPlugin
    except ImportError:
        if OLDEST_MYPY <= release <= NEWEST_MYPY:
            raise
        print(f"{untested} and cannot load the plugin, so dtypes are not checked", file=sys.stderr)
        return Plugin
    if not OLDEST_MYPY <= release <= NEWEST_MYPY:
        print(untested, file=sys.stderr)
    return TorchPlugin
