"""The join of two values admits both. A loop has converged when a join changes nothing."""

from collections.abc import Iterable
from typing import Final, cast

from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    CONSTANT_TYPES,
    FREE_INT,
    NOTHING,
    UNKNOWN,
    Deferred,
    Device,
    DType,
    EitherDeferred,
    Items,
    Number,
    OpenSize,
    Record,
    Repeated,
    Size,
    Union,
    Unknown,
    Value,
    dim_of,
    is_free_or_known,
    is_text,
    kinds_of,
    members_of,
    union_of,
)
from typedtorch.analysis.values.containers import Dict, Entries, List, Namespace
from typedtorch.analysis.values.devices import join_devices
from typedtorch.analysis.values.heap import Heap
from typedtorch.analysis.values.meanings import join_meanings
from typedtorch.analysis.values.objects import UNSURE, BoundMethod, Function, Instance
from typedtorch.analysis.values.stand_ins import join_places
from typedtorch.analysis.values.tensors import (
    LOCATION,
    REQUIRES_GRAD,
    Array,
    Tensor,
    is_quotient,
    join_dtypes,
    join_facts,
)
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.rule import join as join_rule_values
from typedtorch.rules.sizes import Dim, Shape, add, join_shapes
from typedtorch.rules.values import ArrayValue, Call, TensorValue

_MOST_MEMBERS: Final = 6
# Below this many levels of containers and instances, values that differ are unknown.
_MOST_LEVELS: Final = 8


def join(heap: Heap, first: Value, second: Value, level: int = 0) -> Value:
    if first is second or second is NOTHING:
        return first
    if first is NOTHING:
        return second
    if type(first) is Unknown:
        return first if first.stand_in is None else join_places(first, second)
    if type(second) is Unknown:
        return second if second.stand_in is None else join_places(second, first)
    if level > _MOST_LEVELS:
        return UNKNOWN
    if isinstance(first, Deferred) or isinstance(second, Deferred):
        return EitherDeferred(first, second)
    if type(first) is not Union and type(second) is not Union:
        joined = _join_alike(heap, first, second, level + 1)
        return Union((first, second)) if joined is NOTHING else joined
    members = list(members_of(first))
    for added in members_of(second):
        for at, member in enumerate(members):
            if (joined := _join_alike(heap, member, added, level + 1)) is not NOTHING:
                members[at] = joined
                break
        else:
            members.append(added)
    if len(members) > 2:
        members = _fold_tuples(heap, members, level + 1)
        # A third closure of one function suggests that a loop makes another in every round.
        nodes = [member.node for member in members if type(member) is Function]
        if len(nodes) - len(set(nodes)) > 1:
            return UNKNOWN
    return union_of(members) if len(members) <= _MOST_MEMBERS else UNKNOWN


def join_all(heap: Heap, values: Iterable[Value], level: int = 0) -> Value:
    result = NOTHING
    for value in values:
        result = join(heap, result, value, level)
    return result


def element_of(heap: Heap, items: Items, level: int = 0) -> Value:
    return items.element if isinstance(items, Repeated) else join_all(heap, items, level)


def count_of(items: Items) -> Dim:
    return items.length if isinstance(items, Repeated) else len(items)


def is_filled(items: Items) -> bool:
    return items.is_filled if isinstance(items, Repeated) else bool(items)


def summarise(heap: Heap, items: Items) -> Items:
    """The same items in any order."""
    if isinstance(items, Repeated):
        return Repeated(items.element, items.is_filled, items.length)
    return Repeated(join_all(heap, items), length=len(items)) if len(items) > 1 else items


def concatenate(heap: Heap, first: Items, second: Items) -> Items:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return (*first, *second)
    element = join(heap, element_of(heap, first), element_of(heap, second))
    length = add(count_of(first), count_of(second))
    return Repeated(element, is_filled(first) or is_filled(second), length, _first_of(first))


def _first_of(items: Items) -> Value:
    if isinstance(items, tuple):
        return items[0] if items else NOTHING
    return items.first if items.is_filled else NOTHING


def join_items(heap: Heap, first: Items, second: Items, level: int = 0) -> Items:
    if first is second:
        return first
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
        joined: list[Value] = []
        for at, (one, other) in enumerate(zip(first, second, strict=True)):
            # Lists made by repetition would take exponential time.
            is_repeat = at > 0 and one is first[at - 1] and other is second[at - 1]
            joined.append(joined[-1] if is_repeat else join(heap, one, other, level))
        return tuple(joined)
    element = join(heap, element_of(heap, first, level), element_of(heap, second, level), level)
    lengths = {count_of(first), count_of(second)}
    length = lengths.pop() if len(lengths) == 1 else None
    return Repeated(element, is_filled(first) and is_filled(second), length)


def join_entries(heap: Heap, first: Entries, second: Entries, level: int = 0) -> Entries:
    if first is second:
        return first
    known = {
        key: join(heap, first.known.get(key, first.rest), second.known.get(key, second.rest), level)
        for key in first.known | second.known
    }
    optional = first.optional | second.optional | (first.known.keys() ^ second.known.keys())
    keys = (each.rest_key for each in (first, second) if each.rest is not NOTHING)
    rest = join(heap, first.rest, second.rest, level)
    return Entries(known, optional, rest, join_all(heap, keys, level))


def _fold_tuples(heap: Heap, members: list[Value], level: int) -> list[Value]:
    """Tuples of two lengths stay apart. A third length suggests that one is growing in a loop."""
    tuples = [member for member in members if isinstance(member, tuple | Repeated)]
    if len(tuples) < 3:
        return members
    folded = tuples[0]
    for other in tuples[1:]:
        folded = join_items(heap, folded, other, level)
    return [*(member for member in members if not isinstance(member, tuple | Repeated)), folded]


def _join_alike(heap: Heap, first: Value, second: Value, level: int) -> Value:
    """NOTHING if the two are of different kinds."""
    if first is second:
        return first
    if type(first) is Tensor and type(second) is Tensor:
        return _join_tensors(heap, first, second)
    if type(first) is type(second) and type(first) in CONSTANT_TYPES and first == second:
        return first
    if (kinds := kinds_of(first)) and (other_kinds := kinds_of(second)):
        size = dim_of(first)
        is_kept = size is not None and size == dim_of(second)
        is_free = is_free_or_known(first) and is_free_or_known(second)
        is_varying = type(first) is Number or type(second) is Number
        return first if is_kept else Number(kinds | other_kinds, is_free=is_free and is_varying)
    if is_text(first) and is_text(second):
        return ANY_TEXT
    is_size = isinstance(first, Size | OpenSize) and isinstance(second, Size | OpenSize)
    is_alike = isinstance(first, Size) and isinstance(second, Size) and len(first) == len(second)
    if is_size and not is_alike:
        return OpenSize(join_shapes(*(shape_in(cast(Size, each)) for each in (first, second))))
    if isinstance(first, tuple | Repeated) and isinstance(second, tuple | Repeated):
        return _join_tuples(heap, first, second, level)
    if type(first) is not type(second):
        return NOTHING
    return _join_objects(heap, first, second, level)


def shape_in(size: Size | OpenSize) -> Shape:
    return size.shape if isinstance(size, OpenSize) else tuple(map(dim_of, size))


def _join_tensors(heap: Heap, first: Tensor, second: Tensor) -> Tensor:
    is_decisive = not (worth_telling(second.facts.dtypes) or is_quotient(first)) or is_quotient(
        second
    )
    site = second.dtype_site if is_decisive else first.dtype_site
    joined = Tensor(heap, join_facts(first.facts, second.facts), site, first.shape_site)
    joined.aliases = (first, second)
    if len(first.slots) > 1:
        joined.slots[LOCATION] = join_devices(first.device, second.device)
        joined.device_site = first.device_site
        if first.requires_grad is second.requires_grad:
            joined.slots[REQUIRES_GRAD] = first.requires_grad
        joined.layout = first.layout if first.layout == second.layout else None
        joined.node = first.node if first.node is second.node else None
        joined.meaning = join_meanings(first.meaning, second.meaning)
    joined.is_no_scalar = first.is_no_scalar and second.is_no_scalar
    joined.is_parameter = first.is_parameter or second.is_parameter
    joined.is_presumed = first.is_presumed and second.is_presumed
    if first.if_filled or second.if_filled:
        joined.if_filled = join_facts(*(each.if_filled or each.facts for each in (first, second)))
    return joined


def _join_tuples(heap: Heap, first: Items, second: Items, level: int) -> Value:
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) != len(second):
        return NOTHING
    items = join_items(heap, first, second, level)
    if not isinstance(items, tuple):
        return items
    if type(first) is Record and type(second) is Record and first.fields == second.fields:
        return Record.of(items, first.fields, first.cls)
    return Size(items) if type(first) is Size and type(second) is Size else items


def _join_objects(heap: Heap, first: Value, second: Value, level: int) -> Value:
    """Joins two values of one class."""
    match first, second:
        case TensorValue(), TensorValue():
            return join_facts(first, second)
        case Array(facts=one), Array(facts=other) if one.is_scalar == other.is_scalar:
            dtypes = join_dtypes(one.dtypes, other.dtypes)
            facts = ArrayValue(dtypes, join_shapes(one.shape, other.shape), one.is_scalar)
            is_alike = one == other and first.is_reversed <= second.is_reversed
            return first if is_alike else Array(facts, first.dtype_site)
        case Call(), Call():
            return _join_calls(first, second)
        case Device(), Device():
            return join_devices(first, second)
        case DType(), DType():
            return DType(join_dtypes(first.dtypes, second.dtypes))
        case range(), range():
            return first if first == second else Repeated(FREE_INT, bool(first and second))
        case slice(), slice():
            pairs = zip(_bounds(first), _bounds(second), strict=True)
            return slice(*(join(heap, one, other, level) for one, other in pairs))
        case List(), List() if first.kind == second.kind:
            listed = List(heap, join_items(heap, first.items, second.items, level), first.kind)
            listed.aliases = (first, second)
            return listed
        case Dict(), Dict() if type(first) is not Namespace:
            mapped = Dict(heap, join_entries(heap, first.entries, second.entries, level))
            mapped.aliases, mapped.factory = (first, second), first.factory
            return mapped
        case Instance(), Instance() if _are_twins(first, second):
            return _join_instances(heap, first, second, level)
        case BoundMethod(), BoundMethod() if first.callee is second.callee:
            return BoundMethod(first.callee, join(heap, first.receiver, second.receiver, level))
        case Function(), Function() if first.node is second.node and first.scope is second.scope:
            is_alike = all(map(is_same, first.defaults.values(), second.defaults.values()))
            return first if is_alike else NOTHING
    return first if first == second else NOTHING


def _join_calls(first: Call, second: Call) -> Call:
    """For the options of two layers."""
    named, other_named = dict(first.kwargs), dict(second.kwargs)
    if len(first.args) != len(second.args) or named.keys() != other_named.keys():
        return Call(is_open=True, state=first.state)
    args = tuple(map(join_rule_values, first.args, second.args))
    kwargs = tuple((key, join_rule_values(named[key], other_named[key])) for key in named)
    return Call(args, kwargs, first.is_open or second.is_open, first.state)


def _bounds(cut: slice) -> tuple[Value, ...]:
    return cut.start, cut.stop, cut.step


def _are_twins(first: Instance, second: Instance) -> bool:
    """Instances made by one expression, as in the rounds of a loop, are summarised as one."""
    return first.cls is second.cls and first.site == second.site and not first.is_singleton


def _join_instances(heap: Heap, first: Instance, second: Instance, level: int) -> Instance:
    joined = Instance(heap, first.cls, first.site, first.is_module)
    joined.aliases = (first, second)
    for name in first.slots | second.slots:
        one, other = first.slots.get(name, NOTHING), second.slots.get(name, NOTHING)
        # A reference back to the instance would be joined for ever.
        is_circular = one is first and other is second
        joined.slots[name] = joined if is_circular else join(heap, one, other, level)
        if (one is NOTHING or other is NOTHING) and name[0] != "<":
            joined.slots[UNSURE + name] = True
    return joined


def is_same(first: Value, second: Value, level: int = 0) -> bool:
    """Whether the two say the same, though they may be different objects."""
    if first is second or level > _MOST_LEVELS:
        return True
    if type(first) is not type(second) or first is ANY_TEXT:
        return False
    parts, other_parts = _parts(first), _parts(second)
    if parts is None or other_parts is None:
        return first == second
    return len(parts) == len(other_parts) and all(
        is_same(one, other, level + 1) for one, other in zip(parts, other_parts, strict=True)
    )


def _parts(value: Value) -> tuple[Value, ...] | None:
    match value:
        case Tensor():
            return value.facts, value.device, value.requires_grad
        case Array():
            return (value.facts,)
        case Number():
            return value.kinds, value.size, value.is_free, value.least
        case Unknown():
            return (value.stand_in,)
        case Deferred():
            return ()
        case tuple():
            return value
        case Union():
            return value.members
        case Repeated():
            return value.element, value.is_filled, value.length, value.later
        case List():
            return (value.items,)
        case Dict():
            return (value.entries,)
        case Entries():
            return (*value.known.values(), value.optional, value.rest)
        case Instance():
            return (value.cls, *value.slots.values())
        case OpenSize():
            return value.shape
        case BoundMethod():
            return value.callee, value.receiver
        case slice():
            return _bounds(value)
    return None
