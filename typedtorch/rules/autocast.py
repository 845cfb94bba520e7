"""The ops whose float operands autocast may convert, on CPU or on CUDA."""

from typing import Final

from typedtorch.rules.operands import AUTOCAST_FLOATS
from typedtorch.rules.values import Items, Many, TensorValue, Value

_RUN_NARROW: Final = """
    addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc
    conv_transpose1d conv_transpose2d conv_transpose3d convolution einsum linear matmul mm
    multi_dot mv prelu scaled_dot_product_attention vecdot gru_cell lstm_cell rnn_relu_cell
    rnn_tanh_cell
"""
_RUN_IN_FLOAT32: Final = """
    acos asin cosh erfinv exp expm1 log log10 log1p log2 reciprocal rsqrt sinh tan pow softplus
    layer_norm native_layer_norm rms_norm group_norm frobenius_norm nuclear_norm cosine_similarity
    dist pdist cdist renorm logsumexp prod softmax log_softmax cumprod cumsum sum norm vector_norm
    matrix_norm poisson_nll_loss cosine_embedding_loss nll_loss hinge_embedding_loss kl_div
    l1_loss smooth_l1_loss huber_loss mse_loss margin_ranking_loss multilabel_margin_loss
    soft_margin_loss triplet_margin_loss multi_margin_loss binary_cross_entropy_with_logits
    interpolate upsample upsample_bilinear upsample_nearest
"""
_RUN_IN_WIDEST: Final = """
    addcdiv addcmul atan2 bilinear cross dot vdot grid_sample grid_sampler index_put tensordot
    scatter_add index_copy
"""
_BUILT_ON_THOSE: Final = """
    cross_entropy softmin normalize square rnn lstm rnn_cell transformer adaptive_softmax
    multi_head_attention_forward
"""
ELIGIBLE: Final = frozenset(
    (_RUN_NARROW + _RUN_IN_FLOAT32 + _RUN_IN_WIDEST + _BUILT_ON_THOSE).split()
)


def widen(value: Value) -> Value:
    """What an operand may be by the time that the kernel sees it."""
    match value:
        case TensorValue(dtypes, rank) if dtypes and dtypes & AUTOCAST_FLOATS:
            return TensorValue(dtypes | AUTOCAST_FLOATS, rank)
        case Items(items, is_tuple):
            return Items(tuple(map(widen, items)), is_tuple)
        case Many(element, is_tuple):
            return Many(widen(element), is_tuple)
    return value
