"""How values are named in messages and by `reveal_type`."""

from types import EllipsisType

from typedtorch.analysis.values.atoms import (
    DType,
    OpenSize,
    Repeated,
    Size,
    Union,
    Value,
    is_text,
    kinds_of,
)
from typedtorch.analysis.values.containers import Dict, List
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import FAMILIES, MARKERS, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, name_shape, rank_of_shape
from typedtorch.rules.values import TensorValue

_MOST_LEVELS = 8


def describe(facts: TensorValue) -> str:
    """As in "Float32 of shape (B, 3)"."""
    dtype = name_dtypes(facts.dtypes) if facts.dtypes else "a tensor"
    return dtype if facts.shape == ANY_SHAPE else f"{dtype} of shape {name_shape(facts.shape)}"


def name_type(value: Value, level: int = 0) -> str:
    """The annotation that says what is known of the value."""
    inner = level + 1
    match value:
        case _ if level > _MOST_LEVELS:
            return "Any"
        case Tensor(is_presumed=False, facts=facts):
            return f"Tensor[{_markers(worth_telling(facts.dtypes))}, {_shape_type(facts.shape)}]"
        case Array(facts=facts):
            dtypes = " | ".join(sorted(facts.dtypes or ["Any"]))
            array = f"ndarray[{_shape_type(facts.shape)}, dtype[{dtypes}]]"
            return f"generic[{dtypes}]" if facts.is_scalar else array
        case DType():
            return f"dtype[{_markers(value.dtypes)}]"
        case Size() | OpenSize():
            return "Size"
        case tuple():
            return f"tuple[{', '.join(name_type(item, inner) for item in value) or '()'}]"
        case Repeated():
            return f"tuple[{name_type(value.element, inner)}, ...]"
        case List(items=items):
            listed = items if isinstance(items, tuple) else (items.element,)
            return f"{value.kind.rpartition('.')[2]}[{_either(listed, inner)}]"
        case Dict(entries=entries):
            return f"dict[Any, {_either(tuple(entries.known.values()), inner)}]"
        case Union():
            return _either(value.members, inner)
        case Instance():
            return value.cls.name
        case None:
            return "None"
    return " | ".join(sorted(kinds_of(value) or ["str" if is_text(value) else "Any"]))


def _either(values: tuple[Value, ...], level: int) -> str:
    return " | ".join(dict.fromkeys(name_type(value, level) for value in values)) or "Any"


def _markers(dtypes: DTypes | None) -> str:
    if not dtypes:
        return "Any"
    families = [name for name, members in FAMILIES.items() if members <= dtypes]
    rest = dtypes.difference(*(FAMILIES[name] for name in families))
    return " | ".join([*families, *(marker for dtype, marker in MARKERS.items() if dtype in rest)])


def _shape_type(shape: Shape) -> str:
    if rank_of_shape(shape) is None:
        return "Any"
    return f"tuple[{', '.join(map(_size_type, shape)) or '()'}]"


def _size_type(size: Dim | EllipsisType) -> str:
    return f"Literal[{size}]" if isinstance(size, int) else "int"
