"""`nn.functional`: losses."""

from collections.abc import Mapping, Sequence
from typing import Final

from typedtorch.dtypes import BOOL, FLOATS, INTS, DTypes
from typedtorch.rules import results, shapes
from typedtorch.rules.accepted import (
    ANY,
    CLASSES,
    FLOAT,
    FLOAT_OR_COMPLEX,
    FULL_FLOAT,
    INT,
    INT_OR_FLOAT,
    LONG_INDEX,
    NOT_BOOL,
    REAL,
    Accepted,
)
from typedtorch.rules.arguments import Arguments
from typedtorch.rules.checks import matching
from typedtorch.rules.conditions import given, no
from typedtorch.rules.operands import composed, equal, only, promote, promoted
from typedtorch.rules.parts import Check, Operands, Part, Result, ShapeRule, labelled
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.rule import define, section
from typedtorch.rules.shapes import losses
from typedtorch.rules.sizes import ANY_SHAPE, Shape
from typedtorch.rules.values import NONE, Scalar, TensorValue

section("Losses")

_LEGACY: Final = "size_average reduce reduction"
_ELEMENTWISE: Final = shapes.broadcast("input target")
_EXPANDED: Final = promoted("input target weight", zero_dim_yields=False)
_SUBTRACTED: Final = {"input": NOT_BOOL, "target": NOT_BOOL}


def _reduction(call: Arguments) -> str | None:
    if call["reduce"] != NONE or call["size_average"] != NONE:
        reduces, averages = call.flag("reduce", True), call.flag("size_average", True)
        if reduces is None or averages is None:
            return None
        return "none" if not reduces else "mean" if averages else "sum"
    if isinstance(call["reduction"], Scalar):
        # The functions under `torch` number their reductions.
        return {0: "none", 1: "mean", 2: "sum", None: None}.get(call.integer("reduction"))
    return call.text("reduction", "mean")


def _reduced(unreduced: ShapeRule) -> ShapeRule:
    def apply(call: Arguments) -> Shape:
        shape, reduction = unreduced.apply(call), _reduction(call)
        return ANY_SHAPE if reduction is None else shape if reduction == "none" else ()

    return Part(f"`()`; unreduced, {unreduced.label}", apply)


def _swap(call: Arguments) -> str | None:
    """Labels are integers, or have one axis less than the prediction."""
    prediction, target = (getattr(call[name], "dtypes", None) for name in ("input", "target"))
    ranks = call.rank("input"), call.rank("target")
    is_lower = ranks[0] is not None and ranks[0] + 1 == ranks[1]
    is_label = prediction <= BOOL | INTS if prediction else is_lower
    if is_label and target and target <= FLOATS:
        return "the arguments look swapped: pass the prediction first and the labels second"
    return None


def _summarised(elementwise: Result) -> Result:
    """Integer losses can be summed, but not averaged."""

    def apply(call: Arguments, working: DTypes) -> DTypes:
        dtypes, reduction = elementwise.apply(call, working), _reduction(call)
        if reduction == "mean":
            if FLOAT_OR_COMPLEX.refuses(dtypes):
                raise FLOAT.rejection(call, f"its operands give {name_dtypes(dtypes)}")
            return dtypes & FLOAT_OR_COMPLEX.dtypes
        summed = results.summed.apply(call, dtypes)
        return {"none": dtypes, None: dtypes | summed}.get(reduction, summed)

    return Part(elementwise.label, apply)


def _loss(
    name: str,
    parameters: str,
    of: Operands,
    accepts: Accepted = FLOAT,
    *,
    native: str = "",
    returns: Result = results.same,
    unreduced: ShapeRule = _ELEMENTWISE,
    needs: Mapping[str, Accepted] | None = None,
    takes_ranks: Mapping[str, Sequence[int]] | None = None,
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
                takes_ranks=takes_ranks,
                checks=checks if namespace == "F" else (),
                returns=_summarised(returns),
                shape=_reduced(unreduced),
                repair=_swap,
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


def _require_class_ranks(call: Arguments, dtypes: DTypes) -> None:
    if (call.rank("input") or 0) > 2:
        LONG_INDEX.require(call, "target", call["target"])
    losses.require_class_ranks(call)


@labelled("`input`, promoted with a Float `target`")
def _cross_entropy(call: Arguments) -> DTypes:
    """A target of the input's shape holds probabilities; any other holds class indices."""
    target, held = call["target"], call.dtypes("target")
    logits = call.dtypes("input") & FLOATS
    if not _ranks_differ(call) and not held.isdisjoint(FLOATS):
        probabilities = [
            ("input", TensorValue(logits, (None,))),
            ("target", TensorValue(held & FLOATS, (None,))),
        ]
        soft = promote(call, [*probabilities, *call.operands(("weight",))])
        return soft if held <= FLOATS else soft | logits
    CLASSES.require(call, "target", target)
    _require_class_ranks(call, held)
    return equal("input weight").apply(call) & FLOATS


_WEIGHTED: Final = [shapes.equal_ranks("input target"), shapes.expands("weight pos_weight")]

_loss(
    "cross_entropy",
    "input target weight size_average ignore_index reduce reduction label_smoothing",
    _cross_entropy,
    ANY,
    needs={"input": FLOAT.repaired_by("pass the logits, not the classes predicted from them")},
    unreduced=losses.by_class,
)


@labelled("`input` `linear_weight` `linear_bias`, equal")
def _linear_cross_entropy(call: Arguments) -> DTypes:
    """With `options`, the loss is computed in chunks, and its operands are cast."""
    dtypes = promoted("input target weight").apply(call)
    if call["options"] != NONE:
        return dtypes | call.dtypes("input")
    matching("input linear_weight linear_bias")(call, dtypes)
    return dtypes


_loss(
    "linear_cross_entropy",
    "input linear_weight target * linear_bias weight reduction options in_features ...",
    _linear_cross_entropy,
    ANY,
    needs={"input": FLOAT, "target": FLOAT.plus("Int64 class indices or Float", *CLASSES.dtypes)},
    checks=[losses.require_projectable],
    unreduced=shapes.unknown,
)
_loss(
    "nll_loss",
    "input target weight size_average ignore_index reduce reduction",
    equal("input weight"),
    needs={"target": CLASSES},
    checks=[_require_class_ranks],
    unreduced=losses.by_class_index,
)
_loss(
    "binary_cross_entropy",
    f"input target weight {_LEGACY}",
    equal("input target"),
    checks=_WEIGHTED,
    unreduced=shapes.equal("input target"),
)
_loss(
    "binary_cross_entropy_with_logits",
    f"input target weight {_LEGACY} pos_weight",
    only("target"),
    FLOAT_OR_COMPLEX,
    native="input target weight pos_weight reduction",
    needs={"input": FLOAT},
    checks=[*_WEIGHTED, shapes.holds(shapes.equal("input target"))],
)
_loss("mse_loss", f"input target {_LEGACY} weight", _EXPANDED, checks=[_warn_of_broadcast])
_loss(
    "l1_loss",
    f"input target {_LEGACY} weight",
    _EXPANDED,
    NOT_BOOL,
    returns=results.real,
    needs=_SUBTRACTED,
    checks=[_warn_of_broadcast],
)
_loss(
    "smooth_l1_loss",
    f"input target {_LEGACY} beta",
    _EXPANDED,
    INT_OR_FLOAT,
    checks=[_warn_of_broadcast],
)
_loss(
    "huber_loss", "input target reduction delta weight", only("input"), checks=[_warn_of_broadcast]
)
_loss(
    "kl_div",
    f"input target {_LEGACY} log_target",
    promoted("input target"),
    native="input target reduction * log_target",
    needs={"input": FLOAT, "target": FLOAT},
)
_loss(
    "poisson_nll_loss",
    "input target log_input full size_average eps reduce reduction",
    composed("input target"),
    ANY,
    native="input target log_input full eps reduction",
    returns=results.floated,
)
_loss(
    "gaussian_nll_loss",
    "input target var full eps reduction",
    composed("input target var", floated=""),
    ANY,
    needs={**_SUBTRACTED, "var": FLOAT},
    returns=results.floated,
    checks=[losses.require_variances],
)
_loss(
    "hinge_embedding_loss",
    f"input target margin {_LEGACY}",
    only("input"),
    INT_OR_FLOAT,
    native="input target margin reduction",
)
_loss(
    "soft_margin_loss",
    f"input target {_LEGACY}",
    only("input"),
    FLOAT_OR_COMPLEX,
    checks=[shapes.expands("target")],
)
_loss(
    "multilabel_soft_margin_loss",
    f"input target weight {_LEGACY}",
    promoted("input target weight"),
    ANY,
    needs={"input": FLOAT, "target": NOT_BOOL},
    unreduced=losses.over_labels,
)
_loss(
    "multilabel_margin_loss",
    f"input target {_LEGACY}",
    only("input"),
    needs={"target": LONG_INDEX},
    takes_ranks={"input": (0, 1, 2)},
    unreduced=losses.by_label_list,
)
_loss(
    "multi_margin_loss",
    f"input target p margin weight {_LEGACY}",
    equal("input weight"),
    needs={"target": LONG_INDEX},
    takes_ranks={"input": (0, 1, 2)},
    unreduced=losses.per_sample,
)
_loss(
    "margin_ranking_loss",
    f"input1 input2 target margin {_LEGACY}",
    promoted("input1 input2 target"),
    INT_OR_FLOAT,
    native="input1 input2 target margin reduction",
    needs=dict.fromkeys(("input1", "input2", "target"), NOT_BOOL),
    returns=results.floated,
    checks=[shapes.equal_ranks("input1 input2 target")],
    unreduced=shapes.broadcast("input1 input2 target"),
)
_loss(
    "cosine_embedding_loss",
    f"input1 input2 target margin {_LEGACY}",
    composed("input1 input2"),
    REAL,
    native="input1 input2 target margin reduction",
    returns=results.floated,
    takes_ranks={"target": (0, 1), "input1": (1, 2), "input2": (1, 2)},
    checks=[losses.require_pairs],
    unreduced=losses.by_pair,
)
_TRIPLETS: Final = [shapes.equal_ranks("anchor positive negative")]
_loss(
    "triplet_margin_loss",
    f"anchor positive negative margin p eps swap {_LEGACY}",
    composed("anchor positive negative"),
    NOT_BOOL,
    needs=dict.fromkeys(("anchor", "positive", "negative"), NOT_BOOL),
    native="anchor positive negative margin p eps swap reduction",
    returns=results.floated_real,
    checks=_TRIPLETS,
    unreduced=losses.over_last_axis,
)
for _when, _accepts, _returns, _shape in (
    (no(given("distance_function")), NOT_BOOL, results.floated_real, losses.over_last_axis),
    (given("distance_function"), ANY, results.unknown, shapes.unknown),
):
    define(
        "F.triplet_margin_with_distance_loss",
        "anchor positive negative * distance_function margin swap reduction",
        when=_when,
        of=composed("anchor positive negative"),
        needs=dict.fromkeys(("anchor", "positive", "negative"), _accepts),
        checks=_TRIPLETS,
        returns=_returns,
        shape=_reduced(_shape),
    )
_CTC: Final = "log_probs targets input_lengths target_lengths blank reduction zero_infinity"
_loss(
    "ctc_loss",
    _CTC,
    only("log_probs"),
    FULL_FLOAT,
    native=_CTC,
    needs={"input_lengths": INT, "target_lengths": INT},
    takes_ranks={"log_probs": (2, 3), "targets": (1, 2)},
    unreduced=losses.by_sequence,
)
