# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import copy
import functools

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

# %% weights are frozen one by one
net = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 1))
for parameter in net.parameters():
    parameter.requires_grad = False
y = net(torch.ones(2))
y.numpy()
net[0].weight.add_(1)

# %% weights are thawed by name
net = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 1)).requires_grad_(False)
for name, parameter in net.named_parameters():
    parameter.requires_grad_(name.startswith("1"))
y = net(torch.ones(2))
y.backward()

# %% weights are thawed by an optimiser's groups
net = nn.Linear(2, 1).requires_grad_(False)
optimiser = torch.optim.SGD(net.parameters(), lr=1)
for parameter in optimiser.param_groups[0]["params"]:
    parameter.requires_grad = True
y = net(torch.ones(2))
y.backward()

# %% a flag is set by its name
x = torch.ones(2)
setattr(x, "requires_grad", True)
x.sum().backward()

# %% unknown code sets the flag
x = torch.ones(2)
opaque(lambda tensor: tensor.requires_grad_())(x)
x.sum().backward()

# %% a flag is set through a list
tensors = [torch.ones(2) for _ in range(TWO)]
[each.requires_grad_() for each in tensors]
y = sum(each.sum() for each in tensors)
y.backward()

# %% a buffer is drawn into the graph
weight, total = torch.ones(2, requires_grad=True), torch.zeros(3, 2)
total[0] = weight
total.sum().backward()
other = torch.zeros(3, 2)
other[1].add_(weight)
other.sum().backward()

# %% a sum is drawn into the graph
weight, total = torch.ones(2, requires_grad=True), torch.zeros(())
for _ in range(TWO):
    total += weight.sum()
total.backward()

# %% a tensor is detached in place
y = torch.ones(2, requires_grad=True) * 2
y.detach_()
y.numpy()

# %% the mode is switched off for good
torch.set_grad_enabled(False)
layer = nn.Linear(2, 2)
layer.weight.zero_()
y = layer(torch.ones(2))
y.numpy()
torch.set_grad_enabled(True)


# %% the mode is switched off in a helper
def stop():
    torch.autograd.set_grad_enabled(False)


with torch.enable_grad():
    stop()
    y = nn.Linear(2, 2)(torch.ones(2))
    y.numpy()

# %% the mode is entered by hand
mode = torch.no_grad()
mode.__enter__()
a = nn.Linear(2, 2)(torch.ones(2))
a.numpy()
mode.__exit__(None, None, None)
nn.Linear(2, 1)(torch.ones(2)).backward()


# %% a generator runs without gradients
@torch.no_grad()
def predictions(layer):
    yield layer(torch.ones(2))


for y in predictions(nn.Linear(2, 2)):
    x = torch.from_numpy(y.numpy())


# %% a generator holds a block open
def predictions(layer):
    with torch.no_grad():
        yield torch.ones(2)


layer = nn.Linear(2, 2)
for x in predictions(layer):
    y = torch.from_numpy(layer(x).numpy())

# %% a lazy expression leaves its block
layer = nn.Linear(2, 1)
with torch.no_grad():
    losses = (layer(torch.ones(2)) for _ in range(2))
y = sum(losses)
y.backward()

# %% gradients inside a block without them
with torch.no_grad():
    x = torch.ones(2, requires_grad=True)
    with torch.enable_grad():
        (y,) = torch.autograd.grad((x * x).sum(), x)
    z = torch.func.grad(lambda each: (each * each).sum())(torch.ones(2))

# %% a penalty on the gradient
x = torch.ones(2, requires_grad=True)
(y,) = torch.autograd.grad((x * x).sum(), x, create_graph=True)
y.norm().backward()

# %% weights are initialised in place
layer = nn.Linear(2, 2)
nn.init.zeros_(layer.weight)
layer.bias.data.fill_(1)
layer.weight.detach().mul_(2)
layer.state_dict()["weight"].copy_(torch.ones(2, 2))
y = layer.weight


# %% an optimiser of the program's own
class Descent(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.sub_(parameter.grad)


layer = nn.Linear(2, 1)
y = layer(torch.ones(2))
y.backward()
Descent(layer.parameters(), {}).step()

# %% a closure runs with gradients
x = torch.ones(2, requires_grad=True)
optimiser = torch.optim.LBFGS([x], max_iter=1)


def closure():
    loss = x.sum()
    loss.backward()
    return loss


with torch.no_grad():
    optimiser.step(closure)

# %% a frozen copy
layer = nn.Linear(2, 1)
frozen = copy.deepcopy(layer).requires_grad_(False)
frozen(torch.ones(2)).numpy()
y = layer(torch.ones(2))
y.backward()

# %% results that carry no gradient
x = torch.ones(2, 3, requires_grad=True)
x.argmax(1).numpy(), (x > 0).numpy(), x.max(1).indices.numpy(), x.long().numpy()
torch.zeros_like(x).numpy(), x.new_ones(2).numpy(), x.data.numpy(), torch.tensor(x).numpy()
x.numpy(force=True), torch.ones(2, 3).type_as(x).numpy(), torch.ones(3).expand_as(x).numpy()
torch.distributions.Normal(x, 1).sample().numpy(), torch.multinomial(x, 1).numpy()
with torch.no_grad():
    x.numpy(), np.asarray(x)

# %% a hook gives the gradient
layer, seen = nn.Linear(2, 1), []
layer.register_forward_hook(lambda module, given, result: seen.append(result))
layer(torch.ones(2))
y = seen[0]
y.backward()


# %% a reversed gradient changes its input
class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return torch.from_numpy(x.numpy() * 2), torch.zeros(1)

    @staticmethod
    def backward(ctx, gradient, _):
        return torch.from_numpy(gradient.numpy())


y, z = Doubled.apply(torch.ones(2, requires_grad=True))
y.sum().backward()
