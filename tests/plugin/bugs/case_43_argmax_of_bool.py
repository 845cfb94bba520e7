"""The first real token is located with argmax over a boolean mask."""

import torch


def broken() -> object:
    pad_id = 0
    tokens = torch.tensor([[0, 0, 5, 6], [0, 8, 9, 3]])
    real = tokens.ne(pad_id)
    start = real.argmax(dim=1)  # bug
    return start.tolist()


def fixed() -> object:
    pad_id = 0
    tokens = torch.tensor([[0, 0, 5, 6], [0, 8, 9, 3]])
    real = tokens.ne(pad_id)
    start = real.int().argmax(dim=1)
    return start.tolist()
