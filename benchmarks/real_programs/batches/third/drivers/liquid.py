import numpy as np
import torch
import torch.nn.functional as F
from ncps.torch import LTC, CfC
from ncps.wirings import AutoNCP
from torch.utils.data import DataLoader, TensorDataset

phases = np.random.rand(6, 1) + np.linspace(0, 3 * np.pi, 5)
inputs = torch.Tensor(np.stack([np.sin(phases), np.cos(phases), phases, phases**2], axis=2))
targets = torch.Tensor(np.stack([np.sin(2 * phases), np.cos(2 * phases)], axis=2))

liquid = LTC(4, AutoNCP(11, 2), ode_unfolds=2)
closed_form = CfC(4, 9, proj_size=2, mixed_memory=True, backbone_units=13)
optimizer = torch.optim.Adam([*liquid.parameters(), *closed_form.parameters()], lr=0.01)
for x, y in DataLoader(TensorDataset(inputs, targets), batch_size=3, shuffle=True):
    optimizer.zero_grad()
    loss = F.mse_loss(liquid(x)[0], y) + F.mse_loss(closed_form(x)[0], y)
    loss.backward()
    optimizer.step()

with torch.no_grad():
    forecast, state = liquid(inputs[0])
print(loss.item(), forecast[-1], state.shape)
