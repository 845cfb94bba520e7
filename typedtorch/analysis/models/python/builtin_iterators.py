"""Built-in functions and `itertools` functions that make or consume sequences."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from typedtorch.analysis.interpreter import (
    attributes,
    budgets,
    calls,
    conditions,
    iteration,
    loops,
    operators,
    subscripts,
)
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt
from typedtorch.analysis.interpreter.comprehensions import flat_map
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import lists, numbers
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import model, raw_model
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    FREE_INT,
    NOTHING,
    UNKNOWN,
    Items,
    Repeated,
    Unknown,
    Value,
    counting,
    dim_of,
    kinds_of,
)
from typedtorch.analysis.values.containers import ITERATOR, USED, Generator, List
from typedtorch.analysis.values.joins import concatenate, count_of, element_of, is_filled, join
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules import sizes

_RANGE: Final = "builtins.range"


def _iterator(frame: Frame, items: Items) -> List:
    return List(frame.heap, lists.bounded(frame.heap, items), ITERATOR)


@model("builtins", "range")
def _range(frame: Frame, first: Value, stop: Value = NOTHING, step: Value = 1, /) -> Value:
    given = (0, first, step) if stop is NOTHING else (first, stop, step)
    start, stop, step = (subscripts.as_index(frame, each) for each in given)
    if type(start) is int and type(stop) is int and type(step) is int and step:
        return range(start, stop, step)
    span = sizes.subtract(dim_of(stop), dim_of(start))
    length = span if step == 1 and sizes.is_at_most(0, span) else None
    # The counter really varies, but whether it reaches a given number depends on the bounds.
    return List(frame.heap, counting(start, step, False, length), _RANGE)


@model("builtins", "enumerate")
def _enumerate(frame: Frame, iterable: Value, start: Value = 0) -> Value:
    items = iteration.items_of(frame, iterable)
    if isinstance(items, tuple) and type(start) is int:
        return _iterator(frame, tuple(enumerate(items, start)))
    return _iterator(frame, _zipped(frame, [counting(start, 1, True), items], 1))


def _zip_exactly(frame: Frame, *iterables: Value) -> Value:
    columns = [iteration.items_of(frame, each) for each in iterables]
    iterators = [id(each) for each in iterables if isinstance(each, List) and each.kind == ITERATOR]
    if len(set(iterators)) < len(iterators):
        columns = [lists.some_of(frame.heap, column) for column in columns]
    return _iterator(frame, _zipped(frame, columns))


@raw_model("builtins", "zip")
def _zip(frame: Frame, arguments: Arguments) -> Value:
    if arguments.more is NOTHING:
        return _zip_exactly(frame, *arguments.positional)
    if arguments.positional:
        return _iterator(frame, Repeated(UNKNOWN))
    # `zip(*rows)` gives the columns, each as long as there are rows.
    row, count = iteration.items_of(frame, arguments.more), arguments.more_count
    if isinstance(row, tuple):
        return _iterator(frame, tuple(Repeated(item, True, count) for item in row))
    return _iterator(frame, Repeated(Repeated(row.element, True, count)))


def _zipped(frame: Frame, columns: list[Items], endless: int = 0) -> Items:
    """The first `endless` columns never run out."""
    exact = [column for column in columns if isinstance(column, tuple)]
    if len(exact) == len(columns) or () in exact:
        return tuple(zip(*exact, strict=False))
    lengths = {count_of(column) for column in columns[endless:]}
    length = lengths.pop() if len(lengths) == 1 else None
    if exact and type(length) is int:
        spread = (each if isinstance(each, tuple) else (each.element,) * length for each in columns)
        return tuple(zip(*spread, strict=True))
    element = tuple(element_of(frame.heap, column) for column in columns)
    first = tuple(subscripts.get_item(frame, column, 0) for column in columns)
    pairs = zip(columns, element, strict=True)
    later = tuple(getattr(column, "later_element", item) for column, item in pairs)
    last = getattr(columns[-1], "last", NOTHING) if len(columns) == endless + 1 else NOTHING
    ending = NOTHING if last is NOTHING else (*later[:-1], last)
    rows = Repeated(element, all(map(is_filled, columns)), length, first, ending)
    if any(getattr(column, "later", NOTHING) is not NOTHING for column in columns):
        rows.later = later
    return rows


@model("builtins", "reversed")
def _reversed(frame: Frame, sequence: Value, /) -> Value:
    if type(sequence) is range:
        return iteration.iterator(frame, sequence[::-1])
    return _iterator(frame, lists.reverse(iteration.items_of(frame, sequence)))


@model("builtins", "sorted")
def _sorted(
    frame: Frame, iterable: Value, /, *, key: Value = None, reverse: Value = False
) -> Value:
    items = iteration.members_in(frame, iterable)
    return List(frame.heap, lists.sort(frame.heap, items, key, reverse))


@model("builtins", "map")
def _map(frame: Frame, function: Value, *iterables: Value) -> Value:
    rows = _zipped(frame, [iteration.items_of(frame, each) for each in iterables])
    return _star_map(frame, function, rows)


@model("itertools", "starmap")
def _star_map(frame: Frame, function: Value, iterable: Value, /) -> Value:
    rows, site = iteration.items_of(frame, iterable), frame.site

    def apply(consumer: Frame, row: Value) -> Items:
        if consumer.code.file == site.file:
            consumer.node = site.node
        given = iteration.items_of(consumer, row)
        arguments = Arguments(given) if isinstance(given, tuple) else Arguments(more=given.element)
        return (calls.call(consumer, function, arguments),)

    return Generator(frame.heap, lambda at: flat_map(at, rows, partial(apply, at), True))


@model("builtins", "filter")
def _filter(frame: Frame, test: Value, iterable: Value, /) -> Value:
    def keep(item: Value) -> Items:
        verdict = item if test is None else calls.call_with(frame, test, item)
        answer = conditions.truth(frame, verdict)
        return (item,) if answer is True else () if answer is False else Repeated(item)

    return _iterator(frame, flat_map(frame, iteration.items_of(frame, iterable), keep))


@model("builtins", "iter")
def _iter(frame: Frame, iterable: Value, /) -> Value:
    return iteration.iterator(frame, iterable)


def _some_items(frame: Frame, iterable: Value) -> Items:
    """The consumer may stop early, so that a lazy expression never sees the later items."""
    is_lazy = type(iterable) is Generator
    frame.run.guesses += is_lazy
    try:
        return iteration.items_of(frame, iterable)
    finally:
        frame.run.guesses -= is_lazy


@model("builtins", "next")
@model(ITERATOR, "next __next__")
def _next(frame: Frame, iterator: Value, default: Value = NOTHING, /) -> Value:
    frame.run.hazards += 1
    if type(iterator) is Instance:
        method = attributes.special_method(frame, iterator, "__next__")
        item = UNKNOWN if method is NOTHING else calls.call_with(frame, method)
        return join(frame.heap, item, default)
    if not isinstance(iterator, List):
        return iterator if type(iterator) is Unknown else UNKNOWN
    items = _some_items(frame, iterator)
    if not items:
        return UNKNOWN if default is NOTHING else default
    item = subscripts.get_item(frame, items, 0)
    frame.heap.write(iterator, USED, NOTHING)
    iterator.replace(frame.heap, items[1:] if isinstance(items, tuple) else Repeated(items.element))
    return item if is_filled(items) else join(frame.heap, item, default)


@model("builtins", "sum")
def _sum(frame: Frame, iterable: Value, /, start: Value = 0) -> Value:
    return _fold(frame, partial(operators.binary, frame, "add"), iterable, start)


@model("math", "prod")
def _product(frame: Frame, iterable: Value, /, *, start: Value = 1) -> Value:
    return _fold(frame, partial(operators.binary, frame, "mul"), iterable, start)


@model("functools", "reduce")
def _reduce(frame: Frame, function: Value, iterable: Value, initial: Value = NOTHING, /) -> Value:
    items = iteration.items_of(frame, iterable)
    if initial is NOTHING:
        initial = subscripts.get_item(frame, items, 0)
        items = items[1:] if isinstance(items, tuple) else Repeated(items.element)
    return _fold(frame, partial(calls.call_with, frame, function), items, initial)


def _fold(
    frame: Frame, step: Callable[[Value, Value], Value], iterable: Value, start: Value
) -> Value:
    return loops.fold(frame, iteration.items_of(frame, iterable), step, start)


def _extreme(pick: Callable[..., Any], frame: Frame, arguments: Arguments) -> Value:
    given, options = arguments.positional, arguments.keywords
    if arguments.is_open or not given:
        return frame.unknown()
    items = iteration.items_of(frame, given[0]) if len(given) == 1 else given
    if isinstance(items, tuple) and items and "key" not in options:
        known = [numbers.as_number(item) for item in items]
        if all(isinstance(each, int | float) for each in known):
            return items[known.index(pick(known))]
        if len(items) == 2:
            low = numbers.compare("le", *known) if all(map(kinds_of, known)) else ANY_BOOL
            if type(low) is bool:
                return items[low is (pick is max)]
    for each in given if len(given) > 1 and "key" not in options else ():
        if type(each) is Tensor:
            torch_ops.check_method(frame, each, "__bool__")
    found = join(frame.heap, element_of(frame.heap, items), options.get("default", NOTHING))
    return frame.unknown() if found is NOTHING else found


def _quantify(is_all: bool, frame: Frame, arguments: Arguments) -> Value:
    items = _some_items(frame, arguments.get(0))
    if isinstance(items, Repeated):
        answer = conditions.truth(frame, items.element)
        is_sure = not isinstance(answer, bool) or answer is is_all or items.is_filled
        return conditions.as_value(answer if is_sure else Doubt.GUESS)
    answers = [conditions.truth(frame, item) for item in items]
    return conditions.as_value((conditions.all_true if is_all else conditions.any_true)(answers))


@raw_model("itertools", "chain")
def _chain(frame: Frame, arguments: Arguments) -> Value:
    more = () if arguments.more is NOTHING else Repeated(arguments.more)
    return _flatten(frame, concatenate(frame.heap, arguments.positional, more))


@model("itertools.chain", "from_iterable")
def _flatten(frame: Frame, iterables: Value, /) -> Value:
    parts = iteration.items_of(frame, iterables)
    return _iterator(frame, flat_map(frame, parts, partial(iteration.items_of, frame)))


@model("itertools", "repeat")
def _repeat(frame: Frame, item: Value, times: Value = NOTHING, /) -> Value:
    if times is NOTHING:
        return _iterator(frame, Repeated(item, True))
    return _iterator(
        frame, iteration.items_of(frame, operators.binary(frame, "mul", (item,), times))
    )


@model("itertools", "cycle")
def _cycle(frame: Frame, iterable: Value, /) -> Value:
    return _iterator(frame, lists.some_of(frame.heap, iteration.items_of(frame, iterable), True))


@model("itertools", "count")
def _count(frame: Frame, start: Value = 0, step: Value = 1) -> Value:
    is_whole = kinds_of(start) == kinds_of(step) == FREE_INT.kinds
    return _iterator(
        frame, counting(start, step, True) if is_whole else Repeated(UNKNOWN, True, first=start)
    )


@model("itertools", "islice")
def _slice(frame: Frame, iterable: Value, *bounds: Value) -> Value:
    items = iteration.items_of(frame, iterable)
    cut = slice(*bounds) if 0 < len(bounds) < 4 else slice(UNKNOWN)
    return _iterator(frame, iteration.items_of(frame, subscripts.get_item(frame, items, cut)))


@model("itertools", "product")
def _cartesian_product(frame: Frame, *iterables: Value) -> Value:
    columns = [iteration.items_of(frame, each) for each in iterables]
    count = sizes.product(count_of(column) for column in columns)
    exact = [column for column in columns if isinstance(column, tuple)]
    if () in exact or (len(exact) == len(columns) and sizes.is_at_most(count, budgets.ITEMS)):
        return _iterator(frame, tuple(itertools.product(*exact)))
    element = tuple(element_of(frame.heap, column) for column in columns)
    return _iterator(frame, Repeated(element, all(map(is_filled, columns)), count))


def _choose_among(pick: Callable[..., Any], frame: Frame, arguments: Arguments) -> Value:
    items, count = iteration.items_of(frame, arguments.get(0)), arguments.get(1, "r")
    if type(count) is not int or not 0 < count <= budgets.CONTEXT_FREE_ROUNDS:
        return frame.unknown()
    if isinstance(items, tuple) and (len(items) ** count <= budgets.ITEMS or not items):
        return _iterator(frame, tuple(pick(items, count)))
    return _iterator(frame, Repeated((element_of(frame.heap, items),) * count))


@model("itertools", "accumulate")
def _accumulate(frame: Frame, iterable: Value, func: Value = None) -> Value:
    items = iteration.items_of(frame, iterable)
    if isinstance(items, Repeated):
        return frame.call_unknown((func,))
    step = (
        partial(calls.call_with, frame, func) if func else partial(operators.binary, frame, "add")
    )
    return _iterator(frame, tuple(itertools.accumulate(items, step)))


@model("itertools", "zip_longest")
def _zip_longest(frame: Frame, *iterables: Value, fillvalue: Value = None) -> Value:
    columns = [iteration.items_of(frame, each) for each in iterables]
    exact = [column for column in columns if isinstance(column, tuple)]
    if len(exact) < len(columns) or len(set(map(id, iterables))) < len(iterables):
        return frame.call_unknown(iterables)
    return _iterator(frame, tuple(itertools.zip_longest(*exact, fillvalue=fillvalue)))


@model("itertools", "pairwise")
def _pairwise(frame: Frame, iterable: Value, /) -> Value:
    items = iteration.items_of(frame, iterable)
    if isinstance(items, tuple):
        return _iterator(frame, tuple(itertools.pairwise(items)))
    return _iterator(frame, Repeated((items.element, items.element)))


for _pick in (min, max):
    raw_model("builtins", _pick.__name__)(partial(_extreme, _pick))
for _chooser in (itertools.combinations, itertools.permutations):
    raw_model("itertools", _chooser.__name__)(partial(_choose_among, _chooser))
raw_model("builtins", "all")(partial(_quantify, True))
raw_model("builtins", "any")(partial(_quantify, False))
