import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

# %% an op or a layer is given something else
x = torch.rand(2, 3)
array = np.zeros((2, 3), dtype="float32")
torch.exp(array)  # raises
torch.sqrt(4)  # raises
torch.max(0, x)  # raises
torch.mul(2, x)
torch.pow(2.0, x)
nn.Linear(3, 3)(array)  # raises
nn.Linear(3, 3)([1.0, 2.0, 3.0])  # raises
F.relu({"x": x})  # raises
F.relu(nn.ReLU(x))  # raises
F.mse_loss(x, array)  # raises
nn.MSELoss(x, x)  # raises
nn.Identity()(array)

# %% several results are taken for one
x = torch.rand(4, 2, 3)
nn.Linear(5, 3)(nn.LSTM(3, 5)(x))  # raises
x.max(1).sum()  # raises
x.max(1) / 2  # raises
x.max(1).values.sum()
first, second, third = nn.GRU(3, 5)(x)  # raises
state = torch.zeros(1, 2, 5)
nn.GRU(3, 5)(x, (state, state))  # raises
nn.LSTM(3, 5)(x, state)  # raises
nn.LSTM(3, 5)(x, (state, state))

# %% a batch is a list
loader = DataLoader(TensorDataset(torch.zeros(8, 3)), 4)
for batch in loader:
    batch.to("cpu")  # raises
for rows, _ in loader:  # raises
    rows.sum()

# %% lists of tensors, and of numbers
x = torch.rand(3)
torch.cat(x, x)  # raises
torch.stack([1.5, 2.5])  # raises
torch.cat([x, np.zeros(3)])  # raises
torch.tensor([x, x])  # raises
torch.tensor([x[0], x[1]])
torch.tensor([x[:1], x[:1]])

# %% arrays and tensors have other methods
x = torch.rand(3)
array = np.zeros(3)
array.to("cpu")  # raises
x.astype("float32")  # raises
x.sum().item().backward()  # raises
np.mean(x)  # raises
np.argmax(x)
torch.from_numpy(x)  # raises
torch.from_numpy([1, 2])  # raises
x[:] = array  # raises
x[0] = array[0]
TensorDataset(array)  # raises


# %% code that probes for a method is left alone
def plain(value):
    try:
        return value.detach()
    except AttributeError:
        return value


def placed(value):
    return value.cpu() if hasattr(value, "cpu") else value


x = torch.rand(3)
for each in (np.zeros(3), [1.5], x):
    plain(each)
    placed(each)

# %% several elements are taken for a number
x = torch.rand(3)
text = f"{x:.3f}"  # raises
text = "{:.3f} {loss:.1f}".format(x[0], loss=x[:1])  # raises
text = f"{x} {x!s:>9} {x[0]:.3f}"
max(x, 0)  # raises
max(x[0], 0)

# %% further operands and stored values have to be tensors too
x = torch.rand(2, 3)
array = np.zeros((2, 3), dtype="float32")
x.masked_fill(array > 0, 0)  # raises
x.index_select(1, [0, 1])  # raises
torch.maximum(x, 0)  # raises
x - [1, 2, 3]  # raises
x + array
array.size(0)  # raises
array.view(-1, 2)  # raises
x.shape(0)  # raises
x.data = array  # raises
torch.autograd.Variable(array)  # raises
nn.CrossEntropyLoss(weight=[1.0, 2.0])  # raises
nn.ReLU().register_buffer("table", array)  # raises
nn.Embedding.from_pretrained(array)  # raises


# %% a forward that returns nothing
class Forgetful(nn.Module):
    def forward(self, x):
        x.relu()


F.mse_loss(Forgetful()(torch.rand(3)), torch.rand(3))  # raises

# %% a list is extended by a tensor's rows
rows = []
rows += torch.rand(2, 3)
rows += torch.rand(2, 3)
stacked = torch.stack(rows)

# %% a layer has no bias
layer = nn.Linear(2, 3, bias=False)
x = layer.weight
nn.init.zeros_(layer.bias)  # raises
layer.bias.data.zero_()  # raises
if layer.bias is not None:
    layer.bias.data.zero_()

# %% the names in a batch stay a tuple
x = torch.rand(3)
for _, names in DataLoader([(x, "cat"), (x, "dog")], 2):
    names.to("cpu")  # raises
