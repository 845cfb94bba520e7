"""The releases of torch that typedtorch is tested with."""

from typing import Final

TESTED_TORCH: Final = ("2.13", "2.14")
OLDEST_TORCH: Final = "2.4"


def release_of(torch_version: str) -> str:
    """`2.13` for `2.13.0+cpu`."""
    return ".".join(torch_version.split(".")[:2])


def untested_torch_note(installed: str) -> str | None:
    """One line for users of another release."""
    if release_of(installed) in TESTED_TORCH:
        return None
    return (
        f"torch {installed} is untested (typedtorch is tested with {' and '.join(TESTED_TORCH)}); "
        "`typedtorch stubs` writes stubs that match it"
    )


def require_torch(installed: str) -> None:
    """Refuse to run a program on a torch that is too old for the facade."""
    if _numbers(installed) < _numbers(OLDEST_TORCH):
        raise ImportError(
            f"typedtorch needs torch {OLDEST_TORCH} or newer to run a program, and found "
            f"{installed}; `typedtorch check` works with any"
        )


def _numbers(torch_version: str) -> list[int]:
    return [int(number) for number in release_of(torch_version).split(".")]
