"""Runs mypy in this process and prints the messages that matter."""

import os
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from io import TextIOWrapper
from typing import Final

from mypy import build, defaults, util
from mypy.errors import CompileError
from mypy.fscache import FileSystemCache
from mypy.main import maybe_write_junit_xml, process_options, show_messages
from mypy.modulefinder import BuildSource
from mypy.options import Options

from typedtorch.check_command.messages import Message, output_lines, parse_messages
from typedtorch.check_command.module_names import rename_after, rename_duplicates
from typedtorch.check_command.relevance import explain_blocker, is_relevant

_PLUGIN: Final = "typedtorch.mypy_plugin"


@dataclass
class _Findings:
    messages: list[Message] = field(default_factory=list)
    blockers: list[Message] = field(default_factory=list)
    is_blocked: bool = False
    is_serious: bool = False  # mypy's word for a failure that belongs on stderr
    # Freeing this takes longer than a warm check, so it is kept until the process ends.
    build_result: build.BuildResult | None = None


def check(mypy_args: list[str], *, show_all: bool) -> int:
    """Returns mypy's exit status. As in mypy, it ends the process unless given --no-fast-exit."""
    started = time.time()
    sys.setrecursionlimit(defaults.RECURSION_LIMIT)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    fscache = FileSystemCache()
    sources, options = process_options(
        ["--check-untyped-defs", *mypy_args], fscache=fscache, program="typedtorch check"
    )
    formatter = util.FancyFormatter(sys.stdout, sys.stderr, options.hide_error_codes)
    _prepare(options)

    rename_duplicates(sources)
    found = _run_mypy(sources, options, fscache)
    while rename_after(found.blockers, sources):
        found = _run_mypy(sources, options, fscache)

    if show_all:
        shown = found.messages + found.blockers
    else:
        shown = [*filter(is_relevant, found.messages), *explain_blocker(found.blockers)]
    _print_messages(shown, found, options, formatter, time.time() - started)
    errors = [message for message in shown if message.severity == "error"]
    if options.error_summary and not options.output:
        _print_summary(errors, len(sources), found, options, formatter)

    status = 2 if found.is_blocked else 1 if errors else 0
    if options.fast_exit:
        util.hard_exit(status)
    return status


def _prepare(options: Options) -> None:
    if options.install_types:
        print("typedtorch check: error: run mypy itself for --install-types", file=sys.stderr)
        sys.exit(2)
    if not any(plugin.partition(":")[0] == _PLUGIN for plugin in options.plugins):
        options.plugins = [*options.plugins, _PLUGIN]
    # mypy loads plugins only if it has a config file.
    options.config_file = options.config_file or os.devnull
    # Our options differ from those of the project's own mypy runs, which would evict our cache.
    if options.cache_dir == defaults.CACHE_DIR:
        options.cache_dir = os.path.join(defaults.CACHE_DIR, "typedtorch")
    if options.num_workers:
        options.native_parser = True  # as mypy's own command does
    options.hide_error_codes = False  # the filter reads them


def _run_mypy(sources: list[BuildSource], options: Options, fscache: FileSystemCache) -> _Findings:
    found = _Findings()
    batches: list[list[Message]] = []

    def collect(_file: str | None, lines: list[str], _is_serious: bool) -> None:
        batches.append(parse_messages(lines))

    try:
        found.build_result = build.build(sources, options, flush_errors=collect, fscache=fscache)
    except CompileError as error:
        found.blockers = batches.pop()
        found.is_blocked = True
        found.is_serious = not error.use_stdout
    found.messages = [message for batch in batches for message in batch]
    return found


def _print_messages(
    messages: list[Message],
    found: _Findings,
    options: Options,
    formatter: util.FancyFormatter,
    seconds: float,
) -> None:
    by_file: defaultdict[str | None, list[Message]] = defaultdict(list)
    for message in messages:
        by_file[message.file].append(message)
    lines_by_file = {
        file: output_lines(group, hide_codes=formatter.hide_error_codes)
        for file, group in by_file.items()
    }
    lines = [line for group in lines_by_file.values() for line in group]
    maybe_write_junit_xml(seconds, found.is_serious, lines, lines_by_file, options)
    if options.pretty and not options.output:
        lines = formatter.fit_in_terminal(lines)
    show_messages(lines, sys.stderr if found.is_serious else sys.stdout, formatter, options)


def _print_summary(
    errors: list[Message],
    source_count: int,
    found: _Findings,
    options: Options,
    formatter: util.FancyFormatter,
) -> None:
    color = options.color_output
    if errors:
        files = len({error.file for error in errors})
        blocked = found.is_blocked
        print(
            formatter.format_error(
                len(errors), files, source_count, blockers=blocked, use_color=color
            )
        )
    elif not found.is_blocked:
        print(formatter.format_success(source_count, color))
