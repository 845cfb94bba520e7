"""Adds a fact of the analysis to the type that mypy has inferred by itself."""

from typing import Final

from mypy.nodes import FuncItem, TypeAlias, TypeInfo
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    NoneType,
    ProperType,
    TupleType,
    Type,
    UnionType,
    get_proper_type,
)

from typedtorch.analysis.facts.fact import Fact
from typedtorch.dtypes import FAMILIES, MARKERS
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    NDARRAY,
    TENSOR,
    TypeBuilder,
    dtypes_of,
    has_dtype_variable,
    has_markers,
    instances_in,
    is_any,
    rank_of,
    takes_markers,
)

_CLASSES: Final = {"tensor": TENSOR, "repeated": "builtins.tuple", "list": "builtins.list"}


class Refiner:
    def __init__(self, types: TypeBuilder, functions: list[FuncItem], narrows: bool) -> None:
        """`functions` enclose the expression. If it `narrows`, a fact also beats a wider marker."""
        self._types = types
        self._functions = functions
        self._narrows = narrows

    def refine(self, typ: Type, fact: Fact | None) -> Type:
        proper = get_proper_type(typ)
        if fact is None:
            return typ
        if fact.kind == "number":
            is_exact = len(fact.dtypes) == 1
            return self._types.instance(f"builtins.{min(fact.dtypes)}") if is_exact else typ
        if fact.kind == "array":
            return self._array(fact) or typ
        if isinstance(proper, UnionType) and (known := [t for t in proper.items if not is_any(t)]):
            members = (self.refine(item, fact) for item in known)
            return UnionType.make_union(list(dict.fromkeys(members)))
        # The analysis has one kind of value for the dtypes of torch and of NumPy.
        if _is_unknown(proper, fact) and fact.kind != "dtype":
            refined = self.refine(self._bare(fact), fact)
            return UnionType([refined, NoneType()]) if fact.is_optional else refined
        if takes_markers(proper) and fact.kind == ("dtype" if len(proper.args) == 1 else "tensor"):
            marker = self._marker(proper.args[0], fact)
            args = [marker, *(self._shape(shape, fact) for shape in proper.args[1:])]
            if has_markers(proper) and not self._narrows:
                # What an annotation leaves open is no promise, though the body may show it.
                args = [
                    old if is_any(old) else new for old, new in zip(proper.args, args, strict=True)
                ]
            return proper.copy_modified(args=args)
        return self._sequence(proper, fact) if fact.items else typ

    def _bare(self, fact: Fact) -> Type:
        if fact.kind == "tuple":
            return TupleType([ANY] * len(fact.items), self._types.instance("builtins.tuple"))
        return self._types.instance(_CLASSES[fact.kind])

    def _sequence(self, typ: ProperType, fact: Fact) -> Type:
        if isinstance(typ, TupleType):
            items = fact.items if fact.kind == "tuple" else fact.items * len(typ.items)
            if len(items) == len(typ.items):
                return typ.copy_modified(items=list(map(self.refine, typ.items, items)))
        if not isinstance(typ, Instance) or typ.type.fullname not in _CLASSES.values():
            return typ
        if len(set(fact.items)) > 1 and typ.type.fullname == "builtins.tuple":
            return TupleType([self.refine(typ.args[0], item) for item in fact.items], typ)
        item = fact.items[0] if len(set(fact.items)) == 1 else None
        return typ.copy_modified(args=[self.refine(typ.args[0], item), *typ.args[1:]])

    def _shape(self, shape: Type, fact: Fact) -> Type:
        is_telling = self._narrows or fact.rank is not None
        is_outdated = is_telling and rank_of(shape) not in (None, fact.rank)
        return self._types.shape(fact.rank) if is_any(shape) or is_outdated else shape

    def _marker(self, declared: Type, fact: Fact) -> Type:
        """An annotation stands, unless the tensor has since been tested or changed."""
        if not is_any(declared):
            dtypes = dtypes_of(declared)
            if not dtypes or not fact.dtypes:
                return declared
            if not (dtypes.isdisjoint(fact.dtypes) or (self._narrows and fact.dtypes < dtypes)):
                return declared
        if fact.like:
            return self._marker_of_parameter(fact.like)
        markers: list[Type] = [self._types.marker(MARKERS[d]) for d in MARKERS if d in fact.dtypes]
        if fact.certainty == "filled":
            return UnionType([*markers, ANY])
        if fact.certainty == "each" or len(markers) == 1:
            return UnionType.make_union(markers)
        # An uncertain dtype may well be the one that a type variable stands for.
        is_generic = any(has_dtype_variable(each.type) for each in self._functions)
        if markers and (fact.certainty == "unlike" or not is_generic):
            for family, members in FAMILIES.items():
                if fact.dtypes <= members:
                    # Alone, it is a subtype of Float32, so mypy would merge the two into Float32.
                    return UnionType([self._types.marker(f"Some{family}"), ANY])
        return ANY

    def _marker_of_parameter(self, name: str) -> Type:
        for function in self._functions:
            names = [argument.variable.name for argument in function.arguments]
            if name in names and isinstance(function.type, CallableType):
                annotation = function.type.arg_types[names.index(name)]
                marker = next(filter(takes_markers, instances_in(annotation)), None)
                is_restricted = marker and getattr(marker.args[0], "values", None)
                return ANY if not marker or is_restricted else marker.args[0]
        return ANY

    def _array(self, fact: Fact) -> Type | None:
        if len(fact.dtypes) != 1 or not self._types.find_class(NDARRAY):
            return None
        name = min(fact.dtypes)
        node = self._types.find(f"numpy.{name}{'_' * (name == 'bool')}")
        if isinstance(node, TypeInfo):
            scalar: Type = Instance(node, [variable.default for variable in node.defn.type_vars])
        elif isinstance(node, TypeAlias):
            scalar = node.target
        else:
            return None
        # NumPy's stubs carry a shape through reshaping and rebinding alike, so it stays open.
        shape = self._types.instance("builtins.tuple")
        return self._types.instance(NDARRAY, shape, self._types.instance("numpy.dtype", scalar))


def _is_unknown(typ: ProperType, fact: Fact) -> bool:
    """`tensor == np.float32(2)` falls to the overload for any object, which gives a bool."""
    is_bool = isinstance(typ, Instance) and typ.type.fullname == "builtins.bool"
    return isinstance(typ, AnyType) or (is_bool and fact.kind == "tensor")
