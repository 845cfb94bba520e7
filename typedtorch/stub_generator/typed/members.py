"""Typed declarations that are not ops returning tensors: attributes, exits, classes, constants."""

import ast
from collections.abc import Callable
from copy import copy
from typing import Final

from typedtorch.dtypes import ALIASES, MARKERS
from typedtorch.rules import has_rule, sample_value
from typedtorch.rules.values import ArrayValue, Call, DTypeValue, Scalar, TensorValue, Value
from typedtorch.stub_generator.typed.cases import numpy_scalar
from typedtorch.stub_generator.typed.layout import Views, declarations, find_class, for_all, parse
from typedtorch.stub_generator.typed.probing import outcome
from typedtorch.stub_generator.typed.results import Output
from typedtorch.stub_generator.typed.signatures import (
    annotated,
    read_signature,
    returning,
    write_definitions,
)
from typedtorch.stub_generator.typed.tables import (
    ANY,
    ROWS,
    Tables,
    dtype_cells,
    is_identity,
    marker_for,
)

# Assigning to `data` may change the dtype.
_STAYS_UNKNOWN: Final = {"data"}

_ITEM_FOR_EDITORS: Final = """
@_t.overload
def item(self: _t.TensorOf[_t.NoDType]) -> _t.Union[_t.SomeNumber, _t.Any]: ...
@_t.overload
def item(self: _t.TensorOf[_t.{protocol}[_t.Item]]) -> _t.Item: ...
"""
_ITEM_FOR_MYPY: Final = """
def item(self: _t.TensorOf[_t.{protocol}[_t.Item]]) -> _t.Item | _t.SomeNumber | _t.Slack: ...
"""
_PROPERTY: Final = """
@property
def {name}(self: _t.TensorOf[_t.{protocol}[_t.R]]) -> _t.Tensor[_t.R] | _t.Slack: ...
@{name}.setter
def {name}(self, value: _t.Tensor) -> None: ...
"""

# The second overload takes whatever `forward` cannot be matched with, such as its overloads. As an
# undeclared alias, `__call__` may be overridden freely, as in torch. mypy would refuse a generic
# `forward` and any other override, so it keeps torch's `Any`; the plugin has neither trouble.
# Only Jedi reads the last line. It cannot follow `forward`, so it completes a result as a tensor.
_MODULE_CALL: Final = """
@_t.overload
def _call_forward(
    self: _t.HasForward[_t.Parameters, _t.Item],
    *args: _t.Parameters.args,
    **kwargs: _t.Parameters.kwargs,
) -> _t.Item: ...
@_t.overload
def _call_forward(self, *args: _t.Any, **kwargs: _t.Any) -> _t.Any: ...
__call__ = _call_forward
if False:
    __call__: _t.Callable[..., _t.Tensor]
"""


def _results(name: str) -> dict[str, Value]:
    """What a member of `Tensor` without arguments gives for each marker on which it runs."""
    found = {row: outcome(f"Tensor.{name}", Call((TensorValue(ROWS[row]),))) for row in ROWS}
    return {row: result for row, result in found.items() if result}


def _protocol(name: str, spell: Callable[[Value], str], tables: Tables) -> str:
    return tables.protocol({row: spell(result) for row, result in _results(name).items()}, name)


def _python_type(value: Value) -> str:
    return f"_t.{min(value.kinds)}" if isinstance(value, Scalar) and len(value.kinds) == 1 else ANY


def _numpy_type(value: Value) -> str:
    dtypes = (value.dtypes if isinstance(value, ArrayValue) else None) or ()
    return numpy_scalar(min(dtypes)) if len(dtypes) == 1 else ANY


def _attribute(name: str, tables: Tables) -> list[ast.stmt]:
    results = _results(name)
    typed = {
        row: each for row, each in results.items() if isinstance(each, TensorValue | DTypeValue)
    }
    if not typed:
        return []
    cells = dtype_cells({row: each.dtypes for row, each in typed.items()}, None)
    if not is_identity(cells):
        return parse(_PROPERTY.format(name=name, protocol=tables.protocol(cells, name)))
    owner = "dtype" if isinstance(typed[min(typed)], DTypeValue) else "Tensor"
    return parse(f"{name}: _t.{owner}[_t.DType_co] | _t.Slack")


def tensor_members(tensor: ast.ClassDef, tables: Tables) -> dict[str, Views]:
    views = {}
    plain = declarations(tensor)
    for name, (first, *_) in plain.items():
        is_attribute = isinstance(first, ast.AnnAssign) and ast.unparse(first.annotation) != "Any"
        if is_attribute and has_rule(f"Tensor.{name}") and name not in _STAYS_UNKNOWN:
            views[name] = for_all(_attribute(name, tables))
    protocol = _protocol("item", _python_type, tables)
    editors, mypy = (text.format(protocol=protocol) for text in (_ITEM_FOR_EDITORS, _ITEM_FOR_MYPY))
    views["item"] = Views(parse(editors), parse(mypy))
    # With `-> Self`, ty makes a new tensor a `Tensor[DType]`, which no annotation accepts.
    views["__new__"] = Views(parse("def __new__(cls, *args, **kwargs): ..."), None)
    (numpy,) = plain["numpy"]
    assert isinstance(numpy, ast.FunctionDef)
    receiver = f"_t.TensorOf[_t.{_protocol('numpy', _numpy_type, tables)}[_t.NumpyItem]]"
    signature = annotated(read_signature(numpy), {"self": receiver})
    signature = returning(signature, "_t.NDArray[_t.NumpyItem] | _t.Slack")
    views["numpy"] = for_all(write_definitions("numpy", [signature]))
    return {name: each for name, each in views.items() if each.editors}


def module_members() -> dict[str, Views]:
    return {"__call__": Views(parse(_MODULE_CALL), None)}


def dtype_constants(module: ast.Module) -> dict[str, Views]:
    return {
        name: for_all(parse(f"{name}: {ast.unparse(first.annotation)} | _t.Slack"))
        for name, (first, *_) in declarations(module).items()
        if name in MARKERS | ALIASES and isinstance(first, ast.AnnAssign)
    }


def private_dtype_class(module: ast.Module) -> dict[str, Views]:
    """pyright takes an unannotated parameter's type from its default, unless the class is private.

    So with the name `dtype`, `def f(dtype=torch.float32)` would refuse every other dtype.
    """
    plain = find_class(module, "dtype")
    private = copy(plain)
    private.name = "_torch_dtype"
    return {"dtype": Views([private, *parse(f"dtype = {private.name}")], None)}


def distribution_members(distribution: ast.ClassDef) -> dict[str, Views]:
    """`sample`, where its dtype is the same whatever the parameters."""
    value = sample_value(f"distributions.{distribution.name}", Call(is_open=True))
    match value, declarations(distribution).get("sample"):
        case TensorValue(dtypes), [ast.FunctionDef() as sample] if len(dtypes or ()) == 1:
            signature = returning(read_signature(sample), Output(marker_for(dtypes)).tensor())
            return {"sample": for_all(write_definitions("sample", [signature]))}
    return {}
