"""What newer releases of torch add, kept as data so that regenerating needs only one torch."""

import ast
import copy
import re
from pathlib import Path
from typing import Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import (
    Declarations,
    Function,
    Origin,
    Stub,
    Stubs,
    assigned_literal,
    assignment,
    by_name,
    is_annotated,
    parameters,
    set_body,
)
from typedtorch.stub_generator.printing import unparse

DATA: Final = Path(__file__).parent / "data"
_HEADER: Final = re.compile(r"^# (module|package) (\S+)\n", re.MULTILINE)


def additions_file(release: str) -> Path:
    return DATA / f"torch-{release}.txt"


def dump(stubs: Stubs) -> str:
    sections = ["# Recorded by `python -m typedtorch.stub_generator --add-release`. Do not edit.\n"]
    for name, stub in sorted(stubs.items()):
        body: list[ast.stmt] = []
        for local, origin in stub.exports.items():
            alias = ast.alias(origin.name or origin.module, local)
            body.append(
                ast.ImportFrom(origin.module, [alias], 0) if origin.name else ast.Import([alias])
            )
        if stub.all_names is not None:
            body += assignment("__all__", ast.List(list(map(ast.Constant, stub.all_names))))
        body += [statement for group in stub.declarations.values() for statement in group]
        text = unparse(ast.Module(body, []))
        sections.append(f"# {'package' if stub.is_package else 'module'} {name}\n{text}\n")
    return "\n".join(sections)


def load(text: str) -> Stubs:
    stubs: Stubs = {}
    _, *fields = _HEADER.split(text)
    for kind, name, section in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        tree = ast.parse(section)
        stub = stubs[name] = Stub(name, kind == "package", fragments.parse(section, name))
        if stub.declarations.pop("__all__", None):
            stub.all_names = assigned_literal(tree, "__all__")
        for line in tree.body:
            match line:
                case ast.ImportFrom(str(module), [ast.alias(symbol, str(local))]):
                    stub.exports[local] = Origin(module, symbol)
                case ast.Import([ast.alias(module, str(local))]):
                    stub.exports[local] = Origin(module)
    return stubs


def _names(function: Function) -> set[str]:
    return {parameter.arg for parameter in parameters(function)}


def _accepts_calls_to(new: Function, old: Function) -> bool:
    def positional(function: Function) -> list[str]:
        return [parameter.arg for parameter in function.args.posonlyargs + function.args.args]

    def required(function: Function) -> set[str]:
        keywords = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
        by_position = positional(function)[
            : len(positional(function)) - len(function.args.defaults)
        ]
        return {*by_position, *(parameter.arg for parameter, default in keywords if not default)}

    keeps_order = positional(new)[: len(positional(old))] == positional(old)
    return keeps_order and _names(new) >= _names(old) and required(new) <= required(old)


def _gains_parameters(old: list[ast.stmt], new: list[ast.stmt]) -> bool:
    """Whether the newer signatures take more, and still serve users of the older release."""
    before = [function for function in old if isinstance(function, Function)]
    after = [function for function in new if isinstance(function, Function)]
    gained = set().union(*map(_names, after)) - set().union(*map(_names, before))
    is_compatible = all(any(_accepts_calls_to(a, b) for a in after) for b in before)
    return bool(before and gained) and is_compatible


def _with_older_annotations(old: list[ast.stmt], new: list[ast.stmt]) -> list[ast.stmt]:
    """Stricter annotations would refuse calls that the older release's own types accept."""
    match old, new:
        case [ast.FunctionDef() as before], [ast.FunctionDef() as after]:
            declared = {parameter.arg: parameter.annotation for parameter in parameters(before)}
            for parameter in parameters(after):
                own = parameter.annotation if is_annotated(before) else None
                parameter.annotation = declared.get(parameter.arg, own)
            after.returns, after.decorator_list = before.returns, before.decorator_list
    return new


def _new_declarations(old: Declarations, new: Declarations) -> Declarations:
    added: Declarations = {}
    for name, statements in new.items():
        if name not in old:
            added[name] = statements
        elif _gains_parameters(old[name], statements):
            added[name] = _with_older_annotations(old[name], statements)
        elif isinstance(before := old[name][0], ast.ClassDef):
            after = copy.copy(statements[0])
            if isinstance(after, ast.ClassDef) and (
                members := _new_declarations(by_name(before.body), by_name(after.body))
            ):
                after.bases, after.keywords, after.decorator_list = [], [], []
                set_body(after, None, members)
                added[name] = [after]
    return added


def additions(base: Stubs, newer: Stubs) -> Stubs:
    added: Stubs = {}
    for name, stub in newer.items():
        old = base.get(name)
        if old is None:
            added[name] = stub
            continue
        declarations = _new_declarations(old.declarations, stub.declarations)
        change = Stub(
            name,
            stub.is_package,
            {symbol: lines for symbol, lines in declarations.items() if symbol not in old.exports},
            {symbol: origin for symbol, origin in stub.exports.items() if symbol not in old},
        )
        if old.all_names is not None:
            change.all_names = [n for n in stub.all_names or () if n not in old.all_names] or None
        if change.declarations or change.exports or change.all_names:
            added[name] = change
    return added


def apply(stubs: Stubs, added: Stubs) -> None:
    for name, change in added.items():
        stub = stubs.setdefault(name, Stub(name, change.is_package))
        stub.is_package |= change.is_package
        fragments.merge(stub, change.declarations)
        stub.exports |= change.exports
        if change.all_names is not None:
            stub.all_names = [*(stub.all_names or ()), *change.all_names]
