"""Python numbers, sequences and NumPy arrays as operands."""

import numpy as np
import numpy.typing as npt
import torch
from typing_extensions import assert_type, reveal_type

from typedtorch import Int64, Tensor, expect

SETTINGS = {"rate": 0.1, "length": 4}
COUNT = 3


def numbers_are_traced(rate: float = 0.5, count: int = 2) -> None:
    half = count / 2
    reveal_type(torch.full((2,), half))  # exact
    reveal_type(torch.full((2,), count * COUNT))  # exact
    reveal_type(torch.arange(count) * rate)
    reveal_type(torch.arange(count) / count**0.5)  # exact
    reveal_type(torch.arange(count) * rate**-0.5)  # exact
    for step in range(count):
        reveal_type(torch.tensor(step))  # exact
    dims, keep = (0, 1), True
    reveal_type(torch.rand(2, 2, 2).sum(dims))  # exact
    reveal_type(torch.rand(2, 2, 2).sum(-1, keepdim=keep))  # exact


def mypys_own_hooks_still_run(base: int = 2) -> None:
    assert_type(base**30, int)
    assert_type(base**-30, float)


def a_type_as_a_value_leaves_the_flow_alone() -> None:
    x = torch.arange(2)
    expect("text", str)
    x = x.float()
    reveal_type(x)  # exact


def an_inferred_float_may_be_an_int() -> None:
    reveal_type(torch.tensor(SETTINGS["length"]))
    reveal_type(torch.tensor(max(1, 0.5)))
    for value in [1, 0.5]:
        reveal_type(torch.tensor(value))


def an_inferred_int_may_have_become_a_float() -> None:
    total = 0
    for _ in range(2):
        reveal_type(torch.tensor(total))
        total += 0.5  # error: assignment
    torch.tensor(total).mean()


class Meter:
    def __init__(self) -> None:
        self.total = 0

    def add(self) -> None:
        self.total += 0.5  # error: assignment


def an_attribute_may_have_become_a_float() -> None:
    meter = Meter()
    meter.add()
    torch.tensor(meter.total).mean()


def shapes_carry_their_length() -> None:
    x = torch.rand(2, 3, 4)
    shape = x.shape
    reveal_type(torch.zeros(shape))  # exact
    reveal_type(x.view(*x.shape[:-1], 2, 2))  # exact
    reveal_type(x.view(x.size()[:1] + (-1,)))  # exact  # noqa: RUF005
    reveal_type(torch.zeros(torch.Size([2, 3])))  # exact
    batch, *rest = x.shape
    reveal_type(torch.zeros(batch, *rest))  # dtype
    _, _ = x.shape  # error: torch-rank


def zero_dim_has_no_length() -> None:
    len(torch.rand(2).sum())  # error: torch-rank


def zero_dim_has_no_rows() -> None:
    for _ in torch.rand(2).sum():  # error: torch-rank
        pass


def scalars_collected_in_a_list() -> None:
    losses = []
    for _ in range(2):
        losses.append(torch.rand(2).mean())
    reveal_type(torch.stack(losses))  # exact
    torch.cat(losses)  # error: torch-rank


def _average(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)


def ways_out(unknown: Tensor = torch.tensor(1)) -> None:
    assert_type(torch.arange(3).sum().item(), int)
    assert_type(torch.rand(3).sum().item(), float)
    assert_type((torch.rand(3) > 0).any().item(), bool)
    assert_type(torch.ones(2, 2, dtype=torch.int64).tolist(), list[list[int]])
    assert_type(torch.rand(3).numpy().dtype, np.dtype[np.float32])
    reveal_type(torch.from_numpy(torch.arange(3).numpy()))  # dtype
    reveal_type(torch.tensor(unknown.item()))
    _average(torch.arange(3).tolist())
    numbers = torch.arange(3).tolist()
    numbers.append(0.5)


def numpy_arithmetic(pixels: npt.NDArray[np.uint8] = np.zeros(2, np.uint8)) -> None:
    single = np.zeros((2, 3), np.float32)
    reveal_type(torch.from_numpy(single / 2))  # exact
    reveal_type(torch.from_numpy((single / 2).reshape(3, 2)))  # dtype
    reveal_type(torch.from_numpy(single - single.mean(axis=0)))  # dtype
    reveal_type(torch.from_numpy(pixels / 255.0))  # dtype
    reveal_type(torch.from_numpy(np.array([[1, 2], [3, 4]])[:, 0]))  # exact
    reveal_type(torch.from_numpy(np.ones(3, dtype="float32")))  # exact
    reveal_type(torch.from_numpy(np.random.rand(2).astype(int)))  # exact
    reveal_type(torch.from_numpy(np.cumsum(single / 2)))
    reveal_type(torch.rand(2) + np.ones(2))  # exact
    reveal_type(torch.rand(2) == np.float32(2))  # exact
    single /= 2
    reveal_type(torch.from_numpy(single))  # exact
    reveal_type(torch.tensor(np.float64(1)))  # dtype


def stand_ins_for_numbers() -> None:
    x, size = torch.rand(4), torch.tensor(2)
    reveal_type(x.view(size, np.int64(2)) * np.float32(2))  # exact
    reveal_type(torch.full((2,), size))  # exact
    reveal_type(x[np.ones(4) > 0])  # dtype
    x += np.ones(4)
    reveal_type(x)


def _as_ids(numbers: list[int]) -> Tensor[Int64]:
    return torch.tensor(numbers)


def a_list_may_be_empty(words: tuple[str, ...] = ()) -> None:
    lengths = torch.tensor([len(word) for word in words])
    reveal_type(lengths)
    reveal_type(lengths.sum() + 1)
    reveal_type(lengths.long())  # exact
    reveal_type(lengths / 2)  # exact
    reveal_type(torch.tensor([[len(word)] for word in words]))


def a_list_of_ints_is_judged_as_integers(words: tuple[str, ...] = ("a",)) -> None:
    torch.tensor([len(word) for word in words]).mean()  # error: torch-dtype


def integers_take_no_gradient() -> None:
    x = torch.arange(3)
    x.requires_grad = False
    x.requires_grad = True  # error: torch-dtype


def _untyped():
    return 0.5


def lists_of_numbers_that_change() -> None:
    scores = [0] * 2
    scores[0] = _untyped()
    torch.tensor(scores).mean()
    torch.tensor(scores[0]).mean()
    for score in scores[:1]:
        torch.tensor(score).mean()


def float_as_a_size() -> None:
    x = torch.rand(4)
    x.view(x.size(0) / 2, -1)  # error: torch-dtype


def float_as_the_size_of_a_factory(n: int = 4) -> None:
    torch.zeros((n // 2, n / 2))  # error: torch-dtype


def float_as_a_slice_bound() -> None:
    x = torch.rand(4)
    x[: len(x) // 2]
    x[: len(x) / 2]  # type: ignore[misc]  # error: torch-dtype


def float_tensor_as_an_index() -> None:
    names = ["a", "b"]
    names[torch.tensor(1)]
    names[torch.tensor(1.0)]  # error: torch-dtype


def index_beyond_a_shape() -> None:
    x = torch.rand(4)
    x.shape[-1]
    x.shape[1]  # error: torch-rank


def only_an_empty_vector_joins_a_matrix() -> None:
    rows = torch.tensor([])
    reveal_type(torch.cat([rows, torch.rand(4, 3)]))
    column = torch.rand(4) * 2
    torch.cat([torch.rand(4, 3), column], dim=1)  # error: torch-rank


def annotations_that_do_not_last(
    level: int = 1,
    size: tuple[int] = (2, 2),  # error: assignment
) -> None:
    level = torch.tensor([level])  # error: assignment
    torch.cat([level] * 2)
    reveal_type(torch.rand(4).view(*size))
