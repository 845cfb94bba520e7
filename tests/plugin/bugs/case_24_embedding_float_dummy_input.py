"""A random float probe is pushed through a model that starts with an embedding."""

import torch
import torch.nn as nn


class Captioner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(50, 8)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.words(tokens).mean(dim=1)


def broken() -> object:
    model = Captioner()
    probe = torch.rand(2, 7)
    return model(probe).shape  # bug


def fixed() -> object:
    model = Captioner()
    probe = torch.randint(0, 50, (2, 7))
    return model(probe).shape
