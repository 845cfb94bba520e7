import itertools
import re

import pytest
import torch

from typedtorch.dtypes import ALL
from typedtorch.rules.promotion import (
    NUMERIC,
    Operand,
    Weight,
    can_cast,
    number_dtypes,
    promote_types,
    result_type,
)
from typedtorch.rules.values import State

pytestmark = pytest.mark.filterwarnings("ignore:.*experimental")

STATE = State(torch_version=tuple(map(int, torch.__version__.split(".")[:2])))
# Dtypes of under 8 bits are placeholders, which no op computes with.
COMPUTABLE = sorted(
    dtype
    for dtype in NUMERIC
    if hasattr(torch, dtype) and not re.fullmatch(r"u?int[1-7]|float4.*", dtype)
)


def real(function, *args):
    try:
        return str(function(*args)).removeprefix("torch.")
    except RuntimeError:
        return None


def operands():
    for dtype in COMPUTABLE:
        for weight, size in ((Weight.DIMENSIONED, (1,)), (Weight.ZERO_DIM, ())):
            yield (
                Operand(frozenset({dtype}), (weight,)),
                torch.empty(size, dtype=getattr(torch, dtype)),
            )
    for number in (True, 1, 1.0, 1j):
        dtypes = number_dtypes(frozenset({type(number).__name__}), STATE)
        yield Operand(dtypes, (Weight.NUMBER,)), number


def test_every_pair_of_dtypes_promotes_as_in_torch():
    for pair in itertools.product(COMPUTABLE, repeat=2):
        expected = real(torch.promote_types, *(getattr(torch, dtype) for dtype in pair))
        assert promote_types(*pair) == expected, pair


def test_every_pair_of_tensors_and_numbers_has_torchs_result_type():
    for (left, one), (right, other) in itertools.product(operands(), repeat=2):
        expected = real(torch.result_type, one, other)
        assert result_type((left, right), STATE) == {expected} - {None}, (left, right)


def test_casts_are_allowed_as_in_torch():
    for source, target in itertools.product(COMPUTABLE, repeat=2):
        expected = torch.can_cast(getattr(torch, source), getattr(torch, target))
        assert can_cast(frozenset({source}), frozenset({target})) == expected


def test_an_unknown_operand_admits_every_result():
    for left, _ in operands():
        admitted = result_type((left, Operand(ALL)), STATE)
        for right, _ in operands():
            assert result_type((left, right), STATE) <= admitted
