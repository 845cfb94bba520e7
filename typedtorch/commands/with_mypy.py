"""`typedtorch check --all`: mypy in this process, with the plugin and no set-up."""

import os
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

from mypy import build, defaults, util
from mypy.errors import CompileError
from mypy.fscache import FileSystemCache
from mypy.main import maybe_write_junit_xml, process_options, show_messages
from mypy.modulefinder import BuildSource
from mypy.options import Options

from typedtorch.analysis.project.mypy_config import find_config
from typedtorch.commands.module_names import rename_after, rename_duplicates
from typedtorch.config_files import SettingsError, project_config_files

_PLUGIN: Final = "typedtorch.mypy_plugin"
_JSON_ERROR: Final = re.compile(r'\{.*"severity": "error"')
_CONFIG_FOLDER: Final = re.compile(rb"\$\{?MYPY_CONFIG_FILE_DIR\}?")


class _StandIn(NamedTuple):
    """A copy of the config that lies in `folder`. With no copy, mypy reads no config."""

    copy: str
    folder: str


class _Run(NamedTuple):
    lines_by_file: dict[str | None, list[str]]
    blocker: CompileError | None
    # Freeing this takes longer than a warm check, so it is kept until the process ends.
    build_result: build.BuildResult | None


def check_with_mypy(mypy_args: list[str]) -> int:
    """Returns mypy's exit status. As in mypy, it ends the process unless given --no-fast-exit."""
    started = time.time()
    sys.setrecursionlimit(defaults.RECURSION_LIMIT)
    fscache = FileSystemCache()
    sources, options = _read_options(mypy_args, fscache)

    rename_duplicates(sources)
    run = _run_mypy(sources, options, fscache)
    while run.blocker and rename_after(_all_lines(run), sources):
        run = _run_mypy(sources, options, fscache)

    error_count = _print(run, len(sources), options, time.time() - started)
    status = 2 if run.blocker else 1 if error_count else 0
    if options.fast_exit:
        util.hard_exit(status)
    return status


def _read_options(args: list[str], fscache: FileSystemCache) -> tuple[list[BuildSource], Options]:
    with TemporaryDirectory() as scratch:
        is_named = any(word.startswith("--config") for word in args)
        stand_in = None if is_named else _readable_config(scratch)
        flags = [] if stand_in is None else [f"--config-file={stand_in.copy}"]
        try:
            sources, options = process_options(
                ["--check-untyped-defs", *flags, *args],
                fscache=fscache,
                program="typedtorch check --all",
            )
        except UnicodeDecodeError:
            raise SettingsError("mypy cannot read its config file; save it as UTF-8") from None
    if stand_in:
        options.config_file = None
        options.plugins = [
            os.path.join(stand_in.folder, each) if ".py:" in f"{each}:" else each
            for each in options.plugins
        ]
    if options.install_types:
        raise SettingsError("run mypy itself for --install-types")
    if not any(plugin.partition(":")[0] == _PLUGIN for plugin in options.plugins):
        options.plugins = [*options.plugins, _PLUGIN]
    # mypy loads plugins only if it has a config file.
    options.config_file = options.config_file or os.devnull
    # Our options differ from those of the project's own mypy runs, which would evict our cache.
    if options.cache_dir == defaults.CACHE_DIR:
        options.cache_dir = os.path.join(defaults.CACHE_DIR, "typedtorch")
    if options.num_workers:
        options.native_parser = True  # as mypy's own command does
    return sources, options


def _readable_config(scratch: str) -> _StandIn | None:
    """mypy stops at a config that is not UTF-8, and passes over one with a byte-order mark."""
    if all(_readable(path) == Path(path).read_bytes() for path in project_config_files()):
        return None
    if (path := find_config()) is None:
        return _StandIn("", os.curdir)
    folder, copy = os.path.dirname(os.path.abspath(path)), Path(scratch, os.path.basename(path))
    copy.write_bytes(_CONFIG_FOLDER.sub(lambda _: os.fsencode(folder), _readable(path)))
    return _StandIn(str(copy), folder)


def _readable(path: str) -> bytes:
    return Path(path).read_bytes().decode("utf-8-sig", errors="replace").encode()


def _run_mypy(sources: list[BuildSource], options: Options, fscache: FileSystemCache) -> _Run:
    lines_by_file: dict[str | None, list[str]] = {}

    def collect(file: str | None, lines: list[str], _is_serious: bool) -> None:
        if lines:
            lines_by_file.setdefault(file, []).extend(lines)

    try:
        result = build.build(sources, options, flush_errors=collect, fscache=fscache)
    except CompileError as error:
        return _Run(lines_by_file, error, None)
    return _Run(lines_by_file, None, result)


def _all_lines(run: _Run) -> list[str]:
    return [line for lines in run.lines_by_file.values() for line in lines]


def _print(run: _Run, source_count: int, options: Options, seconds: float) -> int:
    """Returns the number of errors."""
    lines = _all_lines(run)
    is_serious = run.blocker is not None and not run.blocker.use_stdout
    maybe_write_junit_xml(seconds, is_serious, lines, run.lines_by_file, options)
    formatter = util.FancyFormatter(sys.stdout, sys.stderr, options.hide_error_codes)
    shown = formatter.fit_in_terminal(lines) if options.pretty and not options.output else lines
    show_messages(shown, sys.stderr if is_serious else sys.stdout, formatter, options)
    if options.output:
        return sum(bool(_JSON_ERROR.match(line)) for line in lines)
    errors, _, files = util.count_stats(lines)
    color, is_blocked = options.color_output, run.blocker is not None
    if options.error_summary and errors:
        print(
            formatter.format_error(
                errors, files, source_count, blockers=is_blocked, use_color=color
            )
        )
    elif options.error_summary and not is_blocked:
        print(formatter.format_success(source_count, color))
    return errors
