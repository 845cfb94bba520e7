"""The shapes of losses before they are reduced."""

from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.shapes import axes
from typedtorch.rules.shapes.axes import is_open, known, size_at, splice
from typedtorch.rules.shapes.matching import (
    Operand,
    broadcast,
    equal,
    operand,
    operands,
    require_at_least,
    require_expandable,
    require_rank,
    require_size,
)
from typedtorch.rules.sizes import ANY_SHAPE, Shape
from typedtorch.rules.values import NONE, TensorValue


def require_class_ranks(call: Arguments) -> None:
    rank, target = call.rank("input"), call.rank("target")
    if rank == 0:
        raise wrong_rank(f"{call.op} needs `input` of rank 1 or more, but it has rank 0")
    # One sample's class may also come as a vector of one.
    if rank and target is not None and target != rank - 1 and (rank, target) != (1, 1):
        repair = "use `.squeeze(1)` or `.argmax(1)`" if target >= rank else "use `.unsqueeze()`"
        if target == 1:
            repair = "flatten the logits to one row for each target, with `.flatten(0, -2)`"
        raise wrong_rank(
            f"{call.op} needs class indices of rank {rank - 1} for `input` of rank {rank}, but "
            f"`target` has rank {target}; {repair}"
        )


def _less_classes(call: Arguments, shape: Shape) -> Shape:
    axis = 0 if call.rank("input") == 1 else 1
    for weight in operands(call, ("weight",)):
        classes = axes.numel(weight.shape)
        require_size(call, operand(call, "input"), axis, classes, "classes", weight)
    return splice(shape, axis, ())


@labelled("`input` less its classes, which are at axis 1")
def by_class_index(call: Arguments) -> Shape:
    found, target = operand(call, "input"), operand(call, "target")
    shape = _less_classes(call, found.shape)
    if is_open(found.shape):
        # A vector of one class may be the target of a lone sample, whose loss is 0-dim.
        is_lone = len(known(target.shape)) < 2 and len(known(found.shape)) < 2
        return ANY_SHAPE if is_lone else target.shape
    if len(found.shape) == 1:
        if known(target.shape):
            require_size(call, target, -1, 1, source=found)
        return ()
    sizes = enumerate(known(shape), start=-len(shape))
    return tuple(require_size(call, target, axis, size, source=found) for axis, size in sizes)


@labelled(by_class_index.label)
def by_class(call: Arguments) -> Shape:
    """The target holds class indices, or probabilities in the input's shape."""
    target = call["target"]
    held = target.dtypes if isinstance(target, TensorValue) else None
    ranks = {call.rank("input"), call.rank("target")}
    if (held and held.isdisjoint(FLOATS)) or (len(ranks) == 2 and None not in ranks):
        return by_class_index.apply(call)
    is_soft = (held and held <= FLOATS) or (len(ranks) == 1 and ranks.isdisjoint((None, 1)))
    found = [operand(call, "input"), operand(call, "target")]
    return _less_classes(call, equal(call, found) if is_soft else call.shape("input"))


@labelled("one for each sample")
def per_sample(call: Arguments) -> Shape:
    """Classes are last. A lone sample's loss has the shape of its class index."""
    found, target = operand(call, "input"), operand(call, "target")
    if call.rank("input") == 2:
        return (require_size(call, target, -1, size_at(found.shape, 0), source=found),)
    return ANY_SHAPE


@labelled("broadcast, less the last axis")
def over_last_axis(call: Arguments) -> Shape:
    names = ("anchor", "positive", "negative")
    return splice(broadcast(call, operands(call, names)), -1, ())


@labelled("broadcast, less the last axis of `input`")
def over_labels(call: Arguments) -> Shape:
    shape = broadcast(call, operands(call, ("input", "target", "weight")))
    rank = call.rank("input")
    return splice(shape, None if rank is None else rank - 1, ())


def require_variances(call: Arguments, dtypes: DTypes) -> None:
    """`var` broadcasts to the input, or lacks its last axis."""
    if call.rank("input") is not None and call.rank("input") == call.rank("var"):
        require_expandable(call, operand(call, "var"), operand(call, "input"))


@labelled("equal, less the last axis")
def by_label_list(call: Arguments) -> Shape:
    if call.rank("input") == 2:
        return equal(call, [operand(call, "input"), operand(call, "target")])[:1]
    if call.rank("input") == call.rank("target") == 1:
        equal(call, [operand(call, "input"), operand(call, "target")])
    return splice(call.shape("input"), -1, ())


def require_projectable(call: Arguments, dtypes: DTypes) -> None:
    """For a loss that computes its own logits from `input` and `linear_weight`."""
    found, weight = operand(call, "input"), operand(call, "linear_weight")
    features = call.size("in_features", size_at(weight.shape, -1))
    require_size(
        call, found, -1, features, "features", weight if call["in_features"] == NONE else None
    )
    # With `options`, the targets are read in chunks, and may outnumber the rows.
    if call.rank("input") == 2 and call.rank("target") and call["options"] == NONE:
        require_size(call, operand(call, "target"), 0, size_at(found.shape, 0), source=found)
        # Between its classes and its features, the weight has the target's last axes.
        for axis in range(2 - (call.rank("linear_weight") or 2), 0):
            size = size_at(weight.shape, axis - 1)
            require_size(call, operand(call, "target"), axis, size, source=weight)


def require_pairs(call: Arguments, dtypes: DTypes) -> None:
    """Each pair of vectors has one label."""
    if (labels := call.rank("target")) is not None:
        require_rank(call, "input1", (labels + 1,))
        require_rank(call, "input2", (labels + 1,))


@labelled("one for each pair")
def by_pair(call: Arguments) -> Shape:
    pairs = splice(broadcast(call, operands(call, ("input1", "input2"))), -1, ())
    return broadcast(call, [Operand("the similarity", pairs), operand(call, "target")])


@labelled("one for each sequence")
def by_sequence(call: Arguments) -> Shape:
    found = operand(call, "log_probs")
    for length in known(call.sizes("input_lengths")):
        require_at_least(call, found, 0, length, "for `input_lengths`")
    for length in known(call.sizes("target_lengths")) if call.rank("targets") == 2 else ():
        require_at_least(call, operand(call, "targets"), 1, length, "for `target_lengths`")
    if call.rank("log_probs") != 3:
        return () if call.rank("log_probs") == 2 else ANY_SHAPE
    for name in ("input_lengths", "target_lengths", "targets"):
        if call.rank(name) == (2 if name == "targets" else 1):
            require_size(call, operand(call, name), 0, size_at(found.shape, 1), source=found)
    return (size_at(found.shape, 1),)
