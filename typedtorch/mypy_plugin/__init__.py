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
    if release >= OLDEST_MYPY:
        try:
            from typedtorch.mypy_plugin.routing import TorchPlugin
        except ImportError:
            if release <= NEWEST_MYPY:
                raise
        else:
            if release > NEWEST_MYPY:
                print(untested, file=sys.stderr)
            return TorchPlugin
    print(f"{untested}; the plugin is off", file=sys.stderr)
    return Plugin
