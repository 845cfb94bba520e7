"""Declarations kept as text, and how they are merged into the stubs."""

import ast
import builtins
from typing import Final

from typedtorch.stub_generator.model import (
    MARKER_MODULE,
    TENSOR,
    Declarations,
    Stub,
    by_name,
    rewrite_names,
    update_members,
)

_TYPING: Final = "Any Final Generic Literal SupportsFloat SupportsIndex TypeAlias overload"
# Any other name in a fragment is a builtin or is written in full.
_SHORT_NAMES: Final = {
    **{name: f"typing.{name}" for name in _TYPING.split()},
    **{name: f"collections.abc.{name}" for name in ("Iterator", "Sequence")},
    **{name: f"torch._C.{name}" for name in ("Generator", "Size", "dtype")},
    **{name: f"{MARKER_MODULE}.{name}" for name in ("DType_co", "Shape_co")},
    "Self": "typing_extensions.Self",
    "TypeVar": "typing_extensions.TypeVar",
    "Tensor": TENSOR,
}


def parse(text: str, module: str) -> Declarations:
    """Names that are neither short, builtin nor dotted belong to `module`."""

    def absolute(name: str) -> str:
        if "." in name:
            return name
        return _SHORT_NAMES.get(name, f"{'builtins' if hasattr(builtins, name) else module}.{name}")

    return by_name(rewrite_names(ast.parse(text), absolute).body)


def parse_type(text: str) -> ast.expr:
    (statement,) = parse(f"value: {text}", "builtins")["value"]
    assert isinstance(statement, ast.AnnAssign)
    return statement.annotation


def merge(stub: Stub, declarations: Declarations) -> None:
    """A class that exists gains the members given, and the bases if any. The rest is replaced."""
    for name, statements in declarations.items():
        new, existing = statements[0], stub.find_class(name)
        if existing and isinstance(new, ast.ClassDef):
            existing.bases = new.bases or existing.bases
            update_members(existing, by_name(new.body))
        else:
            stub.declare(name, statements)
