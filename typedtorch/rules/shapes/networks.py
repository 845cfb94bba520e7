"""The shapes of linear maps, normalisation, attention and recurrence."""

from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Part, ShapeRule, labelled
from typedtorch.rules.shapes import axes
from typedtorch.rules.shapes.axes import is_open, known, size_at, split_last
from typedtorch.rules.shapes.matching import (
    Operand,
    broadcast,
    from_rank,
    operand,
    operands,
    require_expandable,
    require_multiple,
    require_rank,
    require_size,
)
from typedtorch.rules.shapes.patterns import match, pattern
from typedtorch.rules.sizes import (
    ANY_SHAPE,
    Dim,
    Shape,
    add,
    are_equal,
    multiply,
    of_rank,
    rank_of_shape,
)
from typedtorch.rules.values import NONE, Items, TensorValue


@labelled("`input: * features, weight: out features -> * out`, where a vector has no `out`")
def linear(call: Arguments) -> Shape:
    found, weight = operand(call, "input"), operand(call, "weight")
    require_size(call, found, -1, size_at(weight.shape, -1), "features", weight)
    shape = axes.chain(split_last(found.shape, 1)[0], split_last(weight.shape, 1)[0])
    for bias in operands(call, ("bias",)):
        if call.rank("bias") == 1 and call.rank("weight") == 2:
            require_expandable(call, bias, Operand("the result", shape))
    return shape


_BILINEAR: Final = pattern("weight: out a b, input1: * a, input2: * b -> * out")


@labelled(_BILINEAR.label)
def bilinear(call: Arguments) -> Shape:
    shape = _BILINEAR.apply(call)
    for bias in operands(call, ("bias",)):
        if call.rank("bias") != 1:
            return ANY_SHAPE  # A bias of more axes enlarges the result.
        require_size(call, bias, 0, size_at(shape, -1), source=operand(call, "weight"))
    return shape


def _require_per_channel(call: Arguments, names: str, axis: int | None = 1) -> Shape:
    """The input's shape, given parameters that have one element for each channel."""
    found, shape = operand(call, "input"), call.shape("input")
    for each in operands(call, names.split()):
        if each.shape == (0,):
            continue
        channels = require_size(call, found, axis, axes.numel(each.shape), "channels", each)
        if axes.from_end(shape, axis):
            shape = axes.splice(shape, axis, (channels,))
    return shape


def per_channel_at(axis: int) -> ShapeRule:
    return Part(
        f"same, with the parameters' channels at axis {axis}",
        lambda call: _require_per_channel(call, "weight bias running_mean running_var", axis),
    )


per_channel: Final = per_channel_at(1)


@labelled("same, with channels that `num_groups` divides")
def grouped(call: Arguments) -> Shape:
    shape = per_channel.apply(call)
    require_multiple(call, operand(call, "input"), 1, call.size("num_groups"))
    return shape


def require_slopes(call: Arguments, dtypes: DTypes) -> None:
    """One slope serves all channels."""
    if are_equal(axes.numel(call.shape("weight")), 1) is False:
        _require_per_channel(call, "weight", 1 if len(known(call.shape("input"))) > 1 else None)


@labelled("same, ending in `normalized_shape`")
def normalized(call: Arguments) -> Shape:
    wanted = known(call.sizes("normalized_shape"))
    require_rank(call, "input", from_rank(len(wanted)))
    noun = "features" if len(wanted) == 1 else ""
    found, *parameters = [operand(call, "input"), *operands(call, ("weight", "bias"))]
    sizes = [require_size(call, found, at, wanted[at], noun) for at in range(-len(wanted), 0)]
    for each in parameters:
        for at in range(-len(wanted), 0):
            require_size(call, each, at, wanted[at], noun)
    return (*split_last(found.shape, len(wanted))[0], *sizes)


@labelled("same, with 1 for each normalised axis")
def layer_statistics(call: Arguments) -> Shape:
    count = call.count("normalized_shape")
    if count is None:
        return of_rank(call.rank("input"))
    return (*split_last(call.shape("input"), count)[0], *(1,) * count)


def bags(indices: str, table: str) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        count: Dim = None
        if call.rank(indices) == 2:
            count = size_at(call.shape(indices), 0)
        elif call.rank(indices) == 1 and (has_end := call.flag("include_last_offset")) is not None:
            count = add(size_at(call.shape("offsets"), 0), -has_end)
        return (count, size_at(call.shape(table), -1))

    return Part(f"one row of `{table}` for each bag", apply)


@labelled("`query: ... l e, key: ... s e, value: ... s v -> ... l v`")
def attended(call: Arguments) -> Shape:
    query, key, value = (operand(call, name, 2) for name in ("query", "key", "value"))
    require_size(call, key, -1, size_at(query.shape, -1), source=query)
    if call.flag("enable_gqa") is False:
        batch = broadcast(call, [query, key, value])
    else:
        # Each head of `key` and `value` may serve several of `query`.
        others = (each._replace(trailing=3) for each in (query, key, value))
        heads = size_at(query.shape, -3)
        is_plain = all(len(known(each.shape)) > 2 for each in (query, key, value)) and heads != 1
        batch = (*broadcast(call, list(others)), heads) if is_plain else ANY_SHAPE
    scores = (*batch, size_at(query.shape, -2), size_at(key.shape, -2))
    for mask in operands(call, ("attn_mask",)):
        broadcast(call, [Operand("the attention matrix", scores), mask])
    return (*scores[:-1], size_at(value.shape, -1))


def _time_axis(call: Arguments, rank: int | None) -> int | None:
    """Counted from the end, where batched and unbatched sequences may agree."""
    is_first = call.flag("batch_first")
    return -2 if rank == 2 or is_first else -3 if rank == 3 and is_first is False else None


def _read_sequence(call: Arguments, name: str, width: Dim) -> tuple[Shape, Dim, Dim]:
    """The batch axis if there is one, the length, and the features."""
    require_rank(call, name, (2, 3))
    found, rank = operand(call, name), call.rank(name)
    features, time = require_size(call, found, -1, width, "features"), _time_axis(call, rank)
    size = None if time is None else size_at(found.shape, -5 - time)
    return ANY_SHAPE if rank is None else (size,) * (rank - 2), size_at(found.shape, time), features


def _require_same_batch(call: Arguments, first: str, second: str) -> None:
    if rank := call.rank(first):
        require_rank(call, second, (rank,))
    if rank == 3 and (time := _time_axis(call, rank)):
        source = operand(call, first)
        size = size_at(source.shape, -5 - time)
        require_size(call, operand(call, second), -5 - time, size, source=source)


def _require_mask(call: Arguments, name: str, shape: Shape) -> None:
    for mask in operands(call, (name,)):
        for axis in range(-min(len(known(shape)), len(known(mask.shape))), 0):
            require_size(call, mask, axis, size_at(shape, axis))


def _require_masks(
    call: Arguments, names: tuple[str, str], batch: Shape, rows: Dim, keys: Dim
) -> None:
    heads = call.size("num_heads") or call.size("nhead")
    _require_mask(call, names[0], (multiply(axes.numel(batch), heads), rows, keys))
    _require_mask(call, names[1], (*batch, keys))
    if not is_open(batch):
        require_rank(call, names[1], (len(batch) + 1,))


def multi_head_attention(call: Arguments) -> tuple[Shape, Shape]:
    """The shapes of the output and of the attention weights."""
    width = call.size("embed_dim_to_check")
    batch, length, width = _read_sequence(call, "query", width)
    is_separate = call.flag("use_separate_proj_weight") is not False
    _, keys, _ = _read_sequence(call, "key", call.size("kdim", None if is_separate else width))
    _read_sequence(call, "value", call.size("vdim", None if is_separate else width))
    _require_same_batch(call, "key", "value")
    if call["static_k"] != NONE or call["static_v"] != NONE:
        keys = None
    else:
        _require_same_batch(call, "query", "key")
        time = _time_axis(call, call.rank("value"))
        require_size(call, operand(call, "value"), time, keys, source=operand(call, "key"))
        is_hint = call.flag("is_causal") is not False
        masks = ("" if is_hint else "attn_mask", "key_padding_mask")
        _require_masks(call, masks, batch, length, keys)
    for is_added in (call.is_given("bias_k"), call.flag("add_zero_attn")):
        keys = None if is_added is None else add(keys, int(is_added))
    heads = {True: (), False: (call.size("num_heads"),), None: ANY_SHAPE}
    weights = axes.chain(batch, heads[call.flag("average_attn_weights", default=True)])
    return (*call.shape("query")[:-1], width), (*weights, length, keys)


def transformed(call: Arguments) -> Shape:
    """The shape of `tgt`, or without one that of `src`."""
    sequences = [name for name in ("src", "memory", "tgt") if call[name] != NONE]
    if not sequences:
        return ANY_SHAPE
    if call["d_model"] == NONE:
        return call.shape(sequences[-1])  # A stack may hold layers of any class.
    read = {name: _read_sequence(call, name, call.size("d_model")) for name in sequences}
    if len(sequences) == 2:
        _require_same_batch(call, *sequences)
    for name, (batch, length, _) in read.items():
        rows = read[sequences[-1]][1] if name == "memory" else length
        is_hint = any(call.flag(flag) is not False for flag in ("is_causal", f"{name}_is_causal"))
        masks = ("" if is_hint else f"{name}_mask", f"{name}_key_padding_mask")
        _require_masks(call, masks, batch, rows, length)
    return (*call.shape(sequences[-1])[:-1], read[sequences[-1]][2])


def recurrent(call: Arguments) -> tuple[Shape, Shape, Shape]:
    """The shapes of the output, the hidden state and the cell state."""
    is_plain = isinstance(call["input"], TensorValue)
    batch = _read_sequence(call, "input", call.size("input_size"))[0] if is_plain else ANY_SHAPE
    both_ways, projected = call.flag("bidirectional"), call.size("proj_size", 0)
    directions = None if both_ways is None else 1 + both_ways
    hidden = call.size("hidden_size")
    widths = (
        hidden if projected == 0 else projected if isinstance(projected, int) else None,
        hidden,
    )
    front = axes.chain((multiply(call.size("num_layers"), directions),), batch)
    states = [(*front, width) for width in widths]
    if rank := call.rank("input"):
        require_rank(call, "hx", (rank,))
    for found, state in zip(operands(call, ("hx",)), states, strict=False):
        for axis in (
            range(-len(known(state)), 0) if isinstance(call["hx"], Items | TensorValue) else ()
        ):
            require_size(call, found, axis, size_at(state, axis))
    output = (*split_last(call.shape("input"), 1)[0], multiply(widths[0], directions))
    return output, states[0], states[1]


@labelled("`input: batch? input_size, hx: batch? hidden_size -> batch? hidden_size`")
def cell(call: Arguments) -> Shape:
    batch = match(call, "input: batch? input_size")[1]
    require_rank(call, "hx", (2,) if call.rank("input") == 2 else (1, 2))
    for state in operands(call, ("hx",)):
        require_size(call, state, -1, call.size("hidden_size"), "features")
        if len(state.shape) == len(call.shape("input")) == 2 and not is_open(batch):
            require_size(call, state, -2, size_at(batch, 0), source=operand(call, "input"))
    return (*batch, call.size("hidden_size"))


@labelled(cell.label)
def lstm_cell(call: Arguments) -> Shape:
    """Beside an unbatched input, the second state may be a matrix, and is then broadcast."""
    states, width = operands(call, ("hx",)), call.size("hidden_size")
    if not states or call.rank("input") == 2 or rank_of_shape(states[-1].shape) == 1:
        return cell.apply(call)
    match(call, "input: batch? input_size")
    return (..., None if width == 1 else width)
