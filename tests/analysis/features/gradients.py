import numpy as np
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

# %% a graph is freed by its first backward pass
layer, critic = nn.Linear(3, 3), nn.Linear(3, 1)
made = layer(torch.rand(4, 3))
critic(made.detach()).sum().backward()
critic(made).sum().backward(retain_graph=True)
critic(made).sum().backward()
critic(made).sum().backward()  # raises
weight = torch.rand(3, requires_grad=True)
shifted = weight + 1
shifted.sum().backward()
shifted.sum().backward()

# %% a state is carried into the next step
layer, state = nn.GRU(3, 5), None
for _ in range(100):
    outputs, state = layer(torch.rand(4, 2, 3), state)
    outputs.sum().backward()
    state = state.detach()
for _ in range(100):
    outputs, state = layer(torch.rand(4, 2, 3), state)
    outputs.sum().backward()  # raises

# %% each loss in a list has its own graph
layer = nn.Linear(3, 1)
x = torch.rand(4, 3)
for loss in [layer(x).sum() for _ in range(100)]:
    loss.backward()
by_task = {task: layer(x).sum() for task in range(100)}
by_task[0].backward()
by_task[1].backward()

# %% a saved result is changed in place
layer = nn.Linear(3, 3)
x = torch.rand(4, 3)
summed = layer(x)
summed += x
summed.relu().sum().backward()
active = layer(x).relu()
active += x
active.sum().backward()  # raises

# %% an optimiser steps between a forward pass and its backward pass
maker, critic = nn.Linear(3, 3), nn.Linear(3, 1)
for_maker = torch.optim.SGD(maker.parameters(), lr=0.1)
for_critic = torch.optim.SGD(critic.parameters(), lr=0.1)
score = critic(maker(torch.rand(4, 3))).mean()
score.backward(retain_graph=True)
for_maker.step()
score.backward(retain_graph=True)
for_critic.step()
score.backward()  # raises

# %% training that may stop early is followed to its end
layer = nn.Linear(3, 1)
optimiser = torch.optim.SGD(layer.parameters(), lr=0.1)
for _ in range(100):
    hidden = torch.rand(4, 3, requires_grad=True)
    unused = layer(hidden)
    loss = layer(hidden).sum()
    loss.backward()
    optimiser.step()
    if loss < -1e9:
        break
loss[0]  # raises


# %% a generator makes each loss after the step before it
def losses(layer):
    for _ in range(3):
        yield layer(torch.rand(4, 3, requires_grad=True)).sum()


layer = nn.Linear(3, 1)
optimiser = torch.optim.SGD(layer.parameters(), lr=0.1)
for loss in losses(layer):
    doubled = loss * 2
    doubled.backward()
    optimiser.step()

# %% some things need a leaf
weight = torch.rand(3, requires_grad=True)
torch.optim.SGD([weight.float()], lr=0.1)
torch.optim.SGD([weight * 2], lr=0.1)  # raises
doubled = weight * 2
doubled.requires_grad = False  # raises
layer = nn.Linear(3, 3)
layer.weight = nn.Parameter(torch.eye(3))
layer.weight = torch.eye(3)  # raises
nn.utils.weight_norm(layer).weight = torch.eye(3)

# %% NumPy needs detached tensors
loss = nn.Linear(3, 1)(torch.rand(4, 3)).mean()
np.mean([loss.item(), loss.detach()])
np.mean([loss, loss])  # raises
history = np.zeros((5, 1))
history[0, 0] = loss
history[0] = loss  # raises

# %% no gradient passes through integers
scores = nn.Linear(3, 4)(torch.rand(5, 3))
scores.argmax(1).float().mean().backward()  # raises
((scores > 0) * scores).mean().backward()
