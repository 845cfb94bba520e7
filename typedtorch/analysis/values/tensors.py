"""Tensors and NumPy arrays."""

from __future__ import annotations

import ast
from typing import Final, NamedTuple, cast

from typedtorch.analysis.values.atoms import DEVICE, UNKNOWN, Device, Site, Value
from typedtorch.analysis.values.devices import join_devices
from typedtorch.analysis.values.heap import Heap, Owner
from typedtorch.analysis.values.meanings import Holds, Meaning
from typedtorch.dtypes import INTS, DTypes
from typedtorch.rules.promotion import worth_telling
from typedtorch.rules.sizes import ANY_SHAPE, join_shapes
from typedtorch.rules.values import ArrayValue, TensorValue

FACTS: Final = "<facts>"
# These cells are filled only in real runs.
LOCATION: Final = "<device>"
REQUIRES_GRAD: Final = "<requires grad>"
# Of a node: the note on the step that freed or changed what it saved, or None.
FREED: Final = "<freed>"
CHANGED: Final = "<changed>"
ANY_TENSOR: Final = TensorValue()


class Layout(NamedTuple):
    """How the axes lie in memory, as far as that is sure to keep `view` from merging them."""

    # The place of each axis, from the outermost. It is empty if they lie in their own order.
    places: tuple[int, ...] = ()
    # The axes that a slice has shortened.
    cut: frozenset[int] = frozenset()
    # Whether it comes from `topk`, which is taken to rank the scores of several rows.
    is_ranking: bool = False


class Node(Owner):
    """A step in autograd's graph. Its cells say what has become of the tensors that it saved."""

    __slots__ = ("keeps", "parents", "saves", "weights")

    def __init__(self, heap: Heap, parents: tuple[Node, ...], saves: bool) -> None:
        super().__init__(heap, {FREED: None, CHANGED: None})
        self.parents = parents
        self.saves = saves
        # The result, if that is what it saves, and the layer's weights among what it saves.
        self.keeps: Tensor | None = None
        self.weights: tuple[Tensor, ...] = ()


class Tensor(Owner):
    """A tensor. Its facts lie in a cell, since ops such as `unsqueeze_` change them in place."""

    __slots__ = (
        "aliases",
        "device_site",
        "dtype_site",
        "if_filled",
        "is_constant",
        "is_leaf",
        "is_no_scalar",
        "is_parameter",
        "is_presumed",
        "layout",
        "meaning",
        "node",
        "shape_site",
    )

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
        self.device_site: Site | None = None
        # Whether the op that made it gives at least one axis, though its rank may be unknown.
        self.is_no_scalar = False
        self.is_parameter = False
        self.is_leaf = False
        # Whether it was computed from constants alone, so that a test on it always goes one way.
        self.is_constant = False
        self.meaning: Meaning | None = None
        self.layout: Layout | None = None
        # The step of the graph that it comes from, if it surely is no leaf.
        self.node: Node | None = None
        # Made by a cast such as `half()` of an unknown value, which may also be a module.
        self.is_presumed = False
        # What is known of it unless it was made from an empty list.
        self.if_filled: TensorValue | None = None

    @property
    def facts(self) -> TensorValue:
        return cast(TensorValue, self.slots[FACTS])

    @property
    def device(self) -> Device:
        return cast(Device, self.slots.get(LOCATION, DEVICE))

    @property
    def has_axes(self) -> bool:
        shape = self.facts.shape
        return self.is_no_scalar if shape == ANY_SHAPE else bool(shape)

    @property
    def requires_grad(self) -> Value:
        flag = self.slots.get(REQUIRES_GRAD)
        return flag if type(flag) is bool else UNKNOWN

    @property
    def holds(self) -> Holds | None:
        return None if self.meaning is None else self.meaning.kind

    def set(self, heap: Heap, cell: str, value: Value) -> None:
        """Writes its device or its flag. A missing cell is unknown, on every other path too."""
        if self.slots.setdefault(cell, DEVICE if cell == LOCATION else UNKNOWN) is not value:
            heap.write(self, cell, value)

    def move(self, heap: Heap, device: Device, site: Site | None = None) -> None:
        self.set(heap, LOCATION, device)
        self.device_site = site
        for alias in self.all_aliases():
            alias.set(heap, LOCATION, join_devices(alias.device, device))

    def all_aliases(self) -> list[Tensor]:
        found = dict.fromkeys(self.aliases)
        pending = list(found)
        for each in pending:
            pending += (alias for alias in each.aliases if alias not in found)
            found.update(dict.fromkeys(each.aliases))
        return pending

    def twin(self, heap: Heap) -> Tensor:
        """Another tensor, of which the same is known."""
        twin = Tensor(heap, self.facts, self.dtype_site, self.shape_site)
        twin.is_parameter, twin.is_presumed = self.is_parameter, self.is_presumed
        twin.slots.update(self.slots)
        twin.is_no_scalar = self.is_no_scalar
        twin.if_filled, twin.device_site = self.if_filled, self.device_site
        twin.meaning = self.meaning
        return twin

    def change(self, heap: Heap, facts: TensorValue) -> None:
        """Changes the tensor in place, and so possibly each tensor that it may be."""
        for each in (self, *self.all_aliases()):
            each.layout = None
        if facts == self.facts:
            return
        heap.write(self, FACTS, facts)
        self.if_filled = None
        for alias in self.all_aliases():
            heap.write(alias, FACTS, join_facts(alias.facts, facts))


class Array:
    """A NumPy array or scalar, with its value if it is a known number."""

    __slots__ = ("dtype_site", "facts", "if_filled", "is_reversed")

    def __init__(self, facts: ArrayValue, dtype_site: Site | None = None) -> None:
        self.facts = facts
        self.dtype_site = dtype_site
        self.if_filled: ArrayValue | None = None
        # Whether it is a view that runs backwards along some axis.
        self.is_reversed = False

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
    return worth_telling(facts.dtypes) is not None or facts.rank is not None


def is_quotient(value: Tensor | Array) -> bool:
    """Whether a true division decided its dtype."""
    match value.dtype_site and value.dtype_site.node:
        case ast.BinOp(_, ast.Div()) | ast.Call(ast.Attribute(_, "div" | "true_divide")):
            return not (value.facts.dtypes or INTS) <= INTS
    return False


def as_filled(heap: Heap, value: Tensor | Array) -> Tensor | Array:
    """The tensor or array, once it is known not to be empty."""
    if value.if_filled is None:
        return value
    if isinstance(value, Array):
        return Array(value.if_filled, value.dtype_site)
    filled = value.twin(heap)
    filled.slots[FACTS], filled.if_filled = value.if_filled, None
    return filled
