"""What typed signatures need from the markers' module."""

import ast
from copy import deepcopy
from typing import Final

from typedtorch.dtypes import ALL, BOOL, FAMILIES
from typedtorch.stub_generator.model import by_name
from typedtorch.stub_generator.typed.claims import BOUNDS
from typedtorch.stub_generator.typed.layout import Views, add_views, declarations, find_class, parse
from typedtorch.stub_generator.typed.tables import Tables

# TensorOf: protocols go in this base of `Tensor`, whose dtype has no bound. ty holds a protocol to
# be outside `Tensor`'s bound.
#
# UnknownTensor: a list is invariant, so this takes `Tensor[DType]` and no tensor of a known dtype.
#
# Slack: mypy fixes a variable's type at its first assignment, so without the plugin a result needs
# `| Any` to be bound again. It is quoted because Jedi understands `|` only between classes and
# strings.
#
# SomeNumber: what `item()` gives. As a `float` it would select the operators' overloads for floats.
# mypy knows no dtype there, so for it this passes for any kind of number.
#
# ShapeT: ty gives its bound for deeply nested calls, and a rank would refuse `tuple[int, ...]`.
#
# NoDType: no dtype is one, so only an unknown operand can match it.
_VOCABULARY: Final = """
Result_co = _t.TypeVar("Result_co", covariant=True)
class TensorOf(_t.Generic[Result_co, Shape_co]):
    @property
    def _dtypes(self) -> list[Result_co]: ...
class UnknownTensor(_t.Protocol):
    @property
    def _dtypes(self) -> list[DType]: ...
if not MYPY:
    Slack: _t.TypeAlias = "Never"
    class SomeNumber(float): ...
    class NoDType(DType): ...
    ShapeT = _t.TypeVar("ShapeT", bound=_t.Any, default=_t.Any)
    Item = _t.TypeVar("Item")
    Parameters = _t.ParamSpec("Parameters")
    class HasForward(_t.Protocol[Parameters, Result_co]):
        def forward(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result_co: ...
elif False:
    if not TYPEDTORCH_PLUGIN:
        Slack: _t.TypeAlias = _t.Any
        class SomeNumber(bool): ...
    else:
        Slack: _t.TypeAlias = _t.Never
"""
# mypy gives `Any` for a call that fits two overloads, such as `x == y`, when an argument's type
# holds Any, unless that Any is from an alias.
_DEFAULTS_FOR_MYPY: Final = """
Unknown: _t.TypeAlias = _t.Any
DType_co = _t.TypeVar("DType_co", bound=DType, covariant=True, default=Unknown)
Shape_co = _t.TypeVar("Shape_co", bound=tuple[int, ...], covariant=True, default=Unknown)
"""


def _type_variable(name: str) -> str:
    groups = {**FAMILIES, "Bool": BOOL}
    within = " | ".join(group for group, dtypes in groups.items() if dtypes <= BOUNDS[name])
    bound = "DType" if BOUNDS[name] == ALL else within
    return f'{name} = _t.TypeVar("{name}", bound={bound}, default=_t.Any)'


def add_vocabulary(module: ast.Module, tables: Tables) -> None:
    for name, (marker, *_) in declarations(module).items():
        if isinstance(marker, ast.ClassDef) and (properties := tables.properties(name)):
            add_views(marker, {"properties": Views(properties)})
    alias, *variables = parse(_DEFAULTS_FOR_MYPY)
    module.body.append(alias)
    plain = declarations(module)
    add_views(module, {name: Views(plain[name], own) for name, own in by_name(variables).items()})
    # With `Any` as a base, a subclass of `Tensor` may override an operator as it does in torch.
    for name in ("NumPyValue", "DynamicObject"):
        for_editors = deepcopy(stand_in := find_class(module, name))
        stand_in.bases.insert(0, ast.Name("Any"))
        add_views(module, {name: Views([for_editors])})
    *common, branch = parse(_VOCABULARY)
    assert isinstance(branch, ast.If)
    branch.body += [*parse("\n".join(map(_type_variable, BOUNDS))), *tables.protocols()]
    module.body += [*common, branch]
