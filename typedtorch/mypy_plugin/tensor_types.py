"""mypy's types for tensors, dtypes and ranks. A marker is a type such as `Float32`."""

from collections.abc import Callable, Collection
from typing import Final, TypeGuard

from mypy.nodes import SymbolNode, SymbolTableNode, TypeInfo
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    TupleType,
    Type,
    TypeAliasType,
    TypeOfAny,
    TypeVarType,
    UnionType,
    find_unpack_in_list,
    get_proper_type,
)

from typedtorch.dtypes import FAMILIES, MARKERS, MAX_RANK, DTypes
from typedtorch.mypy_plugin.internals import collect_all_named_types

TENSOR: Final = "torch._tensor.Tensor"
DTYPE: Final = "torch._C.dtype"
MODULE: Final = "torch.nn.modules.module.Module"
NDARRAY: Final = "numpy.ndarray"
CONTAINERS: Final = tuple(f"torch.nn.modules.container.Module{kind}" for kind in ("List", "Dict"))
MARKER_MODULE: Final = "torch._typedtorch"
ANY: Final = AnyType(TypeOfAny.special_form)

_MARKED: Final = frozenset({TENSOR, "torch.nn.parameter.Parameter", DTYPE})
_DTYPES_OF_MARKER: Final = {
    **{f"{MARKER_MODULE}.{marker}": frozenset({name}) for name, marker in MARKERS.items()},
    **{f"{MARKER_MODULE}.{name}": members for name, members in FAMILIES.items()},
}


def is_instance(typ: Type | None, *bases: str) -> TypeGuard[Instance]:
    return isinstance(typ, Instance) and any(map(typ.type.has_base, bases))


def takes_markers(typ: Type) -> TypeGuard[Instance]:
    """A subclass of `Tensor` has no arguments."""
    return isinstance(typ, Instance) and typ.type.fullname in _MARKED and bool(typ.args)


def is_any(typ: Type) -> bool:
    return isinstance(get_proper_type(typ), AnyType)


def dtypes_of(marker: Type) -> DTypes | None:
    marker = get_proper_type(marker)
    if isinstance(marker, Instance):
        return _DTYPES_OF_MARKER.get(marker.type.fullname)
    if not isinstance(marker, UnionType):
        return None
    members = [dtypes_of(item) for item in marker.items]
    return None if None in members else frozenset().union(*filter(None, members))


def rank_of(shape: Type) -> int | None:
    shape = get_proper_type(shape)
    is_fixed = isinstance(shape, TupleType) and find_unpack_in_list(shape.items) is None
    return len(shape.items) if is_fixed and isinstance(shape, TupleType) else None


def instances_in(typ: Type | None) -> list[Instance]:
    """The classes that a type mentions, those in the signatures of functions included."""
    return [each for each in collect_all_named_types(typ) if type(each) is Instance] if typ else []


def has_tensor(typ: Type) -> bool:
    return any(is_instance(each, TENSOR) for each in instances_in(typ))


def has_markers(typ: Type | None) -> bool:
    return any(
        takes_markers(each) and not all(map(is_any, each.args)) for each in instances_in(typ)
    )


def has_dtype_variable(typ: Type | None) -> bool:
    marked = (each for each in instances_in(typ) if takes_markers(each))
    return any(isinstance(each.args[0], TypeVarType) for each in marked)


def holds_one_class(typ: Type | None) -> bool:
    """Whether it is a `ModuleList` or `ModuleDict` whose items are known to be of some class."""
    if not isinstance(typ, Instance) or typ.type.fullname not in CONTAINERS or not typ.args:
        return False
    item = get_proper_type(typ.args[0])
    return isinstance(item, Instance) and item.type.fullname != MODULE


def erase(typ: Type, classes: Collection[str] = _MARKED) -> Type:
    """The type without its dtypes and ranks, or without the arguments of other `classes`."""
    for each in collect_all_named_types(typ):
        args = each.args if type(each) is Instance and each.type.fullname in classes else ()
        if args and set(map(type, args)) != {AnyType}:
            return _erased(typ, classes)
    return typ


def _erased(typ: Type, classes: Collection[str]) -> Type:
    proper = None if isinstance(typ, TypeAliasType) and typ.is_recursive else get_proper_type(typ)
    if isinstance(proper, Instance) and proper.type.fullname in classes:
        defaults = [variable.default for variable in proper.type.defn.type_vars]
        return proper.copy_modified(
            args=[ANY] * len(defaults) if takes_markers(proper) else defaults
        )
    if isinstance(proper, Instance):
        return proper.copy_modified(args=[erase(each, classes) for each in proper.args])
    if isinstance(proper, TupleType):
        return proper.copy_modified(items=[erase(each, classes) for each in proper.items])
    if isinstance(proper, UnionType):
        return UnionType.make_union(list(dict.fromkeys(erase(t, classes) for t in proper.items)))
    if isinstance(proper, CallableType) and not proper.is_type_obj() and not proper.variables:
        return proper.copy_modified(ret_type=erase(proper.ret_type, classes))
    return typ


class TypeBuilder:
    def __init__(self, lookup: Callable[[str], SymbolTableNode | None]) -> None:
        self._lookup = lookup

    def find(self, fullname: str) -> SymbolNode | None:
        symbol = self._lookup(fullname)
        return symbol.node if symbol else None

    def find_class(self, fullname: str) -> TypeInfo | None:
        node = self.find(fullname)
        return node if isinstance(node, TypeInfo) else None

    def instance(self, fullname: str, *args: Type) -> Instance:
        info = self.find_class(fullname)
        assert info is not None, fullname
        return Instance(info, list(args) or [ANY] * len(info.defn.type_vars))

    def marker(self, name: str) -> Instance:
        return self.instance(f"{MARKER_MODULE}.{name}")

    def shape(self, rank: int | None) -> Type:
        if rank is None or rank > MAX_RANK:
            return ANY
        size = self.instance("builtins.int")
        return TupleType([size] * rank, self.instance("builtins.tuple", size))
