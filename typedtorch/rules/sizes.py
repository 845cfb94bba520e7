"""Sizes and shapes: numbers, polynomials over symbols, and what is unknown of either.

A quotient or a minimum that is no polynomial becomes a symbol of its own.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable
from types import EllipsisType
from typing import Final, Literal, TypeAlias, cast

_SERIALS: Final = itertools.count()


# What no polynomial can say: an operation, and its operands.
_Formula: TypeAlias = "tuple[Literal['//', 'min'], int | Symbolic, int | Symbolic]"


class _Symbol:
    __slots__ = ("depth", "formula", "may_be_zero", "name", "serial")

    def __init__(self, name: str, may_be_zero: bool, formula: _Formula | None = None) -> None:
        self.name = name
        self.may_be_zero = may_be_zero
        self.formula = formula
        self.depth: int = 1 + _depth(formula[1]) + _depth(formula[2]) if formula else 0
        self.serial = next(_SERIALS)

    def __str__(self) -> str:
        if self.name or self.formula is None:
            return self.name
        operation, a, b = self.formula
        if not str(a) or not str(b):
            return ""
        if operation == "min":
            return f"min({a},{b})"
        return "//".join(text if text.isalnum() else f"({text})" for text in (str(a), str(b)))

    def __lt__(self, other: _Symbol) -> bool:
        return self.serial < other.serial


# A product of symbols, in order, and its coefficient. The empty product holds the constant.
_Term: TypeAlias = tuple[tuple[_Symbol, ...], int]


class Symbolic:
    """A polynomial over symbols with integer coefficients. It is never a constant."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: tuple[_Term, ...]) -> None:
        self.terms: Final = terms
        self._hash: Final = hash(terms)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbolic) and self.terms == other.terms

    @property
    def depends_on_data(self) -> bool:
        return all(symbol.may_be_zero for symbols, _ in self.terms for symbol in symbols)

    def christen(self, name: str) -> None:
        """Names a lone symbol that has no name yet. A name is no part of equality."""
        match self.terms:
            case (((symbol,), 1),) if not symbol.name:
                symbol.name = name

    def __str__(self) -> str:
        """Empty if any of its symbols has no name."""
        if not all(str(symbol) for symbols, _ in self.terms for symbol in symbols):
            return ""
        text = ""
        for symbols, factor in sorted(self.terms, key=lambda term: (term[1] < 0, not term[0])):
            number = [str(abs(factor))] if abs(factor) != 1 or not symbols else []
            text += "-" if factor < 0 else "+"
            names = [*number, *map(str, symbols)]
            is_alone = len(names) == 1 and factor > 0
            text += "*".join(n if is_alone or "//" not in n else f"({n})" for n in names)
        return text.removeprefix("+")

    def __repr__(self) -> str:
        return f"<{str(self) or 'symbolic'}>"


Dim: TypeAlias = int | Symbolic | None
Dims: TypeAlias = tuple[Dim, ...]
# `...` stands only first, for an unknown prefix of zero or more sizes.
Shape: TypeAlias = tuple[Dim | EllipsisType, ...]

ANY_SHAPE: Final[Shape] = (...,)
MAX_RANK: Final = 64
# Arithmetic in a loop could grow a polynomial without end.
_MAX_TERMS: Final = 16
_MAX_DEGREE: Final = 8
_MAX_FORMULAS: Final = 6


def fresh_symbol(name: str = "", *, may_be_zero: bool = False) -> Symbolic:
    """An integer of 0 or more, distinct from every other symbol whatever its name.

    Unless it `may_be_zero`, as the number of rows under a mask may, slicing takes it for 1 or more.
    """
    return Symbolic((((_Symbol(name, may_be_zero),), 1),))


# What a rule gives for a size that depends on the data. `evaluate` puts a fresh symbol there.
BY_DATA: Final = fresh_symbol(may_be_zero=True)


def _terms(size: int | Symbolic) -> tuple[_Term, ...]:
    return size.terms if isinstance(size, Symbolic) else (((), size),)


def _depth(size: int | Symbolic) -> int:
    """How many formulas a size holds."""
    return sum(symbol.depth for symbols, _ in _terms(size) for symbol in symbols)


@functools.lru_cache(maxsize=1 << 14)
def _derive(formula: _Formula) -> Dim:
    """One symbol for each formula, so that two ways to a size agree."""
    operation, a, b = formula
    if not is_at_most(0, a) or not is_at_most(0, b):
        return None
    is_positive = is_at_most(1, b) and is_at_most(1 if operation == "min" else b, a)
    symbol = _Symbol("", not is_positive, formula)
    return Symbolic((((symbol,), 1),)) if symbol.depth <= _MAX_FORMULAS else None


class Numbering:
    """Spells sizes without their symbols, so that two that are built alike compare equal."""

    def __init__(self) -> None:
        self.numbers: dict[_Symbol, int] = {}

    def of_shape(self, shape: Shape) -> tuple[object, ...]:
        return tuple(map(self.of, shape)) if Symbolic in map(type, shape) else shape

    def of(self, size: Dim | EllipsisType) -> object:
        if not isinstance(size, Symbolic):
            return size
        return tuple((factor, *map(self._of_symbol, symbols)) for symbols, factor in size.terms)

    def _of_symbol(self, symbol: _Symbol) -> object:
        if symbol.formula is not None:
            return symbol.formula[0], *map(self.of, symbol.formula[1:])
        return self.numbers.setdefault(symbol, len(self.numbers)), symbol.may_be_zero


class Renaming:
    """Puts the symbols of `new` for those of `old`, and fresh ones for any made since `first`."""

    def __init__(self, old: Numbering, new: Numbering, first: Symbolic) -> None:
        self._serial = first.terms[0][0][0].serial
        pairs = zip(old.numbers, new.numbers, strict=True)
        self._new = {one: Symbolic((((other,), 1),)) for one, other in pairs}

    def of_shape(self, shape: Shape) -> Shape:
        return tuple(self.of(size) if type(size) is Symbolic else size for size in shape)

    def of(self, size: Dim) -> Dim:
        if not isinstance(size, Symbolic):
            return size
        products = (
            functools.reduce(multiply, map(self._of_symbol, symbols), cast(Dim, factor))
            for symbols, factor in size.terms
        )
        return functools.reduce(add, products)

    def _of_symbol(self, symbol: _Symbol) -> Dim:
        if symbol.formula is not None:
            a, b = map(self.of, symbol.formula[1:])
            return None if a is None or b is None else _derive((symbol.formula[0], a, b))
        if symbol not in self._new and symbol.serial > self._serial:
            self._new[symbol] = fresh_symbol(symbol.name, may_be_zero=symbol.may_be_zero)
        return self._new.get(symbol) or Symbolic((((symbol,), 1),))


def is_capped(size: Dim, other: Dim) -> bool:
    """Whether `size` is `other` unless it exceeds some positive limit, as in `table[:other]`."""
    match size:
        case Symbolic(terms=(((symbol,), 1),)) if symbol.formula and not symbol.may_be_zero:
            return symbol.formula[0] == "min" and other in symbol.formula[1:]
    return False


def _collect(terms: Iterable[_Term]) -> Dim:
    factors: dict[tuple[_Symbol, ...], int] = {}
    for symbols, factor in terms:
        factors[symbols] = factors.get(symbols, 0) + factor
    kept = sorted(term for term in factors.items() if term[1])
    if not kept or not kept[-1][0]:
        return factors.get((), 0)
    is_small = len(kept) <= _MAX_TERMS and all(len(term[0]) <= _MAX_DEGREE for term in kept)
    return Symbolic(tuple(kept)) if is_small else None


def add(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    return a if b == 0 else b if a == 0 else _collect(_terms(a) + _terms(b))


def subtract(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(b, int):
        return add(a, -b)
    return 0 if a == b else _collect((*_terms(a), *((p, -factor) for p, factor in b.terms)))


def multiply(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    if a is None or b is None:
        return 0 if 0 in (a, b) else None
    if a == 1 or b == 1:
        return b if a == 1 else a
    pairs = itertools.product(_terms(a), _terms(b))
    return _collect((tuple(sorted(p + q)), m * n) for (p, m), (q, n) in pairs)


def _divide(a: int | Symbolic, b: int | Symbolic) -> tuple[Dim, Dim]:
    """The quotient and the remainder, where these are the same whatever the symbols stand for."""
    if isinstance(b, int):
        terms = _terms(a)
        if b == 0 or any(factor % b for symbols, factor in terms if symbols):
            return None, None
        return _collect((p, factor // b) for p, factor in terms), dict(terms).get((), 0) % b
    quotient: Dim = 0
    rest: Dim = a
    divisor, scale = _leading(b)
    while rest != 0:
        if rest is None:
            return None, None
        symbols, factor = _leading(rest)
        left = list(symbols)
        for symbol in divisor:
            if symbol not in left or factor % scale:
                return None, None
            left.remove(symbol)
        step = _collect([(tuple(left), factor // scale)])
        quotient, rest = add(quotient, step), subtract(rest, multiply(step, b))
    return quotient, 0


def _leading(size: int | Symbolic) -> _Term:
    return max(_terms(size), key=lambda term: (len(term[0]), term[0]))


def floor_divide(a: Dim, b: Dim) -> Dim:
    if a is None or b is None or b == 0:
        return None
    if (quotient := _divide(a, b)[0]) is not None:
        return quotient
    if isinstance(b, Symbolic):
        for symbol in _leading(b)[0]:
            reduced = [_divide(size, Symbolic((((symbol,), 1),)))[0] for size in (a, b)]
            if None not in reduced:
                return floor_divide(*reduced)
    whole = dict(_terms(a)).get((), 0) // b if isinstance(b, int) else 0
    rest = subtract(a, multiply(whole, b))
    return None if rest is None else add(_derive(("//", rest, b)), whole)


def modulo(a: Dim, b: Dim) -> Dim:
    return None if a is None or b is None else _divide(a, b)[1]


def ceil_divide(a: Dim, b: Dim) -> Dim:
    return floor_divide(a, b) if modulo(a, b) == 0 else floor_divide(add(a, subtract(b, 1)), b)


def product(sizes: Iterable[Dim]) -> Dim:
    return functools.reduce(multiply, sizes, cast(Dim, 1))


def total(sizes: Iterable[Dim]) -> Dim:
    return functools.reduce(add, sizes, cast(Dim, 0))


def _least(size: Dim, *, allows_empty: bool) -> int | None:
    """The least that a size can be."""
    if not isinstance(size, Symbolic):
        return size
    if any(factor < 0 for symbols, factor in size.terms if symbols):
        return None
    return sum(
        factor
        for symbols, factor in size.terms
        if not any(allows_empty or symbol.may_be_zero for symbol in symbols)
    )


def is_at_most(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` for certain, bar an empty tensor. So `x[1:]` has `T-1` rows."""
    least = _least(subtract(b, a), allows_empty=False)
    return least is not None and least >= 0


def exceeds(a: Dim, b: Dim) -> bool:
    """Whether `a > b`, whatever the symbols stand for."""
    least = _least(subtract(a, b), allows_empty=True)
    return least is not None and least > 0


def minimum(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    return a if is_at_most(a, b) else b if is_at_most(b, a) else _derive(("min", a, b))


def maximum(a: Dim, b: Dim) -> Dim:
    return b if is_at_most(a, b) else a if is_at_most(b, a) else None


def are_equal(a: Dim, b: Dim) -> bool | None:
    """False if no values of the symbols make the sizes equal, bar a 0 that empties both."""
    if a is None or b is None:
        return None
    if a == b or (isinstance(a, int) and isinstance(b, int)):
        return a == b
    difference = subtract(a, b)
    if not isinstance(difference, Symbolic):
        return None if difference is None else False
    factors = dict(difference.terms)
    has_one_sign = len({factor > 0 for factor in factors.values()}) == 1
    offset = factors.pop((), 0)
    has_same_symbols = dict(_terms(a)).keys() == dict(_terms(b)).keys()
    if has_one_sign and (offset or has_same_symbols):
        return False
    return False if offset % math.gcd(*factors.values()) else None


def of_rank(rank: int | None) -> Shape:
    return ANY_SHAPE if rank is None else (None,) * rank


def rank_of_shape(shape: Shape) -> int | None:
    return None if shape and shape[0] is ... else len(shape)


def join_shapes(a: Shape, b: Shape) -> Shape:
    """A shape that admits both. Shapes of different ranks keep the last sizes that they share."""
    if a == b:
        return a
    pairs = zip(reversed(a), reversed(b), strict=False)
    last = [x if x == y else None for x, y in pairs if x is not ... and y is not ...][::-1]
    if len(last) == len(a) == len(b):
        return tuple(last)
    return (..., *itertools.dropwhile(lambda size: size is None, last))


def name_size(size: Dim | EllipsisType) -> str:
    return "..." if size is ... else "?" if size is None else str(size) or "?"


def name_shape(shape: Shape) -> str:
    """As in "(B, ?, 128)", "(..., 4)", "(3,)" and "()"."""
    comma = "," if rank_of_shape(shape) == 1 else ""
    return f"({', '.join(map(name_size, shape))}{comma})"
