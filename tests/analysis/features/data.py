import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset, random_split


# %% default collation
class Samples(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, at):
        return {"x": np.zeros(3), "label": at, "weight": 0.5, "pair": (torch.ones(2), True)}


for batch in DataLoader(Samples(), batch_size=4, shuffle=True):
    x, label, weight = batch["x"], batch["label"], batch["weight"]
    ones, flags = batch["pair"]
nn.Linear(3, 1)(x)  # raises

# %% the last batch is short
loader = DataLoader(TensorDataset(torch.ones(10, 6)), batch_size=4)
for (x,) in loader:
    flat = x.flatten()
    x.view(4, 6)  # raises

# %% dropping the last batch
train, _ = random_split(TensorDataset(torch.ones(12, 6)), [10, 2])
for (x,) in DataLoader(train, batch_size=4, drop_last=True):
    y = x.view(4, 2, 3)


# %% a collate function
class Sentences(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, at):
        return torch.arange(at + 1), at


def collate(samples):
    tokens, labels = zip(*samples)
    return pad_sequence(tokens, batch_first=True), torch.tensor(labels).float()


for batch in DataLoader(Sentences(), batch_size=2, collate_fn=collate):
    tokens = batch[0]  # unsized
    labels = batch[1]
nn.Embedding(4, 2)(labels)  # raises


# %% iterable datasets
class Stream(IterableDataset):
    def __iter__(self):
        for _ in range(5):
            yield torch.ones(3).half()


for batch in DataLoader(Stream(), batch_size=2):
    x = batch  # unsized

# %% packed sequences
packed = pack_padded_sequence(torch.ones(2, 5, 3), [4, 2], batch_first=True)
output, hidden = nn.GRU(3, 7, batch_first=True)(packed)
padded, lengths = pad_packed_sequence(output, batch_first=True)  # unsized
nn.Linear(3, 1)(padded)  # raises
