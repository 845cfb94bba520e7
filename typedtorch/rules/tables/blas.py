"""Matrix products."""

from typedtorch.dtypes import DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import FLOAT_OR_COMPLEX, NOT_BOOL
from typedtorch.rules.arguments import Arguments, rank_of
from typedtorch.rules.checks import whole_numbers
from typedtorch.rules.operands import agree, equal, promote, promoted
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.rule import computed, define, from_rank, section, tensor
from typedtorch.rules.values import NONE, Items, TensorValue, Value

section("Matrix products")


@labelled("broadcast, less one for each vector")
def _product_rank(call: Arguments) -> int | None:
    left, right = call.rank("input"), call.rank("other")
    if left is None or right is None:
        return None
    return left + right - 2 if 1 in (left, right) else max(left, right)


@labelled("same, or `out_dtype`")
def _out_dtype(call: Arguments, dtypes: DTypes) -> DTypes:
    return dtypes if call["out_dtype"] == NONE else call.dtypes("out_dtype")


def _product(names: str, factors: dict[str, int], rank: int, *, adds: bool = False) -> None:
    """Factors of fixed ranks and one dtype; with `adds`, after an `input` that is added."""
    operands = " ".join(["input", *factors] if adds else factors)

    def common(call: Arguments) -> DTypes:
        """With `out_dtype`, what is added may already have that dtype."""
        return agree(
            call, call.operands(tuple(operands.split() if call["out_dtype"] == NONE else factors))
        )

    define(
        names,
        f"{operands} out_dtype * beta alpha"
        if "mat2" in factors or "batch2" in factors
        else f"{operands} * beta alpha",
        of=Part(equal(operands).label, common),
        accepts=NOT_BOOL,
        takes_ranks={name: (each,) for name, each in factors.items()},
        returns=_out_dtype,
        rank=ranks.fixed(rank),
        out="equal",
    )


define(
    "matmul linalg.matmul",
    "input other",
    of=equal("input other"),
    accepts=NOT_BOOL,
    takes_ranks={"input": from_rank(1), "other": from_rank(1)},
    rank=_product_rank,
    out="equal",
)
_product("mm", {"input": 2, "mat2": 2}, 2)
_product("bmm", {"input": 3, "mat2": 3}, 3)
_product("mv", {"input": 2, "vec": 1}, 1)
_product("dot", {"input": 1, "tensor": 1}, 0)
_product("vdot", {"input": 1, "other": 1}, 0)
_product("addmm", {"mat1": 2, "mat2": 2}, 2, adds=True)
_product("addmv", {"mat": 2, "vec": 1}, 1, adds=True)
_product("addbmm Tensor.addbmm_", {"batch1": 3, "batch2": 3}, 2, adds=True)
_product("baddbmm", {"batch1": 3, "batch2": 3}, 3, adds=True)
define(
    "outer ger",
    "input vec2",
    of=promoted("input vec2"),
    takes_ranks={"input": (1,), "vec2": (1,)},
    rank=ranks.matrix,
)
define(
    "addr",
    "input vec1 vec2 * beta alpha",
    of=promoted("input vec1 vec2", zero_dim_yields=False),
    checks=[whole_numbers("beta alpha")],
    takes_ranks={"vec1": (1,), "vec2": (1,)},
    rank=ranks.matrix,
)
define(
    "kron",
    "input other",
    of=promoted("input other", zero_dim_yields=False),
    rank=ranks.broadcast("input other"),
)
define(
    "cross linalg.cross",
    "input other dim",
    of=equal("input other"),
    accepts=NOT_BOOL,
    rank=ranks.broadcast("input other"),
)
define(
    "linalg.vecdot",
    "x y * dim",
    of=equal("x y"),
    accepts=FLOAT_OR_COMPLEX,
    rank=ranks.broadcast("x y", -1),
)
define("trace", takes_ranks={"input": (2,)}, returns=results.summed, rank=ranks.scalar)
define("torch.chain_matmul", "*tensors", of=equal("tensors"), rank=ranks.matrix)


@labelled("2, less one for each vector at an end")
def _chain_rank(call: Arguments) -> int | None:
    chain = call["tensors"]
    if not isinstance(chain, Items) or not chain.items:
        return None
    first, last = rank_of(chain.items[0]), rank_of(chain.items[-1])
    return None if first is None or last is None else first + last - 2


define("linalg.multi_dot", "tensors", of=equal("tensors"), accepts=NOT_BOOL, rank=_chain_rank)


@labelled("`input` `other`, equal unless one is 0-dim")
def _inner_dtypes(call: Arguments) -> DTypes:
    has_dims = call.rank("input") and call.rank("other")
    return (equal if has_dims else promoted)("input other").apply(call)


@labelled("both ranks, less the dimensions summed")
def _inner_rank(call: Arguments) -> int | None:
    left, right = call.rank("input"), call.rank("other")
    return None if left is None or right is None else left + right - 2 * min(left, right, 1)


@labelled("both ranks, less the dimensions summed")
def _tensordot_rank(call: Arguments) -> int | None:
    left, right, summed = call.rank("a"), call.rank("b"), call.integer("dims", 2)
    match call["dims"]:
        case Items((Items(dims), _)):
            summed = len(dims)
    return None if left is None or right is None or summed is None else left + right - 2 * summed


define("inner", "input other", of=_inner_dtypes, rank=_inner_rank)
define("torch.tensordot", "a b dims", of=equal("a b"), rank=_tensordot_rank)


@computed("torch.einsum", "equation *operands")
def _einsum(call: Arguments) -> Value:
    """Operands that are summed over together must be equal, others promote; rank by equation."""
    equation = (call.text("equation") or "").replace(" ", "")
    if not equation or not isinstance(call["operands"], Items | TensorValue):
        return TensorValue()
    operands = list(call.operands(("operands",)))
    inputs, arrow, output = equation.partition("->")
    terms = inputs.split(",")
    labels = inputs.replace(",", "").replace(".", "")
    if not arrow:
        output = "".join(label for label in labels if labels.count(label) == 1)
        output += "..." if "..." in inputs else ""
    dropped = set(labels) - set(output)
    # Such a label makes a matrix product, unless another has been summed or promoted first.
    is_product = all(sum(label in term for term in terms) > 1 for label in dropped)
    if dropped and is_product and len(operands) == len(terms) == 2:
        dtypes = agree(call, operands)
        if NOT_BOOL.refuses(dtypes):
            raise NOT_BOOL.rejection(call, call.describe(*operands[0]))
    else:
        dtypes = promote(call, operands, zero_dim_yields=False) | promote(call, operands)
        if dropped or ("..." in inputs and "..." not in output):
            summed = results.summed.apply(call, dtypes)
            dtypes = summed if len(operands) == 1 and dropped else dtypes | summed
    return tensor(call, dtypes, _einsum_rank(call, terms, output, operands))


def _einsum_rank(
    call: Arguments, terms: list[str], output: str, operands: list[tuple[str, Value]]
) -> int | None:
    spans: list[int | None] = [0]
    for term, (name, value) in zip(terms, operands, strict=False):
        rank, named = rank_of(value), len(term.replace(".", ""))
        if "..." in term:
            spans.append(None if rank is None else rank - named)
        elif rank is not None and rank != named:
            raise wrong_rank(f'{call.op} has "{term}" for `{name}`, but it has rank {rank}')
    if "..." not in output:
        return len(output)
    return None if None in spans else len(output) - 3 + max(span or 0 for span in spans)
