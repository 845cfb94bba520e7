"""Makes the classes that the stubs declare generic subscriptable at run time.

`Tensor[Float32]` is a cached class, because `isinstance` and beartype only ask classes. It has no
instances of its own: calling it or inheriting from it means plain `Tensor`.
"""

from __future__ import annotations

import copyreg
import functools
import types
from typing import Any, Final, ForwardRef, TypeVar, get_args, get_origin

import torch

from typedtorch.runtime import markers, tensor_types
from typedtorch.runtime.erasure import erase, erase_text, erase_tree
from typedtorch.runtime.tensor_types import SUBSCRIPT, TENSOR_CLASSES, SizedShape, has_sizes
from typedtorch.runtime.torch_internals import annotations as torch_internals

# A class, and the dtypes, ranks and sizes that its instances must have. None stands for any.
_Admitted = tuple[Any, frozenset[torch.dtype] | None, frozenset[int] | None, tuple[SizedShape, ...]]

_OTHER_GENERIC_CLASSES: Final[tuple[type, ...]] = (
    torch.nn.ModuleDict,
    torch.nn.ModuleList,
    torch.utils.data.DataLoader,
)


@functools.cache
def install() -> None:
    """Let `Tensor[Float32]` and the like evaluate. Calling it again changes nothing."""
    for cls in (torch.Tensor, *_OTHER_GENERIC_CLASSES, *torch_internals.private_generic_classes()):
        _make_subscriptable(cls)
    torch_internals.erase_in_torchscript(erase, erase_tree, erase_text)
    torch_internals.erase_in_custom_ops(erase)
    torch_internals.look_through_checking_wrappers()
    torch_internals.trace_isinstance(_expand, _is_instance)
    torch_internals.trace_as_types(_is_our_type)


def _make_subscriptable(owner: Any) -> None:
    @torch_internals.never_compile_alone
    def class_getitem(cls: Any, given: object) -> object:
        arguments = given if isinstance(given, tuple) else (given,)
        if cls in TENSOR_CLASSES:
            return subscript(cls, arguments)
        # `Generic` may follow in the MRO, and then knows the parameters, except those that the
        # stubs add to `DataLoader`.
        inherited = getattr(super(owner, cls), "__class_getitem__", None)
        if inherited is None or (cls is owner and len(arguments) > len(cls.__parameters__)):
            return types.GenericAlias(cls, arguments)
        return inherited(given)

    owner.__class_getitem__ = classmethod(class_getitem)


@functools.cache
def subscript(origin: type[torch.Tensor], arguments: tuple[object, ...]) -> object:
    """`origin[*arguments]`. Pickles refer to this function."""
    install()
    if len(arguments) not in (1, 2):
        raise TypeError(
            f"{origin.__name__}[...] takes a dtype and optionally a shape, as in "
            f"{origin.__name__}[Float32, Rank2]; got {len(arguments)} arguments"
        )
    dtypes = tensor_types.admitted_dtypes(arguments[0])
    shape = arguments[1] if arguments[1:] else Any
    ranks, sizes = tensor_types.admitted_ranks(shape), tensor_types.admitted_sizes(shape)
    if any(map(_is_open, arguments)):
        return _OpenAlias(origin, arguments)
    namespace = {
        SUBSCRIPT: (origin, arguments),
        "_admitted": (origin, dtypes, ranks, sizes),
        # torch.fx writes `module.name` into its code, which must load without typedtorch.
        "__module__": origin.__module__,
        "__qualname__": tensor_types.spell_tensor(origin, arguments),
    }
    torch_metaclass: type = type(origin)
    return _metaclass(torch_metaclass)(origin.__name__, (origin,), namespace)


def _is_open(argument: object) -> bool:
    """Whether typing may yet replace a part of it: a type variable or a quoted name."""
    return type(argument) in (TypeVar, str, ForwardRef) or any(
        _is_open(part) for part in get_args(argument) if not isinstance(part, str)
    )


class _OpenAlias(types.GenericAlias):
    """`Tensor[D]`. It is no class, since typing does not look for type variables in classes."""

    def __getitem__(self, arguments: object) -> Any:
        filled: Any = super().__getitem__(arguments)
        return subscript(filled.__origin__, filled.__args__)


class _Subscripted(type):
    """The metaclass of `Tensor[Float32]`."""

    _admitted: _Admitted

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **kw: Any
    ) -> Any:
        if SUBSCRIPT in namespace:
            return super().__new__(mcs, name, bases, namespace)
        plain = tuple(map(erase, bases))
        return types.new_class(name, plain, kw, lambda body: body.update(namespace))

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._admitted[0](*args, **kwargs)

    @torch_internals.never_compile_alone
    def __instancecheck__(cls, value: object) -> bool:
        return _is_instance(value, (cls._admitted,))

    def __repr__(cls) -> str:
        return f"{cls.__module__}.{cls.__qualname__}"


@functools.cache
def _metaclass(torch_metaclass: type) -> Any:
    # `Parameter` and `Buffer` have metaclasses of their own.
    metaclass = type("SubscriptedTensor", (_Subscripted, torch_metaclass), {})
    copyreg.pickle(metaclass, lambda cls: (subscript, vars(cls)[SUBSCRIPT]))
    return metaclass


def _flatten(classes: object) -> list[object]:
    if isinstance(classes, tuple) or tensor_types.is_union(classes):
        parts = classes if isinstance(classes, tuple) else get_args(classes)
        return [cls for part in parts for cls in _flatten(part)]
    return [classes]


def _expand(classes: object) -> tuple[_Admitted, ...] | None:
    """The second argument of `isinstance` as plain data, or None if it names no dtype."""
    flat = _flatten(classes)
    if any(isinstance(cls, _OpenAlias) for cls in flat):
        raise TypeError("isinstance() argument 2 cannot be a parameterized generic")
    if not any(isinstance(cls, _Subscripted) for cls in flat):
        return None
    return tuple(
        cls._admitted if isinstance(cls, _Subscripted) else (cls, None, None, ()) for cls in flat
    )


def _is_instance(value: Any, options: tuple[_Admitted, ...]) -> bool:
    for origin, dtypes, ranks, sizes in options:
        if (
            isinstance(value, origin)
            and (dtypes is None or value.dtype in dtypes)
            and (ranks is None or value.ndim in ranks)
            and (not sizes or has_sizes(value, sizes))
        ):
            return True
    return False


def _is_our_type(value: object) -> bool:
    """Whether this is a marker, a shape, or a type in which `Tensor[...]` occurs."""
    # `isinstance` could run user code, and Dynamo asks this of every object that it meets.
    kind = type(value)
    if issubclass(kind, types.GenericAlias):
        return get_origin(value) is tuple or erase(value) is not value
    return issubclass(kind, _Subscripted) or (kind is type and value in markers.MEMBERS)
