"""From the value that a rule gives to a mypy type, in the form that torch's signature has."""

from __future__ import annotations

from collections.abc import Callable

from mypy.subtypes import is_subtype
from mypy.types import (
    AnyType,
    Instance,
    TupleType,
    Type,
    UnionType,
    get_proper_type,
    is_named_instance,
)

from typedtorch.dtypes import DTypes
from typedtorch.mypy_plugin import numpy_types
from typedtorch.mypy_plugin.merging import elements, merge
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    DTYPE,
    TENSOR,
    TypeBuilder,
    carries_dtype,
    erase,
    is_tensor,
)
from typedtorch.rules.values import ArrayValue, DTypeValue, Items, Many, Scalar, TensorValue, Value

# The place of a tensor in a result: () for the result itself, (1,) for its second item.
Path = tuple[int, ...]
ChooseMarker = Callable[[DTypes | None, Path], Type]


def at(value: Value, path: Path) -> Value:
    for index in path:
        items = elements(value)
        value = items[index] if 0 <= index < len(items) else merge(items)
    return value


class ResultWriter:
    def __init__(self, types: TypeBuilder, marker: ChooseMarker | None = None) -> None:
        self._types = types
        self._marker = marker or (lambda dtypes, _: types.marker(dtypes))

    def write(self, value: Value, declared: Type, path: Path = ()) -> Type:
        form = get_proper_type(declared)
        is_open = isinstance(form, (AnyType, UnionType))
        if isinstance(value, TensorValue):
            # `tensor == np.float32(2)` falls to the overload for any object, which gives a bool.
            if is_open or is_named_instance(form, "builtins.bool"):
                form = self._types.instance(TENSOR)
            if is_tensor(form) and carries_dtype(form):
                shape = self._types.shape(value.rank)
                return form.copy_modified(args=[self._marker(value.dtypes, path), shape])
        elif isinstance(value, DTypeValue):
            return self._types.instance(DTYPE, self._marker(value.dtypes, path))
        elif isinstance(value, Scalar) and len(value.kinds) == 1:
            return self._types.instance(f"builtins.{min(value.kinds)}")
        elif isinstance(value, ArrayValue):
            return self._write_array(value, declared)
        elif isinstance(value, (Items, Many)):
            return self._write_sequence(value, declared, path, is_open)
        return erase(declared)

    def _write_sequence(
        self, value: Items | Many, declared: Type, path: Path, is_open: bool
    ) -> Type:
        form = get_proper_type(declared)
        if isinstance(form, TupleType):
            if isinstance(value, Items) and len(value.items) != len(form.items):
                return erase(declared)
            items = [
                self.write(at(value, (index,)), item, (*path, index))
                for index, item in enumerate(form.items)
            ]
            return form.copy_modified(items=items)
        if is_open:
            form = self._types.instance("builtins.tuple" if value.is_tuple else "builtins.list")
        if not isinstance(form, Instance) or len(form.args) != 1:
            return erase(declared)
        is_mixed = isinstance(value, Items) and (is_open or len(set(value.items)) > 1)
        if isinstance(value, Items) and is_mixed and form.type.fullname == "builtins.tuple":
            items = [self.write(v, form.args[0], (*path, i)) for i, v in enumerate(value.items)]
            return TupleType(items, form.copy_modified(args=[ANY]))
        return form.copy_modified(args=[self.write(at(value, (-1,)), form.args[0], (*path, -1))])

    def _write_array(self, value: ArrayValue, declared: Type) -> Type:
        if not self._types.find_class(numpy_types.NDARRAY):
            return declared
        scalar = None
        if value.dtypes and len(value.dtypes) == 1:
            name = min(value.dtypes)
            scalar = numpy_types.scalar_type(
                self._types.find(f"numpy.{name}{'_' * (name == 'bool')}")
            )
        if scalar is None:
            return self._types.instance(numpy_types.NDARRAY)
        # NumPy's stubs carry a shape through reshaping and rebinding alike, so it stays open.
        shape = self._types.instance("builtins.tuple")
        return self._types.instance(
            numpy_types.NDARRAY, shape, self._types.instance("numpy.dtype", scalar)
        )


def needs_promotion(actual: Type, expected: Type | None) -> bool:
    """Whether only the invariance of `list` keeps, say, `list[int]` from being a `list[float]`."""
    if expected is None or is_subtype(actual, expected):
        return False
    actual, expected = get_proper_type(actual), get_proper_type(expected)
    if isinstance(expected, UnionType):
        return any(needs_promotion(actual, item) for item in expected.items)
    if not isinstance(actual, Instance) or not isinstance(expected, Instance):
        return False
    if not actual.type.fullname == expected.type.fullname == "builtins.list":
        return False
    item, expected_item = actual.args[0], expected.args[0]
    return is_subtype(item, expected_item) or needs_promotion(item, expected_item)
