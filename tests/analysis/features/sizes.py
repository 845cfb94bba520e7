import math

import torch
import torch.nn.functional as F
from torch import nn

# %% sizes as integers
x = torch.ones(2, 5, 12)
B, T, C = x.shape
heads = x.view(B, T, 3, x.size(-1) // 3).transpose(1, 2)
scores = heads @ heads.transpose(-1, -2) / math.sqrt(C)
flat = torch.zeros(x.numel() // len(x))
grown = x.new_zeros(*x.shape[:-1], C + 1)
side = torch.ones(int(math.sqrt(C * 3)), math.prod(x.shape[:2]))
x.view(B, T, 5, -1)  # raises
a, b = x.shape  # raises
x.shape[3]  # raises

# %% a float is no size
x = torch.ones(4, 6)
x.view(4, x.size(1) / 2, 2)  # raises
x[: len(x) / 2]  # raises

# %% sizes that depend on data
x = torch.rand(6, 3)
kept = x[x[:, 0] > 0.5]  # unsized
doubled = kept.view(len(kept) * 3)  # unsized
total = kept.sum(0)
kept @ torch.ones(4)  # raises

# %% windows
data = torch.arange(100)
starts = torch.randint(90, (4,))
batch = torch.stack([data[start : start + 8] for start in starts])

# %% splitting and joining
q, k, v = torch.ones(2, 9).chunk(3, dim=1)
left, right = torch.ones(2, 9).split([4, 5], dim=1)
padded = F.pad(left, (1, 2))
product = torch.einsum("bi,bj->ij", left, right)
torch.cat([left, right])  # raises

# %% one element is needed
x = torch.ones(3)
x.item()  # raises
bool(x > 0)  # raises
float(x)  # raises

# %% a layer's width is split into equal parts
nn.MultiheadAttention(12, 3)
nn.MultiheadAttention(10, 3)  # raises
nn.GroupNorm(3, 10)  # raises
nn.Conv2d(3, 10, 3, groups=2)  # raises

# %% a dataset's parts have to fit
rows = torch.utils.data.TensorDataset(torch.zeros(10, 3), torch.zeros(10))
torch.utils.data.TensorDataset(torch.zeros(10, 3), torch.zeros(3))  # raises
torch.utils.data.random_split(rows, [0.5, 0.5])
torch.utils.data.random_split(rows, [6, 4])
torch.utils.data.random_split(rows, [6, 3])  # raises

# %% indices and labels reach past their table
nn.Embedding(10, 3)(torch.arange(10))
nn.Embedding(10, 3)(torch.arange(12)[:10])
nn.Embedding(10, 3)(torch.arange(12).unsqueeze(0))  # raises
labels = torch.randint(0, 5, (200,))
F.one_hot(labels, 5)
F.one_hot(labels % 3, 3)
F.one_hot(labels, 3)  # raises
rows = torch.utils.data.TensorDataset(torch.zeros(200, 3), labels)
for scores, wanted in torch.utils.data.DataLoader(rows, 50):
    F.cross_entropy(scores, wanted)  # raises

# %% the short last batch is not the first
rows = torch.utils.data.TensorDataset(torch.zeros(10, 3))
for step, (batch,) in enumerate(torch.utils.data.DataLoader(rows, 4)):
    if step == 0:
        whole = batch.view(4, 3)

# %% each packed sequence has a length
padded = torch.zeros(3, 5, 2)
nn.utils.rnn.pack_padded_sequence(padded, [3, 2, 1], batch_first=True)
nn.utils.rnn.pack_padded_sequence(padded, [3, 2, 1])  # raises
