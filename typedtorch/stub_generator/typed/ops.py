"""The typed view of every op that a module or class declares."""

import ast
from collections.abc import Mapping
from inspect import Parameter, Signature

from typedtorch.rules import has_rule
from typedtorch.stub_generator.typed.docstrings import set_docstrings, summary
from typedtorch.stub_generator.typed.layout import Views, declarations, for_all
from typedtorch.stub_generator.typed.overloads import typed_overloads, untyped
from typedtorch.stub_generator.typed.plans import Plan, best_plan
from typedtorch.stub_generator.typed.probing import Probe
from typedtorch.stub_generator.typed.results import result_form
from typedtorch.stub_generator.typed.signatures import read_signature, write_definitions
from typedtorch.stub_generator.typed.tables import Tables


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
    signatures: dict[Signature, str | None] = {}
    for function, probe, group, text in zip(functions, probes, groups, docstrings, strict=True):
        plain = untyped(probe, probe.signature) if probe else read_signature(function)
        for at, signature in enumerate(group or [plain]):
            signatures.setdefault(signature, None if at else text)
    # Jedi shows the docstring of a method's last overload.
    signatures[next(reversed(signatures))] = next(filter(None, docstrings))
    typed = write_definitions(functions[0].name, signatures)
    set_docstrings(typed, signatures.values())
    return Views(typed, None) if _would_disturb_mypy(op, plans) else for_all(typed)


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
