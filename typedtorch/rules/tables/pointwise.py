"""Elementwise maths, comparisons and `torch.special`."""

from collections.abc import Sequence
from typing import Final

from typedtorch.dtypes import ALL, BOOL, COMPLEX, INTS, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    ANY,
    BOOL_OR_INT,
    FLOAT,
    FLOAT_OR_COMPLEX,
    FULL_WIDTH_REAL,
    INT,
    INT_OR_FLOAT,
    NOT_BOOL,
    ONLY_COMPLEX,
    REAL,
    Accepted,
)
from typedtorch.rules.arguments import Arguments, number_kinds
from typedtorch.rules.checks import each, may_wrap, whole_numbers
from typedtorch.rules.conditions import given, no
from typedtorch.rules.operands import agree, equal, promoted
from typedtorch.rules.parts import Check, Condition, Part, Result, labelled
from typedtorch.rules.problems import Rejected, name_dtypes, wrong_dtype
from typedtorch.rules.rule import computed, define, section
from typedtorch.rules.values import Scalar, TensorValue, Value

section("Pointwise")

_NOT_A_MASK: Final = NOT_BOOL.repaired_by(
    "invert a mask with `~mask`, or convert it with `.long()` or `.float()`"
)


def unary(names: str, accepts: Accepted = ANY, returns: Result = results.same) -> None:
    define(names, "input ...", accepts=accepts, returns=returns, out="castable")


def binary(
    names: str,
    accepts: Accepted = ANY,
    returns: Result = results.same,
    *,
    operands: str = "input other",
    keywords: str = "",
    checks: Sequence[Check] = (),
    when: Condition | None = None,
) -> None:
    """Operands that broadcast and promote."""
    define(
        names,
        f"{operands} * {keywords}",
        when=when,
        of=promoted(operands),
        accepts=accepts,
        checks=checks,
        returns=returns,
        shape=shapes.broadcast(operands),
        out="castable",
    )


def _special(names: str) -> str:
    return " ".join(f"special.{name}" for name in names.split())


unary(
    "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh arcsin arccos arctan arcsinh "
    "arccosh arctanh sinc exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sigmoid "
    f"F.sigmoid F.tanh {_special('exp2 expit expm1 log1p sinc')}",
    returns=results.floated,
)
unary(
    "erf erfc erfinv digamma lgamma i0 logit deg2rad rad2deg Tensor.polygamma "
    + _special("erf erfc erfinv digamma psi gammaln i0 i0e i1 i1e logit entr ndtr"),
    REAL,
    results.floated,
)
unary(
    _special(
        "airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 erfcx log_ndtr ndtri modified_bessel_i0 "
        "modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 scaled_modified_bessel_k0 "
        "scaled_modified_bessel_k1 spherical_bessel_j0"
    ),
    FULL_WIDTH_REAL,
    results.floated,
)
unary("mvlgamma special.multigammaln", INT_OR_FLOAT, results.floated)
define(
    "torch.polygamma special.polygamma",
    "n input",
    of=promoted("input"),
    accepts=REAL,
    returns=results.floated,
    shape=shapes.same,
)
unary("abs absolute", returns=results.real)
unary("abs_ Tensor.absolute_", REAL)
unary("real", returns=results.real)
unary("imag", ONLY_COMPLEX, results.real)
unary("angle", returns=results.floated_real)
unary("neg negative positive", _NOT_A_MASK)
unary("conj conj_physical sgn nan_to_num")
unary("sign", REAL)
unary("ceil floor trunc fix", INT_OR_FLOAT)
define("round special.round", "input * decimals", when=no(given("decimals")), accepts=INT_OR_FLOAT)
define("round special.round", "input * decimals", when=given("decimals"), accepts=FLOAT)
unary("frac", FLOAT)
define("frexp", accepts=FLOAT, returns=(results.same, results.int32))
define("square", checks=[may_wrap], returns=results.bool_to_int64)
unary("bitwise_not", BOOL_OR_INT)


def _may_wrap_when_scaled(call: Arguments, dtypes: DTypes) -> None:
    """A product of two narrow tensors is nearly always one with a mask."""
    if any(call.number(name) not in (None, 0, 1, -1) for name in ("input", "other")):
        may_wrap(call, dtypes)


def _refuse_two_masks(call: Arguments, dtypes: DTypes) -> None:
    if dtypes == BOOL:
        accepted = NOT_BOOL.repaired_by("combine masks with `a & ~b` or `a ^ b`")
        raise accepted.rejection(call, "both operands are Bool")


def _require_power(call: Arguments, dtypes: DTypes) -> None:
    if dtypes == BOOL and all(isinstance(value, TensorValue) for value in call.values.values()):
        raise NOT_BOOL.rejection(call, "both operands are Bool")
    exponent = call.integer("exponent")
    if dtypes <= INTS and exponent is not None and exponent < 0:
        raise wrong_dtype(
            f"{call.op} cannot raise {name_dtypes(dtypes)} to a negative power; "
            "convert it with `.float()`"
        )


binary("add", keywords="alpha", checks=[whole_numbers("alpha")])
binary(
    "sub subtract torch.rsub",
    keywords="alpha",
    checks=[_refuse_two_masks, each("input other", _NOT_A_MASK), whole_numbers("alpha"), may_wrap],
)
binary("mul multiply", checks=[_may_wrap_when_scaled])
binary("true_divide", returns=results.floated)
_ROUNDS: Final = given("rounding_mode")
binary("div divide", returns=results.floated, keywords="rounding_mode", when=no(_ROUNDS))
binary("div divide", INT_OR_FLOAT, keywords="rounding_mode", when=_ROUNDS)
binary("floor_divide remainder fmod", INT_OR_FLOAT)
binary("pow", operands="input exponent", checks=[_require_power, may_wrap])
binary(
    "float_power",
    returns=results.mapped(
        "Float64 or Complex128",
        dict.fromkeys(ALL, "float64") | dict.fromkeys(COMPLEX, "complex128"),
    ),
    operands="input exponent",
)
binary("maximum minimum fmax fmin", REAL)
binary(f"atan2 arctan2 copysign xlogy {_special('xlogy xlog1py')}", REAL, results.floated)
binary("special.zeta", FULL_WIDTH_REAL, results.floated)
binary(
    _special(
        "chebyshev_polynomial_t chebyshev_polynomial_u chebyshev_polynomial_v "
        "chebyshev_polynomial_w shifted_chebyshev_polynomial_t shifted_chebyshev_polynomial_u "
        "shifted_chebyshev_polynomial_v shifted_chebyshev_polynomial_w hermite_polynomial_h "
        "hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p"
    ),
    FULL_WIDTH_REAL,
    results.floated,
    operands="input n",
)
binary(f"hypot nextafter logaddexp2 igamma igammac {_special('gammainc gammaincc')}", FLOAT)
binary("logaddexp", FLOAT_OR_COMPLEX)
binary("bitwise_and bitwise_or bitwise_xor", BOOL_OR_INT)
binary("bitwise_left_shift bitwise_right_shift gcd lcm", INT)
binary("clamp clip", REAL, operands="input min max")
binary("clamp_min", REAL, operands="input min")
binary("clamp_max", REAL, operands="input max")
binary("addcmul", NOT_BOOL, operands="input tensor1 tensor2", keywords="value")


def _refuse_integer_division(call: Arguments, dtypes: DTypes) -> None:
    if FLOAT_OR_COMPLEX.refuses(call.dtypes("tensor2")):
        FLOAT_OR_COMPLEX.require(call, "tensor1", call["tensor1"])


binary(
    "addcdiv",
    FLOAT_OR_COMPLEX,
    operands="input tensor1 tensor2",
    keywords="value",
    checks=[_refuse_integer_division],
)
define(
    "heaviside",
    "input values",
    of=equal("input values"),
    accepts=REAL,
    shape=shapes.broadcast("input values"),
)


@labelled("`input` `other`, promoted")
def _scaled(call: Arguments) -> DTypes:
    """An integer exponent need not promote with the input."""
    try:
        return promoted("input other").apply(call)
    except Rejected:
        return ALL


define(
    "ldexp",
    "input other",
    of=_scaled,
    returns=results.floated,
    shape=shapes.broadcast("input other"),
)


def _interpolated(call: Arguments) -> DTypes:
    """A 0-dim `weight` is promoted."""
    ends = agree(call, call.operands(("input", "end", "weight")[: 3 if call.rank("weight") else 2]))
    is_promoted = not call.rank("weight") and not number_kinds(call["weight"])
    return ends | promoted("input end weight").apply(call) if is_promoted else ends


define(
    "lerp",
    "input end weight",
    of=Part("`input` `end` `weight`, equal", _interpolated),
    accepts=FLOAT_OR_COMPLEX,
    shape=shapes.broadcast("input end weight"),
    out="castable",
)

section("Comparison")

binary("eq ne not_equal logical_and logical_or logical_xor", returns=results.boolean)
binary("lt le gt ge less less_equal greater greater_equal", REAL, results.boolean)
unary("isnan isinf isfinite isreal logical_not", returns=results.boolean)
unary("isposinf isneginf signbit", REAL, results.boolean)
define(
    "isclose",
    "input other ...",
    of=equal("input other"),
    returns=results.boolean,
    shape=shapes.broadcast("input other"),
)


@computed("equal", "input other")
def _equal(call: Arguments) -> Value:
    """A bool, for any dtypes and shapes."""
    return Scalar(frozenset({"bool"}))


@computed("allclose", "input other ...")
def _allclose(call: Arguments) -> Value:
    """A bool; the dtypes must be equal."""
    equal("input other").apply(call)
    shapes.broadcast("input other").apply(call)
    return Scalar(frozenset({"bool"}))


define(
    "torch.isin",
    "elements test_elements * element test_element assume_unique invert",
    checks=[each("elements test_elements", INT_OR_FLOAT)],
    returns=results.boolean,
)
