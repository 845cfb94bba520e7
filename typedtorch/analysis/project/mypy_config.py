"""Reads those options of a mypy config that mean something without mypy."""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from typedtorch import config_files
from typedtorch.config_files import SettingsError, plain_name, table


class Section(NamedTuple):
    """Options as they are written in the file `path`."""

    path: str = ""
    options: dict[str, Any] = {}  # noqa: RUF012  # never changed

    def flag(self, name: str) -> bool | None:
        if name not in self.options:
            return None
        written = config_files.spelling(self.options[name])
        if written.lower() not in config_files.BOOLEANS:
            raise SettingsError(f'{self.path}: "{name}" must be true or false, not "{written}"')
        return config_files.BOOLEANS[written.lower()]

    def words(self, name: str, separators: str = ",\n") -> list[str]:
        value = self.options.get(name, [])
        items = value if isinstance(value, list) else re.split(f"[{separators}]", str(value))
        return [word for item in items if (word := str(item).strip().strip("\"'"))]

    def patterns(self, name: str) -> list[str]:
        value = self.options.get(name, [])
        items = value if isinstance(value, list) else [value]
        return [pattern for item in items if (pattern := str(item).strip().strip("\"'"))]


class MypyConfig(NamedTuple):
    main: Section = Section()
    # The sections for single modules, each with a pattern such as `net.*`.
    overrides: tuple[tuple[str, Section], ...] = ()
    # What the config's paths are relative to.
    folder: str = os.curdir

    def paths(self, name: str, separators: str = ",\n") -> list[str]:
        own_folder = os.path.dirname(os.path.abspath(self.main.path))
        written = (
            re.sub(r"\$\{?MYPY_CONFIG_FILE_DIR\}?", lambda _: own_folder, word)
            for word in self.main.words(name, separators)
        )
        return [
            os.path.join(self.folder, os.path.expandvars(os.path.expanduser(path)))
            for path in written
        ]

    def sections_for(self, module_names: Iterable[str]) -> list[Section]:
        """The sections that apply to a module. Later ones override earlier ones, as in mypy."""
        names = list(module_names)
        matching = [
            (pattern, section)
            for pattern, section in self.overrides
            if any(_matches(pattern, name) for name in names)
        ]
        matching.sort(key=lambda override: _precedence(override[0]))
        return [section for _, section in matching]


def find_config() -> str | None:
    """The file that mypy would choose."""
    for path in config_files.project_config_files():
        if os.path.basename(path) in config_files.OWN_NAMES or _read_sections(path):
            return path
    return next(filter(os.path.isfile, config_files.user_config_files()), None)


def read_config(path: str) -> MypyConfig:
    sections = _read_sections(path)
    main = {key: value for name, options in sections if not name for key, value in options.items()}
    overrides = tuple(
        (pattern, _section(path, options)) for pattern, options in sections if pattern
    )
    # mypy takes paths from the working folder, which makes no sense for a config above it.
    is_above = path in config_files.project_config_files()
    folder = (os.path.dirname(path) if is_above else "") or os.curdir
    return MypyConfig(_section(path, main), overrides, folder)


def _section(path: str, options: dict[str, Any]) -> Section:
    return Section(path, {key.lower().replace("-", "_"): value for key, value in options.items()})


def _read_sections(path: str) -> list[tuple[str, dict[str, Any]]]:
    """Each section with its pattern of modules, which is empty for the main one."""
    sections = config_files.read_sections(path, "mypy")
    if not config_files.is_toml(path):
        return [
            (pattern.strip(), options)
            for name, options in sections.items()
            if plain_name(name) == "mypy" or name.lower().startswith("mypy-")
            for pattern in name[len("mypy-") :].split(",")
        ]
    main = table(path, table(path, sections, "tool"), "mypy")
    overrides = main.get("overrides", [])
    if not isinstance(overrides, list) or not all(isinstance(each, dict) for each in overrides):
        raise SettingsError(f"{path}: mypy's overrides must be written as [[tool.mypy.overrides]]")
    return [("", main)] * bool(main) + [
        (pattern, options)
        for options in overrides
        for pattern in Section(path, options).words("module")
    ]


def _matches(pattern: str, module: str) -> bool:
    """A `*` stands for zero or more parts of the name."""
    parts = (r"(\..+)?" if part == "*" else re.escape(f".{part}") for part in pattern.split("."))
    return re.fullmatch("".join(parts), f".{module}") is not None


def _precedence(pattern: str) -> tuple[int, int]:
    if "*" not in pattern:
        return 2, 0
    return (1, 0) if "*" in pattern.removesuffix(".*") else (0, pattern.count("."))
