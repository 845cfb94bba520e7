"""A module inverts its mask with a tilde but the caller builds the mask as floats."""

import torch
import torch.nn as nn


class MaskedStep(nn.Module):
    def forward(self, new: torch.Tensor, old: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
        return new * live + old * ~live


def broken() -> object:
    old, new = torch.zeros(3, 4), torch.randn(3, 4)
    live = torch.ones(3, 1)
    live[2] = 0
    return MaskedStep()(new, old, live)  # bug


def fixed() -> object:
    old, new = torch.zeros(3, 4), torch.randn(3, 4)
    live = torch.ones(3, 1, dtype=torch.bool)
    live[2] = 0
    return MaskedStep()(new, old, live)
