"""Adding two boolean masks is a logical or, so the result never equals two."""

import torch


def broken() -> object:
    predicted = torch.tensor([0.9, 0.8, 0.1, 0.7]) > 0.5
    actual = torch.tensor([1, 1, 0, 0]) == 1
    overlap = (predicted + actual) == 2  # bug
    return (overlap.sum() / actual.sum()).item()


def fixed() -> object:
    predicted = torch.tensor([0.9, 0.8, 0.1, 0.7]) > 0.5
    actual = torch.tensor([1, 1, 0, 0]) == 1
    overlap = predicted & actual
    return (overlap.sum() / actual.sum()).item()
