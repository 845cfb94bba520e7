"""Byte labels times the class count overflow, so hits land in the wrong cells."""

import numpy as np
import torch


def broken() -> object:
    classes = 19
    truth = torch.from_numpy(np.array([2, 15, 18], dtype=np.uint8))
    guess = torch.tensor([2, 15, 18])
    cell = truth * classes + guess  # bug
    matrix = torch.bincount(cell, minlength=classes**2).view(classes, classes)
    return matrix.trace().item()


def fixed() -> object:
    classes = 19
    truth = torch.from_numpy(np.array([2, 15, 18], dtype=np.uint8))
    guess = torch.tensor([2, 15, 18])
    cell = truth.long() * classes + guess
    matrix = torch.bincount(cell, minlength=classes**2).view(classes, classes)
    return matrix.trace().item()
