"""Editors find a Python function's docstring in torch's source. A native one gets a link."""

import ast
import inspect
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Final

from typedtorch.stub_generator.model import set_body
from typedtorch.stub_generator.observed import import_torch

_SITE: Final = "https://docs.pytorch.org/docs/stable"


def docstring_of(op: str, plain: Sequence[ast.stmt]) -> str | None:
    """The stubs that `typedtorch stubs` writes have torch's own text already."""
    texts = (ast.get_docstring(each, False) for each in plain if isinstance(each, ast.FunctionDef))
    return next(filter(None, texts), None) or _link_to_manual(op)


def _link_to_manual(op: str) -> str | None:
    """None where a docstring of ours would hide torch's, or torch documents nothing."""
    path = op.removeprefix("torch.")
    found = reduce(lambda owner, part: getattr(owner, part, None), path.split("."), import_torch())
    if found is None or inspect.isfunction(found) or not found.__doc__ or "._" in op:
        return None
    if op.startswith("special."):
        return f"See {_SITE}/special.html#torch.{path}"
    return f"See {_SITE}/generated/torch.{path}.html"


def set_docstring(functions: Iterable[ast.stmt], text: str | None) -> None:
    for function in functions:
        if isinstance(function, ast.FunctionDef):
            set_body(function, text)
