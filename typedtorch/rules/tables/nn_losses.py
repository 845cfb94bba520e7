"""`nn.functional`: losses."""

from collections.abc import Mapping, Sequence
from typing import Final

from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules import ranks, results
from typedtorch.rules.accepted import (
    ANY,
    CLASSES,
    FLOAT,
    FLOAT_OR_COMPLEX,
    INT,
    INT_OR_FLOAT,
    LONG_INDEX,
    NOT_BOOL,
    REAL,
    Accepted,
)
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.conditions import given, no
from typedtorch.rules.operands import equal, only, promoted
from typedtorch.rules.parts import Check, Operands, Part, Rank, Result, labelled
from typedtorch.rules.problems import wrong_rank
from typedtorch.rules.rule import define, section
from typedtorch.rules.values import NONE, Scalar

section("Losses")

_LEGACY: Final = "size_average reduce reduction"
_ELEMENTWISE: Final = ranks.broadcast("input target")
_PAIR: Final = promoted("input target")


def _reduced(unreduced: Rank) -> Rank:
    def apply(call: Arguments) -> int | None:
        rank = unreduced.apply(call)
        if call["reduce"] != NONE or call["size_average"] != NONE:
            reduces = call.flag("reduce", default=True)
        elif isinstance(call["reduction"], Scalar):
            # The functions under `torch` number their reductions, and 0 is "none".
            reduces = call.flag("reduction")
        else:
            reduction = call.text("reduction", "mean")
            reduces = None if reduction is None else reduction != "none"
        return None if reduces is None else 0 if reduces else rank

    return Part(f"0; unreduced, {unreduced.label}", apply)


def _loss(
    name: str,
    parameters: str,
    of: Operands,
    accepts: Accepted = FLOAT,
    *,
    native: str = "",
    returns: Result = results.same,
    unreduced: Rank = _ELEMENTWISE,
    needs: Mapping[str, Accepted] | None = None,
    checks: Sequence[Check] = (),
) -> None:
    """`native` gives the parameters of the loss's twin under `torch`, if it has one."""
    for namespace, listed in (("F", parameters), ("torch", native)):
        if listed:
            define(
                f"{namespace}.{name}",
                listed,
                of=of,
                accepts=accepts,
                needs=needs,
                checks=checks,
                returns=returns,
                rank=_reduced(unreduced),
            )


def _ranks_differ(call: Arguments) -> str | None:
    prediction, target = call.rank("input"), call.rank("target")
    if prediction is None or target is None or prediction == target:
        return None
    return f"`input` has rank {prediction} and `target` has rank {target}"


def _warn_of_broadcast(call: Arguments, dtypes: DTypes) -> None:
    if (found := _ranks_differ(call)) and call.rank("input") and call.rank("target"):
        call.warn(
            f"{call.op} broadcasts, since {found}, and so may compare every pair; "
            "match them with `.squeeze()` or `.unsqueeze()`"
        )


def _require_equal_ranks(call: Arguments, dtypes: DTypes) -> None:
    if found := _ranks_differ(call):
        raise wrong_rank(
            f"{call.op} needs equal ranks, but {found}; "
            "match them with `.squeeze()` or `.unsqueeze()`"
        )


def _require_class_ranks(call: Arguments, dtypes: DTypes) -> None:
    rank, target = call.rank("input"), call.rank("target")
    if rank == 0:
        raise wrong_rank(f"{call.op} needs `input` of rank 1 or more, but it has rank 0")
    # One sample's class may also come as a vector of one.
    if rank and target is not None and target != rank - 1 and (rank, target) != (1, 1):
        repair = "`.squeeze(1)` or `.argmax(1)`" if target >= rank else "`.unsqueeze()`"
        raise wrong_rank(
            f"{call.op} needs class indices of rank {rank - 1} for `input` of rank {rank}, but "
            f"`target` has rank {target}; use {repair}"
        )


@labelled("`input`, promoted with a Float `target`")
def _cross_entropy(call: Arguments) -> DTypes:
    """A target of the input's shape holds probabilities; any other holds class indices."""
    FLOAT.require(call, "input", call["input"])
    target, held = call["target"], call.dtypes("target")
    may_be_soft = not _ranks_differ(call) and not held.isdisjoint(FLOATS)
    if not may_be_soft:
        CLASSES.require(call, "target", target)
        if not held.isdisjoint(CLASSES.dtypes):
            _require_class_ranks(call, held)
        return equal("input weight").apply(call)
    soft = promoted("input target weight").apply(call)
    return soft if held <= FLOATS else soft | call.dtypes("input")


_PER_SAMPLE: Final = ranks.like("input", -1)

_loss(
    "cross_entropy",
    "input target weight size_average ignore_index reduce reduction label_smoothing",
    _cross_entropy,
    unreduced=_PER_SAMPLE,
)
_loss(
    "linear_cross_entropy",
    "input linear_weight target * linear_bias weight reduction ...",
    equal("input linear_weight"),
    unreduced=ranks.unknown,
)
_loss(
    "nll_loss",
    "input target weight size_average ignore_index reduce reduction",
    equal("input weight"),
    needs={"target": CLASSES},
    checks=[_require_class_ranks],
    unreduced=_PER_SAMPLE,
)
_loss(
    "binary_cross_entropy",
    f"input target weight {_LEGACY}",
    equal("input target"),
    checks=[_require_equal_ranks],
)
_loss(
    "binary_cross_entropy_with_logits",
    f"input target weight {_LEGACY} pos_weight",
    only("target"),
    native="input target weight pos_weight reduction",
    checks=[_require_equal_ranks],
)
_loss(
    "mse_loss",
    f"input target {_LEGACY} weight",
    promoted("input target weight"),
    checks=[_warn_of_broadcast],
)
_loss(
    "l1_loss",
    f"input target {_LEGACY} weight",
    promoted("input target weight"),
    NOT_BOOL,
    returns=results.any_of(results.real, results.chained(results.summed, results.real)),
    checks=[_warn_of_broadcast],
)
_loss(
    "smooth_l1_loss",
    f"input target {_LEGACY} beta",
    _PAIR,
    INT_OR_FLOAT,
    checks=[_warn_of_broadcast],
)
_loss(
    "huber_loss", "input target reduction delta weight", only("input"), checks=[_warn_of_broadcast]
)
_loss(
    "kl_div",
    f"input target {_LEGACY} log_target",
    _PAIR,
    native="input target reduction * log_target",
    needs={"input": FLOAT, "target": FLOAT},
)
_loss(
    "poisson_nll_loss",
    "input target log_input full size_average eps reduce reduction",
    _PAIR,
    ANY,
    native="input target log_input full eps reduction",
    returns=results.floated,
)
_loss(
    "gaussian_nll_loss",
    "input target var full eps reduction",
    promoted("input target var"),
    ANY,
    returns=results.floated,
    unreduced=ranks.broadcast("input target var"),
)
_loss(
    "hinge_embedding_loss",
    f"input target margin {_LEGACY}",
    only("input"),
    ANY,
    native="input target margin reduction",
    returns=results.floated,
)
_loss("soft_margin_loss", f"input target {_LEGACY}", only("input"), FLOAT_OR_COMPLEX)
_loss(
    "multilabel_soft_margin_loss",
    f"input target weight {_LEGACY}",
    promoted("input target weight"),
    ANY,
    needs={"input": FLOAT},
    unreduced=ranks.broadcast("input target weight", -1),
)
_loss(
    "multilabel_margin_loss",
    f"input target {_LEGACY}",
    only("input"),
    needs={"target": LONG_INDEX},
    unreduced=ranks.unknown,
)
_loss(
    "multi_margin_loss",
    f"input target p margin weight {_LEGACY}",
    equal("input weight"),
    needs={"target": LONG_INDEX},
    unreduced=ranks.unknown,
)
_loss(
    "margin_ranking_loss",
    f"input1 input2 target margin {_LEGACY}",
    promoted("input1 input2 target"),
    INT_OR_FLOAT,
    native="input1 input2 target margin reduction",
    returns=results.floated,
    unreduced=ranks.broadcast("input1 input2 target"),
)
_loss(
    "cosine_embedding_loss",
    f"input1 input2 target margin {_LEGACY}",
    promoted("input1 input2"),
    REAL,
    native="input1 input2 target margin reduction",
    returns=results.floated,
    unreduced=ranks.like("target"),
)
_loss(
    "triplet_margin_loss",
    f"anchor positive negative margin p eps swap {_LEGACY}",
    promoted("anchor positive negative"),
    NOT_BOOL,
    native="anchor positive negative margin p eps swap reduction",
    returns=results.floated_real,
    unreduced=ranks.unknown,
)
for _when, _returns in (
    (no(given("distance_function")), results.floated_real),
    (given("distance_function"), results.unknown),
):
    define(
        "F.triplet_margin_with_distance_loss",
        "anchor positive negative * distance_function margin swap reduction",
        when=_when,
        of=promoted("anchor positive negative"),
        returns=_returns,
        rank=_reduced(ranks.unknown),
    )
_CTC: Final = "log_probs targets input_lengths target_lengths blank reduction zero_infinity"
_loss(
    "ctc_loss",
    _CTC,
    only("log_probs"),
    native=_CTC,
    needs={"input_lengths": INT, "target_lengths": INT},
    unreduced=ranks.like("log_probs", -2),
)
