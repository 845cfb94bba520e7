# The harness sets YES, NO, TWO and the identity `opaque`, so they are unknown to the analysis.
import argparse
import collections
import copy
import dataclasses
import itertools
import random
import sys
import types

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset, Subset, TensorDataset


# %% a cache grows with each step
class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.keys = None

    def forward(self, x):
        self.keys = x if self.keys is None else torch.cat([self.keys, x], 1)
        scores = x @ self.keys.transpose(1, 2)
        return scores.softmax(-1) @ self.keys


layer = Attention()
for _ in range(70):
    y = layer(torch.ones(2, 1, 4))
z = layer.keys.view(2, 70, 4)

# %% a window is full only after some steps
frames = collections.deque(maxlen=4)
layer = nn.Linear(4, 1)
for step in range(100):
    frames.append(torch.ones(1))
    if step >= 3:
        y = layer(torch.cat(list(frames)))

# %% a list is full only after some steps
rows, layer = [], nn.Linear(4, 1)
for step in range(100):
    rows.append(torch.ones(1))
    if (step + 1) % 4 == 0:
        y = layer(torch.cat(rows))
        rows.clear()


# %% only the last layer differs
def build(depth):
    return [nn.Linear(4, 1 if at == depth - 1 else 4) for at in range(depth)]


x = torch.ones(4)
for layer in build(100):
    x = layer(x)
y = nn.Sequential(*build(TWO))(torch.ones(4))

# %% only the first layer differs
layers = nn.ModuleList(nn.Linear(3 if at == 0 else 4, 4) for at in range(TWO))
x = torch.ones(3)
for layer in layers:
    x = layer(x)

# %% the layers after the first are alike
layers = [nn.Linear(3, 4)] + [nn.Linear(4, 4) for _ in range(TWO - 2)]
y = nn.Sequential(*layers)(torch.ones(3))


# %% a flag from a random choice decides two steps
def run(x):
    is_flat = random.random() < 2
    layer = nn.Linear(6 if is_flat else 3, 1)
    return layer(x.flatten() if is_flat else x)


y = run(torch.ones(2, 3))

# %% a size is found by a trial run
body = nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten())
with torch.no_grad():
    width = int(np.prod(body(torch.zeros(1, 1, 8, 8)).shape))
y = nn.Linear(width, 2)(body(torch.ones(5, 1, 8, 8)))

# %% options are changed after parsing
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=2)
parser.set_defaults(width=3)
a = torch.ones(parser.parse_args().width)
b = torch.ones(parser.parse_args(["--width", "4"]).width)
sys.argv = ["main.py", "--width=5"]
c = torch.ones(parser.parse_args().width)
args = parser.parse_args([])
vars(args).update(opaque({"width": 6}))
d = torch.ones(args.width)

# %% a default is given as text
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=float, default="2")
parser.add_argument("--sizes", type=lambda text: [int(text)] * 2, default="3")
parser.add_argument("-n", "--no-bias", dest="bias", action="store_false")
args = parser.parse_args()
a = torch.tensor(args.width)
b = torch.ones(args.sizes)
c = torch.ones(2 if args.bias else 3)


# %% a config is a dict with attributes
class Config(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


config = Config(width=2)
config.width = 3
a = torch.ones(config["width"])
config["width"] = 4
b = torch.ones(config.width)


# %% a config is filled from keywords
class Config:
    width = 2

    def __init__(self, **options):
        self.__dict__.update(options)


a = torch.ones(Config(width=3).width)
b = torch.ones(Config(**opaque({"width": 4})).width)

# %% a config is filled from a file
config = {"model": {"width": 2}}


def merge(base, other):
    for key, value in other.items():
        if isinstance(value, dict):
            merge(base[key], value)
        else:
            base[key] = value


merge(config, opaque({"model": {"width": 3}}))
y = torch.ones(config["model"]["width"]) + torch.ones(3)

# %% a config is changed under a path
config = types.SimpleNamespace(model=types.SimpleNamespace(width=2))
*path, last = opaque("model.width").split(".")
node = config
for name in path:
    node = getattr(node, name)
setattr(node, last, 3)
y = torch.ones(config.model.width) + torch.ones(3)

# %% a dict is changed under an unknown key
config = {"a": {"width": 2}, "b": {"width": 2}, "name": "x"}
config[opaque("a")]["width"] = 3
y = torch.ones(config["a"]["width"]) + torch.ones(3)


# %% a dataset is changed after its loader is made
class Images(Dataset):
    size = 2

    def __len__(self):
        return 4

    def __getitem__(self, at):
        return torch.ones(self.size)


loader = DataLoader(Subset(Images(), [0, 1]), batch_size=2)
for size in (2, 3):
    loader.dataset.dataset.size = size
    for x in loader:
        y = x.view(2, size)

# %% a loop leaves before the short batch
for step, (x,) in enumerate(DataLoader(TensorDataset(torch.ones(10, 3)), batch_size=4)):
    if step == 2:
        break
    y = x.view(4, 3)

# %% the short batch is skipped
for (x,) in DataLoader(TensorDataset(torch.ones(10, 3)), batch_size=4):
    if len(x) < 4:
        continue
    y = x.view(4, 3)

# %% only the first batches are taken
loader = DataLoader(TensorDataset(torch.ones(10, 3)), batch_size=4)
for (x,) in itertools.islice(loader, 2):
    y = x.view(4, 3)
for _, (x,) in zip(range(2), loader):
    z = x.view(4, 3)


# %% a loop ends with its first batch
def peek(loader):
    for (x,) in loader:
        if x.sum() > 0:
            return x.view(4, 3)


y = peek(DataLoader(TensorDataset(torch.ones(10, 3)), batch_size=4))

# %% the last window is short
data = torch.arange(10)
for start in range(0, TWO * 5, 4):
    window = data[start : start + 4]
    y = window + torch.arange(len(window))


# %% squeeze depends on the batch
def score(x):
    return nn.Linear(3, 1)(x).squeeze()


for count in range(1, TWO + 1):
    y = score(torch.ones(count, 3))


# %% a state is a tensor or a pair
def detach(state):
    if isinstance(state, torch.Tensor):
        return state.detach()
    return tuple(detach(each) for each in state)


rnn = getattr(nn, "LSTM" if YES else "GRU")(2, 3)
output, state = rnn(torch.ones(4, 1, 2))
again, state = rnn(torch.ones(4, 1, 2), detach(state))

# %% a network is pruned in place
conv = nn.Conv2d(3, 8, 1)
keep = torch.arange(8) < 5
conv.weight.data, conv.bias.data = conv.weight.data[keep], conv.bias.data[keep]
y = nn.BatchNorm2d(5)(conv(torch.ones(2, 3, 4, 4)))

# %% weights are tied
embedding, head = nn.Embedding(7, 4), nn.Linear(4, 7, bias=False)
head.weight = embedding.weight
embedding.double()
y = head(torch.ones(4).double())

# %% norms stay wide
net = nn.Sequential(nn.Linear(2, 2), nn.LayerNorm(2)).bfloat16()
for module in net.modules():
    if "Norm" in type(module).__name__:
        module.float()
y = net[1](torch.ones(2))


# %% layers are wrapped throughout a tree
class Casting(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x.float())


def wrap(root):
    for name, module in list(root.named_modules()):
        if isinstance(module, nn.Linear):
            *path, last = name.split(".")
            parent = root
            for step in path:
                parent = getattr(parent, step)
            setattr(parent, last, Casting(module))


net = nn.Sequential(nn.ModuleList([nn.Linear(2, 2)]), nn.Linear(2, 2))
wrap(net)
y = net[0][0](torch.arange(2))

# %% a list of layers is changed by an unknown index
layers = nn.ModuleList([nn.Linear(2, 2), nn.Linear(2, 2)])
layers[TWO - 1] = nn.Linear(3, 3)
y = layers[1](torch.ones(3))

# %% a sequence is changed by an unknown index
net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
net[TWO - 1].weight = nn.Parameter(torch.ones(2, 5))
y = net[1](torch.ones(5))


# %% the last of many blocks is changed
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = nn.Identity()

    def forward(self, x):
        return self.pool(x)


blocks = [Block() for _ in range(TWO)]
blocks[-1].pool = nn.Flatten(0)
y = blocks[0](torch.ones(2, 3)).transpose(0, 1)


# %% a forward is bound anew
def forward(self, x):
    return F.linear(x.float(), self.weight)


layer = nn.Linear(2, 3)
layer.forward = types.MethodType(forward, layer)
a = layer(torch.arange(2))
layer.forward = forward.__get__(layer)
b = layer(torch.arange(2))

# %% a saved model is loaded over another
state = {"net": nn.Linear(2, 3)}
state.update(opaque({"net": nn.Linear(4, 5)}))
y = state["net"](torch.ones(4))

# %% an array is filled and cast
table = np.zeros((2, 3))
table.dtype = np.int64
a = torch.from_numpy(table)
table = np.array([[1, 2], [3, 4.5]])[:, [0]].astype("f4")
b = torch.from_numpy(table)

# %% numbers change their kind
total = 0
for step in range(100):
    total += 0.5 if step == 99 else 0
a = torch.tensor(total)
b = torch.tensor(2**-TWO)
c = torch.tensor([round(2.5, 0), True])
d = torch.tensor(sum([]))


# %% a size is told by an assertion
def run(x):
    assert x.shape[-1] in (2, 3) or x.dim() == 5
    if x.shape[-1] == 2:
        x = F.pad(x, (0, 1))
    return x @ torch.ones(3)


y = run(torch.ones(TWO))


# %% sizes that are equal by chance
def run(x):
    rows, columns = x.shape
    return x + x.T if rows == columns else x.view(columns, rows)


y = run(torch.ones(TWO, TWO))


# %% recursion on an unknown depth
def lift(x, depth):
    return lift(x[None], depth - 1) if depth else x


y = lift(torch.ones(1), TWO * 4).sum(7)

# %% an empty tensor starts a join
rows = torch.tensor([])
for _ in range(TWO):
    rows = torch.cat([rows, torch.ones(1, 3)])
y = rows @ torch.ones(3)

# %% a thread fills a list
import threading

rows = []


def work():
    rows.append(torch.ones(2))


thread = threading.Thread(target=work)
thread.start()
thread.join()
y = torch.stack(rows)


# %% a library calls a method of the program
class Trainer(opaque(type("Base", (), {"fit": lambda self: self.setup()}))):
    def __init__(self):
        self.layer = nn.Linear(2, 2)

    def setup(self):
        self.layer = nn.Linear(3, 3)


trainer = Trainer()
trainer.fit()
y = trainer.layer(torch.ones(3))

# %% a callback of torch fills a list
gradients = []
x = torch.ones(2, requires_grad=True)
x.register_hook(gradients.append)
x.sum().backward()
y = torch.stack(gradients)

# %% a backward hook fills a dict
seen = {"gradient": torch.zeros(0).long()}


def keep(module, inputs, outputs):
    seen["gradient"] = outputs[0]


layer = nn.Linear(2, 1)
layer.register_full_backward_hook(keep)
layer(torch.ones(2, requires_grad=True)).backward()
y = seen["gradient"].mean()

# %% a map is run by a library
rows = []
np.vectorize(lambda size: rows.append(torch.ones(2)) or 0, otypes=[int])([1])
y = torch.stack(rows)


# %% a tensor of zeros stands for "all of them"
def pooled(x, counts):
    if counts.max() == 0:
        return x.mean(1)
    return torch.stack([x[row, : counts[row]].mean() for row in range(x.size(0))])


y = pooled(torch.rand(2, 4), torch.zeros(1).long())


# %% a method that does nothing is replaced
class Gate(torch.nn.Module):
    def sample(self):
        pass

    def forward(self, index: torch.Tensor):
        return torch.gather(torch.clamp(self.sample(), 0, 1), 1, index.reshape(2, -1))


class Uniform(Gate):
    def sample(self):
        return torch.rand(2, 3)


y = Uniform()(torch.zeros(2, dtype=torch.long))

# %% what is computed from an array may be a scalar
import numpy

margins = opaque(numpy.ones(2)).astype(int) / 2
boxes = torch.ones(3, 4)
boxes[:, [0, 2]] -= margins[0]


# %% options without a default of their own are left out
import argparse

parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
parser.add_argument("--width", type=int)
width = getattr(parser.parse_args([]), "width", 4)
x = torch.ones(2) if width is None else torch.ones(3)


# %% a dtype that is passed goes only with the data that it suits
def check(data, dtype):
    if torch.is_complex(data):
        torch.view_as_real(data.to(dtype))


check(opaque(x := torch.ones(2)), torch.float32)
y = torch.ones(2)
