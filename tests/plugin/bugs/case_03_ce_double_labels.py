"""Ratings held in a float64 array are used as class indices."""

import numpy as np
import torch
import torch.nn.functional as F


def broken() -> object:
    ratings = np.round(np.random.uniform(0, 10, size=8))
    labels = torch.from_numpy(ratings)
    logits = torch.randn(8, 11, requires_grad=True)
    loss = F.cross_entropy(logits, labels)  # bug
    loss.backward()
    return loss.item()


def fixed() -> object:
    ratings = np.round(np.random.uniform(0, 10, size=8))
    labels = torch.from_numpy(ratings).long()
    logits = torch.randn(8, 11, requires_grad=True)
    loss = F.cross_entropy(logits, labels)
    loss.backward()
    return loss.item()
