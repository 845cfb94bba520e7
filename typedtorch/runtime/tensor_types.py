"""Reads `Tensor[DType, Shape]` at run time: which tensors does it admit?"""

from __future__ import annotations

import functools
import types
import typing
from collections.abc import Iterator
from typing import Any, Final, ForwardRef, TypeVar, Union, get_args, get_origin

import torch
import typing_extensions

from typedtorch import dtypes
from typedtorch.runtime.markers import MEMBERS

# An older torch lacks some dtypes.
TORCH_DTYPES: Final[dict[dtypes.DTypeName, torch.dtype]] = {
    name: getattr(torch, name) for name in dtypes.MARKERS if hasattr(torch, name)
}
MARKER_NAMES: Final = {dtype: dtypes.MARKERS[name] for name, dtype in TORCH_DTYPES.items()}

TENSOR_CLASSES: Final[tuple[type[torch.Tensor], ...]] = (
    torch.Tensor,
    torch.nn.Parameter,
    *([torch.nn.Buffer] if hasattr(torch.nn, "Buffer") else []),
    torch.nn.UninitializedParameter,
    torch.nn.UninitializedBuffer,
)

# The attribute in which a subscripted tensor class keeps its origin and arguments.
SUBSCRIPT: Final = "_typedtorch_subscript"
_RANK_LIMIT: Final = 256

Subscript = tuple[type[torch.Tensor], tuple[object, ...]]
# A shape as plain data: its ranks, and each axis with a `Literal` and the sizes that this lists.
SizedShape = tuple[frozenset[int] | None, tuple[tuple[int, tuple[int, ...]], ...]]


def is_union(annotation: object) -> bool:
    return get_origin(annotation) in (Union, types.UnionType)


def is_literal(annotation: object) -> bool:
    return get_origin(annotation) in (typing.Literal, typing_extensions.Literal)


def is_class(annotation: object) -> bool:
    # Python 3.10 takes `list[int]` for a class.
    return isinstance(annotation, type) and get_origin(annotation) is None


def is_alias_statement(annotation: object) -> bool:
    """Whether this is `type X = ...`, from typing or from typing_extensions."""
    return type(annotation).__name__ == "TypeAliasType"


def tensor_subscript(annotation: object) -> Subscript | None:
    """Split `Tensor[...]`, `Parameter[...]` or `Buffer[...]` into its class and arguments."""
    origin = get_origin(annotation)
    if origin in TENSOR_CLASSES:
        return origin, get_args(annotation)
    subscript: Subscript | None = vars(annotation).get(SUBSCRIPT) if is_class(annotation) else None
    return subscript


def _alternatives(argument: Any) -> Iterator[object]:
    """Flatten unions, aliases and type variables into what they may stand for."""
    parts: tuple[object, ...]
    if is_union(argument):
        parts = get_args(argument)
    elif get_origin(argument) is typing.Annotated:
        parts = get_args(argument)[:1]
    elif is_alias_statement(argument):
        parts = (argument.__value__,)
    elif isinstance(argument, TypeVar):
        parts = argument.__constraints__ or (argument.__bound__ or Any,)
    else:
        yield Any if isinstance(argument, str | ForwardRef) else argument
        return
    for part in parts:
        yield from _alternatives(part)


@functools.cache
def admitted_dtypes(argument: object) -> frozenset[torch.dtype]:
    names: set[dtypes.DTypeName] = set()
    for marker in _alternatives(argument):
        if marker is Any:
            names |= dtypes.ALL
        elif isinstance(marker, type) and marker in MEMBERS:
            names |= MEMBERS[marker]
        else:
            example = MARKER_NAMES[marker] if isinstance(marker, torch.dtype) else "Float32 or Int"
            raise TypeError(f"expected a dtype marker such as {example}, got {marker!r}")
    if names == dtypes.ALL:  # A newer torch may have more.
        return frozenset(value for value in vars(torch).values() if type(value) is torch.dtype)
    return frozenset(dtype for name, dtype in TORCH_DTYPES.items() if name in names)


def admitted_ranks(argument: object) -> frozenset[int] | None:
    """None stands for any rank."""
    ranks: set[int] = set()
    for shape in _alternatives(argument):
        if shape is Any or shape is tuple or shape is torch.Size:
            return None
        if get_origin(shape) is not tuple:
            raise TypeError(f"expected a shape such as Rank2 or tuple[int, int], got {shape!r}")
        sizes = tuple_items(shape)
        if sizes[-1:] == (...,):
            return None
        fixed = sum(not is_unpacked(size) for size in sizes)
        ranks.update([fixed] if fixed == len(sizes) else range(fixed, _RANK_LIMIT))
    return frozenset(ranks)


def admitted_sizes(argument: object) -> tuple[SizedShape, ...]:
    """Each alternative of a shape; none if they state no size."""
    shapes = tuple(
        (admitted_ranks(shape), tuple(_stated_sizes(shape))) for shape in _alternatives(argument)
    )
    return shapes if any(sizes for _, sizes in shapes) else ()


def _stated_sizes(shape: object) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Axes after an unpacked item count from the end."""
    items, offset = tuple_items(shape), 0
    for at, item in enumerate(() if ... in items else items):
        if is_unpacked(item):
            offset = len(items)
        elif all(map(is_literal, options := list(_alternatives(item)))):
            yield at - offset, tuple(size for option in options for size in get_args(option))


def has_sizes(tensor: torch.Tensor, shapes: tuple[SizedShape, ...]) -> bool:
    """Written in the plain Python that torch.compile can trace, where a size may be a symbol."""
    for ranks, stated in shapes:
        fits = ranks is None or tensor.ndim in ranks
        for axis, sizes in stated:
            fits = fits and any([bool(tensor.shape[axis] == size) for size in sizes])
        if fits:
            return True
    return False


def tuple_items(annotation: object) -> tuple[object, ...]:
    # Python 3.10 gives `tuple[()]` one argument.
    return tuple(item for item in get_args(annotation) if item != ())


def is_unpacked(item: object) -> bool:
    """Whether this is `*tuple[...]` or `Unpack[...]`."""
    return getattr(item, "__unpacked__", False) or repr(get_origin(item)).endswith(".Unpack")


def spell(annotation: object) -> str:
    """The annotation as a user would write it, without module names."""
    if annotation is None or annotation is types.NoneType:
        return "None"
    if annotation is ...:
        return "..."
    if isinstance(annotation, list):
        return f"[{', '.join(map(spell, annotation))}]"
    if is_union(annotation):
        return " | ".join(map(spell, get_args(annotation)))
    if subscript := tensor_subscript(annotation):
        return spell_tensor(*subscript)
    if arguments := get_args(annotation):
        return f"{spell(get_origin(annotation))}[{', '.join(map(spell, arguments))}]"
    if get_origin(annotation) is tuple:
        return "tuple[()]"
    return getattr(annotation, "__name__", None) or repr(annotation)


def spell_tensor(origin: type, arguments: tuple[object, ...]) -> str:
    spelled = [spell(arguments[0]), *map(spell_shape, arguments[1:])]
    return f"{origin.__name__}[{', '.join(spelled)}]"


def spell_shape(shape: object) -> str:
    if is_union(shape):
        return " | ".join(map(spell_shape, get_args(shape)))
    sizes = tuple_items(shape)
    if get_origin(shape) is tuple and sizes == (int,) * len(sizes):
        return f"Rank{len(sizes)}"
    return spell(shape)
