"""Reads the `[typedtorch]` section of mypy's config, or `[tool.typedtorch]` in pyproject.toml."""

import os
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from typedtorch import config_files
from typedtorch.config_files import SettingsError as SettingsError
from typedtorch.config_files import plain_name, table
from typedtorch.dtypes import ALIASES, DTypeName


class Settings(NamedTuple):
    """What a project says about the state that types cannot see."""

    default_dtype: DTypeName = "float32"
    autocast: bool = False
    parameter_dtype: DTypeName | None = None


FLOAT_WIDTHS: Final = ("float32", "float64", "float16", "bfloat16")
_DTYPE_SPELLINGS: Final[dict[str, DTypeName]] = (
    {name: name for name in FLOAT_WIDTHS}
    | {alias: name for alias, name in ALIASES.items() if name in FLOAT_WIDTHS}
    | {"fp32": "float32", "fp64": "float64", "fp16": "float16", "bf16": "bfloat16"}
)
_SPELLINGS: Final[dict[str, Mapping[str, object]]] = {
    "default_dtype": _DTYPE_SPELLINGS,
    "autocast": config_files.BOOLEANS,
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


def _files_to_read(config_file: str | None) -> list[str]:
    """Existing files that may hold settings. Later ones override earlier ones."""
    found = config_files.project_config_files()
    if not config_file or not os.path.isfile(config_file):
        return found[::-1]
    if config_file in config_files.user_config_files():
        return [config_file, *found[::-1]]
    beside = config_files.files_in(os.path.dirname(config_file), config_files.SHARED_NAMES)
    # On its way to this file mypy passes over those that have only our section, and those that
    # it cannot parse, as with a byte-order mark.
    index = next((i for i, path in enumerate(found) if os.path.samefile(path, config_file)), 0)
    return [*beside[::-1], config_file, *found[:index][::-1]]


def _read_section(path: str) -> dict[str, Any]:
    sections = config_files.read_sections(path, "typedtorch")
    if config_files.is_toml(path):
        tools = table(path, sections, "tool")
        return table(path, sections, "typedtorch") | table(path, tools, "typedtorch")
    return {
        key: value
        for name, section in sections.items()
        if plain_name(name) in _INI_SECTIONS
        for key, value in section.items()
    }


def _parse_value(path: str, name: str, value: object) -> object:
    written = config_files.spelling(value)
    spelling = written.lower().removeprefix("typedtorch.").removeprefix("torch.")
    if spelling not in _SPELLINGS[name]:
        valid = ("true", "false") if name == "autocast" else FLOAT_WIDTHS
        raise SettingsError(
            f'{path}: invalid value "{written}" for the typedtorch setting "{name}"; '
            f"valid values: {', '.join(valid)}"
        )
    return _SPELLINGS[name][spelling]
