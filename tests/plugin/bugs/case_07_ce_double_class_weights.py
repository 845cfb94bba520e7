"""Class weights worked out in NumPy are float64 while the logits are float32."""

import numpy as np
import torch
import torch.nn as nn


def broken() -> object:
    y = np.array([0, 0, 0, 1, 2, 2])
    counts = np.bincount(y)
    weights = torch.tensor(counts.max() / counts)
    criterion = nn.CrossEntropyLoss(weight=weights)
    logits = nn.Linear(4, 3)(torch.randn(6, 4))
    return criterion(logits, torch.from_numpy(y))  # bug


def fixed() -> object:
    y = np.array([0, 0, 0, 1, 2, 2])
    counts = np.bincount(y)
    weights = torch.tensor(counts.max() / counts)
    criterion = nn.CrossEntropyLoss(weight=weights.float())
    logits = nn.Linear(4, 3)(torch.randn(6, 4))
    return criterion(logits, torch.from_numpy(y))
