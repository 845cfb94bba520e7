"""Reads the `[typedtorch]` section of mypy's config, or `[tool.typedtorch]` in pyproject.toml."""

import configparser
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final, NamedTuple

from typedtorch.dtypes import ALIASES, DTypeName

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class SettingsError(Exception):
    """A setting that cannot be used. The message is one line."""


class Settings(NamedTuple):
    """What a project says about the state that types cannot see."""

    default_dtype: DTypeName = "float32"
    autocast: bool = False
    parameter_dtype: DTypeName | None = None


USER_CONFIG_FILES: Final = [
    os.path.expanduser(os.path.join(folder, name))
    for folder, name in (
        (os.environ.get("XDG_CONFIG_HOME"), "mypy/config"),
        ("~", ".config/mypy/config"),
        ("~", ".mypy.ini"),
    )
    if folder
]
_FLOAT_WIDTHS: Final = ("float32", "float64", "float16", "bfloat16")
_DTYPE_SPELLINGS: Final[dict[str, DTypeName]] = (
    {name: name for name in _FLOAT_WIDTHS}
    | {alias: name for alias, name in ALIASES.items() if name in _FLOAT_WIDTHS}
    | {"fp32": "float32", "fp64": "float64", "fp16": "float16", "bf16": "bfloat16"}
)
_SPELLINGS: Final[dict[str, Mapping[str, object]]] = {
    "default_dtype": _DTYPE_SPELLINGS,
    "autocast": configparser.RawConfigParser.BOOLEAN_STATES,
    "parameter_dtype": {**_DTYPE_SPELLINGS, "unknown": None, "none": None},
}
_INI_SECTIONS: Final = ("typedtorch", "tool.typedtorch", "tool:typedtorch")


def load_settings(config_file: str | None) -> Settings:
    """The settings that go with mypy's config file, which is None if mypy has none."""
    values: dict[str, Any] = {}
    for path in _files_to_read(config_file):
        for key, value in _read_section(path).items():
            name = key.lower().replace("-", "_")
            if name not in _SPELLINGS:
                raise SettingsError(
                    f'{path}: unknown typedtorch setting "{key}"; '
                    f"valid settings: {', '.join(_SPELLINGS)}"
                )
            values[name] = _parse_value(path, name, value)
    return Settings(**values)


def _files_to_read(config_file: str | None) -> list[Path]:
    """Existing files that may hold settings. Later ones override earlier ones."""
    if not config_file or not Path(config_file).is_file():
        candidates = _shared_files(_project_root())
    elif config_file in USER_CONFIG_FILES:
        candidates = [Path(config_file), *_shared_files(_project_root())]
    else:
        candidates = [*_shared_files(Path(config_file).parent), Path(config_file)]
    return [path for path in candidates if path.is_file()]


def _shared_files(folder: Path) -> list[Path]:
    return [folder / "setup.cfg", folder / "pyproject.toml"]


def _project_root() -> Path:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if any(path.exists() for path in (*_shared_files(folder), folder / ".git")):
            return folder
    return here


def _read_section(path: Path) -> Mapping[str, object]:
    # Only ASCII matters to us, and the rest of the file belongs to other tools.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "typedtorch" not in text.lower():
        return {}
    try:
        return _toml_section(path, text) if path.suffix.lower() == ".toml" else _ini_section(text)
    except (tomllib.TOMLDecodeError, configparser.Error) as error:
        cause = " ".join(str(error).split())
        raise SettingsError(f"{path}: cannot read the typedtorch settings: {cause}") from None


def _toml_section(path: Path, text: str) -> Mapping[str, object]:
    document = tomllib.loads(text)
    section = document.get("tool", {}).get("typedtorch", document.get("typedtorch", {}))
    if not isinstance(section, dict):
        raise SettingsError(f"{path}: the typedtorch settings must be a table: [tool.typedtorch]")
    return section


def _ini_section(text: str) -> Mapping[str, object]:
    # No default section: keys under [DEFAULT] are meant for other tools.
    parser = configparser.RawConfigParser(inline_comment_prefixes=("#", ";"), default_section="")
    parser.read_string(text)
    return {
        key: value
        for section in parser.sections()
        if section.strip().lower() in _INI_SECTIONS
        for key, value in parser.items(section)
    }


def _parse_value(path: Path, name: str, value: object) -> object:
    written = " ".join(str(value).split()).strip("\"'")
    spelling = written.lower().removeprefix("typedtorch.").removeprefix("torch.")
    if spelling not in _SPELLINGS[name]:
        valid = ("true", "false") if name == "autocast" else _FLOAT_WIDTHS
        raise SettingsError(
            f'{path}: invalid value "{written}" for the typedtorch setting "{name}"; '
            f"valid values: {', '.join(valid)}"
        )
    return _SPELLINGS[name][spelling]
