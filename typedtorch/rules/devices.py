"""Which arguments of an op must lie on one device."""

from enum import Enum, auto
from functools import cache
from typing import Final

from typedtorch.rules.arguments import Signature
from typedtorch.rules.forms import Form, forms
from typedtorch.rules.layers import layer_form, layers


class Need(Enum):
    """Where a tensor must lie, given that the op runs on a GPU."""

    # It is read as a number, lends only its shape, or is copied.
    ANYWHERE = auto()
    # A 0-dim tensor may stay on the CPU.
    THERE_UNLESS_SCALAR = auto()
    THERE = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POINTWISE_SECTIONS: Final = ("Pointwise", "Comparison")
# The parameters that take tensors. One that is given for a size, a dim or a factor is read as a
# number, from any device.
_OPERANDS: Final = _words(
    """input input_ input1 input2 input3 other tensor tensors tensor1 tensor2 operands sequences out
    a b x x1 x2 y A B LD LU LU_data LU_pivots pivots tau mat mat1 mat2 vec vec1 vec2 batch1 batch2
    exponent real imag abs angle condition mask index indices offsets src source values
    weight weights bias running_mean running_var per_sample_weights linear_weight linear_bias
    target pos_weight var anchor positive negative log_probs grid window boundaries sorted_sequence
    sorter append prepend aweights fweights query key attn_mask key_padding_mask bias_k bias_v
    in_proj_weight in_proj_bias out_proj_weight out_proj_bias hx params w_ih w_hh b_ih b_hh
    tgt memory src_mask tgt_mask memory_mask src_key_padding_mask tgt_key_padding_mask
    memory_key_padding_mask log_input target_"""
)
# Where one op gives a name another meaning.
_ALSO_OPERANDS: Final = {
    **dict.fromkeys(_words("clamp clip clamp_min clamp_max"), ("min", "max")),
    **dict.fromkeys(
        _words("scaled_dot_product_attention multi_head_attention_forward attention"), ("value",)
    ),
    "lerp": ("end",),
    "repeat_interleave": ("repeats",),
}
_NO_OPERANDS: Final = {
    **dict.fromkeys(_words("select select_copy select_scatter"), ("index",)),
    **dict.fromkeys(_words("movedim moveaxis"), ("source",)),
    # They copy their result there.
    **dict.fromkeys(_words("ndtr inner tensordot chain_matmul"), ("out",)),
}

_CHECKED_SECTIONS: Final = (
    *POINTWISE_SECTIONS,
    *("Matrix products", "Linear maps, convolutions and embeddings", "Normalisation"),
    *("Attention and recurrence", "Layers without a function", "Losses"),
)
_CHECKED: Final = _words(
    """cat concat concatenate stack hstack vstack gather index_select take masked_select scatter
    scatter_add index_add where masked_fill searchsorted bucketize cdist cosine_similarity
    grid_sample stft istft equal allclose einsum index_copy masked_scatter bincount take_along_dim
    scatter_reduce solve solve_triangular cross kron max min column_stack dstack row_stack
    cartesian_prod pairwise_distance dist prelu max_unpool1d max_unpool2d max_unpool3d complex polar
    index_reduce repeat_interleave cholesky_solve lstsq trapezoid trapz"""
)
_LENIENT: Final = _words("ctc_loss isin")
# Vectors on the CPU are 0-dim by the time that they meet the target.
REDUCING_FIRST: Final = _words("cosine_embedding_loss")
SECTIONS_WITHOUT_SCALARS: Final = (
    *("Linear maps, convolutions and embeddings", "Attention and recurrence"),
    "Layers without a function",
)
_WITHOUT_SCALARS: Final = _words(
    """mm bmm matmul cat concat concatenate stack gather index_select cross_entropy nll_loss
    batch_norm layer_norm group_norm"""
)


# Attention never reads a mask that it knows to be causal, unless a padding mask is merged with it.
# By mask: that padding mask, and the flag that tells, where the layers do not find out themselves.
_CAUSAL_MASKS: Final = {
    "attn_mask": ("key_padding_mask", "is_causal"),
    "memory_mask": ("memory_key_padding_mask", "memory_is_causal"),
    "tgt_mask": ("tgt_key_padding_mask", ""),
    **dict.fromkeys(("mask", "src_mask"), ("src_key_padding_mask", "")),
}
_ATTENTION: Final = _words("attention transformer multi_head_attention_forward")


@cache
def needs(op: str, keywords: tuple[str, ...], are_tensors: tuple[bool, ...]) -> tuple[Need, ...]:
    """For each positional argument, then each keyword, and last a layer's own weights.

    `are_tensors` says of each argument whether it is known to be a tensor.
    """
    is_layer, count = op in layers(), len(are_tensors) - len(keywords)
    form = layer_form(op) if is_layer else forms()[op]
    signatures = [layers()[op].forward] if is_layer else [rule.signature for rule in form.overloads]
    fitting = [each for each in signatures if _fits(each, count, keywords)]
    names = [{_name_at(each, at) for each in fitting} for at in range(count)]
    names += [{keyword} for keyword in keywords]
    given = {name: flag for each, flag in zip(names, are_tensors, strict=True) for name in each}
    unread = {
        mask
        for mask, (padding, flag) in _CAUSAL_MASKS.items()
        if form.name in _ATTENTION and not given.get(padding) and (not flag or flag in given)
    }
    return tuple(_need(form, each - unread) for each in (*names, {"weight"}))


def _fits(signature: Signature, count: int, keywords: tuple[str, ...]) -> bool:
    has_room = count <= len(signature.positional) or signature.variadic or signature.takes_more
    return bool(has_room) and ("keepdim" not in keywords or "keepdim" in signature.names)


def _name_at(signature: Signature, at: int) -> str:
    return signature.positional[at] if at < len(signature.positional) else signature.variadic


def _need(form: Form, parameters: set[str]) -> Need:
    """`parameters` are the names that the op's overloads have for one argument."""
    name, section = form.name.removesuffix("_"), form.overloads[0].section
    operands = _OPERANDS.union(_ALSO_OPERANDS.get(name, ())).difference(_NO_OPERANDS.get(name, ()))
    is_checked = name not in _LENIENT and (section in _CHECKED_SECTIONS or name in _CHECKED)
    is_degree = "polynomial" in name and "n" in parameters
    if not is_checked or (operands.isdisjoint(parameters) and not is_degree):
        return Need.ANYWHERE
    is_strict = name in _WITHOUT_SCALARS or section in SECTIONS_WITHOUT_SCALARS
    is_added = name == "linear" and "bias" in parameters
    return Need.THERE if is_strict and not is_added else Need.THERE_UNLESS_SCALAR
