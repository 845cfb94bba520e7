"""Sparse, quantized, nested and MKL-DNN tensors."""

from typedtorch.dtypes import ALL
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import FLOAT, INDEX, Accepted
from typedtorch.rules.checks import matching
from typedtorch.rules.conditions import is_tensor
from typedtorch.rules.operands import equal, only
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes import windows

section("Sparse and other layouts")

define(
    "Tensor.to_sparse Tensor.to_sparse_coo Tensor.to_sparse_csr Tensor.to_sparse_csc "
    "Tensor.to_sparse_bsr Tensor.to_sparse_bsc Tensor.coalesce Tensor.sparse_mask",
    "input ...",
)
define("Tensor.to_padded_tensor", "input ...", shape=shapes.same_rank)
define("Tensor.to_dense Tensor.to_mkldnn", "input dtype ...")
define("Tensor.values torch.values_copy", shape=shapes.unknown)
define("Tensor.indices", returns=results.int64, shape=shapes.matrix)
define(
    " ".join(
        f"Tensor.{axis}_indices torch.{axis}_indices_copy"
        for axis in ("crow", "col", "ccol", "row")
    ),
    returns=results.fixed("int64", "int32"),
    shape=shapes.unknown,
)
define(
    "Tensor.sparse_resize_ Tensor.sparse_resize_and_clear_",
    "input size ...",
    shape=shapes.sized,
)
define("resize_as_sparse_", "input the_template", shape=shapes.like("the_template"))
define(
    "torch.sparse_coo_tensor",
    "indices values size * dtype ...",
    of=only("values"),
    shape=shapes.sized,
)
define(
    " ".join(f"torch.sparse_{kind}_tensor" for kind in ("csr", "csc", "bsr", "bsc", "compressed")),
    "compressed_indices plain_indices values size * dtype ...",
    of=only("values"),
    needs={"compressed_indices": INDEX, "plain_indices": INDEX},
    checks=[matching("compressed_indices plain_indices")],
    shape=shapes.sized,
)
define(
    "smm torch.spmm torch.dsmm torch.hsmm torch.hspmm",
    "input mat2",
    of=equal("input mat2"),
    shape="input: m k, mat2: k n -> m n",
)
define(
    "sspaddmm torch.saddmm",
    "input mat1 mat2 * beta alpha",
    of=equal("input mat1 mat2"),
    shape="mat1: m k, mat2: k n, input: m n -> m n",
)
define("torch.native_norm", "input ...", returns=results.real, shape=shapes.unknown)

section("Quantization")

define(
    "torch.quantize_per_tensor",
    "input scale zero_point dtype",
    when=is_tensor("input"),
    needs={"input": FLOAT},
)
define(
    "torch.quantize_per_channel",
    "input scales zero_points axis dtype",
    needs={"input": FLOAT, "scales": FLOAT},
)
define("torch.quantize_per_tensor_dynamic", "input dtype reduce_range", needs={"input": FLOAT})
define("dequantize", when=is_tensor("input"), returns=results.fixed("float32"))
define(
    "int_repr",
    returns=results.mapped(
        "the integers underneath",
        dict.fromkeys(ALL, "uint8") | {"qint8": "int8", "qint32": "int32"},
    ),
    shape=shapes.unknown,
)
define("q_per_channel_scales", returns=results.fixed("float64", "float32"), shape=shapes.vector)
define("q_per_channel_zero_points", returns=results.fixed("int64", "float32"), shape=shapes.vector)
define("torch.fake_quantize_per_tensor_affine", "input ...", accepts=FLOAT)
define(
    "torch.fake_quantize_per_channel_affine",
    "input scale ...",
    accepts=FLOAT,
    needs={"scale": Accepted("Float32 or BFloat16", frozenset({"float32", "bfloat16"}))},
)
define("torch.quantized_batch_norm", "input ...")
define(
    "torch.fused_moving_avg_obs_fake_quant",
    "input observer_on fake_quant_on running_min running_max scale zero_point ...",
    accepts=FLOAT,
    needs=dict.fromkeys(("running_min", "running_max", "scale"), FLOAT),
)
for _dims in (1, 2, 3):
    define(
        f"torch.quantized_max_pool{_dims}d",
        "input kernel_size stride padding dilation ceil_mode",
        shape=windows.pooled(_dims),
    )
define("torch.empty_quantized", "size qtensor * dtype", of=only("qtensor"), shape=shapes.sized)
