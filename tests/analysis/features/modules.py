import copy
from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(width, 8), nn.ReLU())
        self.head = nn.Linear(8, 2)
        self.gain = nn.Parameter(torch.ones(8))
        self.register_buffer("steps", torch.arange(8))

    def forward(self, x):
        return self.head(self.body(x) * self.gain + self.steps)


# %% a training step
net = Net(3)
optimiser = torch.optim.SGD(net.parameters(), lr=0.1)
logits = net(torch.ones(4, 3))
loss = F.cross_entropy(logits, torch.zeros(4).long())
loss.backward()
optimiser.step()
weight = net.head.weight
F.cross_entropy(logits, torch.zeros(4))  # raises

# %% sequences of layers
layers = nn.Sequential(OrderedDict(conv=nn.Conv2d(3, 4, 3, stride=2), pool=nn.MaxPool2d(2)))
layers.append(nn.Flatten())
x = torch.ones(2, 3, 17, 17)
features = layers(x)
early = layers[:1](x)
pooled = layers.pool(x)
nn.Sequential(layers, nn.Linear(60, 2))(x)  # raises

# %% lists and dicts of layers
blocks = nn.ModuleList(nn.Linear(n, n + 1) for n in range(2, 5))
heads = nn.ModuleDict({"value": nn.Linear(5, 1), "policy": nn.Linear(5, 7)})
x = torch.ones(2)
for block in blocks:
    x = block(x)
policy = heads["policy"](x)
scale = nn.ParameterList([nn.Parameter(torch.ones(6))])[0]
blocks[0](x)  # raises

# %% replaced layers
net = Net(3)
net.head = nn.Linear(net.head.in_features, 10)
net.body[0] = nn.Linear(5, 8)
logits = net(torch.ones(5))
net.head = nn.Identity()
features = net(torch.ones(5))

# %% conversions
net = Net(3)
wide = copy.deepcopy(net).double()
a = wide(torch.ones(3).double())
b = net(torch.ones(3))
steps = wide.steps
gain = net.to(torch.bfloat16).gain
net.head(torch.ones(8))  # raises


# %% training and evaluation
class Auxiliary(nn.Module):
    def forward(self, x):
        return x if self.training else x.argmax(-1)


net = nn.Sequential(Auxiliary())
a = net(torch.ones(2, 3))
b = net.eval()(torch.ones(2, 3))

# %% hooks
layer = nn.Linear(3, 2)
layer.register_forward_pre_hook(lambda module, inputs: inputs[0].float())
handle = layer.register_forward_hook(lambda module, inputs, output: output.sum())
a = layer(torch.arange(3))
handle.remove()
b = layer(torch.arange(3))

# %% wrappers
net, x = Net(3), torch.ones(4, 3)
a = checkpoint(net, x, use_reentrant=False)
b = torch.compile(net, disable=True)(x)
c = nn.DataParallel(net)(x)
nn.DataParallel(net.head)(x)  # raises

# %% distributed training
torch.distributed.init_process_group(
    "fake", rank=0, world_size=1, store=torch.distributed.HashStore()
)
wrapped = nn.parallel.DistributedDataParallel(nn.Linear(3, 2), init_sync=False)
y = wrapped(torch.ones(4, 3))
wrapped.module(y)  # raises
torch.distributed.destroy_process_group()


# %% subclasses of layers
class Causal(nn.Conv1d):
    def forward(self, x):
        return super().forward(F.pad(x, (self.kernel_size[0] - 1, 0)))


y = Causal(2, 5, 3)(torch.ones(1, 2, 9))

# %% recurrent layers and attention
x = nn.Embedding(10, 6)(torch.zeros(2, 5).long())
output, (hidden, cell) = nn.LSTM(6, 4, 2, batch_first=True, bidirectional=True)(x)
attended, weights = nn.MultiheadAttention(8, 2, batch_first=True)(output, output, output)
encoded = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16), 2)(attended)
nn.GRU(6, 4)(x, hidden)  # raises

# %% statistics need several values in training
norm = nn.BatchNorm1d(3)
norm(torch.ones(1, 3))  # raises
along_time = norm(torch.ones(1, 3, 2))
nn.InstanceNorm2d(3)(torch.ones(4, 3, 1, 1))  # raises
norm.eval()
single = norm(torch.ones(1, 3))
