"""Code behind a test of a dtype or rank is never reported, nor is code that expects to fail."""

import pytest
import torch
from typing_extensions import reveal_type

from typedtorch import Float, Float32, Int64, Rank1, Tensor, has_dtype

IDS = torch.arange(3)


def each_kind_of_test() -> None:
    x = torch.arange(3)
    if x.is_floating_point():
        x.mean()
    if torch.is_floating_point(x) or x.dtype.is_floating_point:
        x.mean()
    if x.dtype == torch.float32 or x.dtype in (torch.float16, torch.bfloat16):
        x.mean()
    if x.dtype is torch.float64:
        x.mean()
    if x.ndim == 2 or len(x.shape) == 2:
        x.mm(x)
    if x.dim() == 2 and x.mm(x).any():
        _, _ = x.shape
    if isinstance(x, torch.FloatTensor):
        x.mean()
    if has_dtype(x, Float):
        x.mean()
    reveal_type(x)  # exact
    x.mean()  # error: torch-dtype


def early_return(x: Tensor[Int64 | Float32] = IDS) -> Tensor[Float]:
    if not x.is_floating_point():
        return x.float()
    return x


def early_return_from_a_known_dtype() -> None:
    x = torch.arange(3)
    if x.dtype == torch.int64:
        return
    x.mean()


def test_kept_in_a_variable() -> None:
    x = torch.arange(3)
    is_float, rank = x.is_floating_point(), x.dim()
    print(x.mean() if is_float else x)
    if rank == 2:
        x.mm(x)


def match_statement() -> None:
    x = torch.arange(3)
    match x.dtype:
        case torch.float32:
            x.mean()


def a_test_of_rank_leaves_the_dtype() -> None:
    x = torch.arange(3)
    assert x.dim() == 1
    x.mean()  # error: torch-dtype


class Batch:
    ids: Tensor[Int64, Rank1] = IDS


def attribute_and_global(batch: Batch = Batch()) -> None:
    if batch.ids.is_floating_point():
        batch.ids.mean()
    if IDS.is_floating_point():
        IDS.mean()


def dtype_variable_is_tested() -> None:
    dtype = torch.int64
    if dtype.is_floating_point:
        torch.zeros(2, dtype=dtype).mean()
    if dtype == torch.float32:
        torch.zeros(2, dtype=dtype).mean()


def expected_to_raise() -> None:
    with pytest.raises(RuntimeError):
        IDS.mean()


def a_hook_changes_the_input() -> None:
    layer = torch.nn.Linear(3, 2)
    layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    layer(IDS)


def trying_out_an_op() -> None:
    try:
        IDS.mean()
    except RuntimeError:
        IDS.float().mean()
