"""What the values in a tensor stand for, as far as the ops that made it show."""

from enum import Enum, auto
from typing import Final


class Holds(Enum):
    ONES = auto()
    # Zeros and ones.
    FLAGS = auto()
    # The sum of two Bool tensors, which is their logical or.
    EITHER = auto()
    # A layer's weights, as they were drawn or learnt.
    WEIGHTS = auto()
    # What a linear layer or a convolution gives, untouched. It has no bounds.
    LOGITS = auto()
    # Anything else that is computed from a product of matrices.
    SCORES = auto()
    # Scores to which zeros and ones were added.
    UNMASKED = auto()
    PROBABILITIES = auto()
    LOG_PROBABILITIES = auto()
    # The result of a sigmoid.
    SQUASHED = auto()
    # Numbers that are not whole.
    FRACTIONS = auto()
    # Integers: consecutive ones, random ones, and those that the program spells out.
    POSITIONS = auto()
    DRAWS = auto()
    LITERALS = auto()


SCORES: Final = (Holds.LOGITS, Holds.SCORES)
OUTPUTS: Final = (*SCORES, Holds.PROBABILITIES, Holds.LOG_PROBABILITIES, Holds.SQUASHED)
INTEGERS: Final = (Holds.POSITIONS, Holds.DRAWS, Holds.LITERALS)


class Meaning:
    """Among integers, some element is at least `largest`.

    A view of a tensor shares the object, or else has that of the tensor as its `base`.
    """

    __slots__ = ("base", "kind", "largest")

    def __init__(self, kind: Holds | None, largest: int = 0) -> None:
        self.kind = kind
        self.largest = largest
        self.base: Meaning | None = None


def forget_meaning(meaning: Meaning | None) -> None:
    """It is lost for good, on every path, which only loses reports."""
    while meaning is not None:
        meaning.kind, meaning = None, meaning.base


def join_meanings(first: Meaning | None, second: Meaning | None) -> Meaning | None:
    if first is None or second is None:
        return None
    if first.kind is second.kind:
        return first if first.largest <= second.largest else second
    return Meaning(Holds.SCORES) if first.kind in SCORES and second.kind in SCORES else None
