"""Views, and other ops that rearrange one tensor and keep its dtype."""

from typing import Final

from typedtorch.dtypes import INTS, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import FULL_FLOAT, INDEX, INT, ONLY_COMPLEX
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching
from typedtorch.rules.conditions import given, is_a, no
from typedtorch.rules.operands import only
from typedtorch.rules.parts import Part
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes import axes, views
from typedtorch.rules.shapes.matching import from_rank
from typedtorch.rules.values import DTypeValue

section("Views and shapes")

_IS_DTYPE: Final = is_a("size", DTypeValue, "dtype")
_HAS_ROWS: Final = {"input": from_rank(1)}
_HAS_MATRICES: Final = {"input": from_rank(2)}


def _require_matrix(call: Arguments, dtypes: DTypes) -> None:
    if (rank := call.rank("input") or 0) > 2:
        raise wrong_rank(
            f"{call.op} needs `input` of rank 2 or less, but it has rank {rank}; "
            "swap the last two dimensions with `.mT`"
        )


_VIEW = "Tensor.view torch.view_copy"
define(_VIEW, "input *size dtype", when=no(_IS_DTYPE), shape=views.reshaped("size"))
define(
    _VIEW,
    "input size",
    when=_IS_DTYPE,
    of=only("size"),
    shape=Part("same, with the last size scaled", lambda call: views.retyped(call, "size")),
)
define("reshape", "input *shape", shape=views.reshaped("shape"))
define("Tensor.expand torch.expand_copy broadcast_to", "input *size implicit", shape=views.expanded)
define("Tensor.repeat", "input *repeats", shape=views.repeated)
define("tile", "input *dims", shape=views.tiled)
define("Tensor.resize", "input *size", shape=views.reshaped("size"))
define("Tensor.resize_", "input *size", shape=shapes.sized)
define("as_strided as_strided_ torch.as_strided_copy", "input size ...", shape=shapes.sized)
define("Tensor.view_as Tensor.reshape_as Tensor.resize_as", "input other", shape=views.reshaped_as)
define("Tensor.expand_as", "input other", shape=views.expanded_as)
define("resize_as_", "input the_template", shape=shapes.like("the_template"))
define("Tensor.set_", "input source ...", checks=[matching("input source")], shape=shapes.unknown)
define("Tensor.apply_", "input callable")
define("Tensor.map_ Tensor.map2_", "input other ...", checks=[matching("input other")])

define("flatten", "input start_dim end_dim", shape=views.flattened)
define(
    "ravel",
    shape=Part("a vector of as many elements", lambda call: (axes.numel(call.shape("input")),)),
)
define("unflatten", "input dim sizes", shape=views.unflattened)
define("unsqueeze unsqueeze_ torch.unsqueeze_copy", "input dim", shape=views.unsqueezed)
define("squeeze squeeze_ torch.squeeze_copy", "input *dim", shape=views.squeezed)

define("permute torch.permute_copy", "input *dims", shape=views.permuted)
define(
    "transpose Tensor.transpose_ swapdims Tensor.swapdims_ torch.transpose_copy",
    "input dim0 dim1",
    shape=views.swapped("dim0", "dim1"),
)
define("swapaxes Tensor.swapaxes_", "input axis0 axis1", shape=views.swapped("axis0", "axis1"))
define("movedim moveaxis", "input source destination", shape=views.moved)
define("t Tensor.t_ torch.t_copy", checks=[_require_matrix], shape=views.reversed_matrix)
define("Tensor.T", shape=views.reversed_axes)
define("Tensor.__reversed__")
define("Tensor.H", takes_ranks={"input": (0, 2)}, shape=views.transposed)
define(
    "Tensor.mT Tensor.mH adjoint", takes_ranks={"input": (0, *from_rank(2))}, shape=views.transposed
)
define("flip", "input *dims", shape=shapes.along("dims"))
define("flipud", takes_ranks=_HAS_ROWS)
define("rot90", "input k dims", takes_ranks=_HAS_MATRICES, shape=views.rotated)
define("fliplr tril triu", "input ...", takes_ranks=_HAS_MATRICES)
define("roll fft.fftshift fft.ifftshift", "input ...")
define("torch.slice_copy", "input dim=0 start end step", shape=views.sliced)
define("slice_inverse", "input src ...", shape=shapes.like("src"))

define(
    "narrow narrow_copy",
    "input dim start length",
    needs={"start": INT},
    takes_ranks=_HAS_ROWS,
    shape=views.narrowed,
)
define(
    "select torch.select_copy",
    "input dim index",
    takes_ranks=_HAS_ROWS,
    shape=views.selected,
)
define(
    "Tensor.unfold torch.unfold_copy",
    "input dimension size step",
    shape=views.unfolded,
)
for _names, _dims in (
    ("diagonal torch.diagonal_copy", "dim1=0 dim2=1"),
    ("linalg.diagonal", "dim1=-2 dim2=-1"),
):
    define(_names, f"input offset=0 {_dims}", takes_ranks=_HAS_MATRICES, shape=views.diagonal)
define(
    "diag",
    "input diagonal",
    takes_ranks={"input": (1, 2)},
    shape=views.diag,
)
define(
    "diag_embed",
    "input offset dim1=-2 dim2=-1",
    takes_ranks=_HAS_ROWS,
    shape=views.embedded_diagonal,
)
define("diagflat", "input offset", shape=views.flat_diagonal)
define(
    "torch.combinations",
    "input r=2 with_replacement",
    takes_ranks={"input": (1,)},
    shape=views.combinations,
)

for _when, _shape in (
    (given("dim"), views.interleaved),
    (no(given("dim")), views.interleaved_flat),
):
    define(
        "repeat_interleave",
        "input repeats dim * output_size",
        when=_when,
        of=Part(
            "`input`", lambda call: call.dtypes("input" if "input" in call.values else "repeats")
        ),
        needs={"repeats": INDEX.or_lately(*INTS)},
        takes_ranks={"repeats": (0, 1)},
        shape=_shape,
    )

define(
    "torch.view_as_real torch.view_as_real_copy",
    accepts=ONLY_COMPLEX,
    returns=results.real,
    shape="input: * -> * 2",
)
define(
    "torch.view_as_complex torch.view_as_complex_copy",
    accepts=FULL_FLOAT.plus("Float16, Float32 or Float64", "float16"),
    returns=results.complexified,
    shape="input: * 2 -> *",
)
