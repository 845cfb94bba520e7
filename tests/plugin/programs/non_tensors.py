"""What is no tensor gets the analysis's message, and none of mypy's beside it."""

import numpy as np
import torch


def _mistakes() -> None:
    x = torch.rand(2, 3)
    array = np.zeros((2, 3))
    torch.sqrt(4)  # error: torch-dtype
    torch.exp(array)  # error: torch-dtype
    array.unsqueeze(0)  # error: torch-dtype
    x.max(1) / 2  # error: torch-dtype
    x[:] = array  # error: torch-dtype


cube = torch.rand(2, 3, 4)
cube.transpose(1, 2, 0)  # error: torch-rank
cube.size[0]  # error: torch-dtype
doubled = torch.rand(3, requires_grad=True) * 2
doubled.grad.sum()  # error: torch-grad
