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
