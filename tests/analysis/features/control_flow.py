import contextlib
import os

import pytest
import torch


# %% tests that can be decided
def as_batch(x, mask=None):
    if not isinstance(x, torch.Tensor):
        x = torch.tensor(x)
    if x.dim() == 1:
        x = x[None]
    if not x.is_floating_point():
        x = x.float()
    return x if mask is None else x * mask


a = as_batch([1, 2, 3])
b = as_batch(torch.ones(2, 3).double(), torch.ones(4, 1, 1))


# %% guessed branches stay quiet
def summarise(x, kind):
    if kind == "mean":
        return x.mean()
    if kind != "softmax":
        return x.sum()
    return x.softmax(0)


total = summarise(torch.arange(3), os.environ.get("NO_SUCH_VARIABLE", "sum"))  # inexact


# %% a branch on a counter really runs
def train(x):
    for step in range(1000):
        if step % 100 == 99:
            x.mean()  # raises


train(torch.arange(3))

# %% loops
x = torch.ones(16)
while len(x) > 2:
    x = x[::2]
for width in (1, 2, 3):
    if width == 1:
        continue
    y = torch.ones(width)
    break
else:
    y = x
z = x + y

# %% the second round of a loop
x = torch.ones(2, 3)
for _ in range(20):
    x = x @ torch.ones(3, 4)  # raises


# %% match
def cast(x, name):
    match name:
        case "int" | "long":
            return x.long()
        case _:
            return x.half()


a = cast(torch.ones(2), "long")
b = cast(torch.ones(2), "other")

# %% errors that are expected
x = torch.arange(3)
try:
    x.mean()
except RuntimeError:
    y = x.float().mean()
finally:
    z = x + 1
with pytest.raises(RuntimeError):
    x.mean()
with contextlib.suppress(Exception):
    x.mean()

# %% errors that are not expected
x = torch.arange(3)
try:
    x.mean()  # raises
except KeyError:
    pass


# %% exceptions across calls
def pick(table, key):
    if key not in table:
        raise KeyError(key)
    return table[key]


try:
    x = pick({}, "a")
except KeyError:
    x = torch.ones(2)
y = x * 2


# %% assertions
def attend(x):
    assert x.dim() == 3  # raises


attend(torch.ones(2, 3))


# %% context managers
class Scratch:
    def __enter__(self):
        return torch.zeros(4)

    def __exit__(self, *error):
        pass


@contextlib.contextmanager
def widened(x):
    yield x.double()


with Scratch() as scratch, widened(scratch) as wide:
    y = scratch + wide
