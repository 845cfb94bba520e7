"""A stub hides a native function's docstring, so each op gets a line: its dtypes, and a link."""

import ast
from collections.abc import Iterable
from functools import reduce
from typing import Final

from typedtorch.dtypes import BOOL, FAMILIES, DTypes
from typedtorch.stub_generator.observed import import_torch
from typedtorch.stub_generator.typed.plans import Plan
from typedtorch.stub_generator.typed.tables import marker_for

_SITE: Final = "https://docs.pytorch.org/docs/stable"
_GROUPS: Final = {"Bool": BOOL, **{name: FAMILIES[name] for name in ("Int", "Float", "Complex")}}
# Namespaces whose ops share one page.
_SINGLE_PAGE: Final = {"special", "nn.init"}


def _link(op: str) -> str:
    namespace, _, name = op.rpartition(".")
    path = op.removeprefix("torch.")
    if namespace in _SINGLE_PAGE:
        return f"{_SITE}/{namespace}.html#torch.{path}"
    found = reduce(lambda owner, part: getattr(owner, part, None), path.split("."), import_torch())
    if name.startswith("_") or found is None or not found.__doc__:
        return f"{_SITE}/{'tensors' if namespace == 'Tensor' else namespace}.html"
    return f"{_SITE}/generated/torch.{path}.html"


def _name(dtypes: DTypes | None) -> str:
    return marker_for(dtypes).removeprefix("_t.").removeprefix("Some").replace("Any", "varies")


def _in_brackets(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _gives(plan: Plan, dtypes: DTypes) -> str | None:
    each_one = {one: plan.outputs(plan.given(frozenset({one}), None)) for one in sorted(dtypes)}
    outputs = plan.outputs(plan.given(dtypes, None))
    if outputs is None:
        return None
    return _in_brackets(
        [
            "same"
            if all(found[at].dtypes == frozenset({one}) for one, found in each_one.items() if found)
            else _name(output.dtypes)
            for at, output in enumerate(outputs)
        ]
    )


def _rule(plan: Plan) -> str:
    if plan.others:
        operands = [f"`{each.name}`" for each in (plan.subject, *plan.others) if each]
        return f"The result's dtype is promoted from {' and '.join(operands)}"
    if plan.subject is None:
        outputs = plan.outputs({}) or ()
        return f"The result is {_in_brackets([_name(each.dtypes) for each in outputs])}"
    groups: dict[str, list[str]] = {}
    for name, dtypes in _GROUPS.items():
        groups.setdefault(_gives(plan, dtypes) or "error", []).append(name)
    if list(groups) == ["same"]:
        return f"The result has the dtype of `{plan.subject.name}`"
    parts = (f"{', '.join(names)} -> {result}" for result, names in groups.items())
    return f"The result's dtype, by `{plan.subject.name}`: {'; '.join(parts)}"


def summary(op: str, plan: Plan | None) -> str:
    if plan is None:
        return f"See {_link(op)}"
    options = " or ".join(f"`{each.name}`" for each in plan.overriding if each.name != "out")
    return f"{_rule(plan)}{options and f', unless {options} is given'}. See {_link(op)}"


def set_docstrings(functions: Iterable[ast.stmt], texts: Iterable[str | None]) -> None:
    for function, text in zip(functions, texts, strict=True):
        if text and isinstance(function, ast.FunctionDef):
            function.body = [ast.Expr(ast.Constant(text))]
