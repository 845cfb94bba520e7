"""Layers that have no function in `nn.functional`. Their rules go by `layer.*` names."""

from typing import Final

from typedtorch.rules import results
from typedtorch.rules.accepted import ATTENTION_MASK, FLOAT, FLOAT_OR_COMPLEX, INDEX
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching, require_hidden_state
from typedtorch.rules.operands import agree, equal, promoted
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import networks
from typedtorch.rules.values import NONE, UNKNOWN, Items, TensorValue, Value

section("Layers without a function")

_MASKS: Final = "mask " + " ".join(
    f"{sequence}_mask {sequence}_key_padding_mask" for sequence in ("src", "tgt", "memory")
)
_HINTS: Final = "is_causal src_is_causal tgt_is_causal memory_is_causal"
_CELL: Final = "input hx weight input_size hidden_size"
_RECURRENT: Final = f"{_CELL} num_layers batch_first bidirectional proj_size"


def _first_state(call: Arguments) -> list[tuple[str, Value]]:
    """An LSTM's second state meets no weights, and so is promoted."""
    return list(call.operands(("hx",)))[:1]


def _recur(call: Arguments) -> tuple[Value, Value, Value]:
    # Any other input may be a PackedSequence.
    is_plain = isinstance(call["input"], TensorValue)
    operands = [*call.operands(("input",) if is_plain else ()), *_first_state(call)]
    dtypes = agree(call, [*operands, ("weight", call["weight"])])
    output, hidden, cell = (tensor(call, dtypes, shape) for shape in networks.recurrent(call))
    return output if is_plain else UNKNOWN, hidden, cell


@computed("layer.rnn", _RECURRENT)
def _rnn(call: Arguments) -> Value:
    """The output and the last state, in the weights' dtype and the input's rank, 2 or 3."""
    return Items(_recur(call)[:2])


@computed("layer.lstm", _RECURRENT)
def _lstm(call: Arguments) -> Value:
    """The same, with a pair of states."""
    output, hidden, cell = _recur(call)
    return Items((output, Items((hidden, cell))))


define("layer.rnn_cell", _CELL, of=equal("input hx weight"), shape=networks.cell)
define(
    "layer.lstm_cell",
    _CELL,
    of=promoted("input hx"),
    checks=[matching("input weight"), require_hidden_state],
    returns=(results.same,) * 2,
    shape=networks.lstm_cell,
)


@computed(
    "layer.transformer",
    f"src tgt memory weight custom_encoder custom_decoder d_model nhead "
    f"batch_first {_MASKS} {_HINTS}",
)
def _transformer(call: Arguments) -> Value:
    """The sequence's shape, in the one Float dtype of inputs and weights."""
    if call["custom_encoder"] != NONE or call["custom_decoder"] != NONE:
        return UNKNOWN
    sequence = "src" if call["tgt"] == NONE else "tgt"
    FLOAT.require(call, sequence, call[sequence])
    for mask in call.operands(tuple(_MASKS.split())):
        ATTENTION_MASK.require(call, *mask)
    dtypes = agree(call, call.operands(("src", "tgt", "memory", "weight")))
    return tensor(call, dtypes & FLOAT.dtypes, networks.transformed(call))


define(
    "layer.adaptive_softmax",
    "input target weight in_features",
    of=equal("input weight"),
    accepts=FLOAT,
    needs={"target": INDEX},
    returns=(results.same,) * 2,
    shape="input: batch? in_features, target: batch? -> batch?, ",
)
define("layer.cross_map_norm", accepts=FLOAT_OR_COMPLEX, takes_ranks={"input": (4,)})
