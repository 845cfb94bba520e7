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
