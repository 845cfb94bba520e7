"""What a rule knows about an argument or a result. All values are hashable."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeAlias

from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, Symbolic, rank_of_shape

ScalarKind: TypeAlias = Literal["bool", "int", "float", "complex"]


@dataclass(frozen=True, slots=True)
class TensorValue:
    """A tensor whose dtype is one of `dtypes`. None stands for unknown."""

    dtypes: DTypes | None = None
    shape: Shape = ANY_SHAPE

    @property
    def rank(self) -> int | None:
        return rank_of_shape(self.shape)


@dataclass(frozen=True, slots=True)
class ArrayValue:
    """A NumPy array or, with `is_scalar`, a NumPy scalar. Dtypes have torch's names.

    NumPy gives a scalar for most results of rank 0, so a value of ANY_SHAPE may be either.
    Only a scalar of int64 or float64 can have a known `value`.
    """

    dtypes: DTypes | None = None
    shape: Shape = ANY_SHAPE
    is_scalar: bool = False
    value: int | float | Symbolic | None = None

    @property
    def rank(self) -> int | None:
        return rank_of_shape(self.shape)


@dataclass(frozen=True, slots=True, eq=False)
class Scalar:
    """A Python number of one of `kinds`, with its value where that is known."""

    kinds: frozenset[ScalarKind]
    value: bool | int | float | complex | Symbolic | None = None

    def __eq__(self, other: object) -> bool:
        """Unlike in Python, 1, 1.0 and True differ."""
        return (
            type(other) is Scalar
            and type(self.value) is type(other.value)
            and (self.value, self.kinds) == (other.value, other.kinds)
        )

    def __hash__(self) -> int:
        return hash((self.kinds, self.value))


@dataclass(frozen=True, slots=True)
class DTypeValue:
    """A `torch.dtype` object."""

    dtypes: DTypes | None = None


@dataclass(frozen=True, slots=True)
class Text:
    """A string, with its value where the call spells it out."""

    value: str | None = None


@dataclass(frozen=True, slots=True)
class Items:
    """A tuple (named tuples too) or a list of known length."""

    items: tuple[Value, ...]
    is_tuple: bool = True


@dataclass(frozen=True, slots=True)
class Many:
    """A sequence whose items are not known one by one. Unless it `is_filled`, it may be empty."""

    element: Value
    is_tuple: bool = False
    length: Dim = None
    is_filled: bool = False


@dataclass(frozen=True, slots=True)
class Size:
    """A `torch.Size`."""

    shape: Shape = ANY_SHAPE

    @property
    def length(self) -> int | None:
        return rank_of_shape(self.shape)


class Other(Enum):
    """A value that only matters by its kind. An OBJECT is none of the values in this module."""

    UNKNOWN = auto()
    NONE = auto()
    ELLIPSIS = auto()
    DEVICE = auto()
    OBJECT = auto()

    # That of `Enum` runs Python code, and the rules' caches hash these all the time.
    __hash__ = object.__hash__


UNKNOWN, NONE, ELLIPSIS, DEVICE, OBJECT = Other


@dataclass(frozen=True, slots=True)
class Slice:
    """A `slice`. An absent bound is NONE."""

    start: Value = UNKNOWN
    stop: Value = UNKNOWN
    step: Value = UNKNOWN
    # How many entries it takes, if that is known from elsewhere.
    length: Dim = None


Value: TypeAlias = (
    TensorValue | ArrayValue | Scalar | DTypeValue | Text | Items | Many | Size | Slice | Other
)


class State(NamedTuple):
    """What types cannot see."""

    # The dtypes that may be the default.
    default_dtypes: DTypes = frozenset({"float32"})
    autocast: bool = False
    torch_version: tuple[int, int] = (2, 13)


DEFAULT_STATE = State()


@dataclass(frozen=True, slots=True)
class Call:
    """Arguments as written. A method's receiver is the first of `args`.

    With `is_open`, a `*args` or `**kwargs` of unknown content follows the listed arguments.
    If there is only a `*args`, `starred` says what each of its items is, and no keyword is hidden.
    """

    args: tuple[Value, ...] = ()
    kwargs: tuple[tuple[str, Value], ...] = ()
    is_open: bool = False
    state: State = DEFAULT_STATE
    starred: Value | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    code: Literal["torch-dtype", "torch-rank", "torch-size", "torch-lossy"]
    message: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a call returns; UNKNOWN keeps the type in torch's signature, with no dtype or rank.

    Any problem but `torch-lossy` means that the call raises whatever the values admit.
    """

    result: Value = UNKNOWN
    problem: Problem | None = None
