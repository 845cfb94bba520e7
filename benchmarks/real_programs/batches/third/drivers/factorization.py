import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from torchfm.model.afm import AttentionalFactorizationMachineModel
from torchfm.model.pnn import ProductNeuralNetworkModel
from torchfm.model.xdfm import ExtremeDeepFactorizationMachineModel


class Ratings(Dataset):
    def __init__(self, table):
        self.items = table[:, :-1].astype(np.int64)
        self.targets = (table[:, -1] > 3).astype(np.float32)
        self.field_dims = np.max(self.items, axis=0) + 1

    def __len__(self):
        return self.targets.shape[0]

    def __getitem__(self, index):
        return self.items[index], self.targets[index]


ratings = Ratings(np.random.randint(0, 9, (14, 5)).astype(float))
deep = ExtremeDeepFactorizationMachineModel(
    ratings.field_dims, embed_dim=5, mlp_dims=(12, 9), dropout=0.2, cross_layer_sizes=(16, 10)
)
attentional = AttentionalFactorizationMachineModel(
    ratings.field_dims, embed_dim=3, attn_size=11, dropouts=(0.2, 0.2)
)
product = ProductNeuralNetworkModel(
    ratings.field_dims, embed_dim=8, mlp_dims=(13,), dropout=0.2, method="outer"
)
criterion = torch.nn.BCELoss()

for model in deep, attentional, product:
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for fields, target in DataLoader(ratings, batch_size=7):
        loss = criterion(model(fields), target.float())
        model.zero_grad()
        loss.backward()
        optimizer.step()

deep.eval()
with torch.no_grad():
    print(loss.item(), deep(torch.from_numpy(ratings.items[:2])).tolist())
