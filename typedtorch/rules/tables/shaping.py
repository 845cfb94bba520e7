"""Views, and other ops that rearrange one tensor and keep its dtype."""

from typing import Final

from typedtorch.dtypes import INTS, DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import FULL_FLOAT, INDEX, INT, ONLY_COMPLEX
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching
from typedtorch.rules.conditions import given, is_a, no
from typedtorch.rules.operands import only
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.rule import define, from_rank, section
from typedtorch.rules.values import NONE, DTypeValue

section("Views and shapes")

_IS_DTYPE: Final = is_a("size", DTypeValue, "dtype")
_HAS_ROWS: Final = {"input": from_rank(1)}
_HAS_MATRICES: Final = {"input": from_rank(2)}


@labelled("length of `size`")
def _viewed(call: Arguments) -> int | None:
    return call.rank("input") if call["size"] == NONE else ranks.sized.apply(call)


@labelled("length of `size`")
def _expanded(call: Arguments) -> int | None:
    sizes = ranks.sized if "size" in call.values else ranks.length_of("repeats")
    count, rank = sizes.apply(call), call.rank("input")
    if count is not None and rank is not None and count < rank:
        raise wrong_rank(
            f"{call.op} needs a size for each of the {rank} dimensions of `input`, but got {count}"
        )
    return count


@labelled("same")
def _permuted(call: Arguments) -> int | None:
    count, rank = call.count("dims"), call.rank("input")
    if count is not None and rank is not None and count != rank:
        raise wrong_rank(f"{call.op} lists {count} dimensions, but `input` has rank {rank}")
    return count if rank is None else rank


@labelled("by the dimensions merged")
def _flattened(call: Arguments) -> int | None:
    rank, start, end = call.rank("input"), call.integer("start_dim", 0), call.integer("end_dim", -1)
    ranks.check_dim(call, rank, "start_dim")
    ranks.check_dim(call, rank, "end_dim")
    if rank in (0, 1):
        return 1
    if start is None or end is None:
        return None
    if rank is None:
        return start - end if start >= 0 > end else None
    return rank - max(end % rank - start % rank, 0)


@labelled("by `sizes`")
def _unflattened(call: Arguments) -> int | None:
    rank, count = ranks.same_along_dim.apply(call), call.count("sizes")
    return None if rank is None or count is None else rank + count - 1


@labelled("same +1")
def _unsqueezed(call: Arguments) -> int | None:
    rank = ranks.like("input", 1).apply(call)
    ranks.check_dim(call, rank)
    return rank


@labelled("unknown, as it depends on sizes")
def _squeezed(call: Arguments) -> int | None:
    return 0 if ranks.same_along_dim.apply(call) == 0 else None


@labelled("same, at least the length of `dims`")
def _tiled(call: Arguments) -> int | None:
    rank, count = call.rank("input"), call.count("dims")
    return None if rank is None or count is None else max(rank, count)


def _require_matrix(call: Arguments, dtypes: DTypes) -> None:
    if (rank := call.rank("input") or 0) > 2:
        raise wrong_rank(
            f"{call.op} needs `input` of rank 2 or less, but it has rank {rank}; "
            "swap the last two dimensions with `.mT`"
        )


_VIEW = "Tensor.view torch.view_copy"
define(_VIEW, "input *size dtype", when=no(_IS_DTYPE), rank=_viewed)
define(_VIEW, "input size", when=_IS_DTYPE, of=only("size"))
define("reshape", "input *shape", rank=ranks.length_of("shape"))
define("Tensor.expand torch.expand_copy broadcast_to", "input *size implicit", rank=_expanded)
define("Tensor.repeat", "input *repeats", rank=_expanded)
define("tile", "input *dims", rank=_tiled)
define("Tensor.resize Tensor.resize_", "input *size", rank=ranks.sized)
define("as_strided as_strided_ torch.as_strided_copy", "input size ...", rank=ranks.sized)
define(
    "Tensor.view_as Tensor.reshape_as Tensor.expand_as Tensor.resize_as",
    "input other",
    rank=ranks.like("other"),
)
define("resize_as_", "input the_template", rank=ranks.like("the_template"))
define("Tensor.set_", "input source ...", checks=[matching("input source")], rank=ranks.unknown)
define("Tensor.apply_", "input callable")
define("Tensor.map_ Tensor.map2_", "input other ...", checks=[matching("input other")])

define("flatten", "input start_dim end_dim", rank=_flattened)
define("ravel", rank=ranks.vector)
define("unflatten", "input dim sizes", rank=_unflattened)
define("unsqueeze unsqueeze_ torch.unsqueeze_copy", "input dim", rank=_unsqueezed)
define("squeeze squeeze_ torch.squeeze_copy", "input *dim", rank=_squeezed)

define("permute torch.permute_copy", "input *dims", rank=_permuted)
define(
    "transpose swapdims torch.transpose_copy", "input dim0 dim1", rank=ranks.along("dim0", "dim1")
)
define("swapaxes", "input axis0 axis1", rank=ranks.along("axis0", "axis1"))
define("movedim moveaxis", "input source destination", rank=ranks.along("source", "destination"))
define("t torch.t_copy", checks=[_require_matrix])
define("Tensor.T Tensor.__reversed__")
define("Tensor.H", takes_ranks={"input": (0, 2)})
define("Tensor.mT Tensor.mH adjoint", takes_ranks={"input": (0, *from_rank(2))})
define("flip", "input *dims", rank=ranks.along("dims"))
define("flipud", takes_ranks=_HAS_ROWS)
define("fliplr rot90 tril triu", "input ...", takes_ranks=_HAS_MATRICES)
define("roll fft.fftshift fft.ifftshift torch.slice_copy", "input ...")
define("slice_inverse", "input src ...", rank=ranks.like("src"))

define(
    "narrow narrow_copy",
    "input dim start length",
    needs={"start": INT},
    takes_ranks=_HAS_ROWS,
    rank=ranks.same_along_dim,
)
define(
    "select torch.select_copy",
    "input dim index",
    takes_ranks=_HAS_ROWS,
    rank=ranks.along("dim", change=-1),
)
define(
    "Tensor.unfold torch.unfold_copy",
    "input dimension ...",
    rank=ranks.along("dimension", change=1),
)
define(
    "diagonal linalg.diagonal torch.diagonal_copy",
    "input ...",
    takes_ranks=_HAS_MATRICES,
    rank=ranks.like("input", -1),
)
define(
    "diag",
    "input diagonal",
    takes_ranks={"input": (1, 2)},
    rank=ranks.derived("1 to 2, 2 to 1", lambda rank: 3 - rank),
)
define("diag_embed", "input ...", takes_ranks=_HAS_ROWS, rank=ranks.like("input", 1))
define("diagflat", "input offset", rank=ranks.matrix)
define("torch.combinations", "input ...", takes_ranks={"input": (1,)}, rank=ranks.unknown)

for _when, _rank in ((given("dim"), ranks.same_along_dim), (no(given("dim")), ranks.vector)):
    define(
        "repeat_interleave",
        "input repeats dim * output_size",
        when=_when,
        of=Part(
            "`input`", lambda call: call.dtypes("input" if "input" in call.values else "repeats")
        ),
        needs={"repeats": INDEX.or_lately(*INTS)},
        rank=_rank,
    )

define(
    "torch.view_as_real torch.view_as_real_copy",
    accepts=ONLY_COMPLEX,
    returns=results.real,
    rank=ranks.like("input", 1),
)
define(
    "torch.view_as_complex torch.view_as_complex_copy",
    accepts=FULL_FLOAT.plus("Float16, Float32 or Float64", "float16"),
    takes_ranks=_HAS_ROWS,
    returns=results.complexified,
    rank=ranks.like("input", -1),
)
