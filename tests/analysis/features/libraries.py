import einops
import numpy as np
import torch
from einops.layers.torch import Rearrange, Reduce
from torch import nn

# %% from NumPy
table = np.random.default_rng(0).normal(size=(6, 3))
table = (table - table.mean(axis=0)) / table.std(axis=0)
wide = torch.from_numpy(table)
narrow = torch.as_tensor(np.concatenate([table, table], axis=1).astype(np.float32))
mask = torch.tensor(table[:, 0] > 0)
nn.Linear(3, 1)(wide)  # raises

# %% to NumPy and back
image = torch.ones(3, 4, 5).byte().numpy().transpose(1, 2, 0)
x = torch.from_numpy(image / 255)
torch.ones(2).bfloat16().numpy()  # raises

# %% einops functions
x = torch.ones(2, 3, 8, 8)
patches = einops.rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", p=4, q=2)
pooled = einops.reduce(patches, "b n d -> b d", "mean")
tiled = einops.repeat(pooled, "b d -> b n d", n=5)
scores = einops.einsum(patches, tiled, "b i d, b j d -> b i j")
einops.rearrange(x, "b c (h p) w -> b c h p w", p=3)  # raises

# %% einops layers
layers = nn.Sequential(Rearrange("b c h w -> b (h w) c"), Reduce("b n c -> b c", "max"))
y = layers(torch.ones(2, 3, 4, 4))

# %% scikit-learn splits arrays
import numpy
from sklearn.model_selection import train_test_split

rows, _, classes, _ = train_test_split(numpy.zeros((8, 3)), numpy.arange(8), test_size=0.25)
x, y = torch.from_numpy(rows), torch.from_numpy(classes)  # unsized
torch.nn.Linear(3, 2)(x)  # raises

# %% what a library without tensors gives becomes a float in `torch.Tensor`
import json

labels = torch.Tensor(json.JSONDecoder().decode("[0, 1]"))  # inexact
torch.nn.functional.one_hot(labels)  # raises
