"""A call's arguments, bound to the parameter names that its rule declares."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from typedtorch.dtypes import ALL, COMPLEX, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.promotion import KIND, number_dtypes
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, Symbolic, rank_of_shape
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
    """Parameter names, such as "input *size" or "input dim=-1 * dtype".

    As in Python, names after a star are keyword-only. A final "..." stands for further parameters
    that have no bearing on the rule, and "**" for any keywords, which `keyword_key` finds.
    """

    def __init__(self, text: str) -> None:
        words = [word.partition("=")[0] for word in text.split()]
        self._text = text
        self.takes_keywords = "**" in words
        self.takes_more = "..." in words
        self.names = tuple(word.lstrip("*") for word in words if word not in ("*", "**", "..."))
        star = next((at for at, word in enumerate(words) if word[0] == "*"), len(self.names))
        self.positional = self.names[:star]
        self.variadic = "".join(word.lstrip("*") for word in words if word[0] == "*")

    @cached_property
    def defaults(self) -> dict[str, Value]:
        stated = (word.partition("=") for word in self._text.split() if "=" in word)
        return {name: _literal(text) for name, _, text in stated}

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
            if self.takes_keywords and keyword not in self.names:
                bound[keyword_key(keyword)] = value
                continue
            name = self._declared_name(keyword)
            if name in bound and name != self.variadic:
                return None
            if name in self.names or name in _COMMON_KEYWORDS:
                bound[name] = value
            elif not self.takes_more:
                return None
        if call.is_open:
            hidden = (*self.names, "out") if call.starred is None else self.positional
            bound = dict.fromkeys(hidden, UNKNOWN) | bound
        return bound | {key: value for key, value in self.defaults.items() if key not in bound}

    def _declared_name(self, keyword: str) -> str:
        if keyword in self.names or not self.names:
            return keyword
        if keyword in _FIRST_PARAMETER_KEYWORDS:
            return self.names[0]
        return _NUMPY_KEYWORDS.get(keyword, keyword)


def keyword_key(keyword: str) -> str:
    """Keeps a keyword of the user's choice apart from `out`, `dtype` and their like."""
    return f"**{keyword}"


def _literal(text: str) -> Value:
    """A default as a signature writes it. A word needs no quotes."""
    if text in ("True", "False"):
        return Scalar(frozenset({"bool"}), text == "True")
    if text[0].isalpha():
        return NONE if text == "None" else Text(text)
    return (
        integer(int(text))
        if text.lstrip("-").isdigit()
        else Scalar(frozenset({"float"}), float(text))
    )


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
        # What the checks so far have shown of the shapes of operands.
        self.refined: dict[str, Shape] = {}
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

    def size(self, name: str, default: Dim = None) -> Dim:
        return default if self[name] == NONE else size_of(self[name])

    def sizes(self, name: str) -> Shape:
        return sizes_of(self[name])

    def count(self, name: str) -> int | None:
        return rank_of_shape(self.sizes(name))

    def integers(self, name: str) -> tuple[int | None, ...] | None:
        sizes = self.sizes(name)
        return None if ... in sizes else tuple(s if isinstance(s, int) else None for s in sizes)

    def shape(self, name: str) -> Shape:
        return self.refined[name] if name in self.refined else shape_of(self[name])

    def rank(self, name: str) -> int | None:
        return rank_of_shape(self.shape(name))

    def dtypes(self, name: str) -> DTypes:
        return self.dtypes_of(self[name])

    def dtypes_of(self, value: Value) -> DTypes:
        """The dtypes of an operand. Meeting an unknown one makes the call vague."""
        if kinds := number_kinds(value):
            return number_dtypes(kinds, self.state)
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
        if self.op.startswith("`") and not self.op[1].isalpha() and " " not in name:
            if len(self.values) < 2:
                return "the tensor" if name == "input" else f"the {name}"
            return "the left operand" if name == "input" else "the right operand"
        if name == "input" and not self.op.startswith("`"):
            return "the tensor"
        return name if " " in name else f"`{name}`"

    def warn(self, message: str) -> None:
        self.warning = self.warning or Problem("torch-lossy", message)


def shape_of(value: Value) -> Shape:
    if isinstance(value, Scalar) or (isinstance(value, ArrayValue) and value.is_scalar):
        return ()
    return value.shape if isinstance(value, TensorValue | ArrayValue) else ANY_SHAPE


def rank_of(value: Value) -> int | None:
    return rank_of_shape(shape_of(value))


def size_of(value: Value) -> Dim:
    number = value.value if isinstance(value, Scalar) else None
    return number if isinstance(number, int | Symbolic) and not isinstance(number, bool) else None


def sizes_of(value: Value) -> Shape:
    """The sizes or dims that a value lists; a lone integer is one."""
    match value:
        case Items(items):
            return tuple(map(size_of, items))
        case Size(shape):
            return shape
        case Scalar() | TensorValue(rank=0) | ArrayValue(is_scalar=True):
            return (size_of(value),)
    return ANY_SHAPE


def integer(size: Dim) -> Scalar:
    return Scalar(frozenset({"int"}), size)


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
