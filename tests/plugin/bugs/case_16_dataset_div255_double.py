"""Scaling pixels in NumPy inside the dataset yields float64 batches."""

import numpy as np
import torch
import torch.nn as nn
from torch.utils.data import DataLoader, Dataset


class Frames(Dataset):
    pixels = np.random.randint(0, 256, (4, 1, 8, 8), dtype=np.uint8)

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, i: int) -> torch.Tensor:
        return torch.from_numpy(self.pixels[i] / 255.0)


def broken() -> object:
    net = nn.Sequential(nn.Flatten(), nn.Linear(64, 2))
    loader = DataLoader(Frames(), batch_size=2)
    return [net(batch) for batch in loader]  # bug


def fixed() -> object:
    net = nn.Sequential(nn.Flatten(), nn.Linear(64, 2))
    loader = DataLoader(Frames(), batch_size=2)
    return [net(batch.float()) for batch in loader]
