"""Factorisations, solvers and matrix functions, in `torch.linalg` and under their older names."""

from typing import Final

from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import FLOAT_OR_COMPLEX, FULL_WIDTH, INT, NOT_BOOL, PIVOTS
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.checks import widens_input
from typedtorch.rules.conditions import all_set, given, is_one_of, is_set, no
from typedtorch.rules.operands import equal
from typedtorch.rules.parts import Condition, Part, Result, ShapeRule, labelled
from typedtorch.rules.results import complexified, int32, int64, real, same
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes import axes, views
from typedtorch.rules.shapes.matching import from_rank
from typedtorch.rules.shapes.patterns import match, pattern, patterns
from typedtorch.rules.sizes import ANY_SHAPE, Shape, are_equal, of_rank
from typedtorch.rules.values import NONE

section("Linear algebra")

_HAS_MATRICES: Final = {"input": from_rank(2)}
_SQUARE: Final = "input: * n n ->"
_OBLONG: Final = "input: * m n ->"
_FACTORED: Final = f"{_OBLONG} * m n, * min(m,n)"
_PRODUCT: Final = results.of_a_product


def _of_matrices(
    names: str,
    shape: str | ShapeRule,
    *returns: Result,
    parameters: str = "...",
    when: Condition | None = None,
) -> None:
    define(
        names,
        f"input {parameters}",
        when=when,
        accepts=FULL_WIDTH,
        returns=returns if len(returns) > 1 else returns[0],
        shape=shape,
    )


_of_matrices(
    "cholesky cholesky_inverse inverse linalg.cholesky linalg.inv", f"{_SQUARE} * n n", same
)
_of_matrices("pinverse", f"{_OBLONG} * n m", same)
_of_matrices("linalg.cholesky_ex linalg.inv_ex", f"{_SQUARE} * n n, *", same, int32)
_of_matrices("det logdet linalg.det", f"{_SQUARE} *", same)
_of_matrices("slogdet linalg.slogdet", f"{_SQUARE} *", same, real)
_of_matrices("linalg.cond", f"{_OBLONG} *", real)
_of_matrices("linalg.eig", f"{_SQUARE} * n, * n n", complexified, complexified)
_of_matrices("linalg.eigvals", f"{_SQUARE} * n", complexified)
_of_matrices("linalg.eigh", f"{_SQUARE} * n, * n n", real, same)
_of_matrices("linalg.eigvalsh", f"{_SQUARE} * n", real)
_of_matrices("linalg.svdvals", f"{_OBLONG} * min(m,n)", real)
_THIN: Final = f"{_OBLONG} * m min(m,n), * min(m,n), "
_FULL: Final = f"{_OBLONG} * m m, * min(m,n), * n n"
_SOME: Final = all_set("some compute_uv", default=True)
_FULL_MATRICES: Final = is_set("full_matrices", default=True)
for _name, _parameters, _when, _shape in (
    ("svd", "some compute_uv", _SOME, f"{_THIN}* n min(m,n)"),
    ("svd", "some compute_uv", no(_SOME), _FULL),
    ("linalg.svd", "full_matrices * driver", _FULL_MATRICES, _FULL),
    ("linalg.svd", "full_matrices * driver", no(_FULL_MATRICES), f"{_THIN}* min(m,n) n"),
):
    _of_matrices(_name, _shape, same, real, same, parameters=_parameters, when=_when)
_of_matrices(
    "torch.svd_lowrank torch.pca_lowrank",
    f"{_OBLONG} * m min(q,min(m,n)), * min(q,min(m,n)), * n min(q,min(m,n))",
    *(_PRODUCT, results.chained(_PRODUCT, real), _PRODUCT),
    parameters="q=6 ...",
)
_of_matrices("linalg.matrix_sqrth", f"{_SQUARE} * n n", _PRODUCT)
_of_matrices("torch.lobpcg", f"{_SQUARE} * k, * n k", same, _PRODUCT, parameters="k ...")
_of_matrices("linalg.polar", f"{_OBLONG} * m n, * n n", _PRODUCT, _PRODUCT)
_TRIANGLE: Final = "* min(m,n) n"
# A factor that is not asked for comes back as an empty vector.
for _name, _parameter, _when, _shape in (
    ("qr", "some", is_set("some", default=True), f"* m min(m,n), {_TRIANGLE}"),
    ("qr", "some", no(is_set("some", default=True)), "* m m, * m n"),
    ("linalg.qr", "mode", is_one_of("mode", "reduced", "reduced"), f"* m min(m,n), {_TRIANGLE}"),
    ("linalg.qr", "mode", is_one_of("mode", "complete", "reduced"), "* m m, * m n"),
    ("linalg.qr", "mode", is_one_of("mode", "r", "reduced"), f"0, {_TRIANGLE}"),
):
    _of_matrices(_name, f"{_OBLONG} {_shape}", same, same, parameters=_parameter, when=_when)
for _when, _shape in (
    (is_set("pivot", default=True), "* m m"),
    (no(is_set("pivot", default=True)), "0"),
):
    _of_matrices(
        "linalg.lu",
        f"{_OBLONG} {_shape}, * m min(m,n), {_TRIANGLE}",
        *(same,) * 3,
        parameters="* pivot",
        when=_when,
    )
_of_matrices("geqrf", _FACTORED, same, same)
_of_matrices("linalg.lu_factor", _FACTORED, same, int32)
_of_matrices("linalg.lu_factor_ex", f"{_FACTORED}, *", same, int32, int32)
_of_matrices("linalg.ldl_factor", f"{_SQUARE} * n n, * n", same, int32)
_of_matrices("linalg.ldl_factor_ex", f"{_SQUARE} * n n, * n, *", same, int32, int32)
for _when, _returns in (
    (is_set("get_infos"), (same, int32, int32)),
    (no(is_set("get_infos")), (same, int32)),
):
    _of_matrices("lu", f"{_FACTORED}, *", *_returns, parameters="pivot get_infos", when=_when)
_UNPACKS: Final = all_set("unpack_data unpack_pivots", default=True)
for _when, _shapes in (
    (_UNPACKS, patterns(f"LU_data: * m n -> * m m, * m min(m,n), {_TRIANGLE}")),
    (no(_UNPACKS), (shapes.unknown,)),
):
    define(
        "torch.lu_unpack",
        "LU_data LU_pivots unpack_data unpack_pivots",
        when=_when,
        needs={"LU_pivots": PIVOTS},
        returns=(same,) * 3,
        shape=_shapes,
    )


def _within_tolerance(result: str) -> ShapeRule:
    """A tensor of tolerances may enlarge the batch."""
    plain = pattern(f"{_OBLONG} * {result}")

    def apply(call: Arguments) -> Shape:
        shape = plain.apply(call)
        if all(rank_of(value) == 0 for _, value in call.operands(("rcond", "tol", "atol", "rtol"))):
            return shape
        return (..., *axes.split_last(shape, len(result.split()))[1])

    return Part(plain.label, apply)


for _name, _result, _axes in (("pinv", _PRODUCT, "n m"), ("matrix_rank", int64, "")):
    _of_matrices(
        f"linalg.{_name}",
        _within_tolerance(_axes),
        _result,
        parameters="rcond hermitian * tol atol rtol",
    )
define("matrix_exp linalg.matrix_exp", accepts=FLOAT_OR_COMPLEX, shape=f"{_SQUARE} * n n")
define("matrix_power linalg.matrix_power", "input n", shape="input: * m m -> * m m")


@labelled("the sizes from `ind` on, then those before")
def _inverted(call: Arguments) -> Shape:
    shape, count = call.shape("input"), call.integer("ind", 2)
    if count is None or axes.is_open(shape):
        return of_rank(call.rank("input"))
    return views.regroup(call, shape[:count], shape[count:]) + shape[:count]


define("linalg.tensorinv", "input ind", accepts=FULL_WIDTH, shape=_inverted)
define(
    "linalg.matrix_norm",
    "input ord dim keepdim * dtype",
    accepts=FLOAT_OR_COMPLEX,
    takes_ranks=_HAS_MATRICES,
    checks=[widens_input],
    returns=real,
    shape=shapes.reduced_over(default=(-2, -1)),
)
define("torch.nuclear_norm", "input ...", accepts=FULL_WIDTH, returns=real, shape=shapes.unknown)
for _when, _columns in ((given("N"), "N"), (no(given("N")), "n")):
    define(
        "torch.vander",
        "input N increasing",
        when=_when,
        returns=results.summed,
        shape=f"input: n -> n {_columns}",
    )


@labelled("same, at least a vector, with `N` last")
def _powers(call: Arguments) -> Shape:
    shape = call.shape("input") or (1,)
    return (*shape, call.size("N", axes.size_at(shape, -1)))


define("linalg.vander", "input N", accepts=NOT_BOOL, returns=results.summed, shape=_powers)


def _system(matrix: str, values: str, *, is_square: bool = True) -> ShapeRule:
    """With `left=False`, the unknowns stand to the left of the matrix."""
    sizes = "m m" if is_square else "m k"
    on_left = pattern(f"{matrix}: ... {sizes}, {values}: ... m r -> ... {sizes[-1]} r")
    on_right = pattern(f"{matrix}: ... m m, {values}: ... r m -> ... r m")

    def apply(call: Arguments) -> Shape:
        is_left = call.flag("left", default=True)
        if is_left is None:
            return (*match(call, f"{matrix}: ... _ _, {values}: ... _ _")[1], None, None)
        return (on_left if is_left else on_right).apply(call)

    return Part(on_left.label, apply)


def _solution(*, is_square: bool) -> ShapeRule:
    matrices = _system("A", "B", is_square=is_square)
    vectors = pattern(
        f"A: ... m {'m' if is_square else 'k'}, B: ... m -> ... {'m' if is_square else 'k'}"
    )

    def apply(call: Arguments) -> Shape:
        system, values = call.shape("A"), call.shape("B")
        if axes.is_open(system) or axes.is_open(values):
            return ANY_SHAPE
        alike = set(map(are_equal, axes.known(system), axes.known(values)))
        if len(values) == 1 or (len(values) == len(system) - 1 and False not in alike):
            return vectors.apply(call) if len(values) == 1 or alike == {True} else ANY_SHAPE
        # `lstsq` aligns the batches in its own way.
        is_aligned = is_square or len(values) != len(system) - 1
        return matrices.apply(call) if is_aligned else ANY_SHAPE

    return Part(f"{matrices.label}, where `B` may also hold vectors", apply)


def _solver(
    names: str,
    parameters: str,
    matrices: str,
    shape: str | ShapeRule | tuple[ShapeRule, ...],
    returns: Result | tuple[Result, ...] = same,
) -> None:
    define(
        names,
        f"{parameters} ...",
        of=equal(matrices),
        accepts=FULL_WIDTH,
        needs={"pivots": INT if "ldl" in names else PIVOTS, "LU_pivots": PIVOTS},
        returns=returns,
        shape=shape,
    )


@labelled("the sizes of `A` after those of `B`")
def _tensor_solution(call: Arguments) -> Shape:
    rank = call.rank("B")
    if rank is None or call["dims"] != NONE or call.rank("A") is None:
        return ANY_SHAPE
    return call.shape("A")[rank:]


_SOLUTION: Final = _solution(is_square=True)
_FIT: Final = (_solution(is_square=False), *(shapes.unknown,) * 3)
_REFLECTORS: Final = "input: * m n, {}: * _ -> * m n"
_solver("linalg.solve", "A B * left", "A B", _SOLUTION)
_solver(
    "linalg.solve_ex", "A B * left", "A B", (_SOLUTION, pattern("A: * _ _ -> *")), (same, int32)
)
_solver("linalg.lstsq", "A B", "A B", _FIT, (same, real, int64, real))
_solver("linalg.tensorsolve", "A B dims", "A B", _tensor_solution)
_solver("linalg.solve_triangular", "A B * left", "A", _system("A", "B"))
_solver("linalg.lu_solve", "LU pivots B * left", "LU B", _system("LU", "B"))
_solver("linalg.ldl_solve", "LD pivots B", "LD B", _system("LD", "B"))
_solver("lu_solve", "input LU_data LU_pivots", "input LU_data", _system("LU_data", "input"))
_solver("cholesky_solve", "input input2", "input input2", _system("input2", "input"))
_solver(
    "triangular_solve",
    "input A",
    "input A",
    "A: ... m m, input: ... m r -> ... m r, ... m m",
    (same, same),
)
_solver("linalg.householder_product", "input tau", "input tau", _REFLECTORS.format("tau"))
_solver("orgqr", "input input2", "input input2", _REFLECTORS.format("input2"))

_REFLECTED: Final = {
    is_left: pattern(f"input: * {rows} _, input2: * _, input3: * m n -> * m n")
    for is_left, rows in ((True, "m"), (False, "n"), (None, "_"))
}
_solver(
    "ormqr",
    "input input2 input3 left",
    "input input2 input3",
    Part(_REFLECTED[True].label, lambda call: _REFLECTED[call.flag("left", True)].apply(call)),
)
