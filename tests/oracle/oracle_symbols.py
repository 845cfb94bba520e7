"""Symbols that stand for known numbers, so that inferred sizes can be compared with real ones."""

import math
from functools import cache

from typedtorch.rules.sizes import Symbolic, fresh_symbol

_NUMBERS = {}


def stands_for(symbol, number):
    (((variable,), _),) = symbol.terms
    _NUMBERS.setdefault(variable, number)


@cache
def symbol_for(number, variant=0):
    """The rules take a symbol not to be 0, so that size stays a number."""
    if number < 1:
        return number
    symbol = fresh_symbol(f"n{number}")
    stands_for(symbol, number)
    return symbol


def as_number(size):
    """What a size stood for; None if one of its symbols stood for no number."""
    if not isinstance(size, Symbolic):
        return size
    terms = [(factor, *map(_number_of, symbols)) for symbols, factor in size.terms]
    return None if any(None in term for term in terms) else sum(map(math.prod, terms))


def _number_of(variable):
    if variable.formula is None:
        return _NUMBERS.get(variable)
    operation, a, b = variable.formula
    a, b = as_number(a), as_number(b)
    return None if None in (a, b) else min(a, b) if operation == "min" else a // b
