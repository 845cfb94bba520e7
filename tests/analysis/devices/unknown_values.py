"""`eval` hides a value from the analysis, as reading it from a file would."""

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Stored(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return eval("np.ones(3, np.float32)"), np.int64(0) + eval("0 + 1")


class Fields(Stored):
    def __getitem__(self, index):
        return eval("{'x': np.ones(3, np.float32), 'y': 1}") or np.nan


# %% one of two fields of an unknown batch is moved
layer = nn.Linear(3, 2).to(device)
for features, labels in DataLoader(Stored(), batch_size=2):
    scores = layer(features.to(device))
    nn.functional.cross_entropy(scores, labels)  # bug
for batch in DataLoader(Fields(), batch_size=2):
    scores = layer(batch["x"].cuda())
    scores.argmax(1) == batch["y"]  # bug

# %% an unknown batch is moved in place, or by unknown code
layer = nn.Linear(3, 2).to(device)
for batch in DataLoader(Fields(), batch_size=2):
    for key in batch:
        batch[key] = batch[key].to(device)
    layer(batch["x"])
for batch in DataLoader(Fields(), batch_size=2):
    eval("lambda batch: batch.update(x=batch['x'].cuda())")(batch)
    layer(batch["x"])
for batch in DataLoader(Fields(), batch_size=2):
    batch.update({key: value.to(device) for key, value in batch.items()})
    layer(batch["x"])

# %% an unknown batch is moved on some paths
layer = nn.Linear(3, 2).to(device)
for features, _ in DataLoader(Stored(), batch_size=2):
    if eval("1 + 1"):
        features = features.to(device)
    layer(features)

# %% one entry of an unknown batch may meet a tensor on the GPU
for _, labels in DataLoader(Stored(), batch_size=2):
    torch.ones(2, device=device) * labels[0]


# %% a dataset that is handed its data says nothing of their device
class Given(Dataset):
    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.rows[index]


for rows in DataLoader(Given(eval("torch.ones(4, 3).cuda()")), batch_size=2):
    nn.Linear(3, 2).cuda()(rows)

# %% an unknown value that was moved
moved = eval("torch.ones(2, 3)").to(device)
moved + torch.ones(3)  # bug
nn.Linear(3, 2)(moved.reshape(-1, 3))  # bug
moved.numpy()  # bug
moved.cpu().numpy()


# %% an unknown layer leaves its result on the GPU
class Headed(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = eval("nn.Linear(3, 3)")

    def forward(self, x):
        return self.backbone(x) + torch.zeros(3)  # bug


Headed().to(device)(torch.ones(2, 3, device=device))

# %% a module that unknown code has seen stays on the GPU
layer = nn.Linear(3, 2).to(device)
eval("lambda module: None")(layer)
layer(torch.ones(3))  # bug

# %% a tensor of unknown rank that cannot be a scalar
hidden = eval("torch.ones(2, 3)").to(device)
_, best = torch.topk(hidden, 1)
torch.ones(5)[best]  # bug
column = hidden.unsqueeze(-1)
column + torch.randn(column.size())  # bug
hidden.sum() + torch.zeros(hidden.sum().size())


# %% a setting that has nothing to do with devices is no guess
class Noisy(nn.Module):
    def __init__(self, options):
        super().__init__()
        self.adds_noise, self.on_cpu = options["noise"], options["cpu"]

    def forward(self, x):
        if self.on_cpu:
            x.numpy()
        if self.adds_noise:
            x = x + torch.randn(3)  # bug
        return x


Noisy(eval("{'noise': True, 'cpu': False}"))(torch.ones(3, device=device))


# %% only a guess about devices hides a mix
def blend(x, options):
    if options["on_cpu"]:
        return x + torch.ones(3)
    if options["to_array"]:
        x.numpy()
    return x


def shift(x, options):
    if options["shift"]:
        x = x + torch.ones(3)  # bug
    return x


blend(torch.ones(3, device=device), eval("{'on_cpu': False, 'to_array': False}"))
shift(torch.ones(3, device=device), eval("{'shift': True}"))

# %% a device that is read from a configuration
config = eval("{'device': 'cuda'}")
torch.ones(2).to(config["device"]) + torch.ones(2)  # bug
torch.ones(2).to(torch.device(eval("'cuda'"))) + torch.ones(2)  # bug
store = eval("{'device': 'cpu'}")
torch.ones(2).to(store["device"]) + torch.ones(2)

# %% NumPy is given unknown values that were moved
moved = torch.ones(2, 2, device=device)
product = eval("moved.clone()").to(device)
np.sum([product, product], 0)  # bug


# %% helpers that move a value where there is a GPU
def to_gpu(value):
    if torch.cuda.is_available():
        return value.cuda()
    return value


to_gpu(torch.ones(2)) + torch.ones(2)  # bug
to_gpu(eval("torch.ones(2)")) + torch.ones(2)  # bug
rows = eval("torch.ones(2, 2)")
if torch.cuda.is_available():
    rows = rows.cuda()
torch.ones(2)[rows.float().sum(1) > 0]  # bug

# %% a test on a batch lies where the batch does
for features, _ in DataLoader(Stored(), batch_size=2):
    features = features.to(device)
    lengths = torch.sum(features != 0, dim=1)
    nn.utils.rnn.pack_padded_sequence(features, lengths, batch_first=True)  # bug

# %% a rank is the index of a GPU
x = torch.ones(3, device=int(eval("0 + 0")))
x + torch.ones(3)  # bug

# %% torchtext's batches lie on the device that is asked for, and a number means the CPU
from torchtext import data

text = data.Field(include_lengths=True)
rows = data.Dataset([data.Example.fromlist(["a b"], [("text", text)])], [("text", text)])
text.build_vocab(rows)
embed = nn.Embedding(9, 2).to(device)
for batch in data.Iterator(rows, 1, device=device):
    tokens, lengths = batch.text
    nn.utils.rnn.pack_padded_sequence(embed(tokens), lengths)  # bug
(iterator,) = data.BucketIterator.splits((rows,), batch_size=1, device=0)
for batch in iterator:
    embed(batch.text[0])  # bug

# %% what a library without tensors gives is copied to the CPU
import json

table = json.JSONDecoder().decode("[[1.0, 2.0, 3.0]]")
nn.Linear(3, 2).to(device)(torch.tensor(table))  # bug
torch.tensor(eval("torch.ones(3).cuda()")) + torch.ones(3, device=device)

# %% tensors of unknown rank that are taken to have axes
values = torch.ones(2, device=device)
values * torch.ones(eval("[]"))
values * torch.FloatTensor(eval("[1, 2]"))  # bug
torch.eye(2)[eval("torch.ones(2, 1).long()").to(device).squeeze(1)]  # bug
values * torch.tensor(eval("2.0"))

# %% with one GPU, a model is not wrapped for several
layer = nn.Linear(3, 2).to(device)
if torch.cuda.device_count() > 1:
    layer = nn.DataParallel(layer)
layer(torch.ones(3))  # bug

# %% an unknown model that has been moved leaves its results on the GPU
loaded = eval("nn.Identity()").to(device)
loaded(torch.ones(3, device=device)).numpy()  # bug

# %% a total that stays on the GPU is given to NumPy
total = 0
for _ in range(eval("2")):
    total += torch.ones(2, device=device).sum()
np.sqrt(total / 2)  # bug
np.sqrt(total.item())

# %% a model that is never moved is first used in a later round
late = nn.Linear(3, 2)
for step in range(100):
    if step == 99:
        late(torch.ones(3, device=device))  # bug

# %% lengths on the GPU are refused in an arm that is entered on a guess


def encode(words, lengths, is_packed):
    if is_packed:
        return nn.utils.rnn.pack_padded_sequence(words, lengths)  # bug
    return words


encode(torch.ones(3, 2, 1, device=device), torch.tensor([3, 2], device=device), eval("True"))

# %% one label of a batch that has been moved has no axes
counts = torch.zeros(2)
for features, labels in DataLoader(Stored(), batch_size=2):
    labels = labels.to(device)
    counts[labels[0]] += 1
    counts[labels]  # bug
