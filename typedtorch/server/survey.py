"""What the disk holds for a workspace: its config and its files."""

import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtorch.analysis.project.mypy_config import MypyConfig, Section
from typedtorch.commands.check import validate_codes
from typedtorch.commands.request import choose_config, configured_paths, file_finder
from typedtorch.config_files import SettingsError
from typedtorch.settings import Settings, load_settings

# An editor may have been started in a home folder.
MAX_FILES: Final = 5_000


class Survey(NamedTuple):
    config: MypyConfig
    settings: Settings
    files: tuple[str, ...]
    # What the user has to be told about it.
    warning: str | None = None


def take_survey(folders: Sequence[str]) -> Survey:
    """The config is the one that `typedtorch check` would read in the working folder."""
    try:
        config_file, config = choose_config(None)
        settings = load_settings(config_file)
        _validate(config)
        survey = Survey(config, settings, _find_files(config, folders))
    except SettingsError as error:
        warning = f"going on with the default settings: {error}"
        survey = Survey(MypyConfig(), Settings(), _find_files(MypyConfig(), folders), warning)
    if len(survey.files) <= MAX_FILES:
        return survey
    warning = (
        f"checking only open files, since the workspace has more than {MAX_FILES:,}; "
        "narrow it with `files` or `exclude` in mypy's config"
    )
    return survey._replace(files=(), warning=warning)


def stamp_of(file: str) -> tuple[int, int] | None:
    """It changes when the file does."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _validate(config: MypyConfig) -> None:
    validate_codes(Section(), config)
    for section in (config.main, *(section for _, section in config.overrides)):
        section.flag("ignore_errors")


def _find_files(config: MypyConfig, folders: Sequence[str]) -> tuple[str, ...]:
    paths = filter(os.path.exists, configured_paths(config) or folders)
    return tuple(file_finder(config).find(paths))
