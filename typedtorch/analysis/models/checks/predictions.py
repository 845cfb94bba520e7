"""A model's outputs that are given to an op which takes them for another kind, and runs."""

from typing import Final

from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.values.meanings import Holds
from typedtorch.analysis.values.tensors import Tensor
from typedtorch.rules.sizes import name_shape

_TWICE: Final = "applies a {} itself, but `input` comes from one; pass logits"
_NO_LOGARITHM: Final = "needs log-probabilities, but `input` {}; use `log_softmax`"
_FROM_SOFTMAX: Final = _NO_LOGARITHM.format("comes from a softmax")
_FROM_LAYER: Final = _NO_LOGARITHM.format("is a layer's raw output")
_MISTAKES: Final = {
    ("cross_entropy", Holds.PROBABILITIES): _TWICE.format("softmax"),
    ("binary_cross_entropy_with_logits", Holds.SQUASHED): _TWICE.format("sigmoid"),
    ("softmax", Holds.PROBABILITIES): _TWICE.format("softmax"),
    ("log_softmax", Holds.PROBABILITIES): _TWICE.format("softmax"),
    ("nll_loss", Holds.PROBABILITIES): _FROM_SOFTMAX,
    ("nll_loss", Holds.LOGITS): _FROM_LAYER,
    ("kl_div", Holds.PROBABILITIES): _FROM_SOFTMAX,
    ("kl_div", Holds.LOGITS): _FROM_LAYER,
    ("ctc_loss", Holds.PROBABILITIES): _FROM_SOFTMAX,
    ("ctc_loss", Holds.LOGITS): _FROM_LAYER,
}
# What each gives if there is only one class.
_CONSTANTS: Final = {"softmax": 1, "log_softmax": 0, "argmax": 0, "cross_entropy": 0}
# The ranks of a batch of scores and of a batch of maps, whose classes lie along axis 1.
_RANKS_WITH_CLASSES: Final = (2, 4)


def mistake_in(applied: Application, outputs: Tensor) -> str | None:
    # Without a reduction, `nll_loss` is a way to pick one entry of each row.
    is_picking = applied.option("reduction") == "none"
    if outputs.holds and (mistake := _MISTAKES.get((applied.name, outputs.holds))):
        return None if is_picking and applied.name == "nll_loss" else f"{applied.title} {mistake}"
    return _among_one_class(applied, outputs)


def _among_one_class(applied: Application, outputs: Tensor) -> str | None:
    shape, rank = outputs.facts.shape, outputs.facts.rank
    if applied.name not in _CONSTANTS or outputs.holds not in (Holds.LOGITS, Holds.SQUASHED):
        return None
    axis = 1 if applied.name == "cross_entropy" else applied.option("dim")
    if (
        rank is None
        or rank not in _RANKS_WITH_CLASSES
        or shape[1] != 1
        or axis not in (1, 1 - rank)
    ):
        return None
    return (
        f"{applied.title} always gives {_CONSTANTS[applied.name]}, since shape {name_shape(shape)} "
        "has one class; give the model two outputs, or use a sigmoid"
    )
