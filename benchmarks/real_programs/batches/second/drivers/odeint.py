import argparse

import numpy as np
import torch
from torch import nn
from torchdiffeq import odeint

parser = argparse.ArgumentParser()
parser.add_argument("--method", default="dopri5")
parser.add_argument("--hidden", type=int, default=13)
args = parser.parse_args([])


class Dynamics(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2, hidden), nn.Tanh(), nn.Linear(hidden, 2))

    def forward(self, t, y):
        return self.net(y**3)


times = torch.linspace(0, 1, 5)
start = torch.from_numpy(np.random.rand(3, 2)).float()
observed = start * torch.exp(-times).view(5, 1, 1)

dynamics = Dynamics(args.hidden)
optimizer = torch.optim.RMSprop(dynamics.parameters(), lr=1e-3)
predicted = odeint(dynamics, start, times, method=args.method, rtol=1e-3, atol=1e-4)
loss = torch.mean(torch.abs(predicted - observed))
loss.backward()
optimizer.step()

with torch.no_grad():
    path = odeint(dynamics, start[0], torch.linspace(0, 2, 9), method="rk4")
print(loss.item(), path[:, 0])
