# Calls go through `eval`, so the analysis checks each function and module on its own.
from typing import List, Optional, Tuple

import torch
import torch.nn.functional as F
from torch import nn


# %% a subclass sets a class attribute
class Base(nn.Module):
    expansion = 1

    def __init__(self, width=4):
        super().__init__()
        self.grow = nn.Linear(width, width * self.expansion)
        self.shrink = nn.Linear(width * 2, 1)

    def forward(self, x):
        y = self.shrink(self.grow(x))
        return y


class Double(Base):
    expansion = 2


eval("Double()(torch.ones(4))")


# %% a layer is built on the first call
class Lazy(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.first, self.head = nn.Linear(width, 8), nn.Linear(1, 1)

    def forward(self, x):
        x = self.first(x)
        if self.head.in_features != x.size(-1):
            self.head = nn.Linear(x.size(-1), 1)
        y = self.head(x)
        return y


eval("Lazy()(torch.ones(4))")


# %% a method converts a buffer
class Table(nn.Module):
    def __init__(self, size=4):
        super().__init__()
        self.register_buffer("values", torch.arange(size))

    def prepare(self):
        self.values = self.values.float()
        return self

    def forward(self):
        y = self.values.mean()
        return y


eval("Table().prepare()()")


# %% a method replaces a layer of a layer
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 3))

    def reset(self, classes):
        self.body[0] = nn.Linear(2, classes)
        return self

    def forward(self, x):
        y = self.body(x)
        return y


eval("Net().reset(7)(torch.ones(2))")


# %% a module is converted by its user
class Net(nn.Module):
    def __init__(self, width=2):
        super().__init__()
        self.layer = nn.Linear(width, 3)

    def forward(self, x):
        y = self.layer(x.double())
        return y


eval("Net().double()(torch.ones(2))")


# %% a default is never used
def pool(x, dim=3):
    y = x.float().view(2, -1).sum(dim)
    return y


eval("pool(torch.ones(4), 1)")


# %% an optional argument has a tensor for its default
def weigh(x, weight=torch.ones(2).long()):
    y = weight.mean()
    return y


eval("weigh(0, torch.ones(2))")


# %% a closure sees a later value
def outer(x):
    def inner():
        y = table.mean()
        return y

    table = torch.arange(2)
    table = table.float()
    return inner()


eval("outer(0)")

# %% an array is given where a tensor may be
import numpy as np


def convert(x):
    flat = x.view(np.uint8).reshape(-1)
    y = torch.as_tensor(flat)
    rows = x.size
    z = torch.ones(rows)
    return y


eval("convert(np.ones(2))")


# %% a count down from a length skips its first round
def merge(maps: list[torch.Tensor], layers):
    x, at = torch.zeros(1), len(maps)
    for layer in layers:
        at -= 1
        if at < len(maps) - 1:
            x = torch.nn.functional.interpolate(x, size=(4, 4))
        x = x + layer(maps[at])
    return x


eval("merge([torch.ones(1, 1, 4, 4)] * 2, [abs, abs])")


# %% a stored list is hinted as flat
class Coder:
    def __init__(self, sizes: tuple[float]):
        self.sizes = sizes

    def decode(self, offsets: torch.Tensor):
        y = offsets.new_tensor(self.sizes)[0, :]
        return y


eval("Coder(((1.0, 2.0),)).decode(torch.ones(2))")
