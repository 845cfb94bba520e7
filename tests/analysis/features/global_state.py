import contextlib

import torch
from torch import nn

# %% autocast
layer, x = nn.Linear(3, 2), torch.ones(4, 3).bfloat16()
with torch.autocast("cpu"):
    y = layer(x)  # inexact
layer(x)  # raises


# %% autocast as a decorator
@torch.autocast("cpu")
def project(x, weight):
    return x @ weight


y = project(torch.ones(2, 2).bfloat16(), torch.ones(2, 2))  # inexact

# %% the default dtype
before = nn.Linear(2, 2)
torch.set_default_dtype(torch.float64)
x = torch.rand(3, 2)
y = nn.Linear(2, 5)(x)
before(x)  # raises


# %% a default dtype that is restored
@contextlib.contextmanager
def default_dtype(dtype):
    old = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(old)


with default_dtype(torch.float64):
    inside = torch.ones(2)
outside = torch.ones(2)
