"""What only a running torch shows: names that it makes at import, and native docstrings."""

import ast
import importlib
import inspect
import keyword
import sys
from enum import Enum
from types import ModuleType
from typing import Any, Final

from typedtorch.stub_generator import fragments
from typedtorch.stub_generator.model import (
    ANY,
    Declarations,
    Function,
    Stub,
    Stubs,
    by_name,
    dotted_name,
    is_private_module,
    set_body,
    update_members,
    variable,
)
from typedtorch.stub_generator.schemas import declare_native

_NAMED_TUPLE: Final = """
class {name}(tuple[{tensors}]):
    def __new__(cls, sequence: tuple[{tensors}]) -> Self: ...
    n_fields: Final[int]
    n_sequence_fields: Final[int]
    n_unnamed_fields: Final[int]
"""
_FIELD: Final = """
    @property
    def {}(self) -> Tensor: ...
"""


def import_torch() -> Any:
    return importlib.import_module("torch")


def _is_public(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_") and not keyword.iskeyword(name)


def _is_untyped(statements: list[ast.stmt] | None) -> bool:
    first = statements[0] if statements else None
    return isinstance(first, ast.AnnAssign) and dotted_name(first.annotation) == ANY


def _declaration(name: str, value: object, *, is_method: bool = False) -> list[ast.stmt]:
    if type(value) is type and value.__module__ == "torch.return_types":
        fields: tuple[str, ...] = vars(value)["__match_args__"]
        text = _NAMED_TUPLE.format(name=name, tensors=", ".join(["Tensor"] * len(fields)))
        return fragments.parse(text + "".join(map(_FIELD.format, fields)), "builtins")[name]
    if inspect.ismethoddescriptor(value) if is_method else inspect.isbuiltin(value):
        op = getattr(value, "__name__", name)
        schemas = import_torch()._C._jit_get_schemas_for_operator(f"aten::{op}")
        # TorchScript's own builtins share the namespace, but have no kernel.
        has_kernel = import_torch()._C._dispatch_has_kernel
        schemas = [s for s in schemas if has_kernel(f"{s.name}.{s.overload_name}".rstrip("."))]
        return declare_native(name, op, schemas, is_method=is_method) or variable(name)
    return variable(name)


def add_observed_names(stubs: Stubs) -> None:
    """Declare the public names that the source does not show, and type the native ones."""
    for stub in stubs.values():
        if (module := sys.modules.get(stub.name)) is None:
            continue
        for name in stub.declarations:
            node, cls = stub.find_class(name), inspect.getattr_static(module, name, None)
            if node and issubclass(type(cls), type) and not node.decorator_list:
                _add_members(node, cls)
        if not is_private_module(stub.name) and not stub.has_foreign_names:
            _add_names(stub, module)


def _add_names(stub: Stub, module: ModuleType) -> None:
    exported = vars(module).get("__all__", ())
    for name in filter(_is_public, dir(module)):
        value = inspect.getattr_static(module, name, None)
        is_import = issubclass(type(value), ModuleType) and name not in exported
        is_missing = name not in stub and not is_import and f"{stub.name}.{name}" not in sys.modules
        if is_missing or _is_untyped(stub.declarations.get(name)):
            stub.declare(name, _declaration(name, value))
    if exported:
        stub.all_names = sorted({*(stub.all_names or ()), *exported})


def _add_members(node: ast.ClassDef, cls: type) -> None:
    if issubclass(cls, Enum | tuple) or getattr(cls, "_is_protocol", False):
        return
    is_tensor = cls is import_torch().Tensor
    # The stub of `Tensor` holds the members of its native base too.
    own, bases = (cls.__mro__[:2], cls.__mro__[2:]) if is_tensor else ([cls], cls.__mro__[1:])
    known = {*by_name(node.body), *(name for base in bases for name in vars(base))}
    values = {name: value for owner in reversed(own) for name, value in vars(owner).items()}
    missing = sorted(filter(_is_public, values.keys() - known))
    update_members(
        node,
        {
            n: _declaration(n, values[n], is_method=True) if is_tensor else variable(n)
            for n in missing
        },
    )


def add_observed_docstrings(stub: Stub) -> None:
    _document(stub.declarations, sys.modules.get(stub.name), stub.name)


def _document(declarations: Declarations, owner: object, module: str) -> None:
    for name, statements in declarations.items():
        # The natives of `torch` are declared in a module that exists only for checkers.
        holder = import_torch() if module == "torch._C._VariableFunctions" else owner
        value = inspect.getattr_static(holder, name, None)
        is_documented = isinstance(statements[0], Function | ast.ClassDef) and value is not None
        docstring = value.__doc__ if is_documented else None
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                members = by_name(statement.body)
                set_body(statement, ast.get_docstring(statement, clean=False) or docstring, members)
                _document(members, value, module)
            elif isinstance(statement, Function) and not ast.get_docstring(statement):
                set_body(statement, docstring)
