"""mypy's types for tensors, dtypes and ranks, and their translation to and from dtype sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, TypeGuard

from mypy.nodes import COVARIANT, MypyFile, SymbolNode, SymbolTableNode, TypeInfo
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
from typedtorch.mypy_plugin.internals import cached_unless

TENSOR: Final = "torch._tensor.Tensor"
PARAMETER: Final = "torch.nn.parameter.Parameter"
DTYPE: Final = "torch._C.dtype"
MODULE: Final = "torch.nn.modules.module.Module"
DATA_LOADER: Final = "torch.utils.data.dataloader.DataLoader"
MARKER_MODULE: Final = "torch._typedtorch"
CONTAINER_CLASSES: Final = frozenset({"list", "dict", "set", "OrderedDict", "defaultdict"})

ANY: Final = AnyType(TypeOfAny.special_form)
OF_FILLED_LISTS: Final = (frozenset({"int64"}), frozenset({"bool"}))

_EXACT: Final = {f"{MARKER_MODULE}.{marker}": frozenset({name}) for name, marker in MARKERS.items()}
_UNCERTAIN: Final = {f"{MARKER_MODULE}.Some{name}": members for name, members in FAMILIES.items()}
_DTYPES_OF_MARKER: Final = (
    _EXACT | _UNCERTAIN | {f"{MARKER_MODULE}.{name}": members for name, members in FAMILIES.items()}
)


def is_tensor(typ: Type | None) -> TypeGuard[Instance]:
    return isinstance(typ, Instance) and typ.type.has_base(TENSOR)


def carries_dtype(typ: Instance) -> bool:
    return typ.type.fullname in (TENSOR, PARAMETER, DTYPE)


def is_mutable(typ: Type) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.name in CONTAINER_CLASSES


def dtypes_of(marker: Type) -> DTypes | None:
    """The dtypes that a tensor's first type argument admits."""
    marker = get_proper_type(marker)
    if isinstance(marker, Instance):
        return _DTYPES_OF_MARKER.get(marker.type.fullname)
    if isinstance(marker, TypeVarType):
        return dtypes_of(marker.upper_bound)
    if not isinstance(marker, UnionType):
        return None
    members = [dtypes_of(item) for item in marker.items if item != ANY or not is_uncertain(marker)]
    return None if None in members else frozenset().union(*filter(None, members))


def is_uncertain(marker: Type) -> bool:
    """Whether the marker is our own `SomeFloat` or the like, rather than a user's family."""
    marker = get_proper_type(marker)
    if isinstance(marker, UnionType):
        return any(map(is_uncertain, marker.items))
    return isinstance(marker, Instance) and marker.type.fullname in _UNCERTAIN


def unless_empty(marker: Type) -> DTypes | None:
    """The dtype in `Int64 | Any`, which is what `torch.tensor` makes of a `list[int]`.

    An empty list gives the default float instead, so the type is open. Ops are judged by the
    dtype all the same: as everywhere, passing only on empty tensors does not count.
    """
    marker = get_proper_type(marker)
    if not isinstance(marker, UnionType) or len(marker.items) != 2 or marker.items[1] != ANY:
        return None
    dtypes = dtypes_of(marker.items[0])
    return dtypes if dtypes in OF_FILLED_LISTS else None


def rank_of(shape: Type) -> int | None:
    shape = get_proper_type(shape)
    if isinstance(shape, TypeVarType):
        return rank_of(shape.upper_bound)
    if isinstance(shape, TupleType) and find_unpack_in_list(shape.items) is None:
        return len(shape.items)
    return None


Rewrite = Callable[[Instance, bool], Instance]


def rewrite_tensors(typ: Type, rewrite: Rewrite, in_mutable: bool = False) -> Type:
    """Applies `rewrite(instance, is_inside_something_mutable)` to each tensor and dtype type."""
    if isinstance(typ, TypeAliasType) and typ.is_recursive:
        return typ
    proper = get_proper_type(typ)
    if isinstance(proper, Instance):
        if not proper.args:
            return typ
        if carries_dtype(proper):
            return rewrite(proper, in_mutable)
        variances = [getattr(variable, "variance", None) for variable in proper.type.defn.type_vars]
        if len(variances) != len(proper.args):
            return typ
        args = [
            rewrite_tensors(arg, rewrite, in_mutable or variance != COVARIANT)
            for arg, variance in zip(proper.args, variances, strict=True)
        ]
        return proper.copy_modified(args=args)
    if isinstance(proper, UnionType):
        items = [rewrite_tensors(item, rewrite, in_mutable) for item in proper.items]
        return UnionType.make_union(list(dict.fromkeys(items)))
    if isinstance(proper, TupleType):
        in_mutable = in_mutable or proper.partial_fallback.type.fullname == "builtins.list"
        return proper.copy_modified(
            items=[rewrite_tensors(item, rewrite, in_mutable) for item in proper.items]
        )
    if isinstance(proper, CallableType) and not proper.is_type_obj() and not proper.variables:
        return proper.copy_modified(ret_type=rewrite_tensors(proper.ret_type, rewrite, in_mutable))
    return typ


def says_something(typ: Type) -> bool:
    """Whether any dtype or rank appears in the type."""
    if isinstance(typ, TypeAliasType):
        return not typ.is_recursive and says_something(get_proper_type(typ))
    if isinstance(typ, Instance):
        args = typ.args
        if not args:
            return False
        if carries_dtype(typ):
            dtype, shape = get_proper_type(args[0]), get_proper_type(args[-1])
            return not (isinstance(dtype, AnyType) and isinstance(shape, AnyType))
        return any(map(says_something, args))
    if isinstance(typ, (UnionType, TupleType)):
        return any(map(says_something, typ.items))
    return isinstance(typ, CallableType) and not typ.is_type_obj() and says_something(typ.ret_type)


def unknown(tensor: Instance) -> Instance:
    return tensor.copy_modified(args=[ANY] * len(tensor.args))


def erase(typ: Type) -> Type:
    return rewrite_tensors(typ, lambda tensor, _: unknown(tensor))


def forget(typ: Type, *, dtype: bool, rank: bool) -> Type:
    def rewrite(tensor: Instance, _: bool) -> Instance:
        drop = (dtype, rank)
        return tensor.copy_modified(args=[ANY if drop[i] else a for i, a in enumerate(tensor.args)])

    return rewrite_tensors(typ, rewrite) if dtype or rank else typ


class TypeBuilder:
    """Makes the types of our stubs."""

    def __init__(
        self,
        lookup: Callable[[str], SymbolTableNode | None],
        find_module: Callable[[str], MypyFile | None],
        *,
        is_daemon: bool,
    ) -> None:
        self._lookup = lookup
        self.find_module = find_module
        self._class = cached_unless(is_daemon, self._loaded_class)
        self.marker = cached_unless(is_daemon, self._marker)
        self.shape = cached_unless(is_daemon, self._shape)

    def find(self, fullname: str) -> SymbolNode | None:
        symbol = self._lookup(fullname)
        return symbol.node if symbol else None

    def find_class(self, fullname: str) -> TypeInfo | None:
        node = self.find(fullname)
        return node if isinstance(node, TypeInfo) else None

    def _loaded_class(self, fullname: str) -> TypeInfo:
        info = self.find_class(fullname)
        assert info is not None, fullname
        return info

    def instance(self, fullname: str, *args: Type) -> Instance:
        info = self._class(fullname)
        return Instance(info, list(args) or [ANY] * len(info.defn.type_vars))

    def _marker(self, dtypes: DTypes | None) -> Type:
        if not dtypes:
            return ANY
        if len(dtypes) == 1:
            return self.instance(f"{MARKER_MODULE}.{MARKERS[min(dtypes)]}")
        for fullname, members in _UNCERTAIN.items():
            if dtypes <= members:
                # Alone, it is a subtype of Float32, so mypy would merge the two into Float32.
                return UnionType([self.instance(fullname), ANY])
        return ANY

    def _shape(self, rank: int | None) -> Type:
        if rank is None or rank > MAX_RANK:
            return ANY
        size = self.instance("builtins.int")
        return TupleType([size] * rank, self.instance("builtins.tuple", size))
