"""What a rule knows about an argument or a result. All values are hashable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from typedtorch.dtypes import DTypeName, DTypes

ScalarKind: TypeAlias = Literal["bool", "int", "float", "complex"]


@dataclass(frozen=True, slots=True)
class TensorValue:
    """A tensor whose dtype is one of `dtypes`. None stands for unknown, here and in `rank`."""

    dtypes: DTypes | None = None
    rank: int | None = None
    is_filled: bool = False  # known not to be a placeholder such as `torch.tensor([])`


@dataclass(frozen=True, slots=True)
class ArrayValue:
    """A NumPy array or, with `is_scalar`, a NumPy scalar. Dtypes have torch's names."""

    dtypes: DTypes | None = None
    rank: int | None = None
    is_scalar: bool = False


@dataclass(frozen=True, slots=True)
class Scalar:
    """A Python number of one of `kinds`, with its value where the call spells it out."""

    kinds: frozenset[ScalarKind]
    value: bool | int | float | complex | None = None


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
    """A tuple, list or other sequence of unknown length, which may be empty."""

    element: Value
    is_tuple: bool = False


@dataclass(frozen=True, slots=True)
class Size:
    """A `torch.Size` with `length` entries."""

    length: int | None = None


@dataclass(frozen=True, slots=True)
class Other:
    """A value that only matters by its kind. An `object` is none of the values in this module."""

    kind: Literal["unknown", "none", "slice", "ellipsis", "device", "object"]


UNKNOWN = Other("unknown")
NONE = Other("none")
SLICE = Other("slice")
ELLIPSIS = Other("ellipsis")
DEVICE = Other("device")
OBJECT = Other("object")

Value: TypeAlias = (
    TensorValue | ArrayValue | Scalar | DTypeValue | Text | Items | Many | Size | Other
)


@dataclass(frozen=True, slots=True)
class State:
    """What types cannot see."""

    default_dtype: DTypeName = "float32"
    autocast: bool = False
    torch_version: tuple[int, int] = (2, 13)


@dataclass(frozen=True, slots=True)
class Call:
    """Arguments as written. A method's receiver is the first of `args`.

    With `is_open`, a `*args` or `**kwargs` of unknown content follows the listed arguments.
    If there is only a `*args`, `starred` says what each of its items is, and no keyword is hidden.
    """

    args: tuple[Value, ...] = ()
    kwargs: tuple[tuple[str, Value], ...] = ()
    is_open: bool = False
    state: State = State()
    starred: Value | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    code: Literal["torch-dtype", "torch-rank", "torch-lossy"]
    message: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a call returns; UNKNOWN keeps the type in torch's signature, with no dtype or rank.

    A `torch-dtype` or `torch-rank` problem means that the call raises whatever the values admit.
    """

    result: Value = UNKNOWN
    problem: Problem | None = None
