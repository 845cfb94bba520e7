"""Matrix products."""

import re

from typedtorch.dtypes import DTypes
from typedtorch.rules import results
from typedtorch.rules.accepted import FLOAT_OR_COMPLEX, NOT_BOOL
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import whole_numbers
from typedtorch.rules.operands import agree, equal, promote, promoted
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.rule import computed, define, section, tensor
from typedtorch.rules.shapes import matching, products, views
from typedtorch.rules.shapes.matching import from_rank
from typedtorch.rules.values import NONE, Items, TensorValue, Value

section("Matrix products")


@labelled("same, or `out_dtype`")
def _out_dtype(call: Arguments, dtypes: DTypes) -> DTypes:
    return dtypes if call["out_dtype"] == NONE else call.dtypes("out_dtype")


def _product(names: str, shape: str, *, adds: bool = False) -> None:
    """Factors of one dtype; with `adds`, after an `input` that is added."""
    factors = re.findall(r"(\w+):", shape)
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
        returns=_out_dtype,
        shape=products.added_to(shape) if adds else shape,
        out="equal",
    )


define(
    "matmul linalg.matmul",
    "input other",
    of=equal("input other"),
    accepts=NOT_BOOL,
    takes_ranks={"input": from_rank(1), "other": from_rank(1)},
    shape=products.matmul,
    out="equal",
)
_product("mm", "input: m k, mat2: k n -> m n")
_product("bmm", "input: b m k, mat2: b k n -> b m n")
_product("mv", "input: m k, vec: k -> m")
_product("dot", "input: k, tensor: k ->")
_product("vdot", "input: k, other: k ->")
_product("addmm", "mat1: m k, mat2: k n -> m n", adds=True)
_product("addmv", "mat: m k, vec: k -> m", adds=True)
_product("addbmm Tensor.addbmm_", "batch1: b m k, batch2: b k n -> m n", adds=True)
_product("baddbmm", "batch1: b m k, batch2: b k n -> b m n", adds=True)
define(
    "outer ger",
    "input vec2",
    of=promoted("input vec2"),
    shape="input: m, vec2: n -> m n",
)
define(
    "addr",
    "input vec1 vec2 * beta alpha",
    of=promoted("input vec1 vec2", zero_dim_yields=False),
    checks=[whole_numbers("beta alpha")],
    shape=products.added_to("vec1: m, vec2: n -> m n"),
)
define(
    "kron",
    "input other",
    of=promoted("input other", zero_dim_yields=False),
    shape=Part(
        "size by size, multiplied",
        lambda call: views.multiply_shapes(call.shape("input"), call.shape("other")),
    ),
)
for _name, _dim in (("cross", "dim"), ("linalg.cross", "dim=-1")):
    define(
        _name,
        f"input other {_dim}",
        of=equal("input other"),
        accepts=NOT_BOOL,
        shape=products.cross,
    )
define(
    "linalg.vecdot",
    "x y * dim",
    of=equal("x y"),
    accepts=FLOAT_OR_COMPLEX,
    shape=products.vecdot,
)
define("trace", returns=results.summed, shape="input: _ _ ->")
define(
    "torch.chain_matmul",
    "*tensors",
    of=equal("tensors"),
    takes_ranks={"tensors": (2,)},
    shape=products.chained,
)
define("linalg.multi_dot", "tensors", of=equal("tensors"), accepts=NOT_BOOL, shape=products.chained)


@labelled("`input` `other`, equal unless one is 0-dim")
def _inner_dtypes(call: Arguments) -> DTypes:
    has_dims = call.rank("input") and call.rank("other")
    return (equal if has_dims else promoted)("input other").apply(call)


define("inner", "input other", of=_inner_dtypes, shape=products.inner)
define("torch.tensordot", "a b dims", of=equal("a b"), shape=products.tensordot)


@computed("torch.einsum", "equation *operands")
def _einsum(call: Arguments) -> Value:
    """Operands that are summed over together must be equal, others promote; shape by equation."""
    equation = (call.text("equation") or "").replace(" ", "")
    if not equation or not isinstance(call["operands"], Items | TensorValue):
        return TensorValue()
    inputs, arrow, written = equation.partition("->")
    terms = [products.split_labels(term) for term in inputs.split(",")]
    labels = [label for term in terms for label in term]
    implied = sorted(label for label in set(labels) if label == "..." or labels.count(label) == 1)
    return contract(call, terms, products.split_labels(written) if arrow else implied)


def _require_widest_hubs(
    call: Arguments, terms: list[list[str]], dropped: set[str], widest: DTypes
) -> None:
    """An operand that is summed with each of the others is never promoted, in any order."""
    holders = ([at for at, term in enumerate(terms) if label in term] for label in dropped)
    pairs = {tuple(each) for each in holders if len(each) == 2}
    operands = list(call.operands(("operands",)))
    for at, (name, value) in enumerate(operands):
        if sum(at in pair for pair in pairs) == len(terms) - 1:
            NOT_BOOL.require(call, name, value)
            if call.dtypes_of(value).isdisjoint(widest):
                agree(call, operands)


def contract(call: Arguments, terms: list[list[str]], output: list[str]) -> Value:
    """An einsum of the call's `operands`."""
    operands = list(call.operands(("operands",)))
    labels = {label for term in terms for label in term}
    dropped = labels - {*output, "..."}
    # Such a label makes a matrix product, unless another has been summed or promoted first.
    is_product = all(sum(label in term for term in terms) > 1 for label in dropped)
    if dropped and is_product and len(operands) == len(terms) == 2:
        dtypes = agree(call, operands)
        if NOT_BOOL.refuses(dtypes):
            raise NOT_BOOL.rejection(call, call.describe(*operands[0]))
    else:
        dtypes = promote(call, operands, zero_dim_yields=False) | promote(call, operands)
        if is_product and len(operands) == len(terms) > 2:
            _require_widest_hubs(call, terms, dropped, dtypes)
        if dropped or ("..." in labels and "..." not in output):
            summed = results.summed.apply(call, dtypes)
            dtypes = summed if len(operands) == 1 and dropped else dtypes | summed
    found = matching.operands(call, ("operands",))
    return tensor(call, dtypes, products.einsum(call, terms, output, found))
