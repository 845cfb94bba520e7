"""A call that looks like an earlier one, though its result may differ."""

import torch
from torch import nn


def costly(x):
    a = x + 1
    b = a + 1
    c = b + 1
    d = c + 1
    e = d + 1
    f = e + 1
    g = f + 1
    return g + 1


# %% a global variable has changed
width = 2


def widen(x):
    return costly(x)[:, None].repeat(1, width)


for _ in range(3):
    a = widen(torch.ones(3))
width = 5
b = widen(torch.ones(3))


# %% a layer has been replaced or converted
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 2))

    def forward(self, x):
        return self.body(costly(x).to(self.body[0].weight.dtype))[... if self.training else 0]


net = Net()
for _ in range(3):
    a = net(torch.ones(4, 3))
net.body[0] = nn.Linear(3, 7)
b = net(torch.ones(4, 3))
net.double()
c = net(torch.ones(4, 3))
net.eval()
d = net(torch.ones(4, 3))


# %% equal numbers of other types
def scale(x, factor):
    return costly(x) * factor


for factor in (1, 1, 1, 1.0):
    a = scale(torch.ones(2, dtype=torch.int64), factor)

# %% the result has been changed in place
for _ in range(4):
    a = costly(torch.ones(2))
    a.unsqueeze_(0)


# %% the argument itself is returned
def same(x):
    costly(x)
    return x


for _ in range(4):
    given = torch.ones(2)
    same(given).unsqueeze_(0)
    after = given


# %% each call finds another count
def hits(x):
    return costly(x).nonzero()


rows = [torch.full((3,), -8.0) for _ in range(4)]
rows[3][0] = 1
few, few, few, more = [hits(row) for row in rows]
last = torch.ones(2) if len(few) == len(more) else torch.ones(3)


# %% the call adds to a list
def keep(x, kept):
    kept.append(costly(x))


kept = []
for _ in range(4):
    keep(torch.ones(2), kept)
a = torch.stack(kept)


# %% a class attribute or a closure has changed
class Settings:
    rows = 2


def make():
    columns = 3

    def table():
        return costly(torch.ones(Settings.rows, columns))

    for _ in range(3):
        a = table()
    Settings.rows = 4
    b = table()
    columns = 5
    c = table()
    Settings.rows = 2
    return a, b, c


make()


# %% the default dtype has changed
def fresh():
    return costly(torch.ones(2))


for _ in range(3):
    a = fresh()
torch.set_default_dtype(torch.float64)
b = fresh()
torch.set_default_dtype(torch.float32)
