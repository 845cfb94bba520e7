import collections
import dataclasses
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, NewType, TypeVar

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import Parameter
from typing_extensions import NotRequired, TypeAliasType, TypedDict

from typedtorch import (
    Bool,
    Float,
    Float32,
    Float64,
    Int,
    Int64,
    Rank0,
    Rank1,
    Rank2,
    Tensor,
    expect,
    has_dtype,
)

D = TypeVar("D", bound=Float)
F, I = torch.ones(2), torch.ones(2, dtype=torch.int64)  # noqa: E741
Output = tuple[Tensor[Float32], dict[str, Tensor[Int64]] | None]
Tree = TypeAliasType("Tree", typing.Union[Tensor[Float], list["Tree"]])  # noqa: UP007
Two = TypeAliasType("Two", tuple[Tensor[D], Tensor[D]], type_params=(D,))


class Checkpoint(TypedDict):
    step: int
    weights: "dict[str, Tensor[Float]]"
    best: "NotRequired[Checkpoint]"


class Scores(NamedTuple):
    logits: Tensor[Float32]
    name: str


@dataclasses.dataclass
class Batch:
    ids: "Tensor[Int64]"
    following: "Batch | Tensor | None" = None
    callback: "NotImported" = None  # noqa: F821


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (F, Tensor),
        (F, Tensor[Float, Rank1]),
        (I, Tensor[Float32 | Int]),
        (I, Tensor[Float32] | Tensor[Int64]),
        (F.double(), torch.FloatTensor),
        (Parameter(F), Parameter[Float32]),
        (True, bool),
        (1, int),
        (1.0, float),
        ("a", str),
        (None, None),
        (None, typing.Optional[Tensor[Bool]]),  # noqa: UP045
        ((), tuple[()]),
        ((F, F), tuple[Tensor[Float32], ...]),
        ((F, None), Output),
        ((F, {"ids": I}), Output),
        ([], list[Tensor[Bool]]),
        ([F], typing.List),  # noqa: UP006
        ((F,), Sequence[Tensor[Float32]]),
        ({1: [1.5]}, dict[int, list[float]]),
        (collections.OrderedDict(a=F), dict[str, Tensor[Float]]),
        ({"a": print}, Mapping[str, Any]),
        (F.max(0), tuple[Tensor[Float32, Rank0], Tensor[Int64, Rank0]]),
        ("mean", Literal["sum", "mean"]),
        (3, Annotated[NewType("Step", int), "note"]),
        ([[F], F], Tree),
        ((F, F), Two[Float32]),
        ({"step": 1, "weights": {}}, Checkpoint),
        (Scores(F, "a"), Scores),
        (Batch(I, Batch(I)), Batch),
    ],
)
def test_returns_the_same_object(value, expected):
    assert expect(value, expected) is value


@pytest.mark.parametrize(
    ("value", "expected", "message"),
    [
        ((F, {"ids": F}), Output, 'value[1]["ids"]: expected Int64, got Float32'),
        ((F, {3: I}), Output, "value[1] has the key 3: expected str, got int"),
        ((F, []), Output, "value[1]: expected dict[str, Tensor[Int64]] | None, got list"),
        ((F,), Output, "value: expected a tuple of length 2, got length 1"),
        (F, Tensor[Float, Rank2], "value: expected Rank2, got Rank1"),
        (F, Tensor[Bool | Int], "value: expected Bool | Int, got Float32"),
        (F, torch.LongTensor, "value: expected Int64, got Float32"),
        (None, Tensor[Float32], "value: expected Tensor[Float32], got None"),
        (F, Parameter[Float], "value: expected Parameter[Float], got Tensor[Float32, Rank1]"),
        (
            F,
            Tensor[Bool] | Tensor[Int],
            "value: expected Tensor[Bool] | Tensor[Int], got Tensor[Float32, Rank1]",
        ),
        ({7: [1, "a"]}, dict[int, list[int]], "value[7][1]: expected int, got str"),
        ((1,), list[int], "value: expected list[int], got tuple"),
        (True, int, "value: expected int, got bool"),
        (1, float, "value: expected float, got int"),
        (1, bool, "value: expected bool, got int"),
        (2, Literal[1], "value: expected 1, got 2"),
        ([[F, I]], Tree, "value[0][1]: expected Float, got Int64"),
        ((F, F), Two[Float64], "value[0]: expected Float64, got Float32"),
        (
            [F, F.double()],
            list[Tensor[D]],
            "value[1]: expected Float32 (what D already stands for), got Float64",
        ),
        ({"weights": {}}, Checkpoint, 'value["step"]: expected int, got no such key'),
        (
            {"step": 1, "weights": {}, "best": {"step": 0, "weights": {"w": I}}},
            Checkpoint,
            'value["best"]["weights"]["w"]: expected Float, got Int64',
        ),
        (Scores(I, "a"), Scores, "value.logits: expected Float32, got Int64"),
        (Batch(F), Batch, "value.ids: expected Int64, got Float32"),
    ],
)
def test_says_where_and_what(value, expected, message):
    with pytest.raises(TypeError) as error:
        expect(value, expected)
    assert str(error.value) == message


@pytest.mark.parametrize(
    "expected",
    [Iterator[int], list[Callable[[], int]], D, "Tensor[Float32]", 3, [int], torch.float32],
)
def test_refuses_what_it_cannot_check(expected):
    with pytest.raises(TypeError, match=r"cannot check|needs a type"):
        expect([], expected)


def test_objects_may_point_at_each_other():
    batch = Batch(I)
    batch.following = batch
    assert expect(batch, Batch) is batch


def test_a_marker_alone_is_explained():
    with pytest.raises(TypeError, match=r"write Tensor\[Float32\]"):
        expect(F, Float32)


def test_looks_at_each_item_once():
    class Counted(list):
        visits = 0

        def __iter__(self):
            Counted.visits += 1
            return super().__iter__()

    expect(Counted(Counted([F]) for _ in range(50)), list[list[Tensor[Float]] | None])
    assert Counted.visits == 51


LEAVES = [(F, Tensor[Float32]), (I, Tensor[Int64]), (True, bool), (1, int), (0.5, float), ("", str)]
WRAPPERS = [
    (lambda v: [v, v], lambda t: list[t], "[0]"),
    (lambda v: (None, v), lambda t: tuple[None, t], "[1]"),
    (lambda v: {"k": v}, lambda t: dict[str, t], '["k"]'),
    (lambda v: {4: v}, lambda t: dict[int, t], "[4]"),
    (lambda v: v, lambda t: t | None, ""),
]


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(LEAVES), st.sampled_from(LEAVES), st.lists(st.sampled_from(WRAPPERS)))
def test_finds_the_wrong_leaf_at_any_depth(actual, declared, wrappers):
    value, expected, path = actual[0], declared[1], ""
    for wrap_value, wrap_type, step in wrappers:
        value, expected, path = wrap_value(value), wrap_type(expected), step + path
    if actual is declared:
        assert expect(value, expected) is value
    else:
        with pytest.raises(TypeError) as error:
            expect(value, expected)
        assert str(error.value).startswith(f"value{path}: expected")


@pytest.mark.parametrize("dtype", [Float, Float32, Float32 | Bool, torch.float32])
def test_has_dtype(dtype):
    assert has_dtype(F, dtype) is True
    assert has_dtype(I, dtype) is False
    assert has_dtype(None, dtype) is False


def test_has_dtype_refuses_other_types():
    with pytest.raises(TypeError, match="expected a dtype marker"):
        has_dtype(F, float)


def test_has_dtype_does_not_guess_under_fx():
    with pytest.raises(torch.fx.proxy.TraceError, match="dtypes are not known"):
        torch.fx.symbolic_trace(lambda x: x if has_dtype(x, Float) else x.float())
