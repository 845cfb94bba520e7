"""Turns an annotation into a matcher."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import sys
import types
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Final, ForwardRef, NewType, TypeVar, Union, get_args, get_origin

import torch
import typing_extensions
from typing_extensions import is_protocol, is_typeddict

from typedtorch import dtypes
from typedtorch.runtime import markers, matchers, postponed, tensor_types
from typedtorch.runtime.matchers import Matcher
from typedtorch.runtime.tensor_types import is_class, spell

ANYTHING: Final = Matcher("Any", (object,))
_NONE: Final = Matcher("None", (types.NoneType,))

# While torch.export traces, a number may be a symbol.
_EXACT_NUMBERS: Final[dict[type, tuple[type, ...]]] = {
    bool: (bool, torch.SymBool),
    int: (int, torch.SymInt),
    float: (float, torch.SymFloat),
}
# What type checkers let callers pass.
_PROMOTED_NUMBERS: Final[dict[type, tuple[type, ...]]] = {
    **_EXACT_NUMBERS,
    float: (float, int, torch.SymFloat, torch.SymInt),
    complex: (complex, float, int, torch.SymFloat, torch.SymInt),
}
_LEGACY_MARKERS: Final[dict[object, type]] = {
    getattr(torch, name): getattr(
        markers, "Float" if name == "FloatTensor" else dtypes.MARKERS[dtype]
    )
    for name, dtype in dtypes.LEGACY_CLASSES.items()
}
_QUALIFIERS: Final = tuple(
    getattr(typing_extensions, name)
    for name in ("Annotated", "Final", "Required", "NotRequired", "ReadOnly")
)
_STANDARD_MODULES: Final = ("builtins", "collections", "collections.abc")


class MatcherBuilder:
    """Builds matchers for `expect`, or with `is_lenient` for `@checked`.

    A lenient matcher passes over what cannot be tested, where a strict one refuses to be built.
    `scope` holds the names for quoted annotations.
    """

    def __init__(self, scope: dict[str, Any] | None = None, *, is_lenient: bool = False) -> None:
        self._scope = scope
        self._is_lenient = is_lenient
        self._in_progress: dict[object, Matcher] = {}
        self._has_seen_tensor = False

    def build_if_about_tensors(self, annotation: object, default: object = ...) -> Matcher | None:
        """A lenient matcher, or None for an annotation that says nothing about tensors."""
        outer = self._has_seen_tensor, self._is_lenient
        self._has_seen_tensor, self._is_lenient = False, True
        matcher = self.build(annotation)
        is_about_tensors = self._has_seen_tensor
        self._has_seen_tensor, self._is_lenient = outer[0] or is_about_tensors, outer[1]
        if not is_about_tensors:
            return None
        # `mask: Tensor = None` is common in torch code.
        return _union([matcher, _NONE], matcher.expected) if default is None else matcher

    def build(self, annotation: Any) -> Matcher:
        annotation = self._resolve(annotation)
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation is Any:
            return ANYTHING
        if annotation is None or annotation is types.NoneType:
            return _NONE
        if origin in _QUALIFIERS:
            return self.build(arguments[0])
        if isinstance(annotation, NewType):
            return self.build(annotation.__supertype__)
        if tensor_types.is_union(annotation):
            return _union([self.build(option) for option in arguments])
        if tensor_types.is_literal(annotation):
            options = [matchers.LiteralMatcher(repr(v), (type(v),), v) for v in arguments]
            return _union(options)
        if subscript := tensor_types.tensor_subscript(annotation):
            return self._build_tensor(*subscript)
        if origin is torch.dtype:
            return self._build_dtype(arguments[0])
        if tensor_types.is_alias_statement(origin or annotation):
            return self._build_alias(annotation)
        if is_class(annotation):
            return self._build_class(annotation)
        if isinstance(origin, type) and (container := self._build_container(annotation, origin)):
            return container
        return self._build_untestable(annotation)

    def _resolve(self, annotation: object) -> object:
        if not isinstance(annotation, str | ForwardRef):
            return annotation
        source = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        if self._scope is None:
            raise TypeError(f"cannot check the quoted type {source!r}: pass it without quotes")
        return self._resolve(postponed.evaluate(source, self._scope))

    def _build_tensor(self, origin: type, arguments: tuple[object, ...]) -> Matcher:
        dtype, *shapes = map(self._resolve, arguments)
        shape = self._build_shape(shapes[0]) if shapes else None
        expected = tensor_types.spell_tensor(origin, (dtype, *shapes))
        return matchers.TensorMatcher(expected, (origin,), self._build_dtype(dtype), shape)

    def _build_shape(self, argument: object) -> matchers.ShapeMatcher:
        bound = self._bound(argument)
        return matchers.ShapeMatcher(
            tensor_types.spell_shape(bound),
            tensor_types.admitted_ranks(bound),
            tensor_types.admitted_sizes(bound),
            _variable(argument),
        )

    def _build_dtype(self, argument: object) -> matchers.DTypeMatcher:
        self._has_seen_tensor = True
        bound = self._bound(argument)
        admitted = tensor_types.admitted_dtypes(bound)
        return matchers.DTypeMatcher(spell(bound), (torch.dtype,), admitted, _variable(argument))

    def _bound(self, argument: object) -> object:
        """What a type variable may stand for. Anything else stands for itself."""
        if isinstance(argument, TypeVar):
            options = argument.__constraints__ or (argument.__bound__ or Any,)
        else:
            options = get_args(argument) if tensor_types.is_union(argument) else (argument,)
        return Union[tuple(map(self._resolve, options))]  # noqa: UP007

    def _build_alias(self, annotation: Any) -> Matcher:
        if annotation in self._in_progress:
            return self._in_progress[annotation]
        alias = get_origin(annotation) or annotation
        value = alias.__value__
        given = dict(zip(alias.__type_params__, get_args(annotation), strict=False))
        if isinstance(value, TypeVar):
            value = given.get(value, Any)
        elif parameters := getattr(value, "__parameters__", ()):
            value = value[tuple(given.get(parameter, Any) for parameter in parameters)]
        matcher = matchers.AliasMatcher(spell(annotation), (object,), ANYTHING)
        with self._entering(annotation, matcher, alias.__module__):
            matcher.target = self.build(value)
        return matcher.target

    @contextlib.contextmanager
    def _entering(self, definition: object, matcher: Matcher, module: str) -> Iterator[None]:
        """Build the inside of a definition, which may name itself and its module's globals."""
        outer_scope = self._scope
        own_name = {definition.__name__: definition} if isinstance(definition, type) else {}
        self._scope = getattr(sys.modules.get(module), "__dict__", {}) | own_name
        self._in_progress[definition] = matcher
        yield
        del self._in_progress[definition]
        self._scope = outer_scope

    def _build_class(self, cls: Any) -> Matcher:
        if cls in self._in_progress:
            # Objects may point back at each other, so their class has to do.
            return self._in_progress[cls] if is_typeddict(cls) else Matcher(cls.__name__, (cls,))
        if cls in markers.MEMBERS and not self._is_lenient:
            raise TypeError(f"no value is a {cls.__name__}: write Tensor[{cls.__name__}]")
        if cls in _LEGACY_MARKERS:
            return self._build_tensor(torch.Tensor, (_LEGACY_MARKERS[cls],))
        if is_typeddict(cls):
            return self._build_typed_dict(cls)
        if is_protocol(cls):
            return self._build_untestable(cls)
        is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
        # The fields of a generic class would tie its instances to one dtype.
        is_generic = bool(getattr(cls, "__parameters__", ()))
        if (is_named_tuple or dataclasses.is_dataclass(cls)) and not is_generic:
            return self._build_record(cls)
        self._has_seen_tensor |= issubclass(cls, torch.Tensor)
        numbers = _PROMOTED_NUMBERS if self._is_lenient else _EXACT_NUMBERS
        kind = matchers.IntMatcher if cls is int and not self._is_lenient else Matcher
        return kind(cls.__name__, numbers.get(cls, (cls,)))

    def _build_record(self, cls: Any) -> Matcher:
        record = matchers.RecordMatcher(cls.__name__, (cls,))
        if dataclasses.is_dataclass(cls):
            defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        else:
            defaults = dict.fromkeys(cls._fields, ...) | cls._field_defaults
        annotations = {
            name: (annotation, base.__module__)
            for base in reversed(cls.__mro__)
            for name, annotation in inspect.get_annotations(base).items()
            if name in defaults
        }
        for name, (annotation, module) in annotations.items():
            with self._entering(cls, record, module):
                if matcher := self.build_if_about_tensors(annotation, defaults[name]):
                    record.fields[name] = matcher
        return record

    def _build_typed_dict(self, cls: Any) -> Matcher:
        if getattr(cls, "__parameters__", ()):
            return self._build_untestable(cls)
        record = matchers.TypedDictMatcher(cls.__name__, (dict,))
        for name, quoted in cls.__annotations__.items():
            module = getattr(quoted, "__forward_module__", None) or cls.__module__
            with self._entering(cls, record, module):
                annotation = self._resolve(quoted)
                record.fields[name] = self.build(annotation)
            # `__required_keys__` overlooks qualifiers in postponed annotations.
            qualifier = get_origin(annotation)
            if qualifier is typing_extensions.Required or (
                name in cls.__required_keys__ and qualifier is not typing_extensions.NotRequired
            ):
                record.required.append(name)
        return record

    def _build_container(self, annotation: object, origin: type) -> Matcher | None:
        arguments = tensor_types.tuple_items(annotation)
        expected, classes = spell(annotation), (origin,)
        if not hasattr(annotation, "__args__"):  # A bare `typing.List`.
            return Matcher(expected, classes)
        if origin.__module__ not in _STANDARD_MODULES or not issubclass(origin, Collection):
            return None
        if any(map(tensor_types.is_unpacked, arguments)):
            return None
        if origin is tuple and arguments[-1:] != (...,):
            return matchers.TupleMatcher(expected, classes, tuple(map(self.build, arguments)))
        if issubclass(origin, Mapping) and len(arguments) == 2:
            return matchers.MappingMatcher(expected, classes, *map(self.build, arguments))
        if origin is tuple or len(arguments) == 1:
            return matchers.CollectionMatcher(expected, classes, self.build(arguments[0]))
        return None

    def _build_untestable(self, annotation: object) -> Matcher:
        if not self._is_lenient:
            raise TypeError(
                f"cannot check {spell(annotation)} at run time: use tensors, numbers, strings, "
                "None, classes, and unions, tuples, lists or dicts of them"
            )
        if isinstance(annotation, TypeVar):
            return self.build(self._bound(annotation))
        origin = get_origin(annotation)
        if isinstance(origin, type) and not is_protocol(origin) and not is_typeddict(origin):
            return Matcher(spell(annotation), (origin,))
        return ANYTHING


def _union(options: Sequence[Matcher], expected: str | None = None) -> Matcher:
    classes = tuple(cls for option in options for cls in option.classes)
    expected = expected or " | ".join(option.expected for option in options)
    return matchers.UnionMatcher(expected, classes, tuple(options))


def _variable(argument: object) -> matchers.Variable | None:
    if not isinstance(argument, TypeVar):
        return None
    return matchers.Variable(argument.__name__, f"{argument.__name__}@{id(argument)}")
