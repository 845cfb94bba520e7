"""Typed declarations that are not ops returning tensors: attributes, exits, classes, constants."""

import ast
from copy import copy
from typing import Final

from typedtorch.dtypes import ALIASES, MARKERS
from typedtorch.rules import has_rule, sample_value
from typedtorch.rules.values import Call, DTypeValue, TensorValue
from typedtorch.stub_generator.typed.docstrings import docstring_of, set_docstring
from typedtorch.stub_generator.typed.layout import Views, declarations, find_class, parse
from typedtorch.stub_generator.typed.probing import COMMON, outcome
from typedtorch.stub_generator.typed.results import Output
from typedtorch.stub_generator.typed.signatures import read_signature, returning, write_definitions
from typedtorch.stub_generator.typed.tables import marker_for

# Assigning to `data` may change the dtype.
_STAYS_UNKNOWN: Final = {"data"}

# A tensor of unknown dtype takes the first overload, which therefore cannot promise a `float`.
_ITEM: Final = """
@_t.overload
def item(self: _t.Tensor[_t.Float]) -> _t.Union[_t.SomeNumber, _t.Any]: ...
@_t.overload
def item(self: _t.Tensor[_t.Int | _t.Bool]) -> _t.int: ...
@_t.overload
def item(self) -> _t.Union[_t.SomeNumber, _t.Any]: ...
"""
_ITEM_FOR_MYPY: Final = "def item(self) -> _t.SomeNumber | _t.Any: ..."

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


def _attribute(name: str) -> list[ast.stmt]:
    """Empty unless the attribute has the tensor's own dtype."""
    given = [TensorValue(frozenset({dtype})) for dtype in COMMON]
    results = [outcome(f"Tensor.{name}", Call((each,))) for each in given]
    for kind, owner in ((TensorValue, "Tensor"), (DTypeValue, "dtype")):
        pairs = zip(given, results, strict=True)
        if all(isinstance(each, kind) and each.dtypes == one.dtypes for one, each in pairs):
            return parse(f"{name}: _t.{owner}[_t.DType_co]")
    return []


def tensor_members(tensor: ast.ClassDef) -> dict[str, Views]:
    typed = {}
    for name, (first, *_) in declarations(tensor).items():
        is_attribute = isinstance(first, ast.AnnAssign) and ast.unparse(first.annotation) != "Any"
        if is_attribute and has_rule(f"Tensor.{name}") and name not in _STAYS_UNKNOWN:
            typed[name] = _attribute(name)
    typed["item"] = parse(_ITEM)
    set_docstring(typed["item"], docstring_of("Tensor.item", declarations(tensor)["item"]))
    # With `-> Self`, ty makes a new tensor a `Tensor[DType]`, which no annotation accepts.
    typed["__new__"] = parse("def __new__(cls, *args, **kwargs): ...")
    views = {name: Views(lines) for name, lines in typed.items() if lines}
    return views | {"item": Views(typed["item"], parse(_ITEM_FOR_MYPY))}


def module_members() -> dict[str, Views]:
    return {"__call__": Views(parse(_MODULE_CALL))}


def dtype_constants(module: ast.Module) -> dict[str, Views]:
    """`| Any` lets mypy assign another dtype to a variable that first held one of these."""
    return {
        name: Views([first], parse(f"{name}: {ast.unparse(first.annotation)} | _t.Any"))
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
    return {"dtype": Views([private, *parse(f"dtype = {private.name}")])}


def distribution_members(distribution: ast.ClassDef) -> dict[str, Views]:
    """`sample`, where its dtype is the same whatever the parameters."""
    value = sample_value(f"distributions.{distribution.name}", Call(is_open=True))
    match value, declarations(distribution).get("sample"):
        case TensorValue(dtypes), [ast.FunctionDef() as sample] if len(dtypes or ()) == 1:
            signature = returning(read_signature(sample), Output(marker_for(dtypes)).tensor())
            typed = write_definitions("sample", [signature])
            set_docstring(typed, ast.get_docstring(sample, clean=False))
            return {"sample": Views(typed)}
    return {}
