"""The typed view of every op that a module or class declares."""

import ast
import re
from collections.abc import Mapping
from inspect import Parameter, Signature
from itertools import chain
from typing import Final

from typedtorch.rules import has_rule
from typedtorch.stub_generator.typed.docstrings import set_docstrings, summary
from typedtorch.stub_generator.typed.layout import Views, declarations, for_all
from typedtorch.stub_generator.typed.overloads import typed_overloads, untyped
from typedtorch.stub_generator.typed.plans import Plan, best_plan
from typedtorch.stub_generator.typed.probing import Probe
from typedtorch.stub_generator.typed.results import result_form
from typedtorch.stub_generator.typed.signatures import (
    is_optional,
    read_signature,
    write_definitions,
)
from typedtorch.stub_generator.typed.tables import Tables

_SOLVED: Final = re.compile(r"_t\.[DR]\b")
_MAX_SOLVING: Final = 4


def _probe(op: str, function: ast.FunctionDef, named_tuples: Mapping[str, int]) -> Probe | None:
    signature = read_signature(function)
    form = result_form(signature.return_annotation, named_tuples)
    is_open = any(each.kind == Parameter.VAR_KEYWORD for each in signature.parameters.values())
    return Probe(op, signature, form) if form and not is_open else None


def _op_views(
    op: str, functions: list[ast.FunctionDef], named_tuples: Mapping[str, int], tables: Tables
) -> Views | None:
    probes = [_probe(op, function, named_tuples) for function in functions]
    plans = [best_plan(probe) if probe else None for probe in probes]
    docstrings = [ast.get_docstring(function, clean=False) for function in functions]
    if not any(docstrings):
        docstrings = [summary(op, plan) for plan in plans]
    groups = [typed_overloads(probe, tables) if probe else [] for probe in probes]
    if not any(groups):
        set_docstrings(functions, docstrings)
        return None
    plains = [
        untyped(probe, probe.signature) if probe else read_signature(function)
        for function, probe in zip(functions, probes, strict=True)
    ]
    signatures: dict[Signature, str | None] = {}
    for plain, group, text in zip(plains, groups, docstrings, strict=True):
        for at, signature in enumerate(group or [plain]):
            signatures.setdefault(signature, None if at else text)
    # Jedi shows the docstring of a method's last overload.
    signatures[next(reversed(signatures))] = next(filter(None, docstrings))
    typed = write_definitions(functions[0].name, signatures)
    set_docstrings(typed, signatures.values())
    if _would_disturb_mypy(op, plans):
        return Views(typed, None)
    for_mypy = dict.fromkeys(chain.from_iterable(map(_group_for_mypy, groups, plains)))
    if [*for_mypy] == [*signatures]:
        return for_all(typed)
    return Views(typed, [*write_definitions(functions[0].name, for_mypy)])


def _group_for_mypy(group: list[Signature], plain: Signature) -> list[Signature]:
    """Works around what mypy does when it solves a dtype from an argument."""
    solving = [each for each in group if _solves_an_argument(each)]
    # Before 2.5, it checks a nested call again for each such overload of each call around it.
    if not group or len(solving) > _MAX_SOLVING:
        return [plain]
    # It overlooks an unknown tensor in a union unless a second overload fits. Before 2.5, it also
    # demands the dtype of the variable that is assigned to, unless it can fall back.
    others = [each for each in group if each not in solving]
    is_covered = all(any(_takes_calls_of(other, each) for other in others) for each in solving)
    return group if is_covered else [*group, plain]


def _takes_calls_of(wider: Signature, signature: Signature) -> bool:
    required = {name for name, each in wider.parameters.items() if not is_optional(each)}
    return required <= signature.parameters.keys() <= wider.parameters.keys()


def _solves_an_argument(signature: Signature) -> bool:
    arguments = (each for name, each in signature.parameters.items() if name != "self")
    return any(_SOLVED.search(str(each.annotation)) for each in arguments)


def _would_disturb_mypy(op: str, plans: list[Plan | None]) -> bool:
    """Whether code that passes mypy today could stop passing. It then keeps torch's signature.

    Rows are `Any` in torch. And `arg-type` becomes `call-overload` when a binary op is split into
    overloads, which voids `type: ignore` comments; operators have a code of their own.
    """
    match plans:
        case [Plan(subject=Parameter(), others=[_, *_])]:
            return not op.endswith("__")
    return op == "Tensor.__iter__"


def _is_plain_function(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef) and all(
        ast.unparse(decorator).endswith("overload") for decorator in statement.decorator_list
    )


def op_views(
    scope: ast.Module | ast.ClassDef,
    namespace: str,
    named_tuples: Mapping[str, int],
    tables: Tables,
) -> dict[str, Views]:
    """`namespace` is the prefix of these ops in the rule table. Plain ops gain docstrings."""
    views = {}
    declared = declarations(scope)
    # A protocol is named after the first op that needs it, and short names are the familiar ones.
    for name in sorted(declared, key=lambda name: (name not in ("sin", "sum"), len(name))):
        op, statements = f"{namespace}.{name}", declared[name]
        if has_rule(op) and all(map(_is_plain_function, statements)):
            functions = [each for each in statements if isinstance(each, ast.FunctionDef)]
            views[name] = _op_views(op, functions, named_tuples, tables)
    return {name: found for name in declared if (found := views.get(name))}
