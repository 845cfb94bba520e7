"""Raw 8-bit pixels go into a convolutional network without being made float."""

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return F.relu(self.stem(x))


def broken() -> object:
    photo = np.random.randint(0, 256, (8, 8, 3), dtype=np.uint8)
    x = torch.from_numpy(photo).permute(2, 0, 1).unsqueeze(0)
    return Encoder()(x)  # bug


def fixed() -> object:
    photo = np.random.randint(0, 256, (8, 8, 3), dtype=np.uint8)
    x = torch.from_numpy(photo).permute(2, 0, 1).unsqueeze(0)
    x = x.float() / 255
    return Encoder()(x)
