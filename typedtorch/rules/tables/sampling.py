"""Random sampling, and the initialisers of `nn.init`."""

from typing import Final

from typedtorch.dtypes import DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import FLOAT, FLOAT_OR_COMPLEX, REAL
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import stores
from typedtorch.rules.conditions import given, no
from typedtorch.rules.operands import default_float, default_int, equal
from typedtorch.rules.parts import Part, labelled
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes.matching import from_rank, operand, require_at_least
from typedtorch.rules.sizes import Shape
from typedtorch.rules.values import NONE, Scalar

section("Random sampling")

_WEIGHTS: Final = FLOAT.repaired_by("convert the weights with `.float()`")


@labelled("`size`")
def _last_argument_sized(call: Arguments) -> Shape:
    """`low` is optional though it comes first."""
    return shapes.read_sizes(call, "size" if call["size"] != NONE else "high")


def _require_enough_classes(call: Arguments, dtypes: DTypes) -> None:
    if call.flag("replacement") is False:
        why = "to draw `num_samples` without replacement"
        require_at_least(call, operand(call, "input"), -1, call.size("num_samples"), why)


define(
    "torch.rand torch.randn",
    "*size dtype",
    of=default_float,
    accepts=FLOAT_OR_COMPLEX,
    shape=shapes.sized,
)
define("torch.rand_like torch.randn_like", "input * dtype", accepts=FLOAT_OR_COMPLEX)
define(
    "torch.randint",
    "low high size * dtype",
    of=default_int,
    accepts=REAL,
    shape=_last_argument_sized,
)
define("torch.randint_like", "input low high * dtype", accepts=REAL)
define("torch.randperm", "n * dtype", of=default_int, shape="-> n")
for _names, _first, _checks in (
    ("multinomial", "input", [_require_enough_classes]),
    ("typedtorch.categorical", "logits", []),
):
    define(
        _names,
        f"{_first} num_samples replacement",
        accepts=_WEIGHTS,
        checks=_checks,
        returns=results.int64,
        shape=f"{_first}: batch? _ -> batch? num_samples",
    )
define("bernoulli", "input p", when=no(given("p")), accepts=FLOAT)
define("bernoulli", "input p", when=given("p"), accepts=REAL)
define("Tensor.bernoulli_ Tensor.random_ Tensor.geometric_", "input ...", accepts=REAL)
define("torch.poisson", "input generator", accepts=FLOAT)
define(
    "torch.binomial",
    "count prob generator",
    of=equal("count prob"),
    accepts=FLOAT,
    shape=shapes.broadcast("count prob"),
)
define(
    "torch.normal",
    "mean std size * dtype",
    when=given("size"),
    of=default_float,
    accepts=FLOAT_OR_COMPLEX,
    shape=shapes.sized,
)
define(
    "torch.normal",
    "mean std",
    when=no(given("size")),
    of=Part(
        "the first tensor",
        lambda call: call.dtypes("std" if isinstance(call["mean"], Scalar) else "mean"),
    ),
    accepts=FLOAT_OR_COMPLEX,
    needs={"std": REAL},
    shape=shapes.broadcast("mean std"),
)
define("Tensor.normal_ Tensor.uniform_", "input ...", accepts=FLOAT_OR_COMPLEX)
define("Tensor.cauchy_ Tensor.exponential_ Tensor.log_normal_", "input ...", accepts=FLOAT)


def _initialisers(names: str) -> str:
    """Each also has a deprecated spelling without the underscore."""
    return " ".join(f"nn.init.{name}_ nn.init.{name}" for name in names.split())


define("nn.init.zeros_ nn.init.ones_", "tensor")
define(_initialisers("constant"), "tensor val", checks=[stores("val")])
define(_initialisers("eye"), "tensor", takes_ranks={"tensor": (2,)})
define(_initialisers("dirac"), "tensor groups", takes_ranks={"tensor": (3, 4, 5)})
define(_initialisers("normal uniform"), "tensor ...", accepts=FLOAT_OR_COMPLEX)
define("nn.init.trunc_normal_", "tensor ...", accepts=FLOAT)
define(
    _initialisers("kaiming_normal kaiming_uniform xavier_normal xavier_uniform orthogonal sparse"),
    "tensor ...",
    accepts=FLOAT_OR_COMPLEX,
    takes_ranks={"tensor": from_rank(2)},
)
