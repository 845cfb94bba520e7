"""Batches are typed from the dataset under default collation, and unknown under any other."""

from collections.abc import Iterator
from typing import TypedDict

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset
from typing_extensions import reveal_type

from typedtorch import Float32, Rank1, Tensor


class Pairs(Dataset):
    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> tuple[Tensor[Float32, Rank1], float, int, str]:
        return torch.rand(2), 0.5, index, "name"


class Row(TypedDict):
    weight: float


class Rows(IterableDataset):
    def __iter__(self) -> Iterator[Row]:
        yield {"weight": 0.5}


def default_collation() -> None:
    loader = DataLoader(Pairs(), batch_size=2)
    for _, (x, label, index, names) in enumerate(loader):
        reveal_type(x)  # exact
        reveal_type(label)  # exact
        reveal_type(index)  # exact
        label = label.float()
        assert names[0] == "name"
    reveal_type(next(iter(DataLoader(Rows())))["weight"])  # exact


def a_batch_is_a_list() -> None:
    for batch in DataLoader(Pairs()):
        batch[1] = batch[1].long()
        reveal_type(batch[1])
        batch.append(None)


def tensor_dataset() -> None:
    dataset = TensorDataset(torch.rand(4, 2), torch.arange(4))
    for x, ids in DataLoader(dataset, 2):
        reveal_type(x)  # exact
        ids.mean()  # error: torch-dtype


def other_collation() -> None:
    loader = DataLoader(Pairs(), batch_size=2)
    loader = DataLoader(Pairs(), collate_fn=lambda samples: torch.tensor(len(samples)))
    for count in loader:
        reveal_type(count)
    for _, label, _, _ in DataLoader(Pairs(), batch_size=None):
        label.is_integer()


def a_sampler_may_give_lists() -> None:
    dataset = TensorDataset(torch.rand(4, 2))
    for (x,) in DataLoader(dataset, sampler=[[0, 1]]):
        reveal_type(x)  # dtype


class Trainer:
    def __init__(self) -> None:
        self.loader = DataLoader(Pairs())

    def switch(self) -> None:
        self.loader = DataLoader(Pairs(), collate_fn=len)


def loader_is_replaced() -> None:
    trainer = Trainer()
    trainer.switch()
    for count in trainer.loader:
        count.bit_length()
