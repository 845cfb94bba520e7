"""Per-batch scalar accuracies are concatenated instead of stacked."""

import torch


def broken() -> object:
    history = []
    for _ in range(3):
        right = (torch.rand(8) > 0.5) == (torch.rand(8) > 0.5)
        history.append(right.float().mean())
    return torch.cat(history).mean()  # bug


def fixed() -> object:
    history = []
    for _ in range(3):
        right = (torch.rand(8) > 0.5) == (torch.rand(8) > 0.5)
        history.append(right.float().mean())
    return torch.stack(history).mean()
