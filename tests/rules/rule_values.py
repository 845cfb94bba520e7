"""Short ways to write the values that rules take."""

from typedtorch.rules import evaluate
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import Call, DTypeValue, Items, Scalar, State, TensorValue, Text


def t(dtypes=None, rank=None):
    return TensorValue(
        frozenset(dtypes.split()) if isinstance(dtypes, str) else dtypes, of_rank(rank)
    )


def dtype(name):
    return DTypeValue(frozenset({name}))


def value(item):
    if isinstance(item, bool | int | float | complex):
        return Scalar(frozenset({type(item).__name__}), item)
    if isinstance(item, list | tuple):
        return Items(tuple(map(value, item)), isinstance(item, tuple))
    return Text(item) if isinstance(item, str) else item


def call(*args, autocast=False, **kwargs):
    keywords = tuple((key, value(item)) for key, item in kwargs.items())
    return Call(tuple(map(value, args)), keywords, state=State(autocast=autocast))


def outcome(op, *args, **kwargs):
    return evaluate(op, call(*args, **kwargs))
