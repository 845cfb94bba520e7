"""The `typedtorch` command. Each subcommand imports what it needs, so that all start quickly."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from typedtorch.config_files import SettingsError


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None and words[:1] in (["check"], ["show"]) and "--all" not in words:
        # The analyzer collects between files, where that is cheap.
        gc.disable()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run(words)
        sys.stdout.flush()
        return status
    except SettingsError as error:
        print(f"typedtorch {words[0]}: error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
    except BrokenPipeError:
        # Python flushes stdout on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 2


def _run(words: list[str]) -> int:
    if words[:1] == ["check"] and "--all" in words:
        return _check_with_mypy([word for word in words[1:] if word != "--all"])
    args = _parse(words)
    if args.version:
        return _print_version()
    if args.command == "stubs":
        return _write_stubs(args.folder)
    if args.command == "server":
        from typedtorch.server.protocol import serve

        return serve()
    if args.command == "show":
        from typedtorch.commands.show import show

        return show(args)
    from typedtorch.commands.check import check

    return check(args)


def _check_with_mypy(mypy_args: list[str]) -> int:
    try:
        from mypy.version import __version__ as installed
    except ImportError:
        raise SettingsError("--all needs mypy, which is not installed") from None
    from typedtorch.mypy_plugin import OLDEST_MYPY

    if int(installed.partition(".")[0]) < OLDEST_MYPY[0]:
        raise SettingsError(f"--all needs mypy {OLDEST_MYPY[0]} or newer, and found {installed}")
    from typedtorch.commands.with_mypy import check_with_mypy

    return check_with_mypy(mypy_args)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _build_parser()
    args, rest = parser.parse_known_args(words)
    flags = [word for word in rest if word.startswith("-")]
    if flags and args.command == "check":
        raise SettingsError(f"unknown flag {flags[0]}; mypy's other flags need --all")
    if flags or (rest and args.command != "check" and args.command != "show"):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if not args.command and not args.version:
        parser.error("choose a command: check, show, server or stubs")
    if rest:
        # argparse takes only the paths that stand before the next flag.
        args.paths += rest
    return args


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="typedtorch",
        description="Find dtype and shape mistakes in PyTorch code before it runs.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action="store_true", help="show the versions of typedtorch, torch and mypy"
    )
    commands = parser.add_subparsers(dest="command", title="commands")
    check = commands.add_parser(
        "check",
        help="check files or folders",
        usage="%(prog)s [FLAG ...] PATH ...",
        description="Follow tensors through the code, without running it, and report mistakes.",
        epilog="Exit status: 0 if no error is shown, 1 if one is, 2 if the check could not finish.",
        allow_abbrev=False,
    )
    _add_source_arguments(check, outputs=("text", "json", "github"))
    _add_report_arguments(check)
    show = commands.add_parser(
        "show",
        help="show the dtype and shape of each tensor",
        usage="%(prog)s [FLAG ...] PATH ...",
        description="Print the source with what is known of each tensor, and where most is lost.",
        allow_abbrev=False,
    )
    _add_source_arguments(show, outputs=("text", "json"))
    server = commands.add_parser(
        "server",
        help="run the language server for an editor",
        description="Speak the Language Server Protocol over standard input and output.",
    )
    server.add_argument("--stdio", action="store_true", help="has no effect; some editors pass it")
    stubs = commands.add_parser(
        "stubs",
        help="write stubs for the installed torch",
        description="Write stubs that match the installed torch and hold its docstrings. "
        "Files that this command did not write are never overwritten.",
    )
    stubs.add_argument("folder", nargs="?", default="typings", help="default: %(default)s")
    return parser


def _add_source_arguments(command: argparse.ArgumentParser, outputs: tuple[str, ...]) -> None:
    add = command.add_argument
    add("paths", nargs="*", metavar="PATH", help="a Python file, a notebook or a folder")
    add("-O", "--output", choices=outputs, default="text", help="default: %(default)s")
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="REGEX",
        help="skip the files and folders whose path holds a match",
    )
    add("--exclude-gitignore", action="store_true", help="skip what git ignores")
    add("--config-file", metavar="FILE", help="default: the one that mypy would read")
    add("--cache-dir", metavar="FOLDER", help="default: .mypy_cache")
    add(
        "-n",
        "--num-workers",
        dest="workers",
        type=_worker_count,
        metavar="N",
        help="how many processes to use; default: one for each core, if there is enough to do",
    )


def _add_report_arguments(check: argparse.ArgumentParser) -> None:
    add = check.add_argument
    add("--pretty", action="store_true", help="show the source line of each error")
    for flag, text in (
        ("--enable-error-code", "also report this code, such as torch-lossy"),
        ("--disable-error-code", "do not report this code"),
    ):
        add(flag, action="append", default=[], metavar="CODE", help=text)
    add("--junit-xml", metavar="FILE", help="also write the errors to this file, as JUnit XML")
    add("--all", action="store_true", help="run mypy with the plugin instead; takes mypy's flags")


def _worker_count(text: str) -> int | None:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of processes")
    return None if text == "auto" else int(text)


def _print_version() -> int:
    from importlib.metadata import distributions

    for name in ("typedtorch", "torch", "mypy"):
        print(name, next((found.version for found in distributions(name=name)), "not installed"))
    return 0


def _write_stubs(folder: str) -> int:
    from pathlib import Path

    from typedtorch.stub_generator.install import StubsError, write_user_stubs

    try:
        print("Wrote", " and ".join(map(str, write_user_stubs(Path(folder)))))
    except StubsError as error:
        print(f"typedtorch stubs: error: {error}", file=sys.stderr)
        return 2
    return 0
