"""Tensors and NumPy arrays."""

from __future__ import annotations

from typing import Final, cast

from typedtorch.analysis.values.atoms import Site, Value
from typedtorch.analysis.values.heap import Heap, Owner
from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import join_shapes
from typedtorch.rules.values import ArrayValue, TensorValue

FACTS: Final = "<facts>"
ANY_TENSOR: Final = TensorValue()


class Tensor(Owner):
    """A tensor. Its facts lie in a cell, since ops such as `unsqueeze_` change them in place."""

    __slots__ = ("aliases", "dtype_site", "if_filled", "is_parameter", "is_presumed", "shape_site")

    def __init__(
        self,
        heap: Heap,
        facts: TensorValue,
        dtype_site: Site | None = None,
        shape_site: Site | None = None,
    ) -> None:
        self.heap = heap
        self.born = heap.clock
        self.slots = {FACTS: facts}
        # Where the dtype was decided or lost, and where the shape was made.
        self.dtype_site = dtype_site
        self.shape_site = shape_site
        # The tensors that this one may be.
        self.aliases: tuple[Tensor, ...] = ()
        self.is_parameter = False
        # Made by a cast such as `half()` of an unknown value, which may also be a module.
        self.is_presumed = False
        # What is known of it unless it was made from an empty list.
        self.if_filled: TensorValue | None = None

    @property
    def facts(self) -> TensorValue:
        return cast(TensorValue, self.slots[FACTS])

    def twin(self, heap: Heap) -> Tensor:
        """Another tensor, of which the same is known."""
        twin = Tensor(heap, self.facts, self.dtype_site, self.shape_site)
        twin.is_parameter, twin.is_presumed = self.is_parameter, self.is_presumed
        twin.if_filled = self.if_filled
        return twin

    def change(self, heap: Heap, facts: TensorValue) -> None:
        """Changes the tensor in place, and so possibly each tensor that it may be."""
        if facts == self.facts:
            return
        heap.write(self, FACTS, facts)
        self.if_filled = None
        pending, seen = list(self.aliases), {self}
        while pending:
            if (alias := pending.pop()) not in seen:
                seen.add(alias)
                heap.write(alias, FACTS, join_facts(alias.facts, facts))
                pending += alias.aliases


class Array:
    """A NumPy array or scalar, with its value if it is a known number."""

    __slots__ = ("dtype_site", "facts", "if_filled")

    def __init__(self, facts: ArrayValue, dtype_site: Site | None = None) -> None:
        self.facts = facts
        self.dtype_site = dtype_site
        self.if_filled: ArrayValue | None = None

    def forget_shape(self) -> None:
        """It is for good, on every path, which only loses facts."""
        self.facts, self.if_filled = ArrayValue(self.facts.dtypes), None


def join_dtypes(first: DTypes | None, second: DTypes | None) -> DTypes | None:
    return first | second if first and second else None


def join_facts(first: TensorValue, second: TensorValue) -> TensorValue:
    if first is second or first == second:
        return first
    shape = join_shapes(first.shape, second.shape)
    return TensorValue(join_dtypes(first.dtypes, second.dtypes), shape)


def is_informative(value: Value) -> bool:
    """Whether `value` is a tensor or array of which a dtype or rank is known."""
    if type(value) is not Tensor and type(value) is not Array:
        return False
    facts = value.facts
    return facts.dtypes is not None or facts.rank is not None


def as_filled(heap: Heap, value: Tensor | Array) -> Tensor | Array:
    """The tensor or array, once it is known not to be empty."""
    if value.if_filled is None:
        return value
    if isinstance(value, Array):
        return Array(value.if_filled, value.dtype_site)
    return Tensor(heap, value.if_filled, value.dtype_site, value.shape_site)
