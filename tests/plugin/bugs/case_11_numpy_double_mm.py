"""Hand-written regression multiplies float64 NumPy samples by float32 weights."""

import numpy as np
import torch


def broken() -> object:
    samples = torch.from_numpy(np.random.normal(size=(20, 2)))
    w = torch.randn(2, 1, requires_grad=True)
    b = torch.zeros(1, requires_grad=True)
    estimate = torch.mm(samples, w) + b  # bug
    return estimate.sum().item()


def fixed() -> object:
    samples = torch.from_numpy(np.random.normal(size=(20, 2))).to(torch.float32)
    w = torch.randn(2, 1, requires_grad=True)
    b = torch.zeros(1, requires_grad=True)
    estimate = torch.mm(samples, w) + b
    return estimate.sum().item()
