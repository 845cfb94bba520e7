"""A padding mask is inverted by subtracting it from one."""

import torch


def broken() -> object:
    sentences = [[4, 9, 2, 0], [7, 3, 0, 0]]
    ids = torch.tensor(sentences)
    is_pad = ids == 0
    keep = 1 - is_pad  # bug
    return keep.sum(dim=1)


def fixed() -> object:
    sentences = [[4, 9, 2, 0], [7, 3, 0, 0]]
    ids = torch.tensor(sentences)
    is_pad = ids == 0
    keep = ~is_pad
    return keep.sum(dim=1)
