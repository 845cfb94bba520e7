"""The arguments of a call, and how they are bound to a function's parameters."""

from __future__ import annotations

from collections.abc import Iterator

from typedtorch.analysis.values.atoms import ANY_TEXT, NOTHING, UNKNOWN, Repeated, Value
from typedtorch.analysis.values.containers import Dict, Entries
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.joins import join, join_all
from typedtorch.analysis.values.objects import Function
from typedtorch.rules.sizes import Dim


class Arguments:
    """Unless it is NOTHING, `more` admits further positional arguments, however many.

    With `has_more_keywords`, there may be keywords other than those listed.
    """

    __slots__ = ("has_more_keywords", "keywords", "more", "more_count", "positional")

    def __init__(
        self,
        positional: tuple[Value, ...] = (),
        keywords: dict[str, Value] | None = None,
        more: Value = NOTHING,
        has_more_keywords: bool = False,
    ) -> None:
        self.positional = positional
        self.keywords = keywords or {}
        self.more = more
        self.has_more_keywords = has_more_keywords
        # How many further positional arguments there are.
        self.more_count: Dim = None

    @property
    def is_open(self) -> bool:
        return self.more is not NOTHING or self.has_more_keywords

    def with_positional(self, *positional: Value) -> Arguments:
        return Arguments(positional, self.keywords, self.more, self.has_more_keywords)

    def after(self, first: Value) -> Arguments:
        return self.with_positional(first, *self.positional)

    def rest(self) -> Arguments:
        return self.with_positional(*self.positional[1:])

    def without(self, *names: str) -> Arguments:
        keywords = {name: value for name, value in self.keywords.items() if name not in names}
        return Arguments(self.positional, keywords, self.more, self.has_more_keywords)

    def get(self, position: int | None, name: str = "", default: Value = None) -> Value:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        if name in self.keywords:
            return self.keywords[name]
        is_hidden = self.has_more_keywords or (position is not None and self.more is not NOTHING)
        return UNKNOWN if is_hidden else default

    def __iter__(self) -> Iterator[Value]:
        yield from self.positional
        yield from self.keywords.values()
        if self.more is not NOTHING:
            yield self.more


def bind(heap: Heap, function: Function, arguments: Arguments) -> dict[str, Value] | None:
    """The function's first variables; None if the call does not fit."""
    signature = function.node.args
    parameters = signature.posonlyargs + signature.args if signature.posonlyargs else signature.args
    given, more = arguments.positional, arguments.more
    bound = {parameter.arg: value for parameter, value in zip(parameters, given, strict=False)}
    extra = given[len(parameters) :]
    if signature.vararg:
        rest = extra if more is NOTHING else Repeated(join_all(heap, (*extra, more)), bool(extra))
        bound[signature.vararg.arg] = rest
    elif extra:
        return None
    keywords = dict(arguments.keywords)
    for parameter in parameters[len(given) :] + signature.kwonlyargs:
        name = parameter.arg
        value = keywords.pop(name, NOTHING)
        if value is NOTHING:
            value = function.defaults.get(name, NOTHING)
            if arguments.has_more_keywords:
                value = UNKNOWN
            elif parameter in parameters:
                value = join(heap, value, more)
            if value is NOTHING:
                return None
        bound[name] = value
    if signature.kwarg:
        hidden = UNKNOWN if arguments.has_more_keywords else NOTHING
        entries = Entries(dict(keywords.items()), rest=hidden, rest_key=ANY_TEXT)
        bound[signature.kwarg.arg] = Dict(heap, entries)
    elif keywords:
        return None
    return bound
