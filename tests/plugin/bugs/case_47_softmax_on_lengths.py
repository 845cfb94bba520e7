"""Softmax is applied to the integer sentence lengths rather than to the scores."""

import torch


def broken() -> object:
    words = torch.tensor([[3, 8, 2, 0], [5, 1, 0, 0]])
    lengths = words.gt(0).sum(1)
    scores = torch.randn(2, 4, 4)
    probs = lengths.softmax(-1)  # bug
    return [p[:n, :n] for p, n in zip(probs, lengths.tolist())]


def fixed() -> object:
    words = torch.tensor([[3, 8, 2, 0], [5, 1, 0, 0]])
    lengths = words.gt(0).sum(1)
    scores = torch.randn(2, 4, 4)
    probs = scores.softmax(-1)
    return [p[:n, :n] for p, n in zip(probs, lengths.tolist())]
