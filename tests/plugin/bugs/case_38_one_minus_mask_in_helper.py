"""A helper written for 0/1 masks is handed a boolean one."""

import torch


def additive_bias(keep: torch.Tensor) -> torch.Tensor:
    return (1 - keep) * -10000.0


def broken() -> object:
    lengths = torch.tensor([3, 5])
    keep = torch.arange(5).unsqueeze(0) < lengths.unsqueeze(1)
    return torch.randn(2, 5) + additive_bias(keep)  # bug


def fixed() -> object:
    lengths = torch.tensor([3, 5])
    keep = torch.arange(5).unsqueeze(0) < lengths.unsqueeze(1)
    return torch.randn(2, 5) + additive_bias(keep.long())
