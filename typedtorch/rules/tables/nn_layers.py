"""`nn.functional`: activations, dropout, linear maps, convolutions, normalisation, attention."""

from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    ANY,
    ATTENTION_MASK,
    BOOL_OR_INT,
    FLOAT,
    FLOAT_OR_COMPLEX,
    FLOAT_OR_INT64,
    INDEX,
    INT_OR_FLOAT,
    LONG_INDEX,
    NOT_BOOL,
    Accepted,
)
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.checks import fills, matching, require_hidden_state
from typedtorch.rules.conditions import no
from typedtorch.rules.operands import agree, equal, mismatch, only, promoted
from typedtorch.rules.parts import Check, Operands, Part, labelled
from typedtorch.rules.promotion import HALVES
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import axes, networks, windows
from typedtorch.rules.shapes.matching import from_rank, operand, require_multiple
from typedtorch.rules.shapes.patterns import pattern
from typedtorch.rules.sizes import BY_DATA, Dim, Shape, floor_divide
from typedtorch.rules.values import UNKNOWN, Items, TensorValue, Text, Value

section("Activations and dropout")

define("relu F.relu F.relu6 F.hardtanh", "input ...", accepts=INT_OR_FLOAT)
define(
    "torch.threshold F.threshold",
    "input threshold value ...",
    accepts=INT_OR_FLOAT,
    checks=[fills("value")],
)
define(
    "torch.celu torch.selu F.celu F.selu F.elu F.gelu F.leaky_relu F.hardsigmoid F.hardswish",
    "input ...",
    accepts=FLOAT.or_quantized(),
)
define(
    "hardshrink torch.rrelu F.rrelu F.hardshrink F.softshrink F.mish F.softplus F.logsigmoid "
    "F.gumbel_softmax",
    "input ...",
    accepts=FLOAT,
)
define("F.silu", "input inplace", accepts=FLOAT_OR_COMPLEX)


def _halve(call: Arguments, dim: int | None, size: Dim) -> Dim:
    require_multiple(call, operand(call, "input"), dim, 2)
    return floor_divide(size, 2)


define(
    "F.glu",
    "input dim=-1",
    accepts=FLOAT,
    takes_ranks={"input": from_rank(1)},
    shape=shapes.resized("half the size", _halve),
)
define("F.softsign", returns=results.floated)
define("F.tanhshrink", accepts=NOT_BOOL, returns=results.floated)
define(
    "prelu F.prelu",
    "input weight",
    of=equal("input weight"),
    accepts=FLOAT,
    checks=[networks.require_slopes],
)
define("F.normalize", "input p dim eps out", accepts=FLOAT_OR_COMPLEX)


def _active_dropout(flag: str, default: bool) -> Check:
    """Dropout that is switched off returns its input, whatever the dtype."""

    def check(call: Arguments, dtypes: DTypes) -> None:
        if call.flag(flag, default) and call.number("p", 0.5) not in (None, 0, 1):
            FLOAT_OR_COMPLEX.require(call, "input", call["input"])

    return check


for _names, _ranks in (
    ("F.dropout F.dropout2d F.dropout3d", {}),
    ("F.dropout1d", {"input": (2, 3)}),
):
    define(
        _names,
        "input p training inplace",
        takes_ranks=_ranks,
        checks=[_active_dropout("training", default=True)],
    )
define(
    "F.alpha_dropout F.feature_alpha_dropout",
    "input p training inplace",
    checks=[_active_dropout("training", default=False)],
)
define(
    "torch.dropout torch.feature_dropout torch.alpha_dropout torch.feature_alpha_dropout",
    "input p train",
    checks=[_active_dropout("train", default=False)],
)
define("torch.native_dropout", "input p train", returns=(results.same, results.boolean))

section("Linear maps, convolutions and embeddings")


def _require_fused_bias(call: Arguments, dtypes: DTypes) -> None:
    """For a batch of matrices, the bias may be added afterwards, and so cast."""
    if call.rank("input") in (1, 2) and call.rank("weight") == 2 and call.rank("bias"):
        matching("input bias")(call, dtypes)


define(
    "F.linear",
    "input weight bias",
    of=equal("input weight"),
    accepts=NOT_BOOL,
    takes_ranks={"input": from_rank(1), "weight": (1, 2)},
    checks=[_require_fused_bias],
    shape=networks.linear,
)
define(
    "torch.bilinear F.bilinear",
    "input1 input2 weight bias",
    of=equal("input1 input2 weight bias"),
    accepts=NOT_BOOL,
    shape=networks.bilinear,
)


def _require_convolution_bias(call: Arguments, dtypes: DTypes) -> None:
    """With a padding such as "same", some kernels cast the bias."""
    if call["padding"] != UNKNOWN and not isinstance(call["padding"], Text):
        matching("input weight bias")(call, dtypes)


_TRANSPOSABLE: Final = FLOAT_OR_COMPLEX.plus("Float, Complex or Int64", "int64")
for _dims in (1, 2, 3):
    _RANKS = {"input": (_dims + 1, _dims + 2)}
    define(
        f"torch.conv{_dims}d F.conv{_dims}d",
        "input weight bias stride padding dilation groups",
        of=equal("input weight"),
        checks=[_require_convolution_bias],
        accepts=NOT_BOOL,
        takes_ranks=_RANKS,
        shape=windows.convolved(_dims, is_transposed=False),
    )
    # Only the layer passes an `output_size`.
    define(
        f"torch.conv_transpose{_dims}d F.conv_transpose{_dims}d",
        "input weight bias stride padding output_padding groups dilation * output_size",
        of=equal("input weight"),
        accepts=_TRANSPOSABLE,
        takes_ranks=_RANKS,
        shape=windows.convolved(_dims, is_transposed=True),
    )
for _names, _parameters, _shape in (
    (
        "torch.convolution",
        "stride padding dilation transposed output_padding groups",
        windows.convolved_either_way,
    ),
    (
        "torch.conv_tbc F.conv_tbc",
        "pad=0",
        pattern("weight: k channels out, input: t b channels, bias: out -> t+2*pad-k+1 b out"),
    ),
):
    define(
        _names,
        f"input weight bias {_parameters}",
        of=equal("input weight"),
        accepts=NOT_BOOL,
        shape=_shape,
    )
define(
    "F.embedding",
    "input weight ...",
    of=only("weight"),
    needs={"input": INDEX},
    shape="weight: _ d, input: * -> * d",
)
define(
    "torch.embedding",
    "weight indices ...",
    needs={"indices": INDEX},
    shape="weight: _ d, indices: * -> * d",
)


@labelled("Int64 `weight`, the old order of arguments")
def _swaps_arguments(call: Arguments) -> bool | None:
    weight, indices = call.dtypes("weight"), call.dtypes("input")
    if "int64" not in weight or indices.isdisjoint(FLOAT.dtypes):
        return False
    return None if len(weight) > 1 or not indices <= FLOAT.dtypes else True


for _when, _table, _indices in (
    (no(_swaps_arguments), "weight", "input"),
    (_swaps_arguments, "input", "weight"),
):
    define(
        "F.embedding_bag",
        "input weight offsets max_norm norm_type scale_grad_by_freq mode sparse "
        "per_sample_weights include_last_offset ...",
        when=_when,
        of=equal(f"{_table} per_sample_weights"),
        accepts=FLOAT,
        needs={_indices: BOOL_OR_INT, "offsets": BOOL_OR_INT},
        takes_ranks={_indices: (1, 2)},
        checks=[shapes.holds(shapes.equal(f"{_indices} per_sample_weights"))],
        shape=networks.bags(_indices, _table),
    )
define(
    "torch.embedding_bag",
    "weight indices offsets scale_grad_by_freq mode sparse per_sample_weights "
    "include_last_offset ...",
    accepts=FLOAT,
    needs={"indices": BOOL_OR_INT, "offsets": BOOL_OR_INT},
    returns=(results.same, *(results.fixed("int64", "int32"),) * 3),
    shape=(networks.bags("indices", "weight"), *(shapes.unknown,) * 3),
)
define(
    "torch.embedding_renorm_",
    "input indices ...",
    accepts=FLOAT_OR_COMPLEX,
    needs={"indices": INDEX},
)


def _classes_last(call: Arguments) -> Shape:
    """With -1, the largest index decides."""
    classes = call.size("num_classes", -1)
    return (*call.shape("input"), BY_DATA if classes == -1 else classes)


define(
    "F.one_hot",
    "input num_classes",
    accepts=LONG_INDEX,
    returns=results.int64,
    shape=Part("same, with `num_classes` last", _classes_last),
)

section("Normalisation")


def _with_parameters(names: str) -> Operands:
    """Parameters have the input's dtype, or are float32 beside a half-precision input."""
    listed = tuple(names.split())

    def apply(call: Arguments) -> DTypes:
        dtypes = call.dtypes("input")
        allowed = dtypes | {"float32"} if dtypes & HALVES else dtypes
        for name, value in call.operands(listed):
            if isinstance(value, TensorValue) and value.dtypes and allowed.isdisjoint(value.dtypes):
                FLOAT.require(call, "input", call["input"])
                raise mismatch(call, ("input", call["input"]), (name, value))
        return dtypes

    return Part("`input`, with parameters alike or Float32 beside a half", apply)


_AFFINE: Final = _with_parameters("weight bias")
_TRACKED: Final = _with_parameters("weight bias running_mean running_var")
_HAS_CHANNELS: Final = {"input": from_rank(2)}
_WITH_STATISTICS: Final = (results.same, results.statistics, results.statistics)

define(
    "torch.layer_norm F.layer_norm",
    "input normalized_shape weight bias ...",
    of=_AFFINE,
    accepts=FLOAT,
    takes_ranks={"input": from_rank(1)},
    shape=networks.normalized,
)
define(
    "torch.group_norm F.group_norm",
    "input num_groups weight bias ...",
    of=_AFFINE,
    accepts=FLOAT,
    takes_ranks=_HAS_CHANNELS,
    shape=networks.grouped,
)
for _namespace, _parameters in (
    ("F", "input running_mean running_var weight bias ..."),
    ("torch", "input weight bias running_mean running_var ..."),
):
    # On CUDA, the running statistics may have any float width.
    for _name, _statistics in (("batch_norm", FLOAT), ("instance_norm", ANY)):
        define(
            f"{_namespace}.{_name}",
            _parameters,
            of=_AFFINE,
            accepts=FLOAT,
            needs=dict.fromkeys(("running_mean", "running_var"), _statistics),
            takes_ranks=_HAS_CHANNELS,
            shape=networks.per_channel,
        )
for _dims in (1, 2, 3):
    define(
        f"layer.instance_norm{_dims}d",
        "input weight bias running_mean",
        of=_AFFINE,
        accepts=FLOAT,
        takes_ranks={"input": (_dims + 1, _dims + 2)},
        shape=networks.per_channel_at(-_dims - 1),
    )
define(
    "torch.rms_norm F.rms_norm",
    "input normalized_shape weight eps",
    accepts=FLOAT_OR_COMPLEX,
    shape=networks.normalized,
)
define(
    "F.local_response_norm",
    "input ...",
    accepts=FLOAT_OR_INT64,
    takes_ranks={"input": from_rank(3)},
    returns=results.floated,
)
# Outside training, `native_batch_norm` may save no statistics.
for _name, _parameters, _shape in (
    ("layer", "normalized_shape weight bias", networks.layer_statistics),
    ("group", "weight bias N C HxW group", pattern("-> N group")),
    ("batch", "weight bias running_mean running_var", shapes.vector),
):
    define(
        f"torch.native_{_name}_norm",
        f"input {_parameters} ...",
        of=_TRACKED,
        accepts=FLOAT,
        returns=_WITH_STATISTICS,
        shape=(shapes.same, _shape, _shape),
    )
define(
    "torch.batch_norm_update_stats",
    "input running_mean running_var momentum",
    of=_TRACKED,
    accepts=FLOAT,
    returns=(results.statistics,) * 2,
    shape=Part("one for each channel", lambda call: (axes.size_at(call.shape("input"), 1),)),
)

section("Attention and recurrence")


def _require_mask_width(call: Arguments, dtypes: DTypes) -> None:
    usable = Accepted(
        "a mask of Bool, Float32 or the dtype of `query`",
        dtypes | {"bool", "float32"},
        "convert it with `.to(query.dtype)`",
    )
    usable.require(call, "attn_mask", call["attn_mask"])


define(
    "F.scaled_dot_product_attention",
    "query key value attn_mask dropout_p is_causal scale enable_gqa",
    of=equal("query key value"),
    accepts=FLOAT,
    needs={"attn_mask": ATTENTION_MASK},
    checks=[_require_mask_width],
    takes_ranks=dict.fromkeys(("query", "key", "value"), from_rank(2)),
    shape=networks.attended,
)


_PROJECTIONS: Final = tuple(f"{name}_proj_weight" for name in ("out", "in", "q", "k", "v"))


@computed(
    "layer.attention",
    "query key value embed_dim_to_check num_heads kdim vdim batch_first bias_k add_zero_attn "
    "out_proj_weight key_padding_mask need_weights attn_mask average_attn_weights is_causal",
)
@computed(
    "F.multi_head_attention_forward",
    "query key value embed_dim_to_check num_heads in_proj_weight in_proj_bias bias_k bias_v "
    "add_zero_attn dropout_p out_proj_weight out_proj_bias training key_padding_mask need_weights "
    "attn_mask use_separate_proj_weight q_proj_weight k_proj_weight v_proj_weight static_k "
    "static_v average_attn_weights is_causal",
)
def _multi_head_attention(call: Arguments) -> Value:
    """The output and its attention weights, in the one Float dtype of inputs and weights."""
    dtypes = agree(call, call.operands(("query", "key", "value", *_PROJECTIONS)))
    FLOAT.require(call, "query", call["query"])
    for mask in ("attn_mask", "key_padding_mask"):
        ATTENTION_MASK.require(call, mask, call[mask])
    output, attention = networks.multi_head_attention(call)
    dtypes &= FLOAT.dtypes
    has_weights = call.flag("need_weights", default=True)
    weights = tensor(call, dtypes, attention) if has_weights else UNKNOWN
    return Items((tensor(call, dtypes, output), weights))


_CELL: Final = "input hx w_ih w_hh b_ih b_hh"
_CELL_SHAPE: Final = pattern(
    "w_ih: gates features, w_hh: gates h, input: b features, hx: b h -> b h"
)
for _names, _returns in (
    ("torch.rnn_relu_cell", results.same),
    ("torch.rnn_tanh_cell torch.gru_cell", results.floated),
):
    define(
        _names,
        _CELL,
        of=equal("input hx w_ih w_hh"),
        accepts=NOT_BOOL,
        returns=_returns,
        shape=_CELL_SHAPE,
    )
define(
    "torch.lstm_cell",
    _CELL,
    of=promoted("input hx"),
    needs={"input": FLOAT_OR_COMPLEX},
    checks=[matching("input w_ih w_hh"), require_hidden_state],
    returns=(results.same,) * 2,
    shape=_CELL_SHAPE,
)


def _require_state(call: Arguments, dtypes: DTypes) -> None:
    """For a packed sequence, the batch sizes come in the place of the state."""
    state = call["hx"]
    first = state.items[0] if isinstance(state, Items) and state.items else state
    checked = [("hx", first)] if rank_of(first) == 3 else []
    agree(call, [*call.operands(("input", "params")), *checked])


for _names, _accepts, _count in (
    ("torch.rnn_relu", INT_OR_FLOAT, 2),
    ("torch.rnn_tanh torch.gru", FLOAT_OR_COMPLEX, 2),
    ("torch.lstm", FLOAT_OR_COMPLEX, 3),
):
    define(
        _names,
        "input hx params ...",
        of=promoted("input hx") if _count == 3 else only("input"),
        accepts=_accepts,
        checks=[_require_state],
        returns=(results.same,) * _count,
        shape=shapes.unknown,
    )
