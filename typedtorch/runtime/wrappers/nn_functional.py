"""Wrappers for `torch.nn.functional`."""

# TorchScript reads `Optional` around a broadcasting list, but not `| None`.
# ruff: noqa: UP045
# torch's types refuse the single kernel size that its pooling functions accept.
# mypy: disable-error-code="arg-type"

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Optional, TypeAlias, TypeVar

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from typedtorch.runtime.torch_internals.scripting import (
    BroadcastingList,
    script_as_builtin,
    script_by_flag,
)
from typedtorch.runtime.wrappers.standing_in import refuse_in_script, stands_in_for
from typedtorch.versions import release_of

__all__ = [
    "alpha_dropout",
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "feature_alpha_dropout",
    "fractional_max_pool2d",
    "fractional_max_pool2d_with_indices",
    "fractional_max_pool3d",
    "fractional_max_pool3d_with_indices",
    "gumbel_softmax",
    "multi_head_attention_forward",
    "rrelu",
    "scaled_dot_product_attention",
]


# TorchScript knows these by name: one number, or one for each dimension.
if TYPE_CHECKING:
    _Number = TypeVar("_Number")
    BroadcastingList2: TypeAlias = _Number | Sequence[_Number]
    BroadcastingList3: TypeAlias = _Number | Sequence[_Number]
    # A tensor, or with `return_indices` a pair.
    _Pooled: TypeAlias = Tensor | Any
else:
    _Pooled = Tensor
    BroadcastingList2 = BroadcastingList3 = BroadcastingList


@stands_in_for(F.dropout)
def dropout(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.dropout(input, p, training, inplace)


@stands_in_for(F.dropout1d)
def dropout1d(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.dropout1d(input, p, training, inplace)


@stands_in_for(F.dropout2d)
def dropout2d(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.dropout2d(input, p, training, inplace)


@stands_in_for(F.dropout3d)
def dropout3d(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.dropout3d(input, p, training, inplace)


@stands_in_for(F.alpha_dropout)
def alpha_dropout(
    input: Tensor,
    p: float = 0.5,
    training: bool = False,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.alpha_dropout(input, p, training, inplace)


@stands_in_for(F.feature_alpha_dropout)
def feature_alpha_dropout(
    input: Tensor,
    p: float = 0.5,
    training: bool = False,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.feature_alpha_dropout(input, p, training, inplace)


@stands_in_for(F.rrelu)
def rrelu(
    input: Tensor,
    lower: float = 1.0 / 8,
    upper: float = 1.0 / 3,
    training: bool = False,
    inplace: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.rrelu(input, lower, upper, training, inplace)


@stands_in_for(F.gumbel_softmax)
def gumbel_softmax(
    logits: Tensor,
    tau: float = 1,
    hard: bool = False,
    eps: float = 1e-10,
    dim: int = -1,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.gumbel_softmax(logits, tau, hard, eps, dim)


@stands_in_for(F.scaled_dot_product_attention)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    refuse_in_script(generator)
    return F.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )


# torch 2.4 has no `enable_gqa`, so TorchScript could not compile the definition above.
if release_of(torch.__version__) == "2.4":
    script_as_builtin(scaled_dot_product_attention, "scaled_dot_product_attention")


@stands_in_for(F.multi_head_attention_forward)
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor | None]:
    refuse_in_script(generator)
    return F.multi_head_attention_forward(
        query,
        key,
        value,
        embed_dim_to_check,
        num_heads,
        in_proj_weight,
        in_proj_bias,
        bias_k,
        bias_v,
        add_zero_attn,
        dropout_p,
        out_proj_weight,
        out_proj_bias,
        training,
        key_padding_mask,
        need_weights,
        attn_mask,
        use_separate_proj_weight,
        q_proj_weight,
        k_proj_weight,
        v_proj_weight,
        static_k,
        static_v,
        average_attn_weights,
        is_causal,
    )


@stands_in_for(F.fractional_max_pool2d_with_indices)
def fractional_max_pool2d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    output_size: Optional[BroadcastingList2[int]] = None,
    output_ratio: Optional[BroadcastingList2[float]] = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    refuse_in_script(generator)
    return F.fractional_max_pool2d_with_indices(
        input, kernel_size, output_size, output_ratio, return_indices, _random_samples
    )


@stands_in_for(F.fractional_max_pool2d)
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    output_size: Optional[BroadcastingList2[int]] = None,
    output_ratio: Optional[BroadcastingList2[float]] = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
    generator: Generator | None = None,
) -> _Pooled:
    return fractional_max_pool2d_with_indices(
        input, kernel_size, output_size, output_ratio, return_indices, _random_samples, generator
    )[0]


script_by_flag(fractional_max_pool2d, F.fractional_max_pool2d, fractional_max_pool2d_with_indices)


@stands_in_for(F.fractional_max_pool3d_with_indices)
def fractional_max_pool3d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    output_size: Optional[BroadcastingList3[int]] = None,
    output_ratio: Optional[BroadcastingList3[float]] = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    refuse_in_script(generator)
    return F.fractional_max_pool3d_with_indices(
        input, kernel_size, output_size, output_ratio, return_indices, _random_samples
    )


@stands_in_for(F.fractional_max_pool3d)
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    output_size: Optional[BroadcastingList3[int]] = None,
    output_ratio: Optional[BroadcastingList3[float]] = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
    generator: Generator | None = None,
) -> _Pooled:
    return fractional_max_pool3d_with_indices(
        input, kernel_size, output_size, output_ratio, return_indices, _random_samples, generator
    )[0]


script_by_flag(fractional_max_pool3d, F.fractional_max_pool3d, fractional_max_pool3d_with_indices)
