"""A causal buffer follows the model to half precision and is then a where condition."""

import torch
import torch.nn as nn


class Causal(nn.Module):
    allowed: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("allowed", torch.ones(4, 4).tril())


def broken() -> object:
    block = Causal().half()
    scores = torch.randn(4, 4)
    return torch.where(block.allowed, scores, -1e4)  # bug


def fixed() -> object:
    block = Causal().half()
    scores = torch.randn(4, 4)
    return torch.where(block.allowed.bool(), scores, -1e4)
