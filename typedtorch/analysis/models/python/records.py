"""Classes that are made from their fields: dataclasses, named tuples and enums."""

import ast
from typing import Final, NamedTuple, cast

from typedtorch.analysis.interpreter import attributes, calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values.atoms import NOTHING, UNKNOWN, Record, Value, is_constant
from typedtorch.analysis.values.containers import Dict, Entries
from typedtorch.analysis.values.joins import join, join_all
from typedtorch.analysis.values.objects import Class, Function, Instance, Native

_FIELDS: Final = "<fields>"
_MEMBERS: Final = "<members>"
_NAMED_TUPLE: Final = library("typing.NamedTuple")
_ENUM: Final = library("enum.Enum")


class _Field(NamedTuple):
    default: Value = NOTHING
    factory: Value = NOTHING
    is_given: bool = True
    is_keyword_only: bool = False


class _Fields(dict[str, _Field]):
    """A class of its own, so that it is never taken for a value of the program."""


class _Declared:
    """What `dataclasses.field` returns."""

    def __init__(self, field: _Field) -> None:
        self.field = field


def finish_class(frame: Frame, cls: Class) -> None:
    if cls.order[1:2] == (_NAMED_TUPLE,):
        defaults = tuple(cls.slots.pop(name) for name in cls.annotated if name in cls.slots)
        _declare(frame, cls, tuple(cls.annotated), defaults)
    elif _ENUM in cls.order or any(name.endswith(("Enum", "Flag")) for name in cls.base_names):
        _make_members(frame, cls)


def _declare(frame: Frame, cls: Class, names: tuple[str, ...], defaults: Value) -> None:
    """Programs also set the defaults of a named tuple afterwards, on its `__new__`."""
    constructor = Instance(frame.heap, library("builtins.function"), frame.site)
    constructor.slots["__defaults__"] = defaults
    cls.slots.update(_fields=names, __new__=constructor)


def _make_members(frame: Frame, cls: Class) -> None:
    """A member that is also a string or a number is unknown."""
    members: dict[Value, Instance] = {}
    for name, value in cls.slots.items():
        if name[0] != "_" and not calls.is_method_like(value):
            member = Instance(frame.heap, cls, frame.site)
            member.is_singleton = True
            member.slots.update(name=name, value=value)
            member = members.setdefault(value if is_constant(value) else member, member)
            is_plain = not cls.has_unknown_base and "__init__" not in cls.slots
            cls.slots[name] = member if is_plain else UNKNOWN
    cls.slots[_MEMBERS] = Dict(frame.heap, Entries(dict(members)))


def instantiate_specially(frame: Frame, cls: Class, arguments: Arguments) -> Value:
    """NOTHING unless the class is an enum or a named tuple."""
    if type(members := cls.slots.get(_MEMBERS)) is Dict:
        known, wanted = members.entries.known, arguments.get(0)
        if cls.has_unknown_base or not known:
            return frame.unknown()
        is_named = is_constant(wanted) and wanted in known
        return known[wanted] if is_named else join_all(frame.heap, known.values())
    if _NAMED_TUPLE not in cls.order:
        return NOTHING
    declaring = cls.order[cls.order.index(_NAMED_TUPLE) - 1 :]
    names, constructor = (attributes.look_up(declaring, name) for name in ("_fields", "__new__"))
    if type(names) is not tuple or type(constructor) is not Instance:
        return frame.call_unknown(arguments)
    last = constructor.slots["__defaults__"]
    defaults = dict(zip(names[::-1], last[::-1], strict=False)) if type(last) is tuple else {}
    fields = _Fields({name: _Field(defaults.get(name, NOTHING)) for name in names})
    return Record.of(_bind(frame, fields, arguments).values(), names, cls)


def _bind(frame: Frame, fields: _Fields, arguments: Arguments) -> dict[str, Value]:
    ordered = [name for name, each in fields.items() if each.is_given and not each.is_keyword_only]
    given = dict(zip(ordered, arguments.positional, strict=False)) | arguments.keywords
    values = {}
    for name, field in fields.items():
        value = given.get(name, NOTHING)
        if value is NOTHING:
            is_made = field.factory is not NOTHING
            value = calls.call_with(frame, field.factory) if is_made else field.default
            value = join(frame.heap, value, UNKNOWN if arguments.has_more_keywords else NOTHING)
            value = join(frame.heap, value, arguments.more)
        values[name] = UNKNOWN if value is NOTHING else value
    return values


@model("collections", "namedtuple")
def _named_tuple(
    frame: Frame, typename: Value, field_names: Value, *, defaults: Value = None
) -> Value:
    is_text = type(field_names) is str
    spelled = str(field_names).replace(",", " ").split() if is_text else None
    names = tuple(spelled) if spelled else iteration.items_of(frame, field_names)
    if not isinstance(names, tuple) or any(type(name) is not str for name in names):
        return frame.unknown()
    cls = Class(frame.heap, str(typename), frame.code, frame.scope)
    cls.order = (cls, _NAMED_TUPLE)
    last = iteration.items_of(frame, defaults or ())
    _declare(frame, cls, cast(tuple[str, ...], names), last if isinstance(last, tuple) else UNKNOWN)
    return cls


@raw_model("dataclasses", "field")
def _field(frame: Frame, arguments: Arguments) -> Value:
    options = arguments.keywords
    default, factory = options.get("default", NOTHING), options.get("default_factory", NOTHING)
    flags = options.get("init") is not False, options.get("kw_only") is True
    return _Declared(_Field(default, factory, *flags))


@raw_model("dataclasses", "dataclass")
def _dataclass(frame: Frame, arguments: Arguments) -> Value:
    if not arguments.positional:
        return Native(lambda frame, given: _dataclass(frame, arguments.after(given.get(0))))
    if not isinstance(cls := arguments.get(0), Class):
        return frame.unknown()
    fields = _Fields()
    for base in reversed(cls.order[1:]):
        if isinstance(base, Class) and type(inherited := base.slots.get(_FIELDS)) is _Fields:
            fields.update(inherited)
    is_keyword_only = arguments.keywords.get("kw_only") is True
    for name, annotation in cls.annotated.items():
        spelled = ast.unparse(annotation)
        is_keyword_only |= spelled.endswith("KW_ONLY")
        if "ClassVar" not in spelled and not spelled.endswith("KW_ONLY"):
            value = attributes.look_up(cls.order, name)
            field = value.field if type(value) is _Declared else _Field(value)
            fields[name] = field._replace(is_keyword_only=field.is_keyword_only or is_keyword_only)
            frame.heap.write(cls, name, field.default)
    frame.heap.write(cls, _FIELDS, fields)
    if arguments.keywords.get("init") is not False and "__init__" not in cls.slots:
        initialiser = Native(lambda frame, given: _initialise(frame, fields, given), binds=True)
        frame.heap.write(cls, "__init__", initialiser)
    return cls


def _initialise(frame: Frame, fields: _Fields, arguments: Arguments) -> Value:
    instance = arguments.get(0)
    if type(instance) is not Instance or attributes.has_unknown_base(instance.cls):
        # The unknown base may have fields of its own, which come first.
        frame.escape(arguments.rest())
        arguments = Arguments((instance,), arguments.keywords, UNKNOWN, arguments.is_open)
    for name, value in _bind(frame, fields, arguments.rest()).items():
        if type(instance) is Instance:
            attributes.store(frame, instance, name, value)
    finish = attributes.special_method(frame, instance, "__post_init__")
    if finish is not NOTHING:
        calls.call_with(frame, finish)
    return None


def _fields_of(instance: Instance) -> _Fields | None:
    fields = attributes.look_up(attributes.order_of(instance.cls), _FIELDS)
    return fields if type(fields) is _Fields else None


@model("dataclasses", "replace", on=Instance)
def _replace(frame: Frame, instance: Instance, /, **changes: Value) -> Value:
    fields = _fields_of(instance)
    is_own = type(attributes.look_up(attributes.order_of(instance.cls), "__init__")) is Function
    if fields is None or is_own:
        return frame.unknown()
    kept = {name: attributes.get_attribute(frame, instance, name) for name in fields}
    return calls.call(frame, instance.cls, Arguments((), kept | changes))


@model("dataclasses", "asdict", on=Instance)
def _as_dict(frame: Frame, instance: Instance, /) -> Value:
    fields = _fields_of(instance)
    if fields is None or attributes.has_unknown_base(instance.cls):
        return frame.unknown()
    values = ((name, attributes.get_attribute(frame, instance, name)) for name in fields)
    known: dict[Value, Value] = {
        name: value if is_constant(value) else UNKNOWN for name, value in values
    }
    return Dict(frame.heap, Entries(known))
