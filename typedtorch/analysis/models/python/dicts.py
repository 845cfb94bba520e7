"""Dicts."""

from collections.abc import Callable
from functools import partial

from typedtorch.analysis.interpreter import (
    budgets,
    calls,
    conditions,
    exceptions,
    imports,
    iteration,
    unrolling,
)
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt, perhaps
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Items,
    Repeated,
    Union,
    Value,
    without_none,
)
from typedtorch.analysis.values.containers import ANY_ENTRIES, Dict, Entries, List, is_key
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.joins import join, join_all
from typedtorch.analysis.values.objects import HELD, Instance

_DICT = "builtins.dict"
_VIEW = "builtins.dict_view"


def stored(heap: Heap, entries: Entries, key: Value, value: Value) -> Entries:
    if not is_key(key):
        return updated(heap, entries, Entries({}, rest=value, rest_key=key))
    if key in entries.known or len(entries.known) < budgets.ITEMS:
        return entries.with_entry(key, value)
    rest_key = key if entries.rest is NOTHING else join(heap, entries.rest_key, key)
    return Entries(entries.known, entries.optional, join(heap, entries.rest, value), rest_key)


def updated(heap: Heap, entries: Entries, other: Entries) -> Entries:
    known, rest, rest_key = dict(entries.known), entries.rest, entries.rest_key
    if other.rest is not NOTHING:
        known = {key: join(heap, value, other.rest) for key, value in known.items()}
        rest_key = other.rest_key if rest is NOTHING else join(heap, rest_key, other.rest_key)
        rest = join(heap, rest, other.rest)
    for key, value in other.known.items():
        is_unsure = key in other.optional
        known[key] = join(heap, known.get(key, entries.rest), value) if is_unsure else value
    sure = (entries.known.keys() - entries.optional) | (other.known.keys() - other.optional)
    return Entries(known, frozenset(known.keys() - sure), rest, rest_key)


def entries_of(frame: Frame, value: Value) -> Entries:
    """What `**value` gives."""
    value = without_none(value)
    if type(value) is Instance and not calls.overrides(value, "keys", "__getitem__"):
        value = value.slots.get(HELD)
    if isinstance(value, Dict):
        return value.entries
    frame.escape((value,))
    return ANY_ENTRIES


def entries_from_pairs(frame: Frame, pairs: Items) -> Entries:
    if isinstance(pairs, Repeated):
        key, value = iteration.unpack(frame, pairs.element, 2, None)
        return Entries({}, rest=value, rest_key=key)
    entries = Entries({})
    for pair in pairs:
        key, value = iteration.unpack(frame, pair, 2, None)
        entries = stored(frame.heap, entries, key, value)
    return entries


def entries_from(frame: Frame, arguments: Arguments) -> Entries:
    """What `dict(...)` holds."""
    source = arguments.get(0, default=())
    is_listed = isinstance(source, tuple | Repeated | List)
    entries = (
        entries_from_pairs(frame, iteration.items_of(frame, source))
        if is_listed
        else entries_of(frame, source)
    )
    hidden = UNKNOWN if arguments.has_more_keywords else NOTHING
    keywords = Entries(dict(arguments.keywords.items()), rest=hidden, rest_key=ANY_TEXT)
    return updated(frame.heap, entries, keywords)


def pairs_of(frame: Frame, entries: Entries) -> Items:
    pairs = [(key, imports.resolve(frame, value)) for key, value in entries.known.items()]
    if entries.is_exact:
        return tuple(pairs)
    pairs += [(entries.rest_key, entries.rest)] * (entries.rest is not NOTHING)
    summary = Repeated(join_all(frame.heap, pairs), len(entries.known) > len(entries.optional))
    summary.source = entries
    return summary


def rebuilt(frame: Frame, pairs: Items, comprehend: Callable[[Items], Items]) -> Entries:
    """What a comprehension makes of the pairs. Those of a dict are taken key by key."""
    source = pairs.source if isinstance(pairs, Repeated) else None
    if type(source) is not Entries or not 0 < len(source.known) <= unrolling.most_rounds(frame):
        return entries_from_pairs(frame, comprehend(pairs))
    others = () if source.rest is NOTHING else Repeated((source.rest_key, source.rest))
    entries = entries_from_pairs(frame, comprehend(others))
    for key, value in source.known.items():
        part = partial(comprehend, ((key, imports.resolve(frame, value)),))
        made = perhaps(frame, part, Doubt.FREE) if key in source.optional else part()
        added = entries_from_pairs(frame, made if isinstance(made, tuple | Repeated) else ())
        unsure = frozenset(added.known) if key in source.optional else added.optional
        added = Entries(added.known, unsure, added.rest, added.rest_key)
        entries = updated(frame.heap, entries, added)
    return entries


def keys_of(frame: Frame, entries: Entries) -> Items:
    if entries.is_exact:
        return tuple(entries.known)
    keys = [*entries.known, *[entries.rest_key] * (entries.rest is not NOTHING)]
    return Repeated(join_all(frame.heap, keys), len(entries.known) > len(entries.optional))


def has_key(frame: Frame, owner: Dict, key: Value) -> "conditions.Truth":
    entries = owner.entries
    if is_key(key) and key in entries.known:
        return key not in entries.optional or Doubt.GUESS
    is_missing = entries.rest is NOTHING and (is_key(key) or not entries.known)
    return Doubt.GUESS if not is_missing or _is_registry(frame, owner) else False


def _is_registry(frame: Frame, owner: Dict) -> bool:
    """Another module's dict may have been filled by modules that were not run."""
    return owner.heap is not frame.heap


def _look_up(frame: Frame, owner: Dict, key: Value) -> Value:
    """The value if the key is there; NOTHING if it cannot be."""
    entries = owner.entries
    if type(key) is Union:
        return join_all(frame.heap, (_look_up(frame, owner, each) for each in key.members))
    if is_key(key) and key in entries.known:
        return imports.resolve(frame, entries.known[key])
    if _is_registry(frame, owner) and (is_key(key) or frame.run.is_reached is False):
        return frame.unknown()
    found = entries.rest if is_key(key) else join_all(frame.heap, entries.known.values())
    return imports.resolve(frame, join(frame.heap, found, entries.rest))


@model(_DICT, "__getitem__", on=Dict)
def get_item(frame: Frame, owner: Dict, key: Value, /) -> Value:
    found = _look_up(frame, owner, key)
    if has_key(frame, owner, key) is True:
        return found
    if owner.factory is None:
        frame.run.hazards += 1
        return exceptions.fail(frame, "KeyError") if found is NOTHING else found
    return _set_default(frame, owner, key, calls.call_with(frame, owner.factory))


@model(_DICT, "__setitem__", on=Dict)
def set_item(frame: Frame, owner: Dict, key: Value, value: Value, /) -> None:
    """Setting NOTHING deletes."""
    entries = owner.entries
    if value is not NOTHING:
        entries = stored(frame.heap, entries, key, value)
    elif is_key(key):
        entries = entries.without(key)
    else:
        entries = Entries(entries.known, frozenset(entries.known), entries.rest, entries.rest_key)
    owner.replace(frame.heap, entries)


@model(_DICT, "get", on=Dict)
def _get(frame: Frame, owner: Dict, key: Value, default: Value = None, /) -> Value:
    found = _look_up(frame, owner, key)
    return found if has_key(frame, owner, key) is True else join(frame.heap, found, default)


@model(_DICT, "setdefault", on=Dict)
def _set_default(frame: Frame, owner: Dict, key: Value, default: Value = None, /) -> Value:
    value = _get(frame, owner, key, default)
    set_item(frame, owner, key, value)
    # Under an unknown key, what is stored is a join, which would not see later changes.
    return value if is_key(key) else _look_up_to_change(frame, owner, value)


def _look_up_to_change(frame: Frame, owner: Dict, value: Value) -> Value:
    entries = owner.entries
    if not isinstance(value, List | Dict | Instance):
        return value
    shared = join_all(frame.heap, (*entries.known.values(), entries.rest))
    known = dict.fromkeys(entries.known, shared)
    owner.replace(frame.heap, Entries(known, entries.optional, shared, entries.rest_key))
    return shared


@model(_DICT, "pop __delitem__", on=Dict)
def _pop(frame: Frame, owner: Dict, key: Value, default: Value = NOTHING, /) -> Value:
    value = _get(frame, owner, key, default)
    set_item(frame, owner, key, NOTHING)
    return frame.unknown() if value is NOTHING else value


@raw_model(_DICT, "update __init__")
def _update(frame: Frame, arguments: Arguments) -> Value:
    if not isinstance(owner := arguments.get(0), Dict):
        return frame.call_unknown(arguments)
    added = entries_from(frame, arguments.rest())
    owner.replace(frame.heap, updated(frame.heap, owner.entries, added))
    return None


@model(_DICT, "keys", on=Dict)
def _keys(frame: Frame, owner: Dict, /) -> Value:
    return List(frame.heap, keys_of(frame, owner.entries), _VIEW)


@model(_DICT, "items", on=Dict)
def _items(frame: Frame, owner: Dict, /) -> Value:
    return List(frame.heap, pairs_of(frame, owner.entries), _VIEW)


@model(_DICT, "values", on=Dict)
def _values(frame: Frame, owner: Dict, /) -> Value:
    pairs = pairs_of(frame, owner.entries)
    if isinstance(pairs, tuple):
        values: Items = tuple(iteration.unpack(frame, pair, 2, None)[1] for pair in pairs)
    else:
        values = Repeated(iteration.unpack(frame, pairs.element, 2, None)[1], pairs.is_filled)
    return List(frame.heap, values, _VIEW)


@model(_DICT, "copy", on=Dict)
def copy_dict(frame: Frame, owner: Dict, /) -> Dict:
    copied = Dict(frame.heap, owner.entries, owner.kind)
    copied.factory = owner.factory
    return copied


@model(_DICT, "clear", on=Dict)
def _clear(frame: Frame, owner: Dict, /) -> None:
    owner.replace(frame.heap, Entries({}))


@model(_DICT, "__contains__", on=Dict)
def _contains(frame: Frame, owner: Dict, key: Value, /) -> Value:
    return conditions.as_value(has_key(frame, owner, key))


@model(_DICT, "fromkeys", kind="staticmethod")
def _from_keys(frame: Frame, keys: Value, value: Value = None, /) -> Value:
    items = iteration.items_of(frame, keys)
    if isinstance(items, Repeated):
        return Dict(frame.heap, Entries({}, rest=value, rest_key=items.element))
    return Dict(frame.heap, entries_from_pairs(frame, tuple((key, value) for key in items)))


@raw_model("builtins", "dict")
def _dict(frame: Frame, arguments: Arguments) -> Value:
    return Dict(frame.heap, entries_from(frame, arguments))


@raw_model("collections", "OrderedDict")
def _ordered_dict(frame: Frame, arguments: Arguments) -> Value:
    return Dict(frame.heap, entries_from(frame, arguments), "collections.OrderedDict")


@raw_model("collections", "defaultdict")
def _default_dict(frame: Frame, arguments: Arguments) -> Value:
    made = Dict(frame.heap, entries_from(frame, arguments.rest()), "collections.defaultdict")
    made.factory = arguments.get(0)
    return made


@model("collections", "Counter")
def _counter(frame: Frame, counted: Value = None, /) -> Value:
    made = Dict(frame.heap, ANY_ENTRIES, "collections.Counter")
    made.factory = library("builtins.int")
    return made


model(_DICT, "__len__")(lambda frame, owner: iteration.length_of(frame, owner))
model(_DICT, "__iter__")(lambda frame, owner: iteration.iterator(frame, owner))
