"""Joins the command line and the config into what a command is asked to do."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Final, NamedTuple

from typedtorch.analysis.project.discovery import Exclusion, FileFinder
from typedtorch.analysis.project.mypy_config import MypyConfig, Section, find_config, read_config
from typedtorch.analysis.run.inputs import RecordingProject
from typedtorch.config_files import SettingsError
from typedtorch.settings import load_settings

_CACHE_FOLDER: Final = ".mypy_cache"


class Request(NamedTuple):
    project: RecordingProject
    config: MypyConfig
    # The files that were named themselves, rather than found in a folder.
    named: frozenset[str]
    cache_folder: str


def read_request(args: Namespace) -> Request:
    """Raises `SettingsError` for a path, a flag or a setting that cannot be used."""
    config_file, config = choose_config(args.config_file)
    settings = load_settings(config_file)
    paths = args.paths or configured_paths(config)
    if not paths:
        raise SettingsError("name the files or folders to read, such as `.` for this folder")
    for path in paths:
        if not os.path.exists(path):
            raise SettingsError(f"{path}: no such file or folder")
    finder = file_finder(config, args.exclude, args.exclude_gitignore)
    files = finder.find(paths)
    if not files:
        left = " that are not excluded" if finder.excludes_any else ""
        raise SettingsError(f"there are no .py or .ipynb files{left} in {', '.join(paths)}")
    named = frozenset(os.path.abspath(path) for path in paths)
    project = RecordingProject(files, settings, search_path(config))
    return Request(project, config, named, _cache_folder(args.cache_dir, config))


def file_finder(
    config: MypyConfig, excluded: Sequence[str] = (), use_gitignore: bool = False
) -> FileFinder:
    exclusions = [
        *(_exclusion(pattern, os.curdir) for pattern in excluded),
        *(_exclusion(pattern, config.folder) for pattern in config.main.patterns("exclude")),
    ]
    return FileFinder(exclusions, use_gitignore or bool(config.main.flag("exclude_gitignore")))


def search_path(config: MypyConfig) -> list[str]:
    return [
        *filter(None, os.environ.get("MYPYPATH", "").split(os.pathsep)),
        *config.paths("mypy_path", ",:\n" if os.name == "posix" else ",;\n"),
    ]


def choose_config(named: str | None) -> tuple[str | None, MypyConfig]:
    if named:
        return named, read_config(named)
    try:
        found = find_config() if named is None else None
        return found, read_config(found) if found else MypyConfig(Section())
    except SettingsError as error:
        # If the file holds settings of ours, reading those raises the same error.
        load_settings(None)
        print(f"typedtorch: going on without mypy's config: {error}", file=sys.stderr)
        return None, MypyConfig()


def configured_paths(config: MypyConfig) -> list[str]:
    from glob import glob

    patterns = map(os.path.normpath, config.paths("files"))
    return [path for each in patterns for path in sorted(glob(each, recursive=True)) or [each]]


def _exclusion(pattern: str, folder: str) -> Exclusion:
    try:
        return Exclusion(re.compile(pattern), os.path.abspath(folder))
    except re.error as error:
        raise SettingsError(f"the exclude {pattern!r} is no regular expression: {error}") from None


def _cache_folder(named: str | None, config: MypyConfig) -> str:
    choices = [named, os.environ.get("MYPY_CACHE_DIR"), *config.paths("cache_dir", "\n")]
    folder = next(filter(None, choices), _CACHE_FOLDER)
    return os.path.join(os.path.expanduser(folder), "typedtorch")
