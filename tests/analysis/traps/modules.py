# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import copy

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset

# %% a layer appears twice
layer = nn.Linear(2, 2)
net = nn.Sequential(layer, layer)
y = torch.ones(len(net), len(list(net.children())))

# %% a weight is replaced
layer = nn.Linear(2, 3, bias=False)
layer.weight = nn.Parameter(torch.ones(5, 4))
y = layer(torch.ones(4))

# %% the data of each weight is converted
net = nn.Sequential(nn.Linear(2, 3))
for parameter in net.parameters():
    parameter.data = parameter.data.double()
y = net(torch.ones(2).double())

# %% the data of a buffer is converted
norm = nn.BatchNorm1d(2, affine=False)
for buffer in norm.buffers():
    buffer.data = buffer.data.double()
y = norm.running_mean

# %% a state is assigned
layer = nn.Linear(2, 3)
layer.load_state_dict(nn.Linear(2, 3).double().state_dict(), assign=True)
y = layer(torch.ones(2).double())

# %% a conversion by a function
layer = nn.Linear(2, 3)
layer._apply(lambda tensor: tensor.double())
y = layer(torch.ones(2).double())


# %% a plain attribute is not converted
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.ones(2)
        self.layers = [nn.Linear(2, 2)]


net = Net().double()
a = net.table
b = net.layers[0](a)

# %% a buffer is replaced by a tensor that is used elsewhere
net, x = nn.Module(), torch.ones(2)
net.register_buffer("table", None)
net.table = x
net.double()
y = x

# %% a buffer made by its class
net = nn.Module()
net.table = nn.Buffer(torch.ones(2))
y = net.double().table

# %% layers are swapped by name
net = nn.Sequential(nn.Linear(2, 3), nn.ReLU())
for name, child in net.named_children():
    if isinstance(child, nn.Linear):
        setattr(net, name, nn.Linear(4, 5))
y = net(torch.ones(4))

# %% a layer is swapped by its path
net = nn.Sequential(nn.Linear(2, 3))
net.set_submodule("0", nn.Linear(4, 5))
y = net(torch.ones(4))

# %% a layer is swapped by unknown code
net = nn.Sequential(nn.Linear(2, 3))
net._modules["0"] = nn.Linear(4, 5)
y = net(torch.ones(4))

# %% a layer is deleted
net = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 4))
del net[-1]
y = net(torch.ones(2))

# %% a layer is deleted from a list
layers = nn.ModuleList([nn.Linear(2, 3), nn.Linear(3, 4)])
del layers[0]
y = layers[0](torch.ones(3))

# %% a method is replaced
layer = nn.Linear(2, 3)
layer.forward = lambda x: x
y = layer(torch.arange(5))


# %% a method is replaced on the class
class Linear(nn.Linear):
    pass


Linear.forward = lambda self, x: x
y = Linear(2, 3)(torch.arange(5))

# %% a method of a built-in layer is replaced
original = nn.Linear.forward
nn.Linear.forward = lambda self, x: original(self, x.float())
y = nn.Linear(2, 3)(torch.arange(2))
nn.Linear.forward = original

# %% a method of tensors is replaced
torch.Tensor.mean = lambda self: self.float().sum()
y = torch.arange(2).mean()
del torch.Tensor.mean

# %% a hook for all modules
handle = nn.modules.module.register_module_forward_pre_hook(lambda module, given: given[0].float())
y = nn.Linear(2, 3)(torch.arange(2))
handle.remove()

# %% a hook is removed by its block
layer = nn.Linear(2, 3)
with layer.register_forward_hook(lambda module, given, result: result.sum()):
    a = layer(torch.ones(2))
b = layer(torch.ones(2))

# %% a lazy layer learns its size
layer = nn.LazyLinear(3)
a = layer(torch.ones(5))
b = layer.weight

# %% options are changed
conv = nn.Conv2d(1, 1, 3)
conv.stride, conv.padding = (2, 2), (1, 1)
y = conv(torch.ones(1, 1, 8, 8))


# %% a parametrisation changes the weight
class Turned(nn.Module):
    def forward(self, weight):
        return weight.T


layer = nn.Linear(2, 3, bias=False)
nn.utils.parametrize.register_parametrization(layer, "weight", Turned(), unsafe=True)
y = layer(torch.ones(3))


# %% train is overridden below the root
class Frozen(nn.Module):
    def train(self, mode=True):
        return super().train(False)

    def forward(self, x):
        return x if self.training else x.sum()


y = nn.Sequential(Frozen()).train()(torch.ones(2))


# %% a conversion is overridden below the root
class Kept(nn.Linear):
    def _apply(self, function, recurse=True):
        return self


y = nn.Sequential(Kept(2, 3)).double()(torch.ones(2))

# %% the norm of a stack of layers
stack = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8), 1, norm=nn.Linear(4, 7))
y = stack(torch.ones(3, 2, 4))

# %% a stack copies its layer
layer = nn.TransformerEncoderLayer(4, 2, 8)
stack = nn.TransformerEncoder(layer, 1).double()
y = layer(torch.ones(3, 2, 4))

# %% a functional call uses other weights
layer = nn.Linear(2, 3, bias=False)
y = torch.func.functional_call(layer, {"weight": torch.ones(5, 4)}, torch.ones(4))


# %% a function that is not differentiated
class Count(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.long()

    @staticmethod
    def backward(ctx, gradient):
        return gradient.mean()


x = torch.ones(2, requires_grad=True)
y = Count.apply(x)
x.sum().backward()

# %% a loader with a sampler of few indices
data = TensorDataset(torch.ones(8, 2))
for (x,) in DataLoader(data, batch_size=4, sampler=[0, 1]):
    y = x.view(2, 2)

# %% a loader whose sampler gives batches
data = TensorDataset(torch.ones(8, 2))
for (x,) in DataLoader(data, batch_size=1, sampler=[[0, 1, 2]]):
    y = x


# %% a dataset whose items differ
class Growing(Dataset):
    def __len__(self):
        return 3

    def __getitem__(self, at):
        return torch.ones(at + 1) if at else torch.ones(2, 2).long()


for batch in DataLoader(Growing()):
    x = batch


# %% a gradient of another dtype
x = torch.ones(2, requires_grad=True)
x.sum().backward()
y = x.grad

# %% the result goes to a given tensor
out = torch.empty(0).double()
y = torch.add(torch.ones(2), 1, out=out)
values, indices = torch.empty(0), torch.empty(0).long()
torch.max(torch.ones(2, 3), 0, out=(values, indices))
z = values

# %% two tensors are swapped
a, b = torch.ones(2), torch.arange(3)
torch.utils.swap_tensors(a, b)
y = b.mean()

# %% data is replaced through a view of it
x = torch.ones(2)
x.data.unsqueeze_(0)
y = x


# %% autocast is entered by a stack
import contextlib

with contextlib.ExitStack() as stack:
    stack.enter_context(torch.autocast("cpu"))
    y = nn.Linear(2, 2)(torch.ones(2).bfloat16())


# %% autocast is entered by a manager of the program's own
class Mixed:
    def __enter__(self):
        self.inner = torch.autocast("cpu")
        self.inner.__enter__()

    def __exit__(self, *error):
        self.inner.__exit__(*error)


with Mixed():
    y = nn.Linear(2, 2)(torch.ones(2).bfloat16())


# %% a convolution with unknown channels keeps the rank of a batch
stage = nn.Sequential(nn.AdaptiveAvgPool2d((2, 2)), nn.Conv2d(opaque(3), opaque(3), 1))
pooled = nn.functional.interpolate(stage(opaque(torch.ones(1, 3, 4, 4))), size=(4, 4))
