import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

# %% a batch that is never moved
layer = nn.Linear(4, 2).to(device)
rows = TensorDataset(torch.rand(6, 4), torch.zeros(6, dtype=torch.long))
for features, labels in DataLoader(rows, batch_size=3):
    scores = layer(features.to(device))
    nn.functional.cross_entropy(scores, labels)  # bug

# %% a module that is never moved, and a discarded result
x = torch.rand(3, 4)
x.to(device)
nn.Linear(4, 2).to(device)(x)  # bug
nn.Linear(4, 2)(x.to(device))  # bug


# %% a plain attribute and a factory in forward
class Shifted(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.ones(4))
        self.shift = torch.ones(4)

    def forward(self, x):
        x = x * self.scale + torch.zeros(4, device=x.device) + x.new_ones(4)
        return x + self.shift  # bug

    def noisy(self, x):
        return x + torch.randn(x.shape)  # bug


module = Shifted().to(device)
module(torch.rand(2, 4, device=device))
module.noisy(torch.rand(2, 4, device=device))

# %% NumPy, indices and lengths
x = torch.rand(3, 4, 2, device=device)
x.numpy()  # bug
np.mean([x.sum(), x.sum()])  # bug
torch.rand(3)[x[:, 0, 0] > 0]  # bug
nn.utils.rnn.pack_padded_sequence(x, torch.tensor([3, 2, 2, 1], device=device))  # bug

# %% moving under a test
use_gpu = torch.cuda.is_available()
layer, x, y = nn.Linear(4, 2), torch.rand(3, 4), torch.rand(3, 2)
if use_gpu:
    layer.cuda()
    x = x.cuda()
layer(x) - y  # bug

# %% mixes that are legal
x = torch.rand(3, 4, device=device)
x * torch.tensor(2.0) + x[torch.tensor([0, 1, 2])]
x[:, :2] = torch.rand(3, 2)
x.copy_(torch.rand(3, 4)).view_as(torch.rand(4, 3))
torch.rand(3, 4).type_as(x) + torch.rand(3, 4).to(x) + torch.zeros_like(x)
x.cpu().numpy(), x.numpy(force=True), x.tolist()


# %% code for machines without a GPU
def as_array(x):
    if x.is_cuda:
        return x.cpu().numpy()
    return x.numpy()


x = torch.rand(3, device=device)
as_array(x)
if device.type == "cpu":
    x + torch.rand(3)
if not torch.cuda.is_available():
    x.numpy()

# %% a parallel wrapper moves its inputs
nn.DataParallel(nn.Linear(4, 2).to(device))(torch.rand(3, 4))

# %% a generator draws on its own kind of device
weights = torch.rand(4, device=device)
on_cpu, on_gpu = torch.Generator().manual_seed(0), torch.Generator(device).manual_seed(0)
torch.multinomial(weights, 2, generator=on_cpu)  # bug
weights.normal_(generator=on_cpu)  # bug
torch.randn(3, device=device, generator=on_cpu)  # bug
torch.randperm(3, generator=on_gpu)  # bug
list(DataLoader(range(4), generator=on_gpu))  # bug
torch.multinomial(weights, 2, generator=on_gpu), torch.randn(3, generator=on_cpu).to(device)
torch.randn(3, generator=on_gpu, device=on_gpu.device)
list(DataLoader(range(4), shuffle=True, generator=on_cpu))

# %% loaders and splits draw on the default device
if torch.cuda.is_available():
    torch.set_default_device("cuda")
list(DataLoader(range(4), shuffle=True))  # bug
list(DataLoader(range(4), generator=torch.Generator()))  # bug
torch.utils.data.random_split(range(4), [2, 2])  # bug
torch.utils.data.random_split(range(4), [2, 2], generator=torch.Generator(device))
list(DataLoader(range(4), shuffle=True, generator=torch.Generator(device)))
list(DataLoader(range(4)))
torch.set_default_device(None)
list(DataLoader(range(4), shuffle=True))

# %% data of which little is known
layer, rows = nn.Linear(2, 2).to(device), eval("[[1.0, 2.0]]")
layer(torch.FloatTensor(rows))  # bug
layer(torch.tensor([rows]))  # bug
layer(torch.from_numpy(np.float32(rows)))  # bug
layer(torch.as_tensor(eval("torch.ones(2, device=device)")))
layer(torch.tensor(torch.ones(2, device=device)))
torch.ones(2, device=device) * torch.from_numpy(eval("np.array(2.0)"))
torch.stack([torch.ones(2, device=device).sum(), torch.tensor(1.0)])  # bug

# %% the weights of a loss
scores, labels = torch.rand(2, 3, device=device), torch.zeros(2, dtype=torch.long, device=device)
nn.CrossEntropyLoss(torch.ones(3))(scores, labels)  # bug
nn.CrossEntropyLoss(weight=torch.ones(3)).to(device)(scores, labels)
nn.CrossEntropyLoss(weight=torch.ones(3, device=device))(scores, labels)

# %% distributions
policy = torch.distributions.Normal(torch.rand(3, device=device), 1.0)
policy.sample().numpy()  # bug
policy.log_prob(torch.rand(3))  # bug
policy.entropy() + torch.rand(3)  # bug
torch.distributions.Normal(0.0, 1.0).log_prob(policy.sample()) + policy.mean

# %% a flag that asks for the GPU
import argparse, sys

parser = argparse.ArgumentParser()
parser.add_argument("--cuda", action="store_true")
sys.argv.extend(["--cuda"])
layer = nn.Linear(2, 2).to("cuda" if parser.parse_args().cuda else "cpu")
layer(torch.rand(2))  # bug


# %% a module that is never moved is one mistake
class Deep(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        x = self.first(x)  # bug
        return self.second(x)


Deep()(torch.ones(4, device=device))


# %% DataParallel moves the module and its inputs, and nothing else
class Masked(nn.Module):
    def __init__(self, is_registered):
        super().__init__()
        self.layer = nn.Linear(4, 4)
        if is_registered:
            self.register_buffer("mask", torch.ones(4))
        else:
            self.mask = torch.ones(4)

    def forward(self, pair, named):
        y = self.layer(pair[0]) + named["shift"]
        return y * self.mask  # bug


nn.DataParallel(Masked(True))([torch.ones(2, 4)], named={"shift": torch.ones(2, 4)})
nn.DataParallel(Masked(False))([torch.ones(2, 4)], named={"shift": torch.ones(2, 4)})

# %% the name of a GPU is put together
index = eval("0 + 0")
torch.ones(2).to("cuda:{}".format(index)) + torch.ones(2)  # bug
torch.ones(2).to("cuda:%d" % index) + torch.ones(2)  # bug
torch.ones(2).to("cuda:" + str(index)) + torch.ones(2)  # bug

# %% a window stays behind
signal = torch.rand(64, device=device)
torch.stft(signal, 16, window=torch.hann_window(16), return_complex=True)  # bug


# %% a function that nobody is seen to call puts a tensor on the GPU
class Encoder(nn.Module):
    def forward(self, x, lengths):
        lengths = torch.tensor(lengths, device=device)
        return nn.utils.rnn.pack_padded_sequence(x, lengths)  # bug


eval("Encoder()(torch.ones(2, 1, 3), [2])")


# %% a function that a launcher calls
def main(config):
    layer = nn.Linear(config["width"], 2).to(device)
    layer(torch.ones(config["width"]))  # bug


eval("main({'width': 3})")

# %% the legacy classes name their device
Floats = torch.cuda.FloatTensor if torch.cuda.is_available() else torch.FloatTensor
x = torch.ones(2).type(Floats)
x + torch.zeros(2)  # bug
x + x.type(torch.FloatTensor)  # bug
x + torch.ones(2).type("torch.cuda.FloatTensor")
torch.max(x, torch.zeros(2))  # bug

# %% arrays take no tensor from a GPU
x, table = torch.ones(2, device=device), np.ones(2)
x * np.float32(2)
x * table  # bug
table[x > 0]  # bug
table[:] = x  # bug
table[0] = x.sum()

# %% libraries that make arrays of what they are given
import matplotlib.pyplot as plt
from sklearn.metrics import accuracy_score

x = torch.ones(2, device=device)
accuracy_score(x.cpu(), x)  # bug
plt.plot([x.sum(), x.sum()])  # bug
plt.imshow(x[None])  # bug
plt.scatter(x, x)  # bug
plt.hist(x)  # bug
plt.plot(x.tolist())
plt.close()

# %% what is loaded to the CPU
import io

torch.save({"x": torch.ones(2)}, file := io.BytesIO())
file.seek(0)
nn.Linear(2, 2).to(device)(torch.load(file, map_location="cpu")["x"])  # bug

# %% a tensor that is given for a number may lie anywhere
images, two = torch.rand(1, 2, 4, 4, device=device), torch.tensor(2)
nn.functional.conv2d(images, images, stride=two)
nn.functional.layer_norm(images, [4], eps=torch.tensor(0.1))
torch.cat([images, images], two)
torch.add(torch.ones(2), torch.ones(2), alpha=two.to(device)).numpy()
nn.functional.linear(images, images[0, 0], two.float())
np.ones(3)[two.to(device)[None]]

# %% a causal mask is read only beside a padding mask
x, causal = torch.rand(3, 1, 4, device=device), torch.full((3, 3), float("-inf")).triu(1)
padding = torch.zeros(1, 3, device=device)
encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2), 1).to(device)
attention = nn.MultiheadAttention(4, 2).to(device)
encoder(x, causal)
encoder(x, causal, padding)  # bug
attention(x, x, x, attn_mask=causal, is_causal=True, need_weights=False)
attention(x, x, x, attn_mask=causal)  # bug

# %% what is stored at indices is not copied
x, picks = torch.rand(4, device=device), torch.tensor([0, 2])
x[picks] = torch.rand(2)  # bug
x[picks] = torch.tensor(1.0)
x[:2] = torch.rand(2)

# %% `out` decides the device
positions = torch.arange(4.0, out=torch.empty(0, device=device))
positions + torch.ones(4, device=device)


# %% a conversion that changes nothing leaves a parameter a parameter
class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.kept = nn.Parameter(torch.ones(3)).float()
        self.placed = nn.Parameter(torch.ones(3)).to("cpu")
        self.copied = nn.Parameter(torch.ones(3)).double()


scaled, values = Scaled().cuda(), torch.ones(3).cuda()
values * scaled.kept * scaled.placed
values * scaled.copied  # bug

# %% whole tensors are compared
on_gpu = torch.rand(3).to(device)
torch.equal(on_gpu, torch.rand(3))  # bug
torch.equal(on_gpu.cpu(), torch.rand(3))

# %% a mask of unknown rank picks from a tensor on the CPU
mask = eval("torch.rand(2, 3)").float().to(device).sum(0) > 0
torch.ones(3)[mask]  # bug

# %% a class of the CPU is given a device
torch.FloatTensor([1.0], device="cpu")
torch.FloatTensor([1.0], device=device)  # bug
