"""Which function each layer of `torch.nn` calls, and what it holds."""

from collections.abc import Callable
from typing import Final

from typedtorch.rules.arguments import Arguments
from typedtorch.rules.layers import Weights, layer
from typedtorch.rules.sizes import are_equal
from typedtorch.rules.values import Text

_PLACED: Final = "device dtype"
_INPLACE: Final = "inplace=False"

for _names, _op, _options in (
    ("ReLU", "F.relu", _INPLACE),
    ("ReLU6", "F.relu6", _INPLACE),
    ("LeakyReLU", "F.leaky_relu", f"negative_slope=0.01 {_INPLACE}"),
    ("RReLU", "F.rrelu", f"lower=0.125 upper {_INPLACE}"),
    ("ELU", "F.elu", f"alpha=1.0 {_INPLACE}"),
    ("CELU", "F.celu", f"alpha=1.0 {_INPLACE}"),
    ("SELU", "F.selu", _INPLACE),
    ("GELU", "F.gelu", "approximate=none"),
    ("SiLU", "F.silu", _INPLACE),
    ("Mish", "F.mish", _INPLACE),
    ("Sigmoid", "F.sigmoid", ""),
    ("LogSigmoid", "F.logsigmoid", ""),
    ("Tanh", "F.tanh", ""),
    ("Hardtanh", "F.hardtanh", f"min_val=-1.0 max_val=1.0 {_INPLACE}"),
    ("Hardsigmoid", "F.hardsigmoid", _INPLACE),
    ("Hardswish", "F.hardswish", _INPLACE),
    ("Hardshrink", "F.hardshrink", "lambd=0.5"),
    ("Softshrink", "F.softshrink", "lambd=0.5"),
    ("Tanhshrink", "F.tanhshrink", ""),
    ("Softplus", "F.softplus", "beta=1.0 threshold=20.0"),
    ("Softsign", "F.softsign", ""),
    ("Softmax", "F.softmax", "dim=None"),
    ("Softmax2d", "F.softmax", ""),
    ("LogSoftmax", "F.log_softmax", "dim=None"),
    ("Softmin", "F.softmin", "dim=None"),
    ("GLU", "F.glu", "dim=-1"),
    ("Threshold", "F.threshold", f"threshold value {_INPLACE}"),
    ("LocalResponseNorm", "F.local_response_norm", "size alpha=0.0001 beta=0.75 k=1.0"),
    ("CrossMapLRN2d", "layer.cross_map_norm", "size alpha=0.0001 beta=0.75 k=1"),
    ("PixelShuffle", "F.pixel_shuffle", "upscale_factor"),
    ("PixelUnshuffle", "F.pixel_unshuffle", "downscale_factor"),
    ("ChannelShuffle", "F.channel_shuffle", "groups"),
    ("Fold", "F.fold", "output_size kernel_size dilation=1 padding=0 stride=1"),
    ("Unfold", "F.unfold", "kernel_size dilation=1 padding=0 stride=1"),
    ("Flatten", "flatten", "start_dim=1 end_dim=-1"),
    ("Identity", "clone", ""),
    # Dropout passes any dtype through in evaluation mode, which the rule cannot see.
    (
        "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout",
        "clone",
        f"p=0.5 {_INPLACE}",
    ),
):
    layer(_names, _op, _options)
_RESAMPLED: Final = "size=None scale_factor"
layer(
    "Upsample",
    "F.interpolate",
    f"{_RESAMPLED} mode=nearest align_corners=None",
    hides="scale_factor",
)
for _name, _mode in (("UpsamplingNearest2d", "nearest"), ("UpsamplingBilinear2d", "bilinear")):
    layer(_name, "F.interpolate", _RESAMPLED, hides="scale_factor", passes={"mode": Text(_mode)})
layer(
    "PReLU",
    "F.prelu",
    f"num_parameters=1 init=0.25 {_PLACED}",
    weights={"weight": "num_parameters"},
)
layer("Unflatten", "unflatten", "dim unflattened_size", renames={"unflattened_size": "sizes"})
layer("CosineSimilarity", "F.cosine_similarity", "dim=1 eps=1e-08", "x1 x2")
layer("PairwiseDistance", "F.pairwise_distance", "p eps=1e-06 keepdim=False", "x1 x2", hides="p")

_BIASED: Final = f"out_features bias=True {_PLACED}"
_BIAS: Final = {"bias": "out_features if bias"}
for _name, _options in (("Linear", f"in_features {_BIASED}"), ("LazyLinear", _BIASED)):
    layer(_name, "F.linear", _options, weights={"weight": "out_features in_features", **_BIAS})
layer(
    "Bilinear",
    "F.bilinear",
    f"in1_features in2_features {_BIASED}",
    "input1 input2",
    weights={"weight": "out_features in1_features in2_features", **_BIAS},
)
_RENORMED: Final = "max_norm=None norm_type=2.0 scale_grad_by_freq=False"
_TABLE: Final = {"weight": "num_embeddings embedding_dim"}
# A negative `padding_idx` is counted from the end.
layer(
    "Embedding",
    "F.embedding",
    f"num_embeddings embedding_dim padding_idx {_RENORMED} sparse=False _weight _freeze {_PLACED}",
    weights=_TABLE,
    hides="padding_idx",
)
layer(
    "EmbeddingBag",
    "F.embedding_bag",
    f"num_embeddings embedding_dim {_RENORMED} mode=mean sparse=False _weight "
    f"include_last_offset=False padding_idx {_PLACED}",
    "input offsets per_sample_weights",
    weights=_TABLE,
    hides="padding_idx",
)

_TRACKING: Final = {
    "weight": "num_features if affine",
    "bias": "num_features if affine and bias",
    "running_mean": "num_features if track_running_stats",
    "running_var": "num_features if track_running_stats",
    "num_batches_tracked": "if track_running_stats",
}


def _norm_options(is_on: bool, group: str = "") -> str:
    flags = f"affine={is_on} track_running_stats={is_on}"
    return f"eps=1e-05 momentum=0.1 {flags} {group} {_PLACED} * bias=True"


def _define_spatial_layers(dims: int) -> None:
    kernel = " ".join(f"kernel_size[{axis}]" for axis in range(-dims, 0))
    for lazy, channels, features in (("", "in_channels", "num_features"), ("Lazy", "", "")):
        window = f"{channels} out_channels kernel_size stride=1 padding=0"
        bias = {"bias": "out_channels if bias"}
        layer(
            f"{lazy}Conv{dims}d",
            f"F.conv{dims}d",
            f"{window} dilation=1 groups=1 bias=True padding_mode=zeros {_PLACED}",
            weights={"weight": f"out_channels in_channels//groups {kernel}", **bias},
            tuples={"kernel_size stride padding dilation": dims},
        )
        layer(
            f"{lazy}ConvTranspose{dims}d",
            f"F.conv_transpose{dims}d",
            f"{window} output_padding=0 groups=1 bias=True dilation=1 padding_mode=zeros {_PLACED}",
            "input output_size",
            weights={"weight": f"in_channels out_channels//groups {kernel}", **bias},
            tuples={"kernel_size stride padding output_padding dilation": dims},
        )
        layer(
            f"{lazy}BatchNorm{dims}d",
            "F.batch_norm",
            f"{features} {_norm_options(True)}",
            weights=_TRACKING,
            takes_ranks=(2, 3) if dims == 1 else (dims + 2,),
        )
        layer(
            f"{lazy}InstanceNorm{dims}d",
            f"layer.instance_norm{dims}d",
            f"{features} {_norm_options(bool(lazy))}",
            weights=_TRACKING,
        )
    window, strides = "kernel_size stride padding=0", {"stride": "kernel_size"}
    as_tuples = {"kernel_size stride padding": dims}
    layer(
        f"MaxPool{dims}d",
        f"F.max_pool{dims}d",
        f"{window} dilation=1 return_indices=False ceil_mode=False",
        fallbacks=strides,
    )
    layer(
        f"AvgPool{dims}d",
        f"F.avg_pool{dims}d",
        f"{window} ceil_mode=False count_include_pad=True",
        fallbacks=strides,
        tuples=as_tuples if dims == 1 else None,
    )
    layer(
        f"MaxUnpool{dims}d",
        f"F.max_unpool{dims}d",
        window,
        "input indices output_size",
        fallbacks=strides,
        tuples=as_tuples,
    )
    layer(
        f"LPPool{dims}d", f"F.lp_pool{dims}d", "norm_type kernel_size stride=None ceil_mode=False"
    )
    layer(
        f"AdaptiveMaxPool{dims}d", f"F.adaptive_max_pool{dims}d", "output_size return_indices=False"
    )
    layer(f"AdaptiveAvgPool{dims}d", f"F.adaptive_avg_pool{dims}d", "output_size")
    for name, mode in (
        ("Zero", "constant"),
        ("Constant", "constant"),
        ("Circular", "circular"),
        ("Reflection", "reflect"),
        ("Replication", "replicate"),
    ):
        layer(
            f"{name}Pad{dims}d",
            "F.pad",
            "padding",
            tuples={"padding": 2 * dims},
            passes={"mode": Text(mode)},
            renames={"padding": "pad"},
        )


for _dims in (1, 2, 3):
    _define_spatial_layers(_dims)
for _dims in (2, 3):
    layer(
        f"FractionalMaxPool{_dims}d",
        f"F.fractional_max_pool{_dims}d",
        "kernel_size output_size output_ratio return_indices=False",
        tuples={"kernel_size output_size output_ratio": _dims},
    )
layer(
    "SyncBatchNorm",
    "F.batch_norm",
    f"num_features {_norm_options(True, 'process_group')}",
    weights=_TRACKING,
)
_SCALE: Final = "*normalized_shape if elementwise_affine"
layer(
    "LayerNorm",
    "F.layer_norm",
    f"normalized_shape eps=1e-05 elementwise_affine=True bias=True {_PLACED}",
    weights={"weight": _SCALE, "bias": f"{_SCALE} and bias"},
    tuples={"normalized_shape": 1},
)
layer(
    "RMSNorm",
    "F.rms_norm",
    f"normalized_shape eps=None elementwise_affine=True {_PLACED}",
    "x",
    weights={"weight": _SCALE},
    tuples={"normalized_shape": 1},
    renames={"x": "input"},
)
layer(
    "GroupNorm",
    "F.group_norm",
    f"num_groups num_channels eps=1e-05 affine=True {_PLACED} * bias=True",
    weights={"weight": "num_channels if affine", "bias": "num_channels if affine and bias"},
)

_MAX_LISTED_LAYERS: Final = 64


def _stacked_weights(gates: int) -> Callable[[Arguments], Weights]:
    """A weight that an RNN lacks is no attribute at all."""

    def weights(options: Arguments) -> Weights:
        both_ways, is_projected = options.flag("bidirectional"), options.flag("proj_size")
        rows = f"{gates}*hidden_size"
        width = {True: "proj_size", False: "hidden_size", None: "_"}[is_projected]
        later = {True: f"2*{width}", False: width, None: "_"}[both_ways]
        held: dict[str, str] = {}
        for at in range(min(options.integer("num_layers") or 1, _MAX_LISTED_LAYERS)):
            each = {
                "weight_ih": f"{rows} {later if at else 'input_size'}",
                "weight_hh": f"{rows} {width}",
            }
            each |= {"bias_ih": rows, "bias_hh": rows} if options.flag("bias") else {}
            each |= {"weight_hr": "proj_size hidden_size"} if is_projected else {}
            for suffix in ("", "_reverse") if both_ways else ("",):
                held |= {f"{name}_l{at}{suffix}": axes for name, axes in each.items()}
        return held

    return weights


for _name, _kind, _gates in (("RNN", "rnn", 1), ("GRU", "rnn", 3), ("LSTM", "lstm", 4)):
    _ACTIVATION = "nonlinearity=tanh" if _name == "RNN" else ""
    layer(
        _name,
        f"layer.{_kind}",
        f"input_size hidden_size num_layers=1 {_ACTIVATION} bias=True batch_first=False dropout "
        f"bidirectional=False proj_size=0 {_PLACED}",
        "input hx",
        weights=_stacked_weights(_gates),
        inner_weight="weight",
        hides="dropout",
    )
    _ROWS = f"{_gates}*hidden_size"
    layer(
        f"{_name}Cell",
        f"layer.{_kind}_cell",
        f"input_size hidden_size bias=True {_ACTIVATION} {_PLACED}",
        "input hx",
        weights={
            "weight_ih": f"{_ROWS} input_size",
            "weight_hh": f"{_ROWS} hidden_size",
            **dict.fromkeys(("bias_ih", "bias_hh"), f"{_ROWS} if bias"),
        },
        inner_weight="weight",
    )


def _projections(options: Arguments) -> Weights:
    """One matrix serves query, key and value if they are equally wide."""
    held = {"in_proj_bias": "3*embed_dim if bias"}
    held |= dict.fromkeys(("bias_k", "bias_v"), "1 1 embed_dim if add_bias_kv")
    alike = {are_equal(options.size(name), options.size("embed_dim")) for name in ("kdim", "vdim")}
    if False in alike:
        widths = {"q": "embed_dim", "k": "kdim", "v": "vdim"}
        return held | {f"{key}_proj_weight": f"embed_dim {size}" for key, size in widths.items()}
    return held if None in alike else held | {"in_proj_weight": "3*embed_dim embed_dim"}


layer(
    "MultiheadAttention",
    "layer.attention",
    "embed_dim num_heads dropout=0.0 bias=True add_bias_kv=False add_zero_attn=False kdim vdim "
    f"batch_first=False {_PLACED}",
    "query key value key_padding_mask need_weights attn_mask average_attn_weights is_causal",
    weights=_projections,
    inner_weight="out_proj_weight",
    fallbacks={"kdim": "embed_dim", "vdim": "embed_dim"},
    hides="bias add_bias_kv",
    renames={"embed_dim": "embed_dim_to_check"},
)

_PADDING: Final = "tgt_key_padding_mask memory_key_padding_mask"
_HINTS: Final = "tgt_is_causal memory_is_causal"
_DECODED: Final = f"tgt memory tgt_mask memory_mask {_PADDING} {_HINTS}"
_BLOCK: Final = "dim_feedforward dropout activation"
_ORDER: Final = f"layer_norm_eps batch_first=False norm_first=False bias {_PLACED}"
for _name, _forward in (
    ("Encoder", "src src_mask src_key_padding_mask is_causal"),
    ("Decoder", _DECODED),
):
    layer(
        f"Transformer{_name}Layer",
        "layer.transformer",
        f"d_model nhead {_BLOCK} {_ORDER}",
        _forward,
        inner_weight="weight",
        hides=f"d_model nhead {_BLOCK} layer_norm_eps batch_first bias",
    )
# These are built from other layers, so their own options tell neither dtype nor width.
layer(
    "TransformerEncoder",
    "layer.transformer",
    "encoder_layer num_layers",
    "src mask src_key_padding_mask is_causal",
    hides="encoder_layer",
)
layer(
    "TransformerDecoder",
    "layer.transformer",
    "decoder_layer num_layers",
    _DECODED,
    hides="decoder_layer",
)
_STACKS: Final = f"num_encoder_layers num_decoder_layers {_BLOCK} custom_encoder custom_decoder"
layer(
    "Transformer",
    "layer.transformer",
    f"d_model=512 nhead=8 {_STACKS} {_ORDER}",
    f"src tgt src_mask tgt_mask memory_mask src_key_padding_mask {_PADDING} src_is_causal {_HINTS}",
    inner_weight="weight",
    hides=f"{_STACKS} layer_norm_eps norm_first bias",
)

_LEGACY: Final = "size_average reduce reduction=mean"
_BY_CLASS: Final = "weight=None size_average ignore_index=-100 reduce reduction=mean"
for _names, _op, _options in (
    ("CrossEntropyLoss", "cross_entropy", f"{_BY_CLASS} label_smoothing=0.0"),
    ("NLLLoss NLLLoss2d", "nll_loss", _BY_CLASS),
    ("BCELoss", "binary_cross_entropy", f"weight=None {_LEGACY}"),
    (
        "BCEWithLogitsLoss",
        "binary_cross_entropy_with_logits",
        f"weight=None {_LEGACY} pos_weight=None",
    ),
    ("MSELoss", "mse_loss", _LEGACY),
    ("L1Loss", "l1_loss", _LEGACY),
    ("SmoothL1Loss", "smooth_l1_loss", _LEGACY),
    ("HuberLoss", "huber_loss", "reduction=mean delta=1.0"),
    ("KLDivLoss", "kl_div", _LEGACY),
    ("HingeEmbeddingLoss", "hinge_embedding_loss", f"margin=1.0 {_LEGACY}"),
    ("SoftMarginLoss", "soft_margin_loss", _LEGACY),
    ("MultiLabelMarginLoss", "multilabel_margin_loss", _LEGACY),
    ("MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", f"weight=None {_LEGACY}"),
    ("MultiMarginLoss", "multi_margin_loss", f"p=1 margin=1.0 weight=None {_LEGACY}"),
):
    layer(_names, f"F.{_op}", _options, "input target")
layer(
    "PoissonNLLLoss",
    "F.poisson_nll_loss",
    "is_log full=False size_average eps=1e-08 reduce reduction=mean",
    "log_input target",
    hides="is_log",
    renames={"log_input": "input"},
)
layer("GaussianNLLLoss", "F.gaussian_nll_loss", "* reduction=mean", "input target var")
_PAIRS: Final = "input1 input2 target"
layer("MarginRankingLoss", "F.margin_ranking_loss", f"margin=0.0 {_LEGACY}", _PAIRS)
layer("CosineEmbeddingLoss", "F.cosine_embedding_loss", f"margin=0.0 {_LEGACY}", _PAIRS)
_TRIPLET: Final = "anchor positive negative"
layer(
    "TripletMarginLoss",
    "F.triplet_margin_loss",
    f"margin=1.0 p=2.0 eps=1e-06 swap=False {_LEGACY}",
    _TRIPLET,
)
layer(
    "TripletMarginWithDistanceLoss",
    "F.triplet_margin_with_distance_loss",
    "* distance_function reduction=mean",
    _TRIPLET,
    hides="distance_function",
)
layer(
    "CTCLoss",
    "F.ctc_loss",
    "blank=0 reduction=mean",
    "log_probs targets input_lengths target_lengths",
)
layer(
    "LinearCrossEntropyLoss",
    "F.linear_cross_entropy",
    "in_features num_classes * reduction=mean weight=None options",
    "input target",
    hides="in_features options",
)
layer(
    "AdaptiveLogSoftmaxWithLoss",
    "layer.adaptive_softmax",
    "in_features n_classes",
    "input_ target_",
    inner_weight="weight",
    renames={"input_": "input", "target_": "target"},
)
