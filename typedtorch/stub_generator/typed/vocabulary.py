"""What typed signatures need from the markers' module."""

import ast
from typing import Final

from typedtorch.dtypes import FAMILIES, MARKERS
from typedtorch.stub_generator.typed.cases import COMMON, witness_of
from typedtorch.stub_generator.typed.layout import (
    Views,
    add_views,
    declarations,
    for_all,
    parse,
    unless_plugin,
)
from typedtorch.stub_generator.typed.tables import Tables

# Protocols go in this base of `Tensor`, whose dtype has no bound. ty holds a protocol to be outside
# `Tensor`'s bound, and mypy drops an overload whose `self` is a `Tensor` of a protocol.
_FOR_ALL: Final = """
MYPY: _t.Final = False
Result_co = _t.TypeVar("Result_co", covariant=True)
class TensorOf(_t.Generic[Result_co, Shape_co]): ...
"""

# Slack: mypy fixes a variable's type at its first assignment, so `x = x.float()` needs a result
# of `Tensor[Int64] | Any`. Other checkers infer each assignment anew, and see no slack.
# It is quoted because Jedi understands `|` only between classes and strings.
#
# SomeNumber: what `item()` of an unknown tensor gives. As a `float` it would select the overloads
# for floats. mypy cannot tell an unknown tensor by an overload, so it gets this in every `item()`,
# as a type that vanishes in a union with `int` or `bool`.
#
# D, R: from an argument with slack, mypy would solve these as `Int64 | Any`, which overlaps every
# dtype and so outlives a rebinding. A list of choices makes it pick `Int64`, or else Any.
#
# ListOf: the Any in `count` keeps checkers from inferring a list's items anew for each overload,
# which takes exponential time over nested `cat`s. Only pyright still knows the items' dtype then.
#
# NoDType: no dtype is one, so only an unknown operand can match it.
_TYPED: Final = """
if not MYPY:
    Slack: _t.TypeAlias = "Never"
    class SomeNumber(float): ...
    D = _t.TypeVar("D", bound=DType, default=_t.Any)
    R = _t.TypeVar("R", bound=DType, default=_t.Any)
elif False:
    Slack: _t.TypeAlias = _t.Any
    class SomeNumber(bool): ...
    D = _t.TypeVar("D", _t.Any, {markers})
    R = _t.TypeVar("R", _t.Any, {markers})
Shape = _t.TypeVar("Shape", bound=tuple[int, ...], default=_t.Any)
Item = _t.TypeVar("Item")
NumpyItem = _t.TypeVar("NumpyItem", bound=_t.numpy.generic)
Parameters = _t.ParamSpec("Parameters")
class NoDType(DType, _t.Generic[Result_co]): ...
class Just(_t.Protocol[Item]):
    @property
    def _just(self) -> list[Item]: ...
class ListOf(_t.Protocol[Result_co]):
    def __iter__(self) -> _t.Iterator[Result_co]: ...
    def count(self, value: _t.Any, /) -> int: ...
class HasForward(_t.Protocol[Parameters, Result_co]):
    def forward(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result_co: ...
UnknownItem: _t.TypeAlias = SomeNumber | _t.numpy.generic
UnknownArray: _t.TypeAlias = _t.NDArray[
    _t.numpy.floating[_t.Never] | _t.numpy.integer[_t.Never] | _t.numpy.complexfloating[_t.Never]
]
"""
# mypy gives up on overloads when an argument's type holds Any, unless that Any is from an alias.
_SHAPE: Final = """
AnyShape: _t.TypeAlias = _t.Any
Shape_co = _t.TypeVar("Shape_co", bound=tuple[int, ...], covariant=True, default=AnyShape)
"""
# A list is invariant, so `Just[Float32]` takes Float32 and neither its family nor SomeFloat.
_ROOT: Final = "@property\ndef _just(self) -> list[_t.Self]: ..."


def add_vocabulary(module: ast.Module, tables: Tables) -> None:
    for name, (marker, *_) in declarations(module).items():
        if isinstance(marker, ast.ClassDef):
            properties = tables.properties(name) + parse(_ROOT if name == "DType" else "")
            add_views(marker, {"properties": for_all(properties)} if properties else {})
    add_views(module, {"Shape_co": Views(declarations(module)["Shape_co"], parse(_SHAPE))})
    witnesses = "\n".join(
        f'{name} = _t.TypeVar("{name}", bound={marker}, default={marker})'
        for name, marker in ((witness_of(dtype), MARKERS[dtype]) for dtype in COMMON)
    )
    markers = ", ".join([*map(MARKERS.__getitem__, COMMON), *(f"Some{name}" for name in FAMILIES)])
    typed = [*parse(_TYPED.format(markers=markers)), *parse(witnesses), *tables.protocols()]
    module.body += [*parse(_FOR_ALL), unless_plugin(typed, parse("Slack: _t.TypeAlias = _t.Never"))]
