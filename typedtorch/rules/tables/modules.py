"""Which function each layer of `torch.nn` calls."""

from typing import Final

from typedtorch.rules.conditions import either_set, is_set
from typedtorch.rules.layers import layer
from typedtorch.rules.values import Scalar, Text

for _names, _op in (
    ("ReLU", "F.relu"),
    ("ReLU6", "F.relu6"),
    ("LeakyReLU", "F.leaky_relu"),
    ("RReLU", "F.rrelu"),
    ("ELU", "F.elu"),
    ("CELU", "F.celu"),
    ("SELU", "F.selu"),
    ("GELU", "F.gelu"),
    ("SiLU", "F.silu"),
    ("Mish", "F.mish"),
    ("Sigmoid", "F.sigmoid"),
    ("LogSigmoid", "F.logsigmoid"),
    ("Tanh", "F.tanh"),
    ("Hardtanh", "F.hardtanh"),
    ("Hardsigmoid", "F.hardsigmoid"),
    ("Hardswish", "F.hardswish"),
    ("Hardshrink", "F.hardshrink"),
    ("Softshrink", "F.softshrink"),
    ("Tanhshrink", "F.tanhshrink"),
    ("Softplus", "F.softplus"),
    ("Softsign", "F.softsign"),
    ("Softmax2d", "F.softmax"),
    ("Threshold", "F.threshold"),
    ("LocalResponseNorm", "F.local_response_norm"),
    ("PixelShuffle", "F.pixel_shuffle"),
    ("PixelUnshuffle", "F.pixel_unshuffle"),
    ("ChannelShuffle", "F.channel_shuffle"),
    ("UpsamplingNearest2d UpsamplingBilinear2d", "F.interpolate"),
    ("Fold", "F.fold"),
    ("Unfold", "F.unfold"),
    # Dropout passes any dtype through in evaluation mode, which types cannot see.
    ("Identity Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout", "clone"),
):
    layer(_names, _op)
for _names, _op in (
    ("Softmax", "F.softmax"),
    ("LogSoftmax", "F.log_softmax"),
    ("Softmin", "F.softmin"),
    ("GLU", "F.glu"),
):
    layer(_names, _op, "dim")
layer("CrossMapLRN2d", "layer.cross_map_norm")
layer("Upsample", "F.interpolate", "size scale_factor mode")
layer("PReLU", "F.prelu", weights={"weight": 1})
layer(
    "Flatten", "flatten", "start_dim end_dim", defaults={"start_dim": Scalar(frozenset({"int"}), 1)}
)
layer("Unflatten", "unflatten", "dim unflattened_size", renames={"unflattened_size": "sizes"})
layer("CosineSimilarity", "F.cosine_similarity", "dim", "x1 x2")
layer("PairwiseDistance", "F.pairwise_distance", "p eps keepdim", "x1 x2")

layer("Linear LazyLinear", "F.linear", weights={"weight": 2})
layer("Bilinear", "F.bilinear", forward="input1 input2", weights={"weight": 3})
layer(
    "Embedding",
    "F.embedding",
    "num_embeddings embedding_dim padding_idx max_norm norm_type scale_grad_by_freq sparse _weight",
    weights={"weight": 2},
)
layer(
    "EmbeddingBag",
    "F.embedding_bag",
    "num_embeddings embedding_dim max_norm norm_type scale_grad_by_freq mode sparse _weight",
    "input offsets per_sample_weights",
    weights={"weight": 2},
)

_SCALE: Final = {"weight": None}
_NORM: Final = "eps momentum affine track_running_stats"
for _dims in (1, 2, 3):
    _BATCHED = (_dims + 1, _dims + 2)
    layer(f"Conv{_dims}d LazyConv{_dims}d", f"F.conv{_dims}d", weights={"weight": _dims + 2})
    layer(
        f"ConvTranspose{_dims}d LazyConvTranspose{_dims}d",
        f"F.conv_transpose{_dims}d",
        forward="input output_size",
        weights={"weight": _dims + 2},
    )
    for _lazy, _options in (("", f"num_features {_NORM}"), ("Lazy", _NORM)):
        layer(
            f"{_lazy}BatchNorm{_dims}d",
            "F.batch_norm",
            _options,
            weights=_SCALE,
            has_weights=either_set("affine track_running_stats", default=True),
            takes_ranks=(2, 3) if _dims == 1 else (_dims + 2,),
        )
        layer(
            f"{_lazy}InstanceNorm{_dims}d",
            "F.instance_norm",
            _options,
            weights=_SCALE,
            has_weights=is_set("affine", default=bool(_lazy)),
            takes_ranks=_BATCHED,
        )
    layer(
        f"MaxPool{_dims}d",
        f"F.max_pool{_dims}d",
        "kernel_size stride padding dilation return_indices",
    )
    layer(f"AdaptiveMaxPool{_dims}d", f"F.adaptive_max_pool{_dims}d", "output_size return_indices")
    layer(f"MaxUnpool{_dims}d", f"F.max_unpool{_dims}d", forward="input indices output_size")
    layer(f"AvgPool{_dims}d", f"F.avg_pool{_dims}d")
    layer(f"AdaptiveAvgPool{_dims}d", f"F.adaptive_avg_pool{_dims}d")
    layer(f"LPPool{_dims}d", f"F.lp_pool{_dims}d")
    layer(f"ZeroPad{_dims}d ConstantPad{_dims}d CircularPad{_dims}d", "F.pad")
    layer(
        f"ReflectionPad{_dims}d ReplicationPad{_dims}d", "F.pad", defaults={"mode": Text("reflect")}
    )
for _dims in (2, 3):
    layer(
        f"FractionalMaxPool{_dims}d",
        f"F.fractional_max_pool{_dims}d",
        "kernel_size output_size output_ratio return_indices",
    )
layer(
    "SyncBatchNorm",
    "F.batch_norm",
    f"num_features {_NORM}",
    weights=_SCALE,
    has_weights=either_set("affine track_running_stats", default=True),
)
layer(
    "LayerNorm",
    "F.layer_norm",
    "normalized_shape eps elementwise_affine",
    weights=_SCALE,
    has_weights=is_set("elementwise_affine", default=True),
)
layer(
    "GroupNorm",
    "F.group_norm",
    "num_groups num_channels eps affine",
    weights=_SCALE,
    has_weights=is_set("affine", default=True),
)
layer("RMSNorm", "F.rms_norm", forward="x", renames={"x": "input"})

_DECODER_PADDING: Final = "tgt_key_padding_mask memory_key_padding_mask"
_DECODER_MASKS: Final = f"tgt_mask memory_mask {_DECODER_PADDING}"
_HIDDEN: Final = {"weight": 2}
layer("RNN GRU", "layer.rnn", forward="input hx", weights=_HIDDEN)
layer("LSTM", "layer.lstm", forward="input hx", weights=_HIDDEN)
layer("RNNCell GRUCell", "layer.rnn_cell", forward="input hx", weights=_HIDDEN)
layer("LSTMCell", "layer.lstm_cell", forward="input hx", weights=_HIDDEN)
layer(
    "MultiheadAttention",
    "F.multi_head_attention_forward",
    forward="query key value key_padding_mask need_weights attn_mask average_attn_weights ...",
    weights={"out_proj_weight": 2},
)
layer(
    "TransformerEncoderLayer",
    "layer.transformer",
    forward="src src_mask src_key_padding_mask is_causal",
    weights=_HIDDEN,
)
layer(
    "TransformerDecoderLayer",
    "layer.transformer",
    forward=f"tgt memory {_DECODER_MASKS} ...",
    weights=_HIDDEN,
)
# These are built from other layers, so their own options do not tell their weights' dtype.
layer("TransformerEncoder", "layer.transformer", forward="src mask src_key_padding_mask is_causal")
layer("TransformerDecoder", "layer.transformer", forward=f"tgt memory {_DECODER_MASKS} ...")
layer(
    "Transformer",
    "layer.transformer",
    "d_model nhead num_encoder_layers num_decoder_layers dim_feedforward dropout activation "
    "custom_encoder custom_decoder",
    f"src tgt src_mask tgt_mask memory_mask src_key_padding_mask {_DECODER_PADDING} ...",
    weights=_HIDDEN,
)

_LEGACY: Final = "size_average reduce reduction"
_BY_CLASS: Final = "weight size_average ignore_index reduce reduction"
for _names, _op, _options in (
    ("CrossEntropyLoss", "cross_entropy", _BY_CLASS),
    ("NLLLoss NLLLoss2d", "nll_loss", _BY_CLASS),
    ("BCELoss", "binary_cross_entropy", f"weight {_LEGACY}"),
    ("BCEWithLogitsLoss", "binary_cross_entropy_with_logits", f"weight {_LEGACY} pos_weight"),
    ("MSELoss", "mse_loss", _LEGACY),
    ("L1Loss", "l1_loss", _LEGACY),
    ("SmoothL1Loss", "smooth_l1_loss", _LEGACY),
    ("HuberLoss", "huber_loss", "reduction"),
    ("KLDivLoss", "kl_div", _LEGACY),
    ("HingeEmbeddingLoss", "hinge_embedding_loss", f"margin {_LEGACY}"),
    ("SoftMarginLoss", "soft_margin_loss", _LEGACY),
    ("MultiLabelMarginLoss", "multilabel_margin_loss", _LEGACY),
    ("MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", f"weight {_LEGACY}"),
    ("MultiMarginLoss", "multi_margin_loss", f"p margin weight {_LEGACY}"),
):
    layer(_names, f"F.{_op}", _options, "input target")
layer(
    "PoissonNLLLoss",
    "F.poisson_nll_loss",
    "is_log full size_average eps reduce reduction",
    "log_input target",
    renames={"log_input": "input"},
)
layer("GaussianNLLLoss", "F.gaussian_nll_loss", "* reduction", "input target var")
layer("MarginRankingLoss", "F.margin_ranking_loss", f"margin {_LEGACY}", "input1 input2 target")
layer("CosineEmbeddingLoss", "F.cosine_embedding_loss", f"margin {_LEGACY}", "input1 input2 target")
_TRIPLET: Final = "anchor positive negative"
layer("TripletMarginLoss", "F.triplet_margin_loss", f"margin p eps swap {_LEGACY}", _TRIPLET)
layer(
    "TripletMarginWithDistanceLoss",
    "F.triplet_margin_with_distance_loss",
    "* distance_function reduction",
    _TRIPLET,
)
layer(
    "CTCLoss",
    "F.ctc_loss",
    "blank reduction",
    "log_probs targets input_lengths target_lengths",
)
layer(
    "LinearCrossEntropyLoss",
    "F.linear_cross_entropy",
    "in_features num_classes * reduction weight options",
    "input target",
)
layer(
    "AdaptiveLogSoftmaxWithLoss",
    "layer.adaptive_softmax",
    forward="input_ target_",
    weights=_HIDDEN,
    renames={"input_": "input", "target_": "target"},
)
