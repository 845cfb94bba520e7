"""NumPy's array and scalar types, in torch's dtype names."""

from __future__ import annotations

import re
from typing import Final

from mypy.nodes import SymbolNode, TypeAlias, TypeInfo
from mypy.types import Instance, Type, get_proper_type

from typedtorch.dtypes import ALL, DTypes
from typedtorch.mypy_plugin.tensor_types import rank_of
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import UNKNOWN, ArrayValue, Value

NDARRAY: Final = "numpy.ndarray"
_SIZED: Final = {
    "signedinteger": ("int", 1),
    "unsignedinteger": ("uint", 1),
    "floating": ("float", 1),
    "complexfloating": ("complex", 2),
}


def read(typ: Instance) -> Value:
    if typ.type.fullname == NDARRAY:
        dtype = get_proper_type(typ.args[1])
        dtypes = _dtypes(dtype.args[0]) if isinstance(dtype, Instance) and dtype.args else None
        return ArrayValue(dtypes, of_rank(rank_of(typ.args[0])))
    is_scalar = typ.type.has_base("numpy.generic")
    return ArrayValue(_dtypes(typ), of_rank(0), is_scalar=True) if is_scalar else UNKNOWN


def _dtypes(scalar: Type) -> DTypes | None:
    scalar = get_proper_type(scalar)
    if not isinstance(scalar, Instance) or not scalar.type.fullname.startswith("numpy."):
        return None
    name = scalar.type.name.rstrip("_")
    if name in _SIZED and scalar.args:
        width = get_proper_type(scalar.args[0])
        bits = re.fullmatch(r"_(\d+)Bit", width.type.name) if isinstance(width, Instance) else None
        prefix, parts = _SIZED[name]
        name = f"{prefix}{int(bits[1]) * parts}" if bits else ""
    return frozenset({name}) if name in ALL else None


def scalar_type(node: SymbolNode | None) -> Type | None:
    """The type that a name such as `np.float32` stands for."""
    if isinstance(node, TypeAlias):
        return node.target
    if isinstance(node, TypeInfo):
        defaults = [variable.default for variable in node.defn.type_vars]
        return Instance(node, defaults)
    return None


def dtypes_named(node: SymbolNode | None) -> DTypes | None:
    scalar = scalar_type(node)
    return _dtypes(scalar) if scalar else None
