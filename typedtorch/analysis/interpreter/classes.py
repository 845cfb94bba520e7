"""Class statements, instantiation, and which class a value is of."""

import ast
from typing import Final

from typedtorch.analysis.interpreter import attributes, calls, expressions, statements, targets
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models import hierarchy
from typedtorch.analysis.models.hierarchy import MODULE, ancestors
from typedtorch.analysis.models.python import records
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import (
    NOTHING,
    Device,
    DType,
    Library,
    Number,
    OpenSize,
    Record,
    Repeated,
    Size,
    Subscripted,
    Union,
    Value,
    is_constant,
    is_text,
)
from typedtorch.analysis.values.containers import Container, Dict, Entries, List
from typedtorch.analysis.values.objects import (
    HELD,
    OPEN,
    BoundMethod,
    Class,
    Descriptor,
    Function,
    Instance,
    Scope,
)
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import LEGACY_CLASSES

TENSOR: Final = library("torch.Tensor")
_MODULE: Final = library(MODULE)
# One model stands for both.
_SETS: Final = library("builtins.set"), library("builtins.frozenset")
_MODULE_BASE_ENDINGS: Final = ("Module", "PreTrainedModel", "ModelMixin")


class ClassScope(Scope):
    __slots__ = ()


def define_class(frame: Frame, node: ast.ClassDef) -> None:
    cls = Class(frame.heap, node.name, frame.code, frame.scope)
    bases = [expressions.evaluate(frame, base) for base in node.bases]
    defined, outer, declared = frame.run.defined, frame.scope, frame.declared
    outer_names, frame.outer_names = frame.outer_names, None
    first = len(defined)
    frame.scope = body = ClassScope(frame.heap, outer, {})
    try:
        statements.execute_block(frame, node.body)
    finally:
        frame.scope, frame.declared, frame.outer_names = outer, declared, outer_names
    cls.slots.update(body.slots)
    for function in defined[first:]:
        if type(function) is Function and function.scope is outer and not function.is_method:
            function.owner, function.is_method = cls, True
    for each in node.body:
        if type(each) is ast.AnnAssign and type(each.target) is ast.Name:
            cls.annotated[each.target.id] = each.annotation
    inherit(cls, bases)
    for keyword in node.keywords:
        is_abstract = ast.unparse(keyword.value).endswith("ABCMeta")
        cls.has_unknown_base |= keyword.arg == "metaclass" and not is_abstract
    frame.node = node
    records.finish_class(frame, cls)
    if (hook := attributes.look_up(cls.order[1:], "__init_subclass__")) is not NOTHING:
        function = hook.function if type(hook) is Descriptor else hook
        calls.call(frame, function, Arguments((cls,), has_more_keywords=bool(node.keywords)))
    targets.set_name(frame, node.name, calls.decorate(frame, node.decorator_list, cls))


def inherit(cls: Class, bases: list[Value]) -> None:
    """Keeping the last mention of each class gives Python's order for all usual hierarchies."""
    mentions: list[Class | Library] = [cls]
    for written in bases:
        base = written.base if type(written) is Subscripted else written
        cls.base_names += (base.name,) if type(base) is Library else getattr(base, "base_names", ())
        if isinstance(base, Class):
            mentions += base.order
            cls.has_unknown_base |= base.has_unknown_base
        elif type(base) is Library and hierarchy.is_followed_base(base.name):
            mentions += [base] * (base.name not in hierarchy.INERT_BASES)
        else:
            cls.has_unknown_base = True
            is_named_so = type(base) is Library and base.name.endswith(_MODULE_BASE_ENDINGS)
            mentions += [_MODULE] * (is_named_so or "forward" in cls.slots)
    cls.order = tuple(dict.fromkeys(mentions[::-1]))[::-1]
    cls.is_module = any(
        type(base) is Library and MODULE in ancestors(base.name) for base in cls.order
    )


def bind_to_class(method: Descriptor, cls: Class | Library) -> Value:
    """What a static method, class method or property is when it is read from its class."""
    if method.kind == "classmethod":
        return BoundMethod(method.function, cls)
    return method.function if method.kind == "staticmethod" else method


def instantiate(frame: Frame, cls: Class | Library, arguments: Arguments) -> Value:
    order = attributes.order_of(cls)
    if type(maker := attributes.look_up(order, "__new__")) is Function:
        made = calls.call(frame, maker, arguments.after(cls))
        if type(made) is Instance and cls in attributes.order_of(made.cls):
            initialiser = attributes.special_method(frame, made, "__init__")
            if initialiser is not NOTHING:
                calls.call(frame, initialiser, arguments)
        return made if isinstance(made, Instance | Record) else frame.call_unknown(arguments)
    if isinstance(cls, Class):
        if (special := records.instantiate_specially(frame, cls, arguments)) is not NOTHING:
            return special
        if attributes.look_up(order, "__new__") is not NOTHING or is_subclass(cls, TENSOR):
            return frame.call_unknown(arguments)
    instance = allocate(frame, cls)
    initialiser = attributes.special_method(frame, instance, "__init__")
    if initialiser is not NOTHING:
        calls.call(frame, initialiser, arguments)
    elif attributes.has_unknown_base(cls):
        frame.escape(arguments)
    return instance


def make_bare(frame: Frame, arguments: Arguments) -> Value:
    """What the `__new__` of `object` or of a named tuple does."""
    cls = arguments.get(0)
    if not isinstance(cls, Class) or cls.has_unknown_base or is_subclass(cls, TENSOR):
        return frame.call_unknown(arguments)
    special = records.instantiate_specially(frame, cls, arguments.rest())
    return allocate(frame, cls) if special is NOTHING else special


def allocate(frame: Frame, cls: Class | Library) -> Instance:
    heap = frame.heap
    is_module = cls.is_module if isinstance(cls, Class) else MODULE in ancestors(cls.name)
    instance = Instance(heap, cls, frame.site, is_module)
    if attributes.has_unknown_base(cls):
        instance.slots[OPEN] = True
    if is_module:
        instance.slots["training"] = True
        frame.run.module_uses.append(instance)
    elif is_subclass(cls, library("builtins.dict")):
        instance.slots[HELD] = Dict(heap, Entries({}))
    elif is_subclass(cls, library("builtins.list")):
        instance.slots[HELD] = List(heap, ())
    return instance


def class_of(value: Value) -> Class | Library | None:
    match value:
        case Instance():
            return value.cls
        case Tensor(is_presumed=False):
            return library("torch.nn.Parameter") if value.is_parameter else TENSOR
        case Container():
            return library(value.kind)
        case Size() | OpenSize():
            return library("torch.Size")
        case Record(cls=Class() as cls):
            return cls
        case tuple() | Repeated():
            return library("builtins.tuple")
        case Number() if len(value.kinds) == 1:
            return library(f"builtins.{min(value.kinds)}")
        case Array(facts=facts) if not facts.is_scalar:
            return library("numpy.ndarray")
        case DType():
            return library("torch.dtype")
        case Class():
            return library("builtins.type")
        case Library() if hierarchy.is_known_class(value.name):
            return library("builtins.type")
        case Function() | BoundMethod():
            return library("builtins.function")
    if is_constant(value) or isinstance(value, range | slice):
        return library(f"builtins.{type(value).__name__}")
    return library("builtins.str") if is_text(value) else None


def is_instance(value: Value, wanted: Value) -> bool | None:
    if type(value) is Union:
        return _agreed([is_instance(member, wanted) for member in value.members])
    if type(value) is Number and len(value.kinds) > 1:
        return _agreed([is_subclass(library(f"builtins.{kind}"), wanted) for kind in value.kinds])
    if options := _options(wanted):
        return _any([is_instance(value, option) for option in options])
    if type(value) is Tensor and type(wanted) is Library and wanted is not TENSOR:
        if wanted.name.endswith(".Variable") and wanted.name.startswith("torch."):
            return not value.is_presumed or None
        legacy, dtypes = LEGACY_CLASSES.get(wanted.name.rpartition(".")[2]), value.facts.dtypes
        if legacy or wanted.name.endswith(("Tensor", "Parameter")):
            if legacy and dtypes and legacy not in dtypes:
                return False
            return (value.is_parameter and wanted.name.endswith(".Parameter")) or None
    cls = class_of(value)
    if cls in _SETS and wanted in _SETS:
        return None
    if cls is None:
        return False if wanted is TENSOR and isinstance(value, Device | Array) else None
    answer = is_subclass(cls, wanted)
    # An instance that came in by an annotation may be of a subclass.
    return None if not answer and type(value) is Instance and OPEN in value.slots else answer


def is_subclass(cls: Value, wanted: Value) -> bool | None:
    if options := _options(wanted):
        return _any([is_subclass(cls, option) for option in options])
    if not isinstance(cls, Class | Library) or not isinstance(wanted, Class | Library):
        return None
    order = attributes.order_of(cls)
    if wanted in order:
        return True
    if isinstance(wanted, Class):
        return None if attributes.has_unknown_base(cls) else False
    answers = [
        hierarchy.descends(base.name, wanted.name) for base in order if type(base) is Library
    ]
    if isinstance(cls, Class):
        is_unsure = cls.has_unknown_base or not hierarchy.is_concrete(wanted.name)
        answers.append(None if is_unsure else wanted.name == "builtins.object")
    return _any(answers)


def _options(wanted: Value) -> tuple[Value, ...]:
    if type(wanted) is Subscripted and wanted.base.name == "typing.Union":
        return wanted.arguments
    return wanted if type(wanted) is tuple else ()


def _any(answers: list[bool | None]) -> bool | None:
    return True if True in answers else None if None in answers else False


def _agreed(answers: list[bool | None]) -> bool | None:
    return answers[0] if len(set(answers)) == 1 else None
