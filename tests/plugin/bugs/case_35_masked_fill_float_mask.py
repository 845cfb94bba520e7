"""A triangle of float ones is used where masked_fill needs booleans."""

import torch


def broken() -> object:
    scores = torch.randn(2, 5, 5)
    future = torch.triu(torch.ones(5, 5), diagonal=1)
    scores = scores.masked_fill(future, float("-inf"))  # bug
    return scores.softmax(dim=-1)


def fixed() -> object:
    scores = torch.randn(2, 5, 5)
    future = torch.triu(torch.ones(5, 5), diagonal=1)
    future = future.bool()
    scores = scores.masked_fill(future, float("-inf"))
    return scores.softmax(dim=-1)
