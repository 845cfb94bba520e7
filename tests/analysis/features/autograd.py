import torch
from torch import distributions


# %% a function of the program's own
class Sign(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sign().sum(0)

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        return gradient.view(x.shape)  # raises


y = Sign.apply(torch.ones(2, 3, requires_grad=True))
y.sum().backward()

# %% gradients
x = torch.ones(2, 3, requires_grad=True)
(gradient,) = torch.autograd.grad((x * x).sum(), x)
(x * 2).backward()  # raises


# %% vmap
def outer(a, b):
    product = a[:, None] * b
    return product


y = torch.vmap(outer, in_dims=(1, None))(torch.ones(2, 5), torch.ones(3))
torch.vmap(lambda row: row.sum(1))(y[0])  # raises

# %% distributions
policy = distributions.Categorical(logits=torch.ones(4, 3))
action = policy.sample()
score = policy.log_prob(action)
normal = distributions.Normal(torch.zeros(4, 2).double(), 1.0)
draws = normal.rsample((5,))
joint = distributions.Independent(normal, 1).log_prob(draws)
action.mean()  # raises

# %% `autograd.grad` needs a graph and one element
x, constant = torch.rand(4, requires_grad=True), torch.rand(4)
torch.autograd.grad(x * 2, x)  # raises
torch.autograd.grad((x * constant).sum(), constant)  # raises
torch.autograd.grad(constant.sum(), x)  # raises
(slope,) = torch.autograd.grad((x**3).sum(), x)  # inexact
torch.autograd.grad(slope.sum(), x)  # raises
(slope,) = torch.autograd.grad((x**3).sum(), x, create_graph=True)  # inexact
torch.autograd.grad(slope, x, torch.ones(4))

# %% only a leaf is given a gradient
leaf = torch.rand(3, requires_grad=True)
doubled = leaf * 2
doubled.sum().backward()
leaf.grad.sum()
doubled.grad.sum()  # raises

# %% a gradient is retained
doubled = torch.rand(3, requires_grad=True) * 2
doubled.retain_grad()
doubled.sum().backward()
doubled.grad.sum()

# %% a deep copy of a graph
import copy

leaf = torch.rand(3, requires_grad=True)
copy.deepcopy(leaf), copy.deepcopy((leaf * 2).detach())
copy.deepcopy(leaf * 2)  # raises
