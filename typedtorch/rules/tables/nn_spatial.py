"""`nn.functional`: pooling, padding, resampling and other ops on images."""

from typing import Final

from typedtorch.dtypes import BOOL, DTypes
from typedtorch.rules import results
from typedtorch.rules.accepted import (
    FLOAT,
    FLOAT_OR_COMPLEX,
    FLOAT_OR_INT64,
    INT_OR_FLOAT,
    LONG_INDEX,
    NOT_BOOL,
    Accepted,
)
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching, stores
from typedtorch.rules.conditions import is_one_of, is_set, no
from typedtorch.rules.parts import Check, ShapeRule
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes import windows
from typedtorch.rules.shapes.matching import from_rank, operand, require_multiple, require_rank
from typedtorch.rules.sizes import product
from typedtorch.rules.values import Items, Size

section("Pooling")

_WITH_INDICES: Final = (results.same, results.int64)
# Without indices, it has a kernel of its own.
_PLAINLY_POOLED: Final = {"max_pool1d": FLOAT.or_quantized()}
_WINDOW: Final = "input kernel_size stride padding dilation ceil_mode"
_AVERAGED: Final = "input kernel_size stride padding ceil_mode ..."


def _max_pool(name: str, parameters: str, accepts: Accepted, dims: int, shape: ShapeRule) -> None:
    takes_ranks = {"input": (dims + 1, dims + 2)}
    wanted = is_set("return_indices")
    for names, when, accepted, returns in (
        (f"F.{name}", no(wanted), _PLAINLY_POOLED.get(name, accepts), results.same),
        (f"F.{name}", wanted, accepts, _WITH_INDICES),
        (f"F.{name}_with_indices", None, accepts, _WITH_INDICES),
    ):
        define(
            names,
            f"{parameters} return_indices ...",
            when=when,
            accepts=accepted,
            takes_ranks=takes_ranks,
            returns=returns,
            shape=shape,
        )


for _dims in (1, 2, 3):
    _RANKS = {"input": (_dims + 1, _dims + 2)}
    _POOLED, _ADAPTED = windows.pooled(_dims), windows.adapted(_dims)
    _max_pool(f"max_pool{_dims}d", _WINDOW, INT_OR_FLOAT, _dims, _POOLED)
    _max_pool(f"adaptive_max_pool{_dims}d", "input output_size", FLOAT, _dims, _ADAPTED)
    define(
        f"torch.max_pool{_dims}d", _WINDOW, accepts=INT_OR_FLOAT, takes_ranks=_RANKS, shape=_POOLED
    )
    define(
        f"F.avg_pool{_dims}d",
        _AVERAGED,
        accepts=FLOAT_OR_INT64.or_quantized(),
        takes_ranks=_RANKS,
        shape=_POOLED,
    )
    define(
        f"F.adaptive_avg_pool{_dims}d",
        "input output_size",
        accepts=FLOAT_OR_COMPLEX.or_quantized(),
        checks=[windows.adaptable(_dims)],
        shape=_ADAPTED,
    )
    define(
        f"F.lp_pool{_dims}d",
        "input norm_type kernel_size stride ceil_mode",
        takes_ranks=_RANKS,
        returns=results.floated,
        shape=_POOLED,
    )
    define(
        f"F.max_unpool{_dims}d",
        "input indices kernel_size stride padding output_size",
        accepts=INT_OR_FLOAT,
        needs={"indices": LONG_INDEX},
        takes_ranks=_RANKS,
        shape=windows.unpooled(_dims),
    )
for _dims in (2, 3):
    _max_pool(
        f"fractional_max_pool{_dims}d",
        "input kernel_size output_size output_ratio",
        FLOAT,
        _dims,
        windows.adapted(_dims),
    )
for _name, _parameters, _accepts, _returns in (
    ("avg_pool1d", _AVERAGED, FLOAT_OR_INT64.or_quantized(), results.same),
    ("adaptive_avg_pool1d", "input output_size", FLOAT_OR_COMPLEX.or_quantized(), results.same),
    ("max_pool1d_with_indices", _WINDOW, INT_OR_FLOAT, _WITH_INDICES),
    ("adaptive_max_pool1d", "input output_size", FLOAT, _WITH_INDICES),
):
    _shape = windows.adapted(1) if "adaptive" in _name else windows.pooled(1)
    define(
        f"torch.{_name}",
        _parameters,
        accepts=_accepts,
        takes_ranks={"input": (2, 3)},
        returns=_returns,
        shape=_shape,
    )

section("Padding and resampling")

_MODE_RANKS: Final = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


def _require_spatial_rank(call: Arguments, dtypes: DTypes) -> None:
    """A mode, or a list of sizes, is for so many dimensions after batch and channel."""
    if rank := _MODE_RANKS.get(call.text("mode") or ""):
        require_rank(call, "input", (rank,))
    for name in ("size", "scale_factor"):
        if isinstance(call[name], Items | Size) and (count := call.count(name)):
            require_rank(call, "input", (count + 2,))


def _require_padded_rank(call: Arguments, dtypes: DTypes) -> None:
    """Constant padding needs the dimensions that it pads; other modes need one or two more."""
    if dims := (call.count("pad") or 0) // 2:
        is_constant = call.text("mode", "constant") in ("constant", None)
        require_rank(call, "input", from_rank(dims) if is_constant else (dims + 1, dims + 2))


def _divides(factors: str, axis: int) -> Check:
    def check(call: Arguments, dtypes: DTypes) -> None:
        require_multiple(
            call, operand(call, "input"), axis, product(map(call.size, factors.split()))
        )

    return check


_MIRRORS: Final = is_one_of("mode", "reflect replicate", default="constant")
define(
    "F.pad",
    "input pad mode value",
    when=no(_MIRRORS),
    checks=[_require_padded_rank, stores("value")],
    shape=windows.padded,
)
define(
    "F.pad",
    "input pad mode value",
    when=_MIRRORS,
    checks=[_require_padded_rank],
    accepts=NOT_BOOL,
    takes_ranks={"input": (2, 3, 4, 5)},
    shape=windows.padded,
)
define("torch.constant_pad_nd", "input pad value", checks=[stores("value")], shape=windows.padded)
define(
    "F.interpolate F.upsample F.upsample_bilinear F.upsample_nearest",
    "input size scale_factor mode ...",
    checks=[_require_spatial_rank],
    accepts=FLOAT.plus("Float or UInt8", "uint8").or_quantized(),
    takes_ranks={"input": (3, 4, 5)},
    shape=windows.interpolated,
)
define(
    "F.grid_sample torch.grid_sampler torch.grid_sampler_2d torch.grid_sampler_3d",
    "input grid ...",
    accepts=FLOAT.or_quantized(),
    needs={"grid": FLOAT},
    checks=[matching("input grid")],
    takes_ranks={"input": (4, 5), "grid": (4, 5)},
    shape=windows.sampled,
)
define(
    "F.affine_grid",
    "theta size align_corners",
    accepts=FLOAT,
    takes_ranks={"theta": (3,)},
    shape=windows.affine_grid,
)
define(
    "torch.affine_grid_generator",
    "theta size align_corners",
    accepts=NOT_BOOL,
    shape=windows.affine_grid,
)
define(
    "torch.pixel_shuffle F.pixel_shuffle",
    "input upscale_factor",
    checks=[_divides("upscale_factor upscale_factor", -3)],
    shape="input: * c h w -> * c//upscale_factor//upscale_factor h*upscale_factor w*upscale_factor",
)
define(
    "torch.pixel_unshuffle F.pixel_unshuffle",
    "input downscale_factor",
    checks=[_divides("downscale_factor", -2), _divides("downscale_factor", -1)],
    shape="input: * c h w -> * c*downscale_factor*downscale_factor "
    "h//downscale_factor w//downscale_factor",
)
define(
    "torch.channel_shuffle torch.native_channel_shuffle F.channel_shuffle F.native_channel_shuffle",
    "input groups",
    takes_ranks={"input": from_rank(3)},
    checks=[_divides("groups", 1)],
)
_FOLDABLE: Final = FLOAT_OR_COMPLEX.plus("Bool, Float or Complex", *BOOL)
define(
    "F.unfold",
    "input kernel_size dilation padding stride",
    accepts=_FOLDABLE,
    takes_ranks={"input": (3, 4)},
    shape=windows.unfolded,
)
define(
    "F.fold",
    "input output_size kernel_size dilation padding stride",
    accepts=_FOLDABLE,
    takes_ranks={"input": (2, 3)},
    shape=windows.folded,
)
