import numpy as np
import torch
from geomloss._legacy.samples_loss import SamplesLoss

angles = np.linspace(0, 2 * np.pi, 11)
ring = torch.from_numpy(np.stack([np.cos(angles), np.sin(angles), angles / 6], axis=1)).float()
cloud = torch.rand(7, 3, requires_grad=True)
optimizer = torch.optim.SGD([cloud], lr=0.5)

loss = SamplesLoss("sinkhorn", p=2, blur=0.1, backend="tensorized")(cloud, ring)
loss.backward()
optimizer.step()

weights = torch.rand(2, 7).softmax(dim=1)
clouds = torch.stack([cloud.detach(), cloud.detach() + 1])
rings = ring.unsqueeze(0).repeat(2, 1, 1)
energy = SamplesLoss("energy", backend="tensorized")
print(loss.item(), energy(weights, clouds, torch.full((2, 11), 1 / 11), rings))
