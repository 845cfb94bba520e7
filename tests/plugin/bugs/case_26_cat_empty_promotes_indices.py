"""Growing an index list from an empty default tensor promotes it to float."""

import torch


def broken() -> object:
    pool = torch.randn(3, 5)
    picked = torch.tensor([])
    for row in pool:
        picked = torch.cat([picked, row.argmax().unsqueeze(0)])
    return pool[:, picked]  # bug


def fixed() -> object:
    pool = torch.randn(3, 5)
    picked = torch.tensor([], dtype=torch.long)
    for row in pool:
        picked = torch.cat([picked, row.argmax().unsqueeze(0)])
    return pool[:, picked]
