"""What only a running torch shows: names that it makes at import, and native docstrings."""

import ast
import importlib
import inspect
import keyword
import sys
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
    if isinstance(value, type) and value.__module__ == "torch.return_types":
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
        module = sys.modules.get(stub.name)
        if module is None or is_private_module(stub.name) or stub.has_foreign_names:
            continue
        for name, value in sorted(vars(module).items()):
            is_missing = name not in stub and not isinstance(value, ModuleType)
            if _is_public(name) and (is_missing or _is_untyped(stub.declarations.get(name))):
                stub.declare(name, _declaration(name, value))
        if exported := vars(module).get("__all__"):
            stub.all_names = sorted({*(stub.all_names or ()), *exported})
    _add_native_members(stubs)


def _add_native_members(stubs: Stubs) -> None:
    for stub in stubs.values():
        is_native = stub.name.startswith("torch._C") or stub.name == "torch._tensor"
        for name in stub.declarations if is_native else ():
            node, cls = stub.find_class(name), getattr(sys.modules.get(stub.name), name, None)
            if (
                node is None
                or not isinstance(cls, type)
                or "Enum" in str(list(map(ast.dump, node.bases)))
            ):
                continue
            is_tensor = name == "Tensor"
            declared = by_name(node.body)
            attributes = {**vars(cls.__mro__[is_tensor]), **vars(cls)}
            missing: Declarations = {
                member: _declaration(member, value if is_tensor else None, is_method=True)
                for member, value in sorted(attributes.items())
                if _is_public(member) and member not in declared
                if is_tensor or not node.bases
            }
            update_members(node, missing)


def add_observed_docstrings(stub: Stub) -> None:
    _document(stub.declarations, sys.modules.get(stub.name), stub.name)


def _document(declarations: Declarations, owner: object, module: str) -> None:
    for name, statements in declarations.items():
        # The natives of `torch` are declared in a module that exists only for checkers.
        holder = import_torch() if module == "torch._C._VariableFunctions" else owner
        value = inspect.getattr_static(holder, name, None)
        docstring = value.__doc__ if value is not None else None
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                members = by_name(statement.body)
                set_body(statement, ast.get_docstring(statement, clean=False) or docstring, members)
                _document(members, value, module)
            elif isinstance(statement, Function) and not ast.get_docstring(statement):
                set_body(statement, docstring)
