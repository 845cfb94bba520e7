import numpy as np
import torch
from pycox.models.loss import CoxPHLoss, DeepHitSingleLoss, NLLLogistiHazardLoss
from pycox.models.utils import pad_col
from torch import nn

patients = np.random.randn(12, 5)
durations = np.random.exponential(2.0, 12)
observed = np.random.rand(12) < 0.7
intervals = np.searchsorted(np.linspace(0.5, 4, 6), durations)
earlier = (intervals[:, None] < intervals[None, :]) & observed[:, None]

x = torch.from_numpy((patients - patients.mean(axis=0)).astype("float32"))
events = torch.from_numpy(observed).float()
index = torch.tensor(intervals, dtype=torch.int64)

body = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.BatchNorm1d(16))
hazards, risk = nn.Linear(16, 7), nn.Linear(16, 1)
optimizer = torch.optim.Adam(nn.ModuleList([body, hazards, risk]).parameters(), lr=0.01)
hidden = body(x)
loss = NLLLogistiHazardLoss()(hazards(hidden), index, events)
loss += DeepHitSingleLoss(alpha=0.2, sigma=0.1)(
    hazards(hidden), index, events, torch.from_numpy(earlier).float()
)
loss += CoxPHLoss()(risk(hidden), torch.from_numpy(durations), events)
loss.backward()
optimizer.step()

body.eval()
with torch.no_grad():
    survival = 1 - pad_col(hazards(body(x[:3]))).softmax(dim=1).cumsum(dim=1)
print(loss.item(), survival.numpy())
