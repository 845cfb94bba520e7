"""Finds and parses the config files that mypy reads, without importing mypy."""

import os
import sys
from typing import Any, Final

OWN_NAMES: Final = ("mypy.ini", ".mypy.ini")
SHARED_NAMES: Final = ("pyproject.toml", "setup.cfg")


class SettingsError(Exception):
    """A config file or a setting that cannot be used. The message is one line."""


def user_config_files() -> list[str]:
    xdg = os.environ.get("XDG_CONFIG_HOME")
    paths = [f"{xdg}/mypy/config"] if xdg else []
    return [os.path.expanduser(path) for path in (*paths, "~/.config/mypy/config", "~/.mypy.ini")]


def project_config_files() -> list[str]:
    """Those in the working folder and above it, up to the top of the repository, nearest first."""
    found = []
    folder = os.getcwd()
    while True:
        found += files_in(os.path.relpath(folder), OWN_NAMES + SHARED_NAMES)
        is_top = any(os.path.exists(os.path.join(folder, name)) for name in (".git", ".hg"))
        if is_top or os.path.dirname(folder) == folder:
            return found
        folder = os.path.dirname(folder)


def files_in(folder: str, names: tuple[str, ...]) -> list[str]:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in names)
    return list(filter(os.path.isfile, paths))


def is_toml(path: str) -> bool:
    return path.lower().endswith(".toml")


def read_sections(path: str, tool: str) -> dict[str, Any]:
    """The file's sections. A file that never names the tool is not parsed, and has none."""
    try:
        # Only ASCII matters to us, and the rest of the file belongs to other tools.
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError as error:
        raise SettingsError(f"{path}: cannot read it: {error.strerror}") from None
    if tool not in plain_name(text.replace("\0", "")):
        return {}
    if "\0" in text:
        raise SettingsError(f"{path}: cannot read it: it is in UTF-16; save it as UTF-8")
    return _parse_toml(path, text) if is_toml(path) else _parse_ini(path, text)


def plain_name(name: str) -> str:
    """`typedtorch` for `TypedTorch` and `typed-torch`."""
    return name.strip().lower().replace("-", "").replace("_", "")


def table(path: str, parent: dict[str, Any], name: str) -> dict[str, Any]:
    """The TOML table `name`, however it is capitalized."""
    merged: dict[str, Any] = {}
    for key, value in parent.items():
        if plain_name(key) == name:
            if not isinstance(value, dict):
                raise SettingsError(f"{path}: `{key}` must be a table, such as [tool.typedtorch]")
            merged |= value
    return merged


def spelling(value: object) -> str:
    return " ".join(str(value).split()).strip("\"'")


BOOLEANS: Final = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def _parse_toml(path: str, text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: cannot read it: {spelling(error)}") from None


def _parse_ini(path: str, text: str) -> dict[str, Any]:
    import configparser

    # No default section: keys under [DEFAULT] are meant for other tools.
    parser = configparser.RawConfigParser(
        inline_comment_prefixes=("#", ";"), default_section="", strict=False
    )
    try:
        parser.read_string(text, path)
    except configparser.Error as error:
        raise SettingsError(f"{path}: cannot read it: {spelling(error)}") from None
    return {section.strip(): dict(parser.items(section)) for section in parser.sections()}
