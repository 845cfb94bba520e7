import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

# %% a prepared loader keeps its batches, and a module its layers
rows = TensorDataset(torch.rand(10, 4), torch.zeros(10, dtype=torch.long))
layer, loader = Accelerator().prepare(nn.Linear(5, 2), DataLoader(rows, batch_size=5))
for batch in loader:
    features, labels = batch
    layer(features)  # raises
