"""Turns values into the operands that rules read, and the rules' results back into values."""

from functools import lru_cache, reduce
from typing import Any, Final, cast

from typedtorch.analysis.interpreter import budgets
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.values import atoms
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    NUMBER_TYPES,
    DType,
    Library,
    Number,
    OpenSize,
    Repeated,
    Site,
    Union,
    Value,
    kinds_of,
    number_of,
    range_length,
    window_length,
    without_none,
)
from typedtorch.analysis.values.containers import ITERATOR, List
from typedtorch.analysis.values.joins import shape_in
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.rules import values as ruled
from typedtorch.rules.numpy import numpy_constant
from typedtorch.rules.rule import join
from typedtorch.rules.sizes import Dim, Symbolic, rank_of_shape

# Longer sequences are given to the rules as summaries, which keeps their caches quick.
_MOST_ITEMS: Final = 64
_MOST_LEVELS: Final = 8
_TORCH_DTYPES: Final = {
    **{f"torch.{name}": dtype for name, dtype in LEGACY_CLASSES.items()},
    **{f"torch.cuda.{name}": dtype for name, dtype in LEGACY_CLASSES.items()},
    **{"builtins.int": "int64", "builtins.float": "float64", "builtins.bool": "bool"},
}


class Reading:
    """How values are read. `if_filled`, no list is empty and no sliding window is cut short."""

    __slots__ = ("count", "for_numpy", "has_doubt", "if_filled", "sources")

    def __init__(self, for_numpy: bool = False, if_filled: bool = False) -> None:
        self.for_numpy = for_numpy
        self.if_filled = if_filled
        # Whether reading them as filled would tell more.
        self.has_doubt = False
        self.sources: list[Tensor | Array] = []
        # How many sequences it has read.
        self.count = 0

    def call(self, arguments: Arguments, state: ruled.State) -> ruled.Call:
        args = tuple(map(self.operand, arguments.positional))
        keywords = arguments.keywords
        kwargs = tuple(zip(keywords, map(self.operand, keywords.values()), strict=True))
        if not arguments.is_open:
            return ruled.Call(args, kwargs, False, state)
        starred = None if arguments.has_more_keywords else self.operand(arguments.more)
        return ruled.Call(args, kwargs, True, state, starred)

    def operand(self, value: Value, level: int = 0) -> ruled.Value:
        if type(value) is Tensor or type(value) is Array:
            self.sources.append(value)
            if value.if_filled is None:
                return value.facts
            self.has_doubt = True
            return value.if_filled if self.if_filled else value.facts
        if type(value) in NUMBER_TYPES or type(value) is str:
            return _constant(value)
        match value:
            case None:
                return ruled.NONE
            case Number():
                return ruled.Scalar(value.kinds, value.size)
            case atoms.Size() | OpenSize():
                return ruled.Size(shape_in(value))
            case tuple() | Repeated():
                return self._sequence(value, True, level + 1)
            case List() if value.kind != ITERATOR:
                return self._sequence(value.items, False, level + 1)
            case slice():
                return self._slice(value)
            case DType():
                return ruled.DTypeValue(value.dtypes)
            case atoms.Device():
                return ruled.DEVICE
            case range():
                length = range_length(value)
                return self._sequence(Repeated(atoms.ANY_INT, length=length), False, level + 1)
            case Union():
                members = atoms.members_of(without_none(value) if level else value)
                return reduce(join, (self.operand(member, level + 1) for member in members))
            case Library():
                return self._named(value.name)
            case Instance() if type(value.cls) is Library and value.cls.name == "torch.Generator":
                return ruled.OBJECT
        return _SINGLETONS.get(id(value), ruled.UNKNOWN)

    def _slice(self, cut: slice) -> ruled.Value:
        """A window that slides is as long as its bounds say, except at the end of the data."""
        start, stop, step = map(self.operand, (cut.start, cut.stop, cut.step))
        length = window_length(cut)
        self.has_doubt |= length is not None
        return ruled.Slice(start, stop, step, length=length if self.if_filled else None)

    def _sequence(self, items: atoms.Items, is_tuple: bool, level: int) -> ruled.Value:
        self.count += 1
        if level > _MOST_LEVELS or self.count > budgets.NESTED_ITEMS:
            return ruled.UNKNOWN
        if isinstance(items, tuple):
            return ruled.Items(tuple(self.operand(item, level) for item in items), is_tuple)
        element, length = self.operand(items.element, level), items.length
        if type(length) is int and length <= _MOST_ITEMS and not _has_symbols(element):
            return ruled.Items((element,) * length, is_tuple)
        self.has_doubt |= not items.is_filled
        if items.usual_length is not None:
            self.has_doubt = True
            length = items.usual_length if self.if_filled else length
        return ruled.Many(element, is_tuple, length, items.is_filled or self.if_filled)

    def _named(self, name: str) -> ruled.Value:
        if not self.for_numpy:
            dtype = _TORCH_DTYPES.get(name.removesuffix(".<name>"))
            return ruled.DTypeValue(frozenset({dtype})) if dtype else ruled.UNKNOWN
        if name.startswith("builtins."):
            return ruled.Text(name.removeprefix("builtins."))
        return numpy_constant(name) or ruled.UNKNOWN


_SINGLETONS: Final[dict[int, ruled.Value]] = {
    id(...): ruled.ELLIPSIS,
    id(ANY_TEXT): ruled.Text(),
}


@lru_cache(maxsize=1 << 10, typed=True)
def _constant(value: bool | int | float | complex | str) -> ruled.Value:
    if isinstance(value, str):
        return ruled.Text(value)
    return ruled.Scalar(kinds_of(value) or frozenset(), value)


def _has_symbols(element: ruled.Value) -> bool:
    """In a summary, a symbol may stand for another size in each item."""
    sizes: tuple[object, ...] = getattr(element, "shape", (getattr(element, "value", None),))
    return Symbolic in map(type, sizes)


def result_value(
    frame: Frame, result: ruled.Value, sources: list[Tensor | Array], is_free: bool = False
) -> Value:
    """A fact that one of the `sources` had already keeps the place where that one got it."""
    match result:
        case ruled.TensorValue():
            dtype_site = _dtype_site(frame, result, sources)
            for source in sources:
                if type(source) is Tensor and source.facts.shape == result.shape:
                    return Tensor(frame.heap, result, dtype_site, source.shape_site)
            return Tensor(frame.heap, result, dtype_site, frame.site)
        case ruled.ArrayValue():
            return Array(result, _dtype_site(frame, result, sources))
        case ruled.Scalar(kinds, None):
            return Number(kinds, is_free=is_free)
        case ruled.Scalar(_, value):
            return number_of(value) if isinstance(value, Symbolic) else value
        case ruled.Size(shape):
            sizes: list[Dim] = [size for size in shape if size is not ...]
            is_open = rank_of_shape(shape) is None
            return OpenSize(shape) if is_open else atoms.Size(map(number_of, sizes))
        case ruled.Items(items):
            values = tuple(result_value(frame, item, sources, is_free) for item in items)
            return values if result.is_tuple else List(frame.heap, values)
        case ruled.Many(element):
            item = result_value(frame, element, sources, is_free)
            many = Repeated(item, result.is_filled, result.length)
            return many if result.is_tuple else List(frame.heap, many)
        case ruled.DTypeValue(dtypes):
            return DType(dtypes)
        case ruled.Text(text):
            return ANY_TEXT if text is None else text
    return None if result == ruled.NONE else frame.unknown()


def _dtype_site(
    frame: Frame, result: ruled.TensorValue | ruled.ArrayValue, sources: list[Tensor | Array]
) -> Site:
    for source in sources:
        if source.facts.dtypes == result.dtypes and source.dtype_site is not None:
            return source.dtype_site
    return frame.site


def with_filled(value: Value, filled: ruled.Value) -> Value:
    """Notes what the result is if no list that it was made from is empty."""
    if isinstance(value, Tensor | Array) and type(filled) is type(value.facts):
        value.if_filled = None if filled == value.facts else cast(Any, filled)
    elif isinstance(value, tuple) and type(filled) is ruled.Items:
        for item, each in zip(value, filled.items, strict=False):
            with_filled(item, each)
    return value
