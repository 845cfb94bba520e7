"""How tensors and arrays lie in memory, and the calls that refuse some layouts."""

from itertools import pairwise
from typing import Final, cast

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.pytorch.applications import Application, leaves_of
from typedtorch.analysis.models.registry import names_in, words
from typedtorch.analysis.values.atoms import DType, Value
from typedtorch.analysis.values.tensors import Array, Layout, Tensor
from typedtorch.rules.sizes import Dim, are_equal, exceeds, name_shape, product

_IN_ORDER: Final = Layout()
# Their results lie in order, however their operands lie.
_ORDERING: Final = words(
    """zeros ones full empty rand randn randint arange linspace eye contiguous linear matmul mm bmm
    embedding softmax log_softmax layer_norm"""
)
_RESHAPING: Final = words("view view_as reshape flatten unflatten squeeze unsqueeze")
_COPYING: Final = words("to cpu cuda float double half long int bool type_as clone detach dropout")
_ACTIVATIONS: Final = words("relu leaky_relu gelu silu elu")
# These are pointwise, but are computed as a sum along a further axis.
_SUMMING: Final = words("mvlgamma multigammaln")
_BINARY: Final = words("add sub mul div true_divide eq ne lt le gt ge")
# Their results lie in order if all their operands do.
_KEEPING_ORDER: Final = words("batch_norm conv1d conv2d conv3d max_pool2d avg_pool2d cat stack")
_SWAPPED: Final = {"t": (0, -1), "mT": (-2, -1)}
_FLIPPING: Final = frozenset(names_in("numpy", "flip fliplr flipud"))
_REARRANGING: Final = frozenset(names_in("numpy ndarray", "transpose T swapaxes expand_dims"))


def follow(frame: Frame, applied: Application) -> None:
    first = applied.arguments.get(0, "input")
    if not applied.results or applied.is_in_place:
        return
    if applied.name in ("view", "view_as") and type(first) is Tensor:
        _check_view(frame, applied, first)
    is_chosen = {"memory_format", "out"} & applied.arguments.keywords.keys()
    if not (is_chosen or frame.run.ambience.uses_channels_last):
        for result in applied.results:
            result.layout = _layout_of(applied, first, result)


def _layout_of(applied: Application, first: Value, result: Tensor) -> Layout | None:
    name, arguments = applied.name, applied.arguments
    if name == "topk":
        count = arguments.get(1, "k")
        return Layout(is_ranking=type(count) is int and count > 1)
    if name in _ORDERING:
        return _IN_ORDER
    if name in _KEEPING_ORDER:
        operands = leaves_of(first)
        is_kept = all(getattr(each, "layout", None) == _IN_ORDER for each in operands)
        return _IN_ORDER if is_kept else None
    if type(first) is not Tensor or (layout := first.layout) is None:
        return None
    if name in _RESHAPING:
        return None if layout.places else _IN_ORDER
    if name == "__getitem__":
        return _sliced(first, layout, arguments.get(1), result)
    if (axes := _permutation(name, arguments, first.facts.rank)) is not None:
        places = tuple(layout.places[axis] if layout.places else axis for axis in axes)
        cut = frozenset(at for at, axis in enumerate(axes) if axis in layout.cut)
        return layout._replace(places=() if list(places) == sorted(places) else places, cut=cut)
    is_alone = len(applied.tensors) == 1 and not applied.has_unknown
    is_pointwise = (applied.section == "Pointwise" or name in _ACTIVATIONS) and is_alone
    is_pointwise &= name not in _SUMMING
    is_leading = name in _BINARY and (is_alone or not applied.is_reflected)
    if (is_pointwise or is_leading or name in _COPYING) and _is_as_large(first, result):
        return layout._replace(cut=frozenset())
    return None


def _is_as_large(operand: Tensor, result: Tensor) -> bool:
    """Along an axis that is broadcast, another operand decides the layout."""
    if operand.facts.shape == result.facts.shape:
        return True
    is_ranking = operand.layout is not None and operand.layout.is_ranking
    return is_ranking and operand.facts.rank == result.facts.rank and 1 not in operand.facts.shape


def _permutation(name: str, arguments: Arguments, rank: int | None) -> list[int] | None:
    """The operand's axis behind each axis of the result."""
    if not rank or arguments.is_open or arguments.keywords:
        return None
    given = _SWAPPED.get(name) or leaves_of(arguments.positional[1:])
    named = [each % rank for each in given if type(each) is int]
    axes = list(range(rank))
    if name in ("transpose", "swapaxes", *_SWAPPED) and len(named) == 2:
        axes[named[0]], axes[named[1]] = named[1], named[0]
        return axes
    return (
        axes[::-1]
        if name == "T"
        else named
        if name == "permute" and sorted(named) == axes
        else None
    )


def _sliced(whole: Tensor, layout: Layout, index: Value, part: Tensor) -> Layout | None:
    entries = index if type(index) is tuple else (index,)
    if whole.facts.rank is None or whole.facts.rank != part.facts.rank:
        return None
    if not all(each is ... or (type(each) is slice and each.step is None) for each in entries):
        return None
    pairs = enumerate(zip(_sizes(whole), _sizes(part), strict=True))
    return layout._replace(cut=layout.cut | {at for at, pair in pairs if exceeds(*pair)})


def _sizes(tensor: Tensor) -> tuple[Dim, ...]:
    return cast(tuple[Dim, ...], tensor.facts.shape)


def _check_view(frame: Frame, applied: Application, tensor: Tensor) -> None:
    layout, result = tensor.layout, applied.results[0]
    if layout is None or None in (tensor.facts.rank, result.facts.rank):
        return
    sizes, wanted = _sizes(tensor), _sizes(result)
    if DType in map(type, applied.arguments) or 0 in sizes:
        return
    for outer, inner in _unmergeable(layout, sizes):
        if not any(_may_split(sizes, at, wanted) for at in range(outer + 1, inner + 1)):
            cause = "a slice" if inner in layout.cut else "a transposition"
            message = (
                f"{applied.title} cannot merge axes {outer} and {inner} of shape "
                f"{name_shape(sizes)}, since {cause} left them apart in memory; use `.reshape()`"
            )
            reporting.report(frame, "torch-size", message, [tensor])
            return


def _unmergeable(layout: Layout, sizes: tuple[Dim, ...]) -> list[tuple[int, int]]:
    """The neighbours among the axes of several elements whose strides do not follow on."""
    places = layout.places or range(len(sizes))
    long = [
        axis
        for axis, size in enumerate(sizes)
        if exceeds(size, 1) or (layout.is_ranking and type(size) is not int)
    ]
    return [
        (outer, inner)
        for outer, inner in pairwise(long)
        if places[outer] > places[inner]
        or inner in layout.cut
        or any(places[outer] < places[other] < places[inner] for other in long)
    ]


def _may_split(sizes: tuple[Dim, ...], axis: int, wanted: tuple[Dim, ...]) -> bool:
    """Whether one of the `wanted` axes may begin where `axis` does."""
    return any(
        are_equal(product(sizes[axis:]), product(wanted[at:])) is not False
        and are_equal(product(sizes[:axis]), product(wanted[:at])) is not False
        for at in range(1, len(wanted))
    )


def follow_array(name: str, arguments: Arguments, result: Array) -> None:
    """The array that is reversed is taken to have run forwards."""
    source, index = arguments.get(0), arguments.get(1)
    was_reversed = type(source) is Array and source.is_reversed
    if name == "ndarray.__getitem__":
        entries = index if type(index) is tuple else (index,)
        if all(each is None or each is ... or type(each) is slice for each in entries):
            steps = {each.step for each in entries if type(each) is slice} - {None}
            result.is_reversed = steps == (set() if was_reversed else {-1})
    elif name in _FLIPPING:
        result.is_reversed = type(source) is Array and not was_reversed
    elif name in _REARRANGING:
        result.is_reversed = was_reversed


def check_strides(frame: Frame, title: str, data: Value) -> None:
    if type(data) is Array and data.is_reversed:
        message = f"{title} refuses an array that is reversed, as by `[::-1]`; call `.copy()` first"
        reporting.report(frame, "torch-size", message)
