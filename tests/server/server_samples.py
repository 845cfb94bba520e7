MODEL = """\
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, 16)
        self.head = nn.Linear(16, 3)

    def forward(self, x):
        hidden = self.first(x).relu()
        return self.head(hidden)
"""

TRAIN = """\
import torch
from model import Net

net = Net(8)
scores = net(torch.rand(4, 8))
"""

MEAN = """\
import torch

counts = torch.arange(6)
average = counts.mean()
"""
