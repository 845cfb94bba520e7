"""The ops whose float operands autocast may convert, on CPU, CUDA or MPS."""

from dataclasses import replace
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
_RUN_IN_FLOAT32_ON_CPU: Final = """
    adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d max_pool3d max_unpool2d max_unpool3d
    fractional_max_pool2d fractional_max_pool3d binary_cross_entropy ctc_loss cholesky cholesky_ex
    cholesky_inverse cholesky_solve cond eig eigh eigvals eigvalsh geqrf householder_product inv
    inv_ex inverse lstsq lu lu_solve matrix_rank orgqr ormqr pinverse qr solve svd svdvals
    tensorinv tensorsolve triangular_solve trace quantile nanquantile polar view_as_complex stft
    fft fft2 fftn ifft ifft2 ifftn rfft rfft2 rfftn irfft irfft2 irfftn hfft ihfft
    grid_sampler_2d grid_sampler_3d fake_quantize_per_tensor_affine
"""
_RUN_IN_FLOAT32_ON_MPS: Final = "batch_norm instance_norm"
_RUN_IN_WIDEST: Final = """
    addcdiv addcmul atan2 bilinear cross dot vdot grid_sample grid_sampler index_put tensordot
    scatter_add index_copy
"""
_BUILT_ON_THOSE: Final = """
    cross_entropy linear_cross_entropy softmin normalize square pinv cov corrcoef svd_lowrank
    pca_lowrank lobpcg affine_grid affine_grid_generator spmm dsmm view_as_complex_copy lp_pool3d
    max_unpool1d max_pool3d_with_indices adaptive_max_pool3d_with_indices
    fractional_max_pool2d_with_indices fractional_max_pool3d_with_indices rnn rnn_relu rnn_tanh gru
    lstm rnn_cell attention transformer adaptive_softmax multi_head_attention_forward pad
    local_response_norm lp_pool1d lp_pool2d arccos arcsin arctan2 multilabel_soft_margin_loss trapz
    trapezoid cumulative_trapezoid pairwise_distance sum_to_size norm_except_dim gumbel_softmax
    gaussian_nll_loss triplet_margin_with_distance_loss inner matrix_power matrix_exp nanmean
    mvlgamma multigammaln vander matrix_sqrth instance_norm1d instance_norm2d instance_norm3d
"""
_LISTS: Final = (
    _RUN_NARROW,
    _RUN_IN_FLOAT32,
    _RUN_IN_FLOAT32_ON_CPU,
    _RUN_IN_FLOAT32_ON_MPS,
    _RUN_IN_WIDEST,
)
ELIGIBLE: Final = frozenset(" ".join((*_LISTS, _BUILT_ON_THOSE)).split())


def widen(value: Value) -> Value:
    """What an operand may be by the time that the kernel sees it."""
    match value:
        case TensorValue(dtypes, shape) if dtypes and dtypes & AUTOCAST_FLOATS:
            return TensorValue(dtypes | AUTOCAST_FLOATS, shape)
        case Items(items, is_tuple):
            return Items(tuple(map(widen, items)), is_tuple)
        case Many(element):
            return replace(value, element=widen(element))
    return value
