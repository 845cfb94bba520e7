"""Samples for the names that torch's op database lacks, and for traps that it does not try."""

import numpy as np
import torch
from oracle_calls import COMPARISONS, SYMBOLS, Sample, exists

from typedtorch.dtypes import LEGACY_CLASSES
from typedtorch.rules.forms import full_names


def floats(*size):
    return torch.rand(size) + 0.25


def ints(*size, high=2):
    return torch.randint(high, size)


def mask(*size):
    return torch.ones(size, dtype=torch.bool)


def quantized(*size):
    return torch.quantize_per_tensor(floats(*size), 0.1, 0, torch.quint8)


def own_samples():
    found = []

    def add(names, *args, **kwargs):
        ops = [op for name in names.split() for op in full_names(name) if exists(op)]
        found.extend(Sample(op, args, kwargs) for op in ops)

    for section in (
        creation,
        conversion,
        operators,
        indexing,
        sampling,
        arguments,
        networks,
        layouts,
    ):
        section(add)
    return found


def creation(add):
    arrays = [np.ones(2), np.ones((2, 2), np.int32), np.ones(2, bool), np.ones(2, np.complex64)]
    literals = [1, 1.5, True, 2j, [], [[]], [1, 2], [1, 2.5], [[True], [False]], (1, True), [2j, 1]]
    nested = [
        [floats(1), floats(1)],
        [ints(), 2.5],
        [np.float64(1), 2],
        [np.int32(1)],
        [np.ones(2)],
    ]
    for data in (*literals, *nested, *arrays, np.float64(1), np.int16(1), torch.Size([2]), ints(2)):
        add("torch.tensor torch.as_tensor", data)
    for data in (*literals, *arrays, ints(2)):
        add("torch.asarray", data)
        add("Tensor.new_tensor", floats(2), data) if "j" not in repr(data) else None
    for array in arrays:
        add("torch.from_numpy", array)
    legacy = " ".join(f"torch.{name}" for name in ("Tensor", *LEGACY_CLASSES))
    for args in ((), (3,), (2, 3), ([1, 0],), ((1, 0),), ([[1], [0]],), (torch.Size([2, 3]),)):
        add(legacy, *args)
        add("Tensor.new", floats(2), *args)
    add("torch.Tensor nn.Parameter", floats(2, 2))
    add("nn.Parameter")
    add("torch.FloatTensor", floats(2))
    add("torch.FloatTensor", floats())
    add("torch.LongTensor", ints(2))
    add("torch.FloatTensor", torch.tensor(2), 3)
    for dtype in (torch.bool, torch.int8, torch.half, torch.complex64, torch.qint8):
        add("torch.finfo torch.iinfo", dtype)
    add("nn.utils.rnn.pad_sequence", [floats(2, 3), floats(1, 3)])
    add("nn.utils.rnn.pad_sequence", floats(2, 3), batch_first=True)
    add("nn.Parameter", floats(2), requires_grad=False)
    add("torch.frombuffer", bytearray(16), dtype=torch.float32)
    add("torch.from_file", __file__, size=2)
    for sizes in ((2, 3), ((2, 3),), ([2],), ((),), (torch.Size([2, 3]),), (torch.tensor(2), 3)):
        add("torch.zeros torch.ones torch.empty torch.rand torch.randn", *sizes)
        add("Tensor.new_zeros Tensor.new_ones Tensor.new_empty", floats(2), *sizes)
    for value in (True, 1, 0.5, 1j, torch.tensor(1, dtype=torch.int32), floats().double()):
        add("torch.full", (2, 3), value)
    add("torch.scalar_tensor", 1)
    add("torch.tensor torch.zeros", [1], dtype=torch.float32, requires_grad=True)
    add("torch.ones_like", floats(2), requires_grad=True)
    for bounds in ((3,), (0, 3), (0, 3, 1.0), (3.0,), (torch.tensor(3),), (0, torch.tensor(3.0))):
        add("torch.arange", *bounds)
    add("torch.arange", end=3)
    add("torch.range", 0, 3)
    add("torch.linspace torch.logspace", 0, 1, 3)
    add("torch.linspace torch.logspace", 0, 1j, steps=3)
    add("torch.eye torch.randperm fft.fftfreq fft.rfftfreq", 3)
    add("torch.tril_indices torch.triu_indices", 3, 3)
    for window in ("bartlett", "blackman", "hamming", "hann", "kaiser"):
        add(f"torch.{window}_window", 4)
    add("torch.empty_strided", (2, 3), (3, 1))
    add("torch.empty_permuted", (2, 3), (1, 0))


def conversion(add):
    x = floats(2, 3)
    add("detach detach_ torch.detach_copy zero_ Tensor.cpu Tensor.share_memory_", x)
    add("Tensor.data Tensor.dtype Tensor.shape Tensor.size Tensor.tolist Tensor.numpy", x)
    add("Tensor.__len__ Tensor.__iter__ Tensor.__reversed__ Tensor.requires_grad_ Tensor.type", x)
    add("Tensor.item Tensor.tolist Tensor.T", floats())
    add("Tensor.size", x, -1)
    add("Tensor.requires_grad_", x, False)
    add("Tensor.as_subclass", x, torch.nn.Parameter)
    add("Tensor.type_as Tensor.to Tensor.copy_ Tensor.set_", x, floats(2, 3))
    for target in (torch.int32, "torch.LongTensor", "torch.DoubleTensor"):
        add("Tensor.type", x, target)
    for args in (("cpu",), (torch.device("cpu"), torch.int8), (torch.half, True), ("cpu", None)):
        add("Tensor.to", x, *args)
    add("Tensor.to", x, device="cpu", dtype=torch.int32)
    add("Tensor.to", x, memory_format=torch.contiguous_format)
    add("Tensor.view torch.view_copy", x, torch.int32)
    add("Tensor.view", x, dtype=torch.int32)
    add("Tensor.view Tensor.reshape Tensor.resize Tensor.resize_", x, 3, 1, 2)
    add("Tensor.resize_as resize_as_", x, floats(6))
    add("Tensor.permute Tensor.flip Tensor.squeeze", x, 1, 0)
    add("Tensor.expand Tensor.repeat Tensor.tile", x, 1, 2, 3)
    add("Tensor.view Tensor.expand Tensor.repeat", x, torch.tensor(2), 3)
    add("Tensor.apply_", x, abs)
    add("Tensor.map_", x, x, max)
    add("Tensor.map2_", x, x, x, max)
    add("slice_inverse", floats(4)[:2], floats(2))
    add("torch.slice_copy torch.unbind_copy", x)
    add("torch.select_copy", x, 0, 1)
    add("torch.split_copy", x, 1)
    add("Tensor.fill_diagonal_", x, 1)
    add("fill fill_", x, floats())
    add("torch.atleast_1d torch.atleast_2d torch.atleast_3d torch.broadcast_tensors", floats(3), x)
    add("torch.meshgrid", floats(2), floats(3), indexing="ij")
    add("torch.block_diag torch.cartesian_prod", floats(2), floats(3))
    add("torch.cat", [torch.tensor([]), x])
    add("torch.cat torch.stack", (x, x), axis=1)


def operators(add):
    arrays = np.ones(3), np.ones(3, np.float32), np.ones(3, int), np.ones((3, 3), bool)
    for name in (*SYMBOLS, *COMPARISONS):
        make = floats if name not in ("and", "or", "xor", "lshift", "rshift") else ints
        forms = f"Tensor.__{name}__ Tensor.__r{name}__ Tensor.__i{name}__"
        add(forms, make(3, 3) + 1, make(3, 3) + 1)
        for array in arrays if name in SYMBOLS else ():
            add(f"Tensor.__{name}__ Tensor.__i{name}__", make(3) + 1, array)
    add("Tensor.__neg__ Tensor.__pos__ Tensor.__abs__ abs_ Tensor.absolute_", floats(3))
    add("Tensor.__index__", ints())
    add("Tensor.__invert__", ints(3))
    add("Tensor.__pow__", floats(3), -1)


def indexing(add):
    x, row, every = floats(3, 3, 3), ints(2), slice(None)
    indices = (
        *(0, None, ..., True, (), slice(1, None), (0, 1), (..., 0), (every, None, 1), [0, 1]),
        *([True, False, True], ([0, 1], [1, 2]), (every, [0]), np.int64(1), np.array([[0, 1]])),
        *(row, ints(), ints(2, 2), mask(3), mask(3, 3), mask(), (row, row), (row, every, row)),
        *((ints(2, 1), row), (mask(3), 0), (0, row), (..., mask(3)), np.ones(3, bool), (None, row)),
    )
    for index in indices:
        add("Tensor.__getitem__", x, index)
        add("Tensor.__setitem__", x, index, 1)
    for index in (
        0,
        every,
        row,
        ints(),
        [0, 1],
        mask(3),
        (row, row),
        (0, mask(3)),
        (mask(3), mask(3)),
    ):
        for value in (floats(), x[index]):
            for dtype in (torch.float32, torch.float64, torch.int64):
                add("Tensor.__setitem__", x, index, value.to(dtype))
    for dtype in (torch.uint8, torch.int8, torch.int16, torch.int32, torch.float32):
        for index in (mask(3).to(dtype), mask().to(dtype), mask(3, 3).to(dtype)):
            add("Tensor.__getitem__", x, index)
    add("torch.where", mask(3), floats(3), floats(3))
    add("torch.where", mask(3), 1, 0)
    add("torch.where", mask(3), 1.0, 0)
    add("torch.where", mask(3, 2))
    add("Tensor.where", floats(3), mask(3), floats(3))
    add("masked_fill Tensor.masked_fill_", x, mask(3), -1e9)
    add("masked_fill Tensor.masked_fill_", x, mask(3), float("-inf"))
    for value in (float("inf"), float("nan"), 255, 255.5, 300, -1, -129, -256, 2**31):
        for target in (x, floats(1)):
            add("fill_", target, value)
            add("masked_fill", target, mask(1), value)
            add("index_fill", target, 0, ints(1, high=1), value)
            add("Tensor.__setitem__", target, 0, value)
            add("Tensor.__setitem__", target, mask(len(target)), value)
        add("scatter", x, 0, ints(1, 1, 1), value)
    add("torch.repeat_interleave", row + 1)


def sampling(add):
    x = floats(3, 3)
    add("torch.randint", 3, (2, 2))
    add("torch.randint", 1, 3, (2,))
    add("torch.randint", 3, size=())
    add("torch.randint", low=0, high=3, size=[2])
    add("torch.rand_like torch.randn_like torch.poisson", x)
    add("bernoulli Tensor.bernoulli_ Tensor.geometric_", x, 0.5)
    add("torch.binomial", x * 4, x / 2)
    add("torch.normal", 0.0, 1.0, (2, 2))
    add("torch.normal", 0.0, x)
    add("typedtorch.categorical", x, 2)
    add("Tensor.random_ Tensor.normal_ Tensor.uniform_ Tensor.cauchy_", x)
    add("Tensor.exponential_ Tensor.log_normal_ nn.init.zeros_ nn.init.ones_", x)
    for name in ["eye", "normal", "uniform", "trunc_normal", "orthogonal"]:
        add(f"nn.init.{name}_ nn.init.{name}", x)
    for name in ("kaiming_normal", "kaiming_uniform", "xavier_normal", "xavier_uniform"):
        add(f"nn.init.{name}_ nn.init.{name}", x)
    add("nn.init.constant_ nn.init.constant nn.init.sparse_ nn.init.sparse", x, 0.5)
    add("nn.init.dirac_ nn.init.dirac", floats(2, 2, 3))


def arguments(add):
    x, y = floats(3, 3), floats(3, 3)
    add("sum mean amax max std logsumexp", x, axis=1, keepdims=True)
    add("std var", x, True)
    add("Tensor.cumsum_ Tensor.cumprod_", x, 0)
    add("Tensor.float_power_", x.double(), 2)
    add("Tensor.backward", floats().requires_grad_())
    add("Tensor.backward", floats().requires_grad_(), floats())
    add("linalg.polar linalg.matrix_sqrth", torch.eye(3))
    add("max min", x, y)
    add("clamp Tensor.clamp_", x, x, y)
    add("clamp Tensor.clamp_", x, min=0.5)
    add("clamp Tensor.clamp_", x, 0, 1)
    add("lerp Tensor.lerp_", x, y, y)
    add("round", x, decimals=1)
    add("div Tensor.div_", x, y, rounding_mode="floor")
    add("div", x, y, rounding_mode=None)
    add("Tensor.polygamma Tensor.polygamma_", x, 1)
    add("torch.polygamma special.polygamma", 1, x)
    add("special.gammainc special.gammaincc", x, y)
    add("bincount", ints(4), floats(4))
    add("torch.bucketize torch.searchsorted", floats(3), floats(3), out_int32=True)
    add("nonzero", x, as_tuple=True)
    add("unique", x, return_counts=True)
    add("torch.chain_matmul", x, y, x)
    add("torch.vander", floats(3))
    add("torch.frobenius_norm", x, [0, 1])
    add("torch.nuclear_norm torch.norm_except_dim", x)
    add("torch.lobpcg", torch.diag(floats(9)), k=2)
    add("torch.svd_lowrank torch.pca_lowrank", x, q=2)
    add("torch.segment_reduce", floats(4), "sum", lengths=torch.tensor([2, 2]))
    add("stft", floats(32), 8, window=floats(8), return_complex=False)
    for equation in ("ij,jk", "ij,ij->ij", "ij,ij->", "ij,kl->il", "...i,...i->...", "ij,ij->i"):
        add("torch.einsum", equation, x, y)
    for equation in ("ij->", "ij->ji", "ii", "ii->i", "...j->j"):
        add("torch.einsum", equation, x)
    add("torch.einsum", "ij,jk,kl->il", x, y, x)
    add("torch.einsum", "ij,jk", [x, y])


def networks(add):
    x, image, signal, scale = floats(3, 4), floats(2, 4, 4, 4), floats(2, 4, 4), floats(4)
    add("F.gumbel_softmax F.sigmoid F.tanh F.dropout1d F.dropout torch.rrelu F.rrelu_", x)
    add("F.dropout", x, training=False)
    for name in ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"):
        add(f"torch.{name} torch.{name}_ torch.native_dropout", x, 0.5, True)
    add("F.fold", floats(1, 4, 4), (3, 3), 2)
    add("F.affine_grid torch.affine_grid_generator", floats(1, 2, 3), [1, 1, 2, 2], False)
    add("torch.grid_sampler", image, floats(2, 2, 2, 2), 0, 0, False)
    add("F.upsample", image, scale_factor=2)
    add("F.native_channel_shuffle torch.native_channel_shuffle", image, 2)
    for dims, data in enumerate((signal, image, floats(1, 2, 4, 4, 4)), start=1):
        add(f"F.lp_pool{dims}d", data, 2, 2)
        add(f"F.max_pool{dims}d torch.max_pool{dims}d F.max_pool{dims}d_with_indices", data, 2)
        add(f"torch.max_pool{dims}d_with_indices torch.avg_pool{dims}d", data, 2)
        add(f"F.adaptive_max_pool{dims}d_with_indices F.adaptive_max_pool{dims}d", data, 2)
        add(f"torch.adaptive_max_pool{dims}d torch.adaptive_avg_pool{dims}d", data, 2)
        add(f"F.fractional_max_pool{dims}d_with_indices", data, 2, 2)
        add(f"torch.quantized_max_pool{dims}d", quantized(*data.shape), [2] * dims)
    add("torch.conv_tbc F.conv_tbc", signal, floats(1, 4, 4), scale)
    add("torch.convolution", signal, floats(4, 4, 2), scale, [1], [0], [1], False, [0], 1)
    add("F.conv2d", image, floats(4, 4, 1, 1), scale.bool(), padding="valid")
    add("torch.gradient", x.half(), spacing=[torch.arange(3), torch.arange(4).half()])
    add("F.linear", x, floats(4, 4), scale)
    add("F.linear", signal, floats(4, 4), scale)
    add("F.layer_norm torch.layer_norm", x, (4,), scale, scale)
    add("F.group_norm torch.group_norm", signal, 2, scale, scale)
    add("F.batch_norm F.instance_norm", signal, scale, scale, scale, scale)
    add("torch.batch_norm torch.instance_norm", signal, *[scale] * 4, True, 0.1, 1e-5, False)
    add("torch.batch_norm_update_stats", signal, scale, scale, 0.1)
    add("torch.embedding", x, ints(2, 2))
    add("F.embedding", ints(2, 2), x)
    add("torch.embedding_bag", x, ints(4), torch.tensor([0, 2]))
    add("torch.embedding_renorm_", x, ints(2), 1.0, 2.0)
    add("F.scaled_dot_product_attention", image, image, image, mask(4, 4))
    add("F.scaled_dot_product_attention", image, image, image, dropout_p=0.1, scale=0.5)
    add("F.batch_norm", signal, scale, scale, training=True, momentum=0.1, eps=1e-5)
    square, labels, signs = floats(4, 4), ints(3), torch.ones(3)
    attention = (4, 2, floats(12, 4), floats(12), None, None, False, 0.0, square, scale)
    add("F.multi_head_attention_forward", signal, signal, signal, *attention)
    add("F.multi_head_attention_forward", x, x, x, *attention, average_attn_weights=False)
    for name, gates in (("rnn_relu", 1), ("rnn_tanh", 1), ("gru", 3), ("lstm", 4)):
        weights, last = [floats(4 * gates, 4)] * 2, floats(1, 4, 4)
        add(f"torch.{name}_cell", x, [x, x] if name == "lstm" else x, *weights)
        state = [last, last] if name == "lstm" else last
        add(f"torch.{name}", signal, state, weights, False, 1, 0.0, False, False, False)
    for reduction in ("mean", "none"):
        add("F.cross_entropy F.nll_loss", x, labels, scale, reduction=reduction)
        add("F.cross_entropy", signal, ints(2, 4), reduction=reduction)
        add("F.cross_entropy", x, x, scale, reduction=reduction)
        add(
            "F.binary_cross_entropy F.binary_cross_entropy_with_logits",
            x / 2,
            x / 2,
            reduction=reduction,
        )
    add("F.mse_loss F.l1_loss", x, x, reduce=False)
    add("F.cross_entropy", x, labels, ignore_index=-1, label_smoothing=0.1)
    for reduction in (0, 1):
        add("torch.kl_div", x, x, reduction)
        add("torch.binary_cross_entropy_with_logits", x, x, None, None, reduction)
        add("torch.hinge_embedding_loss", x, x, 1.0, reduction)
        add("torch.poisson_nll_loss", x, x, True, False, 1e-8, reduction)
        add("torch.cosine_embedding_loss", x, x, signs, 0.0, reduction)
        add("torch.margin_ranking_loss", signs, signs, signs, 0.0, reduction)
        add("torch.triplet_margin_loss", x, x, x, reduction=reduction)
        add("torch.ctc_loss", floats(4, 2, 3), ints(2, 2) + 1, [4, 4], [2, 2], 0, reduction)


def layouts(add):
    x = floats(4, 4)
    coo, csr, csc = x.to_sparse(), x.to_sparse_csr(), x.to_sparse_csc()
    add("Tensor.to_sparse_coo Tensor.to_sparse_csr Tensor.to_sparse_csc Tensor.to_mkldnn", x)
    add("Tensor.to_sparse_bsr Tensor.to_sparse_bsc", x, (2, 2))
    add("Tensor.coalesce Tensor.to_dense Tensor.values torch.native_norm", coo)
    add("Tensor.indices", coo)
    add("torch.values_copy", csr)
    add(
        "Tensor.crow_indices Tensor.col_indices torch.crow_indices_copy torch.col_indices_copy", csr
    )
    add(
        "Tensor.ccol_indices Tensor.row_indices torch.ccol_indices_copy torch.row_indices_copy", csc
    )
    add("Tensor.sparse_mask", x, coo)
    add("Tensor.sparse_resize_ Tensor.sparse_resize_and_clear_", coo, (5, 5), 2, 0)
    add("resize_as_sparse_", coo, coo)
    add("smm torch.spmm torch.dsmm torch.hsmm torch.hspmm torch.mm", coo, x)
    add("sspaddmm torch.saddmm", coo, coo, x)
    add("torch.sparse_coo_tensor", ints(2, 3), floats(3), (2, 2))
    parts = torch.tensor([0, 1]), torch.tensor([0])
    add("torch.sparse_csr_tensor torch.sparse_csc_tensor", *parts, floats(1), (1, 1))
    add("torch.sparse_bsr_tensor torch.sparse_bsc_tensor", *parts, floats(1, 2, 2), (2, 2))
    add("torch.sparse_compressed_tensor", *parts, floats(1), (1, 1), layout=torch.sparse_csr)
    scales, zeros = floats(4), torch.zeros(4, dtype=torch.int32)
    add("torch.quantize_per_tensor", x, 0.1, 0, torch.qint8)
    add("torch.quantize_per_tensor_dynamic", x, torch.quint8, False)
    add("torch.quantize_per_channel", x, scales, zeros, 0, torch.qint8)
    by_channel = torch.quantize_per_channel(x, scales, zeros, 0, torch.qint8)
    add("dequantize int_repr q_per_channel_scales q_per_channel_zero_points", by_channel)
    add("dequantize", x)
    add("torch.empty_quantized", (2, 2, 2), quantized(2))
    add("torch.quantized_batch_norm", quantized(1, 4, 2, 2), *[scales] * 4, 1e-5, 0.1, 0)
    add("torch.fake_quantize_per_tensor_affine", x, 0.1, 0, 0, 255)
    add("torch.fake_quantize_per_channel_affine", x, scales, zeros, 0, 0, 255)
    observer = ints(1), ints(1), floats(1), floats(1), floats(1), zeros[:1]
    add("torch.fused_moving_avg_obs_fake_quant", x, *observer, 0.1, 0, 255, 0)
    add("Tensor.to_padded_tensor", torch.nested.nested_tensor([x, x]), 0.0)
