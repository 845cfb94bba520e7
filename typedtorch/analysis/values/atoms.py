"""Values that never change.

A number, string, None, range, slice or tuple that is known stands for itself. The classes here
stand for those that are only partly known, and for the things that libraries define.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias, TypeGuard

from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import Dim, Shape, Symbolic, subtract
from typedtorch.rules.values import ScalarKind

if TYPE_CHECKING:
    from typedtorch.analysis.values.tensors import Tensor

Value: TypeAlias = object
Constant: TypeAlias = bool | int | float | complex | str | bytes | None

# No value at all: an unbound name, or an element of an empty sequence.
NOTHING: Final[Value] = object()
# A string whose content is unknown.
ANY_TEXT: Final[Value] = object()

# The cell of the libraries' state that holds torch's default dtype.
DEFAULT_DTYPE: Final = "<default dtype>"

NUMBER_TYPES: Final = frozenset({bool, int, float, complex})
CONSTANT_TYPES: Final = NUMBER_TYPES | {str, bytes, type(None)}


class Site(NamedTuple):
    file: str
    node: ast.AST


class Unknown:
    """Any value. `cause` is the parameter or call that it came from.

    Where the tensors that it is or holds are known to lie, `stand_in` is a tensor that lies there.
    """

    __slots__ = ("cause", "stand_in")

    def __init__(self, cause: Site | None = None, stand_in: Tensor | None = None) -> None:
        self.cause = cause
        self.stand_in = stand_in


UNKNOWN: Final = Unknown()


class Number:
    """A Python number of one of `kinds`.

    It is free if it really varies as the program runs, as a step counter or a loss does. Both arms
    of a test on a free number are taken to run. A counter past its first round has a `least` value.
    """

    __slots__ = ("is_free", "kinds", "least", "size")

    def __init__(
        self, kinds: frozenset[ScalarKind], size: Symbolic | None = None, is_free: bool = False
    ) -> None:
        self.kinds = kinds
        self.size = size
        self.is_free = is_free
        self.least: int | None = None


ANY_BOOL: Final = Number(frozenset({"bool"}))
ANY_INT: Final = Number(frozenset({"int"}))
ANY_FLOAT: Final = Number(frozenset({"float"}))
ANY_REAL: Final = Number(frozenset({"int", "float"}))
FREE_BOOL: Final = Number(ANY_BOOL.kinds, is_free=True)
FREE_INT: Final = Number(ANY_INT.kinds, is_free=True)
FREE_FLOAT: Final = Number(ANY_FLOAT.kinds, is_free=True)


def counter_from(least: int) -> Number:
    counter = Number(ANY_INT.kinds, is_free=True)
    counter.least = least
    return counter


_KINDS: Final[dict[type, frozenset[ScalarKind]]] = {
    bool: ANY_BOOL.kinds,
    int: ANY_INT.kinds,
    float: ANY_FLOAT.kinds,
    complex: frozenset({"complex"}),
}


class Device:
    """A `torch.device`, or the name of one. There is one object for each name."""

    __slots__ = ("name",)

    def __init__(self, name: str | None) -> None:
        self.name = name


DEVICE: Final = Device(None)


class DType:
    """A `torch.dtype` among `dtypes`, or any if that is None."""

    __slots__ = ("dtypes",)

    def __init__(self, dtypes: DTypes | None) -> None:
        self.dtypes = dtypes

    def __eq__(self, other: object) -> bool:
        return type(other) is DType and self.dtypes == other.dtypes

    def __hash__(self) -> int:
        return hash(self.dtypes)


class Library:
    """Something whose source is not read, by its dotted name. There is one object for each name."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Subscripted:
    """A type with arguments, such as `Tensor[Float]`."""

    __slots__ = ("arguments", "base")

    def __init__(self, base: Library, arguments: tuple[Value, ...]) -> None:
        self.base = base
        self.arguments = arguments


class Union:
    """One of a few values that cannot be joined into one, such as a tensor and None."""

    __slots__ = ("members",)

    def __init__(self, members: tuple[Value, ...]) -> None:
        self.members = members


class Deferred:
    """An imported name, which is looked up when it is first used."""

    __slots__ = ()


class EitherDeferred(Deferred):
    """The join of two values, of which one or both are deferred."""

    __slots__ = ("first", "second")

    def __init__(self, first: Value, second: Value) -> None:
        self.first = first
        self.second = second


class Repeated:
    """A sequence whose items are not known one by one. As a value, it is a tuple.

    `element` admits every item. `first`, `later` and `last`, where they are known, say more.
    """

    __slots__ = (
        "element",
        "first",
        "is_filled",
        "last",
        "later",
        "length",
        "source",
        "usual_length",
    )

    def __init__(
        self,
        element: Value,
        is_filled: bool = False,
        length: Dim = None,
        first: Value = NOTHING,
        last: Value = NOTHING,
    ) -> None:
        self.element = element
        self.is_filled = is_filled or (type(length) is int and length > 0)
        self.length = length
        self.first = first
        self.last = last
        # It admits every item but the first.
        self.later: Value = NOTHING
        # The length of a sliding window that is not cut short.
        self.usual_length: Dim = None
        # The entries of the dict whose pairs these are.
        self.source: Value = None

    @property
    def later_element(self) -> Value:
        return self.element if self.later is NOTHING else self.later


def counting(start: Value, step: Value, is_filled: bool, length: Dim = None) -> Repeated:
    """The ints from `start` on."""
    items = Repeated(FREE_INT, is_filled, length, first=start)
    if type(start) is int and type(step) is int and step > 0:
        items.later = counter_from(start + step)
    return items


Items: TypeAlias = tuple[Value, ...] | Repeated
ANY_ITEMS: Final = Repeated(UNKNOWN)


class Size(tuple[Value, ...]):
    """A `torch.Size` of known length."""

    __slots__ = ()


class OpenSize:
    """A `torch.Size` of unknown length. `shape` starts with `...`."""

    __slots__ = ("shape", "tensor")

    def __init__(self, shape: Shape, tensor: Value = None) -> None:
        self.shape = shape
        self.tensor = tensor


class Record(tuple[Value, ...]):
    """A named tuple. `cls` is its class, if the program defines one."""

    fields: tuple[str, ...]
    cls: Value

    @classmethod
    def of(cls, items: Iterable[Value], fields: tuple[str, ...], owner: Value = None) -> Record:
        record = cls(items)
        record.fields, record.cls = fields, owner
        return record


def is_constant(value: Value) -> TypeGuard[Constant]:
    return type(value) in CONSTANT_TYPES


def is_text(value: Value) -> bool:
    return type(value) is str or value is ANY_TEXT


def kinds_of(value: Value) -> frozenset[ScalarKind] | None:
    """The kinds of number that `value` may be; None if it is not known as a number."""
    return value.kinds if type(value) is Number else _KINDS.get(type(value))


def is_free_or_known(value: Value) -> bool:
    return value.is_free if type(value) is Number else type(value) in CONSTANT_TYPES


def members_of(value: Value) -> tuple[Value, ...]:
    return value.members if type(value) is Union else (value,)


def union_of(members: Iterable[Value]) -> Value:
    """For members that are known to be distinct, such as some of those of another union."""
    listed = tuple(members)
    return Union(listed) if len(listed) > 1 else listed[0] if listed else NOTHING


def without_none(value: Value) -> Value:
    """What an operand is if the operation succeeds, as it does not on None."""
    if type(value) is not Union:
        return value
    return union_of(member for member in value.members if member is not None)


def dim_of(value: Value) -> Dim:
    return value if type(value) is int else value.size if type(value) is Number else None


def number_of(dim: Dim) -> Value:
    if isinstance(dim, int):
        return dim
    return ANY_INT if dim is None else Number(ANY_INT.kinds, dim, dim.depends_on_data)


def range_length(counted: range) -> int | None:
    """None if it is too long for `len`."""
    return len(counted) if abs(counted.stop - counted.start) < 2**62 else None


def window_length(cut: slice) -> Dim:
    """The `k` of `x[i : i + k]`, where `i` is a symbol."""
    start = dim_of(cut.start)
    length = subtract(dim_of(cut.stop), start) if type(start) is Symbolic else None
    return length if cut.step is None and type(length) is int and length > 0 else None
