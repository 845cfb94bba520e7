"""Built-in functions on numbers, classes and attributes."""

from contextlib import suppress
from functools import partial

from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.words import name_type
from typedtorch.analysis.interpreter import (
    attributes,
    budgets,
    calls,
    classes,
    conditions,
    imports,
    iteration,
    operators,
)
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame, Raised
from typedtorch.analysis.models import libraries
from typedtorch.analysis.models.python import numbers, paths
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import library, model, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_FLOAT,
    ANY_INT,
    ANY_TEXT,
    FREE_INT,
    NOTHING,
    UNKNOWN,
    Library,
    Number,
    Union,
    Unknown,
    Value,
    is_constant,
    kinds_of,
    members_of,
    without_none,
)
from typedtorch.analysis.values.containers import Container, List, Namespace
from typedtorch.analysis.values.joins import join
from typedtorch.analysis.values.objects import (
    HELD,
    OPEN,
    BoundMethod,
    Class,
    Descriptor,
    Function,
    Instance,
    Native,
    Scope,
    Super,
)
from typedtorch.analysis.values.tensors import Array, Tensor


def _answer(answer: bool | None) -> Value:
    return ANY_BOOL if answer is None else answer


@model("builtins", "isinstance")
def _is_instance(frame: Frame, value: Value, wanted: Value, /) -> Value:
    return _answer(classes.is_instance(value, wanted))


@model("builtins", "issubclass")
def _is_subclass(frame: Frame, cls: Value, wanted: Value, /) -> Value:
    return _answer(classes.is_subclass(cls, wanted))


@model("builtins", "type")
def _type(frame: Frame, value: Value, /) -> Value:
    """An instance that was not seen to be built may be of a subclass."""
    if type(value) is Tensor and not value.is_presumed:
        return Union((classes.TENSOR, library("torch.nn.Parameter")))
    is_unsure = type(value) is Instance and OPEN in value.slots
    return (None if is_unsure else classes.class_of(value)) or UNKNOWN


@model("builtins", "callable")
def _is_callable(frame: Frame, value: Value, /) -> Value:
    if isinstance(value, Function | Class | Native):
        return True
    if type(value) is Instance:
        has_method = attributes.special_method(frame, value, "__call__") is not NOTHING
        return has_method or (False if value.is_singleton else ANY_BOOL)
    if type(value) is Library or type(value) is BoundMethod:
        is_known = type(value) is Library and libraries.is_modelled(value)
        return is_known or type(getattr(value, "callee", None)) is Function or ANY_BOOL
    is_data = is_constant(value) or isinstance(value, tuple | Number | Container | Array)
    return False if is_data or (type(value) is Tensor and not value.is_presumed) else ANY_BOOL


@model("inspect", "isfunction")
def _is_function(frame: Frame, value: Value, /) -> Value:
    is_other = classes.class_of(value) is not None and type(value) is not Function
    return type(value) is Function or (False if is_other else ANY_BOOL)


@model("inspect", "isclass")
def _is_class(frame: Frame, value: Value, /) -> Value:
    return _is_instance(frame, value, library("builtins.type"))


@model("inspect", "getmro")
def _resolution_order(frame: Frame, cls: Value, /) -> Value:
    return attributes.get_attribute(frame, cls, "__mro__")


@model("builtins", "super")
def _super(frame: Frame, after: Value = NOTHING, receiver: Value = NOTHING, /) -> Value:
    if after is NOTHING and frame.function is not None:
        after, receiver = frame.function.owner, calls.receiver_of(frame)
    if isinstance(after, Class | Library) and receiver is not NOTHING:
        return Super(after, receiver)
    if type(receiver) is Instance:
        frame.heap.write(receiver, OPEN, True)
    return UNKNOWN


@model("builtins", "getattr")
def _get_attribute(frame: Frame, owner: Value, name: Value, default: Value = NOTHING, /) -> Value:
    if type(name) is not str:
        # Through the result, any of the attributes may be changed.
        held = list(owner.slots.values()) if type(owner) is Instance else []
        frame.escape(held)
        for each in held:
            if type(each) is Instance and each.cls is library("types.SimpleNamespace"):
                attributes.set_unknown_attribute(frame, each, UNKNOWN)
        return frame.unknown()
    is_there = default is NOTHING or attributes.has_attribute(frame, owner, name)
    if is_there is False:
        return default
    found = attributes.get_attribute(frame, owner, name)
    return found if is_there else join(frame.heap, found, default)


@model("builtins", "hasattr")
def _has_attribute(frame: Frame, owner: Value, name: Value, /) -> Value:
    return _answer(attributes.has_attribute(frame, owner, name) if type(name) is str else None)


@model("builtins", "setattr delattr")
def _set_attribute(frame: Frame, owner: Value, name: Value, value: Value = NOTHING, /) -> None:
    if type(name) is str:
        attributes.set_attribute(frame, owner, name, value)
    else:
        attributes.set_unknown_attribute(frame, owner, value)


@model("builtins.object torch.nn.Module", "__setattr__ __delattr__", on=Instance)
def _store(frame: Frame, instance: Instance, name: Value, value: Value = NOTHING, /) -> None:
    if type(name) is str:
        attributes.store(frame, instance, name, value)
    else:
        attributes.set_unknown_attribute(frame, instance, value)


@model("builtins", "vars")
def _variables(frame: Frame, owner: Value = NOTHING, /) -> Value:
    if owner is NOTHING:
        return _locals(frame)
    return attributes.get_attribute(frame, owner, "__dict__")


@model("types.<names>", "__getitem__", on=Instance)
def _get_from_module(frame: Frame, names: Instance, name: Value, /) -> Value:
    """As in `models.__dict__[args.arch]`."""
    return _get_attribute(frame, names.slots[HELD], name)


@model("types.<names>", "items", on=Instance)
def _list_module(frame: Frame, names: Instance, /) -> Value:
    listed = imports.names_in(frame, names.slots[HELD])
    if listed is None:
        return frame.unknown()
    return List(frame.heap, tuple((name, _get_from_module(frame, names, name)) for name in listed))


@model("builtins", "locals")
def _locals(frame: Frame) -> Value:
    view = Namespace(frame.heap, frame.scope)
    return view if frame.scope.parent is None else calls.call_method(frame, view, "copy")


@model("builtins", "globals")
def _globals(frame: Frame) -> Value:
    return Namespace(frame.heap, _module_of(frame.scope))


def _module_of(scope: Scope) -> Scope:
    return scope if scope.parent is None else _module_of(scope.parent)


@raw_model("builtins", "exec")
def _execute(frame: Frame, arguments: Arguments) -> Value:
    """The text may set any of the module's settings."""
    frame.escape(arguments)
    module = _module_of(frame.scope)
    for name, value in list(module.slots.items()):
        if not name.startswith("__") and (is_constant(value) or isinstance(value, Number | tuple)):
            frame.heap.write(module, name, UNKNOWN)
    return None


def _convert(kind: type[int | float], frame: Frame, arguments: Arguments) -> Value:
    unknown = ANY_INT if kind is int else ANY_FLOAT
    value = numbers.as_number(arguments.get(0, default=0))
    if len(arguments.positional) > 1 or arguments.keywords:
        return unknown
    if type(value) is Union:
        members = members_of(without_none(value))
        return for_each(frame, members, lambda each: _convert(kind, frame, Arguments((each,))))
    if type(value) is Tensor:
        torch_ops.check_method(frame, value, f"__{kind.__name__}__")
    if isinstance(value, Tensor | Array):
        return numbers.like(unknown.kinds, FREE_INT)
    if isinstance(value, int | float) or (type(value) is str and len(value) < budgets.ITEMS):
        with suppress(ValueError, OverflowError):
            return kind(value)
    if type(value) is Number:
        return value if value.kinds == unknown.kinds else numbers.like(unknown.kinds, value)
    frame.run.hazards += 1
    return unknown


@model("builtins", "bool")
def _bool(frame: Frame, value: Value = False, /) -> Value:
    return conditions.as_value(conditions.truth(frame, value))


@raw_model("builtins", "str")
def _text(frame: Frame, arguments: Arguments) -> Value:
    value = paths.text_of(arguments.get(0, default=""))
    return str(value) if is_constant(value) and len(arguments.positional) < 2 else ANY_TEXT


@model("builtins", "abs")
def _absolute(frame: Frame, value: Value, /) -> Value:
    return operators.unary(frame, "abs", value)


@model("builtins", "round")
def _round(frame: Frame, number: Value, ndigits: Value = None) -> Value:
    if not (kinds := kinds_of(number)):
        is_numpy = kinds_of(numbers.as_number(number)) and ndigits is None
        return _round(frame, numbers.as_number(number)) if is_numpy else UNKNOWN
    if ndigits is None:
        known = numbers.apply_natively(round, number)
    else:
        known = numbers.apply_natively(round, number, ndigits) if ndigits in range(16) else None
    kinds = ANY_INT.kinds if ndigits is None else kinds
    return numbers.like(kinds, number) if known is None else known


@model("builtins", "pow")
def _power(frame: Frame, base: Value, exponent: Value, /) -> Value:
    return operators.binary(frame, "pow", base, exponent)


@model("builtins", "divmod")
def _divide_with_rest(frame: Frame, left: Value, right: Value, /) -> Value:
    return tuple(operators.binary(frame, name, left, right) for name in ("floordiv", "mod"))


@model("builtins", "len")
def _length(frame: Frame, value: Value, /) -> Value:
    return iteration.length_of(frame, value)


@model("builtins", "slice")
def _slice(frame: Frame, first: Value, stop: Value = NOTHING, step: Value = None, /) -> Value:
    return slice(first) if stop is NOTHING else slice(first, stop, step)


def _describe(kind: str, frame: Frame, arguments: Arguments) -> Value:
    function = arguments.get(0, "fget")
    return UNKNOWN if type(function) is Unknown else Descriptor(kind, function, arguments.get(1))


@raw_model("builtins", "exit quit")
@raw_model("sys", "exit")
def _exit(frame: Frame, arguments: Arguments) -> Value:
    raise Raised(library("builtins.SystemExit"))


@model("builtins typing", "reveal_type")
def _reveal_type(frame: Frame, value: Value, /) -> Value:
    run = frame.run
    run.log.reveals[place_of(frame.site), run.is_reached, name_type(value)] = None
    return value


for _kind in (int, float):
    raw_model("builtins", _kind.__name__)(partial(_convert, _kind))
for _name in ("staticmethod", "classmethod", "property"):
    raw_model("builtins", _name)(partial(_describe, _name))
raw_model("functools", "cached_property")(partial(_describe, "cached_property"))
returns("builtins", "print", None)
returns("builtins.object", "__init__ __init_subclass__", None)
returns("builtins", "repr format chr input hex bin", ANY_TEXT)
returns("builtins", "id hash ord", ANY_INT)
