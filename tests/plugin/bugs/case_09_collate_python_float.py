"""Default collation turns Python float labels into float64, unlike the predictions."""

import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset


class Reviews(Dataset):
    def __len__(self) -> int:
        return 4

    def __getitem__(self, i: int) -> tuple[torch.Tensor, float]:
        return torch.randn(5), float(i % 2)


def broken() -> object:
    net = nn.Sequential(nn.Linear(5, 1), nn.Sigmoid())
    x, y = next(iter(DataLoader(Reviews(), batch_size=4)))
    return F.binary_cross_entropy(net(x).squeeze(1), y)  # bug


def fixed() -> object:
    net = nn.Sequential(nn.Linear(5, 1), nn.Sigmoid())
    x, y = next(iter(DataLoader(Reviews(), batch_size=4)))
    return F.binary_cross_entropy(net(x).squeeze(1), y.float())
