import numpy as np
import torch
from blitz.modules import BayesianConv1d, BayesianLinear, BayesianLSTM
from blitz.utils import variational_estimator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


@variational_estimator
class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = BayesianConv1d(2, 7, 3)
        self.lstm = BayesianLSTM(7, 10)
        self.out = BayesianLinear(10, 3)

    def forward(self, x):
        x = self.conv(x.transpose(1, 2)).relu()
        x, _ = self.lstm(x.permute(0, 2, 1))
        return self.out(x[:, -1, :])


readings = torch.tensor(np.random.randn(12, 6, 2)).float()
labels = torch.tensor(np.random.randint(0, 3, 12)).long()
model = Classifier()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
for inputs, targets in DataLoader(TensorDataset(readings, labels), batch_size=6):
    optimizer.zero_grad()
    loss = model.sample_elbo(
        inputs, targets, nn.CrossEntropyLoss(), sample_nbr=2, complexity_cost_weight=1 / 12
    )
    loss.backward()
    optimizer.step()

mean, spread = model.mfvi_forward(readings[:5], sample_nbr=4)
print(loss.item(), mean.argmax(dim=1), spread.mean())
