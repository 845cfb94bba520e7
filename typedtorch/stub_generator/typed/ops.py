"""The typed view of every op that a module or class declares."""

import ast
from collections.abc import Mapping
from inspect import Parameter, Signature

from typedtorch.rules import has_rule
from typedtorch.stub_generator.typed.claims import best_claim
from typedtorch.stub_generator.typed.docstrings import docstring_of, set_docstring
from typedtorch.stub_generator.typed.layout import Views, declarations
from typedtorch.stub_generator.typed.merging import merged
from typedtorch.stub_generator.typed.operators import operator_overloads
from typedtorch.stub_generator.typed.overloads import FLOATS_ONLY, ways_to_write, within_limit
from typedtorch.stub_generator.typed.probing import Probe
from typedtorch.stub_generator.typed.results import result_form
from typedtorch.stub_generator.typed.signatures import (
    read_signature,
    returning,
    write_definitions,
)
from typedtorch.stub_generator.typed.tables import Tables


def _probe(op: str, signature: Signature, named_tuples: Mapping[str, int]) -> Probe | None:
    form = result_form(signature.return_annotation, named_tuples)
    is_open = any(each.kind == Parameter.VAR_KEYWORD for each in signature.parameters.values())
    return Probe(op, signature, form) if form and not is_open else None


def _ways_to_write(probe: Probe, tables: Tables) -> list[list[Signature]]:
    if not probe.op.endswith("__") or ((claim := best_claim(probe)) and claim.covers_every_call):
        return ways_to_write(probe)
    # `abs(x)` goes through a protocol, where pyrefly takes the first overload whatever `x` is.
    return [operator_overloads(probe, tables) if len(probe.parameters) == 2 else [probe.signature]]


def _is_numpys(signature: Signature) -> bool:
    """Whether the stubs added this overload, for NumPy's name of a required `dim`."""
    return "axis" in signature.parameters and "dim" not in signature.parameters


def _signatures(
    op: str, plain: list[Signature], named_tuples: Mapping[str, int], tables: Tables
) -> list[Signature]:
    choices = []
    for signature in merged(plain):
        probe = _probe(op, signature, named_tuples)
        choices.append(_ways_to_write(probe, tables) if probe else [[signature]])
    torchs_own = [each for each in plain if not _is_numpys(each)] or plain
    return within_limit(choices, 2 * len(torchs_own) + 1)


def _op_views(
    op: str, functions: list[ast.FunctionDef], named_tuples: Mapping[str, int], tables: Tables
) -> Views | None:
    name, plain = functions[0].name, list(map(read_signature, functions))
    docstring = docstring_of(op, functions)
    if not any(_probe(op, each, named_tuples) for each in plain):
        set_docstring(functions, docstring)
        return None
    signatures = _signatures(op, plain, named_tuples, tables)
    typed = write_definitions(name, signatures)
    set_docstring(typed, docstring)
    if op not in FLOATS_ONLY:
        return Views(typed)
    # mypy fixes a variable's type at its first assignment. `| Any` lets it take another dtype.
    loose = [returning(each, f"{each.return_annotation} | _t.Any") for each in signatures]
    return Views(typed, write_definitions(name, loose))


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
    """`namespace` is the prefix of these ops in the rule table."""
    views = {}
    for name, statements in declarations(scope).items():
        op = f"{namespace}.{name}"
        if has_rule(op) and all(map(_is_plain_function, statements)):
            functions = [each for each in statements if isinstance(each, ast.FunctionDef)]
            if found := _op_views(op, functions, named_tuples, tables):
                views[name] = found
    return views
