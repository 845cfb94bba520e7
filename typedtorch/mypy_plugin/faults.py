"""A fault of ours ends the run with one line, since carrying on would hide mistakes."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from mypy.errors import CompileError

from typedtorch.settings import SettingsError


def describe(error: Exception) -> str:
    if os.environ.get("TYPEDTORCH_DEBUG") and not isinstance(error, SettingsError):
        raise error
    last = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(last.filename)}:{last.lineno}"
    cause = f"{type(error).__name__}: {error} (at {place})"
    fault = f"typedtorch's plugin failed: {cause}; `typedtorch check` needs no mypy"
    return str(error) if isinstance(error, SettingsError) else fault


@contextmanager
def outside_any_module() -> Iterator[None]:
    try:
        yield
    except CompileError:
        raise
    except Exception as error:
        raise CompileError([f"error: {describe(error)}"]) from None
