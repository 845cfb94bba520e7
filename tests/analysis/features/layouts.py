import numpy as np
import torch
from torch import nn

# %% view after a transposition or a slice
x = torch.rand(2, 3, 4)
x.transpose(0, 1).view(-1)  # raises
x.transpose(0, 1).view(3, 2, 2, 2)
x.transpose(0, 1).contiguous().view(-1)
x.transpose(0, 1).reshape(-1)
x.transpose(0, 1).transpose(0, 1).view(-1)
x[:1].transpose(0, 1).view(-1)
x[:, 1:].view(-1, 4)  # raises
x[:, 1:].view(2, -1)
nn.Conv2d(3, 4, 1)(torch.rand(2, 3, 5, 5)).permute(0, 2, 3, 1).view(2, -1)  # raises

# %% a comparison keeps the layout of a ranking
_, best = torch.rand(8, 10).topk(5, 1)
correct = best.t().eq(torch.zeros(1, 8).expand(5, 8))
correct[:1].view(-1)
correct[:5].view(-1)  # raises

# %% channels that lie last need no copy
layer = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
x = torch.rand(2, 3, 5, 5)
layer(x).permute(0, 2, 3, 1).view(2, -1)

# %% nothing runs backwards
image = np.zeros((4, 4, 3))
torch.from_numpy(image[:, :, ::-1])  # raises
torch.tensor(np.flip(image, 0).transpose(2, 0, 1))  # raises
torch.from_numpy(image[:, :, ::-1].copy())
torch.from_numpy(image[::-1][::-1])
torch.from_numpy(image[:, :, ::-1] / 255)
torch.rand(4)[::-1]  # raises
