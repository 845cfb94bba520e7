"""The `typedtorch` command. Each subcommand imports what it needs, so that all start quickly."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str] | None = None) -> int:
    parser = _build_parser()
    args, mypy_args = parser.parse_known_args(argv)
    if mypy_args and args.command != "check":
        parser.error(f"unrecognized arguments: {' '.join(mypy_args)}")
    if not args.command and not args.version:
        parser.error("choose a command: check or stubs")
    try:
        if args.version:
            return _print_version()
        if args.command == "stubs":
            return _write_stubs(args.folder)
        from typedtorch.check_command.run import check

        return check(mypy_args, show_all=args.all)
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
    except BrokenPipeError:
        # Python flushes stdout on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 2


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="typedtorch",
        description="Find dtype and rank mistakes in PyTorch code before it runs.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action="store_true", help="show the versions of typedtorch, torch and mypy"
    )
    commands = parser.add_subparsers(dest="command", title="commands")
    check = commands.add_parser(
        "check",
        help="check files or folders",
        usage="%(prog)s [--all] [MYPY_FLAG ...] PATH ...",
        description="Run mypy with the typedtorch plugin, also inside unannotated functions. "
        "The project's mypy config is honoured, and other flags go to mypy (see mypy --help).",
        epilog="Exit status: 0 if no error is shown, 1 if one is, 2 if the check could not finish.",
        allow_abbrev=False,
    )
    check.add_argument(
        "--all", action="store_true", help="also show errors that are not about dtypes or ranks"
    )
    stubs = commands.add_parser(
        "stubs",
        help="write stubs for the installed torch",
        description="Write stubs that match the installed torch and hold its docstrings. "
        "Files that this command did not write are never overwritten.",
    )
    stubs.add_argument(
        "folder", nargs="?", type=Path, default="typings", help="default: %(default)s"
    )
    return parser


def _print_version() -> int:
    from importlib.metadata import distributions

    for name in ("typedtorch", "torch", "mypy"):
        print(name, next((found.version for found in distributions(name=name)), "not installed"))
    return 0


def _write_stubs(folder: Path) -> int:
    from typedtorch.stub_generator.install import StubsError, write_user_stubs

    try:
        print(f"Wrote {write_user_stubs(folder)}")
    except StubsError as error:
        print(f"typedtorch stubs: error: {error}", file=sys.stderr)
        return 2
    return 0
