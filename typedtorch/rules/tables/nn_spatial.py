"""`nn.functional`: pooling, padding, resampling and other ops on images."""

from typing import Final

from typedtorch.dtypes import BOOL, DTypes
from typedtorch.rules import ranks, results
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
from typedtorch.rules.rule import define, from_rank, require_rank, section
from typedtorch.rules.values import Items

section("Pooling")

_WITH_INDICES: Final = (results.same, results.int64)
_WINDOW: Final = "input kernel_size stride padding dilation ceil_mode"


def _max_pool(name: str, parameters: str, accepts: Accepted, dims: int) -> None:
    takes_ranks = {"input": (dims + 1, dims + 2)}
    wanted = is_set("return_indices")
    for names, when, returns in (
        (f"F.{name}", no(wanted), results.same),
        (f"F.{name}", wanted, _WITH_INDICES),
        (f"F.{name}_with_indices", None, _WITH_INDICES),
    ):
        define(
            names,
            f"{parameters} return_indices ...",
            when=when,
            accepts=accepts,
            takes_ranks=takes_ranks,
            returns=returns,
        )


for _dims in (1, 2, 3):
    _RANKS = {"input": (_dims + 1, _dims + 2)}
    _max_pool(f"max_pool{_dims}d", _WINDOW, INT_OR_FLOAT, _dims)
    _max_pool(f"adaptive_max_pool{_dims}d", "input output_size", FLOAT, _dims)
    define(f"torch.max_pool{_dims}d", _WINDOW, accepts=INT_OR_FLOAT, takes_ranks=_RANKS)
    define(
        f"F.avg_pool{_dims}d",
        "input ...",
        accepts=FLOAT_OR_INT64.or_quantized(),
        takes_ranks=_RANKS,
    )
    define(
        f"F.adaptive_avg_pool{_dims}d", "input output_size", accepts=FLOAT_OR_COMPLEX.or_quantized()
    )
    define(f"F.lp_pool{_dims}d", "input ...", takes_ranks=_RANKS, returns=results.floated)
    define(
        f"F.max_unpool{_dims}d",
        "input indices ...",
        accepts=INT_OR_FLOAT,
        needs={"indices": LONG_INDEX},
        takes_ranks=_RANKS,
    )
for _dims in (2, 3):
    _max_pool(
        f"fractional_max_pool{_dims}d", "input kernel_size output_size output_ratio", FLOAT, _dims
    )
define("torch.avg_pool1d", "input ...", accepts=FLOAT_OR_INT64.or_quantized())
define("torch.adaptive_avg_pool1d", "input output_size", accepts=FLOAT_OR_COMPLEX.or_quantized())
define("torch.max_pool1d_with_indices", _WINDOW, accepts=INT_OR_FLOAT, returns=_WITH_INDICES)
define("torch.adaptive_max_pool1d", "input output_size", accepts=FLOAT, returns=_WITH_INDICES)

section("Padding and resampling")

_MODE_RANKS: Final = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


def _require_spatial_rank(call: Arguments, dtypes: DTypes) -> None:
    """A mode, or a list of sizes, is for so many dimensions after batch and channel."""
    if rank := _MODE_RANKS.get(call.text("mode") or ""):
        require_rank(call, "input", (rank,))
    if isinstance(size := call["size"], Items):
        require_rank(call, "input", (len(size.items) + 2,))


def _require_padded_rank(call: Arguments, dtypes: DTypes) -> None:
    """Constant padding needs the dimensions that it pads; other modes need one or two more."""
    if dims := (call.count("pad") or 0) // 2:
        is_constant = call.text("mode", "constant") in ("constant", None)
        require_rank(call, "input", from_rank(dims) if is_constant else (dims + 1, dims + 2))


_MIRRORS: Final = is_one_of("mode", "reflect replicate", default="constant")
define(
    "F.pad",
    "input pad mode value",
    when=no(_MIRRORS),
    checks=[_require_padded_rank, stores("value")],
)
define(
    "F.pad",
    "input pad mode value",
    when=_MIRRORS,
    checks=[_require_padded_rank],
    accepts=NOT_BOOL,
    takes_ranks={"input": (2, 3, 4, 5)},
)
define("torch.constant_pad_nd", "input pad value", checks=[stores("value")])
define(
    "F.interpolate F.upsample F.upsample_bilinear F.upsample_nearest",
    "input size scale_factor mode ...",
    checks=[_require_spatial_rank],
    accepts=FLOAT.plus("Float or UInt8", "uint8").or_quantized(),
    takes_ranks={"input": (3, 4, 5)},
)
define(
    "F.grid_sample torch.grid_sampler torch.grid_sampler_2d torch.grid_sampler_3d",
    "input grid ...",
    accepts=FLOAT.or_quantized(),
    needs={"grid": FLOAT},
    checks=[matching("input grid")],
    takes_ranks={"input": (4, 5), "grid": (4, 5)},
)
define(
    "F.affine_grid",
    "theta size align_corners",
    accepts=FLOAT,
    takes_ranks={"theta": (3,)},
    rank=ranks.sized,
)
define(
    "torch.affine_grid_generator", "theta size align_corners", accepts=NOT_BOOL, rank=ranks.sized
)
define(
    "torch.pixel_shuffle torch.pixel_unshuffle torch.channel_shuffle torch.native_channel_shuffle "
    "F.pixel_shuffle F.pixel_unshuffle F.channel_shuffle F.native_channel_shuffle",
    "input ...",
    takes_ranks={"input": from_rank(3)},
)
_FOLDABLE: Final = FLOAT_OR_COMPLEX.plus("Bool, Float or Complex", *BOOL)
define(
    "F.unfold",
    "input ...",
    accepts=_FOLDABLE,
    takes_ranks={"input": (3, 4)},
    rank=ranks.like("input", -1),
)
define(
    "F.fold",
    "input ...",
    accepts=_FOLDABLE,
    takes_ranks={"input": (2, 3)},
    rank=ranks.like("input", 1),
)
