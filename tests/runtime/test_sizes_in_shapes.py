"""`expect`, `@checked` and `isinstance` agree on the sizes that a shape states."""

import re
from typing import Literal, TypeVar

import pytest
import torch
from typing_extensions import Unpack

from typedtorch import Float, Rank1, Tensor, checked, expect

States = Tensor[Float, tuple[int, Literal[8]]]
Batch = Unpack[tuple[int, ...]]
SHAPES = [(), (3,), (8,), (2, 8), (3, 8), (8, 3), (3, 2, 8)]


def passes(check, *arguments):
    try:
        check(*arguments)
    except TypeError:
        return False
    return True


@pytest.mark.parametrize(
    ("shape", "admitted"),
    [
        (tuple[int, Literal[8]], [(2, 8), (3, 8)]),
        (tuple[Literal[2, 8], int], [(2, 8), (8, 3)]),
        (tuple[Literal[3] | int], [(3,), (8,)]),
        (tuple[Literal[2], Literal[8]] | tuple[Literal[8], Literal[3]], [(2, 8), (8, 3)]),
        (tuple[Literal[2], int] | Rank1, [(3,), (8,), (2, 8)]),
        (tuple[Batch, Literal[8]], [(8,), (2, 8), (3, 8), (3, 2, 8)]),
        (tuple[Literal[3], Batch, Literal[8]], [(3, 8), (3, 2, 8)]),
    ],
)
def test_only_the_stated_sizes_pass(shape, admitted):
    @checked
    def take(x: Tensor[Float, shape]) -> None: ...

    for holds in (
        lambda x: isinstance(x, Tensor[Float, shape]),
        lambda x: passes(expect, x, Tensor[Float, shape]),
        lambda x: passes(take, x),
    ):
        assert [sizes for sizes in SHAPES if holds(torch.ones(sizes))] == admitted


def test_the_message_gives_both_shapes():
    message = "value[0]: expected tuple[int, Literal[8]], got shape (2, 4)"
    with pytest.raises(TypeError, match=re.escape(message)):
        expect([torch.ones(2, 4)], list[States])


def test_a_result_and_a_bound_are_checked():
    shape = TypeVar("shape", bound=tuple[Literal[4]])

    @checked
    def widen(x: Tensor[Float, shape], times: int) -> States:
        return x.repeat(1, times)

    assert widen(torch.ones(4), 2).shape == (1, 8)
    with pytest.raises(TypeError, match=r"x: .* got shape \(2,\)"):
        widen(torch.ones(2), 4)
    with pytest.raises(TypeError, match=r"result: .* got shape \(1, 12\)"):
        widen(torch.ones(4), 3)


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_code_checks_sizes(dynamic):
    torch.compiler.reset()
    double = torch.compile(
        lambda x: expect(x, States) * 2, backend="eager", fullgraph=True, dynamic=dynamic
    )
    assert [len(double(torch.ones(rows, 8))) for rows in (2, 3)] == [2, 3]
    with pytest.raises(Exception, match=r"got shape \(2, 4\)"):
        double(torch.ones(2, 4))
