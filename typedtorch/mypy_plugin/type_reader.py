"""From a mypy type to the value that rules work on."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Final

from mypy.types import (
    AnyType,
    FunctionLike,
    Instance,
    LiteralType,
    NoneType,
    TupleType,
    Type,
    TypeVarType,
    UnionType,
    find_unpack_in_list,
    get_proper_type,
)

from typedtorch.dtypes import LEGACY_CLASSES, DTypes
from typedtorch.mypy_plugin import numpy_types
from typedtorch.mypy_plugin.merging import INT, merge
from typedtorch.mypy_plugin.tensor_types import (
    DTYPE,
    TENSOR,
    carries_dtype,
    dtypes_of,
    is_uncertain,
    rank_of,
    unless_empty,
)
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import (
    DEVICE,
    ELLIPSIS,
    NONE,
    OBJECT,
    UNKNOWN,
    DTypeValue,
    Items,
    Many,
    Scalar,
    Size,
    Slice,
    TensorValue,
    Text,
    Value,
)

_MAX_NESTING: Final = 8
# Subclasses count too, so `bool` stands before `int`.
_BY_CLASS: Final[dict[str, Value]] = {
    "builtins.bool": Scalar(frozenset({"bool"})),
    "builtins.int": INT,
    "builtins.float": Scalar(frozenset({"float"})),
    "builtins.complex": Scalar(frozenset({"complex"})),
    "builtins.str": Text(),
    "builtins.slice": Slice(),
    "builtins.range": Many(INT),
    "types.EllipsisType": ELLIPSIS,
    "torch.SymInt": INT,
    "torch._C.Size": Size(),
    "torch._C.device": DEVICE,
    "torch._C.Generator": OBJECT,
    "torch._C.memory_format": OBJECT,
    "torch._C.layout": OBJECT,
    TENSOR: TensorValue(),
}
_SEQUENCES: Final = ("builtins.list", "builtins.tuple")

# Making a frozen dataclass takes several times as long as finding one.
_tensor_value: Final = cache(TensorValue)


@lru_cache(maxsize=1 << 10, typed=True)
def of_constant(value: object) -> Value:
    if isinstance(value, str):
        return Text(value)
    if isinstance(value, (int, float, complex)):
        kind = _BY_CLASS[f"builtins.{type(value).__name__}"]
        assert isinstance(kind, Scalar)
        return Scalar(kind.kinds, value)
    return UNKNOWN


class TypeReader:
    """Reads the types of one call's arguments, and notes the open dtypes among them."""

    def __init__(
        self, assumed: dict[Type, DTypes] | None = None, if_empty: DTypes | None = None
    ) -> None:
        """With `if_empty`, a tensor made of a list has that dtype, as if the list were empty."""
        self.if_empty = if_empty
        self.saw_list = False
        self._assumed = assumed or {}
        # Families, unions and TypeVars that the user wrote.
        self.declared: dict[Type, DTypes | None] = {}
        self.saw_uncertain = False

    def read(self, typ: Type | None, depth: int = 0) -> Value:
        typ = get_proper_type(typ)
        if typ is None or isinstance(typ, AnyType) or depth > _MAX_NESTING:
            return UNKNOWN
        if isinstance(typ, Instance):
            return self._read_instance(typ, depth)
        if isinstance(typ, FunctionLike) and typ.is_type_obj():
            # As in `x.type(torch.LongTensor)`, where the class means what its name does.
            cls = typ.type_object()
            is_legacy = cls.fullname.startswith("torch.") and cls.name in LEGACY_CLASSES
            return Text(f"torch.{cls.name}") if is_legacy else UNKNOWN
        if isinstance(typ, NoneType):
            return NONE
        if isinstance(typ, LiteralType):
            is_enum = typ.fallback.type.is_enum
            return self.read(typ.fallback, depth) if is_enum else of_constant(typ.value)
        if isinstance(typ, UnionType):
            self.saw_uncertain = True
            return merge(self.read(item, depth + 1) for item in typ.items)
        if isinstance(typ, TupleType):
            is_tuple = typ.partial_fallback.type.fullname != "builtins.list"
            if find_unpack_in_list(typ.items) is not None:
                return Many(UNKNOWN, is_tuple)
            if len(typ.items) == 1 and is_tuple:
                # People write `tuple[int]` for `tuple[int, ...]`.
                return Many(self.read(typ.items[0], depth + 1), is_tuple)
            return Items(tuple(self.read(item, depth + 1) for item in typ.items), is_tuple)
        return self.read(typ.upper_bound, depth + 1) if isinstance(typ, TypeVarType) else UNKNOWN

    def _read_instance(self, typ: Instance, depth: int) -> Value:
        fullname = typ.type.fullname
        if carries_dtype(typ) and typ.args:
            dtypes = self._read_marker(typ.args[0])
            if fullname == DTYPE:
                return DTypeValue(dtypes)
            return _tensor_value(dtypes, of_rank(rank_of(typ.args[1])))
        if typ.last_known_value:
            return self.read(typ.last_known_value, depth)
        if fullname in _SEQUENCES:
            return Many(self.read(typ.args[0], depth + 1), is_tuple=fullname == "builtins.tuple")
        if fullname in _BY_CLASS:
            return _BY_CLASS[fullname]
        if fullname.startswith("numpy."):
            return numpy_types.read(typ)
        known = (_BY_CLASS.get(base.fullname) for base in typ.type.mro)
        return next(filter(None, known), UNKNOWN)

    def _read_marker(self, marker: Type) -> DTypes | None:
        proper = get_proper_type(marker)
        if isinstance(proper, AnyType):
            return None
        if filled := unless_empty(proper):
            self.saw_list = True
            return self.if_empty or filled
        dtypes = self._assumed.get(proper) or dtypes_of(proper)
        if isinstance(proper, TypeVarType) or (dtypes and len(dtypes) > 1):
            if is_uncertain(proper):
                self.saw_uncertain = True
            else:
                self.declared[proper] = dtypes
        return dtypes
