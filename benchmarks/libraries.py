"""Checks released libraries under stock torch and under typedtorch, and prints the difference."""

import argparse
import json
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path
from typing import Any, Final

from mypy import build
from mypy.defaults import RECURSION_LIMIT
from mypy.errors import CompileError
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, Type, flatten_nested_unions, get_proper_type
from workspace import PINNED, PLUGIN_LINE, Library, Workspace

MODES: Final = ("plugin", "no-plugin")
TENSOR: Final = "torch._tensor.Tensor"


@dataclass(frozen=True)
class Result:
    errors: list[dict[str, Any]]  # as `mypy --output json` prints them
    tensors: int  # the expressions that mypy sees as tensors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "libraries",
        nargs="*",
        type=Library.parse,
        default=[Library.parse(name) for name in PINNED],
        metavar="LIBRARY",
        help=f"{', '.join(PINNED)} (the default is all of them), or any NAME==VERSION",
    )
    parser.add_argument(
        "--mode",
        choices=("stock", *MODES),
        action="append",
        help="what to compare with stock, repeatable (default: both); stock only fills the cache",
    )
    parser.add_argument("--summary", action="store_true", help="do not list the new errors")
    Workspace.add_option(parser)
    args = parser.parse_args()

    for library in args.libraries:
        packages = args.cache.packages(library)
        lines = sum(
            len(path.read_bytes().splitlines())
            for package in packages
            for path in package.rglob("*.py")
        )
        print(f"\n{library}: {lines:,} lines", flush=True)
        stock = stock_result(args.cache, library)
        print(f"  stock: {describe(stock)}", flush=True)
        for mode in args.mode or MODES:
            if mode != "stock":
                result = check(args.cache, library, mode)
                print(f"  {mode}: {describe(result)}")
                compare(stock, result, lines, list_errors=not args.summary)


def stock_result(workspace: Workspace, library: Library) -> Result:
    tools = "-".join(f"{name}{version(name)}" for name in ("mypy", "torch", "numpy"))
    saved = workspace.folder / f"{library}-{sys.implementation.cache_tag}-{tools}-errors.json"
    if not saved.exists():
        saved.write_text(json.dumps(asdict(check(workspace, library, "stock"))), encoding="utf-8")
    return Result(**json.loads(saved.read_text(encoding="utf-8")))


def check(workspace: Workspace, library: Library, mode: str) -> Result:
    flags = workspace.mypy_flags(
        with_stubs=mode != "stock", settings=PLUGIN_LINE if mode == "plugin" else ""
    )
    # mypy keeps global state, so each check gets a process of its own.
    with ProcessPoolExecutor(max_workers=1) as pool:
        return pool.submit(run_mypy, workspace.packages(library), flags).result()


def run_mypy(packages: list[Path], flags: list[str]) -> Result:
    sys.setrecursionlimit(RECURSION_LIMIT)
    os.chdir(packages[0].parent)
    flags = [*flags, "--output=json", "--show-traceback", f"--cache-dir={os.devnull}"]
    sources, options = process_options([*flags, *(package.name for package in packages)])
    options.export_types = options.preserve_asts = True
    try:
        checked = build.build(sources, options)
    except CompileError as error:
        sys.exit("\n".join(["mypy could not finish:", *error.messages[-5:]]))
    messages = [json.loads(line) for line in checked.errors]
    tensors = sum(
        may_be_tensor(checked.types[expression])
        for source in sources
        for expression in get_subexpressions(checked.files[source.module])
        if expression in checked.types
    )
    errors = [message for message in messages if message["severity"] == "error"]
    return Result(errors, tensors)


def may_be_tensor(expression_type: Type) -> bool:
    members = map(get_proper_type, flatten_nested_unions([expression_type]))
    return any(isinstance(member, Instance) and member.type.has_base(TENSOR) for member in members)


def describe(result: Result) -> str:
    return f"{len(result.errors):,} errors, {result.tensors:,} tensor expressions"


def compare(stock: Result, result: Result, lines: int, *, list_errors: bool) -> None:
    new = only_in(result, stock)
    codes = Counter(str(error["code"]) for error in new)
    others = [error for error in new if not str(error["code"]).startswith("torch-")]
    rate = len(others) / lines * 10_000
    print(
        f"    new: {len(new) - len(others)} torch-*, {len(others)} others"
        f" ({rate:.2f} per 10,000 lines); gone: {len(only_in(stock, result))}"
    )
    rejected = {(error["file"], error["line"]) for error in stock.errors}
    recoded = sum((error["file"], error["line"]) in rejected for error in others)
    print(f"    {recoded} of the others are on lines that stock rejects with another code")
    if codes:
        print("    by code:", ", ".join(f"{code} {count}" for code, count in codes.most_common()))
    if list_errors:
        for error in new:
            print("      {file}:{line}: {message}  [{code}]".format_map(error))
    sys.stdout.flush()


def only_in(result: Result, other: Result) -> list[dict[str, Any]]:
    """Texts differ wherever a type is printed, so errors are matched by place and code."""
    place = itemgetter("file", "line", "code")
    shared = set(map(place, other.errors))
    return [error for error in result.errors if place(error) not in shared]


if __name__ == "__main__":
    main()
