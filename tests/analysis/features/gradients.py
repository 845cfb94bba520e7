import torch
from torch import nn

# %% numpy needs a detached tensor
layer = nn.Linear(3, 2)
scores = layer(torch.rand(4, 3)).relu()
scores.detach().numpy()
scores.argmax(1).numpy()
scores.numpy(force=True)
scores.cpu().numpy()  # raises
with torch.no_grad():
    layer(torch.rand(4, 3)).numpy()

# %% a frozen layer needs none
layer = nn.Linear(3, 2).requires_grad_(False)
layer(torch.rand(4, 3)).numpy()
other = nn.Linear(3, 2)
for parameter in other.parameters():
    parameter.requires_grad = False
scores = other(torch.rand(4, 3))
scores.numpy()

# %% backward needs a graph
layer = nn.Linear(3, 1)
loss = layer(torch.rand(4, 3)).mean()
(loss.detach() * 2).backward()  # raises
torch.tensor(loss.item()).backward()  # raises
with torch.no_grad():
    cut = layer(torch.rand(4, 3)).mean()
cut.backward()  # raises
loss.backward()

# %% an in-place op draws a constant into the graph
weight = torch.rand(3, requires_grad=True)
total = torch.zeros(2, 3)
total[0].add_(weight)
total.sum().backward()

# %% a leaf changes only outside the graph
weight = torch.rand(3, requires_grad=True)
weight.data.mul_(2)
(weight * 2).add_(1)
nn.init.zeros_(weight)
with torch.no_grad():
    weight -= 1
weight -= 1  # raises
weight[0] = 1  # raises
