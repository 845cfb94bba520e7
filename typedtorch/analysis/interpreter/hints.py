"""What an evaluated annotation says.

`Tensor[...]` and jaxtyping annotations are promises, which are relied on and checked. Any other is
a hint, which is used only where there is no value to go by.
"""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from typedtorch.analysis.values.atoms import DType, Library, Subscripted, Value
from typedtorch.dtypes import BOOL, COMPLEX, FAMILIES, FLOATS, INTS, MARKERS, MAX_RANK, DTypes
from typedtorch.rules.sizes import Dim, add, floor_divide, multiply, subtract

# A size, a name, an expression over names, "..." for any number of axes, or None for any size.
# After a "#", the size may also be 1.
Axis: TypeAlias = int | str | None

_TENSORS: Final = frozenset({"torch.Tensor", "torch.nn.Parameter"})
_WRAPPERS: Final = frozenset({"typing.Annotated", "typing.Final", "typing.ClassVar"})
_MARKERS: Final = {marker: frozenset({dtype}) for dtype, marker in MARKERS.items()} | FAMILIES
_UNSIGNED: Final = frozenset(dtype for dtype in INTS if dtype[0] == "u")
_JAXTYPING: Final[dict[str, DTypes | None]] = _MARKERS | {
    "Shaped": None,
    "Num": INTS | FLOATS | COMPLEX,
    "Real": INTS | FLOATS,
    "Inexact": FLOATS | COMPLEX,
    "Integer": INTS,
    "Int": INTS - _UNSIGNED,
    "UInt": _UNSIGNED,
    "Bool": BOOL,
}
_VARIADIC: Final = re.compile(r"(?:^| )(\*[^\W_]\w*)")
_RANKS: Final = {f"torch.Rank{rank}": rank for rank in range(MAX_RANK + 1)}
_ARITHMETIC: Final = {
    ast.Add: add,
    ast.Sub: subtract,
    ast.Mult: multiply,
    ast.FloorDiv: floor_divide,
}


class Promise(NamedTuple):
    dtypes: DTypes | None
    axes: tuple[Axis, ...] = ("...",)
    # The type variable that stands for the dtype, if one does.
    variable: str | None = None
    # The name that stands for the axes at "...", as `*batch` does.
    variadic: str | None = None


class TypeVariable:
    __slots__ = ("bounds", "name")

    def __init__(self, name: str, bounds: tuple[Value, ...]) -> None:
        self.name = name
        self.bounds = bounds


def alternatives(hint: Value) -> Iterator[Value]:
    """The members of a union, without wrappers such as `Final`."""
    if type(hint) is not Subscripted:
        yield hint
    elif hint.base.name in ("typing.Union", "typing.Optional"):
        for argument in hint.arguments:
            yield from alternatives(argument)
        if hint.base.name == "typing.Optional":
            yield None
    elif hint.base.name in _WRAPPERS and hint.arguments:
        yield from alternatives(hint.arguments[0])
    else:
        yield hint


def promise_of(hint: Value) -> Promise | None:
    if type(hint) is not Subscripted or not hint.arguments:
        return None
    package, _, name = hint.base.name.rpartition(".")
    first, *rest = hint.arguments
    if hint.base.name in _TENSORS:
        variable = first.name if type(first) is TypeVariable else None
        return Promise(_dtypes(first), _axes_of_type(rest[0]) if rest else ("...",), variable)
    is_tensor = type(first) is Library and first.name in _TENSORS
    if package == "jaxtyping" and name in _JAXTYPING and is_tensor:
        text = rest[0] if rest else None
        if type(text) is not str:
            return Promise(_JAXTYPING[name])
        variadic = _VARIADIC.search(text)
        return Promise(_JAXTYPING[name], _axes_of_text(text), None, variadic and variadic[1])
    return None


def holds_promise(hint: Value) -> bool:
    if type(hint) is not Subscripted:
        return False
    return promise_of(hint) is not None or any(map(holds_promise, hint.arguments))


def dtypes_named(wanted: Value) -> DTypes | None:
    """The dtypes that `has_dtype` tests for, given a marker or one `torch.dtype`."""
    if type(wanted) is DType:
        return wanted.dtypes if len(wanted.dtypes or ()) == 1 else None
    return _dtypes(wanted)


def _dtypes(marker: Value) -> DTypes | None:
    options = marker.bounds if type(marker) is TypeVariable else (marker,)
    found: DTypes = frozenset()
    for member in (member for option in options for member in alternatives(option)):
        dtypes = (
            _MARKERS.get(member.name.removeprefix("torch.")) if type(member) is Library else None
        )
        if dtypes is None:
            return None
        found |= dtypes
    return found or None


def _axes_of_type(shape: Value) -> tuple[Axis, ...]:
    if type(shape) is Library and shape.name in _RANKS:
        return (None,) * _RANKS[shape.name]
    if type(shape) is not Subscripted or shape.base.name.lower().rpartition(".")[2] != "tuple":
        return ("...",)
    axes: list[Axis] = []
    for size in shape.arguments:
        match size:
            case Subscripted(base=Library(name="typing.Literal"), arguments=(int(number),)):
                axes.append(number)
            case Library(name="builtins.int") | TypeVariable():
                axes.append(None)
            case _:
                return ("...",)
    return tuple(axes)


@lru_cache(maxsize=1 << 12)
def _axes_of_text(text: str) -> tuple[Axis, ...]:
    axes: list[Axis] = []
    for word in text.split():
        word = word.rpartition("=")[2]
        modifiers = word[: len(word) - len(word.lstrip("*#?_"))]
        if word == "..." or "*" in modifiers:
            axes.append("...")
        elif modifiers == "#":
            axes.append(word)
        else:
            axes.append(None if modifiers else int(word) if word.isdecimal() else word)
    return tuple(axes) if axes.count("...") < 2 else ("...",)


def size_of_axis(axis: Axis, names: dict[str, Dim]) -> Dim:
    if not isinstance(axis, str):
        return axis
    if axis.isidentifier():
        return names.get(axis)
    try:
        return _compute(ast.parse(axis, mode="eval").body, names)
    except (SyntaxError, ValueError):
        return None


def _compute(node: ast.expr, names: dict[str, Dim]) -> Dim:
    match node:
        case ast.Name(name):
            return names.get(name)
        case ast.Constant(int(number)):
            return number
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
            return _ARITHMETIC[type(operator)](_compute(left, names), _compute(right, names))
    return None
