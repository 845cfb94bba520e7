"""Layers that have no function in `nn.functional`. Their rules go by `layer.*` names."""

from typing import Final

from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import ATTENTION_MASK, FLOAT, FLOAT_OR_COMPLEX, INDEX
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching, require_hidden_state
from typedtorch.rules.operands import agree, equal, promoted
from typedtorch.rules.rule import computed, define, require_rank, section, tensor
from typedtorch.rules.values import NONE, UNKNOWN, Items, TensorValue, Value

section("Layers without a function")

_MASKS: Final = "mask " + " ".join(
    f"{sequence}_mask {sequence}_key_padding_mask" for sequence in ("src", "tgt", "memory")
)
_CELL_RANKS: Final = {"input": (1, 2)}


def _first_state(call: Arguments) -> list[tuple[str, Value]]:
    """An LSTM's second state meets no weights, and so is promoted."""
    return list(call.operands(("hx",)))[:1]


@computed("layer.rnn", "input hx weight")
def _rnn(call: Arguments) -> Items:
    """The output and the last state, in the weights' dtype and the input's rank, 2 or 3."""
    # Any other input may be a PackedSequence.
    is_plain = isinstance(call["input"], TensorValue)
    operands = [*call.operands(("input",) if is_plain else ()), *_first_state(call)]
    dtypes = agree(call, [*operands, ("weight", call["weight"])])
    if is_plain:
        require_rank(call, "input", (2, 3))
        if rank := call.rank("input"):
            require_rank(call, "hx", (rank,))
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
    of=promoted("input hx"),
    checks=[matching("input weight"), require_hidden_state],
    takes_ranks=_CELL_RANKS,
    returns=(results.same,) * 2,
    rank=ranks.broadcast("input hx"),
)


@computed("layer.transformer", f"src tgt memory weight custom_encoder custom_decoder {_MASKS}")
def _transformer(call: Arguments) -> Value:
    """The sequence's rank, in the one Float dtype of inputs and weights."""
    if call["custom_encoder"] != NONE or call["custom_decoder"] != NONE:
        return UNKNOWN
    sequence = "src" if call["tgt"] == NONE else "tgt"
    FLOAT.require(call, sequence, call[sequence])
    for mask in call.operands(tuple(_MASKS.split())):
        ATTENTION_MASK.require(call, *mask)
    dtypes = agree(call, call.operands(("src", "tgt", "memory", "weight")))
    return tensor(call, dtypes & FLOAT.dtypes, call.rank(sequence))


define(
    "layer.adaptive_softmax",
    "input target weight",
    of=equal("input weight"),
    accepts=FLOAT,
    needs={"target": INDEX},
    returns=(results.same,) * 2,
    rank=(ranks.like("input", -1), ranks.scalar),
)
define("layer.cross_map_norm", accepts=FLOAT_OR_COMPLEX, takes_ranks={"input": (4,)})
