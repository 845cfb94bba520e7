"""Integer grid cells are clamped in place against a float tensor bound."""

import torch


def broken() -> object:
    feature_map = torch.randn(1, 3, 20, 20)
    extent = torch.ones(2)
    extent[:] = torch.tensor(feature_map.shape[2:])
    cells = (torch.rand(5, 2) * extent).long()
    col, row = cells.T
    row.clamp_(0, extent[0] - 1)  # bug
    return row, col


def fixed() -> object:
    feature_map = torch.randn(1, 3, 20, 20)
    extent = torch.ones(2)
    extent[:] = torch.tensor(feature_map.shape[2:])
    cells = (torch.rand(5, 2) * extent).long()
    col, row = cells.T
    row.clamp_(0, int(extent[0]) - 1)
    return row, col
