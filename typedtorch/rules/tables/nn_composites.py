"""Layers that have no function in `nn.functional`. Their rules go by `layer.*` names."""

from typing import Final

from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import FLOAT
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.operands import agree, equal
from typedtorch.rules.rule import computed, define, require_rank, section, tensor
from typedtorch.rules.values import NONE, UNKNOWN, Items, TensorValue, Value

section("Layers without a function")

_CELL_RANKS: Final = {"input": (1, 2)}


@computed("layer.rnn", "input hx weight")
def _rnn(call: Arguments) -> Items:
    """The output and the last state, in the weights' dtype and the input's rank, 2 or 3."""
    # Any other input may be a PackedSequence.
    is_plain = isinstance(call["input"], TensorValue)
    dtypes = agree(call, call.operands(("input", "weight") if is_plain else ("weight",)))
    if is_plain:
        require_rank(call, "input", (2, 3))
    state = tensor(call, dtypes, call.rank("input"))
    return Items((state if is_plain else UNKNOWN, state))


@computed("layer.lstm", "input hx weight")
def _lstm(call: Arguments) -> Value:
    """The same, with a pair of states."""
    output, state = _rnn(call).items
    return Items((output, Items((state, state))))


define("layer.rnn_cell", "input hx weight", of=equal("input hx weight"), takes_ranks=_CELL_RANKS)
define(
    "layer.lstm_cell",
    "input hx weight",
    of=equal("input weight"),
    takes_ranks=_CELL_RANKS,
    returns=(results.same,) * 2,
)


@computed("layer.transformer", "src tgt memory weight custom_encoder custom_decoder")
def _transformer(call: Arguments) -> Value:
    """The sequence's rank, in the one Float dtype of inputs and weights."""
    if call["custom_encoder"] != NONE or call["custom_decoder"] != NONE:
        return UNKNOWN
    sequence = "src" if call["tgt"] == NONE else "tgt"
    FLOAT.require(call, sequence, call[sequence])
    dtypes = agree(call, call.operands(("src", "tgt", "memory", "weight")))
    return tensor(call, dtypes & FLOAT.dtypes, call.rank(sequence))


define(
    "layer.adaptive_softmax",
    "input weight",
    of=equal("input weight"),
    accepts=FLOAT,
    returns=(results.same,) * 2,
    rank=(ranks.like("input", -1), ranks.scalar),
)
