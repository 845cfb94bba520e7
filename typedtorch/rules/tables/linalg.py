"""Factorisations, solvers and matrix functions, in `torch.linalg` and under their older names."""

from typing import Final

from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import FLOAT_OR_COMPLEX, FULL_WIDTH, INT, NOT_BOOL, PIVOTS
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import widens_input
from typedtorch.rules.conditions import is_set, no
from typedtorch.rules.operands import equal
from typedtorch.rules.parts import Part, Rank, Result, labelled
from typedtorch.rules.results import complexified, int32, int64, real, same
from typedtorch.rules.rule import define, from_rank, section

section("Linear algebra")

_HAS_MATRICES: Final = {"input": from_rank(2)}
# One matrix, vector or number for each matrix in the batch.
_MATRICES: Final = ranks.same
_VECTORS: Final = ranks.like("input", -1)
_NUMBERS: Final = ranks.like("input", -2)


def _of_matrices(names: str, *outputs: tuple[Result, Rank]) -> None:
    returns, rank = zip(*outputs, strict=True) if len(outputs) > 1 else outputs[0]
    define(
        names,
        "input ...",
        accepts=FULL_WIDTH,
        takes_ranks=_HAS_MATRICES,
        returns=returns,
        rank=rank,
    )


def _unless_batched_tolerance(rank: Rank) -> Rank:
    def apply(call: Arguments) -> int | None:
        is_plain = ranks.highest_rank(call, ("rcond", "tol", "atol", "rtol")) == 0
        return rank.apply(call) if is_plain else None

    return Part(rank.label, apply)


_MATRIX: Final = (same, _MATRICES)
_PIVOTS: Final = (int32, _VECTORS)
_INFO: Final = (int32, _NUMBERS)

_of_matrices(
    "cholesky cholesky_inverse inverse pinverse linalg.cholesky linalg.inv",
    _MATRIX,
)
_of_matrices("linalg.cholesky_ex linalg.inv_ex", _MATRIX, _INFO)
_of_matrices("det logdet linalg.det", (same, _NUMBERS))
_of_matrices("slogdet linalg.slogdet", (same, _NUMBERS), (real, _NUMBERS))
_of_matrices("linalg.cond", (real, _NUMBERS))
_of_matrices("linalg.eig", (complexified, _VECTORS), (complexified, _MATRICES))
_of_matrices("linalg.eigvals", (complexified, _VECTORS))
_of_matrices("linalg.eigh", (real, _VECTORS), _MATRIX)
_of_matrices("linalg.eigvalsh linalg.svdvals", (real, _VECTORS))
_of_matrices("svd linalg.svd", _MATRIX, (real, _VECTORS), _MATRIX)
_PRODUCT: Final = (results.of_a_product, _MATRICES)
_of_matrices(
    "torch.svd_lowrank torch.pca_lowrank",
    _PRODUCT,
    (results.chained(results.of_a_product, real), _VECTORS),
    _PRODUCT,
)
_of_matrices("linalg.matrix_sqrth", _PRODUCT)
_of_matrices("torch.lobpcg", (same, _VECTORS), _PRODUCT)
_of_matrices("qr", _MATRIX, _MATRIX)
_of_matrices("linalg.polar", _PRODUCT, _PRODUCT)
# A factor that is not asked for comes back as an empty vector.
_of_matrices("linalg.qr", (same, ranks.unknown), _MATRIX)
_of_matrices("linalg.lu", (same, ranks.unknown), _MATRIX, _MATRIX)
_of_matrices("geqrf", _MATRIX, (same, _VECTORS))
_of_matrices("linalg.lu_factor linalg.ldl_factor", _MATRIX, _PIVOTS)
_of_matrices("linalg.lu_factor_ex linalg.ldl_factor_ex", _MATRIX, _PIVOTS, _INFO)
for _when, _returns in (
    (is_set("get_infos"), (same, int32, int32)),
    (no(is_set("get_infos")), (same, int32)),
):
    define(
        "lu",
        "input pivot get_infos",
        when=_when,
        accepts=FULL_WIDTH,
        takes_ranks=_HAS_MATRICES,
        returns=_returns,
        rank=(_MATRICES, _VECTORS, _NUMBERS),
    )
define(
    "torch.lu_unpack",
    "LU_data LU_pivots ...",
    needs={"LU_pivots": PIVOTS},
    returns=(same,) * 3,
    rank=ranks.unknown,
)
for _name, _result, _change in (("pinv", results.of_a_product, 0), ("matrix_rank", int64, -2)):
    define(
        f"linalg.{_name}",
        "input rcond hermitian * tol atol rtol",
        accepts=FULL_WIDTH,
        takes_ranks=_HAS_MATRICES,
        returns=_result,
        rank=_unless_batched_tolerance(ranks.like("input", _change)),
    )
define("matrix_exp linalg.matrix_exp", accepts=FLOAT_OR_COMPLEX, takes_ranks=_HAS_MATRICES)
define("matrix_power linalg.matrix_power", "input n", takes_ranks=_HAS_MATRICES)
define("linalg.tensorinv", "input ind", accepts=FULL_WIDTH)
define(
    "linalg.matrix_norm",
    "input ord dim keepdim * dtype",
    accepts=FLOAT_OR_COMPLEX,
    takes_ranks=_HAS_MATRICES,
    checks=[widens_input],
    returns=real,
    rank=ranks.reduced_over(default_count=2),
)
define("torch.nuclear_norm", "input ...", accepts=FULL_WIDTH, returns=real, rank=ranks.unknown)
define(
    "torch.vander",
    "input ...",
    takes_ranks={"input": (1,)},
    returns=results.summed,
    rank=ranks.matrix,
)
define(
    "linalg.vander",
    "input N",
    accepts=NOT_BOOL,
    returns=results.summed,
    rank=ranks.derived("same +1, at least 2", lambda rank: max(rank, 1) + 1),
)


@labelled("broadcast; unknown if `B` may be a batch of vectors")
def _solution(call: Arguments) -> int | None:
    system, values = call.rank("A"), call.rank("B")
    if system is None or values is None:
        return None
    if values == 1:
        return system - 1
    return None if values == system - 1 else max(system, values)


def _solver(
    names: str,
    parameters: str,
    matrices: str,
    returns: Result | tuple[Result, ...] = same,
    rank: Rank | tuple[Rank, ...] | None = None,
) -> None:
    define(
        names,
        f"{parameters} ...",
        of=equal(matrices),
        accepts=FULL_WIDTH,
        needs={"pivots": INT if "ldl" in names else PIVOTS, "LU_pivots": PIVOTS},
        returns=returns,
        rank=rank or ranks.broadcast(matrices),
    )


_solver("linalg.solve", "A B", "A B", rank=_solution)
_solver("linalg.solve_ex", "A B", "A B", (same, int32), (_solution, ranks.like("A", -2)))
_solver("linalg.lstsq", "A B", "A B", (same, real, int64, real), (_solution, *(ranks.unknown,) * 3))
_solver("linalg.tensorsolve", "A B", "A B", rank=ranks.unknown)
_solver("linalg.solve_triangular", "A B", "A", rank=ranks.broadcast("A B"))
_solver("linalg.lu_solve", "LU pivots B", "LU B")
_solver("linalg.ldl_solve", "LD pivots B", "LD B")
_solver("lu_solve", "input LU_data LU_pivots", "input LU_data")
_solver("cholesky_solve", "input input2", "input input2")
_solver("triangular_solve", "input A", "input A", (same, same))
_solver("linalg.householder_product", "input tau", "input tau")
_solver("orgqr", "input input2", "input input2")
_solver("ormqr", "input input2 input3", "input input2 input3")
