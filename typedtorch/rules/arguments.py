"""A call's arguments, bound to the parameter names that its rule declares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from typedtorch.dtypes import ALL, COMPLEX, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.promotion import KIND, number_dtype
from typedtorch.rules.sizes import Symbolic
from typedtorch.rules.values import (
    NONE,
    UNKNOWN,
    ArrayValue,
    Call,
    DTypeValue,
    Items,
    Many,
    Problem,
    Scalar,
    ScalarKind,
    Size,
    State,
    TensorValue,
    Text,
    Value,
)

# Keywords that many ops take. Rules need not declare them.
_COMMON_KEYWORDS: Final = frozenset(
    {"out", "device", "layout", "requires_grad", "pin_memory", "memory_format", "generator"}
)
_NUMPY_KEYWORDS: Final = {"axis": "dim", "keepdims": "keepdim", "x2": "other"}
_FIRST_PARAMETER_KEYWORDS: Final = frozenset({"input", "self", "tensor", "x", "x1", "a", "A"})


class Signature:
    """Parameter names, such as "input *size" or "input dim * dtype".

    As in Python, names after a star are keyword-only. A final "..." stands for further parameters
    that have no bearing on the rule.
    """

    def __init__(self, text: str) -> None:
        words = text.split()
        self.takes_more = "..." in words
        self.names = tuple(word.lstrip("*") for word in words if word not in ("*", "..."))
        star = next((at for at, word in enumerate(words) if word[0] == "*"), len(self.names))
        self.positional = self.names[:star]
        self.variadic = "".join(word[1:] for word in words if word[0] == "*")

    def bind(self, call: Call) -> dict[str, Value] | None:
        """None if the call does not fit. Whatever an open call may hide is UNKNOWN."""
        bound = dict(zip(self.positional, call.args, strict=False))
        rest = call.args[len(self.positional) :]
        if self.variadic:
            if call.is_open:
                bound[self.variadic] = _open_sizes(rest, call.starred)
            elif rest:
                bound[self.variadic] = rest[0] if len(rest) == 1 else Items(rest)
        elif rest and not self.takes_more:
            return None
        for keyword, value in call.kwargs:
            name = self._declared_name(keyword)
            if name in bound and name != self.variadic:
                return None
            if name in self.names or name in _COMMON_KEYWORDS:
                bound[name] = value
            elif not self.takes_more:
                return None
        if call.is_open:
            hidden = (*self.names, "out") if call.starred is None else self.positional
            return dict.fromkeys(hidden, UNKNOWN) | bound
        return bound

    def _declared_name(self, keyword: str) -> str:
        if keyword in self.names or not self.names:
            return keyword
        if keyword in _FIRST_PARAMETER_KEYWORDS:
            return self.names[0]
        return _NUMPY_KEYWORDS.get(keyword, keyword)


def _open_sizes(listed: tuple[Value, ...], starred: Value | None) -> Value:
    """A lone item that is no number may itself be the whole list of sizes, or a dtype."""
    is_list = len(listed) > 1 or isinstance(listed[0] if listed else starred, Scalar)
    return Many(UNKNOWN, is_tuple=True) if is_list else UNKNOWN


class Arguments:
    """What a rule reads. Every reader returns None, or all dtypes, for what it cannot know."""

    def __init__(self, op: str, values: dict[str, Value], state: State) -> None:
        self.op = op
        self.values = values
        self.state = state
        self.is_vague = False
        self.warning: Problem | None = None

    def __getitem__(self, name: str) -> Value:
        return self.values.get(name, NONE)

    def is_given(self, name: str) -> bool | None:
        return None if self[name] == UNKNOWN else self[name] != NONE

    def flag(self, name: str, default: bool = False) -> bool | None:
        value = self.number(name, default)
        return None if value is None else bool(value)

    def number(self, name: str, default: complex | None = None) -> complex | None:
        value = self[name]
        if value == NONE:
            return default
        number = value.value if isinstance(value, Scalar) else None
        return None if isinstance(number, Symbolic) else number

    def integer(self, name: str, default: int | None = None) -> int | None:
        value = self.number(name, default)
        return value if isinstance(value, int) else None

    def text(self, name: str, default: str | None = None) -> str | None:
        value = self[name]
        if value == NONE:
            return default
        return value.value if isinstance(value, Text) else None

    def count(self, name: str) -> int | None:
        """How many sizes or dims an argument lists; a lone integer is one."""
        match self[name]:
            case Items(items):
                return len(items)
            case Size(length=length):
                return length
            case Scalar() | TensorValue(rank=0) | ArrayValue(is_scalar=True):
                return 1
        return None

    def rank(self, name: str) -> int | None:
        return rank_of(self[name])

    def dtypes(self, name: str) -> DTypes:
        return self.dtypes_of(self[name])

    def dtypes_of(self, value: Value) -> DTypes:
        """The dtypes of an operand. Meeting an unknown one makes the call vague."""
        if kinds := number_kinds(value):
            return frozenset(number_dtype(kind, self.state) for kind in kinds)
        known = value.dtypes if isinstance(value, TensorValue | ArrayValue | DTypeValue) else None
        if known and known < ALL:
            return known
        self.is_vague = True
        return ALL

    def operands(self, names: tuple[str, ...]) -> Iterator[tuple[str, Value]]:
        """The arguments that are present, with lists of tensors spread out."""
        for name in names:
            match self[name]:
                case Items(items):
                    yield from ((f"{name}[{at}]", item) for at, item in enumerate(items))
                case Many(element):
                    yield from ((name, element), (name, element))
                case value if value != NONE:
                    yield name, value

    def describe(self, name: str, value: Value) -> str:
        """For example "`index` is Float32"."""
        kinds = number_kinds(value)
        has = f"a Python {min(kinds)}" if kinds else name_dtypes(self.dtypes_of(value))
        return f"{self.mention(name)} is {has}"

    def mention(self, name: str) -> str:
        """Operators have no parameter names that a user would know."""
        if self.op.startswith("`") and not self.op[1].isalpha():
            if len(self.values) < 2:
                return "the tensor" if name == "input" else f"the {name}"
            return "the left operand" if name == "input" else "the right operand"
        return name if " " in name else f"`{name}`"

    def warn(self, message: str) -> None:
        self.warning = self.warning or Problem("torch-lossy", message)


def rank_of(value: Value) -> int | None:
    if isinstance(value, Scalar) or (isinstance(value, ArrayValue) and value.is_scalar):
        return 0
    return value.rank if isinstance(value, TensorValue | ArrayValue) else None


def number_kinds(value: Value) -> frozenset[ScalarKind]:
    """The kinds of Python number that an op takes `value` for; none if it is not known as one."""
    if isinstance(value, Scalar):
        return value.kinds
    if isinstance(value, ArrayValue) and value.is_scalar and value.dtypes:
        kinds = {KIND.get(dtype, "float") for dtype in value.dtypes}
        # Depending on the op, torch reads NumPy's bools and complex numbers as floats.
        if "bool" in kinds or value.dtypes & (COMPLEX - {"complex128"}):
            kinds.add("float")
        return frozenset(kinds)
    return frozenset()
