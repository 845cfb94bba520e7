"""Floor division of a float count is still float, so its item is no slice bound."""

import torch


def broken() -> object:
    sampled = torch.zeros(16)
    sampled[6:10] = 1
    kspace = torch.randn(4, 16)
    margin = (16 - sampled.sum()) // 2
    return kspace.narrow(1, margin.item(), 4)  # bug


def fixed() -> object:
    sampled = torch.zeros(16)
    sampled[6:10] = 1
    kspace = torch.randn(4, 16)
    margin = (16 - sampled.sum()) // 2
    return kspace.narrow(1, int(margin.item()), 4)
