"""The mypy plugin. Enable it with `plugins = typedtorch.mypy_plugin`."""

import re
import sys
from typing import Final, NoReturn

from mypy.plugin import Plugin

OLDEST_MYPY: Final = (2, 0)
NEWEST_MYPY: Final = (2, 5)


def plugin(version: str) -> type[Plugin]:
    """mypy's entry point."""
    release = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    oldest, newest = (".".join(map(str, bound)) for bound in (OLDEST_MYPY, NEWEST_MYPY))
    if release < OLDEST_MYPY:
        _refuse(f"the plugin needs mypy {oldest} or newer, and found {version}")
    untested = f"mypy {version} is untested (tested: {oldest} to {newest})"
    try:
        from typedtorch.mypy_plugin.routing import TorchPlugin
    except ImportError as error:
        if release <= NEWEST_MYPY:
            raise
        _refuse(f"{untested}, and the plugin cannot run on it: {error}")
    if release > NEWEST_MYPY:
        print(f"typedtorch: {untested}", file=sys.stderr)
    return TorchPlugin


def _refuse(reason: str) -> NoReturn:
    # Carrying on without the plugin would report a success that nothing had checked.
    print(f"typedtorch: error: {reason}; `typedtorch check` needs no mypy", file=sys.stderr)
    sys.exit(2)
