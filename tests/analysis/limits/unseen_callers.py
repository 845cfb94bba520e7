# Functions on their own, whose real callers break an assumption of the analysis.
from typing import Tuple

import torch
from torch import nn


# %% a subclass replaces a layer
class Base(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.first, self.second = nn.Linear(width, 8), nn.Linear(8, 2)
        self.scale = torch.ones(2).long()

    def forward(self, x):
        hidden = self.first(x)
        y = self.second(hidden) * self.scale
        return y


class Wide(Base):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 16), nn.Linear(16, 3)
        self.scale = torch.ones(3)


eval("Wide()(torch.ones(4))")


# %% a subclass overrides a step
class Base(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.head = nn.Linear(width, 1)

    def encode(self, x):
        return x.long()

    def forward(self, x):
        y = self.head(self.encode(x))
        return y


class Floats(Base):
    def encode(self, x):
        return x.float()


eval("Floats()(torch.ones(4))")


# %% a method replaces the data of a weight
class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 3, bias=False)

    def widen(self):
        weight = self.layer.weight
        weight.data = torch.ones(5, 2)
        return self

    def forward(self, x):
        y = self.layer(x) @ torch.ones(5)
        return y


eval("Table().widen()(torch.ones(2))")


# %% hints are loose
def scale(count: int, mask: torch.Tensor, sizes: Tuple[int, int], rate: float = 1):
    a = torch.tensor(rate)
    b = torch.ones(sizes)
    c = torch.ones(2) * count
    return a, b, c


eval("scale(torch.ones(3, 1), None, (1, 2), 0.5)")


# %% a global is set by another function
TABLE = torch.arange(2)


def load():
    globals()["TABLE"] = torch.ones(2)


def average():
    y = TABLE.mean()
    return y


eval("load(), average()")

# %% a global list is filled by another function
SIZES = [1]


def grow(size):
    sizes = SIZES
    sizes.append(size)


def make(unused):
    y = torch.ones(SIZES)
    return y


eval("grow(2), make(0)")


# %% a method has the name of a tensor's
class Text:
    def long(self):
        return self

    def softmax(self, dim):
        return torch.ones(2)

    def view(self, first, second):
        return torch.ones(3)


def use(thing):
    y = thing.long().softmax(0)
    return y


eval("use(Text())")
